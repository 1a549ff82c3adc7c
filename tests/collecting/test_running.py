"""Money, order, limits and retries, seen from the server's side."""

import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from collecting.faulty_server import Response, failure

import askagain
from askagain import progress
from askagain.collecting import pacing, runner
from askagain.collecting.records import CallError

KEY = "sk-test-77e0b2d64f9a1c"


def collect(study, **options):
    return askagain.collect(study, store="study.sqlite", **options)


def test_the_cap_counts_calls_in_flight_and_earlier_runs(study_of, chat):
    chat.behave = lambda request: Response(delay=0.02)
    study = study_of(chat.model(price={"call": 0.1}), repeats=10, concurrency=32, cap=1.05)
    dry = collect(study, dry_run=True)
    assert (dry.usual_cost, dry.most_cost) == pytest.approx((4, 4))
    assert [(collect(study).complete, len(chat.requests)) for _ in range(2)] == [(False, 10)] * 2
    assert (collect(study, cap=2).spent, len(chat.requests)) == (2, 20)
    assert collect(study, batch="next").bought == 10


def test_a_call_is_reserved_at_its_longest_and_charged_as_used(study_of, chat):
    """A reply has 20 tokens, for $0.02, and could have had 100. The last call starts with $0.10 left."""
    chat.behave = lambda request: Response(delay=0.05)
    run = collect(study_of(chat.model(price={"output": 1000}, max_output_tokens=100), repeats=10, cap=0.3))
    assert (len(chat.requests), run.spent) == (11, 0.22)
    assert max(request.in_flight for request in chat.requests) <= 2


def test_a_cap_below_what_one_call_could_cost_is_explained(study_of, chat):
    study = study_of(chat.model(price={"output": 1}, max_output_tokens=1_000_000), cap=0.5)
    assert (
        "$1.00 is set aside for a call in flight, so the run will probably stop"
        in collect(study, dry_run=True).blocks()[2]
    )
    assert "could cost $1.00" in collect(study).models[0].stopped
    assert not chat.requests


def test_a_call_that_timed_out_counts_against_the_cap(study_of, chat):
    chat.behave = lambda request: Response(delay=5)
    run = collect(study_of(chat.model(price={"call": 1}), timeout=0.3, cap=2))
    assert (len(chat.requests) <= 2, run.spent, run.bought) == (True, 2, 0)


def test_a_cap_without_a_price_is_refused(study_of, chat):
    with pytest.raises(askagain.AskAgainError, match="price of local is unknown"):
        collect(study_of(chat.model(), cap=5))
    assert not chat.requests


def test_a_missing_key_stops_everything_but_a_dry_run(study_of, chat):
    study = study_of(chat.model(), chat.model("paid", api_key_env="UNSET_FOR_THIS_TEST"))
    with pytest.raises(askagain.AskAgainError, match="UNSET_FOR_THIS_TEST"):
        collect(study)
    assert "UNSET_FOR_THIS_TEST" in collect(study, dry_run=True).notes[0]
    assert (chat.requests, list(Path().iterdir())) == ([], [])


@pytest.mark.parametrize("status", [400, 401, 404])
def test_an_unknown_model_costs_one_call_of_each_and_that_is_kept(study_of, chat, monkeypatch, caplog, status):
    monkeypatch.setenv("MY_KEY", KEY)
    caplog.set_level("DEBUG")
    refusal = failure(status, f"No such model for {KEY}")
    refusal.delay = 0.05
    chat.behave = lambda request: refusal if request.model == "typo" else Response()
    with pytest.raises(askagain.AskAgainError, match=r"typo cannot be asked.*No such model for \[key\]"):
        collect(study_of(chat.model(), chat.model("typo", api_key_env="MY_KEY"), repeats=5))
    assert len(chat.requests) == 2
    assert KEY not in caplog.text
    assert not any(KEY.encode() in file.read_bytes() for file in Path().iterdir())
    assert collect(study_of(chat.model(), chat.model("right"), repeats=5)).bought == 39
    assert "right (v2)" not in str(askagain.score("study.sqlite").to_dict())


