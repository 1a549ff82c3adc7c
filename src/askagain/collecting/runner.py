"""Buys open cells: the one layer that starts, limits and retries calls."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf

from askagain.collecting.batches import Batch
from askagain.collecting.pacing import Attempt, Lane
from askagain.collecting.providers import parse
from askagain.collecting.records import Call, CallError, Status, Trouble
from askagain.collecting.spending import Purse, cost_of
from askagain.collecting.store import Store
from askagain.errors import AskAgainError

_SECONDS_BETWEEN_SAVES = 0.5
_NOTICEABLE_WAIT = 3.0


class Runner:
    def __init__(
        self, store: Store, batch: Batch, purse: Purse, concurrency: int, say: Callable[[str], None], patience: float
    ) -> None:
        """`patience` is the seconds for which to hold a reply that the disk will not take."""
        self._store, self._batch, self._purse = store, batch, purse
        self._concurrency, self._say, self._patience = concurrency, say, patience
        self.done = self.unsaved = 0
        self.stopped: str | None = None  # why no more calls start
        self._error: BaseException | None = None
        self._disk_failed = False
        self._told: set[str] = set()  # the models that the user knows to be waited for

    def stop(self, reason: str) -> None:
        """From any thread."""
        self.stopped = self.stopped or reason

    async def run(self, lanes: Sequence[Lane], enough: float = inf) -> None:
        """No call starts after `enough` replies. The lanes can then be run again."""
        self._goal = self.done + enough
        self._tasks: set[asyncio.Task[None]] = set()
        self._call_ended = asyncio.Event()
        while (delay := self._start_calls(lanes)) is not None or self._tasks:
            self._call_ended.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(delay or 0.2, 0.2)):  # never long, so as to notice `stop`
                    await self._call_ended.wait()
        if self._error is not None:
            raise self._error

    def _start_calls(self, lanes: Sequence[Lane]) -> float | None:
        """Starts all that may start. Returns the seconds until another may, if that is only a matter of time."""
        while not self.stopped and self.done < self._goal and len(self._tasks) < self._concurrency:
            now = time.monotonic()
            upcoming = [(lane, *found) for lane in lanes if (found := lane.upcoming(now))]
            if any(lane.is_on_trial for lane in lanes):
                upcoming = [one for one in upcoming if not one[0].proven]
            ready = [(lane, attempt) for lane, due, attempt in upcoming if due <= now]
            if not ready:
                return min((due - now for _, due, _ in upcoming), default=None)
            # Strictly in turn: if a quick or a cheap model went ahead, the time of day would go with the model.
            lane, attempt = min(ready, key=lambda one: one[1].cell.turn)
            if self._purse.allows(most := self._purse.most_cost(attempt.cell.question)):
                self._start(lane, attempt, most, now)
            elif self._tasks:  # some of what is set aside for them may come back
                return None
            else:
                lane.gate.closed = f"the next call could cost ${most or 0:#.3g}, and pass the cap"
        return None

    def _start(self, lane: Lane, attempt: Attempt, reserved: float | None, now: float) -> None:
        try:
            call = self._store.record_sending(self._batch.id, attempt.cell.question_id, attempt.cell.repeat, reserved)
            lane.start(attempt, now)
        except sqlite3.OperationalError as error:
            self._stop_for_disk(error)
            return
        self._purse.reserve(reserved)
        task = asyncio.create_task(self._buy(lane, attempt, call, reserved, now))
        self._tasks.add(task)
        task.add_done_callback(self._after)

    def _after(self, task: "asyncio.Task[None]") -> None:
        self._tasks.discard(task)
        self._call_ended.set()
        if not task.cancelled() and (error := task.exception()):
            self._fail_run(error)

    def _fail_run(self, error: BaseException) -> None:
        """The error waits until the calls in flight are saved."""
        self._error = self._error or error
        self.stop(str(error))

    async def _buy(self, lane: Lane, attempt: Attempt, call: int, reserved: float | None, started: float) -> None:
        model, cell = lane.model, attempt.cell
        try:
            raw = await lane.provider.send(Call(cell.question, cell.repeat, self._batch.name))
        except CallError as error:
            self._purse.settle(model, reserved, None if error.billed else 0.0)
            self._count_failure(lane, attempt, error, started)
            await self._save(self._store.record_failure, call, error)
            return
        if not await self._save(self._store.record_raw, call, raw):
            self.unsaved += 1
            return
        reply = parse(model.provider, raw)
        self._purse.settle(model, reserved, cost := cost_of(model, reply))
        await self._save(self._store.record_reply, call, reply, cost)
        if reply.status is Status.ERROR:
            unusable = CallError(Trouble.PASSING, reply.detail or "an unusable reply", billed=True)
            self._count_failure(lane, attempt, unusable, started)
        else:
            lane.succeed(attempt)
            self.done += 1

    def _count_failure(self, lane: Lane, attempt: Attempt, error: CallError, started: float) -> None:
        lane.fail(attempt, error, started, now := time.monotonic())
        if not lane.closed and lane.account.opens_at - now > _NOTICEABLE_WAIT and lane.model.name not in self._told:
            self._told.add(lane.model.name)
            self._say(f"Waiting for {lane.model.name}, and trying again ({error}).")
        if lane.is_misconfigured(attempt.cell.question, error):
            self._fail_run(
                AskAgainError(
                    f"The model {lane.model.name} cannot be asked: {str(error).rstrip('.')}. "
                    "Correct the study or the key and run again. Every answer so far is kept."
                )
            )

    async def _save(self, write: Callable[..., None], *values: object) -> bool:
        deadline = time.monotonic() + self._patience
        while True:
            try:
                write(*values)
                return True
            except sqlite3.OperationalError as error:
                self._stop_for_disk(error)
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)
            self._store.make_room()

    def _stop_for_disk(self, error: sqlite3.Error) -> None:
        self.stop(reason := f"the store cannot be written ({error}); the disk may be full")
        if not self._disk_failed:
            self._disk_failed = True
            how_long = "until Ctrl-C" if self._patience == inf else f"for {self._patience:g} seconds"
            self._say(f"Stopped buying: {reason}. Free some space: saving what has arrived is tried {how_long}.")
