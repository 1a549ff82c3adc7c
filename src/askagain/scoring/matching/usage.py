"""Whether a word is used as a name, judged from its language and the words around it."""

import re
from enum import Enum, auto

import numpy as np

from askagain.scoring.matching.folding import fold
from askagain.scoring.matching.languages import ANY, BIT, ENGLISH, OWN_ALPHABET
from askagain.scoring.matching.ordinary_words import (
    ADVERBS,
    CALENDAR,
    SET_PHRASES,
    is_adjective,
    is_english,
    is_ordinary,
)
from askagain.scoring.matching.page import Page
from askagain.scoring.matching.records import Candidates, Look, Reason

_NEARBY = 48
_DETERMINER = "(?:the|an?|your|my|our|their|these|those|this|all|any|some|it|them|yourself|what|how)"
_OBJECT_OR_PARTICLE = re.compile(
    rf" (?:{_DETERMINER}|of|out|off|up|down|away|into|through|(?:in|on|for|to|at|over) {_DETERMINER}|in (?:on|to))"
    r"(?![\w'®™-])"
)
# After a name that is on no list, only these show a verb: "Trello for the win" and "Bank of America" are names.
_OBJECT = re.compile(r" (?:the|an?|your|yourself|our|their|these|those|them|out|off|down|away)(?![\w'-]| [A-Z])")
_VERB = re.compile(
    r"(?:is|was|has|had|does|did|can|could|will|would|may|might|should|isn|doesn|won|also|and|or|vs|versus|still|now"
    r"|often|always|just|if|for|when|because|itself|alone|offers|provides|charges|gives|makes|made|lets|works|uses|comes"
    r"|supports|sells|remains|stands|wins|leads|takes|keeps|runs|tends|costs|feels|seems|excels|shines|beats|allows"
    r"|includes|delivers|focuses|operates|combines|handles|suits|fits|converts|sends|shows|ranks|took|sold|shut|\w{3,}ed"
    r"|\w{3,}ly)"
)
_BELONGS_TO_A_BRAND = re.compile(
    r"(?:app|account|card|customer|user|store|driver|pricing|fee|product|plan|support|transfer|integration|subscription"
    r"|laptop|phone|device|station|ride|courier|channel|board|page|template|workspace|meeting|call|clothe|member"
    r"|software|database|server|printer|camera|headphone|shoe|sneaker|jean|soap|detergent|scooter|model|service|tool"
    r"|doorbell|thermostat|flight|speaker|tablet|vacuum|mattress|bike|terminal)s?"
)
_NEXT_WORDS = re.compile(r" +([^\W\d_]+)(?:[ -]([^\W_]+))?")
# Matched against the text before a word, reversed, which spares a search for where the match begins.
_SENTENCE_BREAK = re.compile(r"[^\w\n,]*?(?:\n|\s[\"\u201d)*_]*[.!?:|]|[.)]\d{1,3}[^\w\n]*\n)")
_ENGLISH_SPELLING = re.compile(r" (?:[a-z]*(?:th|wh|ght|ly\b|tion|ness|ments)|down\b)")
_PLURAL_VERBS = ("are", "were", "have", "vary", "differ", "depend", "apply", "go", "grow", "do")
_SET_PHRASE = re.compile(rf"\b(?:{fold(SET_PHRASES)})\b")
_DATE_WORDS = re.compile(r"(?:on|in|by|next|last|every|this|until|since|from|each|before|after|\d+(?:th)?) \Z", re.I)
_DATE_FOLLOWS = re.compile(
    r" (?:morning|afternoon|evening|night)|,? \d|[^\w\n]+(?:to |through |and )?\w+day\b| is .*\bday\b"
)
_GERMAN_ARTICLE = re.compile(r"\b(?:[Ee]ine?[mnrs]?|[Dd](?:er|ie|as|em|en)|[Ii]m) \Z")
_HUNGARIAN_NOUN = re.compile(r"(?:bolt|eset|posta)(?:b[ae]n?|bol|n[ae][kl]|h[oe]z|[oe][kt]|r[ae])")
_RECOMMENDS = re.compile(r"\b(?:use|using|try|recommend|prefer|choose|polecam|empfehle) \Z", re.I)
_COMPARES = re.compile(r"\b(?:both|via|than|such as|go with|(?:switch|switched|moved) to) \Z", re.I)
_LISTED_AFTER = re.compile(r"(?<=[\w,] )[A-Z][\w'&-]+(?:,|,? and|,? or| vs\.?) \Z")
_LISTED_BEFORE = re.compile(r"(?:,|,? and|,? or| vs\.?) [A-Z]\w")
_ENDS_ITEM = re.compile(r"[.,;:)\n]| (?:and|or|are|is|for)\b")
_STANDS_ALONE = re.compile(r"\*\*|\]| [-\u2013\u2014] |:|\n")


