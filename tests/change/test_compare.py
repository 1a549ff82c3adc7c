"""`compare` as a user meets it."""

import json
from datetime import date

import polars as pl
import pytest

import askagain
from askagain import AskAgainError

FIRST = "Sim Brand 01"


@pytest.fixture(scope="module")
def both():
    return askagain.simulate_panel(shift=-0.2, pages=12)


@pytest.fixture(scope="module")
def pair(both):
    return both.partition_by("date", include_key=False)


def numbers(result, metric=None):
    return {
        (c.subject.lower(), c.metric): [round(x, 7) for x in (c.before, c.after, c.lower, c.upper, c.p_value)]
        for c in result.changes
        if metric in (None, c.metric)
    }


def test_the_command(command, pair, tmp_path):
    files = tmp_path / "before.csv", tmp_path / "after.parquet"
    pair[0].write_csv(files[0])
    pair[1].write_parquet(files[1])
    found = json.loads(command("compare", *files, "--json").out)
    assert found == askagain.compare(*files).to_dict()
    assert {row["metric"] for row in found["changes"]} == {"visibility", "share_of_voice", "rank", "citation_share"}
    row = found["changes"][0]
    rates = [table.filter(brand=FIRST)["mentioned"].mean() for table in pair]
    assert (row["subject"], row["changed"], [row["before"], row["after"]]) == (FIRST, True, pytest.approx(rates))
    assert row["similar_lower"] <= row["lower"] < row["difference"] < row["upper"] <= row["similar_upper"]
    assert all(row["p_adjusted"] >= row["p_value"] for row in found["changes"])
    text = " ".join(command("compare", *files).out.split())
    assert f"visibility of {FIRST} fell from {rates[0]:.1%} to {rates[1]:.1%}" in text
    assert "within noise ±" in text


def test_shares_by_their_definitions(pair):
    changes = {(c.subject, c.metric): c for c in askagain.compare(*pair).changes}
    after = pair[1]
    own = after.filter(brand=FIRST)
    assert changes[FIRST, "share_of_voice"].after == pytest.approx(own["mentioned"].sum() / after["mentioned"].sum())
    urls = " ".join(own["citations"]).split()
    page = "https://sim-site-1.com/page-2"
    assert changes[page, "citation_share"].after == pytest.approx(urls.count(page) / len(urls))
    site = sum("sim-site-1.com" in url for url in urls) / len(urls)
    assert changes["sim-site-1.com", "citation_share"].after == pytest.approx(site)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"split": "2026-01-12"},
        {"split": date(2026, 1, 6)},
        {"between": "2026-01-01..2026-01-05,2026-01-06.."},
        {"between": "date=2026-01-05,12 Jan 2026"},
        {"between": ("2026-W02", "2026-W03")},
    ],
)
def test_dates_of_one_file(both, pair, options):
    assert numbers(askagain.compare(both, **options)) == numbers(askagain.compare(*pair))


@pytest.mark.parametrize("names", [("before", "after"), ("wave 9", "wave 10"), ("9 Jan 2026", "1 Feb 2026")])
def test_two_batches_are_put_in_order(pair, names):
    table = pl.concat([part.with_columns(batch=pl.lit(name)) for part, name in zip(pair, names, strict=True)][::-1])
    expected = numbers(askagain.compare(*pair))
    assert numbers(askagain.compare(table)) == expected
    assert numbers(askagain.compare(table, between=",".join(names))) == expected


def test_two_models_in_one_file_or_two(pair):
    one = askagain.compare(pair[0], between="model=sim-model-1,SIM-MODEL-2")
    two = askagain.compare(*pair[0].partition_by("model"))
    assert numbers(one) == numbers(two)
    assert (one.cells, two.version_changes) == (25, ("model went from sim-model-1 to sim-model-2",))


def test_two_languages_match_on_the_prompts_id(pair):
    table = pl.concat(
        part.with_columns(language=pl.lit(code), prompt=code + " text of " + pl.col("prompt_id"))
        for part, code in zip(pair, ("en", "no"), strict=True)
    )
    assert numbers(askagain.compare(table, between={"language": ("en", "no")})) == numbers(askagain.compare(*pair))


def test_other_headers_case_and_order_in_the_second_file(pair):
    after = pair[1].reverse().with_columns(pl.col("brand", "model").str.to_uppercase())
    after = after.rename({"model": "Engine", "prompt_id": "Query ID", "rank": "Position"}).to_pandas()
    assert numbers(askagain.compare(pair[0], after)) == numbers(askagain.compare(*pair))


def test_counts_give_the_rows_visibility(pair):
    tallies = [
        t.group_by("brand", "prompt_id", "model").agg(successes=pl.sum("mentioned"), trials=pl.len()) for t in pair
    ]
    expected = numbers(askagain.compare(*pair), "visibility")
    assert numbers(askagain.compare(*tallies), "visibility") == expected
    assert numbers(askagain.compare(tallies[0], pair[1]), "visibility") == expected


