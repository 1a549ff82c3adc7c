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
_STANDING = f"""
    SELECT id, {_DESCRIBED} IS (?,?,?,?,?,?), (
        SELECT count(*) FROM calls
        WHERE batch = ? AND question = questions.id AND repeat <= ? AND status NOT IN ('error', 'sent')
    ) FROM questions WHERE key = ?
"""


@dataclass(frozen=True)
class Cell:
    question_id: int
    question: Question
    repeat: int
    turn: int


def keyed_questions(study: Study, providers: Mapping[str, Provider]) -> Iterator[tuple[str, Question]]:
    """A category, an alias, a price or a cap is no part of the key, so changing one buys nothing."""
    requests: dict[tuple[object, ...], str] = {}  # no request depends on the prompt
    for question in study.questions():
        name, way = question.model.name, (question.language, question.brand, question.search, question.country)
        if (request := requests.get((name, *way))) is None:
            request = requests[name, *way] = request_of(question, providers[name])
        yield text_hash(json.dumps([name, request, question.prompt_id, question.text, *way])), question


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

    def __init__(self, connection: sqlite3.Connection, table: str, batch: Batch, seed: int) -> None:
        self._connection, self._table, self._salt = connection, table, f"{seed} {batch.name}"
        self.counts: dict[str, int] = {}  # by the model's name
        self.answered: set[tuple[str, bool]] = set()  # each (model's name, search) that has replies already
        connection.execute(f"DROP TABLE IF EXISTS temp.{table}")
        connection.execute(
            f"CREATE TEMP TABLE {table} (model, failed, turn, question, repeat, "
            "PRIMARY KEY (model, failed, turn, question, repeat)) WITHOUT ROWID"
        )

    def add(self, model: Model, question: int, key: str, repeats: Mapping[int, int]) -> None:
        rows = [(model.name, failed, self._turn(key, repeat), question, repeat) for repeat, failed in repeats.items()]
        self._connection.executemany(f"INSERT INTO {self._table} VALUES (?, ?, ?, ?, ?)", rows)
        self.counts[model.name] = self.counts.get(model.name, 0) + len(rows)

    def _turn(self, key: str, repeat: int) -> int:
        return int.from_bytes(sha256(f"{self._salt} {key} {repeat}".encode()).digest()[:7])

    def of(self, model: Model) -> Iterator[Cell]:
        # In pages, because an open cursor would keep the log from being folded into the store.
        place = [-1, 0, 0, 0]
        while rows := self._connection.execute(
            "SELECT failed, turn, question, repeat, prompt_id, prompt, language, category, brand, search, country "
            f"FROM {self._table} CROSS JOIN questions ON id = question "
            "WHERE model = ? AND (failed, turn, question, repeat) > (?, ?, ?, ?) "
            "ORDER BY failed, turn, question, repeat LIMIT ?",
            (model.name, *place, _PAGE),
        ).fetchall():
            for *place, prompt_id, text, language, category, brand, search, country in rows:
                question = Question(model, prompt_id, text, language, category, brand, bool(search), country)
                yield Cell(place[2], question, place[3], place[1])


def open_cells(
    connection: sqlite3.Connection,
    study: Study,
    providers: Mapping[str, Provider],
    editions: Editions,
    batch: Batch,
    seed: int,
) -> OpenCells:
    """Stores the study's new questions on the way. `temp.asked` lists all of its questions."""
    cells = OpenCells(connection, "open_answers", batch, seed)
    connection.execute("CREATE TEMP TABLE asked (question INTEGER PRIMARY KEY, model, repeats)")
    with connection:
        for key, question in keyed_questions(study, providers):
            model, described = question.model, (question.category, *editions.of(question))
            stored = connection.execute(_STANDING, (*described, batch.id, question.repeats, key)).fetchone()
            number, is_described, answers = stored or (
                store_question(connection, key, question, providers[model.name]),
                False,
                0,
            )
            if not is_described:
                connection.execute(
                    f"UPDATE questions SET {_DESCRIBED} = (?,?,?,?,?,?) WHERE id = ?", (*described, number)
                )
            connection.execute("INSERT INTO asked VALUES (?, ?, ?)", (number, model.name, question.repeats))
            if answers:
                cells.answered.add((model.name, question.search))
            if answers < question.repeats:
                cells.add(model, number, key, open_repeats(connection, batch, number, question.repeats))
    return cells
