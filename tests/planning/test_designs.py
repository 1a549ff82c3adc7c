"""Universes, query counts, estimated zeros and ceilings."""

import json
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from planning.brute_force import TABLE_4, cost, estimated, grid, precision, typed

from askagain import AskAgainError, decompose, plan, simulate

DISTINCT = TABLE_4 | {"brand": 0.01}
PAPER_DESIGN = "language=8,model=3,prompt=15,repeat=1"


def study(**options):
    return simulate(**{"brands": 6, "languages": 3, "prompts": 4, "repeats": 2, "variances": DISTINCT, **options})


def in_topics(table, column):
    return table.with_columns(topic=(pl.col(column).str.slice(-1).cast(int) % 2).cast(str))


def test_a_finite_universe_lies_between_fixed_and_sampled():
    def g(**options):
        return plan(typed(TABLE_4), design=PAPER_DESIGN, **options).designs[0].g

    finite = [g(universe={"language": size}) for size in (8, 9, 24, 1000, 10**9)]
    assert np.all(np.diff(finite) < 0)
    assert [finite[0], finite[-1]] == pytest.approx([g(fixed="language"), g()])


def test_the_error_in_a_finite_universe_is_that_of_all_its_samples():
    variances = {"brand": 1, "language": 2, "model": 0.5, "brand:language": 3, "brand:language:model": 4}
    generator, worlds = np.random.default_rng(0), 40_000
    scores = np.zeros((worlds, 2, 5, 3))
    for term, variance in variances.items():
        shape = [size if name in term else 1 for name, size in (("brand", 2), ("language", 5), ("model", 3))]
        scores += generator.normal(0, variance**0.5, (worlds, *shape))
    truth = scores.mean(axis=(2, 3))
    samples = product(combinations(range(5), 2), combinations(range(3), 2))
    errors = np.array([scores[:, :, list(rows)][..., list(columns)].mean(axis=(2, 3)) for rows, columns in samples])
    errors -= truth
    relative, true = np.var(errors[..., 0] - errors[..., 1]) / 2, np.var(truth[:, 0] - truth[:, 1]) / 2
    design = plan(typed(variances), design="language=2,model=2", universe="language=5,model=3").designs[0]
    expected = [relative, errors.var(), true / (true + relative)]
    assert [design.relative_error, design.absolute_error, design.g] == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize(
    ("source", "calls", "words"),
    [
        (study(), 6, "(180 queries in all for 6 brands)"),
        (study(shared_answers=True), 1, "(30 queries)"),
        (study(brands=1), 1, "(30 queries)"),
        (in_topics(study(), "brand"), 6, "(180 queries in all for 6 brands)"),
        (typed(TABLE_4), 1, "(30 queries for each brand)"),
        (typed(TABLE_4 | {"answer": 0.001}), 1, "(30 queries)"),
    ],
)
def test_queries_count_every_call(source, calls, words):
    result = plan(source, design="language=3,model=2,prompt=5,repeat=1")
    assert result.designs[0].queries == 30 * calls
    assert words in result.advice
    assert 10 * calls < plan(source, budget=20 * calls).designs[0].queries <= 20 * calls


def test_a_shared_answer_moves_scores_but_not_their_order():
    source = typed({"brand": 1, "brand:prompt": 2, "answer": 3, "residual": 4})
    design = plan(source, design="prompt=5,repeat=2").designs[0]
    assert [design.relative_error, design.absolute_error] == pytest.approx([0.8, 1.1])


@pytest.mark.parametrize("cell", ["Cell", "brand x language x model x prompt_id", "prompt_id: model :Language:BRAND"])
def test_ways_to_type_a_term(cell):
    variances = {cell if term.count(":") == 3 else term: variance for term, variance in TABLE_4.items()}
    assert round(plan(typed(variances), design=PAPER_DESIGN).designs[0].g, 3) == 0.347


def test_nested_prompts_are_counted_and_set_up_in_every_topic():
    table = in_topics(study(), "prompt_id")
    result = plan(table, design="language=1,model=1,topic=3,prompt=5,repeat=1", price=0.5, setup="prompt=10,topic=100")
    assert (result.designs[0].queries, result.designs[0].cost) == (90, 45 + 150 + 300)
    assert "5 prompts in each topic" in result.advice


