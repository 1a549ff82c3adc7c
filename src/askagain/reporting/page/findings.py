"""What the analyses found, as the page takes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askagain.change.drift import LEARNING
from askagain.change.independence import IDENTICAL
from askagain.change.lead import Lead
from askagain.change.records import Alarm, Batch, Change, Check, Curve, Scope, Series
from askagain.planning.records import FamilyAdvice, NextLevel
from askagain.reporting.plan_sentences import PlanWriter
from askagain.reporting.vocabulary import Vocabulary
from askagain.scoring.audit import AuditResult
from askagain.variance.records import Component, Effect, Score

LEAST_PERIODS = LEARNING + 2  # for an alarm
_FEW_COPIES = 0.02  # of the answers


def are_independent(checks: Sequence[Check]) -> bool:
    return all(check.passed or (check.name == IDENTICAL and check.value < _FEW_COPIES) for check in checks)


@dataclass(frozen=True)
class Checked:
    """The sensitivity check."""

    fits: Sequence[FamilyAdvice]
    verdict: str
    channel_verdict: str | None


@dataclass(frozen=True)
class Standing:
    words: Vocabulary
    description: str
    scores: Sequence[Score]  # for a single object, its own
    leads: Sequence[Lead]
    effects: Sequence[Effect]
    components: Sequence[Component]
    converged: bool
    sensitivity: Checked | None


@dataclass(frozen=True)
class Budget:
    writer: PlanWriter
    steps: Sequence[NextLevel]


@dataclass(frozen=True)
class Movement:
    before: Batch
    after: Batch
    changes: Sequence[Change]
    tested: int
    version_changes: Sequence[str]


@dataclass(frozen=True)
class History:
    period: str
    periods: Sequence[str]
    horizon: int
    series: Sequence[Series]
    alarms: Sequence[Alarm]
    panel_changes: Sequence[str]

    @property
    def can_alarm(self) -> bool:
        return bool(self.alarms) or (
            len(self.periods) >= LEAST_PERIODS and any(each.drift_sd is not None for each in self.series)
        )


@dataclass(frozen=True)
class Findings:
    """A part is None where the data cannot support it. `obstacles` has the reader's message, by part, if it had one."""

    title: str
    source: str | None  # the file's name, without its folder
    answers: int  # behind the standing and the thresholds
    dates: str | None  # of those
    latest_round: bool  # whether those are only the latest of several rounds
    standing: Standing | None
    budget: Budget | None
    thresholds: Scope | None
    sizes: Sequence[int]
    checks: Sequence[Check]
    movement: Movement | None
    history: History | None
    failed: Mapping[str, int] | None  # answers by status, where the raw ones were read
    audit: AuditResult | None
    notes: Sequence[str]
    cautions: Sequence[str]
    obstacles: Mapping[str, str]
    version: str
    seed: int

    def curves(self, kind: str) -> list[Curve]:
        return [curve for curve in self.thresholds.curves if curve.kind == kind] if self.thresholds else []
