import asyncio
import json
import sys
import tomllib
from collections import Counter
from dataclasses import FrozenInstanceError
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import askagain
from askagain import AskAgainError
from askagain.collecting.providers import check, open_provider
from askagain.collecting.records import Call, Price
from askagain.collecting.study import read_study
from askagain.scoring.brands import read_brands

PAPER = Path(__file__).resolve().parents[2] / "examples" / "paper-study.toml"
SMALLEST = """\
brands = ["Acme", "Globex"]
repeats = 2
concurrency = 8

[[models]]
name = "local"
provider = "openai-compatible"
model = "some-model"
base_url = "http://127.0.0.1:8080/v1"

[[prompts]]
id = "best"
text = { en = "Which parcel carrier is best?", pl = "Który przewoźnik jest najlepszy?" }
"""
SECRET = "sk-test-" + "Ab1" * 10


def study(model=None, prompt=None, **keys):
    document = tomllib.loads(SMALLEST)
    document["models"][0] |= model or {}
    document["prompts"][0] |= prompt or {}
    return document | keys


def message(document):
    with pytest.raises(AskAgainError) as raised:
        read_study(document)
    return str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_smallest_file(tmp_path, encoding):
    (path := tmp_path / "study.toml").write_text(SMALLEST, encoding=encoding)
    read = read_study(path)
    assert (read.path, read.calls, read.concurrency, read.cap, read.judge) == (path, 4, 8, None, None)
    assert [(q.language, q.text, q.brand, q.search, q.repeats) for q in read.questions()] == [
        ("en", "Which parcel carrier is best?", None, False, 2),
        ("pl", "Który przewoźnik jest najlepszy?", None, False, 2),
    ]
    assert read_study(read) is read
    with pytest.raises(FrozenInstanceError):
        read.cap = 1


def test_the_papers_design():
    paper = read_study(PAPER)
    assert paper.calls == 12_960
    assert Counter(question.repeats for question in paper.questions()) == {1: 5_760, 5: 1_440}
    assert {(q.model.provider, q.search, q.model.temperature) for q in paper.questions()} == {
        ("openai", False, 0.3),
        ("gemini", False, 0.3),
        ("perplexity", True, 0.3),
    }
    assert len({question.text for question in paper.questions()}) == 20 * 8 * 15
    for question in {question.model.name: question for question in paper.questions()}.values():
        check(question)


def test_other_braces_are_plain_text():
    read = read_study(study(prompt={"text": 'Rate {brand} as {"brand": 1, "n": {n}} {} {0} {'}))
    assert [q.text for q in read.questions()] == [
        f'Rate {name} as {{"brand": 1, "n": {{n}}}} {{}} {{0}} {{' for name in ("Acme", "Globex")
    ]


def test_the_nearest_setting_wins():
    models = [
        {"provider": "openai", "model": "a"},
        {"provider": "xai", "model": "b", "search": False, "temperature": 0, "country": "de", "price": {"call": 1}},
        {"provider": "xai", "model": "c", "search": True, "temperature": False, "country": False},
    ]
    prompts = [
        {"id": "x", "text": "x"},
        {"id": "y", "text": "y", "category": "c"},
        {"id": "z", "text": "z", "category": "c", "repeats": 7},
    ]
    shared = {"search": "both", "temperature": 0.3, "country": "PL", "categories": {"c": {"repeats": 5}}}
    read = read_study(study(models=models, prompts=prompts, judge={"provider": "openai", "model": "j"}, **shared))
    assert {(q.model.name, q.search, q.model.temperature, q.country, q.model.price) for q in read.questions()} == {
        ("a", False, 0.3, None, None),
        ("a", True, 0.3, "PL", None),
        ("b", False, 0, "DE", Price(call=1)),
        ("c", True, None, None, None),
    }
    assert {q.prompt_id: q.repeats for q in read.questions()} == {"x": 2, "y": 5, "z": 7}
    assert (read.judge.model, read.judge.temperature) == ("j", None)


def test_languages_choose_among_translations():
    assert [q.language for q in read_study(study(languages=["pl"])).questions()] == ["pl"]
    document = study()
    document["prompts"].append({"id": "local", "text": "Kto?", "languages": ["pl"]})
    assert [q.language for q in read_study(document).questions()] == ["en", "pl", "pl"]


