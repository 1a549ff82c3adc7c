"""The columns that say how a brand did: mentions or counts of them, rank, sentiment, or any number."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import Columns
from askagain.tables.labels import fold
from askagain.tables.missing import absent_rows
from askagain.tables.numbers import MISSING, holds_numbers, read_numbers, refuse_cells
from askagain.tables.selection import is_blank
from askagain.tables.table import Table

Floats = NDArray[np.float64]

MOST_TRIALS = 10**9
_TONES = {"positive": 1.0, "neutral": 0.0, "mixed": 0.0, "negative": -1.0, **dict.fromkeys(MISSING, np.nan)}
_MENTION_ROLES = ("successes", "mentioned", "visibility")


@dataclass(frozen=True)
class MetricColumns:
    mentions: int | None  # 0 or 1; with trials, a count or a rate
    trials: int | None
    means: dict[str, int]  # by the name of the metric


@dataclass(frozen=True)
class Metrics:
    """A value for each row, NaN where it is missing. Without `trials`, a row is one answer."""

    successes: Floats | None
    trials: Floats | None
    means: dict[str, Floats]

    def take(self, rows: Indices | Mask) -> "Metrics":
        successes, trials = (None if values is None else values[rows] for values in (self.successes, self.trials))
        return Metrics(successes, trials, {name: values[rows] for name, values in self.means.items()})


def choose_metrics(table: Table, columns: Columns, outcome: str | None) -> MetricColumns:
    def has_content(at: int) -> bool:
        stored = table.stored_numbers(at)
        return not (is_blank(table, at) if stored is None else np.isnan(stored).all())

    def filled(*roles: str) -> int | None:
        found = (columns.best(role) for role in roles)
        return next((at for at in found if at is not None and has_content(at)), None)

    def numeric(role: str) -> bool:
        return any(holds_numbers(table, at, 0.5) for at in columns.having(role))  # a stray cell gets its own error

    trials = filled("trials") if numeric("trials") else None
    named = None if outcome is None else columns.find(outcome, "--outcome")
    if trials is None:
        # `mentions` may list names, or count the mentions within one answer.
        mentions = filled("mentioned", *filter(numeric, ("visibility", "successes")))
    else:
        mentions = filled(*filter(numeric, _MENTION_ROLES))
    means = {role: at for role in ("rank", "sentiment") if (at := filled(role)) is not None}
    if named is None and mentions is None and not means:
        named = filled("score")
    if named is not None and named != mentions:
        role = columns.roles[named]
        is_a_grade = outcome is None and bool(columns.having("text"))  # as an evaluation tool gives each answer
        if role in ("rank", "sentiment"):
            means[role] = named
        elif mentions is None and (trials is not None or (_is_yes_or_no(table, named) and not is_a_grade)):
            mentions = named
        else:
            means[table.names[named]] = named
    return MetricColumns(mentions, trials if mentions is not None else None, means)


def _is_yes_or_no(table: Table, column: int) -> bool:
    rows = np.arange(table.height)
    return holds_numbers(table, column) and not _is_not_binary(read_numbers(table, column, rows)).any()


def _is_not_binary(values: Floats) -> Mask:
    return np.abs(np.abs(values - 0.5) - 0.5) > 0


def read_metrics(table: Table, columns: Columns, chosen: MetricColumns, rows: Indices, notes: list[str]) -> Metrics:
    means = {name: read_outcome(table, at, rows) for name, at in chosen.means.items()}
    if chosen.mentions is None:
        if "rank" in means:
            means["rank"] = np.where(absent_rows(means["rank"], None, notes), np.nan, means["rank"])
        return Metrics(None, None, means)
    counts = [at for at in (chosen.mentions, chosen.trials) if at is not None and columns.roles[at] != "visibility"]
    successes, trials = read_numbers(table, chosen.mentions, rows, counts), None
    if chosen.trials is not None:
        trials = read_numbers(table, chosen.trials, rows, counts)
        wrong = (trials < 0) | (trials > MOST_TRIALS) | (trials % 1 > 0)
        refuse_cells(table, chosen.trials, rows[wrong], f"which is not a whole number from 0 to {MOST_TRIALS:,}.")
        if columns.roles[chosen.mentions] == "visibility":
            successes = _counts_from_rates(successes, trials, table, chosen.mentions, rows)
        wrong = (successes < 0) | (successes > trials) | (successes % 1 > 0)
        reason = f"which is not a whole number from 0 to the row's {table.names[chosen.trials]}."
        refuse_cells(table, chosen.mentions, rows[wrong], f"{reason} Count the answers that named the brand.")
        successes = np.where(trials > 0, successes, np.nan)
        if means and (trials > 1).any():
            notes.append(f"Counts do not show how {' and '.join(means)} varied between answers, so that is not tested.")
            means = {}
    else:
        reason = (
            "which is not 0 or 1. A percentage or a count cannot be tested without the number of answers behind it: "
            "add a column `trials`, or name yours with --column trials=NAME."
        )
        refuse_cells(table, chosen.mentions, rows[_is_not_binary(successes)], reason)
    for name in means.keys() & {"rank", "sentiment"}:
        means[name] = np.where(successes == 0, np.nan, means[name])  # some exports write 0 for an absent brand
    return Metrics(successes, trials, means)


def read_outcome(table: Table, column: int, rows: Indices) -> Floats:
    if table.stored_numbers(column) is None:
        cells = table.cells(column)
        if len(cells.texts) < 100 and all(fold(text) in _TONES for text in cells.texts):
            return np.array([_TONES[fold(text)] for text in cells.texts])[cells.codes[rows]]
    return read_numbers(table, column, rows)


def _counts_from_rates(rates: Floats, trials: Floats, table: Table, column: int, rows: Indices) -> Floats:
    """Exports round their rates, to a whole percent at worst."""
    everywhere = rates
    with suppress(AskAgainError):  # rows that were left out can show the scale, but need not be readable
        everywhere = read_numbers(table, column, np.arange(table.height))
    counts = rates * trials / (100 if (everywhere > 1).any() else 1)
    wrong = np.abs(counts - counts.round()) > 0.0051 * trials
    refuse_cells(table, column, rows[wrong], "which is no whole number of the row's answers. Give `successes` instead.")
    return counts.round()