def test_one_brand_has_the_margin_of_its_mean():
    result = decompose(study(brands=1))
    today = plan(result).today
    assert (today.g, today.phi) == (None, None)
    sizes = {"language": 3, "model": 3, "prompt_id": 4, "repeat": 2}
    variances = {"brand": 1} | {component.term: component.variance for component in result.components}
    assert today.margin == pytest.approx(precision(variances, sizes)["margin"])


def test_one_brands_gap_is_planned_on_its_differences_from_the_others():
    table = study(brands=2, variances=DISTINCT | {"brand": 1})
    own, other = table.partition_by("brand")
    keys = ["language", "model", "prompt_id"]
    gaps = own.join(other.group_by(keys).agg(rival=pl.col("sentiment_score").mean()), on=keys)
    gaps = gaps.select(*keys, "iteration", score=pl.col("sentiment_score") - pl.col("rival"))
    focused = plan(table, focus=own["brand"][0]).today
    assert focused.relative_error == pytest.approx(plan(gaps).today.absolute_error)
    assert focused.g == pytest.approx(1 - focused.relative_error / gaps["score"].mean() ** 2)


ZERO_MODEL = DISTINCT | {"brand:prompt_id": 0.02}
DESIGNS = grid({"language": range(1, 5), "model": range(1, 4), "prompt_id": range(1, 60), "repeat": range(1, 3)})
G, QUERIES = precision(ZERO_MODEL, DESIGNS)["g"], 2 * cost(DESIGNS)


def test_an_estimated_zero_does_not_buy_one_level():
    result = plan(estimated(ZERO_MODEL), target=0.8)
    safe, bet = result.designs
    assert (safe.why, safe.sizes["model"], bet.why, bet.sizes["model"]) == ("recommended", 2, "if zeros hold", 1)
    assert (safe.queries, bet.queries) == (QUERIES[(G >= 0.8) & (DESIGNS["model"] > 1)].min(), QUERIES[G >= 0.8].min())
    assert "more models would average out was estimated at or near zero" in " ".join(str(result).split())
    safe, bet = plan(estimated(ZERO_MODEL), budget=100).designs
    assert [safe.g, bet.g] == pytest.approx([G[(QUERIES <= 100) & (DESIGNS["model"] > n)].max() for n in (1, 0)])


def test_a_typed_zero_is_believed():
    (design,) = plan(typed(ZERO_MODEL), target=0.8, max="language=4,model=3").designs
    assert (design.sizes["model"], 2 * design.queries) == (1, QUERIES[G >= 0.8].min())
    assert (design.g_lower, design.chance) == (None, None)


def test_a_small_budget_guards_the_zeros_that_it_can_and_names_the_rest():
    result = plan(estimated(DISTINCT), budget=6)
    assert (result.designs[0].sizes["model"] > 1, result.designs[0].sizes["prompt_id"]) == (True, 1)
    assert "bets on it with one prompt" in " ".join(str(result).split())


def test_an_unreachable_target_gives_its_ceiling_and_the_cause():
    result = plan(typed(TABLE_4), target=0.8, max="language=8,model=3")
    ceiling = result.ceiling
    assert (result.designs, ceiling.facet, ceiling.cap) == ((), "language", 8)
    assert ceiling.value == pytest.approx(0.00028 / (0.00028 + 0.003664 / 8))
    assert ceiling.levels_needed == 53  # 0.003664 / n < 0.00028 / 4
    assert ceiling.reachable_if_fixed
    assert 0.003664 / 8 < result.nearest.relative_error <= 1.1 * 0.003664 / 8
    assert "the ceiling is 0.38, set by having only 8 languages" in result.advice


def test_a_ceiling_equal_to_the_target_is_never_reached():
    source = typed({"brand": 0.04, "brand:language": 0.08, "prompt": 0.01, "residual": 0.1})
    result = plan(source, target=0.8, max="language=8")
    assert (result.designs, result.ceiling.levels_needed) == ((), 9)


def test_no_way_out_is_offered_that_would_not_work():
    source = typed({"brand": 0.001, "brand:language": 0.08, "brand:model": 0.06, "residual": 0.1})
    result = plan(source, target=0.9, max="language=2,model=2")
    ceiling = result.ceiling
    assert (ceiling.facet, ceiling.levels_needed, ceiling.reachable_if_fixed) == ("language", None, False)


