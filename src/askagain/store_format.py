"""The store's file format, which every later release must read. docs/reference/store.md describes it."""

import hashlib
import sqlite3
from contextlib import suppress
from pathlib import Path

from askagain.errors import AskAgainError

APPLICATION_ID = int.from_bytes(b"AskA")
SUFFIX = ".sqlite"
MAGIC = b"SQLite format 3\0"
# People try a study on simulated models, then put real ones in their place. The trial's answers must not count then.
COUNTS = "(provider != 'simulated' OR :simulates)"

# The nth script turns format n - 1 into format n. Append to the list, and never edit a released script.
MIGRATIONS = [
    """
    CREATE TABLE batches (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, started TEXT NOT NULL);
    CREATE TABLE studies (
        id INTEGER PRIMARY KEY, batch INTEGER NOT NULL REFERENCES batches, time TEXT NOT NULL,
        study TEXT NOT NULL, judge TEXT
    );
    CREATE TABLE questions (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE,
        model_name TEXT NOT NULL, provider TEXT NOT NULL, requested_model TEXT NOT NULL, parameters TEXT NOT NULL,
        prompt_id TEXT NOT NULL, category TEXT, language TEXT, brand TEXT, search INTEGER NOT NULL, country TEXT,
        model_edition INTEGER, setup TEXT, plain_setup TEXT, prompt_edition INTEGER, template TEXT,
        prompt TEXT NOT NULL
    );
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, batch INTEGER NOT NULL REFERENCES batches,
        question INTEGER NOT NULL REFERENCES questions, repeat INTEGER NOT NULL,
        sent TEXT NOT NULL, received TEXT, status TEXT NOT NULL, charged REAL, cost REAL,
        returned_model TEXT, usage TEXT, detail TEXT, citations TEXT, retrieved TEXT, text TEXT, raw BLOB
    );
    CREATE INDEX calls_of_cell ON calls (batch, question, repeat, status, charged);
    CREATE UNIQUE INDEX one_answer_a_cell ON calls (question, batch, repeat) WHERE status != 'error';
    CREATE INDEX unsettled_calls ON calls (status) WHERE status IN ('sent', 'received');

    CREATE TABLE judgements (
        question INTEGER PRIMARY KEY REFERENCES questions,
        judge TEXT NOT NULL, text_hash TEXT NOT NULL, brands TEXT NOT NULL
    );
    CREATE TABLE verdicts (
        question INTEGER NOT NULL REFERENCES judgements, brand TEXT NOT NULL,
        sentiment REAL NOT NULL, recommended INTEGER NOT NULL, PRIMARY KEY (question, brand)
    );
    CREATE TABLE screenings (
        rules TEXT NOT NULL, call INTEGER NOT NULL REFERENCES calls, question INTEGER REFERENCES judgements,
        PRIMARY KEY (rules, call)
    ) WITHOUT ROWID;
    """
]


class _HalfWritten(AskAgainError):
    pass


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def store_beside(study: Path) -> Path:
    return study.with_suffix(SUFFIX)


def open_to_read(path: Path) -> sqlite3.Connection:
    """One consistent view, whatever a collector writes meanwhile."""
    connection, version = _connect(path, "ro")
    if version < len(MIGRATIONS):  # in a private copy, since a reader changes nothing
        original, connection = connection, sqlite3.connect("", isolation_level=None)
        original.backup(connection)
        original.close()
        _migrate(connection, version)
    connection.execute("BEGIN")
    return connection


def open_empty() -> sqlite3.Connection:
    connection = sqlite3.connect(":memory:", isolation_level=None)
    _migrate(connection, 0)
    return connection


def open_to_write(path: Path) -> sqlite3.Connection:
    # Read first: even to open and close another program's file for writing would fold in the log that it left.
    if path.exists():
        with suppress(_HalfWritten):  # only a writer can roll that back
            _connect(path, "ro")[0].close()
    connection, version = _connect(path, "rwc")
    try:
        # With a write-ahead log, readers never hold up the collector, and a commit survives its death.
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("PRAGMA foreign_keys = ON")
        _migrate(connection, version)
    except BaseException:
        connection.close()
        raise
    connection.isolation_level = "IMMEDIATE"
    return connection


def _connect(path: Path, mode: str) -> tuple[sqlite3.Connection, int]:
    try:
        address = f"{path.absolute().as_uri()}?mode={mode}"
        connection = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
    except sqlite3.Error as error:
        raise AskAgainError(f"Cannot open the store {path}: {error}. Check the path and its permissions.") from None
    try:
        return connection, _version(connection, path)
    except BaseException:
        connection.close()
        raise


def _version(connection: sqlite3.Connection, path: Path) -> int:
    foreign = f"{path} is not an askagain store, and was left as it is. Give another file."
    try:
        application, version, tables = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        ).fetchone()
    except sqlite3.DatabaseError as error:
        raise (AskAgainError(foreign) if error.sqlite_errorname == "SQLITE_NOTADB" else unusable(path, error)) from None
    if application != APPLICATION_ID and (application or version or tables):
        raise AskAgainError(foreign)
    if version > len(MIGRATIONS):
        raise AskAgainError(
            f"The store {path} has format {version}, and this askagain reads formats up to {len(MIGRATIONS)}. "
            "Upgrade askagain."
        )
    return int(version)


def _migrate(connection: sqlite3.Connection, version: int) -> None:
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
        connection.executescript(f"BEGIN IMMEDIATE; {script}; {marks} COMMIT;")


def unusable(path: Path, error: sqlite3.Error) -> AskAgainError:
    name = getattr(error, "sqlite_errorname", "")
    way_out = "Check that the disk has room, that the file and its folder are writable, and that it is not locked."
    if name.startswith("SQLITE_CORRUPT"):
        way_out = "Copy it again, or rescue what is in it with the sqlite3 command's .recover."
    elif name == "SQLITE_READONLY_ROLLBACK":
        return _HalfWritten(f"A collector was killed while opening or closing {path}. Run `askagain collect` again.")
    return AskAgainError(f"Cannot use the store {path}: {error}. {way_out}")
