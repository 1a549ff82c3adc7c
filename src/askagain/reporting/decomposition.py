"""A decomposition in words and tables."""

from collections.abc import Sequence

from askagain.reporting.blocks import Block, Table
from askagain.reporting.vocabulary import kinds_of, these_of, with_group
from askagain.reporting.words import Units, counted, listed, plural, significant
from askagain.variance.records import Component, DesignSummary, Effect, FacetSummary, Mean, Score
from askagain.variance.terms import RESIDUAL

MOST_SCORES = 40
MOST_EFFECTS = 8


def describe_design(design: DesignSummary, object_: str | None, components: Sequence[Component]) -> str:
    """The one sentence that says what was read from the data."""
    nouns = {facet.name: facet.role or facet.name for facet in design.facets}
    nouns[object_ or ""] = object_ or ""

    def nesting(parents: Sequence[str]) -> str:
        return f" nested in {listed(nouns.get(name, name) for name in parents)}" if parents else ""

    def phrase(facet: FacetSummary) -> str:
        return counted(facet.total, nouns[facet.name]) + nesting(facet.nested_in)

    placed = nesting(design.objects_nested_in)
    if design.distinct_objects < design.objects:
        markets = listed(nouns[name] for name in design.objects_nested_in)
        placed = f" (counted in each {markets} where they compete, which makes {design.objects:,})"
    parts = [counted(design.distinct_objects, object_) + placed] if object_ else []
    parts += map(phrase, design.facets)
    is_nested = bool(design.objects_nested_in) or any(facet.nested_in for facet in design.facets)
    crossing = "" if len(parts) < 2 + is_nested else ", otherwise crossed" if is_nested else ", crossed"
    if any(facet.size < facet.levels for facet in design.facets if facet.name not in design.objects_nested_in):
        crossing = ", only partly crossed"
    fewest, most = design.repeat_range
    about = "" if design.rows == design.cells * most else "about "
    repeats = f"{fewest} to {most} repeats" if fewest < most else about + counted(most, "repeat")
    repeats = f"{repeats} a cell" if design.replicated else "no repeats"
    clauses = [f"{design.rows:,} rows hold {listed(parts, 9)}{crossing}, with {repeats}"]
    if design.answer:
        is_term = any(component.term == design.answer for component in components)
        own = f", so {design.answer} is a term of its own" if is_term else ""
        clauses.append(f"answers are scored for several {plural(object_ or '')}{own}")
    if single := [facet.name for facet in design.facets if facet.total == 1]:
        clauses.append(f"the variance of {listed(single)} is not estimable from one level")
    merged = [
        " + ".join([c.term, *c.merged_with[:2], *["..."] * (len(c.merged_with) > 2)])
        for c in components
        if c.merged_with
    ]
    if merged:
        clauses.append(
            f"terms that the data cannot tell apart are merged ({', '.join(merged[:3])}{', ...' * (len(merged) > 3)})"
        )
    return "; ".join(clauses) + "."


def component_table(title: str, components: Sequence[Component]) -> Table:
    has_limits = components[0].lower is not None
    rows = []
    for c in sorted(components, key=lambda c: -c.variance):
        others = c.merged_with if len(c.merged_with) < 2 else [f"{len(c.merged_with)} more"]
        row = [
            " + ".join([c.term, *others]),
            "0*" if c.boundary else significant(c.variance),
            f"{c.share:.1%}",
        ]
        if c.lower is not None and c.upper is not None:
            is_fixed = 0 < c.lower == c.upper
            row.insert(2, "fixed" if is_fixed else f"{significant(c.lower, 2)} to {significant(c.upper, 2)}")
            row.append(f"{c.share_lower:.1%} to {c.share_upper:.1%}")
        rows.append(row)
    header = ["term", "variance", "95% interval", "share", "95% interval"]
    return Table(title, header if has_limits else header[:2] + header[3:4], rows)


def component_blocks(
    title: str,
    components: Sequence[Component],
    within_cell: float | None,
    answer: str | None,
    shown_above: Sequence[Component] = (),
) -> list[Block]:
    table, remarks = component_table(title, components), []
    if any(c.boundary for c in (*components, *shown_above)):
        remarks.append("* On the boundary: estimated at zero, which does not show that it is zero.")
    if within_cell is not None:
        beside = [c for c in components if c.term in (RESIDUAL, answer)]
        remarks.append(
            f"Without any model, repeats of one question vary by {significant(within_cell)}; "
            f"{' + '.join(c.term for c in beside)} is {significant(sum(c.variance for c in beside))}."
        )
    return [table, " ".join(remarks)] if remarks else [table]


