"""The sources that each answer cites, from lists, objects or text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain

import numpy as np
import polars as pl

from askagain.tables.citations.cells import items_in
from askagain.tables.citations.text import LOGIN, Reader, in_item, in_text, whole
from askagain.tables.codes import Indices, coded, group_hashes
from askagain.tables.labels import quoted
from askagain.tables.table import Table
from askagain.tables.urls import NoSource, read_link

_SIMPLE = r"^https?://[!#-&+\--:=?-Z_a-z~]+$"  # nothing to split or trim


@dataclass(frozen=True)
class Citations:
    """Citation i is on the position[i]th of the rows read. Pages and domains are sorted, and all of them occur."""

    position: Indices
    page: Indices  # -1 for a bare domain
    domain: Indices
    pages: list[str]
    domains: list[str]

    def urls(self) -> list[str]:
        """A URL for each citation: its page, or the home page of a bare domain."""
        pairs = zip(self.page.tolist(), self.domain.tolist(), strict=True)
        return [self.pages[page] if page >= 0 else "https://" + self.domains[domain] for page, domain in pairs]


def read_citations(table: Table, columns: Sequence[int], rows: Indices, notes: list[str]) -> Citations:
    """Every citation on these rows, repeats included, in the order written."""
    items = items_in([table.values(column, rows) for column in columns])
    codes, examples = group_hashes(items.select("item", "listed").hash_rows().to_numpy())
    distinct = items[examples].select("item", "listed", simple=pl.col("item").str.contains(_SIMPLE))
    read = cache(read_link)
    lists = [
        (whole if simple else in_item if listed else in_text)(item, read)
        for item, listed, simple in distinct.iter_rows()
    ]
    found = list(chain.from_iterable(lists))
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    counts = lengths[codes]
    at = np.repeat(lengths.cumsum()[codes] - counts.cumsum(), counts) + np.arange(counts.sum())
    position = np.repeat(items["cell"].to_numpy() // len(columns), counts).astype(np.intp)
    page, pages = coded([None if isinstance(link, str) else link[0] for link in found])
    domain, domains = coded([None if isinstance(link, str) else link[1] for link in found])
    kept = domain[at] >= 0
    if not kept.all():
        name = table.names[columns[0]] + (f" to {table.names[columns[-1]]}" if len(columns) > 1 else "")
        notes += _notes(name, [str(found[index]) for index in at[~kept].tolist()], read, bool(domains))
    return Citations(position[kept], page[at[kept]], domain[at[kept]], pages, domains)


def _notes(name: str, left_out: list[str], read: Reader, any_kept: bool) -> list[str]:
    notes = []
    for reason, what in (
        (NoSource.NOT_A_LINK, "no URL or domain"),
        (NoSource.PROVIDER, "a provider's search page, thumbnail or redirect in place of a source"),
    ):
        if items := [item for item in left_out if read(item) is reason]:
            example = quoted(LOGIN.sub("", items[0]))
            if reason is NoSource.NOT_A_LINK and len(items) == len(left_out) and not any_kept:
                return [f"No citations were read: {name} holds no URL or domain, but values such as {example}."]
            counted = f"{len(items):,} item{'s' * (len(items) > 1)}"
            notes.append(f"In {name}, left out {counted} with {what}, such as {example}.")
    return notes
