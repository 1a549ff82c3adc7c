"""Who leads each ranking of a scored table, and whether that lead is real."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from askagain.change.lead import Lead, paired_p_values, units_needed
from askagain.change.observations import ALPHA, Ints, joined
from askagain.grouping import rank_within
from askagain.tables import Labels, ScoredTable, role_of
from askagain.tables.codes import combine
from askagain.variance.records import LISTED_ROLES, Score


def leads_of(table: ScoredTable, scores: Sequence[Score], independent_repeats: bool) -> tuple[Lead, ...]:
    """`scores` are sorted by group, best first. A group with one object has no lead."""
    groups = [list(own) for _, own in groupby(scores, lambda score: score.group)]
    contests = [own for own in groups if len(own) > 1]
    if table.object is None or not contests:
        return ()
    subject, code = table.object.codes, {name: at for at, name in enumerate(table.object.levels)}
    group_of, leads = np.zeros(len(code), np.intp), np.zeros(len(code), np.bool_)
    for at, own in enumerate(groups):
        group_of[[code[score.name] for score in own]] = at
        leads[code[own[0].name]] = True
    group, alpha = group_of[subject], ALPHA / len(contests)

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

    found = []
    for first, second, *others in contests:
        at, rivals = group_of[code[first.name]], {s.name: float(p_values[code[s.name]]) for s in (second, *others)}
        contenders = tuple(name for name, p_value in rivals.items() if p_value > alpha)
        lead = Lead(
            group=first.group,
            leader=first.name,
            score=first.score,
            runner_up=second.name,
            runner_up_score=second.score,
            p_value=min(max(rivals.values()) * len(contests), 1.0),
            real=not contenders,
            contenders=contenders,
            sampled=sampled[at],
            units=int(units[at]),
            enough=bool(units[at] >= units_needed(alpha)),
        )
        found.append(lead)
    return tuple(found)


def _counts(unit: Ints, group: Ints) -> Ints:
    return np.bincount(group[joined(group, unit)[1]])


def _samples(facets: Sequence[Labels]) -> list[tuple[str, Ints]]:
    """The prompts, or an evaluation's items; then their topics, because paraphrases of one question are alike."""
    open_ended = [facet for facet in facets if facet.role not in LISTED_ROLES]
    if not open_ended:
        return []
    finest = max(open_ended, key=lambda facet: (facet.role == "prompt", len(facet.levels)))
    topics = [(facet.name, facet.codes) for facet in open_ended if facet.role == "topic"]
    # Prompt ids may restart in each topic.
    return [(finest.name, combine([finest.codes, *(codes for _, codes in topics)])), *topics]
