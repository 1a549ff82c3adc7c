"""Alarms and the latest period, in tables and plain words."""

from collections.abc import Sequence
from itertools import groupby

from askagain.change.drift import LEARNING
from askagain.change.monitoring import STATUSES
from askagain.change.observations import SHARES
from askagain.change.records import Alarm, Series
from askagain.reporting import metrics
from askagain.reporting.blocks import Block, Table
from askagain.reporting.metrics import figure, group_cells
from askagain.reporting.words import counted, listed, shortened

_SHOWN = {"brand": 30, "domain": 10, "url": 5}
_MOST_ALARMS = 40


def headline(alarms: Sequence[Alarm], series: Sequence[Series], period: str, periods: Sequence[str]) -> str:
    span = counted(len(periods), period) + (f" ({periods[0]} to {periods[-1]})" if len(periods) > 1 else "")
    if len(periods) <= LEARNING + 1:
        finer = " --period day may give more." * (period != "day")
        return f"Still learning: the table has {span}, and an alarm needs {LEARNING + 2} with answers.{finer}"
    if all(each.drift_sd is None for each in series):
        return (
            f"Still learning: in {span}, too few {period}s repeat a prompt and model of an earlier one. If the labels "
            "change over time, choose the columns that do not with --facets."
        )
    if not alarms:
        return f"No alarm in {span}: no shift went beyond ordinary drift."
    new = sum(alarm.period == periods[-1] for alarm in alarms)
    last = next(alarm for alarm in alarms if alarm.period == alarms[-1].period)
    return (
        f"{counted(len(alarms), 'alarm')} in {span}, {new or 'none'} of them in the latest {period}. Most recently, "
        f"{metrics.movement(last.subject, last.metric, last.group, last.before, last.after)}, "
        f"since about {last.since}."
    )


def caveats(series: Sequence[Series], panel_changes: Sequence[str], period: str) -> list[Block]:
    """What an alarm cannot show."""

    def name(each: Series) -> str:
        subject = ", ".join([shortened(each.subject), *group_cells(each.group)])
        return f"the {metrics.metric_name(each.metric)} of {subject}"

    blocks: list[Block] = []
    slides = [
        f"{name(s)} {metrics.moved(s.metric, s.trend)} by {metrics.amount(s.metric, s.trend)}"
        for s in series
        if s.trend
    ]
    if slides:
        blocks.append(f"Too gradually for an alarm, since the start or the last alarm, {listed(slides, 5)}.")
    if panel_changes:
        blocks.append(
            f"What was asked has changed: {listed(panel_changes, 6)}. Each is compared only with its own past, so a "
            "difference between them raises no alarm. Test one with `askagain compare --between COL=OLD,NEW`."
        )
    if absent := [name(each) for each in series if not each.history and each.metric in SHARES]:
        blocks.append(f"The latest {period} has no answers for {listed(absent, 5)}.")
    return blocks


def alarm_blocks(alarms: Sequence[Alarm], period: str) -> list[Block]:
    if not alarms:
        return []
    shown = alarms[-_MOST_ALARMS:]
    rows = [
        [
            shortened(a.subject),
            *group_cells(a.group),
            metrics.metric_name(a.metric),
            a.period,
            a.since,
            metrics.level(a.metric, a.before),
            metrics.level(a.metric, a.after),
            figure(a.metric, a.difference, "+"),
            metrics.span(a.metric, a.lower, a.upper),
        ]
        for a in shown
    ]
    header = ["subject", *alarms[0].group, "metric", "alarm", "since", "before", "after", "shift", "95% interval"]
    title = "Shifts beyond ordinary drift" + f" (the last {len(shown)}; --json has all)" * (len(shown) < len(alarms))
    blocks: list[Block] = [Table(title, header, rows, labels=4 + len(alarms[0].group))]
    if versions := dict.fromkeys(text for alarm in shown for text in alarm.version_changes):
        blocks.append(f"At about the time of a shift, {listed(versions)}.")
    return blocks


def latest_tables(series: Sequence[Series], period: str, start: str) -> list[Block]:
    tables: list[Block] = []
    for (metric, kind), members in groupby(series, lambda each: (each.metric, each.kind)):
        own = sorted((each for each in members if each.history), key=_urgency)
        rows = [
            [
                shortened(each.subject),
                *group_cells(each.group),
                each.history[-1].status,
                figure(metric, each.history[-1].value),
                figure(metric, each.history[-1].difference, "+"),
                *(figure(metric, value) for value in (each.sampling_sd, each.drift_sd)),
            ]
            for each in own[: _SHOWN[kind]]
        ]
        if rows:
            header = [kind, *own[0].group, "status", "value", "vs its past", "sampling SD", "drift SD"]
            part = f" ({len(rows)} of {len(own):,} rows)" * (len(rows) < len(own))
            title = f"{metrics.metric_title(metric, kind)}: the {period} of {start}{part}"
            tables.append(Table(title, header, rows, labels=2 + len(own[0].group)))
    return tables


def _urgency(series: Series) -> tuple[int, int, float]:
    latest = series.history[-1]
    return -max(STATUSES.index(latest.status), STATUSES.index("within noise")), -latest.answers, -series.baseline


def guarantee(series: int, period: str, horizon: int) -> str:
    return (
        f'"Beyond sampling noise" is a real difference in one {period}, which may be ordinary drift; only "beyond '
        f'ordinary drift" is an alarm. The chance of any false alarm in {horizon} {period}s, over '
        f"{f'all {series:,} series' if series > 1 else 'this one series'}, is at most 5% if the drift is independent "
        f"from {period} to {period}. Slow drift is allowed for as far as the history shows it."
    )
