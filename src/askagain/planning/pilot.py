"""A pilot from what `decompose` stored."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from askagain.errors import AskAgainError
from askagain.planning.components import REPEAT, Component, Facet, Pilot, variance_in, with_object_variance
from askagain.planning.typed import from_typed
from askagain.variance.cells import Floats
from askagain.variance.terms import RESIDUAL
from askagain.variance.uncertainty import uncertainty_from

__all__ = ["REPEAT", "Pilot", "read_pilot"]

DRAWS = 4000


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
        return from_typed(stored.get("object") or None, entries, role_of)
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
        called_for=_called_for(design, object_),
        queries=design["queries"],
        filled=design["rows"] * design["calls_per_question"] / (design["queries"] * design["objects"]),
        in_points=design["in_points"],
        notes=notes,
    )
    if ranks_objects:
        return with_object_variance(pilot)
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


def _called_for(design: Mapping[str, Any], object_: str | None) -> tuple[int, str]:
    for facet in design["facets"]:
        if facet["name"] in design["objects_nested_in"] and facet["total"] == design["calls_per_question"]:
            return facet["total"], facet["role"] or facet["name"]
    return design.get("distinct_objects", design["objects"]), object_ or ""


def _estimates_and_draws(fit: Mapping[str, Any], generator: np.random.Generator) -> tuple[Floats, tuple[str, ...]]:
    estimates = [variance_in(entry) for entry in fit["components"]]
    stored = fit.get("uncertainty")
    if not stored:
        return np.array([estimates]), ()
    if stored["of"] != estimates:
        return np.array([estimates]), ("The variances were edited after the fit, so they are taken as exact.",)
    is_bootstrap = stored.get("failed") is not None
    notes = ("The bootstrap redraws only the objects, so ranges and chances hold for the observed levels alone.",)
    return np.vstack([estimates, uncertainty_from(stored).draws(DRAWS, generator)]), notes * is_bootstrap
