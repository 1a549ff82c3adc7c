"""Rows that the user did not ask for, and rows whose call failed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import numpy as np

from askagain.errors import AskAgainError, choices
from askagain.tables.codes import Mask
from askagain.tables.columns import Columns, split_pairs
from askagain.tables.labels import fold, quoted, tidy
from askagain.tables.numbers import MISSING, TRUTH
from askagain.tables.roles import normalise
from askagain.tables.table import Table, cell_text

WhereOption: TypeAlias = Mapping[str, object] | Sequence[str] | str | None

_TRUTH = {**TRUTH, "1": True, "0": False}
_SUCCESS = re.compile(
    r"ok|okay|success|successful|succeeded|completed?|done|finished|answered|valid|stop|endturn|true|200(ok)?"
)
_FAILURE = re.compile(
    r".*error|err|fail|failed|failure|timeout|timedout|refused|refusal|blocked|truncated|cutoff|incomplete"
    r"|invalid|length|maxtokens|contentfilter|empty|cancell?ed|ratelimit|ratelimited|false|4(00|01|03|04|08|29)|50[0-4]"
)


def matching_rows(table: Table, columns: Columns, where: WhereOption) -> Mask:
    """Any of the values given for one column, in all of the columns given."""
    pairs = where.items() if isinstance(where, Mapping) else split_pairs(where or (), "--where COL=VALUE")
    wanted: dict[int, list[str]] = {}
    for name, given in pairs:
        values = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        wanted.setdefault(columns.find(name, "--where"), []).extend(map(cell_text, values))
    keep = np.ones(table.height, np.bool_)
    for column, texts in wanted.items():
        cells = table.cells(column)
        matches = _matching_texts(cells.texts, texts, table.names[column], columns.roles[column])[cells.codes]
        if not (keep & matches).any():
            left = sorted({tidy(cells.texts[code]) for code in np.unique(cells.codes[keep])})
            raise AskAgainError(
                f"No row meets every --where: the rows left have other values of {table.names[column]}. "
                + choices("", left)
            )
        keep &= matches
    return keep


def _matching_texts(texts: list[str], wanted: list[str], name: str, role: str | None) -> Mask:
    spell = tidy if role == "answer" else fold
    labels = [spell(text) for text in texts]
    # "no" is a language, unless the whole column is yeses and nos.
    is_boolean = role != "language" and all(_whole(label) in _TRUTH or label in MISSING for label in labels)
    matches = np.zeros(len(texts), np.bool_)
    for value in wanted:
        target = spell(value)
        if is_boolean and _whole(target) in _TRUTH:
            found = [_TRUTH.get(_whole(label)) is _TRUTH[_whole(target)] for label in labels]
        elif target in labels:
            found = [label == target for label in labels]
        else:
            found = [_whole(label) == _whole(target) for label in labels]
        if not any(found):
            present = sorted({tidy(text)[:60] or "(empty)" for text in texts})
            raise AskAgainError(f"--where: no row has {quoted(value)} in {name}. {choices(value, present)}")
        matches |= found
    return matches


def _whole(label: str) -> str:
    """Programs write 1 as 1.0 in a column that has gaps."""
    return label[:-2] if label.endswith((".0", ",0")) and label[:-2].lstrip("-").isdigit() else label


def failed_rows(table: Table, status: int) -> Mask | None:
    """Every row whose status is not a success, or None if the column is about something else."""
    cells = table.cells(status)
    words = [normalise(_whole(text.strip())) for text in cells.texts]
    succeeded = np.array([bool(_SUCCESS.fullmatch(word)) for word in words])
    if not succeeded.any() and not any(map(_FAILURE.fullmatch, words)):
        return None
    return ~succeeded[cells.codes]
