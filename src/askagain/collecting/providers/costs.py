"""What a call cost, usually costs, and can cost at most, in US dollars. None means unknown."""

import json
import re
from dataclasses import replace
from functools import lru_cache

from askagain.collecting.providers.anthropic_format import MOST_ROUNDS
from askagain.collecting.providers.services import SERVICES
from askagain.collecting.records import Model, Price, Question, Reply, Usage

# docs/reference/providers.md gives the reasons for these.
USUAL_OUTPUT_TOKENS = 800
USUAL_SEARCHES = 2
USUAL_TOKENS_A_SEARCH = 8_000
MOST_TOKENS_A_SEARCH = 32_000
MOST_TEMPLATE_TOKENS = 1_000  # what a provider wraps around the prompt
MOST_TOOL_TOKENS = 8_000  # its instructions for the search tool
FEWEST_UNCAPPED_TURNS = 5
MOST_SEARCHES_A_TURN = 6

_ORDINARY_TIERS = (None, "auto", "default", "standard", "standard_only", "global")


def cost(model: Model, reply: Reply) -> float | None:
    """The provider's own figure, else the user's price, else the list price."""
    if reply.usage.cost is not None:
        return reply.usage.cost
    return None if reply.usage.partial else _estimate(model, reply.usage, reply.model)


def usual_cost(question: Question) -> float | None:
    """A guess for a dry run, from the size of recorded replies."""
    model = question.model
    searches = min(USUAL_SEARCHES, model.max_searches) if question.search else 0
    tokens_read = _prompt_bytes(question) // 4 + 10 + searches * USUAL_TOKENS_A_SEARCH
    return _estimate(model, Usage(tokens_read, min(USUAL_OUTPUT_TOKENS, model.max_output_tokens), searches))


def most_cost(question: Question) -> float | None:
    """What to reserve for a call in flight, so that a spending cap holds."""
    model, usage = question.model, most_usage(question)
    bound = _estimate(model, usage)
    if bound is not None and model.provider in SERVICES and SERVICES[model.provider].states_cost:
        # The provider's figure is what will be counted, even if the user's price is lower.
        return max(bound, _at_list_price(model, usage, model.model) or 0.0)
    return bound


def most_usage(question: Question) -> Usage:
    """After each search the model reads everything so far again, so input grows with the square of the searches."""
    model = question.model
    prompt = _prompt_bytes(question) + MOST_TEMPLATE_TOKENS  # no token is shorter than a byte
    if not question.search:
        return Usage(prompt, model.max_output_tokens)
    turns = searches = model.max_searches
    if model.provider in SERVICES and not SERVICES[model.provider].caps_searches:
        turns = max(turns, FEWEST_UNCAPPED_TURNS)
        searches = turns * MOST_SEARCHES_A_TURN
    readings = [
        prompt + MOST_TOOL_TOKENS + turn * (MOST_TOKENS_A_SEARCH + model.max_output_tokens) for turn in range(turns + 1)
    ]
    if model.provider == "anthropic":
        readings += readings[-1:] * (MOST_ROUNDS - 1)
    return Usage(sum(readings), (turns + 1) * model.max_output_tokens, searches)


def _prompt_bytes(question: Question) -> int:
    # Options count, because one of them can be a system prompt.
    options = json.dumps(dict(question.model.options), default=str) if question.model.options else ""
    return len(question.text.encode(errors="replace")) + len(options)


def _estimate(model: Model, usage: Usage, returned_model: str | None = None) -> float | None:
    if model.price is not None:
        return _at_own_price(model.price, usage)
    if model.provider == "simulated":
        return 0.0
    listed = _at_list_price(model, usage, returned_model) if returned_model else None
    return _at_list_price(model, usage, model.model) if listed is None else listed


def _at_own_price(price: Price, usage: Usage) -> float | None:
    tokens = [(price.input, usage.input_tokens), (price.output, usage.output_tokens)]
    if any(rate and number is None for rate, number in tokens):
        return None
    return sum(rate * (number or 0) for rate, number in tokens) / 1e6 + price.search * usage.searches + price.call


def _at_list_price(model: Model, usage: Usage, name: str) -> float | None:
    service = SERVICES.get(model.provider)
    if service is None or service.price_list is None or None in (usage.input_tokens, usage.output_tokens):
        return None
    tiers = (model.options.get(option) for option in ("service_tier", "serviceTier", "speed", "inference_geo"))
    if any(tier not in _ORDINARY_TIERS for tier in tiers):
        return None
    if re.search(r"gemini-[12]\.", name):  # these charge for a grounded prompt, however many searches it takes
        usage = replace(usage, searches=min(usage.searches, 1))
    return _looked_up(service.price_list, name.removeprefix("models/"), usage, service.search_fee)


@lru_cache(maxsize=1024)
def _looked_up(price_list: str, name: str, usage: Usage, search_fee: float) -> float | None:
    import genai_prices  # its bundled prices: nothing is fetched

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=min(usage.cached_tokens, usage.input_tokens or 0),
        output_tokens=usage.output_tokens,
        web_searches=usage.searches,
    )
    try:
        found = genai_prices.calc_price(counts, name, provider_id=price_list)
    except (LookupError, ValueError):
        return None
    rates = found.model_price
    if rates.output_mtok is None and not name.endswith(":free"):  # listed, but without a price
        return None
    searches_are_priced = rates.web_searches_kcount is not None or rates.requests_kcount is not None
    return float(found.total_price) + (0.0 if searches_are_priced else usage.searches * search_fee)
