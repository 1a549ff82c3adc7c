"""`report` on each kind of input, and what its opening says."""

import json
import re
from datetime import date, timedelta
from html import unescape

import polars as pl
import pytest

import askagain
from askagain.api.simulate_panel import as_answers
from askagain.errors import AskAgainError

BRANDS = "Sim Brand 01,Sim Brand 02,Sim Brand 03"


def panel(**options):
    return askagain.simulate_panel(**{"visibility": (0.6, 0.3, 0.1), "prompts": 20, "repeats": 4} | options)


def opening(result):
    return [f"{each['headline']} {each['text']}" for each in result.to_dict()["opening"]]


def unsupported(result):
    return re.findall(r'<section id="(\w+)" class="unsupported"', result.html)


def visibility(result):
    return {score.name: score.plain_mean for score in result.decomposition.scores}


def counted_visibility(table):
    return pytest.approx(dict(table.group_by("brand").agg(pl.mean("mentioned")).rows()))


def test_the_papers_shape_is_small_and_says_what_to_collect():
    result = askagain.report(askagain.simulate())
    assert len(result.html.encode()) < 200_000
    assert unsupported(result) == ["changes", "thresholds", "sources"]
    assert result.html.count("Not in these data yet.") == 3
    assert "gaussian and ordinal fits" in result.html
    today, recommended = re.findall(r"(\d+) prompts . (\d+) repeat", opening(result)[3])
    assert (today, recommended) == (("3", "5"), ("15", "1"))  # the paper's own conclusion


def test_a_full_history_fills_every_section_and_reports_the_planted_change(full_report):
    assert unsupported(full_report) == []
    assert re.search(r"visibility of <script>.* really fell\. From about 2026-03-02", opening(full_report)[1])
    json.dumps(full_report.to_dict(), allow_nan=False)


def test_labels_stay_text(full_report, odd_names):
    page = full_report.html
    assert not re.search(r"<(script|img|i|b>中)[ >文]", page)
    assert all(f"<td>{name}</td>" in unescape(page) for name in odd_names if name.isprintable())
    assert not re.search("[\u202e\x07]", page)
    assert "<iframe" in full_report._repr_html_()
    assert full_report._repr_html_().count("<") == 2


def test_two_hundred_brands_stay_small_and_all_are_listed(crowded_report):
    assert len(crowded_report.html.encode()) < 300_000
    assert len(set(re.findall(r"<td>(Sim Brand \d+)</td>", crowded_report.html))) == 200


def test_the_standing_is_the_latest_rounds_and_the_change_is_compares():
    weeks = panel(weeks=3, shift=-0.45, shift_week=3)
    before, now = (weeks.filter(date=date(2026, 1, day)) for day in (12, 19))
    result = askagain.report(weeks)
    assert visibility(result) == counted_visibility(now)
    assert result.leads[0].leader == "Sim Brand 02"
    assert result.comparison.changes == askagain.compare(before, now).changes
    assert "visibility of Sim Brand 01 really fell" in opening(result)[1]
    assert result.plan.today.queries == 20 * 2 * 4


def test_no_change_is_claimed_without_one():
    assert opening(askagain.report(panel()))[1].startswith("Nothing moved beyond the noise.")


def test_a_swing_that_is_ordinary_for_the_history_is_not_called_real():
    result = askagain.report(panel(weeks=12, drift=0.1, prompts=40, seed=1))
    assert any(change.changed for change in result.comparison.changes)
    assert opening(result)[1].startswith("No sudden shift so far.")
    assert "no alarm" in opening(result)[1]


def test_an_unfinished_last_week_is_taken_with_the_one_before():
    weeks = panel(weeks=3).filter((pl.col("date") < date(2026, 1, 19)) | (pl.col("prompt_id") < "p04"))
    assert askagain.report(weeks).to_dict()["dates"] == "2026-01-12 to 2026-01-19"


@pytest.mark.parametrize(
    "late", [pl.col("model") == "sim-model-2", pl.col("prompt_id") > "p10"], ids=["model", "prompts"]
)
def test_one_study_asked_over_two_weeks_is_one_study(late):
    study = panel(weeks=1).with_columns(date=pl.when(late).then(pl.col("date") + timedelta(9)).otherwise("date"))
    result = askagain.report(study)
    assert result.comparison is None
    assert visibility(result) == counted_visibility(study)


def test_repeats_on_successive_days_are_compared_and_then_pooled():
    study = panel(weeks=1).with_columns(date=pl.col("date") + pl.duration(days="repeat"))
    result = askagain.report(study)
    assert (result.comparison.before.answers, result.comparison.after.answers) == (80, 80)
    assert visibility(result) == counted_visibility(study)


def test_batches_are_put_in_order_by_their_names_when_there_are_no_dates():
    weeks = panel(shift=-0.3).with_columns(batch=pl.when(date=date(2026, 1, 5)).then(pl.lit("before")))
    result = askagain.report(weeks.with_columns(pl.col("batch").fill_null("after")).drop("date").reverse())
    assert "From batch before to batch after, the visibility of Sim Brand 01 fell" in opening(result)[1]


