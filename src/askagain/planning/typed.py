"""A pilot from typed terms and variances, whose names are all that shows the design."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from askagain.errors import AskAgainError, choices
from askagain.planning.components import REPEAT, Component, Facet, Pilot, variance_in, with_object_variance
from askagain.variance.terms import RESIDUAL

MOST_FACETS = 7
_CELL = "cell"  # the object by every facet, as the paper names it


def from_typed(
    object_: str | None, entries: Sequence[Mapping[str, Any]], role_of: Callable[[str], str | None]
) -> Pilot:
    spelling: dict[str, str] = {}

    def spelled(name: str) -> str:
        name = name.strip()
        if name.casefold() in (RESIDUAL, _CELL):
            return name.casefold()
        return REPEAT if role_of(name) == REPEAT else spelling.setdefault(name.casefold(), name)

    terms = [[spelled(name) for name in re.split(r":|\s[x\u00d7]\s", entry["term"])] for entry in entries]
    factors = list(spelling.values())
    if object_ is None:
        object_ = next((name for name in factors if role_of(name) == "brand"), None)
    else:
        role = role_of(object_)
        synonyms = (name for name in factors if role and role_of(name) == role)
        object_ = spelling.get(object_.strip().casefold()) or next(synonyms, object_)
    sets = [frozenset(term) for term in terms]
    if any("" in names for names in sets):
        raise AskAgainError("Every component needs a term, such as brand:language or residual.")
    for position, members in enumerate(sets):
        if members in sets[:position]:
            raise AskAgainError(f"The term {entries[position]['term']} is listed twice. Keep one.")
    for first, second in combinations(factors, 2):
        if role_of(first) and role_of(first) == role_of(second) and not any({first, second} <= s for s in sets):
            raise AskAgainError(f"The terms have both {first} and {second}, which mean the same. Use one name.")

    answers = {name for name in factors if role_of(name) == "answer"}
    # Objects are grouped by topic or country. Beside a language, say, their own term was just forgotten.
    groups = _parents(object_, sets) if object_ in factors else []
    given = {object_, *(name for name in groups if role_of(name) not in ("language", "model", "prompt"))}
    names = [name for name in factors if name not in {*given, *answers}]
    if len(names) > MOST_FACETS:
        raise AskAgainError(f"The terms name {len(names)} facets, and the limit is {MOST_FACETS}.")
    # A facet seen only beside the object may just have had its main effect left out, so it counts as crossed.
    facets = [
        Facet(name, role_of(name), tuple(p for p in parents if p in names and object_ not in parents))
        for name in names
        for parents in [_parents(name, sets)]
    ]
    components = []
    for entry, members in zip(entries, sets, strict=True):
        if members & {RESIDUAL, *answers}:
            over = frozenset([*names, REPEAT])
        else:
            over = frozenset(names) if _CELL in members else members - given
        of_object = bool(members & {object_, RESIDUAL, _CELL})
        components.append(Component(entry["term"], (over,), of_object, True))
    variances = np.array([[variance_in(entry) for entry in entries]])
    pilot = Pilot(
        object=object_,
        facets=(*facets, Facet(REPEAT, REPEAT)),
        components=tuple(components),
        variances=variances,
        signal=None,
        ranks_objects=object_ in factors,
        estimated=False,
        calls=1,
        called_for=(1, ""),
        in_points=bool(variances.sum() <= 1),
        for_each_object=object_ in factors and not answers,
    )
    if pilot.ranks_objects:
        return with_object_variance(pilot)
    if object_ is not None and role_of(object_) != "brand":
        raise AskAgainError(f"No term has the object {object_!r}. {choices(object_, factors)}")
    return replace(pilot, components=tuple(replace(c, of_object=False) for c in components))


def _parents(name: str, terms: list[frozenset[str]]) -> list[str]:
    """The factors that every term with this one also has, and that have a term without it."""
    always = frozenset.intersection(*(term for term in terms if name in term))
    return sorted(p for p in always if any(p in t and name not in t and t <= always for t in terms))
