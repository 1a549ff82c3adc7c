import asyncio
import subprocess
import sys

import numpy as np
import pytest

from askagain.collecting.providers import parse
from askagain.collecting.records import CallError, Model, Question, Reply, Status, Trouble, Usage


@pytest.fixture
def ask(send):
    def reply(function, **settings):
        model = Model("mine", "python", "f", function=function, **settings)
        return parse("python", send(Question(model, "best", "Who?", "pl", brand="Acme", search=True, country="PL")))

    return reply


async def asynchronous(prompt, *, brand):
    return f"{prompt} {brand}"


class Vendor:
    async def __call__(self, prompt, country):
        return country


@pytest.mark.parametrize(
    ("function", "text"),
    [
        (lambda prompt: prompt, "Who?"),
        (lambda prompt, repeat, language, other=1: f"{repeat} {language}", "2 pl"),
        (lambda prompt, **rest: " ".join(sorted(rest)), "brand country language repeat search"),
        (asynchronous, "Who? Acme"),
        (Vendor(), "PL"),
    ],
)
def test_a_function_gets_what_it_accepts(ask, function, text):
    assert ask(function) == Reply(Status.OK, text)


def test_a_mapping(ask):
    sources = ("https://a.example", {"url": "https://b.example"})
    reply = ask(lambda prompt: {"text": "Acme", "citations": sources, "model": "v2", "cost": np.float32(0.5)})
    assert reply == Reply(Status.OK, "Acme", ("https://a.example", "https://b.example"), (), "v2", Usage(cost=0.5))


@pytest.mark.parametrize(
    ("result", "status"),
    [
        (" ", Status.EMPTY),
        ({"status": "refused"}, Status.REFUSED),
        ({"text": "Ac", "status": "cut_off"}, Status.CUT_OFF),
        ({"text": "Acme", "status": "fine"}, Status.ERROR),
        ({"text": 3}, Status.ERROR),
    ],
)
def test_status(ask, result, status):
    assert ask(lambda prompt: result).status is status


@pytest.mark.parametrize("result", [None, {"answer": "Acme"}])
def test_a_wrong_result_stops_the_run(ask, result):
    with pytest.raises(CallError, match="must return") as raised:
        ask(lambda prompt: result)
    assert raised.value.trouble is Trouble.SETUP


@pytest.mark.parametrize(
    ("error", "trouble", "wait"),
    [
        (OSError("vendor-secret"), Trouble.PASSING, None),
        (NameError("vendor-secret"), Trouble.SETUP, None),
        (CallError(Trouble.BUSY, "vendor-secret", wait=3), Trouble.BUSY, 3),
    ],
)
def test_exceptions_are_classified_and_hold_no_key(ask, monkeypatch, error, trouble, wait):
    def fails(prompt):
        raise error

    monkeypatch.setenv("VENDOR_TOKEN", "vendor-secret")
    with pytest.raises(CallError, match=r"\[key\]$") as raised:
        ask(fails)
    assert (raised.value.trouble, raised.value.wait) == (trouble, wait)


def test_time_out(ask):
    with pytest.raises(CallError, match=r"within 0\.01 seconds"):
        ask(lambda prompt: asyncio.sleep(60), timeout=0.01)


def test_a_function_that_hangs_does_not_keep_python_from_exiting():
    script = """
import asyncio, time
from askagain.collecting import providers, records
model = records.Model("mine", "python", "f", function=lambda prompt: time.sleep(600), timeout=0.05)
asyncio.run(providers.open_provider(model, []).send(records.Call(records.Question(model, "best", "Who?"), 1, "batch")))
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert "No answer within" in run.stderr
