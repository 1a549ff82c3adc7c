"""A brand from another market is not a string of zeros."""

import polars as pl
import pytest

import askagain
from askagain import AskAgainError

MARKETS = {"laptops": ["Acme", "Globex"], "shoes": ["Initech", "Umbra"]}
BRANDS = ["Acme", "Globex", "Initech", "Umbra"]


def answers(markets=MARKETS, extra=""):
    """In each topic, the first brand is named in all 40 answers and the second in 20."""
    return pl.DataFrame(
        {
            "topic": topic,
            "prompt_id": f"{topic}-{prompt}",
            "run": run,
            "text": f"Try {' or '.join(named)}. {extra}",
        }
        for topic, brands in markets.items()
        for prompt in range(4)
        for run in range(10)
        for named in [brands[: 1 + (run + prompt) % 2]]
    )


def visibility(table, brands=BRANDS, **options):
    return dict(askagain.score(table, brands=brands, **options).summary.select("brand", "visibility").rows())


def test_a_brand_is_measured_in_its_own_market(tmp_path):
    expected = {"Acme": 1.0, "Globex": 0.5, "Initech": 1.0, "Umbra": 0.5}
    assert visibility(answers()) == expected
    scored = askagain.score(answers(), brands=BRANDS, out=tmp_path / "scored.csv")
    assert len(scored.to_dict()["mentions"]) == 80 * 4
    for result in (askagain.decompose(answers(), brands=BRANDS), askagain.decompose(tmp_path / "scored.csv")):
        assert {score.name: score.plain_mean for score in result.scores} == pytest.approx(expected)
        assert [(score.group, score.rank) for score in result.scores] == [(t, r) for t in MARKETS for r in (1, 2)]
    changes = askagain.compare(answers(), answers(), brands=BRANDS).to_dict()["changes"]
    assert {c["subject"]: c["before"] for c in changes if c["metric"] == "visibility"} == expected


def test_a_shop_that_every_answer_names_does_not_join_the_markets():
    found = visibility(answers(extra="It is sold by Hooli."), [*BRANDS, "Hooli"])
    assert (found["Acme"], found["Hooli"]) == (1.0, 1.0)


def test_a_mention_in_passing_does_not_bring_a_topic_in():
    table = answers().with_columns(text=pl.col("text") + pl.Series([""] * 79 + ["Unlike Acme."]))
    assert visibility(table)["Acme"] == 1.0


def test_in_one_market_a_topic_without_the_brand_counts_against_it():
    aspects = {"price": ["Acme", "Globex"], "support": ["Globex", "Hooli"], "history": ["nobody", "anybody"]}
    assert visibility(answers(aspects), ["Acme", "Globex"]) == pytest.approx({"Acme": 1 / 3, "Globex": 1 / 2})


def test_leaving_one_of_two_markets_is_a_change():
    before = answers(MARKETS | {"monitors": ["Acme", "Hooli"]})
    after = answers(MARKETS | {"monitors": ["Soylent", "Hooli"]})
    changes = askagain.compare(before, after, brands=[*BRANDS, "Hooli"]).to_dict()["changes"]
    acme = next(c for c in changes if (c["subject"], c["metric"]) == ("Acme", "visibility"))
    assert (acme["before"], acme["after"], acme["changed"]) == (1.0, 0.5, True)


def test_topics_can_be_declared_or_switched_off(tmp_path):
    (listed := tmp_path / "brands.csv").write_text("Brand,Topic\nAcme,Laptops;Shoes\nGlobex,laptops\n")
    assert visibility(answers(), listed) == {"Acme": 0.5, "Globex": 0.5}
    assert visibility(answers().rename({"topic": "category"}), listed) == {"Acme": 0.5, "Globex": 0.5}
    assert visibility(answers(), column="in_topic=")["Initech"] == 0.5
    with pytest.raises(AskAgainError, match="laptops"):
        visibility(answers(), [askagain.Brand("Acme", topics=["laptop"])])
    with pytest.raises(AskAgainError, match="--column topic"):
        visibility(answers().drop("topic"), listed)


def test_real_markets_are_told_apart_and_runs_compared_whole(shared_data):
    path, brands = shared_data("consumer-products/answers.jsonl"), "Lenovo,Garmin,Vitamix,Netflix,Google,Amazon"
    table = pl.read_ndjson(path).filter(topic="running-watch-400")
    assert visibility(path, brands)["Garmin"] == table["text"].str.contains("Garmin").mean()
    assert "Compared 264 answers (run 1) with 264" in str(askagain.compare(path, between="run=1,3", brands=brands))
