"""Labels as people mean them: without stray spaces, and the same in any letter case, with or without a full stop."""

import unicodedata
from dataclasses import dataclass

import numpy as np

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices, densify
from askagain.tables.roles import normalise
from askagain.tables.table import Table

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u2060\xad"))
_MOST_LEVELS_COMPARED = 2_000


@dataclass(frozen=True)
class Labels:
    """A column of labels: kept row i has levels[codes[i]]. Levels are sorted, and all of them occur."""

    name: str
    role: str | None
    codes: Indices
    levels: tuple[str, ...]


def tidy(text: str) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Two texts with the same fold are the same label."""
    return _caseless(tidy(text))


def _caseless(spelling: str) -> str:
    folded = spelling.lower() if spelling.isascii() else unicodedata.normalize("NFKC", spelling).casefold()
    return folded.removesuffix(".") or folded


def quoted(text: str) -> str:
    """A cell as a message shows it."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def read_labels(table: Table, column: int, rows: Indices, role: str | None, notes: list[str] | None = None) -> Labels:
    """The labels on these rows. An empty cell is the level "", which sorts first."""
    cells = table.cells(column)
    codes, texts = cells.codes, cells.texts
    if len(rows) < table.height:
        codes = codes[rows]
        present = np.flatnonzero(np.bincount(codes))
        if len(present) < len(texts):
            codes, texts = densify(codes), [texts[code] for code in present.tolist()]
    spellings = [tidy(text) for text in texts]
    if role != "answer":  # ids can be case-sensitive
        spellings, merged = _merge_cases(spellings, codes)
        if merged and notes is not None:
            other, shown = min(merged.items())
            more = f", and so on for {len(merged) - 1:,} more" if len(merged) > 1 else ""
            notes.append(f"In {table.names[column]}, {quoted(other)} was read as {quoted(shown)}{more}.")
    levels = sorted(set(spellings))
    if levels == spellings:
        return Labels(table.names[column], role, codes, tuple(levels))
    code_of = {level: code for code, level in enumerate(levels)}
    recode = np.array([code_of[spelling] for spelling in spellings], np.intp)
    return Labels(table.names[column], role, recode.take(codes), tuple(levels))


def _merge_cases(spellings: list[str], codes: Indices) -> tuple[list[str], dict[str, str]]:
    """Each spelling replaced by the commonest one of its label, and the replacements made."""
    if len(set(map(_caseless, spellings))) == len(spellings):
        return spellings, {}
    totals = dict.fromkeys(spellings, 0)
    for spelling, count in zip(spellings, np.bincount(codes).tolist(), strict=True):
        totals[spelling] += count
    commonest: dict[str, str] = {}
    for spelling in sorted(totals, key=lambda spelling: (-totals[spelling], spelling)):
        commonest.setdefault(_caseless(spelling), spelling)
    shown = [commonest[_caseless(spelling)] for spelling in spellings]
    return shown, {old: new for old, new in zip(spellings, shown, strict=True) if old != new}


def require_filled(labels: Labels, table: Table, rows: Indices) -> None:
    if labels.levels[0] == "":
        empty = rows[labels.codes == 0]
        more = f" and in {len(empty) - 1:,} more" if len(empty) > 1 else ""
        raise AskAgainError(
            f"The column {labels.name} is empty in {table.place(int(empty[0]))}{more}. "
            "Fill in the label, remove the row, or choose rows with --where."
        )


def lookalike_notes(labels: Labels) -> list[str]:
    """Punctuation may be a slip (Coca Cola) or the whole difference (C++), so it is only pointed out."""
    first_like: dict[str, str] = {}
    for level in labels.levels[:_MOST_LEVELS_COMPARED]:
        key = normalise(level)
        other = first_like.setdefault(key, level)
        if other != level and not key.isdigit():
            return [f"In {labels.name}, {quoted(other)} and {quoted(level)} look alike but are kept apart."]
    return []
