"""A comparison in tables and plain words."""

from collections.abc import Sequence

from askagain.change.observations import RANK
from askagain.change.records import Batch, Change
from askagain.reporting import metrics
from askagain.reporting.blocks import Block, Table
from askagain.reporting.metrics import figure, group_cells
from askagain.reporting.words import counted, listed, shortened

_IN_HEADLINE, _WITH_DRIVERS = 3, 5


def verdict(metric: str, changed: bool, difference: float, detectable: float | None) -> str:
    if changed:
        if metric == RANK:
            return f"A real change: named {'later' if difference > 0 else 'earlier'}"
        return f"A real {'rise' if difference > 0 else 'fall'}"
    if detectable is None:
        return "Within noise: too few answers to show any change"
    return f"Within noise: the smallest change that this data could have shown is {metrics.amount(metric, detectable)}"


def headline(shown: Sequence[Change], found: int, tested: int) -> str:
    if not tested:
        return "No real change can be shown: the answers are too few, or none differs from the rest of its cell."
    if not found:
        return (
            f"No real change: {'the difference is' if tested == 1 else f'all {tested:,} differences are'} within noise."
        )
    first = [change for change in shown if change.changed][:_IN_HEADLINE]
    phrases = "; ".join(metrics.movement(c.subject, c.metric, c.group, c.before, c.after) for c in first)
    more = f"; and {found - len(first):,} more" if found > len(first) else ""
    return f"{counted(found, 'real change')} in {counted(tested, 'test')}: {phrases}{more}."


def basis(before: Batch, after: Batch, cells: int, facets: Sequence[str], versions: Sequence[str]) -> list[Block]:
    text = f"Compared {counted(before.answers, 'answer')} ({before.name}) with {after.answers:,} ({after.name})"
    if facets:
        text += f", within the {counted(cells, 'cell')} of {' x '.join(facets)} that both have."
    else:
        text += ". No column says which prompt or model gave an answer, so they are taken to be the same."
    for side, batch in (("before", before), ("after", after)):
        if batch.only_cells:
            levels = "; ".join(f"{name} {listed(map(shortened, own), 4)}" for name, own in batch.only_levels.items())
            text += (
                f" Left out {counted(batch.only_answers, 'answer')} in {counted(batch.only_cells, 'cell')} that "
                f"only {side} has{f' ({levels})' if levels else ''}."
            )
        if batch.only_brands:
            text += f" Left out {listed(batch.only_brands)}, which only {side} has."
    return [text, f"Between the two, {listed(versions)}. That alone can move the results."] if versions else [text]


def change_table(changes: Sequence[Change], rows: int) -> Table:
    first = changes[0]
    metric = first.metric
    part = f" ({len(changes):,} of {rows:,} rows; --json has all)" if rows > len(changes) else ""
    has_similar = any(change.similar_lower is not None for change in changes)
    header = ["verdict", "before", "after", "change", "95% interval", *["similar prompts"] * has_similar, "adj. p"]
    body = [
        [
            shortened(c.subject),
            *group_cells(c.group),
            _short_verdict(c),
            figure(metric, c.before),
            figure(metric, c.after),
            figure(metric, c.difference, "+"),
            metrics.span(metric, c.lower, c.upper),
            *[metrics.span(metric, c.similar_lower, c.similar_upper)] * has_similar,
            _p_value(c),
        ]
        for c in changes
    ]
    title = metrics.metric_title(metric, first.kind) + part
    return Table(title, [first.kind, *first.group, *header], body, labels=2 + len(first.group))


def _short_verdict(change: Change) -> str:
    if change.changed:
        return metrics.moved(change.metric, change.difference).upper()
    return (
        "too few answers" if change.detectable is None else f"within noise ±{figure(change.metric, change.detectable)}"
    )


def _p_value(change: Change) -> str:
    if not change.testable:
        return "-"
    return "<0.001" if change.p_adjusted < 0.001 else f"{change.p_adjusted:.3f}"


def driver_table(shown: Sequence[Change]) -> list[Block]:
    rows = [
        [
            ", ".join([shortened(c.subject, 24), metrics.metric_name(c.metric), *group_cells(c.group)]) * (at == 0),
            shortened(driver.prompt),
            figure(c.metric, driver.before),
            figure(c.metric, driver.after),
            figure(c.metric, driver.contribution, "+"),
        ]
        for c in [change for change in shown if change.drivers][:_WITH_DRIVERS]
        for at, driver in enumerate(c.drivers)
    ]
    title = "The prompts that added most to a change"
    return [Table(title, ["change", "prompt", "before", "after", "adds"], rows, labels=2)] if rows else []


def legend(tested: int, adjust: str) -> str:
    promise = (
        "the chance of any false alarm is at most 5% (Holm)"
        if adjust == "holm"
        else "about 5% of the changes found, at most, are false (false discovery rate)"
    )
    return (
        f"The verdicts are for these prompts, and allow for making {counted(tested, 'test')}: {promise}. The ± is the "
        'smallest change that this data could have shown. Each interval is for its own row alone; "similar prompts" '
        "is the interval for prompts like these."
    )
