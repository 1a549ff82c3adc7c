"""Series over time, one small panel each, with their alarms."""

from collections.abc import Sequence
from datetime import date

from matplotlib.ticker import FuncFormatter, MaxNLocator

from askagain.change.observations import RANK, SHARES
from askagain.change.records import Alarm, Series
from askagain.reporting.charts.canvas import (
    BAND,
    BLUE,
    EDGE,
    MUTED,
    ORANGE,
    SMALL,
    WIDTH,
    Chart,
    fitted,
    mark,
    styled,
    tick_text,
)
from askagain.reporting.metrics import metric_name

_MOST_PANELS, _PITCH, _HEIGHT = 5, 68, 42
_SHIFTED = "#fbe6d6"


@styled()
def history_chart(series: Sequence[Series], alarms: Sequence[Alarm], period: str, periods: Sequence[str]) -> Chart:
    def about(each: Series | Alarm) -> tuple[object, ...]:
        return each.subject, each.metric, each.kind, *each.group.values()

    own: dict[tuple[object, ...], list[Alarm]] = {}
    for alarm in alarms:
        own.setdefault(about(alarm), []).append(alarm)
    main = series[0].metric, series[0].kind

    def priority(each: Series) -> tuple[bool, bool, bool, float]:
        size = each.baseline if each.metric == RANK else -each.baseline
        return about(each) not in own, each.kind != "brand", (each.metric, each.kind) != main, size

    wanted = [each for each in series if each.history and (about(each) in own or (each.metric, each.kind) == main)]
    shown = sorted(wanted, key=priority)[:_MOST_PANELS]
    key = [mark(f"each {period}", BLUE, "o", 1.3, ms=3)]
    key += [mark("alarm", ORANGE, "D"), mark("its onset", _SHIFTED, width=8)] * bool(alarms)
    subtitle = "Each panel has its own scale."
    subtitle += f" {len(shown)} of {len(series):,} series: those with alarms, then the leaders." * (
        len(shown) < len(series)
    )
    chart = Chart(f"{period.capitalize()} by {period}", subtitle, _PITCH * len(shown) + 18, key)

    first, last = _day(periods[0]), _day(periods[-1])
    margin = max((last - first) / 40, 0.5)
    dates = list(dict.fromkeys(periods[(len(periods) - 1) * at // 2] for at in range(3)))
    for at, each in enumerate(shown):
        top, name = chart.top + _PITCH * at, metric_name(each.metric)
        factor, unit = (100, "%") if each.metric in SHARES else (1, "")
        note = fitted(name, 110)
        chart.write(EDGE, top + 10, fitted(", ".join([each.subject, *each.group.values()]), WIDTH - 20 - 5 * len(note)))
        chart.write(WIDTH - EDGE, top + 10, note, ha="right", color=MUTED, size=SMALL)
        axes = chart.panel(top + 21, _HEIGHT, left=36, right=EDGE)
        values = {_day(reading.period): factor * reading.value for reading in each.history}
        axes.plot(list(values), list(values.values()), color=BLUE, lw=1.3, marker="o" * (len(values) < 60), ms=2.6)
        for alarm in own.get(about(each), ()):
            fired = _day(alarm.period)
            axes.axvspan(_day(alarm.since) - margin, fired + margin, color=_SHIFTED, lw=0, zorder=0)
            axes.plot(fired, values[fired], "D", color=ORANGE, ms=6.5, mec="white", mew=0.7, clip_on=False)
        # A scale that hugs the line would make noise look like news.
        (low, high), least = axes.get_ylim(), 5 * factor * (each.sampling_sd or 0)
        middle, reach = (low + high) / 2, max((high - low) * 0.6, least)
        floor, ceiling = (-reach / 10, 100 + reach / 10) if unit else (middle - reach, middle + reach)
        limits = max(middle - reach, floor), min(middle + reach, ceiling)
        axes.set(xlim=(first - margin, last + margin), ylim=limits[:: -1 if each.metric == RANK else 1])
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _, unit=unit: tick_text(value) + unit))
        axes.grid(axis="y")
        is_last = at == len(shown) - 1
        axes.set_xticks(list(map(_day, dates)) * is_last, dates * is_last)
        axes.tick_params(axis="x", length=3, color=BAND)
        for label, side in zip(axes.get_xticklabels()[:: max(len(dates) - 1, 1)], ("left", "right"), strict=False):
            label.set(ha=side)
    return chart


def _day(text: str) -> int:
    return date.fromisoformat(text).toordinal()
