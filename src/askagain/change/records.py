"""What `threshold`, `compare` and `monitor` find. Shares and their differences are proportions, not points."""

from collections.abc import Mapping
from dataclasses import dataclass

Group = Mapping[str, str]  # the value of each `by` column; empty for the whole table


@dataclass(frozen=True)
class Batch:
    """One side of a comparison: the answers that were compared, and what only this side has."""

    name: str
    answers: int
    only_cells: int
    only_answers: int  # in those cells
    only_levels: Mapping[str, list[str]]  # by facet
    only_brands: tuple[str, ...]


@dataclass(frozen=True)
class Driver:
    """A prompt, its own levels, and its part of the whole difference."""

    prompt: str
    before: float
    after: float
    contribution: float


@dataclass(frozen=True)
class Change:
    """`lower` and `upper` are 95% limits for these prompts, with no correction for the other rows."""

    subject: str
    metric: str
    before: float
    after: float
    difference: float
    lower: float
    upper: float
    p_value: float
    p_adjusted: float
    changed: bool
    verdict: str
    kind: str  # "brand", "domain" or "url"
    group: Group
    testable: bool  # false if no split of these answers could have been significant
    detectable: float | None  # the smallest difference that would count as changed; None if none would
    similar_lower: float | None  # the limits for prompts like these; None with one prompt
    similar_upper: float | None
    answers_before: int
    answers_after: int
    drivers: tuple[Driver, ...]


@dataclass(frozen=True)
class Alarm:
    """`before` is the baseline and `after` the level since the onset, as estimated when the alarm fired."""

    subject: str
    metric: str
    period: str
    since: str
    before: float
    after: float
    difference: float
    lower: float
    upper: float
    kind: str
    group: Group
    version_changes: tuple[str, ...]


@dataclass(frozen=True)
class Reading:
    """One period of one series, against its baseline on the prompts that both have."""

    period: str
    value: float
    answers: int
    difference: float | None
    status: str


@dataclass(frozen=True)
class Series:
    subject: str
    metric: str
    kind: str
    group: Group
    baseline: float  # the mean of all answers since the last alarm
    trend: float | None  # how far a significant straight line has moved in that time
    sampling_sd: float | None  # of one period
    drift_sd: float | None
    autocorrelation: float | None  # of the drift, from one period to the next
    history: tuple[Reading, ...]


@dataclass(frozen=True)
class Curve:
    """The threshold for one subject: at the runs that the data has, and at each of the result's sizes."""

    subject: str
    metric: str
    kind: str
    level: float
    threshold: float
    curve: tuple[float, ...]
    detectable: float | None  # the change that `compare` would find with the power asked for
    runs_needed: int | None  # in each cell, for it to find the change asked about
    tier: str | None  # of a source: "head", "middle" or "long tail"
    measurable: bool  # whether `threshold` is below `level`
    measurable_from: int | None  # the size from which it is


@dataclass(frozen=True)
class RankStability:
    """Spearman's correlation between the brands' orders in two samples, at each of the result's sizes."""

    median: tuple[float, ...]
    lower: tuple[float, ...]  # the 5% point
    runs_needed: int | None  # the size from which the median is at least 0.9


@dataclass(frozen=True)
class Scope:
    """One cell, or several taken together. Sizes are runs in each cell."""

    group: Group
    cells: int
    runs: float  # a cell's mean
    curves: tuple[Curve, ...]
    rank_stability: RankStability | None


@dataclass(frozen=True)
class Check:
    """`expected` is the statistic's mean if the answers are independent."""

    name: str
    value: float
    expected: float
    p_value: float | None
    passed: bool
