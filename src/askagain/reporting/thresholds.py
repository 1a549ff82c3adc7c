"""Thresholds from data, in tables and plain words."""

from collections.abc import Sequence
from statistics import median

from askagain.change import independence
from askagain.change.observations import VISIBILITY
from askagain.change.records import Check, Curve, Scope
from askagain.change.stability import STABLE
from askagain.change.thresholds import HEAD, LONG_TAIL, TIERS, Request
from askagain.reporting.blocks import Block, Table
from askagain.reporting.metrics import figure, group_cells, metric_title
from askagain.reporting.words import counted, listed, shortened

_SHOWN = {"brand": 40, "domain": 10, "url": 5}
MOST_GROUP_ROWS = 60
_USUAL_SIZES = (1, 5, 25, 100, 600)
_CHECKS = {
    independence.STANDARD_ERROR: "bootstrap / binomial standard error",
    independence.AUTOCORRELATION: "lag-1 autocorrelation",
    independence.TIME_OF_DAY: "time-of-day spread, points",
    independence.IDENTICAL: "identical answers that look cached, %",
}


def overall_blocks(scope: Scope, facets: Sequence[str], request: Request) -> list[Block]:
    cells = f"{counted(scope.cells, 'cell')} ({' x '.join(facets)})" if facets else "one cell"
    runs = counted(request.runs, "run") if request.runs else f"{round(scope.runs, 1):,g} run{'s' * (scope.runs > 1)}"
    blocks: list[Block] = [
        f"The data has {counted(round(scope.runs * scope.cells), 'answer')} in {cells}. With {runs} a cell, two "
        "batches differ by more than the threshold at most 1 time in 20 by chance, so a smaller difference is "
        f'noise. "Detectable" is the real change that `askagain compare` finds {request.power:.0%} of the time, '
        "when it tests that row alone."
    ]
    for kind, most in _SHOWN.items():
        if curves := _of_kind(scope, kind):
            part = f" (the largest {most} of {len(curves):,})" * (len(curves) > most)
            title = metric_title(curves[0].metric, kind) + part
            blocks.append(_curve_table(title, [(scope, curve) for curve in curves[:most]], request))
    if rows := [row for kind in ("domain", "url") for row in _tier_rows(_of_kind(scope, kind), request.sizes)]:
        title = f"Sources by tier (head: {HEAD:.0%} of citations or more; long tail: under {LONG_TAIL:.1%})"
        header = ["kind", "tier", "sources", "median threshold", "not measurable", f"nor at n={request.sizes[-1]}"]
        blocks.append(Table(title, header, rows, labels=2))
        blocks.append("A source is not measurable when its threshold is larger than its whole share.")
    return blocks + _stability(scope, request.sizes)


def _of_kind(scope: Scope, kind: str) -> list[Curve]:
    return [curve for curve in scope.curves if curve.kind == kind]


