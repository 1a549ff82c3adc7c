"""Estimates against lme4, books and ANOVA formulas, and the design as it is read from the data."""

import dataclasses
import json

import numpy as np
import polars as pl
import pytest
from reference.textbook import reml_criterion

from askagain import AskAgainError, decompose, simulate

CELL = "brand:language:model:prompt_id"


def variances(result):
    return {component.term: component.variance for component in result.components}


def fit(table, **options):
    return decompose(table, intervals="none", **options)


def small(**options):
    return simulate(**{"brands": 5, "languages": 3, "models": 2, "prompts": 4, "repeats": 2, "missing": 0} | options)


def test_real_answers_reach_lme4(shared_data):
    result = decompose(shared_data("project-tools/scored.csv"), outcome="mentioned")
    lme4 = {
        "brand": 0.04799,
        "brand:prompt_id": 0.03192,
        "brand:model:prompt_id": 0.03384,
        "brand:model": 0.00160,
        "answer": 0.00144,
        "residual": 0.06102,
    } | dict.fromkeys(["model", "prompt_id", "model:prompt_id"], 0)
    assert result.reml_criterion == pytest.approx(343.5745, abs=5e-5)
    assert variances(result) == pytest.approx(lme4, abs=1e-5)
    assert {c.term for c in result.components if c.boundary} == {"model", "prompt_id", "model:prompt_id"}
    assert (result.design.rows, result.left_out) == (792, {"empty_outcome": 8})
    assert "answer is a term of its own" in result.description


@pytest.mark.parametrize(
    ("key", "facets", "nested", "terms"),
    [
        ("1", "item", None, ["person", "item", "residual"]),
        ("2", "item", "item=person", ["person", "residual"]),
        ("4", "task,rater", "rater=task", ["person", "task", "task:rater", "person:task", "residual"]),
    ],
)
def test_book_values(shared_data, key, facets, nested, terms):
    folder = shared_data("gtheory-classics")
    book = json.loads((folder / "expected.json").read_text())[key]
    result = fit(folder / book["file"], outcome="score", object="person", facets=facets, nested=nested)
    expected = dict(zip(terms, book["variance_components"].values(), strict=True))
    assert variances(result) == pytest.approx(expected, abs=1e-4)  # the book prints four decimals


@pytest.mark.parametrize("seed", range(5))
def test_balanced_estimates_are_the_anova_ones(seed):
    truth = {"brand": 2.0, "prompt_id": 2.0, "brand:prompt_id": 1.0, "residual": 0.5}
    table = small(brands=12, languages=1, models=1, prompts=9, repeats=3, variances=truth, seed=seed)
    y = table.sort("brand", "prompt_id")["sentiment_score"].to_numpy().reshape(12, 9, 3)
    cells = y.mean(2)
    brand, prompt = 27 * cells.mean(1).var(ddof=1), 36 * cells.mean(0).var(ddof=1)
    both = 3 * np.square(cells - cells.mean(0) - cells.mean(1, keepdims=True) + cells.mean()).sum() / (11 * 8)
    within = y.var(2, ddof=1).mean()
    result = fit(table)
    expected = [(brand - both) / 27, (prompt - both) / 36, (both - within) / 3, within]
    assert variances(result) == pytest.approx(dict(zip(truth, expected, strict=True)), rel=1e-6)
    assert result.within_cell_variance == pytest.approx(within)
    assert [c.share for c in result.components] == pytest.approx(np.divide(expected, sum(expected)), rel=1e-6)


def test_named_models_are_the_papers():
    table, m1 = small(), {"brand", "language", "model", "prompt_id", "residual"}
    m3 = m1 | {CELL, "brand:language", "brand:model", "brand:prompt_id"}
    assert set(variances(fit(table, terms="m1"))) == m1
    assert set(variances(fit(table, terms="M2"))) == m1 | {CELL}
    assert set(variances(fit(table, terms="m3"))) == m3
    assert len(fit(table).components) == 16


def test_the_papers_subset():
    table = small().with_columns(is_stability=pl.col("prompt_id") <= "p02", prompt_category=pl.lit("D"))
    subset = fit(table, terms="m3", where="is_stability=true")
    assert subset.components == fit(table.filter("is_stability"), terms="m3").components
    assert subset.design.rows == len(table) // 2


@pytest.mark.parametrize("seed", range(4))
def test_order_of_rows_and_terms_changes_nothing(seed):
    table = small(missing=0.3, seed=seed)
    first = decompose(table, terms="brand,language,brand:language,prompt")
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    second = decompose(shuffled, terms=["Prompt ID", "language:brand", "residual", "language", "brand", "brand"])
    for ours, theirs in zip(first.components, second.components, strict=True):
        assert ours.term == theirs.term
        assert dataclasses.astuple(ours)[1:7] == pytest.approx(dataclasses.astuple(theirs)[1:7], rel=1e-6, abs=1e-12)


