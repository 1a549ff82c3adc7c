"""Which rows of raw text are one answer: copies of a row, or one text that is scored for several brands."""

import numpy as np

from askagain.errors import AskAgainError
from askagain.grouping import one_member, rank_within
from askagain.tables.codes import Indices, Mask, are_distinct, combine, count, first_with_code
from askagain.tables.keys import KeptRows
from askagain.tables.roles import FACET_ROLES, is_row_number
from askagain.tables.table import counted_rows


def answer_of_rows(
    kept: KeptRows, identifier: int | None, brand: int | None, text: Indices, has_text: Mask, notes: list[str]
) -> tuple[Indices, bool]:
    """Each row's answer, in the order of the table, and whether each answer has one brand: the one asked about."""
    columns, has_id = kept.columns, np.zeros(len(text), np.bool_)
    asked = columns.having(*FACET_ROLES, "repeat", "time", "batch")
    if identifier is not None:
        asked.append(identifier)
        has_id = np.array([level != "" for level in kept.labels(identifier).levels])[kept.labels(identifier).codes]
    key = combine([kept.key(asked), np.where(has_id, 0, text + 1)])
    brands = np.zeros_like(text) if brand is None else kept.labels(brand).codes
    # An id may restart for each brand that is asked about, but then the texts differ.
    shared = (_distinct(brands, key, count(key)) > 1) & (_distinct(text[has_text], key[has_text], count(key)) == 1)
    is_scored = brand is not None and shared[key].mean() > 0.5
    row_key = combine([key, brands])
    if not are_distinct(row_key):
        headers = kept.table.headers
        others = [at for at, role in enumerate(columns.roles) if role is None and not is_row_number(headers[at])]
        row_key = row_key if is_scored else combine([row_key, kept.key(others)])
        if not columns.having("repeat"):  # then equal answers without an id are repeats
            turn = rank_within(row_key) * ~has_id
            key, row_key = combine([key, turn]), combine([row_key, turn])
        if copies := len(row_key) - count(row_key):
            notes.append(f"Left out {counted_rows(copies, 'duplicate')}, with the key and text of an earlier one.")
    answer = combine([first_with_code(key if is_scored else row_key)])
    written = np.flatnonzero(has_text)
    first = written[first_with_code(combine([answer[written]]))]
    for at in np.flatnonzero(text[written] != text[first])[:1].tolist():
        raise AskAgainError(
            f"The texts of {kept.place(int(first[at]))} and {kept.place(int(written[at]))} differ, but their answer "
            "id is the same. Remove one, or ignore the ids with --column answer="
        )
    return answer, brand is not None and not is_scored


def _distinct(values: Indices, key: Indices, keys: int) -> Indices:
    pairs = combine([key, values])
    return np.bincount(key[one_member(pairs, count(pairs))], minlength=keys)
