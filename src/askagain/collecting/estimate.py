"""What a run would buy and cost, worked out without a write, a key or the network."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from askagain.collecting.batches import find_batch
from askagain.collecting.cells import find_question, keyed_questions, open_repeats
from askagain.collecting.collector import Providers
from askagain.collecting.editions import Editions
from askagain.collecting.judge import judge_question
from askagain.collecting.providers import costs
from askagain.collecting.records import Question
from askagain.collecting.spending import charged
from askagain.collecting.study import Study
from askagain.store_format import open_empty, open_to_read, unusable

_USUAL_ANSWER = "word " * 500


@dataclass(frozen=True)
class ModelEstimate:
    """The costs are those of the open calls, and None where a price is unknown."""

    model: str
    calls: int = 0
    open: int = 0
    usual_cost: float | None = 0.0
    most_cost: float | None = 0.0

    def adding(self, question: Question, calls: int, left: int) -> "ModelEstimate":
        usual, most = (costs.usual_cost(question), costs.most_cost(question)) if left else (0.0, 0.0)
        return ModelEstimate(
            self.model,
            self.calls + calls,
            self.open + left,
            None if usual is None or self.usual_cost is None else self.usual_cost + left * usual,
            None if most is None or self.most_cost is None else self.most_cost + left * most,
        )


@dataclass(frozen=True)
class Estimate:
    batch: str
    spent: float
    models: tuple[ModelEstimate, ...]
    judge: ModelEstimate | None  # as if every open answer were to name a brand
    notes: list[str]


def estimate(study: Study, providers: Providers, path: Path | None, batch: str | None) -> Estimate:
    if path is None or not path.exists():
        with closing(open_empty()) as connection:
            return _estimate(connection, study, providers, batch)
    try:
        with closing(open_to_read(path)) as connection:
            return _estimate(connection, study, providers, batch)
    except sqlite3.DatabaseError as error:
        raise unusable(path, error) from None


def _estimate(connection: sqlite3.Connection, study: Study, providers: Providers, name: str | None) -> Estimate:
    batch, models = find_batch(connection, name), {model.name: ModelEstimate(model.name) for model in study.models}
    for key, question in keyed_questions(study, providers.by_name):
        name = question.model.name
        left = len(open_repeats(connection, batch, find_question(connection, key), question.repeats))
        models[name] = models[name].adding(question, question.repeats, left)
    judge = None
    if study.judge and (docket := providers.docket(connection, study)):
        coming = sum(model.open for model in models.values())
        usual = judge_question(study.judge, _USUAL_ANSWER, study.brands)
        judge = ModelEstimate(study.judge.name).adding(usual, coming, coming)
        for question in docket.unjudged():
            judge = judge.adding(question, 1, 1)
    notes = Editions(connection, study, providers.by_name).notes
    return Estimate(batch.name, charged(connection, batch), tuple(models.values()), judge, notes)
