"""When a model may be called next, and when to stop trying it. Times are `time.monotonic()`."""

import heapq
import random
from dataclasses import dataclass, field

from askagain.collecting.cells import Cell, OpenCells
from askagain.collecting.records import CallError, Model, Pace, Provider, Question, Trouble

# At one cell in one run, not counting those that a rate limit turned away.
_FREE_ATTEMPTS, _BILLED_ATTEMPTS = 8, 4
FIRST_DELAY = 0.25  # seconds; it doubles each time
LONGEST_WAIT = 300.0  # a provider that asks for more is left for the next run
LONGEST_BUSY = 65.0  # rate limits count by the minute
_LONGEST_DELAY = 10.0
_BUSY_ROUNDS = 10
_FAILED_ROUNDS, _FAILED_TRIALS = 7, 5
_FAILURES_BY_CHANCE = 3  # in a row; more say that the server is down
_INVALID_PROMPTS, _INVALID_CALLS = 3, 10  # before any reply; so many say that the settings are at fault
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


class Throttle:
    """The user's limits, for one model or for all of a provider's."""

    def __init__(self, limits: Model | Pace) -> None:
        self._most = limits.concurrency or float("inf")
        self._gap = 60 / limits.requests_per_minute if limits.requests_per_minute else 0.0
        self.in_flight, self.opens_at = 0, 0.0

    @property
    def is_full(self) -> bool:
        return self.in_flight >= self._most

    def start(self, now: float) -> None:
        self.in_flight, self.opens_at = self.in_flight + 1, now + self._gap


@dataclass(order=True, frozen=True)
class Attempt:
    due: float
    cell: Cell = field(compare=False)
    failures: int = field(default=0, compare=False)


class Lane:
    """One model's cells. `account` is shared by the models that have the same provider, server and key."""

    def __init__(self, model: Model, provider: Provider, account: Gate, shared: Throttle, cells: OpenCells) -> None:
        self.model, self.provider, self.account, self.gate = model, provider, account, Gate()
        self.done = self.failed = 0
        self._own, self._shared = Throttle(model), shared
        self.proven: set[bool] = set()  # whether it has replied with search, and without
        self._cells, self._answered = cells.of(model), cells.answered
        self._fresh = next(self._cells, None)
        self._retries: list[Attempt] = []
        self._failures_in_a_row, self._is_excused = 0, False
        self._invalid: dict[bool, list[str]] = {False: [], True: []}  # prompts, by whether they were to search

    @property
    def closed(self) -> str | None:
        return self.account.closed or self.gate.closed

    @property
    def has_work(self) -> bool:
        return bool(self._own.in_flight or self._fresh or self._retries) and not self.closed

    @property
    def is_on_trial(self) -> bool:
        """Other models wait for its first reply, unless that would starve them."""
        return not (self.proven or self._is_excused) and self.has_work

    def upcoming(self, now: float) -> tuple[float, Attempt] | None:
        """The next attempt and its earliest time, or None if only a call's end can change things."""
        is_full = self._own.is_full or self._shared.is_full or (self._own.in_flight and not self.proven)
        if self.closed or is_full or self.gate.is_probed or self.account.is_probed:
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
        holds = self.gate.opens_at, self.account.opens_at, self._own.opens_at, self._shared.opens_at
        return max(attempt.due, *holds), attempt

    def start(self, attempt: Attempt, now: float) -> None:
        if attempt.cell is self._fresh:
            self._fresh = next(self._cells, None)
        else:
            heapq.heappop(self._retries)
        self._own.start(now)
        self._shared.start(now)
        self.gate.is_probed, self.account.is_probed = self.gate.rounds > 0, self.account.rounds > 1

    def succeed(self, attempt: Attempt) -> None:
        self._end()
        self.proven.add(attempt.cell.question.search)
        self.done += 1
        self._failures_in_a_row = 0
        self.gate.rounds = self.account.rounds = 0

    def fail(self, attempt: Attempt, error: CallError, started: float, now: float) -> None:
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
        most = _BILLED_ATTEMPTS if error.billed else _FREE_ATTEMPTS
        if self.closed or error.trouble not in (Trouble.BUSY, Trouble.PASSING) or failures >= most:
            self.failed += 1
            return
        delay = 0.0 if error.trouble is Trouble.BUSY else backoff(failures)
        heapq.heappush(self._retries, Attempt(now + delay, attempt.cell, failures))

    def is_misconfigured(self, question: Question, error: CallError) -> bool:
        """Once such calls have been answered, the fault is in one prompt or one account, and other models go on."""
        if question.search in self.proven:
            return False
        # The cells that an earlier run left open may be just those whose prompts are turned away.
        if error.trouble is not Trouble.INVALID or (self.model.name, question.search) in self._answered:
            return error.trouble is Trouble.SETUP
        (prompts := self._invalid[question.search]).append(question.text)
        is_last = self._fresh is None and not self._own.in_flight
        return is_last or len(set(prompts)) >= _INVALID_PROMPTS or len(prompts) >= _INVALID_CALLS

    def _end(self) -> None:
        self._own.in_flight -= 1
        self._shared.in_flight -= 1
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
        if error.trouble in (Trouble.REJECTED, Trouble.INVALID):  # the server is up, and the next prompt may be welcome
            most *= 4
        if self.gate.rounds >= most or (self.gate.rounds > 2 and now - self.gate.first_round > _LONGEST_SILENCE):
            self.gate.closed = f"{self._failures_in_a_row:,} calls in a row failed ({error})"


def account_of(model: Model) -> tuple[str | None, ...]:
    """Two Python functions, or two simulated models, share nothing."""
    is_own = model.provider in ("python", "simulated")
    return model.provider, model.name if is_own else model.base_url, model.api_key_env
