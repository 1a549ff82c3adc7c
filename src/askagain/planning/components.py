"""What a plan starts from: variance components, and the facets that they belong to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from askagain.errors import AskAgainError
from askagain.variance.cells import Floats
from askagain.variance.terms import RESIDUAL

REPEAT = "repeat"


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
    called_for: tuple[int, str]  # how many such there are, and what they are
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


def variance_in(entry: Mapping[str, Any]) -> float:
    """On the observed scale, which a latent fit gives beside its own."""
    variance = entry.get("observed_variance", entry["variance"])
    if isinstance(variance, bool) or not isinstance(variance, Real) or not 0 <= float(variance) < np.inf:
        raise AskAgainError(f"The variance of {entry['term']} is {variance!r}. Write a number, 0 or more, unquoted.")
    if variance and not 1e-220 < float(variance) < 1e220:
        raise AskAgainError(f"The variance of {entry['term']} is {variance!r}, which is out of range. Rescale it.")
    return float(variance)


def with_object_variance(pilot: Pilot) -> Pilot:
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
