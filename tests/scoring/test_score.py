"""`score`, and the other commands on raw answers."""

import json
import tracemalloc

import numpy as np
import polars as pl
import pytest

import askagain
from askagain import AskAgainError
from askagain.api.simulate_panel import as_answers
from askagain.tables import large_files

BRANDS = "Acme,Globex"
SIMULATED = [f"Sim Brand 0{number}" for number in range(1, 6)]


def triples(result):
    return [(row["answer"], row["mentioned"], row["rank"]) for row in result.to_dict()["mentions"]]


def test_the_command(command, tmp_path):
    texts = [
        "Globex beats **Acme**, says [a review](https://www.example.co.uk/a?utm_source=x).",
        "I know nothing about Acme.",
    ]
    pl.DataFrame({"answer": ["a1", "a2"], "text": texts}).write_csv(file := tmp_path / "answers.csv")
    found = json.loads(command("score", file, "--brands", BRANDS, "--json").out)
    assert [list(row.values()) for row in found["mentions"]] == [
        ["a1", "Acme", 1, 2, [[15, 19]]],
        ["a1", "Globex", 1, 1, [[0, 6]]],
        ["a2", "Acme", 0, None, []],
        ["a2", "Globex", 0, None, []],
    ]
    assert found["citations"] == [
        {"answer": "a1", "url": "https://example.co.uk/a", "domain": "example.co.uk", "own": None}
    ]
    text = command("score", file, "--brands", BRANDS).out
    assert "50.0%" in text
    assert "doesn't know the brand" in text


def test_failed_and_empty_answers_are_missing():
    table = pl.DataFrame(
        {"text": ["Acme", " ", None, "Acme is", "No idea."], "status": ["ok", "ok", "ok", "truncated", "OK"]}
    )
    result = askagain.score(table, brands="Acme")
    assert [mentioned for _, mentioned, _ in triples(result)] == [1, None, None, None, 0]
    assert (result.failed, result.summary["visibility"][0]) == ({"empty": 2, "truncated": 1}, 0.5)
    assert askagain.threshold(table, brands="Acme").overall.curves[0].level == 0.5
    assert askagain.score(table, brands="Acme", column="status=").failed == {"empty": 2}
    assert askagain.threshold(table, brands="Acme", column="status=").overall.curves[0].level == pytest.approx(2 / 3)


def test_a_prompt_that_names_the_brand():
    prompts = ["is globex any good?", "Czy warto kupić w Globexie?", "Which is best?", "How do I target ads?"]
    table = pl.DataFrame({"prompt": prompts, "text": ["Globex is.", "Tak, Globex.", "Acme.", "Try Globex or Target."]})
    result = askagain.score(table, brands="Globex,Target")
    assert result.table["prompt_names_brand"].to_list() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert result.summary["visibility"].to_list() == [0.5, 0.25]
    assert [curve.level for curve in askagain.threshold(table, brands="Globex,Target").overall.curves] == [0.5, 0.25]
    assert askagain.decompose(result).left_out == {"prompted": 2}


def test_citations_from_the_column_and_the_text_count_once():
    table = pl.DataFrame(
        {
            "text": ["See https://acme.com/a/ and https://shop.acme.com/b and https://news.org/c."],
            "citations": [["http://www.acme.com/a", "news.org", "blog.net"]],
            "retrieved": [["https://unused.com"]],
        }
    )
    brands = [askagain.Brand("Acme", domains=["acme.com"]), {"name": "Acme Shop", "domains": ["shop.acme.com"]}]
    result = askagain.score(table, brands=brands)
    assert result.citations.select("url", "own").rows() == [
        ("https://acme.com/a", "Acme"),
        ("https://blog.net", None),
        ("https://shop.acme.com/b", "Acme Shop"),
        ("https://news.org/c", None),
    ]
    assert result.table.select("mentioned", "own_citations").rows() == [(0, 1), (0, 1)]


