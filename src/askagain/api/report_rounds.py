"""The rounds in which a table's questions were asked again: which answers are "now", and which "before"."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askagain.api.sides import sides_of_one
from askagain.change.observations import Ints, Mask
from askagain.errors import AskAgainError
from askagain.reporting.words import counted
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
    batches, names = _batches(panel, times, notes)
    unit, number = ("batch", batches) if names else _calendar(times, answers)
    present, sizes = np.unique(number[answers][number[answers] >= 0], return_counts=True)
    if len(present) < 2:
        return None
    if unit == "day":
        earlier, later = np.split(present, [len(present) // 2])
    else:
        last = 2 if len(present) > 2 and sizes[-1] < _WHOLE * sizes[-2] else 1
        earlier, later = present[-last - 1 : -last], present[-last:]
    before, now = np.isin(number, earlier), np.isin(number, later)

    facets = [panel.answers.labels(at) for at in panel.facets]
    # In a history of one model at a time, a new name is its successor.
    is_history = unit == "batch" or (unit == "week" and len(present) > 2)

    def is_succeeded(facet: Labels) -> bool:
        alone = all(np.ptp(facet.codes[side[answers]]) == 0 for side in (before, now))
        return is_history and facet.role == "model" and alone

    asked = [facet.codes for facet in facets if not is_succeeded(facet)]
    cell = combine([np.zeros_like(answers), *asked])
    first, second = (np.unique(cell[side[answers]]) for side in (before, now))
    if 2 * len(np.intersect1d(first, second)) < min(len(first), len(second)):
        return None

    if unplaced := int((number[answers] < 0).sum()):
        notes.append(f"No round has the {counted(unplaced, 'answer')} without a {'batch' if names else 'date'}.")

    def name(chosen: Ints, side: Mask) -> str:
        if names:
            return "batch " + " and ".join(names[at] for at in chosen)
        return span_of(times[answers][side[answers]]) or ""

    return Rounds(unit, before, now, (name(earlier, before), name(later, now)))


def rows_of(table: Table, chosen: Mask) -> Table:
    rows = np.flatnonzero(chosen)
    columns = [Borrowed(header, table, at, rows) for at, header in enumerate(table.headers)]
    return View(columns, lambda row: table.place(int(rows[row])), (), table.separator)


def _batches(panel: Panel, times: Days, notes: list[str]) -> tuple[Ints, list[str]]:
    """Each row's batch, from the earliest, and their names. There are no names unless that order is known."""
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
    if not order:
        notes.append(f"The values of {own.name} are taken together, because no dates say which came first.")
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
