"""Laplace fits against the stored ones of glmmTMB, glmer and clmm, and a hurdle's second part against lmer's."""

import json
from functools import cache
from pathlib import Path

import pytest
from reference.latent_designs import latent_design

import askagain

STORED = json.loads((Path(__file__).parent / "reference" / "latent.json").read_text(encoding="utf-8"))
TOLERANCE = 1e-3  # R's optimisers stop about this far from the optimum


@cache
def our_fit(index):
    family, case = latent_design(index)
    options = {"family": family, "approximation": "laplace", "intervals": "none"}
    return case, askagain.decompose(case.table, **case.keywords, **options).to_dict()


def gain_over(stored):
    case, ours = our_fit(stored["design"])
    assert case.checksum() == stored["checksum"], "R fitted another design. Run benchmarks/latent_reference.py."
    log_likelihood = -ours["nonzero_reml_criterion"] / 2 if stored["program"] == "lmer" else ours["log_likelihood"]
    return log_likelihood - stored["log_likelihood"]


@pytest.mark.parametrize("program", ["glmmTMB", "glmer", "clmm", "lmer"])
def test_the_likelihood_is_never_worse_and_mostly_the_same(program):
    gains = {stored["design"]: gain_over(stored) for stored in STORED if stored["program"] == program}
    assert {design: gain for design, gain in gains.items() if gain < -TOLERANCE} == {}
    # A likelihood that was simply too high would pass the line above.
    assert sum(gain < TOLERANCE for gain in gains.values()) > 0.7 * len(gains)
