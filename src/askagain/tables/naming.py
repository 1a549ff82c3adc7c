"""Rows that say nothing about a brand's visibility: the prompt names it, or is about another market."""

import re
from collections.abc import Sequence

import numpy as np

from askagain.grouping import one_member
from askagain.tables.codes import Mask, combine, count
from askagain.tables.keys import KeptRows
from askagain.tables.labels import Labels
from askagain.tables.numbers import read_numbers
from askagain.tables.table import counted_rows

PLACEHOLDER = "{brand}"
_SENTENCE = re.compile(r"\s|[\u0e00-\u0e7f\u3040-\u9fff]")
_LONGEST_ACRONYM = 3  # "ON" and "Gap" are words too, so short names must match in letter case
_WORD = re.compile(r"[^\W\u3040-\u9fff\uac00-\ud7af]")  # CJK has no spaces between words


def prompted_rows(kept: KeptRows, brand: int | None) -> Mask:
    """As the table marks them, or else by the prompts' texts. `--column prompt_names_brand=` finds none."""
    if (marked := kept.columns.best("prompted")) is not None:
        return np.asarray(read_numbers(kept.table, marked, kept.rows) == 1)
    prompted = np.zeros(len(kept.rows), np.bool_)
    if brand is not None and not kept.columns.is_assigned("prompted"):
        for column in kept.columns.having("prompt"):
            if any(map(_SENTENCE.search, kept.table.cells(column).texts)):
                prompted |= _names_brand(kept.labels(column), kept.labels(brand))
    return prompted


def rows_in_topic(kept: KeptRows) -> Mask | None:
    """As `score` marks them. None if every brand counts in every topic."""
    marked = kept.columns.best("in_topic")
    return None if marked is None else np.asarray(read_numbers(kept.table, marked, kept.rows) != 0)


def outside_topic_note(rows: int) -> str:
    return f"Left out {counted_rows(rows)} whose brand does not compete in the answer's topic."


def are_sentences(prompts: Sequence[str]) -> Mask:
    """As opposed to ids."""
    return np.array([bool(_SENTENCE.search(prompt)) for prompt in prompts])


def _names_brand(prompts: Labels, brands: Labels) -> Mask:
    """For each row, whether its prompt is a text that has its brand's name as a whole word."""
    texts = [text.lower() if _SENTENCE.search(text) else "" for text in prompts.levels]
    names = [name.lower() for name in brands.levels]
    pair = combine([prompts.codes, brands.codes])
    member = one_member(pair, count(pair))
    named = [
        names[brand] in texts[prompt] and _has_word(prompts.levels[prompt], brands.levels[brand])
        for prompt, brand in zip(prompts.codes[member].tolist(), brands.codes[member].tolist(), strict=True)
    ]
    templates = np.array([PLACEHOLDER in text for text in prompts.levels], np.bool_)
    return np.array(named, np.bool_)[pair] | templates[prompts.codes]


def _has_word(text: str, name: str) -> bool:
    """Without a pattern for each name, which is slow to compile. One letter is no name."""
    if len(name) > _LONGEST_ACRONYM:
        text, name = text.lower(), name.lower()
    start = -1
    while len(name) > 1 and (start := text.find(name, start + 1)) >= 0:
        if not (start and _WORD.match(text, start - 1)) and not _WORD.match(text, start + len(name)):
            return True
    return False
