"""Studies as they really come: with gaps, waves, mixed kinds of prompt and brands that nobody names."""

import numpy as np
import polars as pl
import pytest

from askagain import AskAgainError, decompose, plan, simulate

FIRST = pl.col("brand") == "Sim Brand 01"


def study(**options):
    return simulate(**{"brands": 5, "languages": 3, "models": 2, "prompts": 6, "repeats": 3, "missing": 0} | options)


def test_a_brand_asked_only_in_a_flattering_language_is_not_ranked_first():
    table = study(variances={"brand:language": 1e-4, "residual": 0.01}, mean=0).filter(
        ~FIRST | (pl.col("language") == "en")
    )
    table = table.with_columns(pl.col("sentiment_score") + 0.6 * (pl.col("language") == "en") - 0.2 * FIRST)
    result = decompose(table)
    last = result.scores[-1]
    assert (last.name, last.rank, last.best_rank) == ("Sim Brand 01", 5, 5)
    assert last.plain_mean == pytest.approx(0.4, abs=0.05)
    assert last.score - np.mean([other.score for other in result.scores[:-1]]) == pytest.approx(-0.2, abs=0.05)
    assert "plain mean" in str(result)


def test_a_brand_that_is_never_named_is_as_uncertain_as_its_prompts_are_few():
    table = study(outcome="mentioned", languages=1, prompts=25).with_columns(pl.col("mentioned") * ~FIRST)
    mean = decompose(table, focus="Sim Brand 01").mean
    assert mean.upper == mean.fixed_upper == pytest.approx(1.96**2 / (25 + 1.96**2), rel=1e-3)  # Wilson, 0 of 25
    with pytest.raises(AskAgainError, match="same outcome in every answer"):
        plan(table, focus="Sim Brand 01", margin=0.02)


def test_waves_taken_as_repeats_are_pointed_out():
    table = study().rename({"iteration": "date"})
    assert "--facets language,model,prompt_id,date" in decompose(table).notes[0]
    assert not decompose(table, facets="language,model,prompt_id,date").notes


def test_queries_count_prompts_that_are_one_brands_own():
    own = pl.col("prompt_id") > "p03"
    table = study(shared_answers=True).with_columns(
        pl.when(own).then(pl.col(name) + pl.col("brand")).otherwise(name).alias(name)
        for name in ("prompt_id", "answer")
    )
    assert plan(table).today.queries == table["answer"].n_unique()


def test_the_default_budget_is_no_more_than_was_spent():
    table = study(repeats=5).filter((pl.col("prompt_id") <= "p01") | (pl.col("iteration") == 1))
    result = plan(table)
    assert result.budget == pytest.approx(len(table))
    assert f"uneven, with {len(table)} queries" in " ".join(result.notes)
    assert "1 to 5 repeats" in decompose(table).description


def test_a_plan_says_that_an_outcome_is_often_absent():
    table = study(shared_answers=True).filter(pl.int_range(pl.len()).shuffle(seed=1) % 2 == 0)
    filled = len(table) / (5 * table["answer"].n_unique())
    assert f"a value in {filled:.0%} of answers" in " ".join(plan(table).notes)


@pytest.mark.parametrize("facets", ["country,language,prompt", "language,country,prompt"])
def test_a_country_for_each_language_keeps_the_cap_on_languages(facets):
    table = study(models=1).with_columns(country=pl.col("language") + "-land")
    sizes = plan(table, facets=facets, budget=5000).designs[0].sizes
    assert (sizes["language"], sizes["country"]) == (3, 1)


def test_today_is_judged_on_the_same_fixed_languages():
    table = study(languages=6, variances={"brand": 1, "brand:language": 1, "residual": 1})
    home = pl.col("language").rank("dense") == pl.col("brand").rank("dense") + 1
    table = table.filter(home | (pl.col("language") == "cs"))
    result = decompose(table, terms="brand,brand:language")
    brand, both, residual = (c.variance for c in result.components)
    true = brand + both / 6
    expected = true / (true + both * (1 / 2 - 1 / 6) + residual / (2 * 2 * 6 * 3))
    assert plan(result, fixed="language").today.g == pytest.approx(expected)


def test_a_variance_that_is_as_good_as_zero_does_not_buy_one_level():
    stored = decompose(study(variances={"brand": 1, "brand:prompt_id": 2, "residual": 1}), terms="m3").to_dict()
    position = [c["term"] for c in stored["components"]].index("brand:model")
    stored["components"][position]["variance"] = stored["uncertainty"]["of"][position] = 1e-9
    assert plan(stored, budget=500).designs[0].sizes["model"] == 2


def test_prices_must_name_the_models():
    with pytest.raises(AskAgainError, match="no model 'foo'"):
        plan(study(), budget=10, price="foo=0.01,bar=0.05")


def test_an_empty_answer_is_missing_but_an_empty_quotation_is_not():
    table = study(outcome="mentioned").with_row_index("index")
    failed = pl.col("index") < 7
    answers = table.with_columns(pl.col("mentioned") * ~failed, text=pl.when(~failed).then(pl.lit("Some words")))
    assert decompose(answers, intervals="none").left_out == {"failed": 7}
    quotations = table.with_columns(text=pl.when(pl.col("mentioned") == 1).then(pl.lit("Named here")))
    assert decompose(quotations, intervals="none").left_out == {}


@pytest.mark.parametrize(("good", "bad"), [("valid", "invalid"), ("stop", "length")])
def test_other_words_for_a_status(good, bad):
    status = pl.when(pl.int_range(pl.len()) < 4).then(pl.lit(bad)).otherwise(pl.lit(good))
    assert decompose(study().with_columns(status=status), intervals="none").left_out == {"failed": 4}


def test_row_numbers_do_not_hide_duplicates():
    table = pl.concat([study(), study().head(9)]).with_row_index("Unnamed: 0")
    assert decompose(table, intervals="none").left_out == {"duplicate": 9}


def test_an_unrecognised_brand_column_is_suggested_as_the_object():
    with pytest.raises(AskAgainError, match="--object product"):
        decompose(study().rename({"brand": "product"}))