def test_counts_give_the_standing_of_their_answers():
    rows = panel(weeks=1)
    counts = rows.group_by("prompt_id", "model", "brand").agg(successes=pl.sum("mentioned"), trials=pl.len())
    result = askagain.report(counts)
    assert visibility(result) == counted_visibility(rows)
    assert result.to_dict()["answers"] == 160


def test_raw_answers_are_scored_once_and_failures_are_counted(monkeypatch):
    from askagain.scoring import found

    calls, score_answers = [], found.score_answers
    monkeypatch.setattr(found, "score_answers", lambda *given: calls.append(1) or score_answers(*given))
    answers = as_answers(panel()).with_row_index("n")
    answers = answers.with_columns(status=pl.when(pl.col("n") < 3).then(pl.lit("timeout")).otherwise(pl.lit("ok")))
    result = askagain.report(answers.drop("n"), brands=BRANDS)
    assert len(calls) == 1
    assert "3 calls gave no usable answer" in result.html
    assert visibility(result) == counted_visibility(panel().filter(date=date(2026, 1, 12)))


def test_a_study_that_asks_about_each_brand_is_about_their_tone():
    rows = askagain.simulate(brands=3, languages=1, prompts=6, repeats=2, missing=0)
    asked = pl.format("What do you think of {}? ({})", "brand", "prompt_id")
    answers = rows.with_columns(prompt=asked, text=pl.format("{} is one option.", "brand"))
    result = askagain.report(answers, brands=BRANDS)
    assert result.decomposition.components == askagain.decompose(answers, brands=BRANDS).components
    assert visibility(result) == pytest.approx(dict(rows.group_by("brand").agg(pl.mean("sentiment_score")).rows()))


def test_answers_without_brands_give_their_citations():
    result = askagain.report(as_answers(panel(pages=30)))
    assert opening(result)[0].startswith("sim-site-1.com is cited most.")
    assert unsupported(result) == ["standing", "languages", "noise", "budget"]


def test_one_brand_has_a_level_and_no_lead():
    study = panel(weeks=1, visibility=(0.5,))
    result = askagain.report(study)
    assert result.leads == ()
    assert f"of Sim Brand 01 is {study['mentioned'].mean():.1%}" in opening(result)[0]
    assert "standing" not in unsupported(result)


def test_results_that_never_vary_claim_nothing():
    result = askagain.report(panel(weeks=1).drop("rank").with_columns(mentioned=0))
    assert opening(result)[0].startswith("No brand leads.")
    assert {"noise", "budget"} <= set(unsupported(result))


def test_any_crossed_evaluation_speaks_of_its_own_columns():
    table = askagain.simulate(brands=3, languages=1, models=1, prompts=12, repeats=2)
    table = table.select(system="brand", item="prompt_id", accuracy="sentiment_score")
    result = askagain.report(table, object="system", facets="item")
    assert "The average accuracy of" in opening(result)[0]
    assert "items" in opening(result)[3]


def test_a_simulated_study_is_labelled_and_read_from_its_store(tmp_path):
    study = tmp_path / "study.toml"
    prompts = "".join(f'[[prompts]]\nid = "p{n}"\ntext = "Which carrier is best for job {n}?"\n' for n in range(6))
    study.write_text(
        f'brands = ["Acme", "Globex"]\nrepeats = 2\n[[models]]\nname = "sim"\nprovider = "simulated"\n{prompts}'
    )
    for batch in ("spring", "autumn"):
        askagain.collect(study, batch=batch)
    result = askagain.report(study)
    assert (result.comparison.before.name, result.comparison.after.name) == ("batch spring", "batch autumn")
    assert re.search('class="caution".*are simulated', result.html)
    assert str(tmp_path) not in result.html
    assert opening(askagain.report(study.with_suffix(".sqlite"))) == opening(result)


def test_real_data(shared_data):
    tools = askagain.report(shared_data("project-tools/scored.csv"))
    assert opening(tools)[0].startswith("The lead is too close to call.")  # two brands are each in 183 of 198 answers
    products = askagain.report(shared_data("consumer-products/answers.jsonl"))
    assert "sources" not in unsupported(products)


def test_the_command_writes_the_same_page_twice_and_spares_other_files(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    panel(weeks=1).write_csv("rows.csv")
    page = tmp_path / "report.html"
    run = command("report", "rows.csv")
    first = page.read_bytes()
    assert (run.code, run.out[:10], "Wrote report.html" in run.err) == (0, "Who leads?", True)
    assert json.loads(command("report", "rows.csv", "--json").out)["leads"][0]["leader"] == "Sim Brand 01"
    assert page.read_bytes() == first

    page.write_text("<p>Somebody's work</p>")
    (tmp_path / "link.html").symlink_to("rows.csv")
    for options, cause in (
        ((), "askagain did not write it"),
        (("--out", "link.html"), "which is being read"),
        (("--out", "rows.csv"), ".html"),
        (("--out", "nowhere/page.html"), "no folder"),
        (("--out", "report.html", "--outcome", "mentoined"), "Did you mean"),
    ):
        run = command("report", "rows.csv", *options)
        assert (run.code, cause in run.err) == (2, True), run.err
    assert page.read_text() == "<p>Somebody's work</p>"
    assert pl.read_csv("rows.csv").height == 480
    with pytest.raises(AskAgainError, match="being read"):
        askagain.report("rows.csv").save("link.html")