@pytest.mark.parametrize("refusal", [failure(429, code="insufficient_quota"), failure(402), failure(401)])
def test_out_of_credit_pauses_that_provider_and_leaves_its_cells_open(study_of, chat, refusal):
    chat.behave = lambda request: refusal if request.number > 5 else Response()
    study = study_of(chat.model(), {"provider": "simulated"}, repeats=10, concurrency=2)
    run = collect(study)
    assert [model.open for model in run.models] == [35, 0]
    assert f"HTTP {refusal.status}" in run.models[0].stopped
    assert len(chat.requests) <= (5 + 2 if refusal.status != 401 else 20)
    chat.behave = lambda request: Response()
    assert collect(study).bought == 35


def test_a_function_can_say_that_it_is_out_of_credit(study_of):
    def ask(prompt):
        asked.append(prompt)
        raise CallError("no credit", "Top up.")

    asked = []
    run = collect(study_of({"provider": "python", "function": ask}))
    assert (len(asked), run.models[0].stopped) == (1, "out of credit (Top up.)")


def test_one_bad_prompt_stops_no_other(study_of, chat):
    def behave(request):
        return failure(400, "Odd.") if request.number > 1 and request.prompt == chat.requests[1].prompt else Response()

    chat.behave = behave
    run = collect(study_of(chat.model(), prompts=30))
    assert (run.bought, run.open, len(chat.requests)) == (29, 1, 30)
    assert "Odd." in str(run)


@pytest.mark.parametrize("seed", range(4))
def test_a_bad_prompt_that_is_asked_first_or_is_all_that_is_left_stops_nothing(study_of, chat, seed):
    chat.behave = lambda request: failure(400, "Odd.") if request.prompt == "Question 0?" else Response()
    assert collect(study_of(chat.model(), prompts=2, repeats=2), seed=seed).open == 2
    run = collect(study_of(chat.model(), {"provider": "simulated"}, prompts=2, repeats=2), seed=seed)
    assert [model.open for model in run.models] == [2, 0]


@pytest.mark.parametrize(("prompts", "repeats", "calls"), [(30, 1, 3), (1, 30, 10), (1, 1, 1)])
def test_an_unexplained_refusal_of_every_prompt_stops_the_run(study_of, chat, prompts, repeats, calls):
    chat.behave = lambda request: failure(400, "Odd.") if request.model == "odd" else Response()
    with pytest.raises(askagain.AskAgainError, match="odd cannot be asked"):
        collect(study_of(chat.model(), chat.model("odd"), prompts=prompts, repeats=repeats))
    assert (len(chat.asked("odd")), len(chat.asked("local"))) == (calls, 1)


@pytest.mark.parametrize(("status", "hint"), [(307, "redirect"), (404, "/chat/completions"), (401, "api_key_env")])
def test_a_wrong_address_or_a_needed_key_is_explained(study_of, chat, status, hint):
    chat.behave = lambda request: failure(status)
    with pytest.raises(askagain.AskAgainError, match=hint):
        collect(study_of(chat.model()))


def test_a_long_wait_is_announced_once(study_of, chat, monkeypatch, capsys):
    monkeypatch.setattr(runner, "_NOTICEABLE_WAIT", 0.01)
    chat.behave = lambda request: failure(429, "Slow down.", wait=0.1) if request.number < 3 else Response()
    collect(study_of(chat.model()))
    assert capsys.readouterr().err == "Waiting for local, and trying again (HTTP 429: Slow down.).\n"


def test_retry_after_holds_every_model_of_the_provider(study_of, chat):
    slow_down = Response(429, b"{}", {"Retry-After": 1})
    chat.behave = lambda request: slow_down if request.number == 3 else Response()
    assert collect(study_of(chat.model("a"), chat.model("b"), concurrency=1)).complete
    assert len(chat.requests) == 9
    assert chat.requests[3].arrived - chat.requests[2].arrived >= 1


