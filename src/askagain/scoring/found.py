"""Everything that is read from a table of answers, in one pass over its texts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from askagain import progress
from askagain.scoring.audit import Audit, AuditResult
from askagain.scoring.brands import Brand
from askagain.scoring.links import is_own, links_in
from askagain.scoring.mentions import Matcher, first_mentions
from askagain.scoring.prompts import prompted_pairs
from askagain.scoring.sentiment import Scale, Scope, Scorer, brand_sentiment
from askagain.scoring.sentiment_cache import SentimentCache
from askagain.scoring.topics import Topics, brands_by_topic
from askagain.tables.answers import Answers
from askagain.tables.citations import Citations, read_citations
from askagain.tables.codes import Indices, coded
from askagain.tables.labels import fold
from askagain.tables.metrics import read_outcome

PAIR = ["answer", "brand"]


@dataclass(frozen=True)
class Classifier:
    scorer: Scorer
    scope: Scope
    scale: Scale


@dataclass(frozen=True)
class Found:
    """In these frames, `answer` and `brand` are positions. Pairs that are not listed have nothing."""

    matches: pl.DataFrame  # answer, brand, start, end
    mentions: pl.DataFrame  # answer, brand, rank, and perhaps sentiment
    citations: pl.DataFrame  # answer, url (null for a bare domain), domain, and the brand that owns it
    prompted: pl.DataFrame | None  # answer, brand; None if the prompts are unknown
    topics: Topics | None
    audit: AuditResult


def score_answers(
    answers: Answers, brands: Sequence[Brand], sentiment: Classifier | int | None, audited: bool
) -> Found:
    """`sentiment` is a classifier, or the user's own column."""
    matcher, audit, names = Matcher(brands), Audit(brands), [brand.name for brand in brands]
    owned = {at: brand.domains for at, brand in enumerate(brands) if brand.domains}
    for domains in owned.values():
        is_own(links_in([]), domains)  # a mistake in one should not wait for the scoring
    column = answers.kept.columns.best("language")
    languages = None if column is None else answers.labels(column)
    cache = SentimentCache()
    helper = ThreadPoolExecutor(1)  # links are found in polars, which lets the matcher run meanwhile
    matches, mentions, links, done, total = [], [], [], 0, int(answers.succeeded.sum())
    for chosen, series in answers.texts():
        linked, texts = helper.submit(links_in, series), series.to_list()
        spoken = None if languages is None else [languages[at] for at in chosen.tolist()]
        found = matcher.find(texts, spoken)
        if audited:
            audit.add(texts, spoken, found)
        matches.append(_frame(answer=chosen[found.text], brand=found.brand, start=found.start, end=found.end))
        text, brand, rank = first_mentions(found)
        mentions.append(_frame(answer=chosen[text], brand=brand, rank=rank))
        if isinstance(sentiment, Classifier):
            text, brand, values = brand_sentiment(
                texts,
                *(found.text, found.brand, found.start, found.end),
                names=names,
                scorer=sentiment.scorer,
                scope=sentiment.scope,
                scale=sentiment.scale,
                cache=cache,
                progress=partial(_report, done, len(texts), total),
            )
            tones = _frame(answer=chosen[text], brand=brand).with_columns(sentiment=values)
            mentions[-1] = mentions[-1].join(tones, PAIR, "left", maintain_order="left")
        links.append(_links(linked.result(), chosen))
        done += len(texts)
        progress.report("Scoring answers", done, total)
    helper.shutdown()
    answers.notes.extend(filter(None, [cache.problem]))
    named = pl.concat(mentions)
    if isinstance(sentiment, int):
        named = _with_own_sentiment(named, answers, brands, sentiment)
    if sentiment is not None:
        named = named.with_columns(pl.col("sentiment").fill_nan(None))
    citations = _with_owners(_with_listed(pl.concat(links), answers), owned)
    prompted = prompted_pairs(answers, matcher, tracked(answers, brands))
    return Found(
        pl.concat(matches), named, citations, prompted, brands_by_topic(answers, brands, named), audit.result()
    )


def _report(before: int, size: int, total: int, passages_done: int, passages: int) -> None:
    progress.report("Scoring answers", before + size * passages_done / max(passages, 1), total)


def _frame(**columns: Indices) -> pl.DataFrame:
    return pl.DataFrame({name: values.astype(np.int32) for name, values in columns.items()})


def tracked(answers: Answers, brands: Sequence[Brand]) -> Indices | None:
    """For each kept row, the brand that its own brand column names, or -1."""
    if answers.brand is None:
        return None
    position = {fold(name): at for at, brand in enumerate(brands) for name in (brand.name, *brand.aliases)}
    return np.array([position.get(fold(level), -1) for level in answers.brand.levels])[answers.brand.codes]


def _with_own_sentiment(mentions: pl.DataFrame, answers: Answers, brands: Sequence[Brand], column: int) -> pl.DataFrame:
    """Beside a brand column it is about that brand, and otherwise about the whole answer."""
    rows, brand = np.flatnonzero(answers.succeeded[answers.answer]), tracked(answers, brands)
    keys = {"answer": answers.answer[rows]} | ({} if brand is None else {"brand": brand[rows]})
    values = _frame(**keys).with_columns(sentiment=read_outcome(answers.kept.table, column, answers.kept.rows[rows]))
    values = values.drop_nans("sentiment").unique(list(keys), keep="first")
    return mentions.join(values, list(keys), "left", maintain_order="left")


def _links(citations: Citations, answers: Indices) -> pl.DataFrame:
    pages, domains = pl.Series([*citations.pages, None], dtype=pl.String), pl.Series(citations.domains, dtype=pl.String)
    return _frame(answer=answers[citations.position]).with_columns(
        url=pages.gather(citations.page), domain=domains.gather(citations.domain)
    )


def _with_listed(in_text: pl.DataFrame, answers: Answers) -> pl.DataFrame:
    """The citations column, and then the links of the text that it lacks."""
    columns = answers.kept.columns.having("citations")
    if not columns:
        return in_text
    chosen = np.flatnonzero(answers.succeeded)
    listed = _links(read_citations(answers.kept.table, columns, answers.rows[chosen], answers.notes), chosen)
    # A bare domain in the column and a page of it in the text are one citation.
    in_text = in_text.join(listed, ["answer", "url"], "anti", maintain_order="left")
    pages = in_text.select("answer", "domain", url=pl.lit(None, pl.String))
    listed = listed.join(pages, ["answer", "domain", "url"], "anti", nulls_equal=True, maintain_order="left")
    return pl.concat([listed, in_text]).sort("answer", maintain_order=True)


def _with_owners(citations: pl.DataFrame, owned: dict[int, tuple[str, ...]]) -> pl.DataFrame:
    """Where two brands claim a page, the one with the longer address has it: eats.uber.com before uber.com."""
    sources = citations.select("url", "domain").unique()
    owner = np.full(len(sources), -1, np.int32)
    if owned:
        (page, pages), (domain, domains) = coded(sources["url"].to_list()), coded(sources["domain"].to_list())
        distinct = Citations(np.arange(len(sources)), page, domain, pages, domains)
        sites = [(site, at) for at, own in owned.items() for site in own]
        for site, at in sorted(sites, key=lambda pair: len(pair[0].split("//")[-1].removeprefix("www.").strip("/"))):
            owner[is_own(distinct, [site])] = at
    sources = sources.with_columns(brand=pl.Series(owner).replace(-1, None))
    return citations.join(sources, ["url", "domain"], "left", nulls_equal=True, maintain_order="left")
