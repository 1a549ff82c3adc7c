# ruff: noqa: SIM905
"""Capitalised words that may be brands which nobody listed."""

import re
from collections.abc import Iterable

from askagain.scoring.matching.links import not_prose

_WORD = r"[^\W\d_a-z][\w&+]*+(?:(?:\.(?=com|io|ai)|-(?=[A-Z])|['\u2019](?=[A-Z]))\w++)?"
_CAPITALISED = re.compile(rf"(?<![\w'\u2019.-])(?:[a-z](?=[A-Z]))?{_WORD}(?: {_WORD}){{0,3}}+")
# Two words in lower case, as a title has one at most: "Things to Consider".
_RUNS_ON = re.compile(r"(?:\b[^\W\dA-Z]+ [^\W\dA-Z]+|,(?: and| or)?) \**\Z")
_LOWER_CASE = re.compile(r"(?<![\w.])[^\W\d_A-Z]{2,30}+(?![\w.]\w)")
_LONGEST_NAME = 40
# Capitalised, often named, and no brand.
_ABBREVIATIONS = frozenset(
    """AI API APIs AC CEO CPU CRM CSV EU EUR FAQ GB GDPR GPU HD HDR HR ID IT KPI LCD LED OK OLED OS PC PDF PM RAM ROI
    SaaS SMS SSD SSO TB TV TVs UI UK URL US USA USB USB-C USD UX Wi-Fi January February March April May June July August
    September October November December""".split()
)


def names_in(text: str, mentions: Iterable[tuple[int, int]]) -> set[tuple[str, str]]:
    """(name, clue) pairs. A name is "named", perhaps "in a sentence" too; a word may be in "lower case"."""
    pieces, position = [], 0
    for start, end in sorted([*mentions, *not_prose(text)]):
        # The full stop left in a tracked name's place keeps the "Pro" of "Acme Pro" from passing for a brand.
        pieces.append(text[position:start])
        position = max(position, end + text.startswith(" ", end))
    prose = "x.".join([*pieces, text[position:]])
    clues = {(word, "lower case") for word in set(_LOWER_CASE.findall(prose))}
    for match in _CAPITALISED.finditer(prose):
        name = match[0]
        if 1 < len(name) <= _LONGEST_NAME and name != name.lower() and name not in _ABBREVIATIONS:
            clues.add((name, "named"))
            if _RUNS_ON.search(prose[max(match.start() - 24, 0) : match.start()]):
                clues.add((name, "in a sentence"))
    return clues
