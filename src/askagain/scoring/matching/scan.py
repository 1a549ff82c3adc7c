"""One pass over a page for the openings of every name and of every disclaimer."""

import sys
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import chain

import numpy as np
from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation

from askagain.scoring.matching.disclaimer_phrases import cues
from askagain.scoring.matching.folding import UNSPACED_CHARACTER, coded
from askagain.scoring.matching.forms import judge, judge_unspaced
from askagain.scoring.matching.page import Indices, Page
from askagain.scoring.matching.records import Candidates, Look, Reason
from askagain.scoring.matching.spellings import Spelling

_CUE = -1
_NATIVE_UTF32 = "utf-32-le" if sys.byteorder == "little" else "utf-32-be"
_LOOKS = len(Look)
_CACHED_FORMS = 1 << 15
# Room for endings and Markdown. A longer stretch is no form of the name, and would bloat the cache.
_SLACK = 40
# Above this the full transition table outgrows its gain in speed.
_MOST_PATTERNS_FOR_TABLE = 10_000


class Scanner:
    def __init__(self, spellings: Sequence[Spelling]) -> None:
        self._spellings = spellings
        openings = [(text, index) for index, s in enumerate(spellings) if not s.unspaced for text in s.openings()]
        literals = [(text, index) for index, s in enumerate(spellings) if s.unspaced for text in s.literals()]
        openings += [(coded(f" {cue}"), _CUE) for cue in cues() if not UNSPACED_CHARACTER.search(cue)]
        literals += [(cue, _CUE) for cue in cues() if UNSPACED_CHARACTER.search(cue)]
        table = Implementation.DFA if len(openings) < _MOST_PATTERNS_FOR_TABLE else Implementation.ContiguousNFA
        self._openings = BytesAhoCorasick([text for text, _ in openings], implementation=table)
        self._opening_owners = _array(index for _, index in openings)
        self._literals = AhoCorasick([text for text, _ in literals])
        self._literal_owners = [index for _, index in literals]
        self._brands = _array(s.brand for s in spellings)
        self._shapes = _array(chain.from_iterable(map(_shape, spellings))).reshape(-1, 5)
        self._judge = lru_cache(maxsize=_CACHED_FORMS)(partial(_packed_verdict, spellings))

    def scan(self, page: Page) -> tuple[Candidates, Indices]:
        """The candidates, and the sorted positions at which a disclaimer may begin."""
        rows, cue_starts = self._spaced(page)
        if page.has_unspaced:
            more_rows, more_cue_starts = self._unspaced(page)
            rows, cue_starts = np.vstack([rows, more_rows]), np.r_[cue_starts, more_cue_starts]
        rows = rows[rows[:, 3] != Look.UNRELATED]
        rows = rows[np.lexsort((-rows[:, 2], rows[:, 1]))]
        # Where "Monday.com" is plainly a name, its "Monday" needs no verdict.
        same_place = (np.diff(rows[:, 1]) == 0) & (np.diff(self._brands[rows[:, 0]]) == 0)
        covered = same_place & (rows[:-1, 3] == Look.NAME) & (rows[1:, 3] < Look.EXCLUSION)
        spelling, start, end, look, inflected_in = np.delete(rows, np.flatnonzero(covered) + 1, axis=0).T.copy()
        reason = np.where(look == Look.LONGER_WORD, Reason.ANOTHER_WORD, Reason.COUNTED)
        found = Candidates(page.answer_at(start), self._brands[spelling], start, end, look, inflected_in, reason)
        return found, np.unique(cue_starts)

    def _spaced(self, page: Page) -> tuple[Indices, Indices]:
        hits = _array(chain.from_iterable(self._openings.find_matches_as_indexes(page.coded, overlapping=True)))
        owner, position = self._opening_owners[hits[::3]], hits[1::3] + 1
        spelling = owner[owner != _CUE]
        word = np.searchsorted(page.word_starts, position[owner != _CUE])
        words_before, words_after, signs_before, signs_after, longest = self._shapes[spelling].T
        start = page.word_starts.take(word - words_before, mode="clip") - signs_before
        end = page.word_ends.take(word + words_after, mode="clip") + signs_after
        rows = np.column_stack([spelling, start, end])[(end - start <= longest) & ~page.in_word[start - 1]]
        indices, starts, ends = rows.T.tolist()
        written = map(page.text.__getitem__, map(slice, starts, ends))
        languages, look = np.divmod(_array(map(self._judge, indices, written)), _LOOKS)
        return np.column_stack([rows, look, languages]), position[owner == _CUE]

    def _unspaced(self, page: Page) -> tuple[Indices, Indices]:
        text = page.points.tobytes().decode(_NATIVE_UTF32, "replace")  # unlike page.text, free of lone surrogates
        rows: list[int] = []
        cue_starts = []
        for pattern, start, end in self._literals.find_matches_as_indexes(text, overlapping=True):
            index = self._literal_owners[pattern]
            if index == _CUE:
                cue_starts.append(start)
            else:
                rows += (index, start, end, judge_unspaced(self._spellings[index], text, start, end), 0)
        return _array(rows).reshape(-1, 5), _array(cue_starts)


def _packed_verdict(spellings: Sequence[Spelling], index: int, written: str) -> int:
    look, languages = judge(spellings[index], written)
    return languages * _LOOKS + look


def _shape(spelling: Spelling) -> tuple[int, int, int, int, int]:
    """Words before and after the anchor, signs before and after the words, and the longest form."""
    if spelling.unspaced:
        return 0, 0, 0, 0, 0
    words_after = len(spelling.words) - spelling.anchor - 1
    return spelling.anchor, words_after, len(spelling.gaps[0]), len(spelling.gaps[-1]), len(spelling.text) + _SLACK


def _array(values: Iterable[int]) -> Indices:
    return np.fromiter(values, np.int64)
