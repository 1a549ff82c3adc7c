"""The sections on who stands where, where the noise comes from, and what to buy."""

from collections.abc import Callable

from askagain.change.lead import Lead
from askagain.planning.records import PlannedDesign
from askagain.reporting.blocks import Table
from askagain.reporting.page.findings import Checked, Exhibit, Findings, Section, Standing
from askagain.reporting.page.glossary import explained
from askagain.reporting.page.opening import scope
from askagain.reporting.vocabulary import rank_range
from askagain.reporting.words import counted, listed, named, plural, sentence

MOST_TABLE_ROWS = 300
_FAMILIES = {
    "gaussian": "Takes each result as a plain number. The rest of this page uses it.",
    "binomial": "Takes each result as a yes or a no.",
    "ordinal": "Uses only the order of the results.",
    "hurdle": "Takes whether there is a result at all apart from its size.",
}


def _score_them(found: Findings) -> str:
    if found.failed is not None and found.audit is None:
        return "Name your brand and its competitors, with --brands, and these answers can be scored for them."
    return "Collect answers to at least 6 prompts, ideally from several models, and score them for each brand."


def capped(title: str, header: list[str], rows: list[list[str]], labels: int = 1, most: int = MOST_TABLE_ROWS) -> Table:
    return Table(title + f" (the first {most} of {len(rows):,})" * (len(rows) > most), header, rows[:most], labels)


def missing(found: Findings, part: str, advice: str) -> list[str]:
    return [advice, *[f"What stood in the way: {found.obstacles.get(part)}"] * (part in found.obstacles)]


def standing_section(found: Findings) -> Section:
    if (standing := found.standing) is None:
        return Section("standing", "Who stands where", wanted=missing(found, "standing", _score_them(found)))
    words, scores = standing.words, standing.scores
    terms = explained(words.measure, "points" * (words.units.in_points and not words.is_rate))
    interval = "The range that holds the true value 19 times in 20."
    if words.these:
        interval += f" The thick bar is for {words.these}. The thin line is for others like them, which is less sure."
    terms.append(("95% interval", interval))
    paragraphs = []
    if len(scores) > 1:
        others = f", also with other {words.kinds}" * bool(words.these)
        terms.append(("Plausible ranks", f"The places that the {words.object} could truly have{others}."))
        paragraphs.append(
            "Intervals can overlap although a lead is real, because noise can move both alike. So the leader is "
            "tested against each rival on the same questions."
        )
    if len(standing.leads) == 1:
        paragraphs.insert(0, _lead_paragraph(standing.leads[0], standing))
    if found.latest_round:
        paragraphs.append(f"This is the latest round alone ({found.dates}), so that it shows the position now.")
    grouped = scores[0].group is not None
    rows = [
        [
            *[s.group or ""] * grouped,
            s.name,
            words.level(s.score),
            words.span(s.fixed_lower, s.fixed_upper),
            *[words.span(s.lower, s.upper)] * bool(words.these),
            *[rank_range(s)] * (len(scores) > 1),
        ]
        for s in scores
    ]
    header = [*[words.group] * grouped, words.object, words.measure, "95% interval"]
    header += [f"with other {words.kinds}"] * bool(words.these) + ["plausible ranks"] * (len(scores) > 1)
    tables = [capped(f"Every {words.object}'s figures", header, rows, 1 + grouped)]
    if grouped and standing.leads:
        rows = [
            [x.group or "", x.leader, x.runner_up, "real" if x.real else "too close to call"] for x in standing.leads
        ]
        tables.insert(0, capped(f"The leader of each {words.group}", [words.group, "first", "second", "lead"], rows, 4))
    wanted = [f"For a ranking, score the same answers for other {plural(words.object)} too."] * (len(scores) == 1)
    return Section("standing", "Who stands where", [Exhibit("scores", paragraphs, tables, terms)], wanted)


def _lead_paragraph(lead: Lead, standing: Standing) -> str:
    words = standing.words
    basis = counted(lead.units, words.nouns[lead.sampled] if lead.sampled else "comparison")
    if lead.real:
        return f"Over {basis}, {named(lead.leader)} is ahead of every other {words.object}. {scope(lead, words)}"
    return f"Over {basis}, the data cannot separate {named(lead.leader)} from {listed(map(named, lead.contenders))}."


