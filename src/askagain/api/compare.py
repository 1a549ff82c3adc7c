"""`compare`: did it really move?"""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from askagain.api.comparison import Comparison
from askagain.api.observed import Observed, by_names, chosen_metrics, observe, version_changes
from askagain.api.options import Names, one_of
from askagain.api.raw_answers import Scoring, panel_of
from askagain.api.sides import Between, Sides, Split, read_between, shared_facets, shared_occasions, sides_of_one
from askagain.change.comparison import ADJUSTMENTS, compare_batches, in_both
from askagain.change.observations import Mask, total
from askagain.change.records import Batch
from askagain.change.thresholds import answers_behind
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError
from askagain.reporting.words import listed
from askagain.tables import Source
from askagain.tables.columns import ColumnOption
from askagain.tables.filters import WhereOption
from askagain.tables.panel import Panel, PanelOptions
from askagain.tables.stack import SIDES, Stack

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.sentiment import GivenSentiment


@takes_cluster
def compare(
    before: Source,
    after: Source | None = None,
    *,
    between: Between = None,
    split: Split = None,
    by: Names = None,
    metrics: Names = None,
    adjust: str = "holm",
    brands: "GivenBrands | None" = None,
    sentiment: "GivenSentiment" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    cluster: str | None = None,
) -> Comparison:
    """Tests every brand and source for a change between two batches, on the cells that both have.

    Args:
        before, after: Paths, or pandas, polars or Arrow tables. One table needs `between` or `split`,
            unless it has exactly two batches or days.
        between: Two values of a column ("model=a,b"), or two ranges of dates ("2026-01-01..2026-01-14,2026-02").
        split: The first day, or moment, that counts as after.
        by: Columns whose values each get their own rows.
        metrics: Test only these, which makes each test sharper.
        adjust: "holm" holds the chance of any false alarm to 5%, and "fdr" their share of the changes found.
        brands, sentiment: For raw answers, as in `score`.
        outcome: One more column of numbers to compare.
        object, facets, where, column: As in `decompose`.
        cluster: The address of a Dask scheduler, for a sentiment model. By default, all cores here.
    """
    adjust, names = one_of(adjust, ADJUSTMENTS, "--adjust"), by_names(by, object)
    if sum(given is not None for given in (after, between, split)) > 1:
        raise AskAgainError("Give only one of a second table, --between and --split.")
    apart = [(name, "--by") for name in names]
    if between is not None and (name := read_between(between)[0]):
        apart.append((name, "--between"))
    options, notes = PanelOptions(outcome, object, facets, where, column, apart), list[str]()
    scoring = Scoring(brands, sentiment)
    if after is None:
        stack = Stack([panel := panel_of(before, scoring, options)], notes)
        notes += panel.notes
        sides = sides_of_one(panel, between, split, notes)
    else:
        stack = Stack(_read_both(before, after, scoring, options, notes), notes)
        sides = Sides(stack.side, (_name(before, "before"), _name(after, "after")))
    groups = [stack.labels(name, "--by") for name in names]
    if any(labels.name == sides.column for labels in groups):
        raise AskAgainError(f"{sides.column} is what is being compared, so it cannot be in --by too.")
    matched, differences = shared_facets(stack.facets, sides, notes)
    matched += shared_occasions(stack, matched, sides, notes)
    observed = observe(stack, sides.occasion, matched, groups)
    common = in_both(observed.seen.cell, observed.seen.occasion)
    if not common.any():
        cell = " x ".join(facet.name for facet in observed.facets)
        raise AskAgainError(f"No combination of {cell} is on both sides. Match on fewer columns with --facets or --by.")
    compared = compare_batches(observed.seen, chosen_metrics(metrics, stack), adjust)
    batches = _batches(observed, sides, common)
    if not any(len(tests.rows) for tests in compared.tests):
        brands = " and ".join(
            f"only {s} has {listed(b.only_brands, 4)}" for s, b in zip(SIDES, batches, strict=True) if b.only_brands
        )
        raise AskAgainError(f"Nothing was measured on both sides in the same cell{': ' + brands if brands else ''}.")
    if compared.reranked:
        notes.append("Share of voice and rank count only the brands that both sides track.")
    versions = [text for _, text in version_changes(stack.of_role("version"), stack.of_role("model"), sides.occasion)]
    return Comparison(
        before=batches[0],
        after=batches[1],
        cells=int(common.sum()),
        adjust=adjust,
        version_changes=(*differences, *versions),
        notes=tuple(notes),
        _observed=observed,
        _compared=compared,
    )


def _read_both(before: Source, after: Source, scoring: Scoring, options: PanelOptions, notes: list[str]) -> list[Panel]:
    panels = []
    for side, source in zip(SIDES, (before, after), strict=True):
        try:
            panels.append(panel_of(source, scoring, options))
        except AskAgainError as error:
            raise AskAgainError(f"In the table {side}: {error}") from None
    first, second = (panel.notes for panel in panels)
    notes += [note if note in second else f"Before: {note}" for note in first]
    notes += [f"After: {note}" for note in second if note not in first]
    return panels


def _name(source: Source, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _batches(observed: Observed, sides: Sides, common: Mask) -> list[Batch]:
    seen, batches = observed.seen, []
    answers = answers_behind(seen)
    of_row = seen.occasion[seen.answer]
    brands = np.bincount(3 * seen.brand + of_row + 1, minlength=3 * len(observed.subjects["brand"])).reshape(-1, 3) > 0
    for side, name in enumerate(sides.names):
        runs = total(seen.cell, answers * (seen.occasion == side), len(common))
        alone = np.flatnonzero((runs > 0) & ~common)
        levels = {}
        for facet in observed.telling_facets:
            codes = np.unique(facet.codes[observed.example[alone]])
            if len(codes) and len(codes := codes[~in_both(facet.codes, seen.occasion)[codes]]):
                levels[facet.name] = [facet.levels[at] for at in codes.tolist()]
        only = np.flatnonzero(brands[:, 1 + side] & ~brands[:, 2 - side])
        batch = Batch(name, int(runs[common].sum()), len(alone), int(runs[alone].sum()), levels, ())
        batches.append(replace(batch, only_brands=tuple(observed.subjects["brand"][at] for at in only.tolist())))
    return batches
