"""The tone of each answer towards each brand that it names."""

import os
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal, Protocol, get_args

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError, choices
from askagain.scoring.classifier import Classifier, load_classifier
from askagain.scoring.passages import brand_passages, whole_answer
from askagain.scoring.sentiment_cache import SentimentCache, digest

DEFAULT_MODEL = "cardiffnlp/twitter-xlm-roberta-base-sentiment-multilingual"

Scope = Literal["passages", "answer"]
Scale = Literal["probability", "label"]
Progress = Callable[[int, int], None]
_Integers = NDArray[np.integer[Any]]

# A batch is one core's task, what Ctrl-C can lose there, and the step in which progress moves.
_BATCH_TEXTS = 16
_BATCH_CHARACTERS = 2_000


class Scorer(Protocol):
    @property
    def key(self) -> str:
        """The same from run to run, and different whenever the results could be."""

    @property
    def depends_on_brand(self) -> bool:
        """If not, a text that names several brands is scored once."""

    def probabilities(self, texts: Sequence[str], brands: Sequence[str]) -> NDArray[np.float64]:
        """(texts, 3): negative, neutral and positive, which sum to 1. A row of NaN is a text left unscored."""


GivenSentiment = str | os.PathLike[str] | Scorer | None


def load_scorer(name_or_folder: str | os.PathLike[str] | None = None) -> Scorer:
    """A Hugging Face classifier, by its name on the hub or from a folder. The default is the paper's."""
    return load_classifier(DEFAULT_MODEL if name_or_folder is None else name_or_folder)


def brand_sentiment(
    texts: Sequence[str],
    text: _Integers,
    brand: _Integers,
    start: _Integers,
    end: _Integers,
    names: Sequence[str],
    scorer: Scorer,
    *,
    scope: Scope = "passages",
    scale: Scale = "probability",
    cache: SentimentCache | bool = True,
    progress: Progress | None = None,
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
    """(text, brand, value) for each text and brand with a match, sorted by text and then brand.

    `text`, `brand`, `start` and `end` have one element a match, sorted by text and position. A value lies in [-1, 1],
    or is NaN where the scorer left a passage unscored. `progress(done, total)` counts this call's distinct passages.
    """
    for option, given, known in (("scope", scope, get_args(Scope)), ("scale", scale, get_args(Scale))):
        if given not in known:
            raise AskAgainError(f"There is no sentiment {option} {given!r}. {choices(given, known)}")
    pairs = list(_passages_by_pair(texts, text, brand, start, end, scope))
    requests: dict[bytes, tuple[str, str]] = {}
    owners, digests, lengths = [], [], []
    for pair, (_, code, passages) in enumerate(pairs):
        # Nothing is left of a text that is all markup.
        for passage in passages or [names[code]]:
            key = digest(scorer.key, passage, names[code] if scorer.depends_on_brand else None)
            requests.setdefault(key, (passage, names[code]))
            owners.append(pair)
            digests.append(key)
            lengths.append(len(passage))
    scores = _score(requests, scorer, SentimentCache() if cache is True else cache or None, progress)

    weights = np.array(lengths) / np.bincount(owners, lengths)[owners] if pairs else np.empty(0)
    means = np.zeros((len(pairs), 3))
    np.add.at(means, owners, np.reshape([scores[key] for key in digests], (-1, 3)) * weights[:, None])
    codes = np.array([pair[:2] for pair in pairs], dtype=np.intp).reshape(-1, 2)
    return codes[:, 0], codes[:, 1], _values(means, scale)


def _passages_by_pair(
    texts: Sequence[str], text: _Integers, brand: _Integers, start: _Integers, end: _Integers, scope: Scope
) -> Iterator[tuple[int, int, list[str]]]:
    rows = zip(text.tolist(), brand.tolist(), start.tolist(), end.tolist(), strict=True)
    for index, group in groupby(rows, itemgetter(0)):
        matches = [row[1:] for row in group]
        if scope == "passages":
            passages = brand_passages(texts[index], matches)
        else:
            whole = whole_answer(texts[index])
            passages = {code: [whole] if whole else [] for code, _, _ in matches}
        for code in sorted(passages):
            yield index, code, passages[code]


def _score(
    requests: dict[bytes, tuple[str, str]], scorer: Scorer, cache: SentimentCache | None, progress: Progress | None
) -> dict[bytes, Sequence[float]]:
    scores = cache.read(list(requests)) if cache and requests else {}
    if progress:
        progress(len(scores), len(requests))
    batches = list(_batches({key: len(passage) for key, (passage, _) in requests.items() if key not in scores}))
    texts, brands = ([[requests[key][part] for key in batch] for batch in batches] for part in (0, 1))
    with closing(_each_batch(scorer, texts, brands)) as arriving:
        for batch, rows in zip(batches, arriving, strict=True):
            fresh = dict(zip(batch, np.asarray(rows, dtype=np.float64).tolist(), strict=True))
            if cache:
                cache.write(fresh)
            scores.update(fresh)
            if progress:
                progress(len(scores), len(requests))
    return scores


def _each_batch(
    scorer: Scorer, texts: list[list[str]], brands: list[list[str]]
) -> Generator[NDArray[np.float64], None, None]:
    if isinstance(scorer, Classifier):
        yield from scorer.each_batch(texts)
    else:  # a user's own scorer never promised to be safe in threads, or to be copied
        yield from map(scorer.probabilities, texts, brands)


def _batches(lengths: dict[bytes, int]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    for key in sorted(lengths, key=lengths.__getitem__):
        if batch and (len(batch) == _BATCH_TEXTS or (len(batch) + 1) * lengths[key] > _BATCH_CHARACTERS):
            yield batch
            batch = []
        batch.append(key)
    if batch:
        yield batch


def _values(probabilities: NDArray[np.float64], scale: Scale) -> NDArray[np.float64]:
    negative, neutral, positive = probabilities.T
    values = positive - negative
    if scale == "label":
        # The paper's variance is half of what values of -1, 0 and 1 would have, so the label keeps its confidence.
        strongest = np.maximum(positive, negative)
        values = np.where(neutral >= strongest, 0.0, np.sign(values) * strongest)
    clipped: NDArray[np.float64] = np.clip(values, -1, 1)  # rounding can pass the ends
    return clipped
