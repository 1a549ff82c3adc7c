"""Rows that the user asked for."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from askagain.errors import AskAgainError, choices
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import Columns, split_pairs
from askagain.tables.labels import fold, quoted, tidy
from askagain.tables.numbers import MISSING, YES_OR_NO
from askagain.tables.table import Table, cell_text

WhereOption: TypeAlias = Mapping[str, object] | Sequence[str] | str | None


def matching_rows(table: Table, columns: Columns, where: WhereOption, notes: list[str]) -> Indices:
    """Any of the values given for one column, in all of the columns given."""
    wanted: dict[int, list[str]] = {}
    for name, given in split_pairs(where, "--where COL=VALUE"):
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        wanted.setdefault(columns.find(name, "--where"), []).extend(map(cell_text, values))
    keep = np.ones(table.height, np.bool_)
    for column, texts in wanted.items():
        cells = table.cells(column)
        matches = matching_texts(cells.texts, texts, table.names[column], columns.roles[column], "--where")[cells.codes]
        if not (keep & matches).any():
            left = sorted({tidy(cells.texts[code]) for code in np.unique(cells.codes[keep])})
            raise AskAgainError(
                f"No row meets every --where: the rows left have other values of {table.names[column]}. "
                + choices("", left)
            )
        keep &= matches
    rows = np.flatnonzero(keep)
    if table.copied_by and len(found := sorted(set(table.texts(table.names.index(table.copied_by), rows)))) > 1:
        raise AskAgainError(
            f"The table is split by {table.copied_by}, and an answer with several would count once for each. Choose "
            f"one with --where {table.copied_by}=VALUE, or export it without that split. {choices('', found)}"
        )
    if len(rows) < table.height:
        notes.append(f"--where kept {len(rows):,} of {table.height:,} rows.")
    return rows


def matching_texts(texts: Sequence[str], wanted: list[str], name: str, role: str | None, option: str) -> Mask:
    spell = tidy if role == "answer" else fold
    labels = [spell(text) for text in texts]
    # "no" is a language, unless the whole column is yeses and nos.
    is_boolean = role != "language" and all(whole(label) in YES_OR_NO or label in MISSING for label in labels)
    matches = np.zeros(len(texts), np.bool_)
    for value in wanted:
        target = spell(value)
        if is_boolean and whole(target) in YES_OR_NO:
            found = [YES_OR_NO.get(whole(label)) is YES_OR_NO[whole(target)] for label in labels]
        elif target in labels:
            found = [label == target for label in labels]
        else:
            found = [whole(label) == whole(target) for label in labels]
        if not any(found):
            present = sorted({tidy(text)[:60] or "(empty)" for text in texts})
            raise AskAgainError(f"{option}: no row has {quoted(value)} in {name}. {choices(value, present)}")
        matches |= found
    return matches


def whole(label: str) -> str:
    """Programs write 1 as 1.0 in a column that has gaps."""
    return label[:-2] if label.endswith((".0", ",0")) and label[:-2].lstrip("-").isdigit() else label
