"""The terms that the opening may use, which the sections explain again beside their charts."""

import re

_MEANINGS = {
    "visibility": "The share of answers that name the brand. Prompts that name it themselves do not count.",
    "sentiment": "The tone of an answer towards the brand. Higher is more favourable.",
    "rank": "The brand's place among those that an answer names. 1 is first.",
    "share of voice": "The brand's share of all mentions of the tracked brands.",
    "citation share": "The share of all cited links that go to a site or page.",
    "queries": "A query is one prompt, put once to one AI model. Asking the same again is a repeat.",
    "points": "From 40% to 45%, or from a score of 0.40 to 0.45, is 5 points.",
    "margin of error": "How far a score may be from the truth, 19 times in 20, if the noise is as estimated.",
    "reliability": "The share of the measured differences that is real. 0.8 is a usual aim.",
}


def explained(*terms: str) -> list[tuple[str, str]]:
    """Those that have a meaning here."""
    return [(term.capitalize(), _MEANINGS[term]) for term in terms if term in _MEANINGS]


def terms_in(text: str) -> list[tuple[str, str]]:
    return explained(*(term for term in _MEANINGS if re.search(rf"\b{term}\b", text)))
