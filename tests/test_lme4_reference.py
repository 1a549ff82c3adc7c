"""Our REML fits against lme4's stored ones, and both against the textbook formula."""

import json
from functools import cache
from pathlib import Path

import pytest
from reference.designs import DESIGN_COUNT, Design, design
from reference.textbook import reml_criterion

import askagain

STORED = json.loads((Path(__file__).parent / "reference" / "lme4.json").read_text(encoding="utf-8"))["designs"]
# Far above the rounding error of a criterion in the thousands, and far below any statistical meaning.
TOLERANCE = 1e-6

pytestmark = pytest.mark.parametrize("index", range(DESIGN_COUNT))


@cache
def stored_design(index: int) -> Design:
    case = design(index)
    assert case.checksum() == STORED[index]["checksum"], (
        "This is not the design that lme4 fitted. Run benchmarks/lme4_reference.py."
    )
    return case


@cache
def our_fit(index: int):
    case = stored_design(index)
    return askagain.decompose(case.table, **case.keywords, intervals="none")


def textbook_criterion(case: Design, variances: dict[str, float], residual: float) -> float:
    return reml_criterion(case.y, [case.grouping(term) for term in variances], list(variances.values()), residual)


def test_the_textbook_formula_gives_lme4s_criterion_at_lme4s_variances(index):
    case, lme4 = stored_design(index), STORED[index]
    variances = dict(zip(case.lme4_terms, lme4["variances"], strict=True))
    assert textbook_criterion(case, variances, lme4["residual"]) == pytest.approx(lme4["best"], abs=TOLERANCE)


def test_our_criterion_is_never_worse_than_lme4s(index):
    assert our_fit(index).reml_criterion <= STORED[index]["best"] + TOLERANCE, stored_design(index).traits


def test_our_criterion_is_the_textbook_formula_at_our_variances(index):
    case, fit = stored_design(index), our_fit(index)
    variances = {component.term: component.variance for component in fit.components}
    residual = variances.pop("residual")
    assert min(residual, *variances.values()) >= 0
    expected = textbook_criterion(case, variances, residual)
    assert fit.reml_criterion == pytest.approx(expected, abs=TOLERANCE), case.traits


def test_we_fit_no_term_beyond_lme4s(index):
    """A larger model would reach a lower criterion without being a better fit of the same one."""
    case = stored_design(index)
    allowed = {case.grouping(term).tobytes() for term in case.lme4_terms}
    for component in our_fit(index).components:
        if component.term != "residual":
            assert case.grouping(component.term).tobytes() in allowed, (component.term, case.traits)
