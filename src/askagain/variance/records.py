"""What a decomposition reports. Limits are 95%, and None where no intervals were asked for."""

from dataclasses import dataclass
from typing import Any

# Facets chosen from a short list, whose own levels are often all that a user cares about.
LISTED_ROLES = ("language", "model", "search")


@dataclass(frozen=True)
class Component:
    term: str
    variance: float
    share: float
    lower: float | None
    upper: float | None
    share_lower: float | None
    share_upper: float | None
    boundary: bool  # estimated at exactly zero
    merged_with: tuple[str, ...]  # terms that the data cannot tell from this one
    factors: tuple[tuple[str, ...], ...]  # of this term and each merged one, with their parents

    @property
    def observed(self) -> "Component":
        """The same term on the observed scale."""
        return self


_BY_SCALE = ("variance", "share", "lower", "upper", "share_lower", "share_upper")


@dataclass(frozen=True)
class LatentComponent(Component):
    """The inherited fields are on the latent scale. For a hurdle, that is the scale of its first part."""

    observed_variance: float
    observed_share: float
    observed_lower: float | None
    observed_upper: float | None
    observed_share_lower: float | None
    observed_share_upper: float | None

    @classmethod
    def beside(cls, latent: Component, observed: Component) -> "LatentComponent":
        return cls(**vars(latent), **{f"observed_{name}": getattr(observed, name) for name in _BY_SCALE})

    @property
    def observed(self) -> Component:
        numbers = {name: getattr(self, f"observed_{name}") for name in _BY_SCALE}
        names: dict[str, Any] = {"term": self.term, "merged_with": self.merged_with, "factors": self.factors}
        return Component(**(numbers | names), boundary=self.observed_variance == 0)


@dataclass(frozen=True)
class Category:
    lowest: float
    highest: float
    mean: float
    rows: int
    threshold: float | None  # the latent value above which the next category starts; None for the last


@dataclass(frozen=True)
class FacetSummary:
    name: str
    role: str | None
    nested_in: tuple[str, ...]
    total: int
    levels: int  # inside each parent, on average
    size: int  # of those, how many each object was seen with
    labels: tuple[str, ...]  # only for models, which may be priced by name


@dataclass(frozen=True)
class DesignSummary:
    rows: int
    queries: int  # the answers behind the rows
    objects: int  # one that is in two groups counts twice
    distinct_objects: int
    objects_nested_in: tuple[str, ...]
    facets: tuple[FacetSummary, ...]
    answer: str | None  # the column of answer ids, if answers are shared between objects
    cells: int
    repeats: int  # in each cell, on average
    repeat_range: tuple[int, int]  # in all but the rarest twentieth of cells at either end
    replicated: bool
    calls_per_question: int
    binary: bool
    in_points: bool  # the outcome lies in [-1, 1], so that 0.01 is shown as a point

    @property
    def listed_facets(self) -> list[FacetSummary]:
        """The languages and models of the study, where there are several."""
        return [facet for facet in self.facets if facet.role in LISTED_ROLES and facet.size > 1]


@dataclass(frozen=True)
class Score:
    name: str
    group: str | None  # the levels that the object is nested in; ranks are inside the group
    rows: int
    plain_mean: float
    score: float  # adjusted for the questions that it lacks
    standard_error: float
    lower: float
    upper: float
    fixed_lower: float  # for just the languages and models that were asked
    fixed_upper: float
    shrunken: float
    rank: int
    best_rank: int
    worst_rank: int


@dataclass(frozen=True)
class Effect:
    name: str
    level: str
    score: float
    effect: float  # beyond what the object's average and the level's average predict
    lower: float
    upper: float
    shrunken: float
    group: str | None  # as in a score


@dataclass(frozen=True)
class Mean:
    mean: float
    standard_error: float
    lower: float
    upper: float
    fixed_lower: float
    fixed_upper: float
