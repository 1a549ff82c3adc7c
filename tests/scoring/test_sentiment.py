"""From passages to values, and the cache, with a scorer that counts words."""

import os
import re
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from askagain.errors import AskAgainError
from askagain.scoring.classifier import tones_of
from askagain.scoring.sentiment import brand_sentiment, load_scorer
from askagain.scoring.sentiment_cache import SentimentCache

NAMES = ["Acme", "Globex"]
GOOD, BAD, PLAIN = [0.1, 0.2, 0.7], [0.8, 0.1, 0.1], [0.1, 0.6, 0.3]
MANY = [f"Acme is good {number}." for number in range(200)]


@pytest.fixture(autouse=True)
def cache_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ASKAGAIN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "sentiment.sqlite"


class Words:
    def __init__(self, key="words", depends_on_brand=False, stop_after=None):
        self.key, self.depends_on_brand, self.stop_after, self.seen = key, depends_on_brand, stop_after, []

    def probabilities(self, texts, brands):
        if self.stop_after and len(self.seen) >= self.stop_after:
            raise KeyboardInterrupt
        self.seen += zip(texts, brands, strict=True)
        table = {"good": GOOD, "bad": BAD, "refused": [np.nan] * 3, "": PLAIN}
        return np.array([next(row for word, row in table.items() if word in text) for text in texts])


def score(texts, scorer=None, **options):
    rows = [
        (index, NAMES.index(found[0]), *found.span())
        for index, text in enumerate(texts)
        for found in re.finditer("Acme|Globex", text)
    ]
    matches = np.array(rows, dtype=int).reshape(-1, 4).T
    text, brand, value = brand_sentiment(texts, *matches, NAMES, scorer or Words(), **options)
    return dict(zip(zip(text.tolist(), brand.tolist(), strict=True), value.tolist(), strict=True))


def asked(texts, scorer=None, **options):
    scorer = scorer or Words()
    score(texts, scorer, **options)
    return scorer.seen


def test_scopes_and_scales():
    texts = ["Globex is bad. Acme is good.", "Nobody.", "Acme exists."]
    assert score(texts) == pytest.approx({(0, 0): 0.6, (0, 1): -0.7, (2, 0): 0.2})
    assert score(texts, scope="answer") == pytest.approx({(0, 0): 0.6, (0, 1): 0.6, (2, 0): 0.2})
    assert score(texts, scale="label") == {(0, 0): 0.7, (0, 1): -0.8, (2, 0): 0}
    assert score(["Nobody."]) == {}
    with pytest.raises(AskAgainError, match="Did you mean 'passages'"):
        score(texts, scope="passage")


def test_passages_count_by_their_length():
    assert score(["Acme is good. Acme is really bad."])[0, 0] == pytest.approx((13 * 0.6 - 19 * 0.7) / 32)


def test_neither_chunks_nor_the_cache_change_a_value():
    random = np.random.default_rng(0)
    sentences = [f"{name} is {tone}." for name in NAMES for tone in ("good", "bad", "here")]
    texts = [" ".join(random.choice(sentences, 4)) for _ in range(40)]
    alone = {(i, b): v for i, text in enumerate(texts) for (_, b), v in score([text]).items()}
    assert score(texts, cache=False) == pytest.approx(alone)


@pytest.mark.parametrize("scale", ["probability", "label"])
def test_unscored_is_missing_and_asked_again(scale):
    assert np.isnan(score(["Acme refused."], scale=scale)[0, 0])
    assert asked(["Acme refused."])


def test_the_cache_is_by_text_scorer_and_where_it_matters_brand(cache_file):
    texts = ["Acme and Globex are good."] * 2
    assert [len(asked(texts)), len(asked(texts)), len(asked(texts, Words("other")))] == [1, 0, 1]
    assert [brand for _, brand in asked(texts, Words("judge", depends_on_brand=True))] == NAMES
    assert b"Acme" not in cache_file.read_bytes()


def test_ctrl_c_keeps_what_was_scored():
    stopped, steps = Words(stop_after=100), []
    with pytest.raises(KeyboardInterrupt):
        score(MANY, stopped)
    assert len(asked(MANY, progress=lambda *step: steps.append(step))) == 200 - len(stopped.seen) < 200
    assert (steps[0], steps[-1]) == ((len(stopped.seen), 200), (200, 200))


@pytest.mark.parametrize("kept", [0, 100, 4096])
def test_a_corrupt_cache_is_replaced(cache_file, kept):
    expected = score(MANY)
    whole = cache_file.read_bytes()
    cache_file.write_bytes(whole[:kept].ljust(len(whole), b"x"))
    assert score(MANY) == expected
    assert not asked(MANY)


def test_a_locked_cache_is_done_without(cache_file):
    expected, cache = score(MANY), SentimentCache(wait_seconds=0.01)
    with closing(sqlite3.connect(cache_file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert score(MANY, cache=cache) == expected
    assert "locked" in cache.problem


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_read_only_cache_is_still_read():
    with tempfile.TemporaryDirectory() as folder:
        cache, user = SentimentCache(folder), os.geteuid()
        score(MANY[:150], cache=cache)
        cache.path.chmod(0o444)
        Path(folder).chmod(0o555)
        os.seteuid(user or 65534)  # permissions do not bind root
        try:
            assert len(asked(MANY, cache=cache)) == 50
        finally:
            os.seteuid(user)
    assert "ASKAGAIN_CACHE" in cache.problem


def test_two_processes_fill_one_cache():
    program = """import sys
from askagain.scoring.sentiment_cache import SentimentCache
for number in range(40):
    SentimentCache().write({f"{sys.argv[1]}{number}".encode(): [0.0, 0.0, 1.0]})"""
    writers = [subprocess.Popen([sys.executable, "-c", program, name]) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(SentimentCache().read([f"{name}{number}".encode() for name in "ab" for number in range(40)])) == 80


@pytest.mark.parametrize(
    ("labels", "tones"),
    [
        ("POSITIVE,NEGATIVE", [2, 0]),
        ("NEU,POS,NEG", [1, 2, 0]),
        ("Very Negative,Negative,Neutral,Positive,very_positive", [0, 0, 1, 2, 2]),
        ("1 star,2 stars,3 stars,4 stars,5 stars", [0, 0, 1, 2, 2]),
    ],
)
def test_labels(labels, tones):
    assert tones_of(labels.split(","), "m") == tones


@pytest.mark.parametrize("labels", ["LABEL_0,LABEL_1", "positive,negative,joy", "negative,not positive", "positive"])
def test_labels_that_say_nothing(labels):
    with pytest.raises(AskAgainError, match="id2label"):
        tones_of(labels.split(","), "m")


def test_a_wrong_folder_and_a_missing_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for wrong in (tmp_path, "./nowhere", ""):
        with pytest.raises(AskAgainError, match="not a folder with"):
            load_scorer(wrong)
    with pytest.raises(AskAgainError, match=r"\[sentiment\]"):
        load_scorer()