def test_by_is_each_part_alone(pair):
    changes = askagain.compare(*pair, by="model").changes
    alone = askagain.compare(*pair, where={"model": "sim-model-2"}).changes
    own = [c for c in changes if c.group == {"model": "sim-model-2"}]
    assert [c.p_value for c in own] == pytest.approx([c.p_value for c in alone])


def test_one_brand_has_one_test(pair):
    (change,) = askagain.compare(*(t.filter(brand=FIRST).drop("rank", "citations") for t in pair)).changes
    assert change.p_adjusted == change.p_value


def test_what_only_one_side_has_is_left_out_and_named(pair):
    before = pair[0].filter(pl.col("brand") != "Sim Brand 05")
    after = pair[1].filter(pl.col("prompt_id") != "p25")
    result = askagain.compare(before, after, metrics="visibility,share of voice")
    common = (t.filter(pl.col("brand") != "Sim Brand 05", pl.col("prompt_id") != "p25") for t in pair)
    assert numbers(result) == numbers(askagain.compare(*common, metrics=["visibility", "share_of_voice"]))
    assert (result.before.only_answers, result.before.only_levels) == (10, {"prompt_id": ["p25"]})
    assert result.after.only_brands == ("Sim Brand 05",)
    assert "prompt_id p25" in " ".join(str(result).split())


def test_failed_calls_are_missing(pair):
    failed = pl.col("repeat") > 2
    after = pair[1].with_columns(
        status=pl.when(failed).then(pl.lit("error")).otherwise(pl.lit("ok")), mentioned=pl.col("mentioned") * ~failed
    )
    result = askagain.compare(pair[0], after)
    assert numbers(result) == numbers(askagain.compare(pair[0], pair[1].filter(~failed)))
    assert any("750 rows" in note for note in result.notes)


def test_a_changed_version_and_the_driving_prompts_are_named(pair):
    before = pair[0].with_columns(model_version=pl.col("model") + "-jan", mentioned=1).filter(brand=FIRST)
    after = before.with_columns(
        pl.col("model_version").replace("sim-model-2-jan", "sim-model-2-feb"),
        mentioned=~pl.col("prompt_id").is_in(["p07", "p19"]),
    )
    result = askagain.compare(before, after, metrics="visibility")
    assert result.version_changes == ("sim-model-2 went from sim-model-2-jan to sim-model-2-feb",)
    drivers = [(d.prompt, d.before, d.after, d.contribution) for d in result.changes[0].drivers]
    assert drivers == [("p07", 1, 0, pytest.approx(-0.04)), ("p19", 1, 0, pytest.approx(-0.04))]


def test_a_prompt_that_names_the_brand_is_not_its_visibility():
    prompts = ["Is Acme any good?"] * 20 + ["Which carrier is best?"] * 20
    before = pl.DataFrame({"brand": "Acme", "prompt": prompts, "mentioned": [1] * 20 + [0, 1] * 10})
    (change,) = askagain.compare(before, before).changes
    assert (change.before, change.answers_before) == (0.5, 20)


def test_a_list_of_only_the_mentions_has_no_visibility(pair):
    result = askagain.compare(*(table.filter(mentioned=1).drop("citations") for table in pair))
    assert {change.metric for change in result.changes} == {"rank"}
    assert any("only the mentions" in note for note in result.notes)


def test_labels_stay_text(pair):
    result = askagain.compare(*(t.with_columns(pl.col("brand").replace(FIRST, "<b>\x1b[2J")) for t in pair))
    assert "<b>\x1b" not in result._repr_html_()
    assert "\x1b" not in str(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("model") + "-new", "No model is on both sides"),
        (pl.col("brand") + " Inc", "only before has Sim Brand 01"),
        (pl.col("repeat").mod(2).alias("language"), "has no such column"),
        (pl.col("mentioned") * 0.4, "In the table after: .* not 0 or 1"),
    ],
)
def test_files_that_cannot_be_compared(pair, change, message):
    with pytest.raises(AskAgainError, match=message):
        askagain.compare(pair[0].drop("citations"), pair[1].drop("citations").with_columns(change))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "2027-01-01"}, "The dates run from 2026-01-05 to 2026-01-12"),
        ({"between": "2026-01,2026-01-12"}, "on both sides"),
        ({"between": "model=sim-model-1"}, "two things"),
        ({"between": "model=sim-model-1,gpt"}, "no row has 'gpt'"),
        ({"between": "model=sim-model-1,sim-model-2", "by": "model"}, "cannot be in --by"),
        ({"between": "a,b", "split": "2026-01-12"}, "only one of"),
        ({"metrics": "sentiment"}, "gives no 'sentiment'"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"adjust": "none"}, "holm, fdr"),
        ({"where": "date=2026-01-05"}, "Say what to compare"),
    ],
)
def test_mistakes(both, options, message):
    with pytest.raises(AskAgainError, match=message):
        askagain.compare(both, **options)


def test_two_halves_of_real_answers_do_not_differ(shared_data):
    table = pl.read_csv(shared_data("project-tools/scored.csv"))
    result = askagain.compare(table.filter(pl.col("repeat") % 2 == 0), table.filter(pl.col("repeat") % 2 == 1))
    assert result.tested == 12
    assert not any(change.changed for change in result.changes)