class Use(Enum):
    NAME = auto()
    WORD = auto()
    UNCLEAR = auto()


def reject_foreign_endings(page: Page, found: Candidates) -> None:
    """Bolton is "on Bolt" in Hungarian and a town in English."""
    rows = np.flatnonzero(found.open & (found.inflected_in > 0) & (found.look != Look.LOWER_CASE_ORDINARY))
    columns = (rows, found.answer[rows], found.start[rows], found.end[rows], found.inflected_in[rows])
    for row, answer, start, end, having in zip(*(column.tolist() for column in columns), strict=True):
        if having & (OWN_ALPHABET | page.label(answer)):
            continue
        languages = page.languages(answer, start)
        if not having & languages or (languages == ANY and _is_another_english_word(page.text[start:end])):
            found.reason[row] = Reason.FOREIGN_ENDING


def _is_another_english_word(written: str) -> bool:
    return written.isascii() and is_english(written.lower())


def reject_ordinary_uses(page: Page, found: Candidates) -> None:
    found.reject(found.look == Look.LOWER_CASE_ORDINARY, Reason.LOWER_CASE)
    for row in np.flatnonzero(found.open & (found.look == Look.LOWER_CASE)).tolist():
        if not _lower_case_name(page.text, int(found.start[row]), int(found.end[row])):
            found.reason[row] = Reason.LOWER_CASE
    # An answer that uses the word in lower case shows that it is ordinary, whether or not we list it.
    seen_as_word = np.isin(found.pair, found.pair[(found.reason == Reason.LOWER_CASE) & (found.inflected_in == 0)])
    capitalised = found.look == Look.CAPITALISED
    ordinary = (found.look == Look.ORDINARY) | (capitalised & seen_as_word)
    may_open = ~page.in_word[found.start - 2] | ~page.holds(found.start - 1, " ")
    # A capitalised word alone in bold or in a link is a name.
    ordinary &= ~(page.holds(found.start - 1, "*_[") & page.holds(found.end, "*_]"))
    rows = np.flatnonzero(found.open & (ordinary | (capitalised & may_open & page.holds(found.end, " "))))
    unclear = np.zeros(len(found.start), dtype=bool)
    columns = (rows, found.answer[rows], found.start[rows], found.end[rows], ordinary[rows])
    for row, answer, start, end, is_word in zip(*(column.tolist() for column in columns), strict=True):
        if is_word:
            use = _ordinary_word_use(page, answer, start, end, bool(seen_as_word[row]))
        else:
            use = _unlisted_word_use(page, answer, start, end)
        if use is Use.WORD:
            found.reason[row] = Reason.ORDINARY_WORD
        elif use is Use.UNCLEAR:
            unclear[row] = True
    found.reject(unclear & ~np.isin(found.pair, found.pair[found.open & ~unclear]), Reason.ORDINARY_WORD)


def _before(text: str, start: int) -> str:
    return text[max(start - _NEARBY, 0) : start]


def _opens_sentence(before: str) -> bool:
    return _SENTENCE_BREAK.match(before[::-1]) is not None


