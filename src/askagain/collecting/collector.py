"""One run of a study against its store: recover, buy the open answers, then the open verdicts."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from askagain import progress
from askagain.collecting.background import run_in_background
from askagain.collecting.batches import enter_batch, find_batch
from askagain.collecting.cells import OpenCells, open_cells
from askagain.collecting.editions import Editions
from askagain.collecting.judge import PROMPT_ID
from askagain.collecting.judge_cells import Docket
from askagain.collecting.pacing import Gate, Lane, account_of
from askagain.collecting.providers import check, check_key, open_provider
from askagain.collecting.records import Model, Provider, Question
from askagain.collecting.recovery import parse_stored_replies, price_unpriced_calls
from askagain.collecting.runner import Runner
from askagain.collecting.spending import Purse, charged, require_prices
from askagain.collecting.store import Store
from askagain.collecting.study import Study
from askagain.collecting.tally import JudgeTally, ModelTally, tally

INTERRUPTED = "interrupted"


class Providers:
    """Opening one needs no key, no SDK and no network."""

    def __init__(self, study: Study) -> None:
        for question in ways_of_asking(study, study.models):
            check(question)
        self.by_name = {model.name: open_provider(model, study.brands) for model in study.models}
        self.judge = open_provider(study.judge, study.brands) if study.judge else None

    def docket(self, connection: sqlite3.Connection, study: Study) -> Docket | None:
        return Docket(connection, study.judge, self.judge, study) if study.judge and self.judge else None


def ways_of_asking(study: Study, models: Sequence[Model]) -> list[Question]:
    """A question for each way in which these models are asked."""
    ways = [(one.model, search, one.country) for one in study.respondents for search in one.searches]
    ways += [(study.judge, False, None)] if study.judge else []
    return [Question(m, PROMPT_ID, "?", search=search, country=country) for m, search, country in ways if m in models]


def check_before_spending(study: Study, models: Iterable[Model], cap: float | None) -> None:
    needed = [*models, *([study.judge] if study.judge else [])]
    for model in needed:
        check_key(model)
    if cap is not None:
        require_prices(ways_of_asking(study, needed))


class Collector:
    def __init__(
        self,
        store: Store,
        study: Study,
        providers: Providers,
        batch: str | None,
        cap: float | None,
        say: Callable[[str], None],
        patience: float,
    ) -> None:
        self._store, self._study, self._providers, self._say = store, study, providers, say
        connection = store.connection
        self.lost = store.give_up_lost_calls()
        parse_stored_replies(store, study)
        found, self._docket = find_batch(connection, batch), providers.docket(connection, study)
        if not found.id:
            check_before_spending(study, study.models, cap)
        self.batch = enter_batch(connection, found, study, self._docket.judge if self._docket else None)
        if cap is not None:
            price_unpriced_calls(store, study, self.batch)
        self.editions = Editions(connection, study, providers.by_name)
        self.purse = Purse(cap, charged(connection, self.batch))
        self.runner = Runner(store, self.batch, self.purse, study.concurrency, say, patience)
        self._accounts = defaultdict[object, Gate](Gate)
        self.was_interrupted = False
        self._lanes: list[Lane] = []
        self._judge_lanes: list[Lane] = []

    def run(self, seed: int) -> None:
        study, connection = self._study, self._store.connection
        cells = open_cells(connection, study, self._providers.by_name, self.editions, self.batch, seed)
        if models := [model for model in study.models if model.name in cells.counts]:
            check_before_spending(study, models, self.purse.cap)
            self._lanes = self._buy("Collecting", cells, models, self._providers.by_name)
        if self._docket and study.judge and self._providers.judge and not self.runner.stopped:
            cells = self._docket.open_cells(self.batch, seed)
            if cells.counts:
                check_before_spending(study, [], self.purse.cap)
                self._judge_lanes = self._buy(
                    "Judging", cells, [study.judge], {study.judge.name: self._providers.judge}
                )

    def _buy(self, work: str, cells: OpenCells, models: list[Model], providers: Mapping[str, Provider]) -> list[Lane]:
        lanes = [Lane(m, providers[m.name], self._accounts[account_of(m)], cells.of(m)) for m in models]
        runner, total, began = self.runner, sum(cells.counts.values()), time.monotonic()
        done_before, failed_before = runner.done, runner.failed

        async def buy() -> None:
            try:
                await runner.run(lanes)
            finally:
                await asyncio.gather(*(lane.provider.close() for lane in lanes), return_exceptions=True)

        def report() -> None:
            done, failed = runner.done - done_before, runner.failed - failed_before
            left = (time.monotonic() - began) * (total - done - failed) / done if done else None
            progress.report(work, done, total, _standing(failed, self.purse, left))

        def wind_down() -> None:
            runner.stop(INTERRUPTED)
            self._say("Stopping: saving the calls in flight. Ctrl-C again leaves at once, and loses them.")

        self.was_interrupted = run_in_background(buy, report, wind_down)
        return lanes

    def tallies(self) -> tuple[tuple[ModelTally, ...], float | None]:
        stopped = {lane.model.name: lane.closed for lane in self._lanes}
        return tally(self._store.connection, self._study, self.batch, stopped)

    def judge_tally(self) -> JudgeTally | None:
        if self._docket is None or self._study.judge is None:
            return None
        stopped = next((lane.closed for lane in self._judge_lanes), None)
        return JudgeTally(self._study.judge.name, *self._docket.counts(), stopped)


def _standing(failed: int, purse: Purse, seconds_left: float | None) -> str:
    money = f"${purse.spent:,.2f}" + ("" if purse.cap is None else f" of ${purse.cap:,.2f}")
    parts = [f"{failed:,} failed", f"{money} spent" + " and some of unknown price" * purse.has_unknown]
    if seconds_left is not None:
        minutes, seconds = divmod(round(seconds_left), 60)
        parts.append(f"{minutes // 60}:{minutes % 60:02}:{seconds:02} left")
    return ", ".join(parts)
