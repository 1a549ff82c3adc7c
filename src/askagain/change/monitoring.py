"""Every series, period by period, against its own past on the prompts that both have."""

from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from scipy.special import ndtri

from askagain import progress
from askagain.change.contrast import Contrast, noise_limit
from askagain.change.drift import LEARNING, Detector, Shifts, spending
from askagain.change.measures import Measure, Sums
from askagain.change.metrics import measures_of
from askagain.change.observations import ALPHA, VISIBILITY, Floats, Ints, Observations, joined, quotient
from askagain.change.skew import inflation_of_means, inflation_of_shares, unusual_sizes
from askagain.change.trend import trends

STATUSES = ("no answers", "learning", "within noise", "beyond sampling noise", "beyond ordinary drift")
_ABSENT, _LEARNING, _WITHIN_NOISE, _BEYOND_NOISE, ALARM = range(len(STATUSES))

# A source is watched from the first period in which it reaches both.
LEAST_CITING_ANSWERS, LEAST_CITATION_SHARE = 5, 0.01
_SERIES_AT_ONCE = 256  # a series' filters take 37 kB


@dataclass(frozen=True)
class Watched:
    """One metric. The arrays of its history are (period, series), over the periods that have answers."""

    measure: Measure
    value: Floats
    answers: Floats
    difference: Floats
    status: Ints
    shifts: list[tuple[int, Shifts]]  # by period
    baseline: Floats
    trend: Floats
    sampling_sd: Floats
    drift_sd: Floats
    autocorrelation: Floats


def watch(seen: Observations, metrics: tuple[str, ...] | None, calendar: Ints, horizon: int) -> list[Watched]:
    """`calendar` counts the days or weeks up to each occasion, so it shows the gaps."""
    periods = len(calendar)
    started = [found for measure in measures_of(seen, metrics) if (found := _with_starts(measure, periods))]
    # Bonferroni's split: by metric, then by series. Visibility has as much as all the other metrics together.
    series = np.array([np.bincount(start, minlength=periods).cumsum() for _, start in started]).reshape(-1, periods)
    is_visibility = np.array([measure.metric == VISIBILITY for measure, _ in started], np.bool_)[:, None]
    parts = (series > 0) * np.where(is_visibility, np.maximum((series > 0).sum(axis=0) - 1, 1), 1)
    chances = ALPHA * quotient(parts, parts.sum(axis=0) * series)
    levels = spending(periods, horizon)
    return [watch_measure(*each, calendar, chance, levels) for each, chance in zip(started, chances, strict=True)]


def _with_starts(measure: Measure, periods: int) -> tuple[Measure, Ints] | None:
    """The series that are ever watched, and the period from which each one is."""
    layout, units, entries = measure.layout, measure.units, measure.entries
    start = np.full(len(layout.series_frame), periods)
    if measure.kind == "brand":
        np.minimum.at(start, layout.stratum_frame[units.stratum], units.occasion)
        return measure, start
    series = layout.pair_series[entries.pair]
    visit, member = joined(series, entries.occasion)
    series, period = series[member], entries.occasion[member]
    citations = np.bincount(layout.stratum_frame[units.stratum] * periods + units.occasion, units.c)
    share = np.bincount(visit, entries.x) / citations[layout.series_frame[series] * periods + period]
    enough = (np.bincount(visit) >= LEAST_CITING_ANSWERS) & (share >= LEAST_CITATION_SHARE)
    np.minimum.at(start, series[enough], period[enough])
    watched = np.flatnonzero(start < periods)
    return (measure.with_own_frames(watched), start[watched]) if len(watched) else None


def watch_measure(measure: Measure, start: Ints, calendar: Ints, chance: Floats, levels: Floats) -> Watched:
    """`chance` is a series' part of the 5% in each period, and `levels` spreads it over the periods."""
    sizes, parts = None if measure.is_share else unusual_sizes(measure, len(calendar)), []
    for series, part in measure.in_parts(_SERIES_AT_ONCE):
        progress.report("Watching series", series.start, len(start), measure.metric.replace("_", " "))
        parts.append((series.start, _watch_part(part, start[series], calendar, chance, levels, sizes)))
    shifts = [(period, s._replace(series=first + s.series)) for first, part in parts for period, s in part.shifts]
    arrays = {
        name: np.concatenate([getattr(part, name) for _, part in parts], axis=-1)
        for name in {field.name for field in fields(Watched)} - {"measure", "shifts"}
    }
    return Watched(measure, shifts=sorted(shifts, key=lambda shift: shift[0]), **arrays)


