"""The decision study: how much error a design leaves.

A component adds variance x (1 / n - 1 / N) to the error, where n is the number of its levels in the
design and N the number in the universe. With the object in it, the variance / N that is not error
belongs to the object's true score. A sampled facet has N infinite, and a fixed one has N = n.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from askagain.planning.components import Pilot
from askagain.variance.cells import Floats
from askagain.variance.uncertainty import NORMAL_LIMIT, ratio

Kind = Literal["relative", "absolute"]
Flags = NDArray[np.bool]


class Averaging:
    """Over how many levels each component is averaged. Of a merged term's sets of facets, the smallest counts."""

    def __init__(self, pilot: Pilot) -> None:
        choices = [[s for s in c.averaged_over if not any(t < s for t in c.averaged_over)] for c in pilot.components]
        # (choices, facets, components), with a component's choices repeated to fill the first axis.
        self.inside = np.zeros((max(map(len, choices), default=1), len(pilot.facets), len(choices)))
        for choice, facet, component in np.ndindex(self.inside.shape):
            sets = choices[component]
            self.inside[choice, facet, component] = pilot.facets[facet].name in sets[choice % len(sets)]

    def shares(self, sizes: Floats) -> Floats:
        """1 / n, from (facets,) to (components,) or (designs, facets) to (designs, components). Sizes may be inf."""
        log_levels = (np.log(np.minimum(sizes, 1e300)) @ self.inside).min(axis=0)
        return np.where(log_levels > 690, 0.0, np.exp(-np.minimum(log_levels, 690)))

    def least_shares(self, low: Floats, high: Floats, most: Floats) -> Floats:
        """A lower bound on `shares` for sizes between `low` and `high` whose product is at most `most`."""
        affordable = np.log(most)[:, None] - np.log(low) @ (1 - self.inside)
        return np.asarray(np.exp(-np.minimum(np.log(high) @ self.inside, affordable).min(axis=0)))

    def tangent(self, sizes: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted sum of the shares, (designs,), and -d log sum / d log size, (designs, facets)."""
        log_levels = np.log(sizes) @ self.inside
        least = log_levels.min(axis=0)
        parts, counts = weights * np.exp(-least), log_levels == least
        total = parts.sum(axis=1)
        falls = (counts * (parts / counts.sum(axis=0)) @ self.inside.transpose(0, 2, 1)).sum(axis=0)
        return total, ratio(falls, total[:, None])


@dataclass(frozen=True)
class Precision:
    """Arrays over the estimates and then the draws, for one choice of universes."""

    pilot: Pilot
    averaging: Averaging
    universe: Floats  # (facets,): infinite for a sampled facet

    def weights(self, kind: Kind) -> Floats:
        """(1 + draws, components): the variances that count towards one kind of error."""
        counted = [c.of_object if kind == "relative" else c.of_score for c in self.pilot.components]
        return np.where(counted, self.pilot.variances, 0.0)

    def beyond_error(self, kind: Kind) -> Floats:
        return self.weights(kind) @ self.averaging.shares(self.universe)

    def error(self, sizes: Floats, kind: Kind) -> Floats:
        left = self.averaging.shares(sizes) - self.averaging.shares(self.universe)
        return self.weights(kind) @ np.maximum(left, 0)

    @property
    def true_variance(self) -> Floats | None:
        if self.pilot.signal is None or not self.pilot.ranks_objects:
            return self.pilot.signal
        return self.pilot.signal + self.beyond_error("relative")

    def coefficient(self, sizes: Floats, kind: Kind) -> Floats | None:
        """g for relative error and phi for absolute. One object's contrast has only g."""
        true = self.true_variance
        if true is None or (kind == "absolute" and not self.pilot.ranks_objects):
            return None
        return ratio(true, true + self.error(sizes, kind))

    def margin(self, sizes: Floats) -> Floats:
        """The 95% margin of error of one object's score."""
        return NORMAL_LIMIT * np.sqrt(self.error(sizes, "absolute"))


@dataclass(frozen=True)
class Goal:
    """A reliability or a margin to reach. With neither, the kind of error to make small."""

    kind: Kind
    reliability: float | None = None
    margin: float | None = None
    chance: float | None = None

    @property
    def is_set(self) -> bool:
        return self.reliability is not None or self.margin is not None

    def allowed_error(self, precision: Precision) -> Floats:
        """The most error that meets the goal, and -1 where nothing can."""
        true = precision.true_variance
        if self.reliability is not None and true is not None:
            allowed = np.where(true > 0, true * (1 / self.reliability - 1), -1.0)
        else:
            allowed = np.full(len(precision.pilot.variances), ((self.margin or 0.0) / NORMAL_LIMIT) ** 2)
        # A design that meets the target exactly must not lose to rounding.
        return allowed * (1 + 1e-12)

    def is_met(self, met: Flags) -> Flags:
        """From (..., 1 + draws) to (...): at the estimates, and in enough of the draws."""
        return met[..., 0] if self.chance is None else met[..., 0] & (met[..., 1:].mean(axis=-1) >= self.chance)
