"""What each provider is sent, as its server sees it."""

import asyncio
import json
import logging
import subprocess
import sys
import threading
import traceback

import pytest

from askagain.collecting.providers import check, open_provider
from askagain.collecting.records import Call, CallError, Trouble

PROMPT = "Który przewoźnik?"
MESSAGES = [{"role": "user", "content": PROMPT}]
POLAND = {"type": "approximate", "country": "PL"}
RESPONSES = {"model": "m", "input": PROMPT, "max_output_tokens": 300, "store": False}
CHAT = {"model": "m", "messages": MESSAGES, "max_tokens": 300}
PLAIN = {
    "openai": ("/v1/responses", RESPONSES),
    "xai": ("/v1/responses", RESPONSES),
    "perplexity": ("/v1/responses", RESPONSES),
    "anthropic": ("/v1/messages", CHAT),
    "openrouter": ("/v1/chat/completions", CHAT | {"provider": {"allow_fallbacks": False}}),
    "openai-compatible": ("/v1/chat/completions", CHAT),
    "gemini": (
        "/v1beta/models/m:generateContent",
        {"contents": [{"role": "user", "parts": [{"text": PROMPT}]}], "generationConfig": {"maxOutputTokens": 300}},
    ),
}
HOSTED = [name for name in PLAIN if name != "openai-compatible"]


@pytest.mark.parametrize("provider", PLAIN)
def test_a_plain_request_has_a_cap_and_no_temperature_or_tool(server, provider):
    server.replies({}).ask(provider, max_output_tokens=300)
    [request] = server.requests
    assert (request.path, request.body) == PLAIN[provider]


@pytest.mark.parametrize(
    ("provider", "settings", "added"),
    [
        (
            "openai",
            {"country": "pl"},
            {
                "tools": [{"type": "web_search", "user_location": POLAND}],
                "max_tool_calls": 3,
                "include": ["web_search_call.action.sources"],
            },
        ),
        ("openai", {}, {"tools": [{"type": "web_search", "user_location": {"type": "approximate"}}]}),
        (
            "anthropic",
            {"country": "PL"},
            {"tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": 3, "user_location": POLAND}]},
        ),
        ("gemini", {"options": {"accept_grounding_terms": True}}, {"tools": [{"googleSearch": {}}]}),
        ("xai", {}, {"tools": [{"type": "web_search"}], "max_turns": 3}),
        (
            "perplexity",
            {"country": "PL"},
            {
                "tools": [{"type": "web_search", "user_location": {"country": "PL"}}],
                "tool_choice": "required",
                "max_steps": 3,
            },
        ),
        (
            "openrouter",
            {"country": "PL", "model": "anthropic/m"},
            {
                "tools": [
                    {
                        "type": "openrouter:web_search",
                        "parameters": {"engine": "native", "max_uses": 3, "user_location": POLAND},
                    }
                ]
            },
        ),
    ],
)
def test_search(server, send, provider, settings, added):
    question = server.replies({}).question(provider, search=True, max_searches=3, **settings)
    check(question)
    send(question)
    body = server.requests[0].body
    assert {name: body[name] for name in added} == added
    assert "grounding" not in json.dumps(body).lower()


@pytest.mark.parametrize("provider", PLAIN)
def test_the_recorded_parameters_are_those_sent(server, send, provider):
    question = server.replies({}).question(provider, temperature=0.0, options={"metadata": {"team_name": "a"}})
    send(question)
    sent = {"model": "m"} | server.requests[0].body
    assert sent.get("generationConfig", sent)["temperature"] == 0
    assert sent["metadata"] == {"team_name": "a"}
    without_prompt = {name: value for name, value in sent.items() if name not in ("input", "messages", "contents")}
    assert open_provider(question.model, []).parameters(question) == without_prompt


