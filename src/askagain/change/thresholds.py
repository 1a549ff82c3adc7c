"""Threshold curves from data: for one cell the paper's bootstrap, and for several the test that `compare` makes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from askagain.change import binomial
from askagain.change.contrast import noise_limit, spread
from askagain.change.intervals import Z
from askagain.change.measures import Layout, Measure, Sums
from askagain.change.metrics import measures_of
from askagain.change.observations import (
    CITATION_SHARE,
    VISIBILITY,
    Floats,
    Ints,
    Numbers,
    Observations,
    members_of,
    quotient,
    size_of,
)
from askagain.change.records import RankStability
from askagain.change.resampling import in_threads
from askagain.change.source_bootstrap import bootstrap_sources
from askagain.change.stability import first_lasting, rank_stability

SIZES = (1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 90, 100, 125, 150, 175, 200, 250, 300, 400, 500, 600)
HEAD, LONG_TAIL = 0.01, 0.001  # citation shares
TIERS = ("long tail", "middle", "head")


@dataclass(frozen=True)
class Request:
    sizes: Sequence[int]
    runs: int | None  # in each cell; None for the runs that the data has
    change: float | None
    power: float
    draws: int
    seed: int
    cluster: str | None = None  # its address, since the curves are computed when first used


@dataclass(frozen=True)
class Curves:
    """One metric, with an element for each series. NaN says that no difference would be enough."""

    measure: Measure
    level: Floats
    threshold: Floats
    curve: Floats  # (series, sizes)
    detectable: Floats  # with the power asked for
    runs_needed: Floats

    @property
    def tiers(self) -> Numbers:
        return np.array(TIERS)[np.searchsorted([LONG_TAIL, HEAD], self.level, side="right")]

    def measurable_from(self, sizes: Sequence[int]) -> Floats:
        return first_lasting(self.curve < self.level[:, None], sizes)


class _Noise:
    """The variance of the difference between two batches with the same cells."""

    def __init__(self, measure: Measure) -> None:
        layout, (sums,) = measure.layout, measure.sums(1)
        self.cells = layout.over_strata((sums.n > 0) * 1.0)
        x, self.volume = layout.over_pairs(sums.x), layout.over_strata(sums.c)
        self.level, self.answers = quotient(x, self.volume), layout.over_strata(sums.n)
        self.size = np.maximum(quotient(layout.over_pairs(sums.xx), x), 1)
        self.volume_of_run = layout.over_strata(quotient(sums.c, sums.n))
        # Cells with one run are taken to be as noisy as the others, or, if there are none, as all answers together.
        pooled = _pooled_variance(layout, sums, self.level)

        def mean_variance(weights: Floats) -> Floats:
            known = layout.over_strata(weights * (sums.n > 1))
            variance = np.where(known > 0, quotient(spread(layout, sums, weights, self.level), known), pooled)
            # What never varied in these answers may in the next: take it that one of them did.
            return np.fmax(variance, quotient(self.size**2, self.answers + 2))

        self.of_run = mean_variance(np.ones(len(sums.n))) * self.cells
        self.of_data = mean_variance(sums.n) * self.answers
        self.is_visibility = measure.metric == VISIBILITY

    def limit(self, runs: Floats | int | None, z: float, change: Floats | float = 0.0) -> Floats:
        """A real `change` towards 50%, which is the harder way, makes the second batch noisier."""
        near = np.minimum(self.level, 1 - self.level)
        middle = np.minimum(near + change / 2, 0.5)
        growth = np.maximum(quotient(middle * (1 - middle), near * (1 - near)), 1)
        if runs is None:
            runs, variance, volume = self.answers / self.cells, self.of_data, self.volume
        else:
            variance, volume = runs * self.of_run, runs * self.volume_of_run
        event, runs = quotient(self.size, volume), np.ones(len(volume)) * (runs if self.is_visibility else 1)
        return noise_limit(quotient(2 * variance * growth, volume**2), event, event, runs, z)

    def detectable(self, runs: int | None, z: float) -> Floats:
        change = self.limit(runs, z)
        for _ in range(8):
            change = self.limit(runs, z, change)
        return np.where(change > np.maximum(self.level, 1 - self.level), np.nan, change)

    def runs_for(self, change: float, z: float) -> Floats:
        low, high = np.zeros(len(self.level)), np.full(len(self.level), float(2**30))
        while (high - low > 1).any():
            middle = np.ceil((low + high) / 2)
            enough = self.limit(middle, z, change) <= change
            low, high = np.where(enough, low, middle), np.where(enough, middle, high)
        return high


def _pooled_variance(layout: Layout, sums: Sums, ratio: Floats) -> Floats:
    series = np.arange(len(ratio))
    whole = Layout(series, series, series, series, series, series, series)
    merged = Sums(*map(layout.over_strata, sums[:3]), *map(layout.over_pairs, sums[3:]))
    return spread(whole, merged, np.ones(len(ratio)), ratio)


def threshold_curves(seen: Observations, request: Request, groups: int) -> list[Curves]:
    """Of the brands in every group, and of the sources in this many, from the first."""
    found, cited = [], {}
    for kind, each in seen.cited.items():
        cited[kind] = replace(each, source=np.where(seen.group[seen.cell[each.answer]] < groups, each.source, -1))
    for measure in measures_of(replace(seen, cited=cited), (VISIBILITY, CITATION_SHARE)):
        noise, sure = _Noise(measure), Z + float(ndtri(request.power))
        curve = np.array([noise.limit(runs, Z) for runs in (*request.sizes, request.runs)]).T
        needed = np.full(len(curve), np.nan) if request.change is None else noise.runs_for(request.change, sure)
        detectable = noise.detectable(request.runs, sure)
        curve = np.minimum(curve, 1)
        alone = np.flatnonzero((noise.cells == 1) & (noise.answers > 1))
        if measure.metric == VISIBILITY and len(alone):
            curve[alone] = _exact_curves(noise.level[alone], noise.answers[alone], request)
        found.append((Curves(measure, noise.level, curve[:, -1], curve[:, :-1], detectable, needed), curve, alone))
    sources = [each for each in found if each[0].measure.metric == CITATION_SHARE]
    wanted = [(curves.measure, alone) for curves, _, alone in sources]
    resampled = bootstrap_sources(wanted, request.sizes, request.runs, request.draws, request.seed)
    for (_, curve, alone), values in zip(sources, resampled, strict=True):
        curve[alone] = values
    return [curves for curves, _, _ in found]


def _exact_curves(rate: Floats, answers: Floats, request: Request) -> Floats:
    rates = binomial.off_the_edge(rate, answers)
    distinct, index = np.unique(rates, return_inverse=True)
    curve = [binomial.thresholds(distinct, size, size)[index] for size in request.sizes]
    runs, now = np.full(len(rates), request.runs) if request.runs else answers.astype(np.intp), np.empty(len(rates))
    for size in np.unique(runs).tolist():
        distinct, index = np.unique(rates[runs == size], return_inverse=True)
        now[runs == size] = binomial.thresholds(distinct, size, size)[index]
    return np.array([*curve, now]).T


def rank_stabilities(seen: Observations, request: Request, groups: int) -> list[RankStability | None]:
    """For this many groups, from the first."""
    if seen.successes is None or size_of(seen.brand) < 2:
        return [None] * groups
    scored = np.flatnonzero(~np.isnan(seen.successes))
    cell, trials = seen.cell[seen.answer], np.ones(len(seen.answer)) if seen.trials is None else seen.trials
    columns: tuple[Numbers, ...] = seen.answer, cell, seen.brand, seen.successes, trials

    def of_group(members: Ints) -> RankStability | None:
        answer, own_cell, brand, successes, runs = (column[scored[members]] for column in columns)
        settings = seen.linked, request.sizes, request.draws, request.seed
        return rank_stability(answer, own_cell, brand, successes, runs, *settings)

    members = members_of(seen.group[cell[scored]], size_of(seen.group))
    order = sorted(range(groups), key=lambda group: len(members[group]))  # neighbours can share their samples
    found = dict(zip(order, in_threads(of_group, [members[group] for group in order]), strict=True))
    return [found[group] for group in range(groups)]


def answers_behind(seen: Observations) -> Floats:
    """1 for each answer. A count stands for as many as its brands' largest."""
    answers = np.ones(len(seen.cell))
    if seen.trials is not None:
        answers[:] = 0
        np.fmax.at(answers, seen.answer, seen.trials)
    return answers
