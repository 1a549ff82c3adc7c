"""The sections on what moved, how small a move would show, and the cited sources."""

from itertools import groupby
from statistics import median

from askagain.change.observations import SHARES
from askagain.change.thresholds import HEAD, LONG_TAIL, TIERS
from askagain.reporting import metrics
from askagain.reporting.blocks import Table
from askagain.reporting.page.findings import LEAST_PERIODS, Findings, History, Movement
from askagain.reporting.page.glossary import explained
from askagain.reporting.page.opening import round_name
from askagain.reporting.page.parts import Exhibit, Section, capped, missing
from askagain.reporting.words import counted, listed, named

_MOST_ROWS = 100


def changes_section(found: Findings) -> Section:
    exhibits, wanted = [], []
    if found.history:
        exhibits.append(_history(found.history))
    if found.movement:
        exhibits += _movement(found.movement, bool(found.history and found.history.can_alarm))
    else:
        advice = "To test for a change, ask the same questions again later, and keep the date of every answer."
        wanted += missing(found, "movement", advice)
    if not (found.history and found.history.can_alarm):
        advice = f"For a history with alarms, repeat them for at least {LEAST_PERIODS} weeks or days."
        wanted += missing(found, "history", advice)
    return Section("changes", "What changed", exhibits, wanted)


def _history(history: History) -> Exhibit:
    period = history.period
    paragraphs = [f"The history covers {counted(len(history.periods), period)}, from {history.periods[0]}."]
    if history.can_alarm:
        paragraphs[0] += f" It has {counted(len(history.alarms), 'alarm') if history.alarms else 'no alarm'}."
    if history.alarms:
        paragraphs.append("An alarm's levels rest on the whole history, so they differ from those of any two rounds.")
    if history.panel_changes:
        paragraphs.append(
            f"What was asked has changed: {listed(history.panel_changes, 4)}. That can move a line, with no alarm."
        )
    terms = [("Drift", f"The ordinary ups and downs from {period} to {period}, which are learned from the history.")]
    promise = (
        f"The chance of any false one in {counted(history.horizon, period)} is at most 5%, unless the drift is slow."
    )
    terms.append(("Alarm", f"A shift beyond both chance and drift. {promise}"))
    rows = [
        [
            a.subject,
            metrics.metric_name(a.metric),
            a.since,
            a.period,
            *(metrics.level(a.metric, v) for v in (a.before, a.after)),
        ]
        for a in reversed(history.alarms)
    ]
    header = ["subject", "measure", "since about", "alarm", "before", "after"]
    tables = [capped("Alarms, the latest first", header, rows, 4, _MOST_ROWS)] if rows else []
    return Exhibit("history", paragraphs, tables, terms)


def _movement(movement: Movement, is_monitored: bool) -> list[Exhibit]:
    """The first measure, and any other that changed."""
    parts = {key: list(own) for key, own in groupby(movement.changes, lambda change: (change.metric, change.kind))}
    shown = [key for at, (key, own) in enumerate(parts.items()) if not at or any(change.changed for change in own)]
    exhibits = []
    for at, (metric, kind) in enumerate(shown):
        own = sorted(parts[metric, kind], key=lambda change: (not change.changed, -change.before - change.after))
        changed = [named(change.subject) for change in own if change.changed]
        paragraphs = [f"Beyond noise: {listed(changed, 6)}." if changed else "Every difference here is within noise."]
        terms = explained(metrics.metric_name(metric))
        if not at:
            before, after = movement.before, movement.after
            paragraphs.insert(
                0,
                f"The last two rounds, {round_name(before.name)} and {round_name(after.name)}, are compared on the "
                f"questions that both have: {before.answers:,} and {counted(after.answers, 'answer')}.",
            )
            if quiet := dict.fromkeys(_measure(*key) for key in parts if key not in shown):
                paragraphs.append(f"Nothing moved beyond noise in {listed(quiet)}.")
            if movement.version_changes:
                paragraphs.append(f"Between the two, {listed(movement.version_changes)}. That alone can move results.")
            if is_monitored:
                paragraphs.append("A move beyond noise in one round may still be drift. Only an alarm rules that out.")
            band = f"The differences that chance could produce, allowing for {counted(movement.tested, 'test')}."
            terms.append(("Noise band", f"{band} The chance of any false finding is at most 5%."))
            terms += explained("points") * (metric in SHARES)
        rows = [
            [
                c.subject,
                metrics.moved(metric, c.difference)
                if c.changed
                else "within noise"
                if c.detectable
                else "too few answers",
                *(metrics.level(metric, value) for value in (c.before, c.after)),
                metrics.figure(metric, c.difference, "+"),
                "-" if c.detectable is None else f"±{metrics.figure(metric, c.detectable)}",
            ]
            for c in own
        ]
        header = [metrics.KIND_NOUNS[kind], "verdict", "before", "after", "change", "noise band"]
        table = capped(f"Every change in {_measure(metric, kind)}", header, rows, 2, _MOST_ROWS)
        exhibits.append(Exhibit(f"{metric}_by_{kind}", paragraphs, [table], terms))
    return exhibits


