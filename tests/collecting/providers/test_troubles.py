"""Errors, in the shapes that the providers document, through the real SDKs."""

import socket
import time
from email.utils import formatdate

import pytest

from askagain.collecting.providers import parse
from askagain.collecting.records import CallError, Model, Question, Status, Trouble

SDKS = ["openai", "anthropic", "gemini"]
BUSY, PASSING, NO_CREDIT, SETUP, REJECTED, INVALID = Trouble
CHECK_BILLING = "You exceeded your current quota, please check your plan and billing details."


def error(message="No.", **fields):
    return {"error": {"message": message, **fields}}


def gemini_quota(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"@type": "google.rpc.RetryInfo", "retryDelay": "34.5s"}]
    return error(CHECK_BILLING, code=429, status="RESOURCE_EXHAUSTED", details=details)


def failure(server, provider, **settings):
    with pytest.raises(CallError) as raised:
        server.ask(provider, **settings)
    assert len(server.requests) == 1, "the SDK retried"
    return raised.value


@pytest.mark.parametrize(
    ("provider", "status", "body", "trouble"),
    [
        ("openai", 429, error("Add a payment method at /account/billing.", code="rate_limit_exceeded"), BUSY),
        ("openai", 429, error(CHECK_BILLING, type="insufficient_quota"), NO_CREDIT),
        ("openai", 400, error(code="billing_hard_limit_reached"), NO_CREDIT),
        ("openai", 429, error(code="project_spend_limit_exceeded"), NO_CREDIT),
        ("openai", 401, error(code="invalid_api_key"), SETUP),
        ("openai", 404, error(code="model_not_found"), SETUP),
        ("openai", 400, error("Unsupported parameter: 'temperature'"), SETUP),
        ("openai", 400, error("Bad request."), INVALID),
        ("openai", 400, error(code="invalid_prompt"), REJECTED),
        ("openai", 400, error(code="context_length_exceeded"), REJECTED),
        ("openai", 500, error(), PASSING),
        ("openai", 200, {"status": "failed", **error(code="server_error")}, PASSING),
        ("openai", 200, {"status": "failed", **error(code="rate_limit_exceeded")}, BUSY),
        ("anthropic", 529, error(type="overloaded_error"), BUSY),
        ("anthropic", 429, error(type="rate_limit_error"), BUSY),
        ("anthropic", 402, error(), NO_CREDIT),
        ("anthropic", 400, error("Your credit balance is too low to access the Anthropic API."), NO_CREDIT),
        ("anthropic", 400, error("You have reached your specified API usage limits."), NO_CREDIT),
        ("anthropic", 429, error(details={"error_code": "enforced_spend_limit_reached"}), NO_CREDIT),
        ("anthropic", 413, error(type="request_too_large"), REJECTED),
        ("gemini", 429, gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"), BUSY),
        ("gemini", 429, gemini_quota("GenerateRequestsPerDayPerProjectPerModel"), NO_CREDIT),
        ("gemini", 400, error("API key not valid.", status="INVALID_ARGUMENT"), SETUP),
        ("gemini", 503, error(status="UNAVAILABLE"), BUSY),
        ("gemini", 502, b"<html>Bad gateway</html>", PASSING),
        ("perplexity", 401, error(CHECK_BILLING), NO_CREDIT),
        ("perplexity", 401, error("Invalid API key provided."), SETUP),
        ("perplexity", 200, {"status": "failed", "output": []}, PASSING),
        ("xai", 429, {"error": "Your team has used all available credits or reached its spending limit."}, NO_CREDIT),
        ("xai", 429, {"error": "Too many requests."}, BUSY),
        ("openrouter", 402, error(code=402), NO_CREDIT),
        ("openrouter", 403, error("Your input was flagged by moderation.", code=403), REJECTED),
        ("openrouter", 200, error(code=402), NO_CREDIT),
        ("openrouter", 200, error(code=429), BUSY),
        ("openrouter", 200, {"choices": [{"finish_reason": "error", **error(code=502)}]}, PASSING),
        ("openai-compatible", 503, error("Loading model"), BUSY),
        ("openai-compatible", 404, b"Not found", SETUP),
    ],
)
def test_trouble(server, provider, status, body, trouble):
    assert failure(server.replies(body, status), provider).trouble is trouble


@pytest.mark.parametrize("provider", SDKS)
@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after-ms": "1500", "Retry-After": "9"}, 1.5),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        ({"retry-after-ms": "nan", "Retry-After": "soon"}, None),
    ],
)
def test_wait(server, provider, headers, wait):
    busy = failure(server.replies(error(), 429, headers), provider)
    assert (busy.wait, busy.billed) == (wait, False)


def test_wait_until_a_date(server):
    server.replies(error(), 429, {"Retry-After": formatdate(time.time() + 600, usegmt=True)})
    assert 570 < failure(server, "openai").wait <= 600


def test_gemini_puts_its_wait_in_the_body(server):
    assert failure(server.replies(gemini_quota("PerMinute"), 429), "gemini").wait == 34.5


def test_a_final_error_inside_a_200_is_stored(server):
    reply = parse("openrouter", server.replies(error("Flagged by moderation", code=403)).ask("openrouter"))
    assert (reply.status, reply.detail) == (Status.ERROR, "Flagged by moderation")


@pytest.mark.parametrize("provider", SDKS)
def test_broken_json_is_returned_as_it_came(server, provider):
    assert server.replies(b'{"output": [').ask(provider) == b'{"output": ['


@pytest.mark.parametrize("provider", SDKS)
@pytest.mark.parametrize("fault", ["time-out", "lost connection"])
def test_a_call_that_reached_the_server_may_have_been_billed(server, provider, fault):
    lost = failure(server.hangs() if fault == "time-out" else server.replies(None), provider, timeout=0.5)
    assert (lost.trouble, lost.billed) == (PASSING, True)


@pytest.mark.parametrize("provider", SDKS)
def test_a_refused_connection_cost_nothing(send, provider):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        model = Model("mine", provider, "m", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(CallError, match="Could not connect") as raised:
            send(Question(model, "best", "Who?"))
    assert (raised.value.trouble, raised.value.billed) == (PASSING, False)
