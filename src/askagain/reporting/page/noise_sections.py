"""The sections on where the noise comes from, and what to buy against it."""

from collections.abc import Callable

from askagain.planning.records import PlannedDesign
from askagain.reporting.blocks import Table
from askagain.reporting.page.findings import Checked, Findings, Standing
from askagain.reporting.page.glossary import explained
from askagain.reporting.page.parts import Exhibit, Section, capped, how_to_score, missing
from askagain.reporting.words import counted, listed, money, plural, sentence

_FAMILIES = {
    "gaussian": "Takes each result as a plain number. The rest of this page uses it.",
    "binomial": "Takes each result as a yes or a no.",
    "ordinal": "Uses only the order of the results.",
    "hurdle": "Takes whether there is a result at all apart from its size.",
}


def noise_section(found: Findings) -> Section:
    standing, title = found.standing, "Where the noise comes from"
    if standing is None:
        return Section("noise", title, wanted=[how_to_score(found)])
    words = standing.words
    components = sorted(standing.components, key=lambda c: -c.variance)
    if not components[0].variance:
        return Section("noise", title, wanted=["Every result is the same. Add prompts on which the answers differ."])
    paragraphs = [
        f"Each answer gives a slightly different picture. Only the part that is about the {plural(words.object)} "
        "themselves is signal. The rest is noise, which more questions of the right kind average out."
        if words.design.objects > 1
        else "Each answer gives a slightly different picture. More questions of the right kind average that noise out."
    ]
    if few := [counted(f.total, words.nouns[f.name]) for f in words.design.facets if 1 < f.total < 5]:
        paragraphs.append(f"With only {listed(few)}, the intervals that involve them are wide.")
    if not standing.converged:
        paragraphs.append("The fit did not converge, so do not rely on these shares.")
    noise = [c for c in components if c.variance and not words.is_signal(c)][:4]
    terms = [(words.source(c), sentence(words.meaning(c))) for c in noise]
    rows = [
        [words.source(c) + " *" * bool(c.merged_with), f"{c.share:.1%}", f"{c.share_lower:.1%} to {c.share_upper:.1%}"]
        for c in components
    ]
    merged = " (* with others that the data cannot tell from it)" * any(c.merged_with for c in components)
    table = capped(f"Every source's share{merged}", ["source", "share", "95% interval"], rows)
    wanted = ["To tell chance from the quirks of a question, ask each one at least twice."] * (
        not words.design.replicated
    )
    exhibits = [Exhibit("variance", paragraphs, [table], terms)]
    if standing.sensitivity is None:
        advice = "The sensitivity check is left out" + ", because it is slow at this size" * (
            "sensitivity" not in found.obstacles
        )
        advice += (
            f". To get it, run askagain decompose {found.source or 'FILE'} --sensitivity, with this report's options"
        )
        advice += " and a --where for the latest round" * found.latest_round + "."
        return Section("noise", title, exhibits, wanted + missing(found, "sensitivity", advice))
    return Section("noise", title, [*exhibits, _sensitivity(standing.sensitivity, standing)], wanted)


def _sensitivity(checked: Checked, standing: Standing) -> Exhibit:
    fits, words = checked.fits, standing.words
    largest = sorted(standing.components, key=lambda c: -c.variance)[:7]
    rows = [
        [words.source(c), *(f"{f.shares[c.term]:.1%}" if c.term in f.shares else "-" for f in fits)] for c in largest
    ]
    rows.append(["Best buy", *(words.nouns.get(fit.order[0], fit.order[0]) for fit in fits)])
    table = Table(
        "Sensitivity: the largest shares under each statistical model", ["source", *(f.family for f in fits)], rows
    )
    terms = [("Sensitivity check", "The analysis again, with other statistical models, to see if the advice changes.")]
    terms.append(("Best buy", "The best addition to today's design. The next section adds to the recommended one."))
    terms += [(fit.family.capitalize(), _FAMILIES[fit.family]) for fit in fits]
    # On this page, "the model" would be taken for an AI model.
    verdict = checked.verdict.replace(" on the model", " on the statistical model", 1)
    for c in standing.components:
        verdict = verdict.replace(f"share of {c.term} runs", f'share of "{words.source(c)}" runs')
    return Exhibit(None, [verdict, *filter(None, [checked.channel_verdict])], [table] * (len(fits) > 1), terms)


def budget_section(found: Findings) -> Section:
    budget, title = found.budget, "What to buy next"
    if budget is None:
        return Section("budget", title, wanted=missing(found, "budget", how_to_score(found)))
    writer = budget.writer
    best, nouns = writer.designs[0], writer.nouns

    designs = {"today": writer.today or best, "recommended": best}

    def row(label: str, cell: Callable[[PlannedDesign], str]) -> list[str]:
        return [label, *map(cell, designs.values())]

    rows = []
    for facet in writer.planner.pilot.facets:
        within = f" in each {listed(nouns[parent] for parent in facet.parents)}" * bool(facet.parents)
        rows.append([plural(nouns[facet.name]) + within, *(f"{d.sizes[facet.name]:,}" for d in designs.values())])
    rows.append(row("queries", lambda d: f"{d.queries:,}"))
    rows += [row("cost, in dollars", lambda d: money(d.cost or 0))] * writer.planner.priced
    rows.append(row("margin of error", lambda d: writer.margin(d.margin)))
    if best.g is not None:
        rows.append(row("reliability", lambda d: writer.coefficient(d.g or 0)))
        rows.append(row("its 95% interval", lambda d: f"{d.g_lower:.2f} to {d.g_upper:.2f}"))
    terms = [
        ("Design", "How the queries are split."),
        *explained("margin of error", "reliability" * (best.g is not None)),
    ]
    paragraphs = ["The line is the best that each budget can do. The recommended design spends no more than today's."]
    if found.standing and (words := found.standing.words).these:
        paragraphs.append(f"These figures allow for other {words.kinds}. For {words.these} alone, they may be better.")
    if found.standing and words.design.objects > 1 and not words.design.answer:
        paragraphs.append(f"Each {words.object} is taken to need a query of its own.")
    if best.g == 0:
        paragraphs.append("No difference shows beyond the noise, so the design gives one the best chance of showing.")
    exhibits = [Exhibit("frontier", paragraphs, [Table("The two designs", ["", *designs], rows)], terms)]
    if budget.steps:
        step = budget.steps[0]
        advice = (
            f"Beyond the recommended design, the best value is one more {nouns[step.facet]}, which takes "
            f"{counted(step.extra_queries, 'more query')}."
        )
        costs = (
            "A query costs what one of usual length does."
            if writer.planner.priced
            else "All queries cost the same here."
        )
        exhibits.append(Exhibit("next_query", [advice] * (step.error_reduction > 0) + [costs]))
    return Section("budget", title, exhibits)
