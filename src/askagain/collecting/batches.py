"""Which batch a run belongs to."""

import json
import sqlite3
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime

from askagain.collecting.store import now
from askagain.collecting.study import Study
from askagain.errors import AskAgainError

_BY_DATE = {"today": "%Y-%m-%d", "this-week": "%G-W%V", "this-month": "%Y-%m"}
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Batch:
    id: int  # 0 for one that is not stored
    name: str


def batch_name(given: object) -> str:
    name = " ".join(unicodedata.normalize("NFC", str(given)).split())
    if not name or len(name) > _LONGEST_NAME or not name.isprintable():
        raise AskAgainError(
            f"--batch takes a name of 1 to {_LONGEST_NAME} printable characters, or one of {', '.join(_BY_DATE)}."
        )
    return datetime.now(UTC).strftime(_BY_DATE[name.lower()]) if name.lower() in _BY_DATE else name


def find_batch(connection: sqlite3.Connection, name: str | None) -> Batch:
    """Without a name, the latest. Names that differ only in case are one batch, as they are to the analyses."""
    for number, stored in connection.execute("SELECT id, name FROM batches ORDER BY id DESC").fetchall():
        if name is None or stored.casefold() == name.casefold():
            return Batch(number, stored)
    return Batch(0, name or batch_name("today"))


def enter_batch(connection: sqlite3.Connection, batch: Batch, study: Study, judge: str | None) -> Batch:
    """Stores the batch if it is new, and the study if it has changed."""
    with connection:
        if not batch.id:
            connection.execute("INSERT INTO batches (name, started) VALUES (?, ?)", (batch.name, now()))
            batch = find_batch(connection, batch.name)
        row = (batch.id, json.dumps(study.snapshot()), judge)
        if row != connection.execute("SELECT batch, study, judge FROM studies ORDER BY id DESC LIMIT 1").fetchone():
            connection.execute("INSERT INTO studies (batch, study, judge, time) VALUES (?, ?, ?, ?)", (*row, now()))
    return batch