def _measure(metric: str, kind: str) -> str:
    return metrics.metric_name(metric) + f" by {metrics.KIND_NOUNS[kind]}" * (kind != "brand")


def thresholds_section(found: Findings) -> Section:
    scope, title = found.thresholds, "How small a change would show"
    curves = found.curves("brand") or found.curves("domain")
    if scope is None or not curves:
        advice = (
            "Thresholds are for mentions and citations. Keep each answer's text or links, and ask each question twice."
        )
        return Section("thresholds", title, wanted=[advice])
    first = curves[0]
    paragraphs = [
        f"At today's size, the {metrics.metric_name(first.metric)} of {named(first.subject)} has to move by more than "
        f"{metrics.amount(first.metric, first.threshold)} between two rounds before chance is an unlikely cause. "
        "That is for one figure, chosen beforehand. Looking at many at once takes a wider band."
    ]
    if scope.runs <= 1:
        paragraphs.append("No question was asked twice, so these thresholds are on the high side.")
    terms = [
        (
            "Threshold",
            "The difference that chance alone exceeds 1 time in 20, when the same questions are asked again.",
        ),
        ("Detectable", "A real change of this size passes the threshold 4 times in 5."),
    ]
    rows = [
        [
            c.subject,
            metrics.level(c.metric, c.level),
            *(metrics.figure(c.metric, v) for v in (c.threshold, c.detectable)),
        ]
        for c in curves
    ]
    header = [metrics.KIND_NOUNS[first.kind], metrics.metric_name(first.metric), "threshold", "detectable"]
    exhibits = [
        Exhibit(
            "thresholds", paragraphs, [capped("Today's thresholds, in points", header, rows, most=_MOST_ROWS)], terms
        )
    ]
    if (stability := scope.rank_stability) is None:
        return Section("thresholds", title, exhibits, ["For rank stability, track at least two brands that get named."])
    needed, today = stability.runs_needed, f"{round(scope.runs, 1):,g}"
    times = "once" if needed == 1 else f"{needed} times"
    verdict = (
        f"The order is not stable even if each question is asked {found.sizes[-1]} times: some are too close."
        if needed is None
        else f"The order is stable if each question is asked {times} or more. Today it is {today}."
    )
    caveat = (
        "This is for the order as a whole, so close neighbours can still swap. And it is for asking the same "
        "questions again: how the order holds with new ones is the reliability, above."
    )
    if found.standing and (group := found.standing.words.group):
        caveat += f" Here all are put in one order, whatever their {group}."
    term = ("Rank stability", "Spearman's correlation between the orders that two rounds would give.")
    return Section("thresholds", title, [*exhibits, Exhibit("stability", [verdict, caveat], terms=[term])])


def sources_section(found: Findings) -> Section:
    domains, title = found.curves("domain"), "Which sources are cited"
    if not domains:
        return Section(
            "sources", title, wanted=["Ask with web search turned on, and keep the links that each answer cites."]
        )
    measurable = sum(curve.measurable for curve in domains)
    paragraphs = [
        f"The answers cite {counted(len(domains), 'site')}. At today's size, {measurable:,} of them "
        f"{'is' if measurable == 1 else 'are'} measurable."
    ]
    terms = [
        ("Tier", f"The head has {HEAD:.0%} of the citations or more each, and the long tail under {LONG_TAIL:.1%}."),
        ("Measurable", "Cited often enough that its threshold is below its share, so that its vanishing would show."),
    ]
    rows = [
        [
            f"{metrics.KIND_NOUNS[kind]}s, {tier}",
            f"{len(own):,}",
            f"{sum(curve.level for curve in own):.0%}",
            metrics.figure(own[0].metric, median(curve.threshold for curve in own)),
            f"{sum(curve.measurable for curve in own):,}",
        ]
        for kind in ("domain", "url")
        for tier in TIERS[::-1]
        if (own := [curve for curve in found.curves(kind) if curve.tier == tier])
    ]
    table = Table("Citation tiers", ["tier", "number", "of citations", "typical threshold, points", "measurable"], rows)
    return Section("sources", title, [Exhibit("sources", paragraphs, [table], terms)])
