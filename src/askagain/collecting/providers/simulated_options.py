"""The `options` of a simulated model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from askagain.collecting.study_mistakes import Mistakes
from askagain.collecting.study_schema import Entry, Text
from askagain.errors import choices

FACETS = ("brand", "language", "model", "prompt", "search", "batch")
RESIDUAL = "residual"
# Invented, on the latent scale, and large enough for a small study to find.
VARIANCES = {
    "brand": 0.6,
    "language": 0.05,
    "model": 0.05,
    "prompt": 0.05,
    "brand:language": 0.25,
    "brand:model": 0.1,
    "brand:prompt": 0.15,
    "brand:search": 0.05,
    "brand:language:model:prompt": 0.1,
    RESIDUAL: 1.0,
}

Chance = Annotated[float, Field(ge=0, le=1)]


class Failures(Entry):
    # Of each attempt, so that a retry can succeed.
    busy: Chance = 0.0
    passing: Chance = 0.0
    # Of each call.
    rejected: Chance = 0.0
    refused: Chance = 0.0
    cut_off: Chance = 0.0
    empty: Chance = 0.0


class Shift(Entry):
    batch: Text | list[Text]
    by: float  # on the latent scale
    brand: Text | None = None  # None moves all


class Options(Entry):
    seed: int = 0
    visibility: Annotated[float, Field(gt=0, lt=1)] = 0.45
    variances: dict[str, Annotated[float, Field(ge=0, le=1e6)]] = VARIANCES
    latency: Annotated[float, Field(ge=0, le=3600)] = 0.0  # seconds
    failures: dict[str, Any] = Field(default_factory=dict)
    shift: dict[str, Any] | None = None


@dataclass(frozen=True)
class Simulation:
    options: Options
    failures: Failures
    shift: Shift | None


def read_simulation(given: Mapping[str, Any], brands: list[str], key: str, mistakes: Mistakes) -> Simulation:
    options = mistakes.checked(Options, dict(given), key) or Options()
    failures = mistakes.checked(Failures, options.failures, f"{key}.failures") or Failures()
    shift = None if options.shift is None else mistakes.checked(Shift, options.shift, f"{key}.shift")
    terms = [(f"{key}.variances.{term}", term.split(":")) for term in options.variances if term != RESIDUAL]
    for place, facets in terms:
        for facet in facets:
            if facet not in FACETS:
                mistakes.add(place, f"has the unknown facet {facet!r}. {choices(facet, (*FACETS, RESIDUAL))}")
    mistakes.refuse_duplicates([(place, ":".join(sorted(set(facets)))) for place, facets in terms], "Keep one.")
    if not any(options.variances.values()):
        mistakes.add(f"{key}.variances", "are all zero. Give at least one, such as residual = 1.")
    if sum(failures.model_dump().values()) > 1 + 1e-9:
        mistakes.add(f"{key}.failures", "add up to more than 1. Lower them.")
    if shift and shift.brand and brands and shift.brand not in brands:
        mistakes.add(f"{key}.shift.brand", f"is not one of the brands. {choices(shift.brand, brands)}")
    return Simulation(options, failures, shift)
