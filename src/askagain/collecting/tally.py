"""How a batch stands."""

import sqlite3
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from askagain.collecting.batches import Batch
from askagain.collecting.records import Status
from askagain.collecting.study import Study


@dataclass(frozen=True)
class ModelTally:
    """Of the cells that the study has now. `failed` counts the open ones that were tried."""

    model: str
    calls: int
    ok: int
    refused: int
    cut_off: int
    empty: int
    open: int
    failed: int
    spent: float | None  # None if some price is unknown
    stopped: str | None  # why it was given up in this run
    last_error: str | None


@dataclass(frozen=True)
class JudgeTally:
    """Of the distinct answers in the whole store that name a brand."""

    model: str
    judged: int
    unreadable: int
    open: int
    stopped: str | None


def tally(
    connection: sqlite3.Connection, study: Study, batch: Batch, stopped: Mapping[str, str | None]
) -> tuple[ModelTally, ...]:
    """Needs `temp.asked`. Rows are counted here, because SQL's grouping may need room on a disk that has none."""
    calls, cells = Counter[str](), Counter[tuple[str, str]]()
    errors: dict[str, tuple[int, str]] = {}
    for name, repeats in connection.execute("SELECT model_name, repeats FROM asked JOIN questions ON id = question"):
        calls[name] += repeats
    for name, status, call, detail in connection.execute(
        "SELECT model_name, status, calls.id, detail FROM asked CROSS JOIN questions ON questions.id = asked.question "
        "CROSS JOIN calls ON batch = ? AND calls.question = asked.question WHERE repeat <= repeats AND calls.id = "
        "(SELECT max(id) FROM calls AS c WHERE (c.batch, c.question, c.repeat) = (calls.batch, calls.question, "
        "calls.repeat))",
        (batch.id,),
    ):
        cells[name, status] += 1
        if status == Status.ERROR:
            errors[name] = max(errors.get(name, (0, "")), (call, detail or ""))
    tallies = []
    for name in (model.name for model in study.models):
        ok, refused, cut_off, empty = (
            cells[name, s] for s in (Status.OK, Status.REFUSED, Status.CUT_OFF, Status.EMPTY)
        )
        left = calls[name] - ok - refused - cut_off - empty
        tallies.append(
            ModelTally(
                *(name, calls[name], ok, refused, cut_off, empty, left, cells[name, Status.ERROR]),
                spent=spent(connection, batch, name),
                stopped=stopped.get(name) if left else None,
                last_error=errors[name][1] if name in errors else None,
            )
        )
    return tuple(tallies)


def spent(connection: sqlite3.Connection, batch: Batch, model: str | None = None) -> float | None:
    """On one model's answers, or on everything. Calls that may have been billed count at their highest cost."""
    total, unknown = connection.execute(
        "SELECT total(charged), count(*) - count(charged) FROM calls CROSS JOIN questions ON questions.id = question "
        "WHERE batch = :batch AND (:model IS NULL OR (model_name = :model AND template IS NOT NULL))",
        {"batch": batch.id, "model": model},
    ).fetchone()
    return None if unknown else float(total)
