"""The results of `collect`."""

from dataclasses import dataclass
from typing import Any

from askagain.api.serialise import as_json
from askagain.collecting.estimate import ModelEstimate
from askagain.collecting.tally import JudgeTally, ModelTally
from askagain.reporting import collection as report
from askagain.reporting.blocks import Block, Result


@dataclass(frozen=True, repr=False)
class Collection(Result):
    """How the batch stands after a run. The other commands take it as they take its store."""

    store: str
    batch: str
    bought: int  # replies in this run, the judge's included
    spent: float | None  # on the batch, in dollars; None if some price is unknown
    cap: float | None
    models: tuple[ModelTally, ...]
    judge: JudgeTally | None
    stopped: str | None  # why the whole run ended early
    notes: tuple[str, ...]

    @property
    def calls(self) -> int:
        return sum(model.calls for model in self.models)

    @property
    def open(self) -> int:
        return sum(model.open for model in self.models)

    @property
    def complete(self) -> bool:
        # A run that was stopped has not shown its last answers to the judge.
        return not self.open and not (self.judge and (self.judge.open or self.stopped))

    def to_dict(self) -> dict[str, Any]:
        totals = {"complete": self.complete, "calls": self.calls, "open": self.open}
        return {**totals, **as_json(self), "judge": as_json(self.judge)}

    def blocks(self) -> list[Block]:
        return [
            report.headline(self.batch, self.store, self.calls, self.open, self.bought, self.spent, self.cap),
            report.tally_table(self.models),
            *report.judge_sentences(self.judge),
            *report.open_reasons(self.models, self.judge, self.stopped),
            report.next_step(self.complete, self.bought, self.cap),
        ]

    def __fspath__(self) -> str:
        return self.store


@dataclass(frozen=True, repr=False)
class DryRun(Result):
    batch: str
    spent: float  # on the batch so far
    cap: float | None
    models: tuple[ModelEstimate, ...]
    judge: ModelEstimate | None
    detectable_change: str
    notes: tuple[str, ...]

    @property
    def calls(self) -> int:
        return sum(model.calls for model in self.models)

    @property
    def open(self) -> int:
        return sum(model.open for model in self.models)

    @property
    def usual_cost(self) -> float | None:
        return _total([part.usual_cost for part in self._parts])

    @property
    def most_cost(self) -> float | None:
        return _total([part.most_cost for part in self._parts])

    @property
    def _parts(self) -> list[ModelEstimate]:
        return [*self.models, *filter(None, [self.judge])]

    def to_dict(self) -> dict[str, Any]:
        totals = {"calls": self.calls, "open": self.open, "usual_cost": self.usual_cost, "most_cost": self.most_cost}
        return {**totals, **as_json(self), "judge": as_json(self.judge)}

    def blocks(self) -> list[Block]:
        dearest = max(((part.most_cost or 0) / part.open for part in self._parts if part.open), default=0.0)
        return [
            report.dry_headline(self.batch, self.calls, self.open, self.judge),
            report.estimate_table(self.models, self.judge),
            report.cost_sentences(self.usual_cost, self.most_cost, dearest, self.spent, self.cap),
            self.detectable_change,
        ]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, raised again once the calls in flight are saved."""

    def __init__(self, result: Collection) -> None:
        super().__init__()
        self.result = result


def _total(amounts: list[float | None]) -> float | None:
    return None if None in amounts else sum(filter(None, amounts), 0.0)
