"""The cells that are still open, kept in a temporary table so that memory does not grow with the study."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from hashlib import sha256

from askagain.collecting.batches import Batch
from askagain.collecting.editions import Editions, request_of
from askagain.collecting.records import Model, Provider, Question
from askagain.collecting.study import Study
from askagain.store_format import text_hash

_PAGE = 200
_DESCRIBED = "(category, model_edition, setup, plain_setup, prompt_edition, template)"
_DESCRIBE = f"UPDATE questions SET {_DESCRIBED} = (?,?,?,?,?,?) WHERE id = ? AND {_DESCRIBED} IS NOT (?,?,?,?,?,?)"


@dataclass(frozen=True)
class Cell:
    question_id: int
    question: Question
    repeat: int
    turn: int


def key_of(question: Question, provider: Provider) -> str:
    """A category, an alias, a price or a limit is no part of it, so changing one buys nothing."""
    asked = (question.prompt_id, question.text, question.language, question.brand, question.search, question.country)
    return text_hash(json.dumps([question.model.name, request_of(question, provider), *asked]))


def find_question(connection: sqlite3.Connection, key: str) -> int | None:
    row = connection.execute("SELECT id FROM questions WHERE key = ?", (key,)).fetchone()
    return None if row is None else int(row[0])


def store_question(connection: sqlite3.Connection, key: str, question: Question, provider: Provider) -> int:
    model, parameters = question.model, json.dumps(provider.parameters(question), sort_keys=True)
    cursor = connection.execute(
        "INSERT INTO questions (key, model_name, provider, requested_model, parameters, prompt_id, prompt, "
        "language, brand, search, country) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(key, model.name, model.provider, model.model, parameters, question.prompt_id, question.text),
            *(question.language, question.brand, question.search, question.country),
        ),
    )
    assert cursor.lastrowid is not None
    return cursor.lastrowid


def open_repeats(connection: sqlite3.Connection, batch: Batch, question: int | None, repeats: int) -> dict[int, int]:
    """For each repeat without a reply, its last failed call, or 0."""
    rows = connection.execute(
        "SELECT repeat, max(status NOT IN ('error', 'sent')), max(id) FROM calls WHERE batch = ? AND question = ? "
        "GROUP BY repeat",
        (batch.id, question),
    )
    tried = {repeat: None if answered else last for repeat, answered, last in rows}
    return {repeat: last for repeat in range(1, repeats + 1) if (last := tried.get(repeat, 0)) is not None}


class OpenCells:
    """Shuffled. Cells that failed before come last, the longest ago first, so that they block no others."""

    def __init__(self, connection: sqlite3.Connection, batch: Batch, seed: int) -> None:
        self._connection, self._salt = connection, f"{seed} {batch.name}"
        self.counts: dict[str, int] = {}  # by the model's name
        connection.execute("DROP TABLE IF EXISTS temp.open_cells")
        connection.execute(
            "CREATE TEMP TABLE open_cells (model, failed, turn, question, repeat, "
            "PRIMARY KEY (model, failed, turn, question, repeat)) WITHOUT ROWID"
        )

    def add(self, model: Model, question: int, key: str, repeats: Mapping[int, int]) -> None:
        rows = [(model.name, failed, self._turn(key, repeat), question, repeat) for repeat, failed in repeats.items()]
        self._connection.executemany("INSERT INTO open_cells VALUES (?, ?, ?, ?, ?)", rows)
        self.counts[model.name] = self.counts.get(model.name, 0) + len(rows)

    def _turn(self, key: str, repeat: int) -> int:
        return int.from_bytes(sha256(f"{self._salt} {key} {repeat}".encode()).digest()[:7])

    def of(self, model: Model) -> Iterator[Cell]:
        # In pages, because an open cursor would keep the log from being folded into the store.
        place = [-1, 0, 0, 0]
        while rows := self._connection.execute(
            "SELECT failed, turn, question, repeat, prompt_id, prompt, language, category, brand, search, country "
            "FROM open_cells CROSS JOIN questions ON id = question "
            "WHERE model = ? AND (failed, turn, question, repeat) > (?, ?, ?, ?) "
            "ORDER BY failed, turn, question, repeat LIMIT ?",
            (model.name, *place, _PAGE),
        ).fetchall():
            for *place, prompt_id, text, language, category, brand, search, country in rows:
                question = Question(model, prompt_id, text, language, category, brand, bool(search), country)
                yield Cell(place[2], question, place[3], place[1])


def open_cells(
    connection: sqlite3.Connection, study: Study, providers: Mapping[str, Provider], batch: Batch, seed: int
) -> OpenCells:
    """Stores the study's new questions on the way. `temp.asked` lists all of its questions."""
    cells = OpenCells(connection, batch, seed)
    connection.execute("CREATE TEMP TABLE asked (question INTEGER PRIMARY KEY, repeats)")
    with connection:
        editions = Editions(connection, study, providers)
        for question in study.questions():
            provider = providers[question.model.name]
            number = find_question(connection, key := key_of(question, provider))
            number = number or store_question(connection, key, question, provider)
            described = (question.category, *editions.of(question))
            connection.execute(_DESCRIBE, (*described, number, *described))
            connection.execute("INSERT INTO asked VALUES (?, ?)", (number, question.repeats))
            if repeats := open_repeats(connection, batch, number, question.repeats):
                cells.add(question.model, number, key, repeats)
    return cells
