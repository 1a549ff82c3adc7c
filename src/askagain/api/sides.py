"""Which answers are before and which after, and the facets on which the two can be matched."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from askagain.change.comparison import in_both
from askagain.change.observations import Ints, Mask
from askagain.errors import AskAgainError
from askagain.reporting.words import counted, listed
from askagain.tables import Labels
from askagain.tables.codes import combine
from askagain.tables.dates import read_span
from askagain.tables.filters import matching_texts
from askagain.tables.labels import fold, quoted, tidy
from askagain.tables.panel import Panel
from askagain.tables.stack import Stack
from askagain.tables.table import cell_text

Between = str | Sequence[object] | Mapping[str, Sequence[object]] | None
Split = str | date | None

_USAGE = "--between COL=FIRST,SECOND, or two ranges of dates: --between 2026-01-01..2026-01-14,2026-01-15..2026-01-28"
_WORDS = dict.fromkeys(("before", "pre", "old", "baseline", "previous", "first", "control"), -1)
_WORDS |= dict.fromkeys(("after", "post", "new", "current", "second"), 1)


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
    """A store, or a table with exactly two batches or two days, needs no option."""
    found, batch = "", panel.column_of("batch")
    if batch is not None:
        labels = panel.answers.labels(batch)
        if len(stored := [name for name in panel.answers.table.batches if tidy(name) in labels.levels]) > 1:
            return _last_two(labels, stored, notes)
        if len(labels.levels) == 2 and all(labels.levels):
            first, second = _in_order(labels, panel)
            names = f"{labels.name} {labels.levels[first]}", f"{labels.name} {labels.levels[second]}"
            return Sides((labels.codes == second).astype(np.intp), names, labels.name)
        if panel.answers.table.batches:
            raise AskAgainError(
                f"Only the batch {labels.levels[0]} has answers. Add one with `askagain collect --batch NAME`, "
                "or compare within it, as in --between model=a,b."
            )
        found = f" The values of {labels.name} are {listed(map(quoted, labels.levels))}."
    elif panel.column_of("time") is not None:
        days = _times(panel, None, notes).astype("datetime64[D]")
        distinct = np.unique(days[~np.isnat(days)])
        if len(distinct) == 2:
            return _of_dates(days, [days == day for day in distinct], (str(distinct[0]), str(distinct[1])))
        found = f" The dates run from {distinct[0]} to {distinct[-1]}." if len(distinct) else ""
    raise AskAgainError(f"Say what to compare: give a second file, --split DATE, or {_USAGE}.{found}")


def _last_two(labels: Labels, batches: list[str], notes: list[str]) -> Sides:
    first, second = map(tidy, batches[-2:])
    notes.append(f"Comparing the store's last two batches, {first} and {second}. Choose others with --between A,B.")
    chosen = [labels.codes == labels.levels.index(name) for name in (first, second)]
    return Sides(_occasions(chosen), (f"{labels.name} {first}", f"{labels.name} {second}"), labels.name)


def _in_order(batches: Labels, panel: Panel) -> list[int]:
    """By their dates, their words or their numbers. The order of the rows is no evidence: they may be sorted."""
    for key in (_first_times, _named_dates, _words, _numbers):
        with suppress(AskAgainError):
            first, second = key(batches, panel)
            if first < second or second < first:
                return [0, 1] if first < second else [1, 0]
    raise AskAgainError(
        f"Cannot tell which {batches.name} came first. Name the earlier one first: "
        f'--between "{batches.name}={",".join(batches.levels)}"'
    )


def _first_times(batches: Labels, panel: Panel) -> Sequence[Any]:
    times = panel.times()
    return [np.fmin.reduce(times[batches.codes == at]) for at in (0, 1)]


def _named_dates(batches: Labels, panel: Panel) -> Sequence[Any]:
    return [read_span(level, "")[0] for level in batches.levels]


def _words(batches: Labels, panel: Panel) -> Sequence[Any]:
    return [sum(_WORDS.get(word, 0) for word in re.findall(r"[a-z]+", fold(level))) for level in batches.levels]


def _numbers(batches: Labels, panel: Panel) -> Sequence[Any]:
    """Names that differ only in one number, or in a number and a year, or that are A and B."""
    if all(len(level) == 1 for level in batches.levels):
        return list(map(fold, batches.levels))
    numbers = [[int(number) for number in re.findall(r"\d{1,18}", level)] for level in batches.levels]
    if len({re.sub(r"\d+", "#", fold(level)) for level in batches.levels}) > 1:
        return [0, 0]
    differing = [pair for pair in zip(*numbers, strict=False) if pair[0] != pair[1]]
    years = [pair for pair in differing if 1900 < min(pair) <= max(pair) < 2100]
    return years[0] if years else differing[0] if len(differing) == 1 else [0, 0]


def shared_occasions(stack: Stack, facets: Sequence[Labels], sides: Sides, notes: list[str]) -> list[Labels]:
    """Two models or languages of one table are compared on the same days, so that a general move is no difference."""
    panel = stack.panels[0]
    columns = panel.answers.columns
    if sides.column is None or columns.roles[columns.find(sides.column, "")] in ("batch", "time", "repeat"):
        return []
    occasions = stack.of_role("batch")
    with suppress(AskAgainError):
        days, codes = np.unique(panel.times().astype("datetime64[D]"), return_inverse=True)
        occasions = Labels("day", "time", codes, tuple(map(str, days)))
    if occasions is None or len(occasions.levels) == 1:
        return []
    cells = combine([occasions.codes, *(facet.codes for facet in facets)])
    matched = in_both(cells, sides.occasion)[cells]
    if max(matched[sides.occasion == side].mean() for side in (0, 1)) >= 0.5:
        return [occasions]
    notes.append(
        f"The two were mostly not asked on the same {occasions.name}, so a change over time is in the difference."
    )
    return []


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
