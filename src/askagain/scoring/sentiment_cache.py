"""Probabilities already computed, kept on disk under hashes. Whatever goes wrong here only costs time."""

import hashlib
import json
import math
import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress

from platformdirs import user_cache_path

from askagain.paths import user_path

Probabilities = Sequence[float]

_TABLE = """CREATE TABLE IF NOT EXISTS scores
    (digest BLOB PRIMARY KEY, negative REAL, neutral REAL, positive REAL) WITHOUT ROWID"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def digest(scorer_key: str, text: str, brand: str | None) -> bytes:
    return hashlib.sha256(json.dumps([scorer_key, text, brand]).encode()).digest()


class SentimentCache:
    """One SQLite file, opened for each use, so there is nothing to close.

    `problem` is None, or a sentence for the user about why results are not being kept.
    """

    def __init__(self, folder: str | os.PathLike[str] | None = None, *, wait_seconds: float = 10) -> None:
        folder = folder or os.environ.get("ASKAGAIN_CACHE") or user_cache_path("askagain", appauthor=False)
        self.path = user_path(folder) / "sentiment.sqlite"
        self.problem: str | None = None
        self._wait_seconds = wait_seconds

    def read(self, digests: Sequence[bytes]) -> dict[bytes, Probabilities]:
        found = {}
        with self._forgiving(), self._transaction() as database:
            for wanted in digests:
                query = database.execute("SELECT negative, neutral, positive FROM scores WHERE digest = ?", (wanted,))
                row = query.fetchone()
                if row and _are_probabilities(row):
                    found[wanted] = row
        return found

    def write(self, scores: Mapping[bytes, Probabilities]) -> None:
        rows = [(key, *row) for key, row in scores.items() if _are_probabilities(row)]
        with self._forgiving(), self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?, ?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=self._wait_seconds)) as database, database:
            database.execute(_TABLE)
            yield database

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                with suppress(OSError):
                    self.path.unlink(missing_ok=True)
                    return
            # A lock that outlasted one wait would otherwise hold up every batch.
            self._wait_seconds = 0
            self.problem = (
                f"Sentiment scores could not be kept in {self.path} ({error}). "
                "Set ASKAGAIN_CACHE to a folder that you can write to."
            )


def _are_probabilities(row: Sequence[object]) -> bool:
    numbers = [value for value in row if isinstance(value, float) and value >= 0]
    return len(numbers) == 3 and math.isclose(sum(numbers), 1, abs_tol=1e-3)
