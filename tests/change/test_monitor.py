"""`monitor`: its promises by simulation, and its use."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import askagain
from askagain import AskAgainError

MONDAY, FIRST = date(2026, 1, 5), "Sim Brand 01"


def week(number):
    return str(MONDAY + timedelta(weeks=number - 1))


def history(rates, generator, trials=250):
    """Weekly counts from rates of (weeks, brands)."""
    at, brand = np.indices(rates.shape).reshape(2, -1)
    successes = generator.binomial(trials, rates).ravel()
    return pl.DataFrame(
        {"date": np.datetime64(MONDAY) + 7 * at, "brand": brand, "successes": successes, "trials": trials}
    )


@pytest.fixture(scope="module")
def shifted():
    return askagain.simulate_panel(weeks=24, drift=0.01, shift=-0.2, shift_week=13).drop("rank")


def test_a_shift_raises_one_alarm_and_becomes_the_baseline(shifted):
    result = askagain.monitor(shifted, metrics="visibility")
    (alarm,) = result.alarms
    assert (alarm.subject, alarm.metric, alarm.since) == (FIRST, "visibility", week(13))
    assert week(13) <= alarm.period <= week(15)
    assert alarm.lower < -0.2 < alarm.upper
    assert result.series[0].baseline == pytest.approx(0.4, abs=0.02)
    assert [reading.value for reading in result.series[0].history] == pytest.approx(
        shifted.filter(brand=FIRST).group_by("date").agg(pl.mean("mentioned")).sort("date")["mentioned"].to_list()
    )


def test_only_the_past_is_used():
    table = askagain.simulate_panel(weeks=20, drift=0.02, shift=-0.2, shift_week=10, pages=20)
    table = table.filter((pl.col("brand") != "Sim Brand 03") | (pl.col("date") >= date(2026, 4, 6)))
    whole = askagain.monitor(table)
    assert whole.alarms
    for last in map(week, (8, 11, 12, 15)):
        early = askagain.monitor(table.filter(pl.col("date") <= date.fromisoformat(last)))
        assert [(a.subject, a.metric, a.period, a.since, round(a.after, 9)) for a in early.alarms] == [
            (a.subject, a.metric, a.period, a.since, round(a.after, 9)) for a in whole.alarms if a.period <= last
        ]
        statuses = {(s.subject, s.metric): [r.status for r in s.history if r.period <= last] for s in whole.series}
        assert all([r.status for r in s.history] == statuses[s.subject, s.metric] for s in early.series)


def test_the_exit_code_is_for_the_latest_period(command, shifted, tmp_path):
    shifted.write_csv(file := tmp_path / "weeks.csv")
    run = command("monitor", file, "--json", "--exit-code", 3)
    fired = json.loads(run.out)["alarms"][0]["period"]
    assert run.code == 0
    shifted.filter(pl.col("date") <= date.fromisoformat(fired)).write_csv(file)
    assert (command("monitor", file, "--exit-code", 3).code, command("monitor", file).code) == (3, 0)
    assert f"since about {week(13)}" in " ".join(command("monitor", file).out.split())


def test_weeks_start_on_monday(shifted):
    spread = shifted.with_columns(pl.col("date") + pl.duration(days=pl.col("repeat") + 1))
    assert askagain.monitor(spread).alarms == askagain.monitor(shifted).alarms
    assert askagain.monitor(spread, period="day").periods[:2] == ("2026-01-07", "2026-01-08")
    assert askagain.monitor(spread, period="month").periods[:2] == ("2026-01-01", "2026-02-01")


def test_gaps_and_prompts_that_come_and_go_are_no_shift():
    table = askagain.simulate_panel(weeks=30, between_share=0.65, drift=0.01)
    rates = table.filter(brand=FIRST).group_by("prompt_id").agg(pl.mean("mentioned")).sort("mentioned", "prompt_id")
    worst, best = (
        pl.col("prompt_id").is_in(part.to_list()) for part in (rates["prompt_id"][:8], rates["prompt_id"][-8:])
    )
    late = pl.col("date") >= date(2026, 4, 20)
    table = table.filter(~(late & best), ~(~late & worst), pl.col("date").dt.month() != 3)
    result = askagain.monitor(table)
    values = [reading.value for reading in result.series[0].history]
    assert values[0] - values[-1] > 0.1
    assert result.alarms == ()


def test_drift_is_beyond_sampling_noise_but_no_alarm():
    generator = np.random.default_rng(0)
    result = askagain.monitor(history(generator.normal(0.4, 0.03, (52, 1)), generator, trials=20_000))
    (series,) = result.series
    assert sum(reading.status == "beyond sampling noise" for reading in series.history) > 30
    assert (series.drift_sd, result.alarms) == (pytest.approx(0.03, rel=0.25), ())


def test_a_changed_version_is_named(shifted):
    table = shifted.with_columns(
        model_version=pl.when(pl.col("date") >= date.fromisoformat(week(13))).then(2).otherwise(1)
    )
    assert askagain.monitor(table).alarms[0].version_changes[0] == "sim-model-1 went from 1 to 2"


def test_a_source_that_vanishes():
    table = askagain.simulate_panel(weeks=16, visibility=[0.5], pages=12)
    gone = pl.col("citations").str.replace_all("sim-site-2.com", "sim-site-99.com", literal=True)
    table = table.with_columns(
        citations=pl.when(pl.col("date") >= date.fromisoformat(week(13))).then(gone).otherwise("citations")
    )
    alarms = {alarm.subject: alarm for alarm in askagain.monitor(table).alarms if alarm.kind == "domain"}
    assert set(alarms) == {"sim-site-2.com", "sim-site-99.com"}
    assert (alarms["sim-site-2.com"].since, alarms["sim-site-2.com"].after) == (week(13), pytest.approx(0, abs=0.02))


def test_false_alarms_over_a_year_and_several_series():
    generator = np.random.default_rng(0)
    years = [history(generator.normal(0.4, 0.045, (52, 3)), generator) for _ in range(100)]
    assert sum(bool(askagain.monitor(year, metrics="visibility").alarms) for year in years) <= 5 + 4  # two SE


def test_the_median_delay():
    generator, delays = np.random.default_rng(0), []
    for _ in range(200):
        rates = generator.normal(0.4, 0.015, (15, 1)) + 0.1 * (np.arange(15) >= 12)[:, None]
        delays.append(any(alarm.period >= week(13) for alarm in askagain.monitor(history(rates, generator)).alarms))
    assert np.mean(delays) >= 0.5


def test_a_short_history_is_not_called_quiet():
    assert "Still learning" in str(askagain.monitor(askagain.simulate_panel(weeks=3)))


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (pl.col("date"), {"column": "time=", "where": "date=2026-01-05"}, "no dates"),
        (pl.col("date").dt.strftime("03/04/20%W"), {}, "ambiguous"),
        (pl.col("date"), {"period": "year"}, "day, week, month"),
    ],
)
def test_mistakes(shifted, change, options, message):
    with pytest.raises(AskAgainError, match=message):
        askagain.monitor(shifted.with_columns(change), **options)


@pytest.mark.parametrize("scale", [1, 100])
def test_a_shift_in_sentiment(shifted, scale):
    lower = (shifted["date"] >= date.fromisoformat(week(13))) & (shifted["brand"] == FIRST)
    tones = np.random.default_rng(0).normal(0.6 - 0.1 * lower.to_numpy(), 0.2)
    (alarm,) = askagain.monitor(shifted.with_columns(sentiment=scale * tones), metrics="sentiment").alarms
    assert (alarm.subject, alarm.since, alarm.period <= week(15)) == (FIRST, week(13), True)
    assert alarm.lower < -0.1 * scale < alarm.upper
