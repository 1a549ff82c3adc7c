"""What planning returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PlannedDesign:
    """A design and its precision, on the observed scale. Limits are 95%, and None for exact components."""

    sizes: dict[str, int]
    queries: int
    cost: float | None
    relative_error: float | None
    absolute_error: float
    g: float | None
    phi: float | None
    margin: float  # of one object's score, 95%, in the outcome's units
    g_lower: float | None
    g_upper: float | None
    phi_lower: float | None
    phi_upper: float | None
    margin_lower: float | None
    margin_upper: float | None
    meets_target: bool | None  # at the estimates
    chance: float | None  # that it meets the target in truth
    other_g: float | None  # under the other reading: see `Plan.other_fixed`
    other_phi: float | None
    other_margin: float
    why: str  # "asked", "recommended", "if zeros hold", "today", "frontier" or "nearest"
    proven: bool | None  # False if the search stopped before it had ruled out every rival; None without a search


@dataclass(frozen=True)
class NextLevel:
    """What one more level of a facet would add to a design."""

    facet: str
    extra_queries: int
    extra_cost: float | None
    error_reduction: float
    reduction_per_query: float
    g: float | None
    phi: float | None
    margin: float
    over_cap: bool


@dataclass(frozen=True)
class Ceiling:
    """The best that any design within the caps could do, and what holds it there."""

    value: float  # a reliability or a margin, like the target
    chance: float | None
    facet: str | None  # None if no cap is to blame
    cap: int | None
    levels_needed: int | None  # of that facet, for the target to come within reach
    reachable_if_fixed: bool  # the target is within reach if only that facet's present levels matter


@dataclass(frozen=True)
class FamilyAdvice:
    """What one family makes of a study, on the observed scale."""

    family: str
    shares: dict[str, float]  # by term
    marginal_values: dict[str, float]  # the error removed for each query, by one more level than today's
    order: tuple[str, ...]  # of those, best first
    order_chance: float  # that the whole order is the true one, if the family is right
    first_chance: float
    last_chance: float
    best: PlannedDesign  # for today's budget
    frontier: tuple[PlannedDesign, ...]
    regret: float  # the most extra error, as a share, that another family's best design has under this one


@dataclass(frozen=True)
class Channel:
    """Through which part of a hurdle a term acts. Shares are of each part's variance, with 95% limits."""

    term: str
    moves: str  # "chance", "size", "both" or "neither": the parts in which its lower limit is above zero
    chance_share: float
    chance_lower: float
    chance_upper: float
    size_share: float | None  # None if the second part is too thin for the term
    size_lower: float | None
    size_upper: float | None
