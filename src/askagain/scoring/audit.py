"""What the matcher counted, what it nearly counted, and which names nobody asked it to look for."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from askagain.scoring.brands import Brand
from askagain.scoring.matching.page import Indices
from askagain.scoring.matching.records import EXPLANATIONS, Reason
from askagain.scoring.matching.untracked import names_in
from askagain.scoring.mentions import Matches

Key = TypeVar("Key", bound=Hashable)

_MOST_KEYS = 50_000
_LONGEST_LABEL = 40
# Untracked names are sought in the first this many answers, then in every second of as many again, every fourth...
_SAMPLE_STEP = 200
_SAMPLED_CHARACTERS = 10_000
_MOST_NEAR_MISSES_A_BRAND = 20
_MOST_UNTRACKED = 25
_OFTEN = 0.02


@dataclass(frozen=True)
class Form:
    brand: str
    language: str  # as the table has it, or empty
    form: str
    count: int


@dataclass(frozen=True)
class NearMiss:
    brand: str
    form: str
    reason: str
    count: int


@dataclass(frozen=True)
class UntrackedName:
    name: str
    answers: int  # among the sampled answers
    share: float  # estimated share of all answers


@dataclass(frozen=True)
class AuditResult:
    """Forms and near misses are sorted by brand, then by count. `complete` is false if rare ones were forgotten."""

    forms: tuple[Form, ...]
    near_misses: tuple[NearMiss, ...]
    untracked: tuple[UntrackedName, ...]
    answers: int
    sampled_answers: int
    complete: bool


class _Tally(Generic[Key]):
    """Counts that forget their rarer half when they grow too many."""

    def __init__(self) -> None:
        self.counts: Counter[Key] = Counter()
        self.complete = True

    def add(self, keys: Iterable[Key] | dict[Key, int]) -> None:
        self.counts.update(keys)
        if len(self.counts) > _MOST_KEYS:
            self.counts = Counter(dict(self.counts.most_common(_MOST_KEYS // 2)))
            self.complete = False


class Audit:
    def __init__(self, brands: Sequence[Brand]) -> None:
        self._names = [brand.name for brand in brands]
        self._forms: _Tally[tuple[int, str, str]] = _Tally()
        self._near_misses: _Tally[tuple[int, str, int]] = _Tally()
        # (name, clue, how many answers the sampled one stands for)
        self._untracked: _Tally[tuple[str, str, int]] = _Tally()
        self._answers = self._sampled = self._represented = self._next_sample = 0

    def add(self, texts: Sequence[str], languages: Sequence[str] | None, matches: Matches) -> None:
        """Takes one chunk of texts, and what `Matcher.find` returned for it."""
        labels = [""] * len(texts) if languages is None else [str(each or "")[:_LONGEST_LABEL] for each in languages]
        forms = _written(texts, matches.text, matches.start, matches.end)
        self._forms.add(zip(matches.brand.tolist(), map(labels.__getitem__, matches.text.tolist()), forms, strict=True))
        text, brand, start, end, reason = matches.near_misses.T
        self._near_misses.add(zip(brand.tolist(), _written(texts, text, start, end), reason.tolist(), strict=True))
        while (index := self._next_sample - self._answers) < len(texts):
            first, last = np.searchsorted(matches.text, [index, index + 1])
            self._sample(texts[index], zip(matches.start[first:last], matches.end[first:last], strict=True))
        self._answers += len(texts)

    def _sample(self, text: str, mentions: Iterable[tuple[int, int]]) -> None:
        stride = 1 << self._sampled // _SAMPLE_STEP
        self._untracked.add((name, clue, stride) for name, clue in names_in(text[:_SAMPLED_CHARACTERS], mentions))
        self._sampled += 1
        self._represented += stride
        # An odd step keeps the sample from locking on to one model of two, or one language of eight.
        self._next_sample += stride + (stride > 1) * (1 if self._sampled % 2 else -1)

    def result(self) -> AuditResult:
        forms = sorted(self._forms.counts.items(), key=lambda item: (item[0][:2], -item[1], item[0]))
        near_misses, listed = [], Counter[int]()
        ranked = sorted(self._near_misses.counts.items(), key=lambda item: (item[0][0], -item[1], item[0]))
        for (brand, form, reason), count in ranked:
            listed[brand] += 1
            if listed[brand] <= _MOST_NEAR_MISSES_A_BRAND:
                near_misses.append(NearMiss(self._names[brand], form, EXPLANATIONS[Reason(reason)], count))
        return AuditResult(
            forms=tuple(Form(self._names[brand], language, form, count) for (brand, language, form), count in forms),
            near_misses=tuple(near_misses),
            untracked=self._often_named(),
            answers=self._answers,
            sampled_answers=self._sampled,
            complete=self._forms.complete and self._near_misses.complete,
        )

    def _often_named(self) -> tuple[UntrackedName, ...]:
        answers, weights = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for (name, clue, stride), count in self._untracked.counts.items():
            answers[name, clue] += count
            weights[name, clue] += count * stride
        often = [
            UntrackedName(name, count, weights[name, clue] / self._represented)
            for (name, clue), count in answers.items()
            if clue == "named" and count > 1 and weights[name, clue] >= _OFTEN * self._represented
            # A brand is capitalised in running text, and seldom in lower case.
            if answers[name, "in a sentence"] >= max(count / 10, 1) and answers[name.lower(), "lower case"] < count
        ]
        return tuple(sorted(often, key=lambda each: (-each.share, each.name))[:_MOST_UNTRACKED])


def _written(texts: Sequence[str], text: Indices, start: Indices, end: Indices) -> list[str]:
    rows = zip(text.tolist(), start.tolist(), end.tolist(), strict=True)
    return [texts[index][first:last] for index, first, last in rows]