def test_a_long_storm_is_sat_out_and_an_endless_one_is_left_for_the_next_run(study_of, chat, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_DELAY", 1e-9)
    chat.behave = lambda request: failure(429, wait=0.001) if request.number <= 25 else Response()
    assert collect(study_of(chat.model())).complete
    monkeypatch.setattr(pacing, "LONGEST_BUSY", 0)
    chat.behave = lambda request: failure(429, wait=0.001)
    assert "still busy" in collect(study_of(chat.model()), batch="next").models[0].stopped


@pytest.mark.parametrize(("fault", "tries"), [(failure(500), 5), (Response(body=b'{"choices": ['), 4)])
def test_a_broken_server_is_given_up(study_of, chat, fault, tries):
    chat.behave = lambda request: fault
    assert (collect(study_of(chat.model(), prompts=1)).open, len(chat.requests)) == (1, tries)
    assert (collect(study_of(chat.model(), prompts=100)).open, len(chat.requests)) == (100, tries + 5)


@pytest.mark.parametrize(("fault", "tries"), [(failure(500), 8), (failure(504), 4)])
def test_a_cell_is_tried_more_often_if_its_failures_cost_nothing(study_of, chat, fault, tries):
    chat.behave = lambda request: Response() if request.number == 1 else fault
    assert (collect(study_of(chat.model(), prompts=2)).open, len(chat.requests)) == (1, 1 + tries)


def test_limits_for_the_study_and_for_a_model(study_of, chat):
    chat.behave = lambda request: Response(delay=0.1)
    collect(study_of(chat.model(), repeats=5, concurrency=6))
    assert max(request.in_flight for request in chat.requests) == 6
    collect(study_of(chat.model("narrow", concurrency=2), repeats=2))
    assert max(request.in_flight for request in chat.asked("narrow")) == 2


def test_a_providers_limit_holds_for_its_models_together(study_of, chat):
    chat.behave = lambda request: Response(delay=0.1)
    limits = {"openai-compatible": {"concurrency": 3}}
    assert collect(study_of(chat.model("a"), chat.model("b"), providers=limits)).complete
    assert max(request.in_flight for request in chat.requests) == 3


@pytest.mark.parametrize("is_shared", [False, True])
def test_requests_per_minute(study_of, is_shared):
    async def ask(prompt):
        times.append(time.monotonic())
        return "Acme"

    times = []
    model, limit = {"provider": "python", "function": ask}, {"requests_per_minute": 600}
    shared = study_of(model, model | {"name": "other"}, prompts=3, providers={"python": limit})
    collect(shared if is_shared else study_of(model | limit, prompts=6))
    assert times[-1] - times[0] > 0.4  # five gaps of 0.1 s, less any delay of the first call


def test_no_facet_goes_with_the_time_even_if_one_model_is_slow_and_dear(study_of, chat):
    chat.behave = lambda request: Response(delay=0.02 * (request.model == "slow"))
    slow = chat.model("slow", price={"output": 1000}, max_output_tokens=1000)
    collect(study_of(slow, chat.model("quick", price={"call": 0}), prompts=2, repeats=50, cap=6), batch="b")
    for level in ("slow", "Question 0?"):
        marks = [level in (request.model, request.prompt) for request in chat.requests]
        assert abs(np.corrcoef(marks, range(200))[0, 1]) < 3 / 200**0.5  # three standard errors of a shuffle
        assert sum(a != b for a, b in pairwise(marks)) > 70


def test_progress_shows_done_failed_spend_and_time_left(study_of, chat):
    chat.behave = lambda request: failure(413) if request.number == 2 else Response(delay=0.5 * (request.number == 4))
    seen = []
    token = progress.listener.set(lambda *report: seen.append(report))
    collect(study_of(chat.model(price={"call": 0.5}), concurrency=1, cap=9))
    progress.listener.reset(token)
    assert any(r[:3] == ("Collecting", 2, 4) and "1 failed, $1.00 of $9.00 spent, 0:00:" in r[3] for r in seen)
