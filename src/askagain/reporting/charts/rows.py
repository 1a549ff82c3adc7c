"""Charts with a row for each thing. A name stands above its row, so that a long one has the whole width."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from askagain.change.observations import SHARES
from askagain.change.records import Change, Curve
from askagain.planning.records import NextLevel
from askagain.reporting import metrics
from askagain.reporting.charts.canvas import (
    BAND,
    BLUE,
    EDGE,
    GRID,
    INK,
    MUTED,
    ORANGE,
    PALE_BLUE,
    SMALL,
    WIDTH,
    Chart,
    fitted,
    mark,
    styled,
    tick_text,
)
from askagain.reporting.vocabulary import Vocabulary, rank_range
from askagain.reporting.words import counted, plural, significant
from askagain.variance.records import Component, Score

MOST_ROWS = 20
_FEW_ROWS = 10
_PITCH = 28


@dataclass(frozen=True)
class Row:
    """One with neither a point nor a bar is a heading."""

    label: str
    note: str = ""
    point: float | None = None
    bar: tuple[float, float] | None = None
    line: tuple[float, float] | None = None
    bar_colour: str = PALE_BLUE
    stands_out: bool = False


def _rows_chart(
    title: str,
    subtitle: str,
    rows: Sequence[Row],
    key: Sequence[Line2D] = (),
    factor: float = 1,
    unit: str = "",
    from_zero: bool = True,
) -> Chart:
    chart = Chart(title, subtitle, _PITCH * len(rows) + 20, key)
    axes = chart.panel(chart.top, _PITCH * len(rows) + 1, left=EDGE + 2, right=EDGE + 2)
    values = [0.0] * from_zero
    for at, row in enumerate(rows):
        is_heading = row.point is None and row.bar is None
        y, weight = chart.top + _PITCH * at + 9 + 8 * is_heading, "bold" if is_heading or row.stands_out else "normal"
        chart.write(EDGE, y, fitted(row.label, WIDTH - 20 - 5 * len(row.note) - 20 * row.stands_out), weight=weight)
        chart.write(WIDTH - EDGE, y, row.note, ha="right", size=SMALL, color=ORANGE if row.stands_out else MUTED)
        values += [factor * v for v in (row.point, *(row.bar or ()), *(row.line or ())) if v is not None]
        if not is_heading:
            _draw_row(axes, _PITCH * at + 20, row, factor)
    low, high = min(values), max(values)
    ticks = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]).tick_values(low, high if high > low else low + 1)
    axes.set(xlim=(ticks[0], ticks[-1]), ylim=(_PITCH * len(rows) + 1, 0), yticks=[])
    axes.set_xticks(ticks, [tick_text(tick) + unit for tick in ticks])
    axes.tick_params(axis="x", length=3, color=BAND)
    for label, side in zip(axes.get_xticklabels()[:: len(ticks) - 1], ("left", "right"), strict=True):
        label.set(ha=side)
    if ticks[0] < 0 < ticks[-1]:
        tracks = [_PITCH * at + 20 for at, row in enumerate(rows) if row.point is not None]
        axes.plot([0] * len(tracks), tracks, "|", color=MUTED, ms=9, mew=0.7, zorder=2.5)
    return chart


def _draw_row(axes: Axes, y: float, row: Row, factor: float) -> None:
    axes.axhline(y, color=GRID, lw=0.7, zorder=1)
    for span, colour, width in ((row.bar, row.bar_colour, 6.5), (row.line, INK, 0.9)):
        if span is not None:
            axes.plot([factor * end for end in span], [y, y], color=colour, lw=width, solid_capstyle="butt")
    if row.point is not None:
        shape, colour = ("D", ORANGE) if row.stands_out else ("o", BLUE)
        axes.plot(factor * row.point, y, shape, color=colour, ms=6.5, mec="white", mew=0.7, clip_on=False, zorder=3)


def _part(shown: int, whole: int, noun: str, which: str = "top") -> str:
    return f" The {which} {shown} of {counted(whole, noun)}." if shown < whole else ""


@styled()
def scores_chart(scores: Sequence[Score], words: Vocabulary) -> Chart:
    groups = [list(own) for _, own in groupby(scores, lambda score: score.group)]
    each = max(MOST_ROWS // len(groups) - (len(groups) > 1), 3)
    shown = [own[:each] for own in groups[: MOST_ROWS // 3]]
    rows = []
    for own in shown:
        rows += [Row(own[0].group)] if own[0].group else []
        for s in own:
            note = words.level(s.score) + f" · rank {rank_range(s)}" * (len(scores) > 1)
            line = words.possible(s.lower, s.upper) if words.these else None
            rows.append(Row(s.name, note, s.score, words.possible(s.fixed_lower, s.fixed_upper), line))
    key = [mark(f"these {words.kinds}", PALE_BLUE, width=6.5), mark("others like them", INK, width=0.9)]
    count = sum(map(len, shown))
    subtitle = "In points, with" if words.units.in_points and not words.is_rate else "With"
    subtitle += " 95% intervals" + " and plausible ranks" * (len(scores) > 1) + "."
    if words.is_rank:
        absent = f"not being named counts as {words.absent:g}" if words.absent else "only answers with a rank count"
        subtitle += f" Lower is better, and {absent}."
    subtitle += _part(
        count,
        len(scores),
        "row" if shown[0][0].group else words.object,
        "top" if len(shown) == len(groups) else "first",
    )
    title = f"{words.measure[0].upper()}{words.measure[1:]} by {words.object}"
    return _rows_chart(title, subtitle, rows, key if words.these else [], words.factor, words.sign, words.is_rate)


@styled()
def variance_chart(components: Sequence[Component], words: Vocabulary) -> Chart:
    components = [component.observed for component in components]
    shown = sorted(components, key=lambda c: -c.variance)[:_FEW_ROWS]
    rows = []
    for c in shown:
        limits = None if c.share_lower is None or c.share_upper is None else (c.share_lower, c.share_upper)
        colour = ORANGE if words.is_signal(c) else PALE_BLUE
        rows.append(Row(words.source(c), f"{c.share:.1%}", None, (0, c.share), limits, colour))
    key = [mark("noise", PALE_BLUE, width=6.5)]
    key += [mark("signal", ORANGE, width=6.5)] * any(map(words.is_signal, shown))
    key += [mark("95% interval", INK, width=0.9)] * (rows[0].line is not None)
    subtitle = "Each source's share of the variation in a single answer."
    subtitle += _part(len(shown), len(components), "source", "largest")
    return _rows_chart("Where the variation comes from", subtitle, rows, key, 100, "%")


@styled()
def next_query_chart(steps: Sequence[NextLevel], words: dict[str, str]) -> Chart:
    values = [step.error_reduction / (step.extra_cost or step.extra_queries) for step in steps]
    rows = []
    for step, value in zip(steps, values, strict=True):
        label = f"One more {words[step.facet]}" + " (a new one)" * step.over_cap
        rows.append(
            Row(label, f"+{counted(step.extra_queries, 'query')}", None, (0, value / (max(values) or 1)), None, BLUE)
        )
    per = "query" if steps[0].extra_cost is None else "unit of cost"
    subtitle = f"Noise removed per {per}, as a share of what the best buy removes."
    return _rows_chart("The value of the next query", subtitle, rows, (), 100, "%")


@styled()
def changes_chart(changes: Sequence[Change]) -> Chart:
    """Of one metric and kind of subject."""
    first = changes[0]
    metric, most = first.metric, MOST_ROWS if first.kind == "brand" else _FEW_ROWS
    chosen = sorted(changes, key=lambda c: (not c.changed, -abs(c.difference) if c.changed else -c.before - c.after))
    shown = sorted(chosen[:most], key=lambda c: (not c.changed, -abs(c.difference)))
    rows = [
        Row(
            ", ".join([c.subject, *c.group.values()]),
            f"{metrics.level(metric, c.before)} → {metrics.level(metric, c.after)}",
            c.difference,
            None if c.detectable is None else (-c.detectable, c.detectable),
            bar_colour=BAND,
            stands_out=c.changed,
        )
        for c in shown
    ]
    key = [mark("noise band", BAND, width=6.5), mark("within noise", BLUE, "o")]
    key += [mark("beyond noise", ORANGE, "D")] * shown[0].changed
    subtitle = "The difference between the two" + ", in points" * (metric in SHARES) + "."
    subtitle += " A row without a band has too few answers." * any(row.bar is None for row in rows)
    subtitle += f" {len(shown)} of {len(changes):,} rows: the changed and the largest." * (len(shown) < len(changes))
    title = f"Change in {metrics.metric_name(metric)}" + f" of {plural(metrics.KIND_NOUNS[first.kind])}" * (
        first.kind != "brand"
    )
    return _rows_chart(title, subtitle, rows, key, 100 if metric in SHARES else 1)


@styled()
def sources_chart(domains: Sequence[Curve]) -> Chart:
    rows = [
        Row(
            c.subject,
            f"{c.level:.1%} · {c.tier}",
            c.level,
            (max(c.level - c.threshold, 0), min(c.level + c.threshold, 1)),
            None,
            BAND,
        )
        for c in domains[:_FEW_ROWS]
    ]
    key = [mark("share now", BLUE, "o"), mark("a move within this is noise", BAND, width=6.5)]
    subtitle = "Share of all citations." + _part(len(rows), len(domains), "site")
    return _rows_chart("The most cited sites", subtitle, rows, key, 100, "%")


@styled()
def shares_chart(title: str, shares: Sequence[tuple[str, float]], noun: str) -> Chart:
    rows = [
        Row(name, f"{significant(100 * share, 3)}%", None, (0, share), None, BLUE)
        for name, share in sorted(shares, key=lambda pair: -pair[1])[:MOST_ROWS]
    ]
    subtitle = "As counted in these answers." + _part(len(rows), len(shares), noun)
    return _rows_chart(title, subtitle, rows, (), 100, "%")
