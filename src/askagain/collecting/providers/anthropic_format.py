"""Anthropic's Messages API. A turn that was paused is stored as {"rounds": [message, ...]}."""

from dataclasses import replace

from askagain.collecting.providers.reading import FINISHED, Ending, Json, at, count, items, reply
from askagain.collecting.providers.writing import given, location
from askagain.collecting.records import Question, Reply, Status, Usage

MOST_ROUNDS = 3


def request(question: Question) -> Json:
    model = question.model
    tool = given(
        type="web_search_20250305", name="web_search", max_uses=model.max_searches, user_location=location(question)
    )
    return given(
        model=model.model,
        max_tokens=model.max_output_tokens,
        temperature=model.temperature,
        tools=[tool] if question.search else None,
    )


def continuation(first: Json, rounds: list[Json]) -> Json | None:
    """The request that resumes a paused turn with what is left of the caps, or None if the turn ends here."""
    if at(rounds[-1], "stop_reason") != "pause_turn" or len(rounds) >= MOST_ROUNDS:
        return None
    used = _usage(rounds)
    tokens_left = first["max_tokens"] - (used.output_tokens or 0)
    tools = [tool | {"max_uses": tool["max_uses"] - used.searches} for tool in first.get("tools", ())]
    if tokens_left < 1 or any(tool["max_uses"] < 1 for tool in tools):
        return None
    said = {"role": "assistant", "content": [block for message in rounds for block in items(message, "content")]}
    return first | given(max_tokens=tokens_left, tools=tools or None, messages=[*first["messages"], said])


def read(document: Json) -> Reply:
    rounds = document.get("rounds") or [document]
    blocks = [block for message in rounds for block in items(message, "content")]
    texts = [block for block in blocks if block["type"] == "text"]
    cited = [citation.get("url") for block in texts for citation in items(block, "citations")]
    searches = [block for block in blocks if block["type"] == "web_search_tool_result"]
    found = [result.get("url") for search in searches for result in items(search, "content")]
    ending = _ending(rounds[-1]["stop_reason"], document.get("failure"))
    text = "".join(block["text"] for block in texts)
    usage = replace(_usage(rounds), partial=bool(document.get("billed")))
    return reply(text, ending, cited, found, rounds[-1].get("model"), usage)


def _ending(reason: str | None, failure: str | None) -> Ending:
    if failure:
        return Status.CUT_OFF, f"The turn was paused and could not be resumed: {failure}"
    if reason in ("end_turn", "stop_sequence"):
        return FINISHED
    if reason == "refusal":
        return Status.REFUSED, reason
    stopped_early = reason in ("max_tokens", "pause_turn", "model_context_window_exceeded", "tool_use")
    return Status.CUT_OFF if stopped_early else Status.ERROR, str(reason)


def _usage(rounds: list[Json]) -> Usage:
    def total(*keys: str) -> int:
        return sum(count(message, "usage", *keys) or 0 for message in rounds)

    if any(count(message, "usage", "input_tokens") is None for message in rounds):
        return Usage()
    cached = total("cache_read_input_tokens")
    return Usage(
        input_tokens=total("input_tokens") + total("cache_creation_input_tokens") + cached,
        output_tokens=total("output_tokens"),
        searches=total("server_tool_use", "web_search_requests"),
        cached_tokens=cached,
    )
