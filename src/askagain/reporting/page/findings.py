"""What the analyses found, as the page takes it, and the parts that the page is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askagain.change.drift import LEARNING
from askagain.change.lead import Lead
from askagain.change.records import Alarm, Batch, Change, Check, Curve, Scope, Series
from askagain.planning.records import FamilyAdvice, NextLevel
from askagain.reporting.blocks import Table
from askagain.reporting.plan_sentences import PlanWriter
from askagain.reporting.vocabulary import Vocabulary
from askagain.scoring.audit import AuditResult
from askagain.variance.records import Component, Effect, Score

LEAST_PERIODS = LEARNING + 2  # for an alarm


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
    obstacles: Mapping[str, str]
    version: str
    seed: int

    def curves(self, kind: str) -> list[Curve]:
        return [curve for curve in self.thresholds.curves if curve.kind == kind] if self.thresholds else []


@dataclass(frozen=True)
class Answer:
    """One of the opening's four."""

    question: str
    headline: str
    text: str
    section: str
    supported: bool = True


@dataclass(frozen=True)
class Exhibit:
    """A chart, by its name, with what to say beside it and the figures behind it."""

    chart: str | None
    paragraphs: Sequence[str]
    tables: Sequence[Table] = ()
    terms: Sequence[tuple[str, str]] = ()  # each with its meaning


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    exhibits: Sequence[Exhibit] = ()
    wanted: Sequence[str] = ()  # what to collect, for what is missing