def test_the_users_own_sentiment():
    table = pl.DataFrame({"text": ["Acme and Globex", "Only Globex"], "mood": ["positive", "negative"]})
    assert askagain.score(table, brands=BRANDS, sentiment="mood").table["sentiment"].to_list() == [1, 1, None, -1]
    table = table.select("text", brand=pl.lit("GLOBEX"), sentiment_score=pl.Series([0.5, 0.25]))
    assert askagain.score(table, brands=BRANDS).table["sentiment"].to_list() == [None, 0.5, None, 0.25]


class WordScorer:
    key, depends_on_brand = "words", False

    def probabilities(self, texts, brands):
        return np.array([[0.1, 0.2, 0.7] if "good" in text else [0.6, 0.3, 0.1] for text in texts])


def test_a_scorer():
    table = pl.DataFrame({"text": ["Globex is good. Acme is slow.", "Nobody.", "Acme is good."]})
    tones = askagain.score(table, brands=BRANDS, sentiment=WordScorer()).table["sentiment"]
    assert tones.round(6).to_list() == [-0.5, 0.6, None, None, 0.6, None]
    whole = askagain.score(
        table, brands=BRANDS, sentiment=WordScorer(), sentiment_scope="answer", sentiment_scale="label"
    )
    assert whole.table["sentiment"].round(6).to_list() == [0.7, 0.7, None, None, 0.7, None]


def test_a_study_that_asks_about_each_brand_is_decomposed_on_its_own_answers():
    study = askagain.simulate(brands=3, languages=3, models=2, prompts=2, repeats=2)
    raw = study.with_columns(text=pl.col("brand") + " is much like Sim Brand 01.")
    expected = askagain.decompose(study, intervals="none")
    found = askagain.decompose(raw, brands=SIMULATED[:3], intervals="none")
    assert (found.outcome, found.reml_criterion) == ("sentiment", pytest.approx(expected.reml_criterion))


def test_rows_of_one_answer_are_scored_once():
    table = pl.DataFrame(
        {
            "answer_id": ["a", "a", "b", "b", "b"],
            "brand": ["Acme", "Other", "Acme", "Other", "Other"],
            "mentioned": [0, 1, 1, 0, 0],
            "text": [None, "Acme!", "Globex!", "Globex!", "Globex!"],
        }
    )
    result = askagain.score(table, brands=BRANDS)
    assert triples(result) == [("a", 1, 1), ("a", 0, None), ("b", 0, None), ("b", 1, 1)]
    assert any("1 duplicate row" in note for note in result.notes)


@pytest.mark.parametrize(
    ("columns", "answers"),
    [
        ({}, 3),
        ({"repeat": [1, 2, 2]}, 2),
        ({"answer_id": [7, 7, 8]}, 2),
        ({"repeat": 1, "search": ["on", "off", "off"]}, 2),
    ],
)
def test_equal_texts_are_repeats_unless_a_key_says_otherwise(columns, answers):
    table = pl.DataFrame({"prompt": "p", "text": ["Acme"] * 3, **columns})
    assert askagain.score(table, brands="Acme").table.height == answers


@pytest.fixture(scope="module")
def panel():
    return askagain.simulate_panel(prompts=6, weeks=8, pages=9, shift=-0.4, shift_week=7)


def test_every_command_gives_the_scored_tables_result(panel):
    raw = as_answers(panel)
    for function, options in ((askagain.monitor, {}), (askagain.compare, {"split": "2026-02-16", "by": "model"})):
        assert function(raw, brands=SIMULATED, **options).blocks() == function(panel, **options).blocks()
    options = {"where": ["date=2026-01-05", "brand=Sim Brand 02", "brand=Sim Brand 03"]}
    assert askagain.threshold(raw, brands=SIMULATED, **options).overall == askagain.threshold(panel, **options).overall
    expected = askagain.plan(panel, shared_answers=True, budget=200).designs[0]
    assert askagain.plan(raw.to_pandas(), brands=SIMULATED, budget=200).designs[0].sizes == expected.sizes


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "xlsx"])
def test_the_written_table_reads_back(panel, tmp_path, suffix, monkeypatch):
    monkeypatch.setattr("askagain.scoring.rows._ROWS_AT_ONCE", 700)
    raw = as_answers(panel).with_columns(prompt_id="=" + pl.col("prompt_id"))
    askagain.score(raw, brands=SIMULATED, out=(out := tmp_path / f"scored.{suffix}"))
    found, expected = (askagain.compare(table, split="2026-02-16").changes for table in (out, panel))
    assert [change.p_value for change in found] == pytest.approx([change.p_value for change in expected])
    assert found[0].drivers[0].prompt == "=" + expected[0].drivers[0].prompt


