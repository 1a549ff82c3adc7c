"""Who leads each ranking of a scored table, and whether that lead is real."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from askagain.api.decomposition import Decomposition
from askagain.change.lead import Lead, paired_gaps, paired_p_values, units_needed
from askagain.change.observations import ALPHA, Floats, Ints, joined, total
from askagain.grouping import rank_within
from askagain.tables import Labels, role_of
from askagain.tables.codes import combine
from askagain.variance.records import LISTED_ROLES, Score


def leads_of(fit: Decomposition, independent_repeats: bool) -> tuple[Lead, ...]:
    """A group with one object has no lead. A brand in two groups is two subjects, each with its own rivals."""
    table, scores = fit.table, fit.scores
    # The scores are sorted by group, best first.
    groups = [list(own) for _, own in groupby(range(len(scores)), lambda at: scores[at].group)]
    contests = {at: own for at, own in enumerate(groups) if len(own) > 1}
    if table.object is None or not contests:
        return ()
    subject = _score_of_rows(table.object, [f for f in table.facets if f.name in fit.design.objects_nested_in], scores)
    leads = np.isin(np.arange(len(scores)), [own[0] for own in groups])
    group, alpha = (leads.cumsum() - 1)[subject], ALPHA / len(contests)

    cell = combine([group, *(facet.codes for facet in table.facets)])
    if not independent_repeats:
        answer = cell
    elif table.answer is not None:
        answer = combine([cell, table.answer.codes])
    else:
        answer = combine([cell, rank_within(combine([cell, subject]))])
    # From the finest unit to the coarsest, each group keeps the last one of which it has enough.
    unit, sampled = answer, np.full(len(groups), None)
    for name, codes in _samples(table.facets):
        coarser = combine([group, codes])
        enough = _counts(coarser, group) >= units_needed(alpha)
        unit, sampled[enough] = combine([group, np.where(enough[group], coarser, unit)]), name
    question = combine([group, np.where(sampled.astype(np.bool_)[group], cell, answer)])
    values = -table.values if role_of(table.outcome) == "rank" else table.values
    p_values, units = paired_p_values(values, subject, question, unit, leads), _counts(unit, group)
    behind = _levels_behind(table.facets, *paired_gaps(values, subject, cell, leads), subject, group)

    found = []
    for at, (leader, *rivals) in contests.items():
        first, second = scores[leader], scores[rivals[0]]
        contenders = tuple(scores[rival].name for rival in rivals if p_values[rival] > alpha)
        lead = Lead(
            group=first.group,
            leader=first.name,
            score=first.score,
            runner_up=second.name,
            runner_up_score=second.score,
            p_value=min(float(p_values[rivals].max()) * len(contests), 1.0),
            real=not contenders,
            contenders=contenders,
            sampled=sampled[at],
            units=int(units[at]),
            enough=bool(units[at] >= units_needed(alpha)),
            behind_in=tuple(name for own, name in behind if own == at),
        )
        found.append(lead)
    return tuple(found)


def _score_of_rows(object_: Labels, parents: Sequence[Labels], scores: Sequence[Score]) -> Ints:
    place = {(score.group or "", score.name): at for at, score in enumerate(scores)}
    codes, rows = joined(combine([labels.codes for labels in (*parents, object_)]), object_.codes)
    keys = [(":".join(p.levels[p.codes[row]] for p in parents), object_.levels[object_.codes[row]]) for row in rows]
    places: Ints = np.array([place[key] for key in keys])[codes]
    return places


def _levels_behind(
    facets: Sequence[Labels], gaps: Floats, rows: Ints, subject: Ints, group: Ints
) -> list[tuple[int, str]]:
    """Each group with each language or model in which its leader trails some rival."""
    found = []
    for facet in facets:
        if facet.role in LISTED_ROLES and len(facet.levels) > 1 and len(rows):
            pair, member = joined(facet.codes[rows], subject[rows])
            trailing = rows[member][total(pair, gaps) < -1e-9 * np.abs(gaps).max()]
            prefix = "search setting " * (facet.role == "search")
            found += sorted({(int(group[row]), prefix + facet.levels[facet.codes[row]]) for row in trailing})
    return found


def _counts(unit: Ints, group: Ints) -> Ints:
    return np.bincount(group[joined(group, unit)[1]])


def _samples(facets: Sequence[Labels]) -> list[tuple[str, Ints]]:
    """From the least preferred: an evaluation's items, the prompts, and their topics, since paraphrases are alike."""
    topics = [facet for facet in facets if facet.role == "topic"]
    others = [facet for facet in facets if facet.role not in (*LISTED_ROLES, "topic")]
    others.sort(key=lambda facet: (facet.role == "prompt", len(facet.levels)))
    # Prompt ids may restart in each topic.
    return [(facet.name, combine([facet.codes, *(topic.codes for topic in topics)])) for facet in others] + [
        (topic.name, topic.codes) for topic in topics
    ]
