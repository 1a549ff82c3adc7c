"""Recorded replies, through the real SDKs.

The expected values come from the files by another route than the parsers': a search of the whole document for keys,
the provider's own total of tokens, and counts that were read off each file.
"""

import json

import pytest

from askagain.collecting.providers import costs, parse
from askagain.collecting.records import Model, Question, Status

RECORDINGS = {
    # provider, searches, distinct sources cited, and distinct sources in all
    "pydantic_anthropic_web_search_tool.0": ("anthropic", 1, 3, 10),
    "pydantic_anthropic_web_search_tool.1": ("anthropic", 1, 3, 10),
    "pydantic_google_model_web_search_tool.0": ("gemini", 1, 3, 3),
    "pydantic_google_model_web_search_tool.1": ("gemini", 1, 2, 2),
    "pydantic_groq_model_web_search_tool.0": ("openai-compatible", 0, 0, 0),
    "pydantic_openai_include_raw_annotations_non_streaming.0": ("openai", 1, 1, 1),
    "pydantic_openai_include_raw_annotations_non_streaming.1": ("openai", 1, 1, 1),
    "pydantic_openai_responses_model_web_search_tool.0": ("openai", 1, 0, 0),
    "pydantic_openai_responses_model_web_search_tool.1": ("openai", 1, 0, 0),
    "pydantic_openai_responses_model_web_search_tool_with_allowed_domains.0": ("openai", 2, 0, 2),
    "pydantic_openai_web_search_tool_with_user_location.0": ("openai", 0, 0, 0),
    "pydantic_openrouter_web_search_annotations.0": ("openrouter", 1, 0, 5),
    "rubyllm_gemini_grounding": ("gemini", 1, 3, 3),
    "rubyllm_openai_chat_url_citation": ("openai", 0, 2, 2),
    "rubyllm_openrouter_sonar": ("openrouter", 0, 6, 10),
    "rubyllm_perplexity_search_results": ("perplexity", 0, 4, 6),
    "rubyllm_vertex_grounding": ("gemini", 2, 2, 2),
    "vercel_anthropic-web-search-tool.1": ("anthropic", 2, 2, 10),
    "vercel_azure-web-search-preview-tool.1": ("openai", 2, 1, 1),
    "vercel_openai-web-search-tool.1": ("openai", 1, 7, 18),
    "vercel_perplexity-citations": ("perplexity", 0, 6, 7),
    "vercel_perplexity-text": ("perplexity", 0, 5, 6),
    "vercel_xai-web-search-tool.1": ("xai", 1, 0, 5),
}


def objects(value):
    if isinstance(value, dict):
        yield value
    for child in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from objects(child)


def text_in(document):
    if "choices" in document:
        return document["choices"][0]["message"]["content"]
    if "candidates" in document:
        return "".join(part["text"] for part in document["candidates"][0]["content"]["parts"])
    return "".join(
        each["text"] for each in objects(document) if each.get("type") in ("text", "output_text") and "text" in each
    )


def sources_in(document):
    """Those cited, in any order, and all of them."""
    everything = list(objects(document))
    if "candidates" in document:
        names = [each["uri"] if " " in each["title"] else each["title"] for each in everything if "uri" in each]
        return {names[i] for each in everything for i in each.get("groundingChunkIndices", ())}, set(names)
    urls = document.get("citations") or [each["url"] for each in everything if "url" in each]
    if "sonar" in document["model"]:
        return {url for number, url in enumerate(urls, 1) if f"[{number}]" in text_in(document)}, set(urls)
    return {each["url"] for each in everything if each.get("end_index") or "cited_text" in each}, set(urls)


def test_no_recording_is_left_out(shared_data):
    assert {path.stem for path in shared_data("provider-replies").glob("*.json")} == set(RECORDINGS)


@pytest.mark.parametrize("name", RECORDINGS)
def test_recording(shared_data, server, name):
    provider, searches, number_cited, number_found = RECORDINGS[name]
    recorded = shared_data(f"provider-replies/{name}.json").read_bytes()
    document = json.loads(recorded)
    raw = server.replies(recorded).ask(provider)
    assert raw == recorded

    reply = parse(provider, raw)
    assert (reply.status, reply.text) == (Status.OK, text_in(document))
    assert reply.model == (document.get("model") or document["modelVersion"])
    assert (len(reply.cited), len(reply.cited + reply.retrieved)) == (number_cited, number_found)
    if provider != "openai-compatible":  # Groq lists what it found in fields of its own
        cited, found = sources_in(document)
        assert (set(reply.cited), set(reply.retrieved)) == (cited, found - cited)

    usage = document.get("usage") or document["usageMetadata"]
    total = usage.get("total_tokens") or usage.get("totalTokenCount") or usage["input_tokens"] + usage["output_tokens"]
    written = ("output_tokens", "completion_tokens", "candidatesTokenCount", "thoughtsTokenCount")
    output = sum(usage.get(field, 0) for field in written)
    stated = usage["cost"]["total_cost"] if provider == "perplexity" and "cost" in usage else usage.get("cost")
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (total - output, output)
    assert (reply.usage.searches, reply.usage.cost) == (searches, stated)

    if provider != "openai-compatible":
        model = Model("mine", provider, reply.model, max_searches=max(searches, 1))
        assert 0 < costs.cost(model, reply) <= costs.most_cost(Question(model, "best", "Who?", search=True))