def test_out_never_replaces_the_answers(command, tmp_path):
    (file := tmp_path / "answers.csv").write_text("text\nAcme\n")
    run = command("score", file, "--brands", "Acme", "--out", tmp_path / ".." / tmp_path.name / "answers.csv")
    assert (run.code, file.read_text()) == (2, "text\nAcme\n")


def test_other_headers():
    table = pl.DataFrame({"Reply": ["Acme", "Globex"] * 4, "q": ["a"] * 4 + ["b"] * 4, "Output": "tokens"})
    result = askagain.threshold(table, brands=BRANDS, column={"text": "Reply", "prompt": "q"})
    assert (result.overall.cells, result.overall.curves[0].level) == (2, 0.5)
    assert triples(askagain.score(pl.DataFrame({"answer": ["Acme.", "No."]}), brands="Acme")) == [
        ("1", 1, 1),
        ("2", 0, None),
    ]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"prompt": ["a"]}, {}, "--column text=NAME"),
        ({"text": ["", " "]}, {}, "no answer to score"),
        ({"answer_id": [1, 1], "text": ["Acme", "Globex"]}, {}, "answer id is the same"),
        ({"text": ["Acme"]}, {"sentiment_scale": "label"}, "--sentiment default"),
        ({"text": ["Acme"]}, {"out": "scored.pdf"}, "format"),
        ({"text": ["Acme"]}, {"brands": None, "sentiment": "default"}, "needs --brands"),
    ],
)
def test_mistakes(table, options, message):
    with pytest.raises(AskAgainError, match=message):
        askagain.score(pl.DataFrame(table), **{"brands": BRANDS, **options})


WRITERS = {"csv": pl.DataFrame.write_csv, "jsonl": pl.DataFrame.write_ndjson, "parquet": pl.DataFrame.write_parquet}


def wordy(answers):
    generator = np.random.default_rng(0)
    words = np.array(
        ['"', ",", "\n", "Acme", "Globex", "żółć", "a" * 60, *map(str, generator.integers(10**9, size=500))]
    )
    texts = ["Hi\n\n" + " ".join(generator.choice(words, 300)) for _ in range(answers)]
    return pl.DataFrame({"prompt": np.arange(answers) % 7, "text": texts, "language": "no"})


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_large_file_is_read_in_pieces_with_the_same_result(tmp_path, monkeypatch, suffix):
    WRITERS[suffix](wordy(300), file := tmp_path / f"answers.{suffix}")
    expected = askagain.score(file, brands=BRANDS)
    monkeypatch.setattr(large_files, "PIECE_BYTES", 20_000)
    monkeypatch.setattr("askagain.tables.sources.read_file", None)
    found = askagain.score(file, brands=BRANDS)
    assert (found.table.equals(expected.table), found.to_dict()) == (True, expected.to_dict())


@pytest.mark.parametrize(("title", "encoding"), [("Answers of May\n\n", "utf-8"), ("", "utf-16"), ("", "cp1250")])
def test_a_large_file_that_is_not_plain_is_read_whole(tmp_path, monkeypatch, title, encoding):
    table = wordy(100)
    (file := tmp_path / "answers.csv").write_text(title + table.write_csv(), encoding)
    monkeypatch.setattr(large_files, "PIECE_BYTES", 20_000)
    assert triples(askagain.score(file, brands=BRANDS)) == triples(askagain.score(table, brands=BRANDS))


def test_the_texts_of_a_large_file_are_not_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(large_files, "PIECE_BYTES", 100_000)
    monkeypatch.setattr("askagain.tables.answers._TEXTS_AT_ONCE", 10)
    peaks, file = [], tmp_path / "answers.jsonl"
    for answers in (40, 40, 400):
        pl.DataFrame({"text": [f"Acme {'-' * 20_000} {at}" for at in range(answers)]}).write_ndjson(file)
        tracemalloc.start()
        askagain.score(file, brands="Acme")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 0.1 * file.stat().st_size


