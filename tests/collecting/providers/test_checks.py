"""Nothing here is sent."""

import datetime

import pytest

from askagain.collecting.providers import check, check_key
from askagain.collecting.records import Model, Question
from askagain.errors import AskAgainError

LOCAL = "http://127.0.0.1:8080/v1"
GROUNDED = {"search": True, "options": {"accept_grounding_terms": True}}


def question(provider, search=False, country=None, model="m", base_url=LOCAL, **settings):
    return Question(
        Model("mine", provider, model, base_url, **settings), "best", "Who?", search=search, country=country
    )


@pytest.mark.parametrize(
    ("provider", "settings", "words"),
    [
        ("openai-compatible", {"options": {"n_predict": -1}}, "cap on output"),
        ("openai-compatible", {"options": {"n": 2}}, "cap on output"),
        ("openai-compatible", {"options": {"stream": True}}, "form of the reply"),
        ("openai", {"country": "PL"}, "would be dropped"),
        ("openai", {"options": {"max_tool_calls": 99}}, "cap on searches"),
        ("openai", {"options": {"temperature": 1}}, "Set temperature"),
        ("openai", {"options": {"user": datetime.date(2026, 1, 1)}}, "JSON"),
        ("openai", GROUNDED, "only for the provider gemini"),
        ("anthropic", {"options": {"tools": []}}, "cap on searches"),
        ("gemini", {"search": True}, "terms"),
        ("gemini", GROUNDED | {"country": "PL"}, "takes no country"),
        ("gemini", {"model": "gemini-3.5-flash", "temperature": 0}, "ignores a temperature"),
        ("gemini", {"options": {"generationConfig": {"max_output_tokens": 9}}}, "cap on output"),
        ("gemini", {"options": {"generation_config": {"topK": 9}}}, "table named generationConfig"),
        ("xai", {"search": True, "country": "PL"}, "takes no country"),
        ("openrouter", {"model": "openai/m:online"}, "without a cap"),
        ("openrouter", {"model": "perplexity/sonar"}, "always searches"),
        ("python", {}, "needs a function"),
        ("python", {"function": lambda prompt, region: ""}, "can require nothing else"),
        ("python", {"function": lambda prompt: "", "search": True}, "no parameter search"),
        ("python", {"function": lambda prompt: "", "country": "PL"}, "no parameter country"),
        ("python", {"function": lambda prompt: "", "temperature": 0}, "no temperature"),
    ],
)
def test_refused(provider, settings, words):
    with pytest.raises(AskAgainError, match=words):
        check(question(provider, **settings))


def test_only_later_flash_models_ignore_a_temperature():
    check(question("gemini", model="gemini-2.5-flash", temperature=0))
    check(question("gemini", model="gemini-3.5-pro", temperature=0))


def test_a_missing_key_is_named(monkeypatch):
    monkeypatch.setenv("XAI_API_KEY", " ")
    with pytest.raises(AskAgainError, match="XAI_API_KEY"):
        check_key(question("xai").model)
    with pytest.raises(AskAgainError, match="NOT_SET_ANYWHERE"):
        check_key(question("openai-compatible", api_key_env="NOT_SET_ANYWHERE").model)


@pytest.mark.parametrize("url", ["https://gateway.invalid/v1", "http://localhost.invalid/v1"])
def test_a_usual_key_goes_to_another_server_only_when_named(url):
    with pytest.raises(AskAgainError, match="api_key_env"):
        check_key(question("openai", base_url=url).model)
    check_key(question("openai", base_url=url, api_key_env="OPENAI_API_KEY").model)


def test_a_mistaken_key_is_not_repeated(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret\nsecret")
    with pytest.raises(AskAgainError) as raised:
        check_key(question("openai").model)
    assert "secret" not in str(raised.value)