@pytest.mark.parametrize(
    ("document", "words"),
    [
        (study(model={"temprature": 1}), ["models[1].temprature", "Did you mean 'temperature'"]),
        (study(model={"provider": "Open AI"}), ["models[1].provider", "Did you mean 'openai'"]),
        (study(model={"price": {"inptu": 1}}), ["models[1].price.inptu", "Did you mean 'input'"]),
        (study(model={"price": {"call": -1}}), ["models[1].price.call"]),
        (study(model={"base_url": "localhost:8080"}), ["models[1].base_url", "http://"]),
        (study(model={"function": "a.py:b"}), ["models[1].function", "python"]),
        (study(model={"search": True}), ["models[1].search", "no search"]),
        (study(search="both"), ["models[1].search", "whole study"]),
        (study(search="yes"), ["search", "both"]),
        (study(models=[{"provider": "openai"}]), ["models[1].model is missing"]),
        (study(models=[{"provider": "python", "function": "ask.py"}]), ["models[1].function", "file.py:name"]),
        (study(models=[{"provider": "simulated"}] * 2), ["models[2].name is the same as models[1].name"]),
        (study(models=[{"provider": "simulated", "options": {"sed": 1}}]), ["models[1].options.sed", "'seed'"]),
        (study(models={"provider": "simulated"}), ["[[models]]"]),
        (study(prompts=[{"id": "a", "text": "x"}, {"id": "A", "text": "y"}]), ["prompts[2].id is the same as"]),
        (study(prompt={"cap": 5}), ["prompts[1].cap", "above the first [table]"]),
        (study(prompt={"text": " "}), ["prompts[1].text", "empty"]),
        (study(prompt={"text": {"en": "Is {brand} good?", "pl": "Dobre?"}}), ["prompts[1].text.pl has no {brand}"]),
        *(
            (study(prompt={"text": f"Is {slip} good?"}), [f"prompts[1].text has {slip}", "Did you mean {brand}"])
            for slip in ("{Brand}", "{ brand }", "{brnad}", "{{brand}}", "{brand_name}", "[Brand]", "${brand}")
        ),
        (study(languages=["en", "de"]), ["prompts[1].text has no translation for de"]),
        (study(languages=["en", "en"]), ["languages[2] is the same as languages[1]"]),
        (
            study(prompt={"category": "stability"}, categories={"stabilty": {"repeats": 5}}),
            ["categories.stabilty", "'stability'"],
        ),
        (study(brands=["Acme", "acme"]), ["brands", "twice"]),
        (study(country="PL"), ["country", "search = true"]),
        (study(repeats=0), ["repeats", "1"]),
        (study(repeats=True), ["repeats", "whole number"]),
        (study(cap=float("nan")), ["cap", "finite"]),
        (study(country="Poland"), ["country", "two-letter"]),
        (study(judge={"provider": "openai", "modle": "x"}), ["judge.modle", "Did you mean 'model'"]),
        (
            study(repeats=100_000, brands=[f"B{n}" for n in range(1001)], prompt={"text": "{brand}?"}),
            ["100,100,000 calls"],
        ),
    ],
)
def test_a_mistake_is_named_by_key(document, words):
    text = message(document)
    assert [word for word in words if word not in text] == []


def test_all_mistakes_come_at_once():
    document = study(model={"timeout": "1", "search": True, "nmae": "x"}, prompt={"text": "{Brand}?"}, repeat=2)
    keys = [line.split()[0] for line in message(document).splitlines()[1:]]
    assert sorted(keys) == ["models[1].nmae", "models[1].search", "models[1].timeout", "prompts[1].text", "repeat"]


@pytest.mark.parametrize(
    ("model", "key", "secret"),
    [
        ({"api_key": "hunter2"}, "api_key", "hunter2"),
        ({"api_key_env": SECRET}, "api_key_env", SECRET),
        ({"api_key_env": "sk-secret"}, "api_key_env", "secret"),
        ({"api_key_env": "gsk_secret0123456789abcdefgh"}, "api_key_env", "secret"),
        ({"api_key_env": "a1" * 16}, "api_key_env", "a1a1"),
        ({"base_url": "http://me:hunter2@127.0.0.1/v1"}, "base_url", "hunter2"),
        ({"base_url": "http://127.0.0.1/v1?api-key=hunter2"}, "base_url", "hunter2"),
        ({"options": {"headers": {"Authorization": "hunter2"}}}, "options.headers.Authorization", "hunter2"),
        ({"options": {"headers": {"x-goog-api-key": "hunter2"}}}, "options.headers.x-goog-api-key", "hunter2"),
        ({"options": {"anything": [SECRET]}}, "options.anything[1]", SECRET),
        ({"options": {SECRET: 1}}, "options.[hidden]", SECRET),
        ({SECRET: 1}, "[hidden]", SECRET),
    ],
)
def test_a_key_in_the_file_is_refused_and_not_echoed(model, key, secret):
    text = message(study(model=model))
    assert f"models[1].{key} " in text
    assert secret not in text


def test_what_only_resembles_a_key_is_kept():
    options = {"max_tokens": 5, "prompt_cache_key": "a", "eos_token": "</s>"}
    model = {"options": options, "model": "xai-org/grok-2-long-name-of-a-model", "api_key_env": "MY_KEY"}
    assert read_study(study(model=model)).models[0].options == options


