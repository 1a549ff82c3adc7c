"""Which answers are before and which after, and the facets on which the two can be matched."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
from numpy.typing import NDArray

from askagain.change.comparison import in_both
from askagain.change.observations import Ints, Mask
from askagain.errors import AskAgainError
from askagain.report.words import counted, listed
from askagain.tables import Labels
from askagain.tables.dates import read_span
from askagain.tables.filters import matching_texts
from askagain.tables.labels import fold, quoted
from askagain.tables.panel import Panel
from askagain.tables.table import cell_text

Between = str | Sequence[object] | Mapping[str, Sequence[object]] | None
Split = str | date | None

_USAGE = "--between COL=FIRST,SECOND, or two ranges of dates: --between 2026-01-01..2026-01-14,2026-01-15..2026-01-28"
_WORDS = {"before": -1, "pre": -1, "old": -1, "baseline": -1, "after": 1, "post": 1, "new": 1}


@dataclass(frozen=True)
class Sides:
    occasion: Ints  # 0 before, 1 after, -1 neither
    names: tuple[str, str]
    column: str | None = None


def read_between(between: Between) -> tuple[str | None, list[str]]:
    """The column, if one is named, and the two values."""
    column: str | None = None
    values: Sequence[object] = []
    if isinstance(between, Mapping) and len(between) == 1:
        ((column, values),) = between.items()
    elif isinstance(between, str):
        column, values = between.split("=", 1) if "=" in between else (None, between)
    elif isinstance(between, Sequence):
        values = between
    values = values.split(",") if isinstance(values, str) else values
    texts = [cell_text(value).strip() for value in values] if isinstance(values, Sequence) else []
    if len(texts) != 2 or not all(texts):
        raise AskAgainError(f"Cannot read {between!r} as two things to compare. Write it as {_USAGE}")
    return column, texts


def sides_of_one(panel: Panel, between: Between, split: Split, notes: list[str]) -> Sides:
    if split is not None:
        start, times = read_span(cell_text(split), "--split")[0], _times(panel, None, notes)
        return _of_dates(times, [times < start, times >= start], (f"before {split}", f"from {split}"))
    if between is None:
        return _evident_sides(panel, notes)
    name, values = read_between(between)
    columns = panel.answers.columns
    if name is not None:
        column: int | None = columns.find(name, "--between")
    else:
        batch = panel.column_of("batch")
        known = set() if batch is None else set(map(fold, panel.answers.labels(batch).levels))
        is_batch = known and (known >= set(map(fold, values)) or panel.column_of("time") is None)
        column = batch if is_batch else panel.column_of("time")
    if column is None:
        raise AskAgainError(f"The table has no batch or date column, so name the column: {_USAGE}")
    # A week may be a number, and a batch may be named by its date.
    if all(".." in value for value in values) or (columns.roles[column] == "time" and max(map(len, values)) > 5):
        times = _times(panel, column, notes)
        return _of_dates(times, [_within(times, value) for value in values], (values[0], values[1]))
    labels = panel.answers.labels(column)
    chosen = [matching_texts(labels.levels, [value], labels.name, labels.role, "--between") for value in values]
    names = f"{labels.name} {values[0]}", f"{labels.name} {values[1]}"
    return Sides(_occasions([matches[labels.codes] for matches in chosen]), names, labels.name)


def _times(panel: Panel, column: int | None, notes: list[str]) -> NDArray[np.datetime64]:
    times = panel.times(column)
    if undated := int(np.isnat(times).sum()):
        notes.append(f"Left out {counted(undated, 'answer')} without a date.")
    return times


def _within(times: NDArray[np.datetime64], text: str) -> Mask:
    first, dots, last = text.partition("..")
    inside, last = ~np.isnat(times), last if dots else first
    if first.strip():
        inside &= times >= read_span(first, "--between")[0]
    if last.strip():
        inside &= times < read_span(last, "--between")[1]
    return inside


def _of_dates(times: NDArray[np.datetime64], chosen: list[Mask], names: tuple[str, str]) -> Sides:
    days = times[~np.isnat(times)].astype("datetime64[D]")
    for name, answers in zip(names, chosen, strict=True):
        if not answers.any():
            known = f"The dates run from {days.min()} to {days.max()}." if len(days) else "No answer has a date."
            raise AskAgainError(f"No answer is dated {name}. {known}")
    return Sides(_occasions(chosen), names)


def _occasions(chosen: list[Mask]) -> Ints:
    if shared := int((chosen[0] & chosen[1]).sum()):
        raise AskAgainError(
            f"--between puts {counted(shared, 'answer')} on both sides. Choose two that do not overlap."
        )
    return chosen[0] + 2 * chosen[1].astype(np.intp) - 1


def _evident_sides(panel: Panel, notes: list[str]) -> Sides:
    """A table with exactly two batches, or two days, needs no option."""
    found, batch = "", panel.column_of("batch")
    if batch is not None:
        labels = panel.answers.labels(batch)
        if len(labels.levels) == 2 and all(labels.levels):
            first, second = _in_order(labels, panel)
            names = f"{labels.name} {labels.levels[first]}", f"{labels.name} {labels.levels[second]}"
            return Sides((labels.codes == second).astype(np.intp), names, labels.name)
        found = f" The values of {labels.name} are {listed(map(quoted, labels.levels))}."
    elif panel.column_of("time") is not None:
        days = _times(panel, None, notes).astype("datetime64[D]")
        distinct = np.unique(days[~np.isnat(days)])
        if len(distinct) == 2:
            return _of_dates(days, [days == day for day in distinct], (str(distinct[0]), str(distinct[1])))
        found = f" The dates run from {distinct[0]} to {distinct[-1]}." if len(distinct) else ""
    raise AskAgainError(f"Say what to compare: give a second file, --split DATE, or {_USAGE}.{found}")


def _in_order(batches: Labels, panel: Panel) -> list[int]:
    """By the words, then the dates, then the numbers in the names, then the order of the rows."""
    words = [_WORDS.get(fold(level), 0) for level in batches.levels]
    keys: list[NDArray[np.generic]] = [np.array(words)]
    try:
        times = panel.times(None if panel.column_of("time") is not None else panel.column_of("batch"))
        keys.append(np.array([np.fmin.reduce(times[batches.codes == at]) for at in (0, 1)]))
    except AskAgainError:
        pass
    if len({level.rstrip("0123456789") for level in batches.levels}) == 1:
        keys.append(np.array([(len(level), at) for at, level in enumerate(batches.levels)]) @ np.array([2, 1]))
    keys.append(np.array([panel.answers.rows[batches.codes == at].min() for at in (0, 1)]))
    return list(np.lexsort(keys[::-1]).tolist())


def shared_facets(facets: Sequence[Labels], sides: Sides, notes: list[str]) -> tuple[list[Labels], list[str]]:
    """The facets that make the cells, and a phrase for each that differs wholly between the sides."""
    facets = [facet for facet in facets if facet.name != sides.column]
    overlaps = [bool(in_both(facet.codes, sides.occasion).any()) for facet in facets]
    kept = [facet for facet, overlap in zip(facets, overlaps, strict=True) if overlap]
    apart = [
        (facet, [[facet.levels[at] for at in np.unique(facet.codes[sides.occasion == side])] for side in (0, 1)])
        for facet, overlap in zip(facets, overlaps, strict=True)
        if not overlap
    ]
    compared = [(facet, own) for facet, own in apart if len(own[0]) == len(own[1]) == 1]
    for facet, (old, new) in apart:
        if len(old) == len(new) == 1:
            continue
        if any(other.role == facet.role for other in kept if facet.role):
            # A translation keeps its prompt's id, and a renumbered prompt keeps its text.
            notes.append(f"No {facet.name} is on both sides, so the {facet.role}s are matched without it.")
            continue
        others = ",".join(other.name for other in kept)
        raise AskAgainError(
            f"No {facet.name} is on both sides, so like cannot be compared with like: before has "
            f"{listed(map(quoted, old), 3)}, and after has {listed(map(quoted, new), 3)}. Give those that belong "
            f"together the same label, or ignore the column with "
            + (f"--facets {others}" if others else f"--column {facet.role or facet.name}=")
        )
    return kept, [f"{facet.name} went from {old[0]} to {new[0]}" for facet, (old, new) in compared]
