"""Against a real llama.cpp server, which scripts/llama_server.py installs, starts and stops."""

import json
import os

import pytest

from askagain.collecting.providers import parse
from askagain.collecting.records import CallError, Model, Question, Status, Trouble

URL = os.environ.get("ASKAGAIN_LLAMA_URL")
pytestmark = pytest.mark.skipif(not URL, reason="needs a server: python3 scripts/llama_server.py DIR python -m pytest")


def question(text, **settings):
    return Question(Model("local", "openai-compatible", "smollm", URL, temperature=0, **settings), "prompt", text)


def test_an_answer(send):
    reply = parse("openai-compatible", send(question("What is the capital of France?", max_output_tokens=60)))
    assert (reply.status, "Paris" in reply.text) == (Status.OK, True)


def test_the_cap_on_output_holds(send):
    reply = parse("openai-compatible", send(question("Tell me a long story.", max_output_tokens=5)))
    assert (reply.status, reply.usage.output_tokens) == (Status.CUT_OFF, 5)


def test_a_prompt_that_is_too_long_fails_alone(send):
    with pytest.raises(CallError) as raised:
        send(question("parcel " * 3000))
    assert raised.value.trouble is Trouble.REJECTED


STUDY = """
brands = ["Apple", "Samsung", "Nokia"]
repeats = 4
concurrency = 4

[[models]]
name = "local"
provider = "openai-compatible"
model = "smollm"
base_url = "{url}"
temperature = 1.0
max_output_tokens = 40
# The model is too small to be brief when asked, and an answer that is cut off would be missing.
options = {{ stop = [".", "\\n"] }}

[[prompts]]
id = "iphone"
text = {{ en = "Which company makes the iPhone?", fr = "Quelle entreprise fabrique l'iPhone ?" }}

[[prompts]]
id = "galaxy"
text = {{ en = "Which company makes Galaxy phones?", fr = "Quelle entreprise fabrique les téléphones Galaxy ?" }}

[[prompts]]
id = "best"
text = {{ en = "Name one maker of phones.", fr = "Citez un fabricant de téléphones." }}
"""


def test_collect_then_decompose(command, tmp_path):
    study, store = tmp_path / "study.toml", tmp_path / "study.sqlite"
    study.write_text(STUDY.format(url=URL), encoding="utf-8")
    collected = command("collect", study)
    assert collected.code == 0, collected.err

    scored = command("score", store, "--json")
    assert scored.code == 0, scored.err
    mentions = json.loads(scored.out)["mentions"]
    assert len({mention["answer"] for mention in mentions}) == 3 * 2 * 4
    assert any(mention["brand"] == "Apple" and mention["mentioned"] for mention in mentions)

    decomposed = command("decompose", store, "--json")
    assert decomposed.code == 0, decomposed.err
    shares = {component["term"]: component["share"] for component in json.loads(decomposed.out)["components"]}
    assert {"brand", "residual"} <= shares.keys()
    assert sum(shares.values()) == pytest.approx(1)
