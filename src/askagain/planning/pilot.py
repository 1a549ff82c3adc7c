"""What a plan starts from: variance components, and the facets that they belong to."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from askagain.errors import AskAgainError, choices
from askagain.variance.cells import Floats
from askagain.variance.terms import RESIDUAL
from askagain.variance.uncertainty import uncertainty_from

REPEAT = "repeat"
DRAWS = 4000
MOST_FACETS = 7
_CELL = "cell"  # the object by every facet, as the paper names it


@dataclass(frozen=True)
class Facet:
    name: str
    role: str | None
    parents: tuple[str, ...] = ()
    levels: int | None = None  # observed, inside each parent; None for typed components
    size: int | None = None  # observed for each object, which in a sparse study is fewer
    labels: tuple[str, ...] = ()

    @property
    def estimable(self) -> bool:
        return self.levels != 1


@dataclass(frozen=True)
class Component:
    term: str
    # The facets over whose levels it averages out. Merged terms give several sets, and the least helps.
    averaged_over: tuple[frozenset[str], ...]
    of_object: bool  # it differs from object to object, and so can change their order
    of_score: bool  # it moves a score; the components of a contrast do not


@dataclass(frozen=True)
class Pilot:
    """`variances` and `signal` hold the estimates first, then any draws of what the truth may be."""

    object: str | None
    facets: tuple[Facet, ...]  # the repeat is last
    components: tuple[Component, ...]
    variances: Floats  # (1 + draws, components)
    signal: Floats | None  # (1 + draws,): the objects' variance, or one object's squared contrast
    ranks_objects: bool
    estimated: bool  # from data, so that a zero may be wrong
    calls: int  # for one question: the objects, or the groups of them that share an answer
    objects: int | None
    in_points: bool
    notes: tuple[str, ...] = ()
    for_each_object: bool = False  # the queries are one object's, because the number of objects is not known
    queries: int | None = None  # of the study, which may be uneven
    filled: float = 1.0  # the share of shared answers in which an object has a value

    @property
    def names(self) -> list[str]:
        return [facet.name for facet in self.facets]

    def facet(self, name: str) -> Facet:
        return self.facets[self.names.index(name)]

    @property
    def today(self) -> Floats | None:
        """The sizes of the study that the components came from."""
        return np.array([facet.size for facet in self.facets], dtype=float) if self.estimated else None

    @property
    def unevenness(self) -> float:
        """The study's queries over those of `today`. It is 1 if they differ by no more than a few lost answers."""
        if self.today is None or self.queries is None:
            return 1.0
        ratio = float(self.queries / (self.calls * self.today.prod()))
        return 1.0 if abs(ratio - 1) < 0.05 else ratio

    @property
    def without_interaction(self) -> list[str]:
        """Facets whose interaction with the object has no term, as in the paper's M1 and M2."""
        modelled = {facets for c in self.components if c.of_object for facets in c.averaged_over}
        # The interaction with all facets at once may be what the residual stands for.
        modelled.add(frozenset(facet.name for facet in self.facets[:-1]))
        return [f.name for f in self.facets[:-1] if f.estimable and frozenset([f.name, *f.parents]) not in modelled]

    @property
    def is_uncertain(self) -> bool:
        return len(self.variances) > 1


