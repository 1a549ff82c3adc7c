import json

import numpy as np
import polars as pl
import pytest

from askagain import decompose, plan, simulate

CELL = "brand:language:model:prompt_id"


def mostly_neutral(chance, tone, mean_logit, mean_tone=-0.25, seed=0):
    """A simulated study of the paper's shape."""
    options = {"missing": 0, "seed": seed}
    opinion = simulate(outcome="mentioned", variances={"brand": 0.3, CELL: 0.8} | chance, mean=mean_logit, **options)
    table = simulate(variances={"residual": 0.12} | tone, mean=mean_tone, **options | {"seed": seed + 100})
    return table.with_columns(pl.col("sentiment_score") * opinion["mentioned"])


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("chance", "tone", "mean_logit", "moves", "words"),
    [
        ({"language": 1.0}, {}, -3.3, "chance", "language moves the chance of a neutral answer"),
        ({}, {"language": 0.08}, -2.9, "size", "but moves the tone of the others"),
    ],
)
def test_it_tells_where_language_acts(chance, tone, mean_logit, moves, words, seed):
    table = mostly_neutral(chance, tone, mean_logit, seed=seed)
    assert (table["sentiment_score"] == 0).mean() == pytest.approx(0.92, abs=0.04)
    checked = decompose(table, terms="m3", sensitivity=True).sensitivity
    assert [fit.family for fit in checked.fits] == ["gaussian", "ordinal", "hurdle"]
    assert {channel.term: channel.moves for channel in checked.channels}["language"] == moves
    assert words in checked.channel_verdict


def test_advice_that_holds_in_both_families_is_said_to(command, tmp_path):
    table = simulate(outcome="mentioned", brands=12)
    table.write_csv(file := tmp_path / "data.csv")
    checked = json.loads(command("decompose", file, "--terms", "m3", "--sensitivity", "--json").out)["sensitivity"]
    assert (checked["depends_on_model"], [fit["family"] for fit in checked["fits"]]) == (
        False,
        ["gaussian", "binomial"],
    )
    assert checked["verdict"].startswith("The advice does not depend on the model")
    for fit in checked["fits"]:
        planned = plan(table, terms="m3", family=fit["family"], design="language=8,model=3,prompt=3,repeat=5")
        values = {step.facet: step.reduction_per_query for step in planned.next_levels}
        assert (fit["order"], fit["marginal_values"]) == (list(values), pytest.approx(values))
        assert 0 < fit["order_chance"] <= min(fit["first_chance"], fit["last_chance"])


def test_advice_that_rests_on_a_few_wild_values_depends_on_the_model():
    """Prompts decide the order of nearly all answers. In the linear fit, two wild brand-language pairs win."""
    table = simulate(variances={"brand": 1.0, "brand:prompt_id": 1.0, "residual": 1.0}, missing=0)
    is_wild = pl.concat_str("brand", "language").is_in(["Sim Brand 01en", "Sim Brand 02pl"])
    checked = decompose(table.with_columns(pl.col("sentiment_score") + 60 * is_wild), terms="m3", sensitivity=True)
    assert [fit.order[0] for fit in checked.sensitivity.fits] == ["language", "prompt_id"]
    assert checked.sensitivity.depends_on_model
    assert "The advice depends on the model" in str(checked)


def test_one_brand_is_checked_on_its_margin():
    checked = decompose(simulate(outcome="mentioned"), focus="Sim Brand 01", sensitivity=True).sensitivity
    assert all(fit.best.g is None and np.isfinite(fit.best.margin) for fit in checked.fits)
    assert "(margin)" in str(checked)


def _mentions(**options):
    return simulate(**{"outcome": "mentioned", "brands": 8, "languages": 3, "missing": 0} | options)


@pytest.mark.parametrize(
    ("table", "terms", "words"),
    [
        (_mentions(), "m1", "with little between them"),
        (_mentions().filter(language="en").select("brand", "language", "mentioned"), "all", "repeat is the only buy"),
        (_mentions().with_columns(mentioned=pl.col("brand") < "Sim Brand 03"), "m3", "no error is left to remove"),
        (
            _mentions().with_columns(pl.col("mentioned").first().over("language", "model", "prompt_id", "iteration")),
            "m3",
            "No true difference between the scores is found under the gaussian and binomial fits",
        ),
    ],
)
def test_the_verdict_names_no_winner_where_there_is_none(table, terms, words):
    checked = decompose(table, terms=terms, sensitivity=True).sensitivity
    assert checked.depends_on_model is False
    assert words in checked.verdict


def test_it_says_that_absent_ranks_count_in_the_check_alone():
    table = _mentions()
    places = pl.Series(np.random.default_rng(0).integers(1, 4, len(table)))
    table = table.with_columns(rank=pl.when(pl.col("mentioned") == 1).then(places))
    for family, is_said in (("gaussian", True), ("ordinal", False)):
        notes = decompose(table, outcome="rank", family=family, terms="m1", sensitivity=True).notes
        assert ("counts as rank 4 in every family" in " ".join(notes)) == is_said
