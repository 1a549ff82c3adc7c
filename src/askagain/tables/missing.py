"""Rows without an answer: a failed or empty call is missing, never "not mentioned"."""

import re
from collections.abc import Container, Iterator

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices, Mask
from askagain.tables.columns import Columns
from askagain.tables.filters import whole
from askagain.tables.labels import quoted
from askagain.tables.numbers import MISSING
from askagain.tables.roles import normalise
from askagain.tables.table import Table, counted_rows

_SUCCESS = re.compile(
    r"ok|okay|success|successful|succeeded|completed?|done|finished|answered|valid|stop|endturn|true|200(ok)?"
)
_FAILURE = re.compile(
    r".*error|err|fail|failed|failure|timeout|timedout|refused|refusal|blocked|truncated|cutoff|incomplete"
    r"|invalid|length|maxtokens|contentfilter|empty|cancell?ed|ratelimit|ratelimited|false|4(00|01|03|04|08|29)|50[0-4]"
)
_ERROR_HEADERS = ("error", "errormessage", "errormsg", "exception")
_FINISH_HEADERS = ("finishreason", "stopreason", "donereason")
_UNFINISHED = re.compile(r"length|max.?(output.?)?tokens|filter|safety|refus|block|recitation|prohibited|error|pause")
_ERROR = re.compile(r"[^\W\d_]{2}|^[45]\d\d$")  # words or an HTTP status, and not a column of numbers
_NO_ERROR = re.compile(r"false|no|ok|success|no error|nil")


def without_failures(table: Table, status: int | None, rows: Indices, notes: list[str]) -> Indices:
    failed = None if status is None else failed_rows(table, status)
    if status is None or failed is None or not failed[rows].any():
        return rows
    failed = failed[rows]
    cells, name = table.cells(status), table.names[status]
    words = sorted({cells.texts[code].strip() for code in np.unique(cells.codes[rows[failed]])})
    shown = ", ".join(map(quoted, words[:5])) + (", ..." if len(words) > 5 else "")
    if failed.all():
        raise AskAgainError(
            f"No row is left: {name} is never a success ({shown}). "
            "Write a success as ok, or ignore the column with --column status="
        )
    notes.append(f"Left out {counted_rows(int(failed.sum()))} whose {name} is not a success ({shown}).")
    return rows[~failed]


def other_failures(table: Table, columns: Columns, used: Container[int | None] = ()) -> Iterator[tuple[str, Mask]]:
    """Failures that another column than the status reports, with a word for them."""
    for at, header in enumerate(() if columns.is_assigned("status") else map(normalise, table.headers)):
        # Beside a status, an error may be a failed check or a retry.
        is_error = header in _ERROR_HEADERS and not columns.having("status")
        if (is_error or header in _FINISH_HEADERS) and at not in used:
            cells = table.cells(at)
            words = [whole(text.strip().lower()) for text in cells.texts]
            if is_error:
                failed = [w not in MISSING and bool(_ERROR.search(w)) and not _NO_ERROR.fullmatch(w) for w in words]
            else:
                failed = [bool(_UNFINISHED.search(word)) for word in words]
            if any(failed) and not (is_error and all(failed)):
                yield "error" if is_error else "cut off or blocked", np.array(failed)[cells.codes]


def without_other_failures(
    table: Table, columns: Columns, used: Container[int | None], rows: Indices, notes: list[str]
) -> Indices:
    for word, failed in other_failures(table, columns, used):
        if failed[rows].all():
            raise AskAgainError(f"No row is left: every call failed ({word}). To keep them, pass --column status=")
        if len(gone := rows[failed[rows]]):
            first = table.place(int(gone[0]))
            notes.append(f"Left out {counted_rows(len(gone))} whose call failed ({word}), starting at {first}.")
        rows = rows[~failed[rows]]
    return rows


def without_empty_answers(
    table: Table, columns: Columns, rows: Indices, values: NDArray[np.float64], notes: list[str], nothing: float = 0.0
) -> tuple[Indices, NDArray[np.float64]]:
    """An empty answer is missing, though a scorer will have given it `nothing`."""
    texts, is_nothing = columns.having("text"), values == nothing
    if len(texts) != 1 or not is_nothing.any():
        return rows, values
    cells = table.cells(texts[0])
    empty = np.array([not text.strip() for text in cells.texts])[cells.codes[rows]]
    # Otherwise the column is not each row's whole answer, but a quotation, or an answer written only once.
    is_answer = is_nothing[empty].all() and is_nothing[~empty].any()
    if not (empty.any() and is_answer):
        return rows, values
    notes.append(f"Left out {counted_rows(int(empty.sum()))} with an empty {table.names[texts[0]]}: no answer came.")
    return rows[~empty], values[~empty]


def absent_rows(ranks: NDArray[np.float64], mentions: NDArray[np.float64] | None, notes: list[str]) -> Mask:
    """Where the answer does not name the brand. Exports write an empty rank for that, or 0 or -1."""
    if mentions is not None:
        return np.asarray(mentions == 0)
    # With no empty rank, 0 cannot be the first place.
    if np.isnan(ranks).any() or (ranks > 0).all():
        return np.isnan(ranks)
    notes.append("A rank of 0 or less is read as not named. If ranks start at 0, add a column `mentioned`.")
    return ranks <= 0


def failed_rows(table: Table, status: int) -> Mask | None:
    """Every row whose status is not a success, or None if the column is about something else."""
    cells = table.cells(status)
    words = [normalise(whole(text.strip())) for text in cells.texts]
    succeeded = np.array([bool(_SUCCESS.fullmatch(word)) for word in words])
    if not succeeded.any() and not any(map(_FAILURE.fullmatch, words)):
        return None
    return ~succeeded[cells.codes]
