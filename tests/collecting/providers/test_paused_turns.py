import pytest

from askagain.collecting.providers import costs, parse
from askagain.collecting.records import Model, Price, Status, Usage


def message(text, stop_reason, searches=1):
    usage = {"input_tokens": 100, "output_tokens": 10, "server_tool_use": {"web_search_requests": searches}}
    return {"content": [{"type": "text", "text": text}], "stop_reason": stop_reason, "usage": usage}


def reply_of(server, **settings):
    return parse("anthropic", server.ask("anthropic", search=True, **settings))


def test_rounds_are_joined_and_share_the_caps(server):
    server.replies(message("Ac", "pause_turn", searches=2)).replies(message("me", "end_turn"))
    reply = reply_of(server, max_output_tokens=50, max_searches=5)
    assert (reply.status, reply.text, reply.usage) == (Status.OK, "Acme", Usage(200, 20, 3))
    second = server.requests[1].body
    assert second["messages"][1:] == [{"role": "assistant", "content": [{"type": "text", "text": "Ac"}]}]
    assert (second["max_tokens"], second["tools"][0]["max_uses"]) == (40, 3)


@pytest.mark.parametrize(("caps", "rounds"), [({}, 3), ({"max_searches": 2}, 2), ({"max_output_tokens": 10}, 1)])
def test_a_turn_that_never_ends_is_cut_off(server, caps, rounds):
    reply = reply_of(server.replies(message("a", "pause_turn")), **caps)
    assert (reply.status, reply.text, len(server.requests)) == (Status.CUT_OFF, "a" * rounds, rounds)


@pytest.mark.parametrize(
    ("body", "status", "cost"), [({"error": "busy"}, 529, 100), (None, 200, None), (b"{", 200, None)]
)
def test_a_paid_round_outlives_a_failed_one(server, body, status, cost):
    reply = reply_of(server.replies(message("Ac", "pause_turn")).replies(body, status))
    assert (reply.status, reply.text, reply.usage.input_tokens) == (Status.CUT_OFF, "Ac", 100)
    assert costs.cost(Model("mine", "anthropic", "m", price=Price(input=1e6)), reply) == cost
