"""How a batch stands."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan, nan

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
) -> tuple[tuple[ModelTally, ...], float | None]:
    """Each model's standing, and what the whole batch has cost. Needs `temp.asked`."""
    # Rows are counted here, because SQL's grouping may need room on a disk that has none.
    calls, failed, errors = Counter[str](), Counter[str](), dict[str, tuple[int, str]]()
    for name, repeats in connection.execute("SELECT model, repeats FROM asked"):
        calls[name] += repeats
    of_study = "FROM asked CROSS JOIN calls ON batch = ? AND calls.question = asked.question AND repeat <= repeats"
    cells = Counter(connection.execute(f"SELECT model, status {of_study}", (batch.id,)))
    if any(status == Status.ERROR for _, status in cells):
        for name, call, detail in connection.execute(
            f"SELECT model, id, detail {of_study} WHERE status = 'error' AND id = (SELECT max(id) FROM calls AS c "
            "WHERE (c.batch, c.question, c.repeat) = (calls.batch, calls.question, calls.repeat))",
            (batch.id,),
        ):
            failed[name] += 1
            errors[name] = max(errors.get(name, (0, "")), (call, detail or ""))
    spent, tallies = _spent(connection, batch), []
    for name in (model.name for model in study.models):
        answers = [cells[name, status] for status in (Status.OK, Status.REFUSED, Status.CUT_OFF, Status.EMPTY)]
        ok, refused, cut_off, empty = answers
        left = calls[name] - sum(answers)
        tallies.append(
            ModelTally(
                *(name, calls[name], ok, refused, cut_off, empty, left, failed[name]),
                spent=_known(spent[name]),
                stopped=stopped.get(name) if left else None,
                last_error=errors[name][1] if name in errors else None,
            )
        )
    return tuple(tallies), _known(sum(spent.values(), 0.0))


def _spent(connection: sqlite3.Connection, batch: Batch) -> dict[str | None, float]:
    """By model, with the judge under None. A call that may have been billed counts at its highest cost."""
    spent = defaultdict[str | None, float](float)
    for name, total, unknown in connection.execute(
        "SELECT (SELECT model_name FROM questions WHERE id = question AND template IS NOT NULL), total(charged), "
        "count(*) - count(charged) FROM calls WHERE batch = ? GROUP BY question",  # in the order of an index
        (batch.id,),
    ):
        spent[name] += nan if unknown else total
    return spent


def _known(dollars: float) -> float | None:
    return None if isnan(dollars) else round(dollars, 10)
