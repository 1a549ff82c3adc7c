import numpy as np
import polars as pl
import pytest

from askagain.api.simulate import simulate
from askagain.errors import AskAgainError

CELL = ["brand", "language", "model", "prompt_id"]


def test_the_default_study_loses_rows_as_the_paper_did():
    table = simulate()
    assert table.columns == [*CELL, "iteration", "sentiment_score"]
    assert table.height == 7173
    assert sorted(table.group_by(CELL).len()["len"]) == [4] * 2 + [5] * 1433


def test_a_tiny_design_loses_nothing():
    assert simulate(brands=3, languages=2, models=2, prompts=2, repeats=2).height == 48


def test_missing_drops_a_share_of_rows_and_changes_no_value():
    whole, ragged = simulate(missing=0), simulate(missing=0.25)
    assert (whole.height, ragged.height) == (7200, 5400)
    assert ragged.join(whole, on=whole.columns, how="anti").is_empty()


def test_the_seed_decides_the_table():
    assert simulate(seed=1).equals(simulate(seed=1))
    assert not simulate(seed=1).equals(simulate(seed=2))


def test_the_order_of_terms_does_not_matter():
    one = simulate(variances={"brand:model": 1, "language": 2})
    assert one.equals(simulate(variances={"language": 2, "model:brand": 1}))


@pytest.mark.parametrize("column", ["brand", "language", "model", "prompt_id", "answer"])
def test_labels_are_distinct_and_sort_in_order(column):
    sizes = {"brand": 101, "language": 35, "model": 11, "prompt_id": 2, "answer": 35 * 11 * 2}
    table = simulate(brands=101, languages=35, models=11, prompts=2, repeats=1, missing=0, shared_answers=True)
    labels = table[column].unique(maintain_order=True).to_list()
    assert len(labels) == sizes[column]
    assert labels == sorted(labels)


@pytest.mark.parametrize("term", ["brand", "brand:language", "brand:language:model:prompt_id", "answer"])
def test_a_term_varies_between_its_levels_only_and_by_its_variance(term):
    sizes = {"brands": 2, "repeats": 500} if term == "answer" else {"brands": 2000, "repeats": 2}
    table = simulate(**sizes, languages=2, models=2, prompts=2, variances={term: 4}, mean=7, shared_answers=True)
    score = pl.col("sentiment_score")
    levels = table.group_by(term.split(":")).agg(effect=score.first(), distinct=score.n_unique())
    assert levels["distinct"].max() == 1
    # Four standard errors of 2,000 draws.
    assert levels["effect"].var() == pytest.approx(4, abs=0.5)
    assert levels["effect"].mean() == pytest.approx(7, abs=0.18)


def test_the_default_residual_is_the_papers():
    within = simulate().group_by(CELL).agg(pl.col("sentiment_score").var())["sentiment_score"].mean()
    assert within == pytest.approx(0.014873, rel=0.06)


def test_mentions_follow_the_logit():
    table = simulate(outcome="mentioned", variances={}, mean=-2.0)
    assert set(table["mentioned"]) == {0, 1}
    assert table["mentioned"].mean() == pytest.approx(1 / (1 + np.exp(2)), abs=0.015)


def test_default_mentions_are_neither_rare_nor_certain():
    rates = [simulate(outcome="mentioned", seed=seed)["mentioned"].mean() for seed in range(20)]
    assert np.mean(rates) == pytest.approx(0.35, abs=0.05)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"brands": 0}, "brands must be a whole number"),
        ({"repeats": 2.5}, "repeats must be a whole number"),
        ({"seed": -1}, "seed must be"),
        ({"missing": 25}, "missing must be a share"),
        ({"mean": float("nan")}, "mean must be"),
        ({"outcome": "mention"}, "Did you mean 'mentioned'"),
        ({"variances": [1, 2]}, "must map terms"),
        ({"variances": {"brand:prompt": 1}}, "Did you mean 'prompt_id'"),
        ({"variances": {"brand": -1}}, "0 or more"),
        ({"variances": {"answer": 1}}, "shared_answers=True"),
        ({"variances": {"brand:model": 1, "model:brand": 1}}, "twice"),
    ],
)
def test_a_bad_argument_is_named(keywords, message):
    with pytest.raises(AskAgainError, match=message):
        simulate(**keywords)
