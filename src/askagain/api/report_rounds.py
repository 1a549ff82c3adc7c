"""The rounds in which a table's questions were asked again: which answers are "now", and which "before"."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askagain.api.sides import sides_of_one
from askagain.change.observations import Ints, Mask
from askagain.errors import AskAgainError
from askagain.reporting.words import counted, listed, named, plural
from askagain.tables.codes import combine
from askagain.tables.dates import read_times
from askagain.tables.keys import KeptRows
from askagain.tables.labels import Labels, tidy
from askagain.tables.panel import Panel
from askagain.tables.table import Table
from askagain.tables.views import Borrowed, View

Days = NDArray[np.datetime64]

_MONDAY = np.datetime64("1970-01-05")
_WHOLE = 0.6  # of the previous round's answers; a smaller last round is taken as unfinished


@dataclass(frozen=True)
class Rounds:
    """The masks are over the table's rows."""

    unit: str  # "batch", "week" or "day"
    before: Mask
    now: Mask
    names: tuple[str, str]
    latest: Mask  # the part of `now` that gives the position, which for days may be the last one alone
    cautions: tuple[str, ...]


def times_of(panel: Panel, notes: list[str]) -> Days:
    """Of every row of the table, NaT where it has none."""
    table, column = panel.answers.table, panel.column_of("time")
    try:
        if column is not None:
            return read_times(table, column, np.arange(table.height))
    except AskAgainError as error:
        notes.append(f"The dates are not used. {error}")
    return np.full(table.height, np.datetime64("NaT", "s"))


def span_of(times: Days) -> str | None:
    days = times[~np.isnat(times)].astype("datetime64[D]")
    return " to ".join(dict.fromkeys(map(str, (days.min(), days.max())))) if len(days) else None


def last_rounds(panel: Panel, times: Days, notes: list[str]) -> Rounds | None:
    """None for a single study, also one that took several days to ask its questions once."""
    answers = panel.answers.rows
    batches, names = _batches(panel, times)
    unit, number = ("batch", batches) if names else _calendar(times, answers)
    round_of = np.where(panel.answered, number[answers], -1)
    present, sizes = np.unique(round_of[round_of >= 0], return_counts=True)
    if len(present) < 2:
        return None
    last = 2 if len(present) > 2 and sizes[-1] < _WHOLE * sizes[-2] else 1
    earlier, later = present[-last - 1 : -last], present[-last:]
    if unit == "day":
        earlier, later = np.split(present, [min((len(present) + 1) // 2, len(present) - last)])
    sides = [np.isin(round_of, rounds) for rounds in (earlier, later)]

    # In a history of one model at a time, a new name is its successor.
    is_history = unit == "batch" or (unit == "week" and len(present) > 2)
    asked = [
        facet
        for facet in map(panel.answers.labels, panel.facets)
        if not (is_history and facet.role == "model" and all(np.ptp(facet.codes[side]) == 0 for side in sides))
    ]
    cell = combine([np.zeros_like(answers), *(facet.codes for facet in asked)])

    def cells(rounds: Ints) -> set[int]:
        return set(np.unique(cell[np.isin(round_of, rounds)]).tolist())

    def are_repeated(first: set[int], second: set[int]) -> bool:
        return bool(first) and 2 * len(first & second) >= min(len(first), len(second))

    # New questions after a history of old ones are a new round all the same.
    if not any(are_repeated(cells(other), cells(earlier)) for other in (later, present[present < earlier[0]])):
        notes.append(f"The {plural(unit)} have few questions in common, so they are taken as one study.")
        return None
    if unplaced := int((number[answers] < 0).sum()):
        notes.append(f"No round has the {counted(unplaced, 'answer')} without a {'batch' if names else 'date'}.")

    def name(rounds: Ints, side: Mask) -> str:
        return "batch " + " and ".join(names[at] for at in rounds) if names else span_of(times[answers][side]) or ""

    latest = present[-last:] if len(cells(present[-last:])) >= _WHOLE * len(cells(later)) else later
    cautions = [f"The last {unit} has few answers, so it is taken together with the one before."] * (last > 1)
    changed = [_level_changes(facet, *sides) for facet in asked]
    changed.append(_level_changes(panel.brand, *(side[panel.answer] for side in sides)))
    if phrases := [phrase for own in changed for phrase in own]:
        cautions.append(
            f"The latest round {listed(phrases)}. That alone can change who leads. Changes are tested only on what "
            "both rounds have."
        )
    before, now, latest = (np.isin(number, rounds) for rounds in (earlier, later, latest))
    return Rounds(unit, before, now, (name(earlier, sides[0]), name(later, sides[1])), latest, tuple(cautions))


def _level_changes(labels: Labels, before: Mask, now: Mask) -> list[str]:
    old, new = (set(np.unique(labels.codes[side]).tolist()) for side in (before, now))
    noun = labels.role or labels.name
    return [
        f"{verb} {f'the {noun} {named(labels.levels[min(own)])}' if len(own) == 1 else counted(len(own), noun)}"
        for verb, own in (("lacks", old - new), ("adds", new - old))
        if own
    ]


def rows_of(table: Table, chosen: Mask) -> Table:
    rows = np.flatnonzero(chosen)
    columns = [Borrowed(header, table, at, rows) for at, header in enumerate(table.headers)]
    return View(columns, lambda row: table.place(int(rows[row])), (), table.separator)


def _batches(panel: Panel, times: Days) -> tuple[Ints, list[str]]:
    """Each row's batch, from the earliest, and their names. There are no names where the dates have to do."""
    table, column = panel.answers.table, panel.column_of("batch")
    if column is None or len((own := panel.answers.labels(column)).levels) < 2:
        return np.empty(0, np.intp), []
    order = [name for name in map(tidy, table.batches) if name in own.levels]
    if not order and not np.isnat(dated := times[panel.answers.rows]).any():
        starts = np.full(len(own.levels), dated.max())
        np.minimum.at(starts, own.codes, dated)
        order = [own.levels[at] for at in np.argsort(starts)] if len(np.unique(starts)) == len(starts) else []
    if not order and len(own.levels) == 2:
        with suppress(AskAgainError):
            order = list(own.levels)[:: -1 if sides_of_one(panel, None, None, []).occasion[own.codes.argmin()] else 1]
    if not order and np.isnat(times).all():
        raise AskAgainError(
            f"Nothing says which {own.name} came first, so they are taken together. Add a column of dates, or run "
            f"askagain compare with --between {own.name}=FIRST,SECOND."
        )
    labels = KeptRows(table, panel.answers.columns, np.arange(table.height)).labels(column)
    place = {name: at for at, name in enumerate(order)}
    return np.array([place.get(level, -1) for level in labels.levels])[labels.codes], order


def _calendar(times: Days, answers: Ints) -> tuple[str, Ints]:
    """Each row's week, or its day if the table spans less than a week. A run past midnight is one round."""
    span = np.fmax.reduce(times[answers]) - np.fmin.reduce(times[answers])
    if not span >= np.timedelta64(1, "D"):
        return "day", np.full(len(times), -1)
    unit, days = ("week", 7) if span > np.timedelta64(6, "D") else ("day", 1)
    return unit, np.where(np.isnat(times), -1, (times.astype("datetime64[D]") - _MONDAY).astype(np.intp) // days)
