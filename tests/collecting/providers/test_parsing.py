"""Replies that the recordings lack, written from the SDKs' types."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from askagain.collecting.providers import parse
from askagain.collecting.records import Status, Usage
from askagain.collecting.study_schema import PROVIDERS

A, B, WIKI = "https://a.example/", "https://b.example/", "https://wiki.example/Acme_(company)"


def parsed(provider, document):
    return parse(provider, json.dumps(document).encode())


def said(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text, **fields}]}


def chat(content, reason="stop", **fields):
    return {"choices": [{"message": {"content": content, **fields}, "finish_reason": reason}]}


def candidate(reason, *parts):
    return {"candidates": [{"content": {"parts": parts}, "finishReason": reason}]}


def incomplete(reason):
    return {"status": "incomplete", "incomplete_details": {"reason": reason}, "output": []}


@pytest.mark.parametrize(
    ("provider", "document", "status", "text"),
    [
        ("openai", {"output": [said("Looking.") | {"phase": "commentary"}, said("Acme")]}, "ok", "Acme"),
        ("openai", {"output": [{"type": "reasoning"}]}, "empty", ""),
        ("openai", incomplete("max_output_tokens"), "cut off", ""),
        ("openai", incomplete("content_filter"), "refused", ""),
        ("openai", {"output": [{"type": "message", "content": [{"type": "refusal", "refusal": "No"}]}]}, "refused", ""),
        ("perplexity", {"status": "failed", "output": [said("Ac")]}, "error", "Ac"),
        ("anthropic", {"content": [], "stop_reason": "refusal"}, "refused", ""),
        ("anthropic", {"content": [{"type": "text", "text": "Ac"}], "stop_reason": "max_tokens"}, "cut off", "Ac"),
        ("gemini", candidate("STOP", {"text": "Globex?", "thought": True}, {"text": "Acme"}), "ok", "Acme"),
        ("gemini", candidate("MAX_TOKENS"), "cut off", ""),
        ("gemini", candidate("SAFETY"), "refused", ""),
        ("gemini", {"promptFeedback": {"blockReason": "OTHER"}}, "refused", ""),
        ("openai-compatible", chat("Ac", "length"), "cut off", "Ac"),
        ("openai-compatible", chat(None), "empty", ""),
        ("openai-compatible", chat(None, refusal="No"), "refused", ""),
        ("openai-compatible", chat("<think>Globex?</think>\nAcme"), "ok", "Acme"),
        ("openai-compatible", chat("Globex?\n</think>\n\nAcme"), "ok", "Acme"),
        ("openai-compatible", chat("Acme writes <think> and </think>."), "ok", "Acme writes <think> and </think>."),
        ("openai-compatible", chat([{"type": "thinking"}, {"type": "text", "text": "Acme"}]), "ok", "Acme"),
        ("openai-compatible", chat("Acme \ud83d"), "ok", "Acme ?"),
    ],
)
def test_status_and_text(provider, document, status, text):
    reply = parsed(provider, document)
    assert (reply.status, reply.text) == (status, text)
    assert bool(reply.detail) == (status != "ok")


def test_perplexity_cites_by_id():
    results = {"type": "search_results", "results": [{"id": 7, "url": A}, {"id": 1, "url": B}]}
    usage = {
        "input_tokens": 5,
        "output_tokens": 6,
        "cost": {"total_cost": 0.02},
        "tool_calls_details": {"search_web": {"invocation": 2}},
    }
    reply = parsed("perplexity", {"output": [results, said("Acme[1], since [2020].")], "usage": usage})
    assert (reply.cited, reply.retrieved, reply.usage) == ((B,), (A,), Usage(5, 6, 2, 0.02))


def test_xai_cites_inline_and_counts_in_ticks():
    annotations = [{"type": "url_citation", "url": url} for url in (A, WIKI)]
    output = [said(f"Acme ([[1]]({WIKI})).", annotations=annotations)]
    reply = parsed("xai", {"output": output, "usage": {"cost_in_usd_ticks": 200_000_000}})
    assert (reply.cited, reply.retrieved, reply.usage.cost) == ((WIKI,), (A,), 0.02)


def test_openrouter_adds_what_the_users_own_key_paid():
    usage = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": 5}}
    assert parsed("openrouter", chat("Acme") | {"usage": usage}).usage.cost == 5.25


def test_a_failed_search_leaves_the_answer():
    search = {"type": "web_search_tool_result", "content": {"error_code": "max_uses_exceeded"}}
    reply = parsed("anthropic", {"content": [search, {"type": "text", "text": "Acme"}], "stop_reason": "end_turn"})
    assert (reply.status, reply.retrieved) == (Status.OK, ())


@pytest.mark.parametrize("provider", PROVIDERS)
def test_broken_replies(provider):
    for raw in (b"", b'{"a": ', b"\xff\xfe\xfd", b"null", b"[1]", b"[" * 100_000):
        reply = parse(provider, raw)
        assert (reply.status, bool(reply.detail)) == (Status.ERROR, True)


FIELDS = st.sampled_from(["output", "choices", "message", "content", "text", "type", "usage", "candidates", "error"])
ANYTHING = st.recursive(
    st.none() | st.floats() | FIELDS, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(FIELDS, inner)
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(ANYTHING)
def test_parsing_never_raises(document):
    assert all(isinstance(parsed(provider, document).text, str) for provider in PROVIDERS)