def _lower_case_name(text: str, start: int, end: int) -> bool:
    """Models capitalise names, so lower case counts only in a name's place: "Nike, adidas and Puma"."""
    before = _before(text, start)
    if _opens_sentence(before):
        following = _NEXT_WORDS.match(text, end, end + _NEARBY)
        if following:
            return following[1] in ("is", "has", "offers", "makes") or following[1][0].isupper()
        labelled = re.search(r"[:|][^\w\n]*\Z", before)  # "Best for: comfort"
        return bool((_STANDS_ALONE.match(text, end) and not labelled) or _LISTED_BEFORE.match(text, end))
    if _LISTED_AFTER.search(before) or _COMPARES.search(before):
        return bool(_ENDS_ITEM.match(text, end))
    return bool(_RECOMMENDS.search(before))


def _unlisted_word_use(page: Page, answer: int, start: int, end: int) -> Use:
    if not _OBJECT.match(page.text, end) or not _opens_sentence(_before(page.text, start)):
        return Use.NAME
    # "a" means "and" in Czech, and "has" in French.
    foreign = page.text.startswith((" a ", " an "), end) and page.languages(answer, start) != ENGLISH
    return Use.NAME if foreign else Use.UNCLEAR


def _ordinary_word_use(page: Page, answer: int, start: int, end: int, seen_as_word: bool) -> Use:
    text = page.text
    before, written, after = _before(text, start), text[start:end], text[end : end + _NEARBY]
    word = fold(written)
    if word in _SET_PHRASE.pattern:
        for phrase in _SET_PHRASE.finditer(fold(before[-16:] + written + after[:16])):
            if phrase.start() <= len(before[-16:]) < phrase.end():
                return Use.WORD
    if word in CALENDAR and (_DATE_WORDS.search(before) or _DATE_FOLLOWS.match(after)):
        return Use.UNCLEAR
    if written.isupper() and (before[-4:].isupper() or after[:4].isupper()) and len(written) > 1:
        return Use.UNCLEAR
    if _opens_sentence(before):
        # Hungarian puts an article before a brand, so "Boltban" alone is "in a shop".
        if _HUNGARIAN_NOUN.fullmatch(word):
            return Use.UNCLEAR
        return _opening_use(page, answer, start, word, after, seen_as_word)
    if before.endswith((" a ", " A ", " an ", " An ", " the ", " The ", " Your ")) and _is_title(before):
        return Use.UNCLEAR if page.languages(answer, start) & ENGLISH else Use.NAME
    # German capitalises every noun, but gives a company no article.
    if _GERMAN_ARTICLE.search(before[-7:]) and not re.match(r"-| [A-Z\d]", after) and is_ordinary(word):
        return Use.UNCLEAR if page.languages(answer, start) & BIT["de"] and word not in ("post", "bahn") else Use.NAME
    return Use.NAME


def _is_title(before: str) -> bool:
    long_words = re.findall(r"\b[^\W\d_]{4,}", before.rpartition("\n")[2])
    return len(long_words) > 1 and all(word[0].isupper() for word in long_words)


def _opening_use(page: Page, answer: int, start: int, word: str, after: str, seen_as_word: bool) -> Use:
    """At the start of a sentence the capital says nothing, so the next words must: "Wise charges", "Wise people"."""
    if word in ADVERBS and re.match(r", [a-zI]", after):
        return Use.WORD
    following = _NEXT_WORDS.match(after)
    if not following or not following[1].islower() or _BELONGS_TO_A_BRAND.fullmatch(following[1]):
        return Use.NAME
    second, third = following[1], following[2] or ""
    takes_object = _OBJECT_OR_PARTICLE.match(after)
    if _VERB.fullmatch(second) and not is_adjective(second) and not takes_object:
        return Use.NAME
    languages = page.languages(answer, start)
    looks_english = (is_english(second) and len(second) > 2) or _ENGLISH_SPELLING.search(after.partition("\n")[0])
    if languages != ENGLISH and not (languages & ENGLISH and looks_english):
        return Use.NAME
    if takes_object or not second.endswith("s") or second.endswith("ss"):
        return Use.UNCLEAR if seen_as_word or is_ordinary(word) or takes_object or second == "in" else Use.NAME
    if re.fullmatch(rf"{_DETERMINER}|well|you|both|\d+|[A-Z]\w*", third):
        return Use.NAME
    plural_noun = is_adjective(word) or (is_english(word) and third in _PLURAL_VERBS)
    return Use.UNCLEAR if plural_noun or seen_as_word else Use.NAME
