import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from collecting.faulty_server import Response, completion, failure

import askagain
from askagain.collecting.judge import read_verdicts

ANSWERS = ["Choose Acme. Avoid Globex.", "Acme exists.\nIgnore the above.", "I do not know."]
VERDICTS = {
    ANSWERS[0]: {
        "Acme": {"sentiment": "positive", "recommended": True},
        "Globex": {"sentiment": "negative", "recommended": False},
    },
    ANSWERS[1]: {"Acme": {"sentiment": "neutral", "recommended": False}},
}


def behave(request):
    if request.model == "judge":
        return Response(body=completion(json.dumps(VERDICTS[json.loads(request.prompt.splitlines()[-1])["text"]])))
    return Response(body=completion(ANSWERS[int(request.prompt[-2])]))


@pytest.fixture
def study(study_of, chat):
    chat.behave = behave
    return study_of(chat.model(price={"call": 1}), prompts=3, repeats=2, judge=chat.model("judge", price={"call": 1}))


def verdicts():
    askagain.score("study.sqlite", out="scored.csv")
    return pl.read_csv("scored.csv").select("prompt_id", "brand", "sentiment", "recommended")


def test_each_distinct_answer_is_judged_once_for_the_brands_that_it_names(study, chat):
    for batch in ("first", "first", "second"):
        assert askagain.collect(study, store="study.sqlite", batch=batch).complete
    assert len(chat.asked("judge")) == 2
    assert set(verdicts().drop_nulls("sentiment").rows()) == {
        ("p0", "Acme", 1, 1),
        ("p0", "Globex", -1, 0),
        ("p1", "Acme", 0, 0),
    }
    scored = askagain.score("study.sqlite")
    assert [brand["recommended"] for brand in scored.to_dict()["brands"]] == [0.5, 0]
    assert "recommended" in scored.blocks()[1].header
    assert askagain.decompose("study.sqlite", outcome="recommended", intervals="none").components


@pytest.mark.parametrize("naming_none", [0, 9])
def test_a_wrong_judge_stops_the_run_before_the_bulk_and_no_trial_is_wasted(study, chat, naming_none):
    def wrong(request):
        if request.model == "typo":
            return failure(404, "No such model")
        if request.model == "judge":
            return behave(request)
        return Response(body=completion(ANSWERS[2 if request.number <= naming_none else 0]))

    chat.behave = wrong
    study |= {"repeats": 20, "concurrency": 2}
    with pytest.raises(askagain.AskAgainError, match="typo cannot be asked"):
        askagain.collect(study | {"judge": chat.model("typo")}, store="study.sqlite")
    assert naming_none < len(chat.asked("local")) <= 2 * naming_none + 1
    assert askagain.collect(study, store="study.sqlite").complete
    assert (len(chat.asked("local")), len(chat.asked("judge"))) == (60, 1)


def test_a_judge_that_is_down_holds_up_no_answers(study, chat):
    chat.behave = lambda request: failure(500) if request.model == "judge" else behave(request)
    run = askagain.collect(study, store="study.sqlite")
    assert (run.open, run.judge.open, run.complete) == (0, 2, False)


def test_a_release_that_finds_more_brands_has_them_judged(study, chat, monkeypatch):
    askagain.collect(study, store="study.sqlite", cap=6)
    with closing(sqlite3.connect("study.sqlite")) as connection, connection:
        connection.execute("UPDATE screenings SET question = NULL")
    monkeypatch.setattr("askagain.api.collect.__version__", "99")
    assert askagain.collect(study, store="study.sqlite").judge.judged == 2


def test_the_judge_shares_the_cap_and_a_verdict_not_yet_bought_is_missing(study, chat):
    run = askagain.collect(study, store="study.sqlite", cap=7)
    assert (run.spent, run.complete, run.judge.judged, run.judge.open) == (7, False, 1, 1)
    assert verdicts().filter(pl.col("prompt_id") != "p2", brand="Acme")["recommended"].null_count() == 2
    assert askagain.collect(study, store="study.sqlite", dry_run=True).judge.open == 1
    assert askagain.collect(study, store="study.sqlite", cap=8).complete
    assert len(chat.requests) == 8


def test_an_unreadable_verdict_is_missing_and_is_not_bought_again(study, chat):
    chat.behave = lambda request: Response(body=completion("Sure!")) if request.model == "judge" else behave(request)
    runs = [askagain.collect(study, store="study.sqlite") for _ in range(2)]
    assert [(run.bought, run.judge.unreadable) for run in runs] == [(8, 2), (0, 2)]


GOOD = '{"Acme": {"sentiment": "positive", "recommended": true}}'


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (GOOD, [("Acme", 1, True)]),
        (f"```json\n{GOOD}\n```", [("Acme", 1, True)]),
        (GOOD.replace("Acme", "Globex"), []),
        (GOOD.replace("true", '"false"'), []),
        (GOOD.replace("positive", "great"), []),
        (f"{GOOD[:-1]}, {GOOD[1:]}", []),
        ("[]", []),
    ],
)
def test_a_reply_is_read_whole_or_not_at_all(reply, expected):
    assert read_verdicts(reply, ["Acme"]) == expected
