"""Seeded random designs on which the package is compared with lme4.

`lme4.json` holds lme4's results on them. After any change here, run `benchmarks/lme4_reference.py`.
"""

import hashlib
import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

# NumPy keeps this generator's stream fixed across versions, which it doesn't promise of the newer one.
from numpy.random import RandomState
from scipy import sparse
from scipy.sparse.linalg import lsqr

DESIGN_COUNT = 320
OBJECT = "brand"
OTHER_FACETS = ("language", "model", "prompt_id", "topic", "region")
FEWEST_ROWS, MOST_ROWS = 20, 1500

Columns = dict[str, np.ndarray]
Term = tuple[str, ...]


@dataclass(frozen=True)
class Design:
    """A table, the keywords with which to decompose it, and the same model as lme4 needs it."""

    table: pl.DataFrame
    keywords: dict[str, object]
    lme4_terms: list[str]
    traits: dict[str, str]

    @property
    def y(self) -> np.ndarray:
        return self.table["y"].to_numpy()

    def grouping(self, term: str) -> np.ndarray:
        """Each row's level of a term such as "brand:language"."""
        names = term.split(":")
        parents = self.keywords.get("nested", {})
        names += [parents[name] for name in names if name in parents]
        return _levels([self.table[name].to_numpy().astype(str) for name in names])

    def checksum(self) -> str:
        """A digest of the data and the model, blind to how any library formats a number."""
        digest = hashlib.sha256(self.y.astype("<f8").tobytes())
        for term in self.lme4_terms:
            digest.update(term.encode() + self.grouping(term).astype("<i8").tobytes())
        return digest.hexdigest()[:12]


def design(index: int) -> Design:
    """The design of this number: always the same one."""
    rng = RandomState(index)
    # Drawn once, so that the redraws below don't favour the kinds that pass most easily.
    traits = _draw_traits(rng)
    while True:
        if (candidate := _draw_design(rng, traits)) is not None:
            return candidate


def _pick(rng: RandomState, weights: dict):
    shares = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(weights), p=shares / shares.sum())]


def _draw_traits(rng: RandomState) -> dict[str, str]:
    facets = _pick(rng, {1: 1, 2: 4, 3: 7, 4: 7, 5: 3, 6: 1})
    # All 63 terms of six facets would keep lme4 busy for many minutes.
    terms = _pick(rng, {"all": {5: 2, 6: 0}.get(facets, 7), "m1": 1, "m2": 2, "m3": 3, "subset": 4})
    nesting = _pick(rng, {"crossed": 7, "unique labels": 2, "declared": 1}) if facets > 2 else "crossed"
    answers = _pick(rng, {"own": 2, "shared": 1}) if facets > 1 else "own"
    losses = {"none": 3, "few rows": 2, "rows": 3, "cells": 3, "unequal repeats": 2, "lopsided": 1}
    losses |= {"sparse": 2 if facets > 1 else 0, "answers": 6 if answers == "shared" else 0}
    return {
        "facets": str(facets),
        "terms": terms,
        "nesting": nesting,
        "answers": answers,
        "loss": _pick(rng, losses),
        "variances": _pick(rng, {"similar": 4, "many zeros": 3, "all zero": 1, "far apart": 3}),
        "outcome": _pick(rng, {"gaussian": 5, "binary": 2, "zero-inflated": 1.5, "heavy-tailed": 1.5}),
    }


def _draw_design(rng: RandomState, traits: dict[str, str]) -> Design | None:
    """A design with these traits, or None if the draw is too small, too large or degenerate."""
    others = sorted(rng.choice(len(OTHER_FACETS), int(traits["facets"]) - 1, replace=False))
    facets = [OBJECT, *(OTHER_FACETS[position] for position in others)]
    columns = _draw_rows(rng, facets, traits)
    if columns is None:
        return None

    parents = {}
    if traits["nesting"] != "crossed":
        child, parent = (facets[1 + position] for position in rng.choice(len(facets) - 1, 2, replace=False))
        parents = {child: parent}
    identities = columns | {name: _levels([columns[above], columns[name]]) for name, above in parents.items()}
    if any(len(np.unique(columns[facet])) < 2 for facet in facets):
        return None

    every_term = _distinct(_named_terms("all", facets, "answer" in columns), identities)
    if not every_term:
        return None
    if traits["terms"] == "subset":
        count = rng.randint(1, min(len(every_term), 10) + 1)
        asked = [list(every_term)[position] for position in rng.choice(len(every_term), count, replace=False)]
    else:
        asked = _named_terms(traits["terms"], facets, "answer" in columns)
    fitted = _distinct(asked, identities)
    y = _draw_outcome(rng, list(every_term.values()), traits)
    if not fitted or _fits_exactly(y, list(fitted.values())):
        return None

    keywords = {"outcome": "y", "object": OBJECT, "facets": facets[1:], "terms": traits["terms"]}
    if traits["terms"] == "subset":
        keywords["terms"] = [":".join(term) for term in asked]
    if traits["nesting"] == "declared":
        keywords["nested"] = parents
    table = _as_table(columns if traits["nesting"] == "declared" else identities, y)
    return Design(table[rng.permutation(len(y))], keywords, [":".join(term) for term in fitted], traits)