def language_section(found: Findings) -> Section:
    standing, title = found.standing, "Language by language"
    if standing is None or not standing.effects:
        advice = (
            "Ask the same prompts in at least two languages, and score every answer for at least two brands. "
            "The map then shows where each brand is stronger or weaker than elsewhere."
        )
        return Section("languages", title, wanted=[advice])
    words, units = standing.words, standing.words.units
    largest = sorted(standing.effects, key=lambda effect: -abs(effect.shrunken))[:10]
    paragraphs = [
        f"Some languages lift every {words.object}, and some {plural(words.object)} do well everywhere. The colour "
        f"takes both out, and shows what is particular to one {words.object} in one language."
    ]
    if (top := largest[0]).shrunken:
        paragraphs.append(
            f"The largest estimate is for {named(top.name)} in {named(top.level)}: {units.number(abs(top.shrunken))}"
            f"{units.name} {'above' if top.shrunken > 0 else 'below'} what would be expected."
        )
    else:
        paragraphs.append("Here, noise can explain all such differences.")
    term = ("Shrunken", "Pulled towards zero as far as the noise warrants, since the largest of many are partly luck.")
    rows = [
        [
            e.name,
            e.level,
            words.level(e.score),
            units.number(e.effect, "+"),
            units.span(e.lower, e.upper),
            units.number(e.shrunken, "+"),
        ]
        for e in largest
    ]
    header = [words.object, "language", words.measure, "effect", "95% interval", "shrunken"]
    table = Table(f"The largest language effects{', in points' * units.in_points}", header, rows, 2)
    paragraphs.append("These are shrunken estimates, not tests.")
    return Section("languages", title, [Exhibit("languages", paragraphs, [table], [term])])


def noise_section(found: Findings) -> Section:
    standing, title = found.standing, "Where the noise comes from"
    if standing is None:
        return Section("noise", title, wanted=[_score_them(found)])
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
        advice = "The sensitivity check is left out. Run it with `askagain decompose --sensitivity`."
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
    terms += [(fit.family.capitalize(), _FAMILIES[fit.family]) for fit in fits]
    # On this page, "the model" would be taken for an AI model.
    verdict = checked.verdict.replace(" on the model", " on the statistical model", 1)
    for c in standing.components:
        verdict = verdict.replace(f"share of {c.term} runs", f'share of "{words.source(c)}" runs')
    return Exhibit(None, [verdict, *filter(None, [checked.channel_verdict])], [table] * (len(fits) > 1), terms)


def budget_section(found: Findings) -> Section:
    budget, title = found.budget, "What to buy next"
    if budget is None:
        return Section("budget", title, wanted=missing(found, "budget", _score_them(found)))
    writer = budget.writer
    best, nouns = writer.designs[0], writer.nouns

    designs = {"today": writer.today or best, "recommended": best}

    def row(label: str, cell: Callable[[PlannedDesign], str]) -> list[str]:
        return [label, *map(cell, designs.values())]

    rows = []
    for facet in writer.planner.pilot.facets:
        within = f" in each {listed(nouns[parent] for parent in facet.parents)}" * bool(facet.parents)
        rows.append([plural(nouns[facet.name]) + within, *(f"{d.sizes[facet.name]:,}" for d in designs.values())])
    rows += [row("queries", lambda d: f"{d.queries:,}"), row("margin of error", lambda d: writer.margin(d.margin))]
    if best.g is not None:
        rows.append(row("reliability", lambda d: writer.coefficient(d.g or 0)))
        rows.append(row("its 95% interval", lambda d: f"{d.g_lower:.2f} to {d.g_upper:.2f}"))
    terms = [
        ("Design", "How the queries are split."),
        *explained("margin of error", "reliability" * (best.g is not None)),
    ]
    paragraphs = ["The line is the best that each budget can do. The recommended design spends no more than today's."]
    if best.g == 0:
        paragraphs.append("No difference shows beyond the noise, so the design gives one the best chance of showing.")
    exhibits = [Exhibit("frontier", paragraphs, [Table("The two designs", ["", *designs], rows)], terms)]
    if budget.steps:
        step = budget.steps[0]
        advice = (
            f"Beyond the recommended design, the best value is one more {nouns[step.facet]}, which takes "
            f"{counted(step.extra_queries, 'more query')}."
        )
        exhibits.append(
            Exhibit("next_query", [advice] * (step.error_reduction > 0) + ["Every query is taken to cost the same."])
        )
    return Section("budget", title, exhibits)
