"""The sections on who stands where."""

from askagain.change.lead import Lead
from askagain.reporting.blocks import Table
from askagain.reporting.decomposition import effect_cells
from askagain.reporting.page.findings import Findings, Standing
from askagain.reporting.page.glossary import explained
from askagain.reporting.page.opening import is_adjusted, markets, scope
from askagain.reporting.page.parts import Exhibit, Section, capped, how_to_score, missing
from askagain.reporting.vocabulary import Vocabulary, rank_range, with_group
from askagain.reporting.words import counted, listed, named, plural


def standing_section(found: Findings) -> Section:
    if (standing := found.standing) is None:
        return Section("standing", "Who stands where", wanted=missing(found, "standing", how_to_score(found)))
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
    if is_adjusted(scores, words) or words.design.rows != words.design.cells * words.design.repeats:
        paragraphs.append(
            "Some questions have fewer answers than others, but all count alike here. So the figures can differ from "
            "plain counts, and from those of the other sections."
        )
    if grouped := scores[0].group is not None:
        paragraphs.insert(0, f"{markets(words)} Figures from different {plural(words.group)} are not a ranking.")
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
        rows = [_lead_row(lead, words) for lead in standing.leads]
        tables.insert(0, capped(f"The leader of each {words.group}", [words.group, "first", "second", "lead"], rows, 4))
    wanted = [f"For a ranking, score the same answers for other {plural(words.object)} too."] * (len(scores) == 1)
    return Section("standing", "Who stands where", [Exhibit("scores", paragraphs, tables, terms)], wanted)


def _lead_row(lead: Lead, words: Vocabulary) -> list[str]:
    pair = (lead.leader, lead.score), (lead.runner_up, lead.runner_up_score)
    verdict = "real" if lead.real else "too close to call" if lead.enough else "too few answers"
    return [lead.group or "", *(f"{named(name)} ({words.level(score)})" for name, score in pair), verdict]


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
        gap = f"{units.number(abs(top.shrunken))}{units.name} {'above' if top.shrunken > 0 else 'below'}"
        place = f"{named(with_group(top))} in {named(top.level)}"
        paragraphs.append(f"The largest estimate is for {place}: {gap} what would be expected.")
    else:
        paragraphs.append("Here, noise can explain all such differences.")
    term = ("Shrunken", "Pulled towards zero as far as the noise warrants, since the largest of many are partly luck.")
    rows = [[with_group(e), e.level, words.level(e.score), *effect_cells(e, units)] for e in largest]
    header = [words.object, "language", words.measure, "effect", "95% interval", "shrunken"]
    table = Table(f"The largest language effects{', in points' * units.in_points}", header, rows, 2)
    paragraphs.append("These are shrunken estimates, not tests.")
    return Section("languages", title, [Exhibit("languages", paragraphs, [table], [term])])
