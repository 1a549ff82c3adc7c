"""A scored table: one number a row, with the labels that say where it came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices, combine, count
from askagain.tables.columns import ColumnOption, Columns
from askagain.tables.filters import WhereOption, matching_rows
from askagain.tables.keys import KeptRows, answers_by_cell, answers_by_id, duplicate_rows
from askagain.tables.labels import Labels, require_filled
from askagain.tables.metrics import read_outcome
from askagain.tables.missing import absent_rows, without_empty_answers, without_failures, without_other_failures
from askagain.tables.naming import outside_topic_note, prompted_rows, rows_in_topic
from askagain.tables.numbers import holds_numbers, read_numbers
from askagain.tables.roles import FACET_ROLES
from askagain.tables.selection import Selection, select_columns
from askagain.tables.sources import Source, read_table
from askagain.tables.table import Table, counted_rows
from askagain.tables.unused import unused_facet_notes


@dataclass(frozen=True)
class ScoredTable:
    """The kept rows, in file order.

    `answer` is set only if some answer is scored for several objects; it has codes but no levels.
    `left_out` counts "filtered", "failed", "other_topic", "prompted", "empty_outcome" and "duplicate" rows.
    """

    outcome: str
    values: NDArray[np.float64]
    object: Labels | None
    facets: tuple[Labels, ...]
    answer: Labels | None
    rows_read: int
    left_out: Mapping[str, int]
    notes: tuple[str, ...]
    absent: float | None = None  # the rank that was given to objects that an answer does not name


def read_scored(
    source: Source,
    *,
    outcome: str | None = None,
    object: str | None = None,
    facets: str | Sequence[str] | None = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    shared_answers: bool = False,
    absent_last: bool = False,
) -> ScoredTable:
    """Read a file or data frame. An option overrides what the headers suggest.

    A rank is missing where the object is not named, or with `absent_last` is one past the last.
    """
    table = read_table(source)
    columns = Columns(table, column)
    notes = list(table.notes)
    chosen = select_columns(table, columns, outcome, object, facets, notes)

    asked = matching_rows(table, columns, where, notes)
    succeeded = without_failures(table, chosen.status, asked, notes)
    succeeded = without_other_failures(table, columns, {chosen.outcome, *chosen.design}, succeeded, notes)
    in_topic = _in_topic(table, columns, succeeded, notes)
    unprompted = _without_prompted(table, columns, chosen, in_topic, notes)
    values, absent = read_outcome(table, chosen.outcome, unprompted), None
    if columns.roles[chosen.outcome] == "rank":
        is_absent = absent_rows(values, _mentions(table, columns, unprompted), notes)
        values = np.where(is_absent & (absent_last | (values <= 0)), np.nan, values)
        if absent_last and is_absent.any() and not np.isnan(values).all():
            values[is_absent] = absent = float(np.nanmax(values)) + 1
    rows, values = _filled(table, chosen.outcome, unprompted, values, notes)
    scored = len(rows)
    rows, values = without_empty_answers(table, columns, rows, values, notes, absent or 0.0)

    kept = KeptRows(table, columns, rows)
    _check_labels(kept, chosen, notes)
    duplicates = duplicate_rows(kept, chosen, values, notes)
    if duplicates is not None:
        kept, values = KeptRows(table, columns, rows[~duplicates]), values[~duplicates]
    answer = _shared_answers(kept, chosen, asked, shared_answers, notes)
    left_out = {
        "filtered": table.height - len(asked),
        "failed": len(asked) - len(succeeded) + scored - len(rows),
        "other_topic": len(succeeded) - len(in_topic),
        "prompted": len(in_topic) - len(unprompted),
        "empty_outcome": len(unprompted) - scored,
        "duplicate": len(rows) - len(values),
    }
    return ScoredTable(
        outcome=table.names[chosen.outcome],
        values=values,
        object=None if chosen.object is None else _design_labels(kept, chosen.object),
        facets=tuple(_design_labels(kept, facet) for facet in chosen.facets),
        answer=answer,
        rows_read=table.height,
        left_out={reason: number for reason, number in left_out.items() if number},
        notes=(*notes, *unused_facet_notes(kept, chosen)),
        absent=absent,
    )


def _in_topic(table: Table, columns: Columns, rows: Indices, notes: list[str]) -> Indices:
    inside = rows_in_topic(KeptRows(table, columns, rows))
    if inside is None or inside.all():
        return rows
    if not inside.any():
        raise AskAgainError("No row is left: no brand competes in these topics. To keep them, pass --column in_topic=")
    notes.append(outside_topic_note(int((~inside).sum())))
    return rows.compress(inside)


def _without_prompted(table: Table, columns: Columns, chosen: Selection, rows: Indices, notes: list[str]) -> Indices:
    """A brand that the prompt names is nearly always named back, and first."""
    if columns.roles[chosen.outcome] not in ("mentioned", "rank"):
        return rows
    prompted = prompted_rows(KeptRows(table, columns, rows), chosen.object)
    if not columns.having("prompted") and prompted.mean() >= 0.5:
        return rows  # a study that asks about each brand, of which a search for names would leave a biased rest
    if prompted.all():
        raise AskAgainError(
            f"Every prompt names its brand, so {table.names[chosen.outcome]} says nothing about visibility. "
            "Choose --outcome sentiment, or keep these rows with --column prompt_names_brand="
        )
    if prompted.any():
        notes.append(f"Left out {counted_rows(int(prompted.sum()))} whose prompt names the brand itself.")
    return rows.compress(~prompted)


def _mentions(table: Table, columns: Columns, rows: Indices) -> NDArray[np.float64] | None:
    column = columns.best("mentioned")
    return read_numbers(table, column, rows) if column is not None and holds_numbers(table, column) else None


def _filled(
    table: Table, outcome: int, rows: Indices, values: NDArray[np.float64], notes: list[str]
) -> tuple[Indices, NDArray[np.float64]]:
    name, empty = table.names[outcome], np.isnan(values)
    if not empty.any():
        return rows, values
    if empty.all():
        raise AskAgainError(f"No row is left: {name} is empty in all of them. Choose another --outcome.")
    notes.append(
        f"Left out {counted_rows(int(empty.sum()))} with an empty {name}, "
        f"starting at {table.place(int(rows[empty.argmax()]))}."
    )
    return rows[~empty], values[~empty]


def _check_labels(kept: KeptRows, chosen: Selection, notes: list[str]) -> None:
    kept.check_design(chosen, notes)
    # A time may be missing as long as something else tells the repeats apart.
    needed = [column for column in chosen.identifiers if kept.columns.roles[column] != "time"]
    for column in chosen.design + (needed or chosen.identifiers):
        require_filled(kept.labels(column, notes), kept.table, kept.rows)


def _design_labels(kept: KeptRows, column: int) -> Labels:
    """A run or a date that is named as a facet is no longer the repeat or the time."""
    labels = kept.labels(column)
    return labels if labels.role in ("brand", *FACET_ROLES) else replace(labels, role=None)


def _shared_answers(
    kept: KeptRows, chosen: Selection, asked: Indices, declared: bool, notes: list[str]
) -> Labels | None:
    if chosen.object is not None and (declared or chosen.answer is not None):
        if chosen.answer is None:
            name, codes = "answer", answers_by_cell(kept, chosen, chosen.object, asked)
        else:
            name, codes = (
                kept.table.names[chosen.answer],
                answers_by_id(kept, chosen, chosen.answer, chosen.object),
            )
        if count(combine([codes, kept.labels(chosen.object).codes])) > count(codes):
            return Labels(name, "answer", codes, ())
    if declared:
        notes.append("--shared-answers has no effect: no answer is scored for more than one object.")
    return None
