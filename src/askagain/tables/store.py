"""A collector's store as a table of answers, with the brands and verdicts that it holds."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import polars as pl

from askagain.errors import AskAgainError
from askagain.paths import user_path
from askagain.store_format import COUNTS, MAGIC, SUFFIX, open_to_read, store_beside, unusable
from askagain.tables.table import PolarsTable

_NOT_GIVEN = "unspecified"
_COLUMNS = {
    "answer": ("calls.id", pl.Int64),
    "batch": ("batches.name", pl.String),
    "time": ("coalesce(received, sent)", pl.String),
    "model": ("model_name || CASE model_edition WHEN 1 THEN '' ELSE ' (v' || model_edition || ')' END", pl.String),
    "model_version": ("returned_model", pl.String),
    "prompt_id": ("prompt_id || CASE prompt_edition WHEN 1 THEN '' ELSE ' (v' || prompt_edition || ')' END", pl.String),
    **{name: (name, pl.String) for name in ("prompt", "category", "language", "brand")},
    "search": ("search", pl.Int8),
    "country": ("country", pl.String),
    "repeat": ("repeat", pl.Int64),
    **{name: (name, pl.String) for name in ("status", "text", "citations", "retrieved")},
}
# A cell's last call is its answer, or else its latest failure.
_ANSWERS = f"""
    SELECT {", ".join(expression for expression, _ in _COLUMNS.values())}
    FROM calls JOIN questions ON questions.id = question JOIN batches ON batches.id = batch
    WHERE template IS NOT NULL AND {COUNTS} AND calls.id IN (
        SELECT max(id) FROM calls WHERE status NOT IN ('sent', 'received') GROUP BY batch, question, repeat
    )
    ORDER BY batch, question, repeat
"""
_ANY_SIMULATED = "SELECT 1 FROM questions WHERE provider = 'simulated' AND template IS NOT NULL"
_VERDICTS = """
    SELECT text_hash, brand, sentiment, recommended FROM verdicts JOIN judgements USING (question)
    WHERE judge = (SELECT judge FROM studies WHERE judge IS NOT NULL ORDER BY id DESC LIMIT 1) ORDER BY question DESC
"""
_VERDICT_TYPES = {"text_hash": pl.String, "name": pl.String, "sentiment": pl.Float64, "recommended": pl.Int8}


class StoreTable(PolarsTable):
    """A row for each cell that was asked. `verdicts` are those of the judge that was used last, the newest first."""

    def __init__(self, connection: sqlite3.Connection, study: Path | None) -> None:
        stored = connection.execute("SELECT study FROM studies ORDER BY id DESC LIMIT 1").fetchone()
        latest = json.loads(stored[0]) if stored else {"brands": [], "models": []}
        simulated = [model["name"] for model in latest["models"] if model["provider"] == "simulated"]
        answers = connection.execute(_ANSWERS, {"simulates": bool(simulated)})
        frame = _frame(answers, {name: kind for name, (_, kind) in _COLUMNS.items()})
        notes = [f"The answers of {', '.join(simulated)} are simulated."] if simulated else []
        if not simulated and connection.execute(_ANY_SIMULATED).fetchone():
            notes.append("Left out the store's simulated answers, since the study now has no simulated model.")
        # A facet cannot be blank in some rows only.
        partly = [name for name in ("language", "country") if frame[name].null_count() < frame.height]
        frame = frame.with_columns(pl.col(partly).fill_null(_NOT_GIVEN), pl.col("search").cast(pl.Boolean))
        super().__init__(frame, place=lambda row: f"answer {frame['answer'][row]}", notes=notes)
        self.batches = tuple(frame["batch"].unique(maintain_order=True))
        self.verdicts = _frame(connection.execute(_VERDICTS), _VERDICT_TYPES)
        self.brands: Path | list[dict[str, Any]] = study or latest["brands"]


def _frame(cursor: sqlite3.Cursor, schema: dict[str, Any]) -> pl.DataFrame:
    pieces = [pl.DataFrame(schema=schema)]
    while rows := cursor.fetchmany(5_000):
        pieces.append(pl.DataFrame(rows, schema, orient="row"))
    return pl.concat(pieces, rechunk=True)


def is_store(source: object) -> bool:
    """Whether it is a store, or the study file beside one. A pipe is not looked into, since that would empty it."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, StoreTable)
    path = user_path(source)
    if path.suffix.lower() in (SUFFIX, ".toml"):
        return True
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(MAGIC)) == MAGIC
    return False


def read_store(source: str | os.PathLike[str]) -> StoreTable:
    path = user_path(source)
    if not path.is_file():
        raise AskAgainError(f"There is no file {os.fspath(source)}. Check the path.")
    study, path = (path, store_beside(path)) if path.suffix.lower() == ".toml" else (path.with_suffix(".toml"), path)
    if not path.is_file():
        raise AskAgainError(
            f"{study} has no store {path} yet. Run `askagain collect {study}`, or give the store's path."
        )
    try:
        with closing(open_to_read(path)) as connection:
            table = StoreTable(connection, study if study.is_file() else None)
    except sqlite3.DatabaseError as error:
        raise unusable(path, error) from None
    if not table.height:
        raise AskAgainError(f"The store {path} has no answers to its study yet. Run `askagain collect` on the study.")
    return table
