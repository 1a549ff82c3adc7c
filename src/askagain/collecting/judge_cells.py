"""Which stored answers the judge has yet to see. A verdict belongs to a text, its brands and the judge."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from askagain.collecting.batches import Batch
from askagain.collecting.cells import OpenCells, find_question, store_question
from askagain.collecting.judge import PROMPT_ID, judge_id, judge_question
from askagain.collecting.records import Model, Provider, Question
from askagain.collecting.study import Study
from askagain.scoring.brands import Brand
from askagain.store_format import COUNTS, text_hash

_PAGE = 500
_ANSWERED = "EXISTS (SELECT 1 FROM calls WHERE question = questions.id AND status != 'error' AND status != 'sent')"


class Case(NamedTuple):
    key: str
    question: Question
    text_hash: str
    brands: str  # as JSON


class Docket:
    """Each answer is searched for brands once under one set of `rules`, so a finished store is not read again."""

    def __init__(
        self, connection: sqlite3.Connection, model: Model, provider: Provider, study: Study, release: str
    ) -> None:
        self._connection, self._model, self._provider = connection, model, provider
        self._brands, self._simulates = study.brands, study.simulates
        self.judge = judge_id(model, provider)
        # Another release may find other brands in the same text.
        self.rules = text_hash(json.dumps([release, self.judge, study.simulates, *map(asdict, study.brands)]))

    def open_cells(self, batch: Batch, seed: int) -> OpenCells:
        connection = self._connection
        cells = OpenCells(connection, "open_verdicts", batch, seed)
        with connection:
            connection.execute("DELETE FROM screenings WHERE rules < ? OR rules > ?", (self.rules,) * 2)
            for call, case in self._unscreened():
                question = case and (find_question(connection, case.key) or self._store(case))
                connection.execute("INSERT INTO screenings VALUES (?, ?, ?)", (self.rules, call, question))
            failures = dict(
                connection.execute(
                    "SELECT question, max(id) FROM calls JOIN judgements USING (question) "
                    "WHERE batch = ? AND status = 'error' GROUP BY question",
                    (batch.id,),
                )
            )
            for number, key, _ in self._waiting():
                cells.add(self._model, number, key, {1: failures.get(number, 0)})
        if any(self.counts()[:2]):
            cells.answered.add((self._model.name, False))
        return cells

    def unjudged(self) -> Iterator[Question]:
        """What `open_cells` would ask, without a write."""
        seen = set()
        for _, key, text in self._waiting():
            seen.add(key)
            yield Question(self._model, PROMPT_ID, text)
        answered = f"SELECT 1 FROM questions WHERE key = ? AND {_ANSWERED}"
        for _, case in self._unscreened():
            if case and case.key not in seen and not self._connection.execute(answered, (case.key,)).fetchone():
                seen.add(case.key)
                yield case.question

    def counts(self) -> tuple[int, int, int]:
        """The texts with verdicts, with a reply that gave none, and with no reply."""
        judged, answered, total = self._connection.execute(
            f"SELECT total(id IN (SELECT question FROM verdicts)), total({_ANSWERED}), count(*) FROM questions "
            "WHERE id IN (SELECT question FROM screenings WHERE rules = ?)",
            (self.rules,),
        ).fetchone()
        return int(judged), int(answered - judged), int(total - answered)

    def _waiting(self) -> Iterator[tuple[int, str, str]]:
        return self._connection.execute(
            "SELECT id, key, prompt FROM questions "
            f"WHERE id IN (SELECT question FROM screenings WHERE rules = ?) AND NOT {_ANSWERED}",
            (self.rules,),
        )

    def _store(self, case: Case) -> int:
        question = store_question(self._connection, case.key, case.question, self._provider)
        row = (question, self.judge, case.text_hash, case.brands)
        self._connection.execute("INSERT INTO judgements VALUES (?, ?, ?, ?)", row)
        return question

    def _unscreened(self) -> Iterator[tuple[int, Case | None]]:
        """Each ok answer's call, with no case if it names no brand."""
        matcher, last = None, 0
        while rows := self._connection.execute(
            "SELECT calls.id, text, coalesce(language, '') FROM calls CROSS JOIN questions ON questions.id = question "
            f"WHERE calls.id > :last AND status = 'ok' AND {COUNTS} "
            "AND question NOT IN (SELECT question FROM judgements) AND NOT EXISTS "
            "(SELECT 1 FROM screenings WHERE rules = :rules AND call = calls.id) ORDER BY calls.id LIMIT :page",
            {"last": last, "rules": self.rules, "page": _PAGE, "simulates": self._simulates},
        ).fetchall():
            from askagain.scoring.mentions import Matcher

            matcher = matcher or Matcher(self._brands)
            calls, texts, languages = zip(*rows, strict=True)
            found, last = matcher.find(texts, languages), calls[-1]
            named: list[set[Brand]] = [set() for _ in rows]
            for text, brand in zip(found.text.tolist(), found.brand.tolist(), strict=True):
                named[text].add(self._brands[brand])
            for call, text, brands in zip(calls, texts, named, strict=True):
                yield call, self._case(text, sorted(brands, key=lambda brand: brand.name)) if brands else None

    def _case(self, text: str, brands: Sequence[Brand]) -> Case:
        names, hashed = json.dumps([brand.name for brand in brands]), text_hash(text)
        return Case(text_hash(self.judge + hashed + names), judge_question(self._model, text, brands), hashed, names)
