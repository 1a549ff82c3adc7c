"""Many answers laid end to end, so that each step runs once for all of them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from askagain.scoring.matching import languages
from askagain.scoring.matching.folding import GAP, IGNORED, IGNORED_CHARACTER, UNSPACED, byte_codes, code_points

Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]

# No rule reads across it, and it keeps a look at the characters around a word inside the page.
_BETWEEN = "\n\0\0\n"
# How far a rule may look from a name. With a bound, time stays linear on a text that has no sentence ends.
REACH = 240
_SENTENCE_END = re.compile(
    r"[\n\u3002\uff01\uff1f|]|[!?](?=\s)|(?<!\b\w)(?<!\b(?:Dr|Mr|St|vs|np))\.[\"\u201d*)]*(?=\s)"
)


class Page:
    """`text`, `points` and `coded` share their offsets, and lack the characters that matching ignores."""

    def __init__(self, texts: Sequence[str], labels: Sequence[str] | None) -> None:
        self.text = _BETWEEN.join(("", *texts, ""))
        self.points = code_points(self.text)
        self.coded = byte_codes().take(self.points, mode="clip").tobytes()
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self._original_starts = np.cumsum(np.r_[0, lengths] + len(_BETWEEN))
        self.starts = self._original_starts
        self._kept: Indices | None = None
        if IGNORED in self.coded:
            self._kept = np.flatnonzero(np.frombuffer(self.coded, np.uint8) != IGNORED)
            self.text = IGNORED_CHARACTER.sub("", self.text)
            self.points = self.points[self._kept]
            self.coded = self.coded.replace(bytes([IGNORED]), b"")
            self.starts = np.searchsorted(self._kept, self._original_starts - 1) + 1
        self.has_unspaced = UNSPACED in self.coded
        if self.has_unspaced:
            self.coded = self.coded.replace(bytes([UNSPACED]), b" ")
        self.in_word = np.frombuffer(self.coded, np.uint8) > GAP
        edges = np.flatnonzero(self.in_word[1:] != self.in_word[:-1]) + 1
        self.word_starts, self.word_ends = edges[::2].copy(), edges[1::2]
        self._labels = labels
        self._guesses: dict[int, int] = {}

    def answer_at(self, positions: Indices) -> Indices:
        return np.searchsorted(self.starts, positions, side="right") - 1

    def offsets(self, positions: Indices, answers: Indices) -> Indices:
        """Positions on the page as offsets into the answers as they were given."""
        original = positions if self._kept is None else self._kept[positions]
        offsets: Indices = original - self._original_starts[answers]
        return offsets

    def holds(self, positions: Indices, characters: str) -> Flags:
        held: Flags = np.logical_or.reduce(code_points(characters)[:, None] == self.points[positions])
        return held

    def label(self, answer: int) -> int:
        label = None if self._labels is None else self._labels[answer]
        return languages.labelled(label) if isinstance(label, str) else 0

    def languages(self, answer: int, near: int) -> int:
        """The label, and a confident guess beside it: models don't always answer in the language they are asked in."""
        if answer not in self._guesses:
            first, last = max(near - REACH, int(self.starts[answer])), min(near + REACH, int(self.starts[answer + 1]))
            guess, label = languages.guessed(self.text[first:last], self.coded[first:last]), self.label(answer)
            vague = guess | languages.ENGLISH == languages.ANY
            self._guesses[answer] = label if label and (vague or label & guess) else label | guess
        return self._guesses[answer]

    def sentence(self, start: int, end: int) -> tuple[int, int]:
        first = max(start - REACH, 0)
        for earlier in _SENTENCE_END.finditer(self.text, first, start):
            first = earlier.end()
        later = _SENTENCE_END.search(self.text, end, end + REACH)
        return first, later.end() if later else min(end + REACH, len(self.text))


def inside(positions: Indices, spans: Sequence[tuple[int, int]]) -> Flags:
    """Whether each position lies in one of the spans, which may overlap."""
    starts, ends = np.array([(-1, -1), *spans], dtype=np.int64).T
    order = np.argsort(starts, kind="stable")
    reach = np.maximum.accumulate(ends[order])
    return positions < reach[np.searchsorted(starts[order], positions, side="right") - 1]
