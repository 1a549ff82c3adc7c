"""List prices here are the providers' published ones, for models old enough to keep them."""

import pytest

from askagain.collecting.providers.costs import cost, most_cost, usual_cost
from askagain.collecting.records import Model, Price, Question, Reply, Status, Usage

USED = Usage(input_tokens=10_000, output_tokens=1_000, searches=2)
OWN = Price(input=2, output=10, search=0.5, call=3)


@pytest.mark.parametrize(
    ("provider", "name", "settings", "usage", "dollars"),
    [
        ("xai", "m", {"price": OWN}, Usage(1, 1, cost=0.25), 0.25),
        ("openai", "gpt-5", {"price": OWN}, USED, 0.02 + 0.01 + 1 + 3),
        ("openai", "gpt-5", {}, USED, 0.0125 + 0.01 + 2 * 0.01),
        ("openai", "gpt-5", {}, Usage(10_000, 0, cached_tokens=8_000), 0.0025 + 0.001),
        ("anthropic", "claude-sonnet-4-20250514", {}, USED, 0.03 + 0.015 + 2 * 0.01),
        ("gemini", "gemini-2.5-flash", {}, USED, 0.003 + 0.0025 + 0.035),
        ("xai", "grok-4-fast-reasoning", {}, USED, 0.002 + 0.0005 + 2 * 0.005),
        ("python", "f", {"price": Price(call=0.1)}, Usage(), 0.1),
        ("openai-compatible", "m", {"price": Price()}, Usage(), 0),
        ("simulated", "m", {}, USED, 0),
        ("openai", "no-such-model", {}, USED, None),
        ("openai", "gpt-5", {}, Usage(), None),
        ("openai", "gpt-5", {"options": {"service_tier": "priority"}}, USED, None),
        ("openai-compatible", "gpt-5", {}, USED, None),
        ("openai-compatible", "m", {"price": OWN}, Usage(), None),
        ("python", "gpt-5", {}, USED, None),
    ],
)
def test_cost(provider, name, settings, usage, dollars):
    assert cost(Model("mine", provider, name, **settings), Reply(Status.OK, usage=usage)) == pytest.approx(dollars)


def question(provider, name, text="Who?", search=False, **settings):
    return Question(Model("mine", provider, name, **settings), "best", text, search=search)


@pytest.mark.parametrize(("provider", "dollars"), [("python", None), ("openai-compatible", None), ("simulated", 0)])
def test_without_a_price(provider, dollars):
    assert usual_cost(question(provider, "gpt-5")) == most_cost(question(provider, "gpt-5")) == dollars


def test_the_bound_covers_a_token_for_every_byte_and_the_whole_output():
    asked = question("openai", "gpt-5", "宅" * 5_000, max_output_tokens=2_000, options={"instructions": "x" * 5_000})
    worst = (20_000 * 1.25 + 2_000 * 10) / 1e6
    assert usual_cost(asked) < worst <= most_cost(asked) < 1.1 * worst


def test_the_bound_covers_reading_each_result_again_after_every_search():
    asked = question("openai", "m", search=True, max_searches=3, price=Price(input=1, search=1))
    assert most_cost(asked) >= 3 + (1 + 2 + 3) * 32_000 / 1e6


def test_the_bound_allows_for_searches_that_cannot_be_capped():
    capped, uncapped = (
        most_cost(question(provider, "m", search=True, max_searches=1, price=Price(search=1)))
        for provider in ("anthropic", "gemini")
    )
    assert (capped, uncapped) == (1, 30)


def test_a_low_price_does_not_lower_the_bound_of_a_provider_that_states_its_cost():
    assert most_cost(question("xai", "grok-4-fast-reasoning", price=Price())) > 4096 * 0.5 / 1e6
