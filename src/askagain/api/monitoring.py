"""The result of `monitor`."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from askagain.api.observed import Observed, optional
from askagain.api.serialise import as_json
from askagain.change.intervals import Z
from askagain.change.monitoring import STATUSES, Watched
from askagain.change.records import Alarm, Group, Reading, Series
from askagain.reporting import monitoring as report
from askagain.reporting.blocks import Block, Charted, Charts


@dataclass(frozen=True, repr=False)
class Monitoring(Charted):
    """`alarms` are the shifts beyond ordinary drift, oldest first. `series` has each period of everything watched."""

    period: str
    periods: tuple[str, ...]  # the first day of each one that has answers
    horizon: int
    panel_changes: tuple[str, ...]  # models, languages and the like that began or ended
    notes: tuple[str, ...]
    _observed: Observed = field(compare=False)
    _watched: list[Watched] = field(compare=False)
    _versions: list[tuple[int, str]] = field(compare=False)

    @cached_property
    def alarms(self) -> tuple[Alarm, ...]:
        alarms = []
        for watched in self._watched:
            low, high = (0.0, 1.0) if watched.measure.is_share else (-np.inf, np.inf)
            for period, shifts in watched.shifts:
                for series, onset, baseline, size, error in zip(*(values.tolist() for values in shifts), strict=True):
                    subject, metric, kind, group = self._about(watched, series)
                    after, lower, upper = np.clip(baseline + size + np.array([0, -Z, Z]) * error, low, high).tolist()
                    # The onset is an estimate, so the period before it counts too.
                    versions = tuple(text for when, text in self._versions if onset - 1 <= when <= period)
                    dates = self.periods[period], self.periods[onset]
                    shift = after - baseline, lower - baseline, upper - baseline
                    alarms.append(Alarm(subject, metric, *dates, baseline, after, *shift, kind, group, versions))
        return tuple(sorted(alarms, key=lambda alarm: alarm.period))

    @property
    def new_alarms(self) -> tuple[Alarm, ...]:
        """Those of the latest period, which is what a scheduled job should act on."""
        return tuple(alarm for alarm in self.alarms if alarm.period == self.periods[-1])

    @cached_property
    def series(self) -> tuple[Series, ...]:
        return self._series(0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "alarms": as_json(self.alarms),
            "period": self.period,
            "periods": list(self.periods),
            "horizon": self.horizon,
            "panel_changes": list(self.panel_changes),
            "series": as_json(self.series),
            "notes": list(self.notes),
        }

    def charts(self) -> Charts:
        from askagain.reporting.charts.history import history_chart

        return {"history": lambda: history_chart(self.series, self.alarms, self.period, self.periods)}

    def blocks(self) -> list[Block]:
        latest = self._series(len(self.periods) - 1)
        return [
            report.headline(self.alarms, latest, self.period, self.periods),
            *report.caveats(latest, self.panel_changes, self.period),
            *report.alarm_blocks(self.alarms, self.period),
            *report.latest_tables(latest, self.period, self.periods[-1]),
            report.guarantee(len(latest), self.period, self.horizon),
        ]

    def _about(self, watched: Watched, series: int) -> tuple[str, str, str, Group]:
        measure, observed = watched.measure, self._observed
        subject = observed.subjects[measure.kind][measure.layout.series_subject[series]]
        return subject, measure.metric, measure.kind, observed.groups[measure.layout.series_group[series]]

    def _series(self, first: int) -> tuple[Series, ...]:
        """With the history from this period on."""
        found = []
        for watched in self._watched:
            learned = (watched.trend, watched.sampling_sd, watched.drift_sd, watched.autocorrelation)
            series, periods = np.nonzero(watched.status[first:].T)
            periods += first
            readings = map(
                Reading,
                map(self.periods.__getitem__, periods.tolist()),
                watched.value[periods, series].tolist(),
                watched.answers[periods, series].astype(np.intp).tolist(),
                optional(watched.difference[periods, series].tolist()),
                map(STATUSES.__getitem__, watched.status[periods, series].tolist()),
            )
            lengths = np.bincount(series, minlength=len(watched.baseline)).tolist()
            for at, (baseline, *noise) in enumerate(np.array([watched.baseline, *learned]).T.tolist()):
                trend, sampling, drift, rho = optional(noise)
                history = tuple(islice(readings, lengths[at]))
                found.append(Series(*self._about(watched, at), baseline, trend, sampling, drift, rho, history))
        return tuple(found)
