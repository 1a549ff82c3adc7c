"""Panels as tools export them give the clean table's result, or say why they cannot."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import askagain
from askagain import AskAgainError
from askagain.change.trend import trends

FIRST, LATER = "Sim Brand 01", pl.col("date") > date(2026, 1, 5)


@pytest.fixture(scope="module")
def clean():
    return askagain.simulate_panel(prompts=10, pages=12, shift=-0.2)


def p_values(table, metrics="visibility,citation_share", **options):
    return [round(change.p_value, 7) for change in askagain.compare(table, metrics=metrics, **options).changes]


OWN_TIME = (pl.col("date").cast(pl.Datetime) + pl.duration(seconds=pl.int_range(pl.len()))).alias("date")
ANSWER_ID = pl.concat_str("date", "prompt_id", "model", "repeat").alias("answer_id")


@pytest.mark.parametrize(
    "columns", [[], [pl.int_range(pl.len()).alias("response_id")], [OWN_TIME], [ANSWER_ID, OWN_TIME]]
)
def test_an_answers_citations_count_once_whatever_tells_its_rows_apart(clean, columns):
    table = clean.with_columns(columns).drop("repeat").sample(fraction=1, shuffle=True, seed=0)
    assert p_values(table) == p_values(clean)


@pytest.mark.parametrize("dated", [True, False])
def test_a_file_that_was_pasted_twice(clean, dated):
    once = clean.filter(repeat=1).drop("repeat").partition_by("date", include_key=dated)
    found, expected = askagain.compare(*(pl.concat([part, part]) for part in once)), askagain.compare(*once)
    assert found.changes == expected.changes
    assert any("pasted twice" in note for note in found.notes)


def test_two_real_repeats_are_kept(clean):
    table = clean.filter(pl.col("repeat") < 3).sort("repeat", maintain_order=True).drop("repeat")
    assert askagain.compare(table).before.answers == 40


def test_a_call_without_a_result_has_no_citations_either(clean):
    failed = LATER & (pl.col("prompt_id") < "p06")
    table = clean.with_columns(pl.when(~failed).then(pl.col("mentioned", "rank", "citations")))
    assert p_values(table) == p_values(clean.filter(~failed))


def test_a_column_of_errors(clean):
    failed = LATER & (pl.col("repeat") < 3)
    table = clean.with_columns(
        error=pl.when(failed).then(pl.lit("429 rate limit")), mentioned=pl.col("mentioned") * ~failed
    )
    assert p_values(table) == p_values(clean.filter(~failed))
    assert askagain.decompose(table, intervals="none").left_out == {"failed": 200}
    assert askagain.compare(table, column="status=").after.answers == 100


def test_percentages_are_known_by_the_whole_column():
    table = pl.DataFrame(
        {"batch": [1, 1, 2, 2], "brand": ["Us", "Them"] * 2, "visibility": [1.0, 55, 0.5, 55], "runs": 200}
    )
    (change,) = askagain.compare(table, where="brand=Us").changes
    assert (change.before, change.after) == (0.01, 0.005)


def test_rank_zero_is_absent(clean):
    ranks = clean.drop("mentioned")
    assert p_values(ranks.with_columns(pl.col("rank").fill_null(0)), "rank") == p_values(ranks, "rank")


def test_a_stray_cell_among_counts_is_named():
    table = pl.DataFrame(
        {"batch": [1, 1, 2, 2], "prompt": [1, 2] * 2, "successes": ["3", "4", "oops", "5"], "trials": 9}
    )
    with pytest.raises(AskAgainError, match="successes holds 'oops'"):
        askagain.compare(table)


@pytest.mark.parametrize(
    "names", [("pre-launch", "post-launch"), ("Q4 2025", "Q1 2026"), ("Dec 2025", "Jan 2026"), ("A", "B")]
)
def test_batches_are_not_ordered_by_their_rows(clean, names):
    table = clean.with_columns(batch=pl.when(LATER).then(pl.lit(names[1])).otherwise(pl.lit(names[0]))).drop("date")
    assert askagain.compare(table.reverse()).changes[0].verdict == "A real fall"
    with pytest.raises(AskAgainError, match="which batch came first"):
        askagain.compare(table.with_columns(pl.col("batch").replace(names, ["spring", "autumn"])))


def test_only_the_mentions_without_ids(clean):
    result = askagain.compare(clean.filter(mentioned=1).drop("repeat", "citations"))
    assert {change.metric for change in result.changes} == {"rank"}


def test_two_models_are_compared_on_the_same_days(clean):
    table, models = clean.filter(LATER | (pl.col("model") == "sim-model-1")), "model=sim-model-1,sim-model-2"
    assert p_values(table, between=models) == p_values(table.filter(LATER), between=models)


def test_sentiment_on_two_scales(clean):
    before, after = clean.with_columns(sentiment=70 + pl.col("repeat")).partition_by("date")
    with pytest.raises(AskAgainError, match="one scale"):
        askagain.compare(before, after.with_columns(pl.format("{}%", "sentiment").alias("sentiment")))


def test_a_column_that_may_be_the_prompt_is_named(clean):
    assert any("asked" in note for note in askagain.compare(clean.rename({"prompt_id": "asked"}).drop("repeat")).notes)


def test_rare_negative_answers_are_no_alarm():
    generator, alarms = np.random.default_rng(0), 0
    keys = askagain.simulate_panel(visibility=[0.5] * 3, prompts=2, weeks=52).select("date", "prompt_id", "brand")
    for _ in range(60):
        alarms += bool(askagain.monitor(keys.with_columns(sentiment=-generator.binomial(1, 0.02, len(keys)))).alarms)
    assert alarms <= 3


def test_a_model_that_succeeds_another_is_watched_across_the_change():
    table = askagain.simulate_panel(models=1, repeats=10, weeks=16, shift=-0.3, shift_week=13)
    table = table.with_columns(
        model=pl.when(pl.col("date") >= date(2026, 3, 30)).then(pl.lit("new")).otherwise("model")
    )
    alarm = askagain.monitor(table).alarms[0]
    assert (alarm.subject, alarm.version_changes) == (FIRST, ("the model went from sim-model-1 to new",))


def test_what_stopped_being_asked_is_named():
    table = askagain.simulate_panel(weeks=8)
    gone = (pl.col("date") > date(2026, 2, 9)) & ((pl.col("model") == "sim-model-2") | (pl.col("brand") == FIRST))
    text = " ".join(str(askagain.monitor(table.filter(~gone))).split())
    assert "sim-model-2 was last asked in the period of 2026-02-09" in text
    assert f"no answers for the visibility of {FIRST}" in text


def test_a_brand_added_to_a_list_of_ranks_is_no_alarm():
    table = askagain.simulate_panel(weeks=20).filter(mentioned=1).drop("mentioned")
    table = table.filter((pl.col("brand") != FIRST) | (pl.col("date") >= date(2026, 3, 30)))
    assert (
        askagain.monitor(table.with_columns(pl.col("rank").rank().over("date", "prompt_id", "model", "repeat"))).alarms
        == ()
    )


def weekly(rates):
    successes = np.random.default_rng(0).binomial(250, rates)
    return pl.DataFrame(
        {"date": np.datetime64("2026-01-05") + 7 * np.arange(len(rates)), "successes": successes, "trials": 250}
    )


def test_an_early_shift_does_not_hide_a_later_one():
    result = askagain.monitor(weekly([0.6] * 2 + [0.3] * 23 + [0.5] * 6))
    assert [alarm.since for alarm in result.alarms] == ["2026-01-19", "2026-06-29"]


def test_a_steady_slide_is_reported():
    result = askagain.monitor(weekly(np.linspace(0.55, 0.25, 52)))
    assert result.series[0].trend + sum(alarm.difference for alarm in result.alarms) == pytest.approx(-0.3, abs=0.04)
    assert "Too gradually for an alarm" in str(result)
    assert askagain.monitor(weekly([0.4] * 52)).series[0].trend is None


@pytest.mark.parametrize(("before", "after"), [(1, 0), (0.8, 0.2)])
def test_a_trend_is_no_larger_than_the_move_that_was_seen(before, after):
    """A straight line through a step rises half as much again as the step."""
    level = np.repeat([[before], [after]], 20, axis=0) * 1.0
    assert trends(np.arange(40.0), level, level >= 0, np.zeros(1), 0.05) == pytest.approx([after - before])


def test_a_share_falls_by_no_more_than_all_of_it():
    days = np.datetime64("2026-01-05") + 7 * np.arange(20)
    table = pl.DataFrame({"date": days, "successes": np.repeat([2, 0], 10), "trials": 2})
    (series,) = askagain.monitor(table, horizon=5000).series
    assert series.trend == pytest.approx(-1)