def _draw_rows(rng: RandomState, facets: list[str], traits: dict[str, str]) -> Columns | None:
    most_levels = 30 if len(facets) < 4 or traits["loss"] == "sparse" else 12
    sizes = [int(math.exp(rng.uniform(math.log(2), math.log(most_levels + 1)))) for _ in facets]
    repeats = _pick(rng, {1: 3, 2: 3, 3: 2, 4: 1, 5: 2})
    # lme4's time grows steeply with the number of terms.
    most_rows = {4: 600, 5: 150}.get(len(facets), MOST_ROWS) if traits["terms"] == "all" else MOST_ROWS
    if math.prod(sizes) * repeats > most_rows * (20 if traits["loss"] == "sparse" else 3):
        return None

    grid = np.indices([*sizes, repeats]).reshape(len(sizes) + 1, -1)
    columns = dict(zip([*facets, "repeat"], grid, strict=True))
    if traits["answers"] == "shared":
        columns["answer"] = _levels(list(grid[1:]))
    kept = _draw_survivors(rng, columns, _levels(list(grid[:-1])), traits["loss"])
    if not FEWEST_ROWS <= kept.sum() <= most_rows:
        return None
    return {name: codes[kept] for name, codes in columns.items()}


def _draw_survivors(rng: RandomState, columns: Columns, cell: np.ndarray, loss: str) -> np.ndarray:
    rows = np.arange(len(cell))
    lost_share = rng.uniform(0.02, 0.7)

    def draw_for(units: np.ndarray) -> np.ndarray:
        return rng.uniform(size=units.max() + 1)[units]

    match loss:
        case "none":
            return np.ones(len(rows), dtype=bool)
        case "few rows":
            return ~np.isin(rows, rng.randint(len(rows), size=rng.randint(1, 6)))
        case "rows":
            return draw_for(rows) > lost_share
        case "cells":
            return draw_for(cell) > lost_share
        case "answers":
            return draw_for(columns["answer"]) > lost_share
        case "sparse":
            return draw_for(cell) > rng.uniform(0.8, 0.96)
        case "unequal repeats":
            return columns["repeat"] <= draw_for(cell) * (columns["repeat"].max() + 1)
        case "lopsided":
            return draw_for(rows) > draw_for(columns[OBJECT])
    raise ValueError(loss)


def _named_terms(name: str, facets: list[str], shared_answers: bool) -> list[Term]:
    main_effects = [(facet,) for facet in facets]
    with_object = [(OBJECT, facet) for facet in facets[1:]]
    everything = [term for order in range(1, len(facets) + 1) for term in combinations(facets, order)]
    return {
        "m1": main_effects,
        "m2": [*main_effects, tuple(facets)],
        "m3": [*main_effects, *with_object, tuple(facets)],
        "all": [*everything, ("answer",)] if shared_answers else everything,
    }[name]


def _distinct(terms: list[Term], columns: Columns) -> dict[Term, np.ndarray]:
    """The terms that lme4 can take, with their levels: no twins, none with one level or one row a level."""
    by_partition = {}
    for term in terms:
        levels = _levels([columns[name] for name in term])
        if 1 < levels.max() + 1 < len(levels):
            by_partition.setdefault(levels.tobytes(), (term, levels))
    return dict(by_partition.values())


def _levels(columns: list[np.ndarray]) -> np.ndarray:
    """Number the combinations of labels by first appearance, so that equal partitions are equal arrays."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for column in columns:
        labels, codes = np.unique(column, return_inverse=True)
        combined = combined * len(labels) + codes
    _, first_rows, codes = np.unique(combined, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[codes]


def _draw_outcome(rng: RandomState, groupings: list[np.ndarray], traits: dict[str, str]) -> np.ndarray:
    def noise(size: int) -> np.ndarray:
        return rng.standard_t(2.5, size) if traits["outcome"] == "heavy-tailed" else rng.standard_normal(size)

    chance_of_zero = {"similar": 0.1, "many zeros": 0.6, "all zero": 1, "far apart": 0.25}[traits["variances"]]
    exponents = (-4, 4) if traits["variances"] == "far apart" else (-1.5, 0.5)
    y = noise(len(groupings[0]))
    for levels in groupings:
        if rng.uniform() >= chance_of_zero:
            y += 10 ** (rng.uniform(*exponents) / 2) * noise(levels.max() + 1)[levels]

    if traits["outcome"] == "binary":
        return (y > np.sort(y)[int(len(y) * rng.uniform(0.4, 0.93))]).astype(float)
    offset = _pick(rng, {0: 3, 1: 1, -100: 1})
    if traits["outcome"] == "zero-inflated":
        y, offset = np.where(rng.uniform(size=len(y)) < rng.uniform(0.5, 0.92), 0, y), 0
    # Rounding hides the last-digit differences between platforms' mathematical functions.
    return np.rint((y + offset) * 1e5) * _pick(rng, {1e-5: 4, 1e-6: 1, 1e-9: 1, 1e-3: 1, 1.0: 1}) + 0.0


def _fits_exactly(y: np.ndarray, groupings: list[np.ndarray]) -> bool:
    """Whether fixed effects would leave no residual, in which case the criterion may have no minimum."""
    if y.min() == y.max():
        return True
    rows = np.arange(len(y))
    indicators = sparse.hstack([sparse.csr_array((np.ones(len(y)), (rows, levels))) for levels in groupings])
    standard = (y - y.mean()) / np.linalg.norm(y - y.mean())
    effects = lsqr(indicators.tocsr(), standard, atol=1e-10, btol=1e-10, iter_lim=20_000)[0]
    return bool(np.linalg.norm(standard - indicators @ effects) < 1e-4)


def _as_table(columns: Columns, y: np.ndarray) -> pl.DataFrame:
    labelled = {
        name: codes + 1 if name == "repeat" else [f"{name[0]}{code}" for code in codes.tolist()]
        for name, codes in columns.items()
    }
    return pl.DataFrame(labelled | {"y": y})
