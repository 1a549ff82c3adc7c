"""The Responses API: OpenAI, xAI and Perplexity's Agent API."""

import re

from askagain.collecting.providers import chat_format
from askagain.collecting.providers.reading import (
    FINISHED,
    Ending,
    Json,
    at,
    count,
    has_span,
    items,
    marked,
    own_cost,
    reply,
)
from askagain.collecting.providers.troubles import error_in, error_message
from askagain.collecting.providers.writing import given, location
from askagain.collecting.records import Question, Reply, Status, Usage

# xAI's [[1]](url), where the URL may hold brackets of its own, as Wikipedia's do.
_INLINE_CITATION = re.compile(r"\[\[\d+\]\]\((https?://(?:[^\s()]|\([^\s()]*\))+)\)")


def openai_request(question: Question) -> Json:
    return _request(
        question,
        # A location without a country keeps it from searching as a user in the US.
        tools=[{"type": "web_search", "user_location": location(question) or {"type": "approximate"}}],
        max_tool_calls=question.model.max_searches,
        include=["web_search_call.action.sources"],
    )


def xai_request(question: Question) -> Json:
    return _request(question, tools=[{"type": "web_search"}], max_turns=question.model.max_searches)


def perplexity_request(question: Question) -> Json:
    place = {"country": question.country.upper()} if question.country else None
    tool = given(type="web_search", user_location=place)
    return _request(question, tools=[tool], tool_choice="required", max_steps=question.model.max_searches)


def _request(question: Question, **for_search: object) -> Json:
    model = question.model
    request = given(
        model=model.model, max_output_tokens=model.max_output_tokens, temperature=model.temperature, store=False
    )
    return request | for_search if question.search else request


def as_input(prompt: str) -> Json:
    return {"input": prompt}


def read(document: Json) -> Reply:
    if "choices" in document:
        return chat_format.read(document)
    output = document["output"]
    messages = [
        items(item, "content") for item in output if item["type"] == "message" and item.get("phase") != "commentary"
    ]
    texts = ("".join(part["text"] for part in parts if part["type"] == "output_text") for parts in messages)
    text = "\n\n".join(filter(None, texts))
    parts = [part for message in messages for part in message]

    annotations = [each for part in parts for each in items(part, "annotations")]
    results = [result for item in output if item["type"] == "search_results" for result in items(item, "results")]
    cited = [
        *_INLINE_CITATION.findall(text),
        *(each.get("url") for each in annotations if has_span(each)),
        *marked(text, {result.get("id"): result.get("url") for result in results}),
    ]
    actions = [item.get("action") for item in output if item["type"] == "web_search_call"]
    visited = [source for action in actions for source in (*items(action, "sources"), action)]
    found = [at(source, "url") for source in (*visited, *results, *annotations)]
    return reply(text, _ending(document, parts), cited, found, document.get("model"), _usage(document))


def _ending(document: Json, parts: list[Json]) -> Ending:
    status = document.get("status") or "completed"
    if failure := error_in(document):
        return Status.ERROR, error_message(failure)
    if refusals := [part for part in parts if part["type"] == "refusal"]:
        return Status.REFUSED, str(refusals[0].get("refusal") or "refusal")
    if status == "incomplete":
        reason = str(at(document, "incomplete_details", "reason") or status)
        return Status.REFUSED if reason == "content_filter" else Status.CUT_OFF, reason
    return FINISHED if status == "completed" else (Status.ERROR, f"The reply's status is {status}.")


def _usage(document: Json) -> Usage:
    usage = document.get("usage")
    stated = [
        count(usage, "server_side_tool_usage_details", "web_search_calls"),
        count(usage, "tool_calls_details", "search_web", "invocation"),
        count(usage, "tool_calls_details", "web_search", "invocation"),
    ]
    seen = sum(map(_is_search, document["output"]))
    cached = [count(usage, "input_tokens_details", name) for name in ("cached_tokens", "cache_read_input_tokens")]
    return Usage(
        input_tokens=count(usage, "input_tokens"),
        output_tokens=count(usage, "output_tokens"),
        searches=next((number for number in stated if number is not None), seen),
        cost=own_cost(usage),
        cached_tokens=cached[0] or cached[1] or 0,
    )


def _is_search(item: Json) -> bool:
    # Opening a page and finding a word in it are calls of the same tool, and carry no fee.
    if item["type"] == "web_search_call":
        return at(item, "action", "type") in ("search", None)
    return bool(item["type"] == "search_results")