def with_topics(table, restart):
    number = pl.col("prompt_id").str.slice(1).cast(int) - 1
    return table.with_columns(topic=pl.format("t{}", number // 2), prompt_id=number % 2 if restart else number)


def test_nesting_is_read_or_declared():
    table = small(missing=0.1)
    found = fit(with_topics(table, restart=False))
    declared = fit(with_topics(table, restart=True), nested="prompt=topic")
    assert "4 prompts nested in topic" in found.description
    assert variances(found) == pytest.approx(variances(declared), abs=1e-9)
    assert {"topic", "prompt_id:topic", "brand:prompt_id:topic"} <= set(variances(found))
    assert "prompt_id" not in variances(found)
    assert "prompt_id" in variances(fit(with_topics(table, restart=True)))


def test_brands_that_belong_to_one_topic():
    halves = [
        small(seed=seed).with_columns(pl.col("brand", "prompt_id") + topic, topic=pl.lit(topic))
        for seed, topic in enumerate("abc")
    ]
    result = decompose(pl.concat(halves))
    assert "15 brands nested in topic" in result.description
    assert [(score.group, score.rank) for score in result.scores] == [(t, r) for t in "abc" for r in range(1, 6)]


def test_without_repeats_the_cell_is_merged_into_the_residual():
    result = fit(small(repeats=1))
    assert result.components[-1].merged_with == (CELL,)
    assert f"residual + {CELL}" in result.description
    assert result.within_cell_variance is None


def test_a_facet_that_relabels_another_is_merged():
    table = small()
    result = fit(table.with_columns(country=pl.col("language") + "-land"))
    assert variances(result) == pytest.approx(variances(fit(table)), abs=1e-9)
    assert {c.term: c.merged_with for c in result.components}["brand:language"] == ("brand:country",)


def test_a_one_level_facet_is_not_estimable():
    table = small(languages=1)
    result = decompose(table)
    assert variances(result) == variances(fit(table.drop("language")))
    assert "language is not estimable" in result.description
    assert result.language_effects == ()


def test_answers_can_be_declared_shared():
    table = small(shared_answers=True)
    declared = fit(table.drop("answer"), shared_answers=True)
    assert "answer" in variances(declared)
    assert variances(declared) == pytest.approx(variances(fit(table)), abs=1e-9)
    assert "answer" not in variances(fit(table.drop("answer")))


def test_an_offset_of_1e12():
    table = small(missing=0.2).with_columns((pl.col("sentiment_score") * 4096).round() / 4096)
    plain, shifted = fit(table), fit(table.with_columns(pl.col("sentiment_score") + 1e12))
    assert variances(shifted) == variances(plain)
    assert shifted.reml_criterion == plain.reml_criterion


@pytest.mark.parametrize("unit", [1e-40, 1e40])
def test_the_unit_only_scales_the_result(unit):
    table = small(missing=0.2)
    scaled = decompose(table.with_columns(pl.col("sentiment_score") * unit))
    for plain, other in zip(decompose(table).components, scaled.components, strict=True):
        assert (other.variance / unit**2, other.upper / unit**2) == pytest.approx((plain.variance, plain.upper))


@pytest.mark.parametrize("value", [0.0, 1.0, 0.1, 1e12])
def test_a_constant_outcome(value):
    result = decompose(small().with_columns(sentiment_score=value))
    assert all(c.variance == 0 and c.share == 0 and c.boundary for c in result.components)
    assert result.reml_criterion is None
    assert [score.score for score in result.scores] == pytest.approx([value] * 5)
    assert {(score.best_rank, score.worst_rank) for score in result.scores} == {(1, 5)}
    assert "no variance to split" in result.notes[0]
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("shared_answers", [False, True])
def test_identical_repeats_are_one_observation(shared_answers):
    once = small(repeats=1, missing=0.1).drop("iteration")
    table = pl.concat([once.with_columns(iteration=n) for n in range(3)])
    result, expected = decompose(table, shared_answers=shared_answers), variances(fit(once))
    expected |= {CELL: expected["residual"], "residual": 0.0} | ({"answer": 0.0} if shared_answers else {})
    assert variances(result) == pytest.approx(expected, abs=1e-7)
    assert (result.reml_criterion, result.within_cell_variance) == (None, 0)
    assert 0 < result.components[-1].upper < np.inf


@pytest.mark.parametrize("missing", [0, 0.3])
def test_repeats_that_differ_only_by_rounding(missing):
    once = small(repeats=1, missing=missing).drop("iteration")
    table = pl.concat([once, once.with_columns(pl.col("sentiment_score").cast(pl.Float32).cast(pl.Float64))])
    result, expected = fit(table), variances(fit(once))
    assert result.converged
    assert variances(result) == pytest.approx(expected | {CELL: expected["residual"], "residual": 0}, abs=1e-5)


def test_an_outcome_that_depends_on_the_brand_alone():
    result = decompose(small().with_columns(sentiment_score=pl.col("brand") <= "Sim Brand 02"))
    assert {t: v for t, v in variances(result).items() if v} == pytest.approx(
        {"brand": np.var([1, 1, 0, 0, 0], ddof=1)}
    )
    assert [score.shrunken for score in result.scores] == pytest.approx([1, 1, 0, 0, 0])


@pytest.mark.parametrize("missing", [0, 0.4])
def test_an_outcome_that_is_exactly_additive(missing):
    brand, prompt = pl.col("brand").rank("dense") ** 2, pl.col("prompt_id").rank("dense")
    result = decompose(small(missing=missing).with_columns(sentiment_score=brand + prompt))
    expected = {"brand": np.var([1, 4, 9, 16, 25], ddof=1), "prompt_id": np.var([1, 2, 3, 4], ddof=1)}
    assert {t: v for t, v in variances(result).items() if v} == pytest.approx(expected, rel=1e-3)
    assert result.converged
    assert result.reml_criterion is None


def test_a_brand_that_is_never_named():
    table = small(outcome="mentioned").with_columns(pl.col("mentioned") * (pl.col("brand") != "Sim Brand 01"))
    result = decompose(table)
    last = result.scores[-1]
    assert (last.name, last.score, last.lower) == ("Sim Brand 01", 0, 0)
    assert 3 / last.rows <= last.upper < 1
    assert all(c.lower <= c.variance <= c.upper <= 0.25 for c in result.components)


@pytest.mark.parametrize("seed", range(3))
def test_six_facets_with_few_combinations(seed):
    rng = np.random.default_rng(seed)
    columns = {name: rng.integers(4, size=60) for name in "abcdefg"}
    y = rng.normal(size=60) + columns["a"]
    result = decompose(pl.DataFrame(columns | {"y": y}), object="a", facets=list("bcdefg"))
    *terms, residual = result.components
    labels = [sum(columns[name] * 4**n for n, name in enumerate(c.term.split(":"))) for c in terms]
    expected = reml_criterion(y, labels, [c.variance for c in terms], residual.variance)
    assert result.converged
    assert result.reml_criterion == pytest.approx(expected, abs=1e-5)
    assert result.reml_criterion <= fit(pl.DataFrame(columns | {"y": y}), object="a", facets="b").reml_criterion
    assert all(np.isfinite(c.upper) and c.upper > 0 for c in result.components)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"terms": "brand,langauge"}, "Did you mean 'language'"),
        ({"terms": "m4"}, "m1, m2 and m3"),
        ({"terms": ""}, "--terms is empty"),
        ({"nested": "prompt"}, "CHILD=PARENT"),
        ({"nested": "prompt=model,model=prompt"}, "inside itself"),
        ({"intervals": "bootstrap"}, "brand-bootstrap"),
        ({"family": "poisson"}, "gaussian"),
        ({"seed": -1}, "--seed"),
        ({"focus": "Acme"}, "no brand 'Acme'"),
        ({"focus": "Sim Brand 01", "intervals": "brand-bootstrap"}, "at least two brands"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(AskAgainError, match=message):
        decompose(small(), **options)


def test_limits_are_refused():
    with pytest.raises(AskAgainError, match="One row"):
        decompose(small().head(1))
    rng = np.random.default_rng(0)
    wide = pl.DataFrame({name: rng.integers(2, size=50) for name in "abcdefghiy"})
    with pytest.raises(AskAgainError, match="limit of 7"):
        decompose(wide, object="a", facets=list("bcdefghi"))
    ids = pl.DataFrame({name: rng.integers(30_000, size=60_000) for name in ("brand", "model", "prompt", "y")})
    with pytest.raises(AskAgainError, match="too large"):
        decompose(ids)


def test_a_result_is_frozen_and_labels_stay_text():
    name = "<script>\x1b[31m{x}[bold]"
    result = decompose(small().with_columns(pl.col("brand").replace("Sim Brand 01", name)))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.object = "model"
    assert "<script>" not in result._repr_html_()
    assert "&lt;script&gt;" in result._repr_html_()
    assert "\x1b" not in str(result)
    assert "{x}[bold]" in str(result)
    assert json.loads(json.dumps(result.to_dict())) == result.to_dict()
