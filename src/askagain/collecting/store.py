"""The store as a collector writes it. A call is recorded before it is sent, and its reply before it is parsed."""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

from askagain.collecting.judge import read_verdicts
from askagain.collecting.records import CallError, Reply, Status, storable
from askagain.errors import AskAgainError
from askagain.store_format import open_to_write, unusable


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Store:
    """Each write is one transaction, so one that failed can be made again."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection

    def record_sending(self, batch: int, question: int, repeat: int, reserved: float | None) -> int:
        with self.connection:
            cursor = self.connection.execute(
                "INSERT INTO calls (batch, question, repeat, sent, status, charged) VALUES (?, ?, ?, ?, 'sent', ?)",
                (batch, question, repeat, now(), reserved),
            )
        assert cursor.lastrowid is not None
        return cursor.lastrowid

    def record_raw(self, call: int, raw: bytes) -> None:
        with self.connection:
            self.connection.execute(
                "UPDATE calls SET status = 'received', received = ?, raw = ? WHERE id = ?", (now(), raw, call)
            )

    def record_reply(self, call: int, reply: Reply, cost: float | None) -> None:
        """Without a cost, what was reserved stays charged."""
        texts = (text and storable(text) for text in (reply.model, reply.detail, reply.text))
        documents = map(json.dumps, (asdict(reply.usage), reply.cited, reply.retrieved))
        with self.connection:
            self.connection.execute(
                "UPDATE calls SET status = ?, cost = ?, charged = coalesce(?, charged), returned_model = ?, "
                "detail = ?, text = ?, usage = ?, citations = ?, retrieved = ? WHERE id = ?",
                (reply.status.value, cost, cost, *texts, *documents, call),
            )
            if reply.status is Status.OK:
                self._record_verdicts(call, reply.text)

    def _record_verdicts(self, call: int, text: str) -> None:
        judged = "SELECT question, brands FROM calls JOIN judgements USING (question) WHERE id = ?"
        for question, brands in self.connection.execute(judged, (call,)).fetchall():
            verdicts = [(question, *verdict) for verdict in read_verdicts(text, json.loads(brands))]
            self.connection.executemany("INSERT INTO verdicts VALUES (?, ?, ?, ?)", verdicts)

    def record_failure(self, call: int, error: CallError) -> None:
        """Of a cell's failures that cost nothing, only the last is kept."""
        with self.connection:
            self.connection.execute(
                "DELETE FROM calls WHERE status = 'error' AND charged = 0 AND raw IS NULL "
                "AND (batch, question, repeat) = (SELECT batch, question, repeat FROM calls WHERE id = ?)",
                (call,),
            )
            self.connection.execute(
                "UPDATE calls SET status = 'error', detail = ?, charged = CASE WHEN ? THEN charged ELSE 0 END "
                "WHERE id = ?",
                (storable(str(error)), error.billed, call),
            )

    def give_up_lost_calls(self) -> int:
        """Whoever sent them is dead, since we hold the lock. They may have been billed, so they stay charged."""
        with self.connection:
            return self.connection.execute(
                "UPDATE calls SET status = 'error', detail = 'lost: the collector ended before the reply was saved' "
                "WHERE status IN ('sent', 'received') AND raw IS NULL"
            ).rowcount

    def unparsed(self) -> list[tuple[int, str, str, str, bytes]]:
        """(call, model's name, provider, requested model, raw reply)"""
        return self.connection.execute(
            "SELECT calls.id, model_name, provider, requested_model, raw FROM calls "
            "JOIN questions ON questions.id = question WHERE status IN ('sent', 'received') AND raw IS NOT NULL"
        ).fetchall()

    def make_room(self) -> None:
        """The log holds many old copies of each page, so folding it in can free some space."""
        with suppress(sqlite3.Error):
            self.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()


@contextmanager
def locked_store(path: Path, say: Callable[[str], None]) -> Iterator[Store]:
    """Collectors take turns. The operating system frees the lock of one that dies."""
    from filelock import FileLock, Timeout

    if not path.parent.is_dir() or path.is_dir():
        raise AskAgainError(f"Cannot keep a store at {path}. Give --store a file in a folder that exists.")
    lock = FileLock(f"{path.resolve()}.lock")
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.acquire(blocking=False))
        except Timeout:
            say(f"Another collector is using {path}. Waiting for it to end.")
            stack.enter_context(lock.acquire())
        except OSError as error:
            raise AskAgainError(f"Cannot write beside {path}: {error.strerror}. Choose another --store.") from None
        try:
            connection = open_to_write(path)
            stack.callback(_close, connection)
            yield Store(connection)
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise  # a broken constraint is our mistake
            raise unusable(path, error) from None


def _close(connection: sqlite3.Connection) -> None:
    # At rest the store is one file, which can be copied, and read from a read-only folder.
    with suppress(sqlite3.Error):
        connection.execute("PRAGMA busy_timeout = 0")
        connection.execute("PRAGMA journal_mode = DELETE")
    connection.close()
