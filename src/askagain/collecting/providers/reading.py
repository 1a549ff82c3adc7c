"""What the readers of every reply format share."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from askagain.collecting.records import Reply, Status, Usage, storable

Json = dict[str, Any]
Ending = tuple[Status, str | None]  # how the provider says the answer ended, and why
FINISHED: Ending = (Status.OK, None)

_MARKER = re.compile(r"\[(?:web:)?(\d{1,4}(?:, ?\d{1,4})*)\]")
_TICKS_IN_A_DOLLAR = 10**10


def reply(text: str, ending: Ending, cited: Iterable[str], found: Iterable[str], model: Any, usage: Usage) -> Reply:
    """Each source appears once, in its first place, and a cited one is not also retrieved."""
    status, detail = ending
    if status is Status.OK and not text.strip():
        status, detail = Status.EMPTY, "The reply has no text."
    citations = _distinct(cited)
    retrieved = tuple(url for url in _distinct(found) if url not in citations)
    returned_model = storable(model) if isinstance(model, str) else None
    return Reply(status, storable(text), citations, retrieved, returned_model, usage, detail and storable(detail))


def at(document: Any, *keys: str) -> Any:
    """A nested field, or None. Servers write null for absent objects as often as they leave them out."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def items(document: Any, *keys: str) -> list[Any]:
    found = at(document, *keys)
    return found if isinstance(found, list) else []


def count(document: Any, *keys: str) -> int | None:
    number = amount(at(document, *keys))
    return None if number is None else int(number)


def amount(value: Any) -> float | None:
    # The limit keeps sums of counts within the store's 64-bit integers.
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return float(value) if is_number and 0 <= value < 1e15 else None


def own_cost(usage: Any) -> float | None:
    """xAI counts in ticks, Perplexity itemises, and OpenRouter leaves out what a user's own upstream key paid."""
    if (ticks := amount(at(usage, "cost_in_usd_ticks"))) is not None:
        return ticks / _TICKS_IN_A_DOLLAR
    if isinstance(at(usage, "cost"), dict):
        return amount(at(usage, "cost", "total_cost"))
    cost = amount(at(usage, "cost"))
    if cost is not None and at(usage, "is_byok"):
        return cost + (amount(at(usage, "cost_details", "upstream_inference_cost")) or 0.0)
    return cost


def marked(text: str, numbered: Mapping[int, str]) -> list[str]:
    """The sources that markers such as [2] point to."""
    numbers = (int(number) for group in _MARKER.findall(text) for number in group.split(","))
    return [numbered[number] for number in numbers if number in numbered]


def has_span(annotation: Any) -> bool:
    """Whether an annotation points into the text. Those that don't only list what the search found."""
    return (count(annotation, "end_index") or 0) > (count(annotation, "start_index") or 0)


def _distinct(urls: Iterable[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(storable(url) for url in urls if url and isinstance(url, str)))