def test_real_answers_give_the_labelled_decomposition(shared_data, command):
    labelled = pl.read_csv(shared_data("project-tools/scored.csv")).drop_nulls("mentioned")
    file, brands = shared_data("project-tools/answers.jsonl"), "Asana,Trello,ClickUp,Basecamp"
    found = askagain.decompose(file, brands=brands, where={"answer": labelled["answer"].unique()}, intervals="none")
    assert found.reml_criterion == pytest.approx(askagain.decompose(labelled, intervals="none").reml_criterion)
    assert "Basecamp" in command("threshold", file, "--brands", brands).out
    assert "reddit.com" in command("threshold", file).out


def test_real_answers_without_brands(shared_data):
    result = askagain.score(shared_data("consumer-products/answers.jsonl"))
    assert result.citations.height >= 4_159 - 8  # the credited number, less the links to a search page
    assert not result.citations["url"].str.contains("chatgpt.com").any()
    assert "Amazon" in [each.name for each in result.audit.untracked]


def test_a_scored_table_is_not_scored_by_its_ids():
    scored = askagain.score(pl.DataFrame({"text": ["Acme", "Globex"]}), brands=BRANDS).table
    for table in (scored, scored.select("answer")):
        with pytest.raises(AskAgainError, match="without --brands"):
            askagain.score(table, brands=BRANDS)


def test_failures_without_a_status():
    texts = ["Try Glo", "Error: 429 Too Many Requests", "[ERROR]", "I'm sorry, but I can't help with that."]
    texts += ["Error rates are lowest at Globex.", "Sorry, I can't help with Acme refunds, but Globex can."]
    table = pl.DataFrame({"text": texts, "finish_reason": ["length"] + ["stop"] * 5})
    assert askagain.score(table, brands=BRANDS).failed == {"cut off or blocked": 1, "error": 2, "refused": 1}
    assert askagain.score(table, brands=BRANDS, column="status=").failed == {}


@pytest.mark.parametrize(
    ("text", "brand", "mentioned"),
    [
        ("Try H&amp;M.", "H&M", 1),
        ("Best:\\nAcme", "Acme", 1),
        ([{"type": "text", "text": "Try:\nAcme"}], "Acme", 1),
        ("¡Claro! Aquí tienes las opciones.", "Claro", 0),
        ("Claro ofrece la mejor cobertura.", "Claro", 1),
        ("**Plusy:** niska cena", "Plus", 0),
        ("### Next Steps", "Next", 0),
        ("Pobierz aplikację z Google Play.", "Play", 0),
    ],
)
def test_escapes_and_stock_phrases(text, brand, mentioned):
    assert askagain.score(pl.DataFrame({"text": [text]}), brands=brand).table["mentioned"][0] == mentioned


def test_a_bare_item_takes_its_lists_tone():
    table = pl.DataFrame({"text": ["These are good:\n- Acme\n\nAvoid these:\n- Globex"]})
    assert askagain.score(table, brands=BRANDS, sentiment=WordScorer()).table["sentiment"].round(6).to_list() == [
        0.6,
        -0.5,
    ]


def test_an_unreadable_sentiment_does_not_stop_the_mentions():
    result = askagain.score(pl.DataFrame({"text": ["Acme"], "sentiment": ["positiv"]}), brands="Acme")
    assert (result.table["mentioned"][0], "'positiv'" in result.notes[0]) == (1, True)


def test_an_evaluations_grade_is_no_visibility():
    table = pl.DataFrame({"batch": [1, 1, 2, 2], "text": "Hello", "score": [0, 1, 1, 1]})
    assert [change.metric for change in askagain.compare(table).changes] == ["score"]


def test_decompose_leaves_out_the_prompts_that_name_a_scored_brand(panel):
    table = panel.with_columns(prompt=pl.col("prompt_id").replace("p01", "Is sim brand 02 any good?"))
    assert askagain.decompose(table, intervals="none").left_out == {"prompted": 80}
    assert askagain.decompose(table, intervals="none", column="prompt_names_brand=").left_out == {}