def test_the_ceiling_of_a_margin():
    ceiling = plan(typed(TABLE_4), margin=0.05, max="language=8,model=3").ceiling
    assert ceiling.value == pytest.approx(1.96 * ((0.013518 + 0.003664) / 8 + 0.000736 / 3) ** 0.5, rel=1e-4)


def test_brands_that_do_not_differ_cannot_be_ranked():
    result = plan(typed(TABLE_4 | {"brand": 0}), target=0.5)
    assert (result.designs, result.ceiling.value, result.ceiling.facet) == ((), 0, None)


@pytest.mark.parametrize("option", ["design", "max", "universe"])
def test_no_projection_over_a_facet_seen_once(option):
    with pytest.raises(AskAgainError, match="one level of language"):
        plan(study(languages=1), **{option: "language=2"})


@pytest.mark.parametrize("option", ["design", "max"])
def test_no_projection_over_repeats_never_made(option):
    with pytest.raises(AskAgainError, match="no question was asked twice"):
        plan(study(repeats=1), **{option: "repeat=2"})


def test_searches_keep_to_what_was_observed():
    result = plan(study(languages=1, prompts=1, repeats=1), budget=10**6)
    assert result.designs[0].sizes == {"language": 1, "model": 3, "prompt_id": 1, "repeat": 1}
    assert "the rest of the budget would buy nothing" in result.advice


@pytest.mark.parametrize(
    ("source", "options", "note"),
    [
        (typed(TABLE_4), {}, "--max language=N,model=N"),
        (study(), {"terms": "m1"}, "no term for brand:language"),
        (study(languages=1), {}, "The data have one language"),
        (study(), {"intervals": "brand-bootstrap", "resamples": 20}, "for the observed levels alone"),
        (in_topics(study(), "prompt_id"), {"fixed": "prompt"}, "add --fixed topic"),
    ],
)
def test_assumptions_are_stated(source, options, note):
    assert note in " ".join(plan(source, **options).notes)


def test_a_crossed_study_needs_no_caveat():
    assert plan(decompose(study())).notes == ()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (study(), {}),
        (study(shared_answers=True, outcome="mentioned", variances=None), {}),
        (study(), {"focus": "Sim Brand 01"}),
        (study(), {"intervals": "none"}),
        (study(), {"intervals": "brand-bootstrap", "resamples": 20}),
        (in_topics(study(), "prompt_id"), {}),
    ],
)
def test_data_and_their_json_give_one_plan(table, options):
    stored = json.loads(json.dumps(decompose(table, **options).to_dict()))
    direct, later = (
        p.to_dict() | {"notes": []} for p in (plan(table, target=0.7, **options), plan(stored, target=0.7))
    )
    assert direct == later


@pytest.mark.parametrize("table", [study(), study(shared_answers=True), in_topics(study(), "brand")])
def test_stripped_json_gives_the_same_precision(table):
    result = decompose(table)
    stripped = typed({component.term: component.variance for component in result.components})
    whole, bare = (plan(source, design=PAPER_DESIGN).designs[0] for source in (result, stripped))
    assert [bare.g, bare.phi] == pytest.approx([whole.g, whole.phi])


def test_intervals_are_those_of_the_draws():
    generator = np.random.default_rng(0)
    draws = [{term: v * generator.lognormal() for term, v in ZERO_MODEL.items()} for _ in range(200)]
    sizes = {"language": 4, "model": 2, "prompt_id": 9, "repeat": 2}
    design = plan(estimated(ZERO_MODEL, draws), design=sizes).to_dict()["designs"][0]
    for name in ("g", "phi", "margin"):
        expected = np.quantile([precision(draw, sizes)[name] for draw in draws], [0.025, 0.975])
        assert [design[f"{name}_lower"], design[f"{name}_upper"]] == pytest.approx(expected)


def test_a_typed_object_is_found_under_a_synonym():
    terms = {"company": 0.01, "language": 0.02, "company:language": 0.04}
    typed = {"object": "brand", "components": [{"term": term, "variance": value} for term, value in terms.items()]}
    (design,) = plan(typed, design="language=4,repeat=1").designs
    assert design.g == pytest.approx(0.01 / (0.01 + 0.04 / 4))
