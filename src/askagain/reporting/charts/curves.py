"""Charts of what more answers would buy."""

from collections.abc import Callable, Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from askagain.change.records import Curve, RankStability
from askagain.change.stability import STABLE
from askagain.planning.records import PlannedDesign
from askagain.reporting.charts.canvas import (
    BAND,
    BLUE,
    INK,
    LINE_COLOURS,
    MUTED,
    ORANGE,
    PALE_BLUE,
    Chart,
    fitted,
    mark,
    styled,
    tick_text,
)
from askagain.reporting.metrics import metric_name
from askagain.reporting.plan_sentences import PlanWriter

_HEIGHT = 150
_DASHES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)))
_RUNS = "Times that each question is asked"


def _frame(title: str, subtitle: str, key: Sequence[Line2D], across: str, sizes: Sequence[float]) -> tuple[Chart, Axes]:
    chart = Chart(title, subtitle, _HEIGHT + 46, key)
    axes = chart.panel(chart.top + 12, _HEIGHT, left=36, right=18)
    low, high = min(sizes) / 1.25, max(sizes) * 1.25
    axes.set(xscale="log", xlim=(low, high), xlabel=across)
    steps = (1, 2, 5) if high < 150 * low else (1, 3) if high < 2000 * low else (1,)
    axes.xaxis.set(major_locator=LogLocator(subs=steps), minor_locator=NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(lambda value, _: tick_text(value)))
    axes.tick_params(axis="x", length=3, color=BAND)
    axes.grid(axis="y")
    return chart, axes


@styled()
def frontier_chart(frontier: Sequence[PlannedDesign], plan: PlanWriter) -> Chart:
    """Of what the plan aims at, or of the margin where every reliability is zero."""
    chosen = [design for design in plan.designs if design.why != "if zeros hold"] or list(filter(None, [plan.nearest]))
    goal, today, factor = plan.planner.goal, plan.today, 100 if plan.units.in_points else 1
    measure = "g" if goal.kind == "relative" else "phi"
    measure = "margin" if goal.margin or not getattr(chosen[0], measure) else measure

    def spend(design: PlannedDesign) -> float:
        return design.queries if design.cost is None else design.cost

    def value(design: PlannedDesign) -> float:
        return float(getattr(design, measure)) * (factor if measure == "margin" else 1)

    first = "recommended" if chosen[0].why == "recommended" else f"{chosen[0].why} design".replace("asked", "your")
    marked = [(chosen, mark(first, ORANGE, "D", ms=6.5, mec="white", mew=0.7))]
    marked += [([today], mark("today", INK, "s", ms=9, mfc="none", mew=1.2))] if today else []
    line = mark("best possible", BLUE, "o", 1.6, ms=3.5)
    subtitle = {
        "g": "Reliability of the ranking, from 0 (all noise) to 1 (perfect).",
        "phi": "Reliability of the scores, from 0 (all noise) to 1 (perfect).",
        "margin": f"The 95% margin of error{', in points' * (factor > 1)}. Lower is better.",
    }[measure]
    everything = [*frontier, *chosen, *filter(None, [today])]
    across = "Queries" if chosen[0].cost is None else "Cost"
    key = [line, *(style for _, style in marked)]
    chart, axes = _frame("What each budget buys", subtitle, key, across, list(map(spend, everything)))
    for designs, style in [(sorted(frontier, key=spend), line), *marked[::-1]]:
        (drawn,) = axes.plot(list(map(spend, designs)), list(map(value, designs)))
        drawn.update_from(style)
        drawn.set(transform=axes.transData, clip_on=False)
    if measure == "margin":
        axes.set_ylim(bottom=0)
    else:
        axes.set_ylim(0.5 if min(map(value, everything)) > 0.6 else 0, 1)
    return chart


@styled()
def threshold_chart(curves: Sequence[Curve], sizes: Sequence[int], runs: float) -> Chart:
    shown = curves[: len(LINE_COLOURS)]
    part = f" The top {len(shown)} of {len(curves):,}." * (len(shown) < len(curves))
    subtitle = f"A change in {metric_name(shown[0].metric)} of fewer points than this is noise.{part}"
    return _thresholds({c.subject: c.curve for c in shown}, subtitle, sizes, runs, _RUNS)


@styled()
def rate_chart(visibility: float, threshold_at: Callable[[int], float], runs: int, most: int, is_today: bool) -> Chart:
    sizes = sorted({min(max(round(runs * 2 ** (step / 2)), 1), most) for step in range(-6, 7)})
    curve = {f"{100 * visibility:g}% visibility": [threshold_at(size) for size in sizes]}
    return _thresholds(
        curve,
        "A change of fewer points than this is noise.",
        sizes,
        runs,
        "Runs in each batch",
        "today" if is_today else "needed",
    )


def _thresholds(
    curves: Mapping[str, Sequence[float]],
    subtitle: str,
    sizes: Sequence[int],
    runs: float,
    across: str,
    label: str = "today",
) -> Chart:
    looks = list(zip(LINE_COLOURS, _DASHES, strict=True))[: len(curves)]
    # matplotlib leaves a label that starts with an underscore out of the key.
    key = [
        mark(" " + fitted(name, 115), colour, width=1.5, ls=dash)
        for name, (colour, dash) in zip(curves, looks, strict=True)
    ]
    chart, axes = _frame("The smallest change worth noticing", subtitle, key, across, [*sizes, runs])
    for curve, (colour, dash) in zip(curves.values(), looks, strict=True):
        axes.plot(
            sizes, [100 * value for value in curve], color=colour, ls=dash, lw=1.5, marker="o" * (len(sizes) == 1)
        )
    axes.set_ylim(bottom=0)
    _mark_runs(axes, runs, label)
    return chart


@styled()
def stability_chart(stability: RankStability, sizes: Sequence[int], runs: float) -> Chart:
    key = [mark("typically", BLUE, width=1.6), mark("19 times in 20", PALE_BLUE, width=6.5)]
    key.append(mark(f"stable ({STABLE:g})", ORANGE, width=1, ls="--"))
    subtitle = "How well the order agrees between two rounds: 1 is the same order, and 0 is unrelated."
    chart, axes = _frame("Would the ranking come out the same?", subtitle, key, _RUNS, [*sizes, runs])
    axes.fill_between(sizes, stability.lower, 1, color=PALE_BLUE, alpha=0.6, lw=0)
    axes.plot(sizes, stability.median, color=BLUE, lw=1.6, clip_on=False, marker="o" * (len(sizes) == 1))
    axes.axhline(STABLE, color=ORANGE, lw=1, ls="--")
    axes.set_ylim(0.5 if min(stability.lower) > 0.6 else min(0, *stability.lower), 1)
    _mark_runs(axes, runs, "today")
    return chart


def _mark_runs(axes: Axes, runs: float, label: str) -> None:
    axes.axvline(runs, color=MUTED, lw=0.7)
    axes.text(runs, 1.025, label, transform=axes.get_xaxis_transform(), ha="center", color=MUTED)
