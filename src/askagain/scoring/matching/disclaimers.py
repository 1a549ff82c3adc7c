"""Names that an answer only repeats in order to say that it doesn't know them."""

import re
from bisect import bisect_left
from functools import cache

import numpy as np

from askagain.scoring.matching import disclaimer_phrases as phrases
from askagain.scoring.matching.folding import UNSPACED_CHARACTER, fold
from askagain.scoring.matching.page import REACH, Indices, Page
from askagain.scoring.matching.records import Candidates, Reason

_CLAUSE_BREAK = re.compile(r"[;:\u2014\uff1b]|\s[-\u2013]\s|, (?:de|ma) ")
_COMMA = re.compile(r"[,\uff0c]")
# A comma inside a list of names is followed by a capital or a conjunction. Any other ends the disclaimer.
_NEW_THOUGHT = re.compile(r"\uff0c|, (?!(?:and|or|nor|ani|oder|ou|ni) )[a-z\u00e0-\u00ff\u0430-\u044f]|, I ")
_NEARLY_NOTHING = re.compile(r"\W*(?:\w{1,3}\W+)?")
_WRAPPED = re.compile(r"\b(?:ich kenne|ik ken)\b.{1,60}\b(?:nicht|niet)\W*$|(?:\bnot|n't) an? \w+ (?:that )?i\b")
# "About" follows the name in Hungarian, Estonian, Turkish and Finnish.
_ABOUT_AFTER = re.compile(r"(?:rol|kohta|hakkinda|sta)\b")


@cache
def _any_of(listed: tuple[str, ...]) -> re.Pattern[str]:
    spaced: list[str] = []
    unspaced = ["(?!)"]
    for phrase in sorted(listed, key=len, reverse=True):
        pattern = re.escape(fold(phrase).rstrip()) + (r"\b" if phrase.endswith(" ") else "")
        (unspaced if UNSPACED_CHARACTER.search(phrase) else spaced).append(pattern)
    return re.compile(rf"\b(?:{'|'.join(spaced)})|{'|'.join(unspaced)}")


def reject_disclaimed(page: Page, found: Candidates, cue_starts: Indices) -> None:
    rows = np.flatnonzero(found.open)
    starts = found.start[rows]
    near_a_name = np.searchsorted(starts, cue_starts - REACH) < np.searchsorted(starts, cue_starts + REACH)
    positions = starts.tolist()
    for cue in cue_starts[near_a_name].tolist():
        first, last = page.sentence(cue, cue)
        earlier = bisect_left(positions, first)
        named = rows[earlier : bisect_left(positions, last)]
        if not len(named) and earlier and page.text[found.end[rows[earlier - 1]] : first + 1] == "? ":
            # "Acme? I have never heard of it."
            named, first = rows[earlier - 1 : earlier], positions[earlier - 1]
        if len(named):
            disclaimed = _disclaimed(page.text[first:last], cue - first, (found.start[named] - first).tolist())
            found.reason[named[disclaimed]] = Reason.DISCLAIMER
    _reject_echoes(page, found)


def _reject_echoes(page: Page, found: Candidates) -> None:
    """The heading over a disclaimer only repeats the name, and so do the guesses and questions after it."""
    pairs, disclaimers = found.pair, np.flatnonzero(found.reason == Reason.DISCLAIMER)[::-1]
    first_disclaimer = dict(zip(pairs[disclaimers].tolist(), disclaimers.tolist(), strict=True))
    for row in np.flatnonzero(found.open & np.isin(pairs, pairs[disclaimers])).tolist():
        first, last = page.sentence(int(found.start[row]), int(found.end[row]))
        sentence = fold(page.text[first:last])
        guess = sentence.endswith("?") or _any_of(phrases.HEDGES).search(sentence)
        follows = row > first_disclaimer[pairs[row]]
        if (follows and guess) or (not follows and sentence.lstrip().startswith("#")):
            found.reason[row] = Reason.DISCLAIMER


def _disclaimed(sentence: str, cue: int, names: list[int]) -> list[int]:
    """Which of the names, given by their offsets, the phrase at `cue` disclaims."""
    folded = fold(sentence)
    first, last = _clause(folded, cue)
    ignorance = _any_of(phrases.IGNORANCE).match(folded, cue)
    lack = _any_of(phrases.LACK).match(folded, cue)
    phrase = ignorance or lack or _any_of(phrases.ABSENCE).match(folded, cue)
    if not phrase:
        wrapped = _any_of(phrases.WRAPPING).match(folded, cue) and _WRAPPED.search(folded[first:last])
        return [index for index, name in enumerate(names) if wrapped and first <= name < last]
    information = _any_of(phrases.INFORMATION).search(folded, first, last)
    if thought := _NEW_THOUGHT.search(sentence, max(phrase.end(), information.end() if information else 0), last):
        last = thought.start()
    if _any_of(phrases.KNOWN).search(folded, first, last):
        return []
    if lack and not ignorance and not information:
        following = [name for name in names if phrase.end() <= name < last]
        if not following or not _NEARLY_NOTHING.fullmatch(folded, phrase.end(), following[0]):
            return []
    speaker = bool(ignorance or lack)
    # In "Acme is good and I don't know Globex", the phrase has its object after it.
    object_follows = any(cue <= name < last for name in names)
    return [
        index
        for index, name in enumerate(names)
        if cue <= name < last or (first <= name < cue and not object_follows and _is_topic(folded, name, cue, speaker))
    ]


def _clause(folded: str, cue: int) -> tuple[int, int]:
    breaks = [*_CLAUSE_BREAK.finditer(folded), *_any_of(phrases.BUT).finditer(folded)]
    # "Acme: I have no information" keeps its label.
    earlier = [each.end() for each in breaks if each.end() <= cue and (each[0] != ":" or each.start() > 40)]
    return max(earlier, default=0), min((each.start() for each in breaks if each.start() > cue), default=len(folded))


def _is_topic(folded: str, name: int, cue: int, speaker: bool) -> bool:
    """Whether a name before the phrase is what it is about: "Über Acme weiß ich nichts", "Acme kohta teave puudub"."""
    words_before = " ".join(re.findall(r"\w+", folded[:name])[-2:])
    if _any_of(phrases.ABOUT).search(words_before) and len(folded[name:cue].split()) <= 5:
        return True
    if _COMMA.search(folded, name, cue) and len(folded[name:cue].split()) > 2:
        return False
    return speaker or _ABOUT_AFTER.search(folded, name, cue) is not None
