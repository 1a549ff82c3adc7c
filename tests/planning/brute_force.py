"""The decision study written out term by term, for checking `plan` without any of its code."""

from itertools import product
from math import inf, prod

import numpy as np

import askagain

FACETS = ("language", "model", "prompt_id", "repeat")
TABLE_4 = {
    "brand": 0.000280,
    "language": 0.013518,
    "model": 0.000736,
    "prompt_id": 0.000124,
    "brand:language": 0.003664,
    "brand:model": 0.0,
    "brand:prompt_id": 0.0,
    "brand:language:model:prompt_id": 0.009522,
    "residual": 0.014873,
}


def typed(variances, object="brand"):
    return {"object": object, "components": [{"term": term, "variance": v} for term, v in variances.items()]}


def estimated(variances, draws=None):
    """Decompose's JSON for 2 brands, 4 languages, 3 models, 2 prompts and 2 repeats, as if it had found these."""
    study = askagain.simulate(brands=2, languages=4, models=3, prompts=2, repeats=2)
    stored = askagain.decompose(study, terms=list(variances), intervals="none").to_dict()
    terms = [component["term"] for component in stored["components"]]
    for component in stored["components"]:
        component["variance"] = variances[component["term"]]
    if draws is not None:
        replicates = [[draw[term] for term in terms] for draw in draws]
        stored["uncertainty"] = {"of": [variances[term] for term in terms], "replicates": replicates, "failed": 0}
    return stored


def grid(ranges):
    """Every design, as an array of sizes for each facet."""
    return dict(zip(ranges, np.array(list(product(*ranges.values())), dtype=float).T, strict=True))


def precision(variances, sizes, universes=None):
    true, relative, absolute = variances["brand"], 0.0, 0.0
    for term, variance in variances.items():
        names = ["brand", *sizes] if term == "residual" else term.split(":")
        facets = [name for name in names if name != "brand"]
        if facets:
            kept = variance / prod((universes or {}).get(name, inf) for name in facets)
            error = np.maximum(variance / prod(sizes[name] for name in facets) - kept, 0)
            absolute = absolute + error
            if "brand" in names:
                true, relative = true + kept, relative + error
    return {"g": true / (true + relative), "phi": true / (true + absolute), "margin": 1.959963984540054 * absolute**0.5}


def cost(sizes, price=1.0, setup=None):
    each_model = prod(size for name, size in sizes.items() if name != "model")
    if isinstance(price, dict):
        models = sum(one * (sizes["model"] > place) for place, one in enumerate(sorted(price.values())))
    else:
        models = price * sizes["model"]
    return each_model * models + sum(one * sizes[name] for name, one in (setup or {}).items())