def test_a_function_is_imported_on_its_first_call_and_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    log = tmp_path / "imports"
    (tmp_path / "neighbour_of_ask.py").write_text("WORD = 'said '")
    (tmp_path / "ask.py").write_text(
        f"from neighbour_of_ask import WORD\nwith open({str(log)!r}, 'a') as f: f.write('x')\n"
        "def answer(text): return WORD + text"
    )
    names = ("ask.py:answer", "ask.py:absent", "no_such_module:f")
    models = "".join(f'[[models]]\nprovider = "python"\nfunction = "{name}"\n' for name in names)
    (tmp_path / "s.toml").write_text(f'brands = ["Acme"]\n{models}[[prompts]]\nid = "a"\ntext = "a"')
    read = read_study(tmp_path / "s.toml")
    assert read.snapshot()["models"][0]["function"] == "ask.py:answer"
    assert not log.exists()
    assert [read.models[0].function(text) for text in "ab"] == ["said a", "said b"]
    for model in read.models[1:]:
        with pytest.raises(AskAgainError, match=model.name):
            model.function("a")
    assert b"said a" in asyncio.run(open_provider(read.models[0]).send(Call(next(read.questions()), 1, "batch")))
    assert log.read_text() == "x"


def test_a_mapping_may_hold_the_function_itself():
    read = read_study(study(models=[{"provider": "python", "function": str.upper}]))
    assert read.models[0].function("a") == "A"
    assert json.loads(json.dumps(read.snapshot()))["models"][0]["name"] == "upper"


@pytest.mark.parametrize(("content", "words"), [(None, "askagain init"), (b"a = ", "TOML"), (b"\xe9", "UTF-8")])
def test_an_unreadable_file(tmp_path, content, words):
    if content:
        (tmp_path / "s.toml").write_bytes(content)
    assert words in message(tmp_path / "s.toml")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from([True, False, "both"]), min_size=1, max_size=3),
    st.lists(st.tuples(st.booleans(), st.integers(1, 4)), min_size=1, max_size=4),
    st.integers(1, 3),
    st.integers(1, 3),
)
def test_calls_are_the_crossed_design_and_survive_a_snapshot(searches, prompts, brands, languages):
    read = read_study(
        {
            "brands": [{"name": f"B{n}", "aliases": (f"Alias{n}",)} for n in range(brands)],
            "models": [{"name": f"m{n}", "provider": "simulated", "search": s} for n, s in enumerate(searches)],
            "prompts": [
                {"id": f"p{n}", "repeats": repeats, "text": dict.fromkeys("abc"[:languages], "{brand}" * own + "?")}
                for n, (own, repeats) in enumerate(prompts)
            ],
        }
    )
    questions = list(read.questions())
    expected = (len(searches) + searches.count("both")) * languages * sum(r * brands**own for own, r in prompts)
    assert read.calls == sum(q.repeats for q in questions) == expected
    assert len({(q.model.name, q.search, q.prompt_id, q.language, q.brand) for q in questions}) == len(questions)
    snapshot = json.loads(json.dumps(read.snapshot()))
    assert read_brands(snapshot["brands"]) == read.brands
    assert list(read_study(snapshot).questions()) == questions


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "en", "shift", ""]), inner),
    max_leaves=4,
)
KEYS = "brands models prompts categories judge languages search provider options price function text id base_url"


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.sampled_from(["study", "model", "prompt"]), st.sampled_from(KEYS.split()), VALUES)
def test_any_value_anywhere_is_a_study_or_a_message(place, key, value):
    document = study(models=[{"provider": "simulated"}])
    {"study": document, "model": document["models"][0], "prompt": document["prompts"][0]}[place][key] = value
    try:
        read = read_study(document)
    except AskAgainError as error:
        assert key in str(error) or key == "provider" or "translation" in str(error)  # noqa: PT017
    else:
        assert json.dumps(read.snapshot(), allow_nan=False)


def test_init_writes_an_offline_study_and_replaces_nothing(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("init").code == 0
    assert {model.provider for model in read_study("study.toml").models} == {"simulated"}
    Path("study.toml").write_text("mine")
    again = command("init")
    assert (again.code, "exists" in again.err, Path("study.toml").read_text()) == (2, True, "mine")
    assert command("init", "study.toml/inner.toml").code == command("init", "study.csv").code == 2


def test_the_templates_comments_are_a_study_too(tmp_path):
    lines = askagain.init(tmp_path / "new" / "s.toml").read_text(encoding="utf-8").splitlines()
    is_setting = [line.startswith("# [") or (line.startswith("# ") and line.split()[2:3] == ["="]) for line in lines]
    text = "\n".join(line[2:] if setting else line for line, setting in zip(lines, is_setting, strict=True))
    assert len({model.provider for model in read_study(tomllib.loads(text)).models}) == 9
