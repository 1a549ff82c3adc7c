"""What the keys of the rows say: which rows are duplicates, and which belong to one answer."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.grouping import rank_within
from askagain.tables.codes import (
    Indices,
    Mask,
    are_distinct,
    combine,
    count,
    densify,
    first_with_code,
    joint_keys,
)
from askagain.tables.columns import Columns
from askagain.tables.labels import Labels, lookalike_notes, quoted, read_labels
from askagain.tables.limits import check_levels
from askagain.tables.roles import is_row_number
from askagain.tables.selection import Selection
from askagain.tables.table import Table, counted_rows


@dataclass(frozen=True)
class KeptRows:
    """Some rows of a table, in its order, with each column's labels read at most once."""

    table: Table
    columns: Columns
    rows: Indices
    _labels: dict[int, Labels] = field(default_factory=dict, init=False)

    def labels(self, column: int, notes: list[str] | None = None) -> Labels:
        if column not in self._labels:
            self._labels[column] = read_labels(self.table, column, self.rows, self.columns.roles[column], notes)
        return self._labels[column]

    def check_design(self, chosen: Selection, notes: list[str]) -> None:
        for column in chosen.design:
            labels = self.labels(column, notes)
            option = "--object" if column == chosen.object else "--facets"
            check_levels(labels.name, len(labels.levels), len(self.rows), option)
            notes += lookalike_notes(labels)

    def key(self, columns: list[int]) -> Indices:
        return densify(self.sparse_key(columns))

    def sparse_key(self, columns: list[int]) -> Indices:
        if not columns:
            return np.zeros(len(self.rows), np.intp)
        return joint_keys([(labels.codes, len(labels.levels)) for labels in map(self.labels, columns)])

    def place(self, position: int) -> str:
        return self.table.place(int(self.rows[position]))


def duplicate_rows(kept: KeptRows, chosen: Selection, values: NDArray[np.float64], notes: list[str]) -> Mask | None:
    """The later copies of identical rows, if any. Rows that share a whole key but differ are an error."""
    key_columns = chosen.design + chosen.identifiers
    if not chosen.identifiers or are_distinct(kept.sparse_key(key_columns)):
        return None
    key_columns += chosen.other_facets
    first = first_with_code(kept.key(key_columns))
    is_copy: Mask = first != np.arange(len(first))
    if not is_copy.any():
        return None
    differs = {}
    for column in range(len(kept.table.names)):
        if column not in key_columns and not is_row_number(kept.table.headers[column]):
            content = values if column == chosen.outcome else kept.labels(column).codes
            differs[column] = content != content[first]
    conflicts = np.logical_or.reduce(list(differs.values()))
    if conflicts.any():
        at = int(conflicts.argmax())
        apart = [column for column, different in differs.items() if different[at]]
        raise AskAgainError(_conflict(kept, chosen, key_columns, (int(first[at]), at), apart, int(conflicts.sum())))
    at = int(is_copy.argmax())
    notes.append(
        f"Left out {counted_rows(int(is_copy.sum()), 'duplicate')}, identical to an earlier one in every column: "
        f"{kept.place(at)} repeats {kept.place(int(first[at]))}."
    )
    return is_copy


def _conflict(
    kept: KeptRows,
    chosen: Selection,
    key_columns: list[int],
    pair: tuple[int, int],
    apart: list[int],
    total: int,
) -> str:
    columns, row = kept.columns, int(kept.rows[pair[0]])
    key = ", ".join(f"{columns.names[column]}={quoted(kept.table.text(row, column))}" for column in key_columns)
    candidates = [column for column in apart if column != chosen.outcome and columns.roles[column] is None]
    if candidates:
        name = columns.names[candidates[0]]
        way_out = f"Add {name} to --facets, or keep one of its values with --where {name}=VALUE."
        if chosen.object is None:
            way_out += f" If it holds the brands, pass --object {name}."
    else:
        roles = dict.fromkeys(columns.roles[column] for column in chosen.identifiers)
        ignore = " ".join(f"--column {role}=" for role in roles)
        way_out = f"Remove one (in the file or with --where), or, if they are separate repeats, pass {ignore}"
    more = f" {total:,} rows repeat a key in this way." if total > 1 else ""
    return (
        f"Duplicate key: {kept.place(pair[0])} and {kept.place(pair[1])} both have {key}, "
        f"but differ in {columns.listed(apart)}.{more} {way_out}"
    )


def answers_by_id(kept: KeptRows, chosen: Selection, answer: int, object: int) -> Indices:
    """Ids may restart inside a cell, so what was asked, and when, is part of an answer's identity."""
    # A prompt's text adds nothing to its id, and a stray edit of it must not split an answer.
    prompt = sorted(kept.columns.having("prompt"), key=kept.columns.precedence)[:1]
    asked = prompt + kept.columns.having("model", "language", "repeat", "time")
    identity = [answer, *(column for column in asked if column != chosen.outcome)]
    codes = kept.key(identity)
    # These can describe the brand and not the question, so they count only where the ids need them.
    context = kept.columns.having("topic", "persona", "country")
    if context and count(combine([codes, kept.labels(object).codes])) < len(codes):
        return kept.key(identity + context)
    return codes


def answers_by_cell(kept: KeptRows, chosen: Selection, object: int, asked: Indices) -> Indices:
    """Without ids, the objects' rows with one cell and repeat are one answer.

    `asked` has the failed and empty rows too, so that a gap doesn't shift an object's later rows.
    """
    roles = kept.columns.roles
    cell = chosen.facets + [column for column in chosen.other_facets if roles[column] != roles[object]]
    if chosen.occasions:
        return kept.key(cell + chosen.occasions)
    turn = rank_within(KeptRows(kept.table, kept.columns, asked).key([object, *cell]))
    return combine([kept.key(cell), turn[np.searchsorted(asked, kept.rows)]])
