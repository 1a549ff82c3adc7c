"""One run of a study against its store: recover, buy the open answers, then the open verdicts."""

import asyncio
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from askagain import progress
from askagain.collecting.background import run_in_background
from askagain.collecting.batches import enter_batch, find_batch
from askagain.collecting.cells import OpenCells, open_cells
from askagain.collecting.editions import Editions
from askagain.collecting.judge import PROMPT_ID
from askagain.collecting.judge_cells import Docket
from askagain.collecting.pacing import Gate, Lane, Throttle, account_of
from askagain.collecting.providers import check, check_key, open_provider
from askagain.collecting.records import Model, Pace, Provider, Question
from askagain.collecting.recovery import parse_stored_replies, price_unpriced_calls
from askagain.collecting.runner import Runner
from askagain.collecting.spending import Purse, charged, require_prices
from askagain.collecting.store import Store
from askagain.collecting.study import Study
from askagain.collecting.study_schema import PROVIDERS
from askagain.collecting.tally import JudgeTally, ModelTally, tally

INTERRUPTED = "interrupted"


class Providers:
    """Opening one needs no key, no SDK and no network."""

    def __init__(self, study: Study, release: str) -> None:
        self._release = release
        for question in ways_of_asking(study, study.models):
            check(question)
        self.by_name = {model.name: open_provider(model, study.brands) for model in study.models}
        self.judge = open_provider(study.judge, study.brands) if study.judge else None

    def docket(self, connection: sqlite3.Connection, study: Study) -> Docket | None:
        return Docket(connection, study.judge, self.judge, study, self._release) if study.judge and self.judge else None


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


class _Stage(NamedTuple):
    work: str
    lanes: list[Lane]
    total: int
    began: float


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
        self._throttles = {name: Throttle(study.paces.get(name, Pace())) for name in PROVIDERS}
        self.was_interrupted = False
        self._lanes: list[Lane] = []
        self._judge_lanes: list[Lane] = []
        self._stage: _Stage | None = None

    def run(self, seed: int) -> None:
        study, providers = self._study, self._providers
        cells = open_cells(self._store.connection, study, providers.by_name, self.editions, self.batch, seed)
        if models := [model for model in study.models if model.name in cells.counts]:
            check_before_spending(study, models, self.purse.cap)
        self._lanes = [self._lane(model, providers.by_name[model.name], cells) for model in models]

        async def buy() -> None:
            try:
                self._stage = _Stage("Collecting", self._lanes, sum(cells.counts.values()), time.monotonic())
                await self._try_judge(seed)
                await self.runner.run(self._lanes)
                if total := self._call_judge(seed):
                    self._stage = _Stage("Judging", self._judge_lanes, total, time.monotonic())
                    await self.runner.run(self._judge_lanes)
            finally:
                opened = [*providers.by_name.values(), *filter(None, [providers.judge])]
                await asyncio.gather(*(provider.close() for provider in opened), return_exceptions=True)

        self.was_interrupted = run_in_background(buy, self._report, self._wind_down)

    async def _try_judge(self, seed: int) -> None:
        """On the first answer that names a brand, so that a wrong judge stops the run before the bulk is spent."""
        enough = len(self._lanes)
        while self._docket and enough and not self.runner.stopped:
            await self.runner.run(self._lanes, enough)
            if self._call_judge(seed):
                await self.runner.run(self._judge_lanes, 1)
                return
            enough = sum(lane.done for lane in self._lanes) if any(lane.has_work for lane in self._lanes) else 0

    def _call_judge(self, seed: int) -> int:
        """Gives the judge a lane with the verdicts that are open now, and counts them."""
        judge, provider = self._study.judge, self._providers.judge
        if not (self._docket and judge and provider) or self.runner.stopped:
            return 0
        cells = self._docket.open_cells(self.batch, seed)
        if cells.counts:
            check_before_spending(self._study, [], self.purse.cap)
        self._judge_lanes = [self._lane(judge, provider, cells)]
        return sum(cells.counts.values())

    def _lane(self, model: Model, provider: Provider, cells: OpenCells) -> Lane:
        return Lane(model, provider, self._accounts[account_of(model)], self._throttles[model.provider], cells)

    def _report(self) -> None:
        if (stage := self._stage) and stage.total:
            done, failed = sum(lane.done for lane in stage.lanes), sum(lane.failed for lane in stage.lanes)
            left = (time.monotonic() - stage.began) * (stage.total - done - failed) / done if done else None
            progress.report(stage.work, done, stage.total, _standing(failed, self.purse, left))

    def _wind_down(self) -> None:
        self.runner.stop(INTERRUPTED)
        self._say("Stopping: saving the calls in flight. Ctrl-C again leaves at once, and loses them.")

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