def _shown_sizes(sizes: Sequence[int], cells: int) -> list[int]:
    usual = [at for at, size in enumerate(sizes) if size in _USUAL_SIZES and (size > 1 or cells > 1)]
    return usual if len(sizes) > 6 and len(usual) > 3 else sorted({at * (len(sizes) - 1) // 5 for at in range(6)})


def _curve_table(title: str, rows: Sequence[tuple[Scope, Curve]], request: Request) -> Table:
    scope, first = rows[0]
    sizes, metric = _shown_sizes(request.sizes, scope.cells), first.metric
    needed = [] if request.change is None else [f"n for {100 * request.change:g} points"]
    header = [first.kind, *scope.group, "level", "threshold", "detectable", *needed]
    body = [
        [
            shortened(curve.subject),
            *group_cells(scope.group),
            *(figure(metric, value) for value in (curve.level, curve.threshold, curve.detectable)),
            *(f"{curve.runs_needed:,}" for _ in needed),
            *(figure(metric, curve.curve[at]) for at in sizes),
        ]
        for scope, curve in rows
    ]
    header += [f"n={request.sizes[at]}" for at in sizes]
    return Table(f"{title}, and the threshold at n runs a cell", header, body, labels=1 + len(scope.group))


def _tier_rows(curves: Sequence[Curve], sizes: Sequence[int]) -> list[list[str]]:
    tiers = {tier: [curve for curve in curves if curve.tier == tier] for tier in TIERS[::-1]}
    return [
        [
            own[0].kind,
            tier,
            f"{len(own):,}",
            figure(own[0].metric, median(curve.threshold for curve in own)),
            f"{sum(not curve.measurable for curve in own):,}",
            f"{sum(curve.measurable_from is None for curve in own):,}",
        ]
        for tier, own in tiers.items()
        if own
    ]


def _stability(scope: Scope, sizes: Sequence[int]) -> list[Block]:
    if (stability := scope.rank_stability) is None:
        return []
    points = listed(f"{stability.median[at]:.2f} at n={sizes[at]}" for at in _shown_sizes(sizes, scope.cells))
    reached = (
        f"It does not stay at {STABLE:.2f} by {sizes[-1]} runs: some brands are too close to put in order."
        if stability.runs_needed is None
        else f"It reaches {STABLE:.2f} with {counted(stability.runs_needed, 'run')} a cell."
    )
    return [
        f"Rank stability: the median Spearman correlation of the brands' orders in two samples is {points}. {reached}"
    ]


def group_blocks(groups: Sequence[Scope], request: Request) -> list[Block]:
    name = " and ".join(groups[0].group)
    blocks: list[Block] = [scope_table(f"By {name}", groups)]
    rows = [(scope, curve) for scope in groups for curve in _of_kind(scope, "brand")]
    if rows:
        place = {curve.subject: at for at, (_, curve) in reversed(list(enumerate(rows)))}
        rows.sort(key=lambda row: place[row[1].subject])
        part = f" ({MOST_GROUP_ROWS} of {len(rows):,} rows; --json has all)" * (len(rows) > MOST_GROUP_ROWS)
        blocks.append(_curve_table(f"Visibility by {name}{part}", rows[:MOST_GROUP_ROWS], request))
    return blocks


def scope_table(title: str, scopes: Sequence[Scope]) -> Table:
    def largest(scope: Scope) -> str:
        return figure(VISIBILITY, max((curve.threshold for curve in _of_kind(scope, "brand")), default=None))

    def stable(scope: Scope) -> str:
        return "-" if scope.rank_stability is None else str(scope.rank_stability.runs_needed or "not reached")

    def measurable(scope: Scope) -> str:
        domains = _of_kind(scope, "domain")
        return f"{sum(curve.measurable for curve in domains):,} of {len(domains):,}" if domains else "-"

    shown = scopes[:MOST_GROUP_ROWS]
    columns = {
        "answers": [f"{scope.runs * scope.cells:,.0f}" for scope in shown],
        "largest brand threshold": list(map(largest, shown)),
        "n for stable ranks": list(map(stable, shown)),
        "measurable domains": list(map(measurable, shown)),
    }
    columns = {name: cells for name, cells in columns.items() if set(cells) != {"-"}}
    rows = [[*group_cells(scope.group), *cells] for scope, *cells in zip(shown, *columns.values(), strict=True)]
    title += f" ({len(shown)} of {len(scopes):,})" * (len(scopes) > len(shown))
    return Table(title, [*scopes[0].group, *columns], rows, labels=len(scopes[0].group))


def check_blocks(checks: Sequence[Check]) -> list[Block]:
    if not checks:
        return ["Independence was not checked: that takes single answers, at least four in a cell, that vary."]
    rows = []
    for check in checks:
        scale = 100 if check.name in (independence.TIME_OF_DAY, independence.IDENTICAL) else 1
        numbers = [f"{scale * value:z.2f}" for value in (check.value, check.expected)]
        rows.append([_CHECKS[check.name], "ok" if check.passed else "FAILED", *numbers])
    blocks: list[Block] = [Table("Are the repeats independent?", ["check", "result", "found", "expected"], rows, 2)]
    if not all(check.passed for check in checks):
        blocks.append(
            "The repeats do not look independent, so the real noise may be larger than these thresholds. Turn off any "
            "cache, and spread the runs of both batches over the same hours. If the answers span several days, "
            "`askagain monitor` allows for drift."
        )
    return blocks
