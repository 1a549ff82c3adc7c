"""Gemini's generateContent."""

import re
from typing import Any

from askagain.collecting.providers.reading import FINISHED, Ending, Json, at, count, items, reply
from askagain.collecting.providers.writing import given
from askagain.collecting.records import Question, Reply, Status, Usage

GROUNDING_OPT_IN = "accept_grounding_terms"  # an option that is for us, and is not sent

_HOST_NAME = re.compile(r"(?:[\w-]+\.)+[^\W\d][\w-]+")
_REFUSALS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR", "ESCALATION")
_CUT_OFFS = ("MAX_TOKENS", "CONTINUATION", "TOO_MANY_TOOL_CALLS")


def request(question: Question) -> Json:
    model = question.model
    return given(
        model=model.model,
        generationConfig=given(maxOutputTokens=model.max_output_tokens, temperature=model.temperature),
        tools=[{"googleSearch": {}}] if question.search else None,
    )


def as_contents(prompt: str) -> Json:
    return {"contents": [{"role": "user", "parts": [{"text": prompt}]}]}


def read(document: Json) -> Reply:
    model = document.get("modelVersion")
    if blocked := at(document, "promptFeedback", "blockReason"):
        return reply("", (Status.REFUSED, str(blocked)), (), (), model, _usage(document, None))
    candidate = document["candidates"][0]
    text = "".join(part.get("text") or "" for part in items(candidate, "content", "parts") if not part.get("thought"))
    grounding = candidate.get("groundingMetadata")
    sources = [_source(chunk.get("web")) for chunk in items(grounding, "groundingChunks")]
    indices = [i for support in items(grounding, "groundingSupports") for i in items(support, "groundingChunkIndices")]
    cited = [sources[index] for index in indices if 0 <= index < len(sources)]
    return reply(text, _ending(candidate.get("finishReason")), cited, sources, model, _usage(document, grounding))


def _source(web: Json | None) -> Any:
    """The domain, where the address is one of Google's redirects. Those are never followed."""
    address = at(web, "uri") or ""
    if address and "/grounding-api-redirect/" not in address:
        return address
    title = at(web, "title") or ""
    return at(web, "domain") or (title if _HOST_NAME.fullmatch(title) else address)


def _ending(reason: str | None) -> Ending:
    if reason == "STOP":
        return FINISHED
    if reason in _REFUSALS:
        return Status.REFUSED, reason
    return Status.CUT_OFF if reason in _CUT_OFFS else Status.ERROR, reason or "The answer has no finishReason."


def _usage(document: Json, grounding: Json | None) -> Usage:
    searches = len(set(filter(None, items(grounding, "webSearchQueries"))))
    if count(document, "usageMetadata", "promptTokenCount") is None:
        return Usage(searches=searches)

    def total(*names: str) -> int:
        return sum(count(document, "usageMetadata", name) or 0 for name in names)

    return Usage(
        input_tokens=total("promptTokenCount", "toolUsePromptTokenCount"),
        output_tokens=total("candidatesTokenCount", "thoughtsTokenCount"),
        searches=searches,
        cached_tokens=total("cachedContentTokenCount"),
    )