def units_for(design: DesignSummary, errors: Sequence[float]) -> Units:
    return Units(design.in_points, max(errors, default=0.0))


def score_blocks(scores: Sequence[Score], object_: str, design: DesignSummary, aside: str) -> list[Block]:
    units = units_for(design, [score.standard_error for score in scores])
    grouped, these = bool(design.objects_nested_in), these_of(design)
    adjusted = any(abs(s.score - s.plain_mean) > 0.05 * (s.fixed_upper - s.fixed_lower) for s in scores)
    rows = [
        [
            *[score.group or ""] * grouped,
            score.name,
            *[units.number(score.plain_mean)] * adjusted,
            units.number(score.score),
            units.span(score.lower, score.upper),
            *[units.span(score.fixed_lower, score.fixed_upper)] * bool(these),
            units.number(score.shrunken),
            str(score.rank),
            f"{score.best_rank} to {score.worst_rank}" if score.best_rank < score.worst_rank else str(score.rank),
        ]
        for score in scores[:MOST_SCORES]
    ]
    header = [*[":".join(design.objects_nested_in)] * grouped, object_]
    table = Table(
        f"Scores{units.caption}{aside}",
        [
            *header,
            *["plain mean"] * adjusted,
            "score",
            "95% interval",
            *["for these"] * bool(these),
            "shrunken",
            "rank",
            "plausible ranks",
        ],
        rows,
        labels=len(header),
    )
    sampled = [
        plural(f.role or f.name) for f in design.facets if f.levels > 1 and f.name not in design.objects_nested_in
    ]
    remark = (
        f"Intervals and ranks are for {listed(sampled)} like these, not only for the ones asked. " if sampled else ""
    )
    remark += f'"For these" is the interval if only {these} matter. ' * bool(these)
    remark += f"Not every {object_} has the same questions, so a score is its plain mean adjusted for that. " * adjusted
    remark += "A shrunken score is pulled towards the average as far as the noise warrants."
    if len(scores) > MOST_SCORES:
        remark += f" {len(scores) - MOST_SCORES:,} more rows are in --json."
    return [table, remark]


def effect_cells(effect: Effect, units: Units) -> list[str]:
    return [
        units.number(effect.effect, "+"),
        units.span(effect.lower, effect.upper),
        units.number(effect.shrunken, "+"),
    ]


def effect_blocks(effects: Sequence[Effect], object_: str, design: DesignSummary) -> list[Block]:
    if not effects:
        return []
    units = units_for(design, [(effect.upper - effect.lower) / 4 for effect in effects])
    largest = sorted(effects, key=lambda effect: -abs(effect.effect))[:MOST_EFFECTS]
    rows = [[with_group(e), e.level, units.number(e.score), *effect_cells(e, units)] for e in largest]
    title = f"The {len(rows)} largest of {len(effects):,} {object_}-by-language effects{units.caption}"
    return [
        Table(title, [object_, "language", "score", "effect", "95% interval", "shrunken"], rows, labels=2),
        f"An effect is how far a score lies from what its {object_} and its language predict. "
        "The largest of many are partly luck, so quote the shrunken ones.",
    ]


def mean_sentence(name: str | None, outcome: str, mean: Mean, design: DesignSummary) -> str:
    units, these = units_for(design, [mean.standard_error]), these_of(design)
    return (
        f"The mean of {outcome}{f' for {name}' if name else ''} is {units.number(mean.mean)}{units.name} "
        f"(standard error {units.number(mean.standard_error)}, 95% interval {units.span(mean.lower, mean.upper)})."
    ) + f" If only {these} matter, the interval is {units.span(mean.fixed_lower, mean.fixed_upper)}." * bool(these)


def contrast_sentence(contrast: Mean, competitors: Sequence[str], design: DesignSummary) -> str:
    units, these = units_for(design, [contrast.standard_error]), these_of(design)

    def verdict(lower: float, upper: float) -> str:
        return f"{'within noise' if lower <= 0 <= upper else 'real'} (95% interval {units.span(lower, upper)})"

    whom = "the average of " * (len(competitors) > 1) + listed(competitors, 4)
    gap = f"{units.number(abs(contrast.mean))}{units.name} {'below' if contrast.mean < 0 else 'above'} {whom}"
    sampled = verdict(contrast.lower, contrast.upper)
    if not these:
        return f"On the same questions it is {gap}. That gap is {sampled}."
    return (
        f"On the same questions it is {gap}. For {these}, that gap is "
        f"{verdict(contrast.fixed_lower, contrast.fixed_upper)}. For any such {kinds_of(design)}, it is {sampled}."
    )
