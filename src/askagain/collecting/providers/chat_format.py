"""Chat completions: OpenRouter, any OpenAI-compatible server, and the older replies of OpenAI and Perplexity."""

import re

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

# Local servers leave a model's reasoning in the text, where the brands that it only considered would count as named.
# Some chat templates write the opening tag themselves, so that only the closing one comes back.
_REASONING = re.compile(r"\A(?:\s*<think>.*?(?:</think>\s*|\Z)|(?:(?!<think>).)*?</think>\s*)", re.DOTALL)


def compatible_request(question: Question) -> Json:
    model = question.model
    # Some servers ignore the newer max_completion_tokens, which would leave the output without a cap.
    return given(model=model.model, max_tokens=model.max_output_tokens, temperature=model.temperature)


def openrouter_request(question: Question) -> Json:
    model = question.model
    routing = {"allow_fallbacks": False}
    if model.temperature is not None or model.options:
        routing["require_parameters"] = True  # or it drops what the host doesn't support
    request = compatible_request(question) | {"provider": routing}
    if question.search:
        settings = given(engine="native", max_uses=model.max_searches, user_location=location(question))
        request["tools"] = [{"type": "openrouter:web_search", "parameters": settings}]
    return request


def read(document: Json) -> Reply:
    choice = document["choices"][0]
    content = choice["message"].get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    text = _REASONING.sub("", content) if "think>" in content else content

    annotations = [at(each, "url_citation") or each for each in items(choice, "message", "annotations")]
    listed = items(document, "citations") or [at(result, "url") for result in items(document, "search_results")]
    if not listed and str(document.get("model")).startswith("perplexity/"):
        listed = [at(each, "url") for each in annotations]  # OpenRouter passes on Sonar's numbered list this way
    cited = [at(each, "url") for each in annotations if has_span(each)] + marked(text, dict(enumerate(listed, 1)))
    found = [at(each, "url") for each in annotations] + listed
    return reply(text, _ending(document, choice), cited, found, document.get("model"), _usage(document.get("usage")))


def _ending(document: Json, choice: Json) -> Ending:
    reason = choice.get("finish_reason")
    if failure := error_in(document):
        return Status.ERROR, error_message(failure)
    if (refusal := at(choice, "message", "refusal")) or reason == "content_filter":
        return Status.REFUSED, str(refusal or reason)
    if reason in ("length", "model_length", "tool_calls", "abort"):
        return Status.CUT_OFF, reason
    return (Status.ERROR, "The server ended the answer with an error.") if reason == "error" else FINISHED


def _usage(usage: Json | None) -> Usage:
    searches = (
        count(usage, "server_tool_use", "web_search_requests")
        or count(usage, "server_tool_use_details", "web_search_requests")
        or count(usage, "num_search_queries")
    )
    return Usage(
        input_tokens=count(usage, "prompt_tokens"),
        output_tokens=count(usage, "completion_tokens"),
        searches=searches or 0,
        cost=own_cost(usage),
        cached_tokens=count(usage, "prompt_tokens_details", "cached_tokens") or 0,
    )
