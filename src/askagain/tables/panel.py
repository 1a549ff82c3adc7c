"""A panel: answers to prompts that are asked again and again, with their brands' scores and their citations."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError, choices
from askagain.grouping import one_member
from askagain.tables.citations import Citations, read_citations
from askagain.tables.codes import Indices, Mask, combine, count, first_with_code
from askagain.tables.columns import ColumnOption, Columns
from askagain.tables.dates import read_times
from askagain.tables.filters import WhereOption, matching_rows
from askagain.tables.keys import KeptRows
from askagain.tables.labels import Labels, require_filled
from askagain.tables.limits import check_levels
from askagain.tables.metrics import Metrics, choose_metrics, read_metrics
from askagain.tables.missing import without_empty_answers, without_failures, without_other_failures
from askagain.tables.naming import prompted_rows, rows_in_topic
from askagain.tables.panel_keys import answer_of_rows, copied_rows
from askagain.tables.roles import FACET_ROLES, PANEL_ROLES, normalise
from askagain.tables.selection import Selection, facet_names, is_blank
from askagain.tables.sources import Source, read_table
from askagain.tables.table import Table, counted_rows
from askagain.tables.unused import columns_that_split_repeats

UNNAMED_BRAND = "brand"


@dataclass(frozen=True)
class PanelOptions:
    outcome: str | None = None
    object: str | None = None
    facets: str | Sequence[str] | None = None
    where: WhereOption = None
    column: ColumnOption = None
    apart: Sequence[tuple[str, str]] = ()  # (column, option): these tell answers apart too


@dataclass(frozen=True)
class Panel:
    """A row is one brand in one answer, or in a count of answers.

    `linked` says that the rows of an answer are known to be about the same text.
    The position of a citation is its answer.
    """

    answers: KeptRows  # one row of each answer
    facets: tuple[int, ...]
    answer: Indices
    brand: Labels
    metrics: Metrics
    in_topic: Mask | None
    linked: bool
    citations: Citations | None
    answered: Mask  # false for an answer with no result and no citation, which is a failed call
    notes: tuple[str, ...]

    def labels(self, name: str, option: str) -> Labels:
        labels = self.answers.labels(self.answers.columns.find(name, option))
        check_levels(labels.name, len(labels.levels), len(labels.codes), option)
        return labels

    def column_of(self, role: str) -> int | None:
        found = [at for at in self.answers.columns.having(role) if not is_blank(self.answers.table, at)]
        # Beside a date, `week` and `day` hold a number or a name.
        found.sort(key=lambda at: (normalise(self.answers.table.names[at]) in ("day", "week"), at))
        return min(found, key=self.answers.columns.precedence, default=None)

    def times(self, column: int | None = None) -> NDArray[np.datetime64]:
        table, column = self.answers.table, self.column_of("time") if column is None else column
        if column is None:
            raise AskAgainError(
                f"The table has no dates. Name their column with --column time=NAME. {choices('', table.names, 30)}"
            )
        return read_times(table, column, self.answers.rows)


def read_panel(source: Source, options: PanelOptions) -> Panel:
    table = read_table(source)
    columns, notes = Columns(table, options.column, PANEL_ROLES), list(table.notes)
    measured = choose_metrics(table, columns, options.outcome)
    cited = columns.having("citations")
    if measured.mentions is None and not measured.means and not cited:
        raise AskAgainError(
            "The table has nothing to measure. It needs `mentioned` (0 or 1), `successes` and `trials`, `rank`, "
            f"`sentiment` or `citations`. Name yours with --outcome or --column. {choices('', table.names, 30)}"
        )
    chosen = _select(table, columns, options, {measured.mentions, measured.trials, *measured.means.values()})

    asked = matching_rows(table, columns, options.where, notes)
    rows = without_failures(table, chosen.status, asked, notes)
    rows = without_other_failures(
        table, columns, {*chosen.design, *measured.means.values(), measured.mentions}, rows, notes
    )
    metrics = read_metrics(table, columns, measured, rows, notes)
    if columns.having("text"):
        named = np.zeros(len(rows)) if metrics.successes is None else np.nan_to_num(metrics.successes)
        written, _ = without_empty_answers(table, columns, rows, named, notes)
        rows, metrics = written, metrics.take(np.searchsorted(rows, written))
    if metrics.successes is not None and (empty := int(np.isnan(metrics.successes).sum())):
        notes.append(f"Left out of visibility {counted_rows(empty)} with no result.")

    kept = KeptRows(table, columns, rows)
    kept.check_design(chosen, notes)
    if chosen.object is not None:
        require_filled(kept.labels(chosen.object), table, rows)
    if (copies := copied_rows(kept, chosen, metrics.trials is not None, notes)) is not None:
        kept, metrics = KeptRows(table, columns, rows[~copies]), metrics.take(~copies)
    is_told_apart = options.facets is not None or (chosen.identifiers and columns.having("prompt"))
    unused = [] if is_told_apart else columns_that_split_repeats(kept, chosen)
    if unused := [at for at in unused if at not in (*chosen.other_facets, measured.mentions, *measured.means.values())]:
        notes.append(f"Not used, but could be a facet: {columns.listed(unused)}. Choose the facets with --facets.")

    unnamed = Labels("brand", "brand", np.zeros(len(kept.rows), np.intp), (UNNAMED_BRAND,))
    brand = unnamed if chosen.object is None else kept.labels(chosen.object)
    answer, linked = answer_of_rows(kept, chosen, brand, cited)
    if _lists_only_mentions(metrics, answer, brand):
        notes.append(
            "The table lists only the mentions, so visibility and share of voice are unknown. For those, give a row "
            "for every answer and brand, with mentioned 0 where the brand is absent."
        )
        metrics = replace(metrics, successes=None)
    has_result = np.ones(len(answer), np.bool_) if metrics.successes is None else ~np.isnan(metrics.successes)
    for values in metrics.means.values():
        has_result |= ~np.isnan(values)
    if chosen.object is not None:
        metrics = _without_prompted_mentions(kept, chosen.object, metrics, notes)
    first = np.zeros(len(answer), np.bool_)
    first[first_rows := len(answer) - 1 - one_member(answer[::-1], count(answer))] = True
    answer = (first.cumsum() - 1)[first_rows][answer]  # in the order of the table, as kept rows must be
    citations = _citations(kept, cited, answer, notes) if cited else None
    answered = np.bincount(answer, has_result) > 0
    if citations is not None:
        answered[citations.position] = True
    return Panel(
        answers=KeptRows(table, columns, kept.rows[first]),
        facets=tuple(chosen.facets),
        answer=answer,
        brand=brand,
        metrics=metrics,
        in_topic=rows_in_topic(kept),
        linked=linked and (metrics.trials is None or not (metrics.trials > 1).any()),
        citations=citations,
        answered=answered,
        notes=tuple(notes),
    )


def _select(table: Table, columns: Columns, options: PanelOptions, measured: set[int | None]) -> Selection:
    def usable(*roles: str) -> list[int]:
        return [at for at in columns.having(*roles) if at not in measured and not is_blank(table, at)]

    if options.object is not None:
        brand: int | None = columns.find(options.object, "--object")
    else:
        brand = columns.best("brand") if usable("brand") else None
    recognised = [at for at in usable(*FACET_ROLES) if at != brand]
    named = [columns.find(name, "--facets") for name in facet_names(options.facets, table)]
    facets = recognised if options.facets is None else [at for at in dict.fromkeys(named) if at != brand]
    apart = [columns.find(name, option) for name, option in options.apart]
    return Selection(
        outcome=-1,
        object=brand,
        facets=facets,
        other_facets=[at for at in dict.fromkeys(recognised + apart) if at not in (*facets, brand)],
        answer=columns.best("answer") if usable("answer") else None,
        occasions=usable("repeat", "time", "batch"),
        status=columns.best("status") if usable("status") else None,
    )


def _lists_only_mentions(metrics: Metrics, answer: Indices, brand: Labels) -> bool:
    """Every row is a mention, and the answers differ in how many rows they have."""
    if metrics.successes is None or metrics.trials is not None or len(brand.levels) < 2:
        return False
    return bool((metrics.successes == 1).all() and np.ptp(np.bincount(answer)) > 0)


def _without_prompted_mentions(kept: KeptRows, brand: int, metrics: Metrics, notes: list[str]) -> Metrics:
    prompted = prompted_rows(kept, brand)
    if metrics.successes is None or not prompted.any():
        return metrics
    notes.append(
        f"Left out of visibility, share of voice and rank {counted_rows(int(prompted.sum()))} whose prompt names "
        f"the brand itself, starting at {kept.place(int(prompted.argmax()))}."
    )
    ranks = {name: np.where(prompted, np.nan, values) for name, values in metrics.means.items() if name == "rank"}
    return replace(metrics, successes=np.where(prompted, np.nan, metrics.successes), means=metrics.means | ranks)


def _citations(kept: KeptRows, columns: list[int], answer: Indices, notes: list[str]) -> Citations | None:
    """An answer's list may stand on each of its brands' rows, or on only one of them."""
    rows = np.arange(len(answer))
    if count(answer) < len(answer):
        lists = combine([answer, *(kept.table.cells(column).codes[kept.rows] for column in columns)])
        rows = np.flatnonzero(first_with_code(lists) == rows)
    found = read_citations(kept.table, columns, kept.rows[rows], notes)
    return replace(found, position=answer[rows][found.position]) if len(found.position) else None
