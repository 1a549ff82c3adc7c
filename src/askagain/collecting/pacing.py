"""When a model may be called next, and when to stop trying it. Times are `time.monotonic()`."""

import heapq
import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from askagain.collecting.cells import Cell
from askagain.collecting.records import CallError, Model, Provider, Trouble

ATTEMPTS = 4  # at one cell in one run, not counting those that a rate limit turned away
FIRST_DELAY = 0.25  # seconds; it doubles each time
LONGEST_WAIT = 300.0  # a provider that asks for more is left for the next run
LONGEST_BUSY = 90.0  # rate limits count by the minute
_LONGEST_DELAY = 30.0
_BUSY_ROUNDS = 10
_FAILED_ROUNDS, _FAILED_TRIALS = 7, 5
_FAILURES_BY_CHANCE = 3  # in a row; more say that the server is down
_LONGEST_SILENCE = 120.0
_SHORT_WAIT = 2.0


def backoff(failures: int) -> float:
    return min(FIRST_DELAY * 2.0 ** (failures - 1), _LONGEST_DELAY) * random.uniform(0.5, 1)


@dataclass
class Gate:
    """Calls that fail together are one round. While rounds fail, one call at a time looks whether it is over."""

    opens_at: float = 0.0
    rounds: int = 0
    first_round: float = 0.0
    last_round: float = 0.0
    is_probed: bool = False
    closed: str | None = None  # why, for the rest of the run

    def hold(self, until: float) -> None:
        self.opens_at = max(self.opens_at, until)

    def count_failure(self, started: float, now: float) -> bool:
        """Whether it began a round."""
        if started < self.last_round:
            return False
        self.first_round = self.first_round if self.rounds else now
        self.rounds, self.last_round, self.is_probed = self.rounds + 1, now, False
        return True


@dataclass(order=True, frozen=True)
class Attempt:
    due: float
    cell: Cell = field(compare=False)
    failures: int = field(default=0, compare=False)


class Lane:
    """One model's cells. `account` is shared by the models that have the same provider, server and key."""

    def __init__(self, model: Model, provider: Provider, account: Gate, cells: Iterator[Cell]) -> None:
        self.model, self.provider, self.account, self.gate = model, provider, account, Gate()
        self.in_flight = 0
        self.proven: set[bool] = set()  # whether it has replied with search, and without
        self._cells, self._fresh = cells, next(cells, None)
        self._retries: list[Attempt] = []
        self._failures_in_a_row, self._is_excused = 0, False

    @property
    def closed(self) -> str | None:
        return self.account.closed or self.gate.closed

    @property
    def is_on_trial(self) -> bool:
        """Other models wait for its first reply, unless that would starve them."""
        has_work = self.in_flight or self._fresh or self._retries
        return bool(has_work) and not (self.proven or self._is_excused or self.closed)

    def upcoming(self, now: float) -> tuple[float, Attempt] | None:
        """The next attempt and its earliest time, or None if only a call's end can change things."""
        most = (self.model.concurrency or float("inf")) if self.proven else 1
        if self.closed or self.in_flight >= most or self.gate.is_probed or self.account.is_probed:
            return None
        if self.account.opens_at > now + _SHORT_WAIT:
            self._is_excused = True
        # A failing server is probed with new cells, since the fault may be in the old ones.
        if self._retries and (self._fresh is None or (self._retries[0].due <= now and not self.gate.rounds)):
            attempt = self._retries[0]
        elif self._fresh is not None:
            attempt = Attempt(0.0, self._fresh)
        else:
            return None
        return max(attempt.due, self.gate.opens_at, self.account.opens_at), attempt

    def start(self, attempt: Attempt, now: float) -> None:
        if attempt.cell is self._fresh:
            self._fresh = next(self._cells, None)
        else:
            heapq.heappop(self._retries)
        self.in_flight += 1
        self.gate.is_probed, self.account.is_probed = self.gate.rounds > 0, self.account.rounds > 1
        if self.model.requests_per_minute:
            self.gate.hold(now + 60 / self.model.requests_per_minute)

    def succeed(self, attempt: Attempt) -> None:
        self._end()
        self.proven.add(attempt.cell.question.search)
        self._failures_in_a_row = 0
        self.gate.rounds = self.account.rounds = 0

    def fail(self, attempt: Attempt, error: CallError, started: float, now: float) -> bool:
        """Whether the cell will be tried again in this run."""
        self._end()
        if error.trouble is Trouble.NO_CREDIT:
            self.account.closed = f"out of credit ({error})"
        elif (error.wait or 0) > LONGEST_WAIT:
            self.account.closed = f"asked to wait {error.wait:,.0f} seconds ({error})"
        elif error.trouble is Trouble.BUSY:
            self._slow_down(error, started, now)
        else:
            self._doubt(error, started, now)
        if error.wait:
            self.account.hold(now + error.wait)
        failures = attempt.failures + (error.trouble is not Trouble.BUSY)
        if self.closed or error.trouble not in (Trouble.BUSY, Trouble.PASSING) or failures >= ATTEMPTS:
            return False
        delay = 0.0 if error.trouble is Trouble.BUSY else backoff(failures)
        heapq.heappush(self._retries, Attempt(now + delay, attempt.cell, failures))
        return True

    def _end(self) -> None:
        self.in_flight -= 1
        self.gate.is_probed = self.account.is_probed = False

    def _slow_down(self, error: CallError, started: float, now: float) -> None:
        if not self.account.count_failure(started, now):
            return
        rounds = self.account.rounds
        if error.wait is None:
            self.account.hold(now + backoff(rounds))
        elif rounds > 2:  # the provider's wait is the one to go by, but a tiny one that keeps proving wrong is not
            self.account.hold(now + min(backoff(rounds - 2), _SHORT_WAIT / 2))
        self._is_excused |= rounds > 2
        if rounds >= _BUSY_ROUNDS and now - self.account.first_round > LONGEST_BUSY:
            self.account.closed = f"still busy after {rounds:,} waits ({error})"

    def _doubt(self, error: CallError, started: float, now: float) -> None:
        self._failures_in_a_row += 1
        if self.proven and self._failures_in_a_row <= _FAILURES_BY_CHANCE:
            return
        if not self.gate.count_failure(started, now):
            return
        if error.trouble is Trouble.PASSING:
            self.gate.hold(now + backoff(self.gate.rounds))
        self._is_excused |= self.gate.rounds > 1 and now - self.gate.first_round > _SHORT_WAIT
        most = _FAILED_ROUNDS if self.proven else _FAILED_TRIALS
        if error.trouble is Trouble.REJECTED:  # the server is up, and the next prompt may be welcome
            most *= 4
        if self.gate.rounds >= most or (self.gate.rounds > 2 and now - self.gate.first_round > _LONGEST_SILENCE):
            self.gate.closed = f"{self._failures_in_a_row:,} calls in a row failed ({error})"


def account_of(model: Model) -> tuple[str | None, ...]:
    """Two Python functions, or two simulated models, share nothing."""
    is_own = model.provider in ("python", "simulated")
    return model.provider, model.name if is_own else model.base_url, model.api_key_env
