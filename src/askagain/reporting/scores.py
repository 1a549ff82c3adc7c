"""Scored answers and their audit, in tables and plain words."""

from collections.abc import Mapping
from itertools import groupby

import polars as pl

from askagain.reporting.blocks import Block, Table
from askagain.reporting.words import counted, listed, shortened
from askagain.scoring.audit import AuditResult

_MOST_BRANDS, _MOST_DOMAINS, _MOST_AUDIT_ROWS, _MOST_FORMS = 30, 10, 12, 4
_BRAND_COLUMNS = {
    "named": ("answers naming it", "{:,}"),
    "visibility": ("visibility", "{:.1%}"),
    "rank": ("mean rank", "{:.2f}"),
    "sentiment": ("sentiment", "{:+z.2f}"),
    "recommended": ("recommended", "{:.1%}"),
    "own_citations": ("own citations", "{:,}"),
}


def headline(answers: int, failed: Mapping[str, int], brands: int, citations: int) -> str:
    text = f"Read {counted(answers - sum(failed.values()), 'answer')}"
    text += f" for {counted(brands, 'brand')}" * bool(brands) + f", and found {counted(citations, 'citation')}."
    if failed:
        reasons = listed(f"{number:,} {shortened(status)}" for status, number in failed.items())
        text += f" Counted as missing, and never as naming no brand: {reasons}."
    return text + ' To score mentions, add --brands "Acme,Globex".' * (not brands)


def brand_blocks(summary: pl.DataFrame, whole: bool) -> list[Block]:
    if summary.is_empty():
        return []
    shown = summary.sort("named", descending=True, maintain_order=True).head(summary.height if whole else _MOST_BRANDS)
    names = [name for name in _BRAND_COLUMNS if name in summary.columns]
    rows = [
        [shortened(row["brand"]), *("-" if row[n] is None else _BRAND_COLUMNS[n][1].format(row[n]) for n in names)]
        for row in shown.iter_rows(named=True)
    ]
    title = "Brands" + f" (the {shown.height} named most; --audit shows all)" * (shown.height < summary.height)
    blocks: list[Block] = [Table(title, ["brand", *(_BRAND_COLUMNS[name][0] for name in names)], rows)]
    if "recommended" in names:
        blocks.append("Recommended is the share of the judged answers naming a brand that also recommend it.")
    if summary["prompted"].sum():
        blocks.append("Visibility and rank leave out the answers whose prompt names the brand itself.")
    if never := summary.filter(named=0)["brand"].to_list():
        blocks.append(f"Never named: {listed(never)}. If that is unexpected, check the spelling, or add an alias.")
    return blocks


def source_blocks(citations: pl.DataFrame) -> list[Block]:
    if citations.is_empty():
        return []
    domains = citations.group_by("domain").agg(pl.len(), pl.col("own").drop_nulls().unique().sort().str.join(", "))
    top = domains.sort("len", "domain", descending=[True, False]).head(_MOST_DOMAINS)
    rows = [
        [shortened(domain) + f" ({own})" * bool(own), f"{number:,}", f"{number / citations.height:.1%}"]
        for domain, number, own in top.iter_rows()
    ]
    title = "Cited domains" + f" (the top {top.height} of {domains.height:,})" * (top.height < domains.height)
    return [Table(title, ["domain", "citations", "share"], rows)]


def audit_blocks(audit: AuditResult, whole: bool, hint: str = "; --audit shows all") -> list[Block]:
    forms = []
    for (brand, language), members in groupby(audit.forms, lambda form: (form.brand, form.language)):
        own = list(members)
        if whole or any(form.form != brand for form in own):
            written = [f"{' '.join(form.form.split())} ({form.count:,})" for form in own]
            forms.append([shortened(brand), language, ", ".join(written) if whole else listed(written, _MOST_FORMS)])
    misses = sorted(audit.near_misses, key=lambda miss: 0 if whole else -miss.count)
    near = [[shortened(miss.brand), shortened(miss.form), miss.reason, f"{miss.count:,}"] for miss in misses]
    blocks: list[Block] = []
    for title, header, rows in (
        ("Forms that counted", ["brand", "language", "forms"], forms),
        ("Near misses, which did not count", ["brand", "form", "why", "times"], near),
    ):
        if rows:
            shown = rows if whole else rows[:_MOST_AUDIT_ROWS]
            part = f" ({len(shown)} of {len(rows):,}{hint})" * (len(shown) < len(rows))
            blocks.append(Table(title + part, header, shown, labels=3))
    if audit.untracked:
        names = (f"{each.name} ({each.share:.0%})" for each in audit.untracked)
        blocks.append(
            f"Often named but not tracked, with their share of the answers: {listed(names, 99 if whole else 13)}."
        )
    if not audit.complete:
        blocks.append("There were so many forms that the audit forgot the rarest.")
    return blocks
