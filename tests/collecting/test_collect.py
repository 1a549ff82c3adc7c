"""From a study file to the analyses, as a user goes."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import tomlkit
from collecting.faulty_server import Response, completion, failure

import askagain
from askagain.collecting import batches, store

SMALLEST = """
brands = ["Acme", "Globex"]
repeats = 2
concurrency = 8

[[models]]
name = "local"
provider = "openai-compatible"
model = "some-model"
base_url = "{url}"

[[prompts]]
id = "best"
text = {{ en = "Which parcel carrier is best?", pl = "Który przewoźnik jest najlepszy?" }}
"""
pytestmark = pytest.mark.usefixtures("study_of")


def collect(study, **options):
    Path("study.toml").write_text(tomlkit.dumps(study), encoding="utf-8")
    return askagain.collect("study.toml", **options)


def scored(source="study.sqlite", **options):
    """The rows that `score --out` writes."""
    import polars as pl

    askagain.score(source, out="scored.csv", **options)
    return pl.read_csv("scored.csv")


def test_the_smallest_study_needs_no_key_and_is_bought_once(chat, command):
    Path("study.toml").write_text(SMALLEST.format(url=chat.url), encoding="utf-8")
    dry = json.loads(command("collect", "study.toml", "--dry-run", "--json").out)
    assert (dry["calls"], dry["most_cost"], chat.requests) == (4, None, [])
    assert [file.name for file in Path().iterdir()] == ["study.toml"]

    for bought in (4, 0):
        run = command("collect", "study.toml", "--json")
        assert (run.code, json.loads(run.out)["bought"], json.loads(run.out)["spent"]) == (0, bought, None)
    prompts = {"Which parcel carrier is best?": 2, "Który przewoźnik jest najlepszy?": 2}
    assert Counter(request.prompt for request in chat.requests) == prompts
    assert {request.authorization for request in chat.requests} == {""}
    mentions = json.loads(command("score", "study.sqlite", "--json").out)["mentions"]
    assert Counter((row["brand"], row["mentioned"]) for row in mentions) == {("Acme", 1): 4, ("Globex", 0): 4}


def test_every_analysis_reads_the_store_or_the_study(command):
    assert command("init").code == 0
    assert command("collect", "study.toml").code == command("collect", "study.toml", "--batch", "next").code == 0
    for line in ("score", "decompose --terms m1", "plan --budget 200", "threshold", "compare", "monitor"):
        of_store, of_study = (command(*line.split(), file, "--json") for file in ("study.sqlite", "study.toml"))
        assert (of_store.code, of_store.out) == (0, of_study.out), of_store.err
        assert "simulated-a, simulated-b are simulated" in of_store.err


def test_a_weekly_job_adds_batches_and_a_drop_is_found(study_of, monkeypatch):
    def ask(prompt, repeat):
        return "Globex." if week >= 8 or repeat % 4 == 0 else "Acme, then Globex."

    study = study_of({"provider": "python", "function": ask}, repeats=8)
    for module in (batches, store):
        monkeypatch.setattr(module, "datetime", SimpleNamespace(now=lambda _: monday + timedelta(weeks=week)))
    monday = datetime(2026, 1, 5, 9, tzinfo=UTC)
    for week in range(9):
        runs = [askagain.collect(study, batch="this-week", store="weeks.sqlite") for _ in range(2)]
        assert [(run.batch, run.bought) for run in runs] == [(f"2026-W{week + 2:02}", n) for n in (32, 0)]

    alarms = askagain.monitor("weeks.sqlite").to_dict()["alarms"]
    assert [a["period"] for a in alarms if (a["subject"], a["metric"]) == ("Acme", "visibility")] == ["2026-03-02"]
    changes = askagain.compare("weeks.sqlite").to_dict()["changes"]
    (acme,) = (c for c in changes if (c["subject"], c["metric"]) == ("Acme", "visibility"))
    assert (acme["before"], acme["after"], acme["changed"]) == (0.75, 0, True)


def test_identical_answers_are_kept_and_a_new_alias_rescores_them_for_free(study_of, chat):
    chat.behave = lambda request: Response(body=completion("Try Roadrunner Post."))
    study = study_of(chat.model(), repeats=2)
    collect(study)
    assert scored()["mentioned"].to_list() == [0] * 16

    study["brands"] = [{"name": "Acme", "aliases": ["Roadrunner Post"]}, "Globex"]
    Path("study.toml").write_text(tomlkit.dumps(study))
    assert scored().filter(mentioned=1)["brand"].to_list() == ["Acme"] * 8
    assert collect(study).bought == 0
    assert scored(Path("study.sqlite").rename("moved.sqlite"))["mentioned"].sum() == 8


def test_an_edited_prompt_is_a_new_prompt_and_undoing_the_edit_costs_nothing(study_of, chat):
    study, edited = study_of(chat.model(), prompts=2), study_of(chat.model(), prompts=2)
    edited["prompts"][0]["text"] = "Another question?"
    collect(study)
    dry, run = collect(edited, dry_run=True), collect(edited)
    assert (dry.open, run.bought, chat.requests[-1].prompt) == (1, 1, "Another question?")
    assert '"p0 (v2)"' in run.notes[0]
    assert dry.notes == run.notes
    assert set(scored()["prompt_id"]) == {"p0", "p0 (v2)", "p1"}
    assert (collect(study).bought, collect(edited).notes) == (0, ())


@pytest.mark.parametrize(
    ("change", "bought", "models"),
    [
        ({"temperature": 0.5}, 4, {"local", "local (v2)"}),
        ({"price": {"call": 1}, "timeout": 9, "concurrency": 2}, 0, {"local"}),
    ],
)
def test_only_a_change_to_the_request_asks_a_model_anew(study_of, chat, change, bought, models):
    collect(study_of(chat.model()))
    assert collect(study_of(chat.model(**change))).bought == bought
    assert set(scored()["model"]) == models


def test_more_repeats_buy_only_the_difference(study_of, chat):
    assert [collect(study_of(chat.model(), repeats=repeats)).bought for repeats in (2, 3, 1)] == [8, 4, 0]


def test_a_simulated_trial_stays_out_of_the_real_results(study_of, chat):
    collect(study_of({"provider": "simulated"}, prompts=[{"id": "p0", "text": "From the template?"}], repeats=5))
    run = collect(study_of(chat.model(), prompts=2, judge=chat.model("judge")))
    assert (run.notes, len(chat.asked("judge"))) == ((), 2)
    assert set(scored().select("model", "prompt_id").rows()) == {("local", "p0"), ("local", "p1")}
    assert "Left out the store's simulated answers" in askagain.score("study.sqlite").notes[0]


def test_failures_are_missing_and_only_errors_are_bought_again(study_of, chat):
    def ending(reason):
        return Response(body=completion("Acme").replace(b'"stop"', reason))

    replies = [ending(b'"length"'), ending(b'"content_filter"'), Response(body=completion(" ")), failure(413)]
    chat.behave = lambda request: [*replies, Response()][int(request.prompt[-2])]
    study = study_of(chat.model(), prompts=5)
    (model,) = collect(study).models
    assert (model.ok, model.refused, model.cut_off, model.empty, model.open, model.failed) == (1, 1, 1, 1, 1, 1)
    assert scored().filter(brand="Acme")["mentioned"].drop_nulls().to_list() == [1]
    chat.behave = lambda request: Response()
    assert (collect(study).complete, len(chat.requests)) == (True, 6)


def test_a_prompt_about_a_brand_is_scored_for_the_others(study_of, chat):
    collect(study_of(chat.model(), prompts=[{"id": "about", "text": "Is {brand} good?"}], repeats=2))
    assert Counter(request.prompt for request in chat.requests) == {"Is Acme good?": 2, "Is Globex good?": 2}
    mentions = askagain.score("study.sqlite").to_dict()["mentions"]
    assert Counter((m["brand"], m["mentioned"]) for m in mentions) == {
        ("Acme", 1): 4,
        ("Globex", 1): 2,
        ("Globex", 0): 2,
    }


def test_a_function_in_a_file(study_of):
    Path("ask.py").write_text(
        "def answer(prompt, language):\n"
        "    return {'text': f'Acme ({language})', 'citations': ['https://acme.example/a'], 'cost': 0.25}\n"
    )
    model = {"provider": "python", "function": "ask.py:answer"}
    run = collect(study_of(model, prompts=[{"id": "a", "text": {"en": "Who?", "pl": "Kto?"}}]))
    assert (run.complete, run.spent) == (True, 0.5)
    assert [c["domain"] for c in askagain.score(run).to_dict()["citations"]] == ["acme.example"] * 2


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize("code", ["import not_installed", "def other(prompt): ...", "answer = 3", "def answer(:"])
def test_a_function_that_cannot_be_loaded_is_named_at_once(study_of, code, dry_run):
    Path("ask.py").write_text(code)
    with pytest.raises(askagain.AskAgainError, match=r"ask\.py:answer"):
        collect(study_of({"provider": "python", "function": "ask.py:answer"}), dry_run=dry_run)
    assert not Path("study.sqlite").exists()