def _watch_part(
    measure: Measure, start: Ints, calendar: Ints, chance: Floats, levels: Floats, sizes: Floats | None
) -> Watched:
    count, owner = len(start), measure.layout.pair_series
    detector, shifts = Detector(count), []
    value, answers, difference, chained = np.full((4, len(calendar), count), np.nan)
    status = np.zeros((len(calendar), count), np.intp)
    baseline = Sums(*np.zeros((6, len(owner))))
    x, xx, c = totals = np.zeros((3, count))  # of the baseline and the latest period
    mean_so_far = np.zeros(count)  # of the like-for-like levels, from the first one
    for period, (strata, layout, now) in enumerate(measure.sums_in_turn(len(calendar))):
        contrast = Contrast(layout, Sums(*(values[strata] for values in baseline)), now)
        seen, answers[period] = contrast.comparable, layout.over_strata(now.n)
        latest = np.array([layout.over_pairs(now.x), layout.over_pairs(now.xx), layout.over_strata(now.c)])
        totals += latest
        value[period] = np.where(latest[2] > 0, quotient(latest[0], latest[2]), np.nan)
        difference[period, seen] = contrast.difference[seen]
        size = np.maximum(quotient(xx, x), 1) if sizes is None else np.full(count, sizes[period])
        # What has never varied still has the noise of a quarter of an event.
        event = size * contrast.step / 2
        variance = contrast.null_variance + event**2
        largest = np.full(count, 0.5) if sizes is None else 2 * size
        detector.advance(int(calendar[period] - calendar[max(period - 1, 0)]))
        detector.observe(period, seen, contrast.difference, variance, contrast.before.level, largest)

        watched = seen & (start <= period)
        if watched.any():
            z = -ndtri(chance[period] / 2)
            beyond = np.abs(contrast.difference) >= noise_limit(contrast.null_variance, event, event, np.ones(count), z)
            quiet = np.where(detector.differences > LEARNING, _WITHIN_NOISE, _LEARNING)
            status[period] = np.where(beyond, _BEYOND_NOISE, quiet) * watched
        status[period, (start <= period) & ~seen & (latest[2] > 0)] = _LEARNING
        # A series that joins late shares the level of the period, and gets no more than its own age allows.
        level = np.minimum(levels[period], np.maximum.accumulate(levels)[detector.differences])
        if sizes is None:
            inflation = partial(inflation_of_shares, quotient(x, c), event / 2)
        else:
            inflation = partial(inflation_of_means, quotient(event, variance))
        found = detector.shifts(watched * chance[period] * level, inflation)

        part = quotient(layout.over_strata(quotient(now.n**2, contrast.pooled.n)), answers[period])
        detector.absorb(part)
        chained[period, seen] = (mean_so_far + contrast.difference)[seen]
        mean_so_far += part * contrast.difference
        moved = np.zeros(count, np.bool_)
        if found is not None and len(found.series):
            shifts.append((period, found))
            moved[found.series] = True
            status[period, moved], totals[:, moved], chained[: period + 1, moved] = ALARM, latest[:, moved], np.nan
            for values in baseline:
                values[moved[owner]] = 0
        for values, own in zip(baseline, now, strict=True):
            values[strata] += own
    noise = np.where(detector.differences > 0, np.sqrt(detector.mean_variance), np.nan)
    trend = trends(calendar.astype(np.float64), chained, ~np.isnan(chained), noise, chance[-1])
    if measure.is_share:  # levels chained over changing prompts can leave the scale
        trend = np.clip(trend, -1, 1)
    return Watched(
        measure, value, answers, difference, status, shifts, quotient(x, c), trend, noise, *detector.learned()
    )