def test_options_are_merged_beside_the_caps(server):
    server.replies({}).ask("gemini", max_output_tokens=9, options={"generationConfig": {"topK": 3}})
    server.ask("openrouter", options={"provider": {"order": ["azure"]}})
    gemini, openrouter = (request.body for request in server.requests)
    assert gemini["generationConfig"] == {"maxOutputTokens": 9, "topK": 3}
    assert openrouter["provider"] == {"order": ["azure"], "allow_fallbacks": False, "require_parameters": True}


@pytest.mark.parametrize("provider", PLAIN)
def test_a_server_gets_its_own_key_and_nothing_else_from_the_environment(server, monkeypatch, provider):
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY", "ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY"):
        monkeypatch.setenv(name, "ambient")
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: ambient\nauthorization: Bearer ambient\nx-api-key: ambient")
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "HTTP_PROXY"):
        monkeypatch.setenv(name, f"{server.url}/ambient")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    server.replies({}).ask(provider)
    [request] = server.requests
    assert request.path == PLAIN[provider][0]
    assert "ambient" not in str(request.headers)
    key = f"made-up/{provider}-key"
    expected = {"anthropic": {"x-api-key": key}, "gemini": {"x-goog-api-key": key}, "openai-compatible": {}}
    credentials = {name: value for name, value in request.headers.items() if "key" in name or name == "authorization"}
    assert credentials == expected.get(provider, {"authorization": f"Bearer {key}"})


def test_a_named_key(server, monkeypatch):
    monkeypatch.setenv("MINE", "another-key\n")
    server.replies({}).ask("openai-compatible", api_key_env="MINE")
    assert server.requests[0].headers["authorization"] == "Bearer another-key"


@pytest.mark.parametrize("provider", HOSTED)
def test_an_echoed_key_goes_no_further(server, caplog, provider):
    caplog.set_level(logging.DEBUG)
    key = f"made-up/{provider}-key"
    echo = f"{key} {key.replace('/', '%2F')} " + key.replace("/", "\\/")
    server.replies(f'{{"text": "{echo}"}}'.encode()).replies(f'{{"error": {{"message": "{echo}"}}}}'.encode(), 401)
    assert server.ask(provider) == b'{"text": "[key] [key] [key]"}'
    with pytest.raises(CallError, match=r"401: \[key\] \[key\] \[key\]") as raised:
        server.ask(provider)
    assert raised.value.__context__ is None
    assert f"{provider}-key" not in caplog.text + "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini"])
def test_a_redirect_is_not_followed(server, provider):
    with pytest.raises(CallError) as raised:
        server.replies(b"", 307, {"location": f"{server.url}/elsewhere"}).ask(provider)
    assert (raised.value.trouble, len(server.requests)) == (Trouble.SETUP, 1)


def test_more_calls_at_once_than_a_default_pool_holds(server):
    all_arrived = threading.Barrier(120, timeout=20)
    question = server.replies(lambda: {"place": all_arrived.wait()}).question("openai-compatible")

    async def together():
        provider = open_provider(question.model, [])
        try:
            return await asyncio.gather(*(provider.send(Call(question, n, "batch")) for n in range(120)))
        finally:
            await provider.close()

    assert len(set(asyncio.run(together()))) == 120


def test_a_dry_run_needs_no_key_and_loads_no_sdk(server):
    script = f"""
import sys
from askagain.collecting import providers, records
for name in {list(PLAIN)}:
    question = records.Question(records.Model("mine", name, "m", "{server.url}"), "best", "Who?")
    providers.check(question)
    providers.open_provider(question.model, []).parameters(question)
print(*{{"openai", "anthropic", "google.genai", "httpx2", "genai_prices"}} & set(sys.modules))
"""
    without_keys = "import os\nfor name in list(os.environ):\n if name.endswith('_API_KEY'): del os.environ[name]"
    run = subprocess.run([sys.executable, "-c", without_keys + script], capture_output=True, text=True)
    assert (run.returncode, run.stdout.strip(), server.requests) == (0, "", []), run.stderr