def read_pilot(stored: Mapping[str, Any], role_of: Callable[[str], str | None], seed: int) -> Pilot:
    """From a decomposition as a dictionary, or from a typed object and list of terms and variances."""
    generator = np.random.default_rng(seed)
    try:
        entries = stored["components"]
        if not (isinstance(entries, list | tuple) and entries and all(isinstance(e, Mapping) for e in entries)):
            raise ValueError("they are not a list of terms with variances")
        if not all(isinstance(name, str) for name in (stored.get("object") or "", *(e["term"] for e in entries))):
            raise ValueError("the object and the terms must be text")
        if "design" in stored and all("factors" in entry for entry in entries):
            return _from_decomposition(stored, generator)
        return _from_typed(stored.get("object") or None, entries, role_of)
    except AskAgainError:
        raise
    except (KeyError, TypeError, ValueError, AttributeError, IndexError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise AskAgainError(
            f"These components cannot be read: {cause}. Write them as "
            '{"object": "brand", "components": [{"term": "brand:language", "variance": 0.004}, ...]}.'
        ) from error


def _from_decomposition(stored: Mapping[str, Any], generator: np.random.Generator) -> Pilot:
    design, object_ = stored["design"], stored["object"]
    # Objects are compared inside their own group, so the facets that group them are not for sale.
    given = {object_, *design["objects_nested_in"]}
    facets = [
        Facet(
            f["name"],
            f["role"],
            tuple(p for p in f["nested_in"] if p not in given),
            f["levels"],
            f["size"],
            tuple(f["labels"]),
        )
        for f in design["facets"]
        if f["name"] not in given
    ]
    if any(facet.name == REPEAT for facet in facets):
        raise AskAgainError(f"A facet named {REPEAT!r} would be taken for the repeats. Rename that column.")
    repeats = design["repeats"]
    facets.append(Facet(REPEAT, REPEAT, (), max(repeats, 2) if design["replicated"] else 1, repeats))
    everything = frozenset(facet.name for facet in facets)

    def read(fit: Mapping[str, Any]) -> tuple[list[Component], Floats, tuple[str, ...]]:
        components = []
        for entry in fit["components"]:
            members = [{REPEAT if n == design["answer"] else n for n in names} for names in entry["factors"]]
            is_residual = entry["term"] == RESIDUAL
            sets = (*(frozenset(names - given) for names in members), *[everything] * is_residual)
            of_object = is_residual or any(object_ in names for names in members)
            components.append(Component(entry["term"], sets, of_object, True))
        return components, *_estimates_and_draws(fit, generator)

    components, variances, notes = read(stored)
    ranks_objects = design["objects"] > 1
    pilot = Pilot(
        object=object_,
        facets=tuple(facets),
        components=tuple(components),
        variances=variances,
        signal=None,
        ranks_objects=ranks_objects,
        estimated=True,
        calls=design["calls_per_question"],
        objects=design["objects"],
        queries=design["queries"],
        filled=design["rows"] * design["calls_per_question"] / (design["queries"] * design["objects"]),
        in_points=design["in_points"],
        notes=notes,
    )
    if ranks_objects:
        return _with_object_variance(pilot)
    pilot = replace(pilot, components=tuple(replace(c, of_object=False) for c in components))
    contrast = (stored.get("single") or {}).get("contrast")
    if not contrast:
        return pilot
    theirs, their_variances, _ = read(contrast)
    count = min(len(variances), len(their_variances))
    # The square of an estimate is too large by the estimate's variance.
    gap = contrast["mean"] + contrast["standard_error"] * generator.standard_normal(count)
    signal = np.square(gap)
    signal[0] = max(contrast["mean"] ** 2 - contrast["standard_error"] ** 2, 0.0)
    return replace(
        pilot,
        components=(*pilot.components, *(replace(c, of_object=True, of_score=False) for c in theirs)),
        variances=np.hstack([variances[:count], their_variances[:count]]),
        signal=signal,
    )


def _estimates_and_draws(fit: Mapping[str, Any], generator: np.random.Generator) -> tuple[Floats, tuple[str, ...]]:
    estimates = [_variance(entry) for entry in fit["components"]]
    stored = fit.get("uncertainty")
    if not stored:
        return np.array([estimates]), ()
    if stored["of"] != estimates:
        return np.array([estimates]), ("The variances were edited after the fit, so they are taken as exact.",)
    notes = ("The bootstrap redraws only the objects, so ranges and chances hold for the observed levels alone.",)
    return np.vstack([estimates, uncertainty_from(stored).draws(DRAWS, generator)]), notes * ("replicates" in stored)


def _variance(entry: Mapping[str, Any]) -> float:
    variance = entry["variance"]
    if isinstance(variance, bool) or not isinstance(variance, Real) or variance < 0:
        raise AskAgainError(f"The variance of {entry['term']} is {variance!r}. Write a number, 0 or more.")
    if variance and not 1e-220 < float(variance) < 1e220:
        raise AskAgainError(f"The variance of {entry['term']} is {variance!r}, which is out of range. Rescale it.")
    return float(variance)


def _from_typed(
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
        object_ = spelling.get(object_.strip().casefold(), object_)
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
    variances = np.array([[_variance(entry) for entry in entries]])
    pilot = Pilot(
        object=object_,
        facets=(*facets, Facet(REPEAT, REPEAT)),
        components=tuple(components),
        variances=variances,
        signal=None,
        ranks_objects=object_ in factors,
        estimated=False,
        calls=1,
        objects=None,
        in_points=bool(variances.sum() <= 1),
        for_each_object=object_ in factors and not answers,
    )
    if pilot.ranks_objects:
        return _with_object_variance(pilot)
    if object_ is not None and role_of(object_) != "brand":
        raise AskAgainError(f"No term has the object {object_!r}. {choices(object_, factors)}")
    return replace(pilot, components=tuple(replace(c, of_object=False) for c in components))


def _parents(name: str, terms: list[frozenset[str]]) -> list[str]:
    """The factors that every term with this one also has, and that have a term without it."""
    always = frozenset.intersection(*(term for term in terms if name in term))
    return sorted(p for p in always if any(p in t and name not in t and t <= always for t in terms))


def _with_object_variance(pilot: Pilot) -> Pilot:
    """Takes out the components that no facet averages over: the object's, and those of its groups."""
    constant = np.array([frozenset() in c.averaged_over for c in pilot.components])
    own = constant & [c.of_object for c in pilot.components]
    if not own.any():
        raise AskAgainError(
            f"There is no variance for {pilot.object} itself, so reliability has no meaning. "
            f"Add the term {pilot.object}."
        )
    if any(c.term == RESIDUAL for c, is_own in zip(pilot.components, own, strict=True) if is_own):
        raise AskAgainError(
            f"Each {pilot.object} has one row, so its own variance cannot be told from noise. "
            "Collect at least two answers for each."
        )
    return replace(
        pilot,
        components=tuple(c for c, drop in zip(pilot.components, constant, strict=True) if not drop),
        variances=pilot.variances[:, ~constant],
        signal=pilot.variances[:, own].sum(axis=1),
    )
