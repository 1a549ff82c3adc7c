"""Whether some words are a form of a name, judged on those words alone so that the verdict can be cached."""

import re

from askagain.scoring.matching.endings import inflections
from askagain.scoring.matching.folding import fold, split_words
from askagain.scoring.matching.languages import ANY, ENGLISH
from askagain.scoring.matching.ordinary_words import is_english, is_ordinary
from askagain.scoring.matching.records import Look
from askagain.scoring.matching.spellings import Kind, Spelling

_DECORATION = re.compile(r"[^\S\n]|[*_\\®™]|(?<=&)amp;")
_EXCLUSIONS = {Kind.EXCLUSION: Look.EXCLUSION, Kind.EXCLUDING_WORD: Look.EXCLUDING_WORD}
_ENGLISH_SUFFIXES = ("ity", "tion", "ness", "ment", "ous", "ful", "ive", "ance", "ence", "able")
_KATAKANA = re.compile("[ァ-ヺー]{0,8}")
_HANGUL = re.compile("[가-힣]{0,12}")
_AFTER_KOREAN_NAME = re.compile(
    "(?:전자|그룹|자동차|차|카드|페이|뱅크|은행|스토어|앱|폰|사|제품)?"
    "(?:[은는이가을를의에와과도만로나랑든란야요]|으로|에서|에게|보다|부터|까지|처럼|같은|하고|라는|라고|밖에|마저|조차"
    "|입니다|였.*|예요|인데|이[다고며지었].*|지만|라면|서|써|다|인|께|한테)*"
)
# Everyday words that hold the name of a well-known brand.
_COMPOUNDS = re.compile(
    "小米[粥饭椒]|苹果[汁派树酱醋]|蘋果[汁派樹]|[完优甜精最很]美的|中华为|楽天[的家]|[大减縮缩]小米"
)


def judge(spelling: Spelling, written: str) -> tuple[Look, int]:
    """What `written` looks like, and the languages in which it is an inflected form (0 if it is not inflected)."""
    words, gaps = split_words(written)
    if len(words) != len(spelling.words) or not _gaps_fit(spelling, gaps):
        return Look.UNRELATED, 0
    languages, inflected = ANY, False
    for name, word in zip(spelling.words, words, strict=True):
        if fold(word) != fold(name):
            inflected = True
            having = _languages_having(name, word, len(words) > 1)
            if not having and not fold(word).startswith(fold(name)):
                return Look.UNRELATED, 0
            languages &= having
    if spelling.kind in _EXCLUSIONS:
        return _EXCLUSIONS[spelling.kind] if languages else Look.UNRELATED, 0
    if spelling.kind is Kind.STEM:
        languages &= ~ENGLISH if inflected else 0
    if not languages:
        return Look.LONGER_WORD if spelling.kind is Kind.NAME else Look.UNRELATED, 0
    return _by_case(spelling, words, inflected), languages if inflected else 0


def _gaps_fit(spelling: Spelling, gaps: list[str]) -> bool:
    first, *inner, last = (_DECORATION.sub("", fold(gap)) for gap in gaps)
    if (first, last) != (spelling.gaps[0], spelling.gaps[-1]):
        return False
    for gap, raw, own in zip(inner, gaps[1:], spelling.gaps[1:-1], strict=False):
        wanted = _DECORATION.sub("", own)
        if wanted == "." and ". " not in spelling.text:  # "on Monday. Com..." is not monday.com
            fits = raw.lstrip("\\") == "."
        else:
            fits = gap == wanted or (gap in ("", "-", "\u2013") and wanted in ("", "-", ".", ",", "!", ":"))
            fits = fits and (gap == wanted or not gap or gap == fold(raw))  # a spaced dash ends the phrase
        if not fits:
            return False
    return True


def _languages_having(name: str, word: str, in_phrase: bool) -> int:
    if name.isupper() and word.isupper() and (len(name) < 4 or len(word) > len(name) + 2):
        return 0  # SAPA is another abbreviation, not SAP with an ending
    if name.isupper() and len(name) < 4 and not word.startswith(name) and is_english(fold(word)):
        return 0
    languages = inflections(fold(name), in_phrase).get(fold(word), 0)
    # Canvas is not the plural of Canva, nor Apples of Apple.
    return languages & ~ENGLISH if is_english(fold(word)) else languages


def _by_case(spelling: Spelling, words: list[str], inflected: bool) -> Look:
    name, written = "".join(spelling.words), "".join(words)
    if written.lower() == written.upper():
        return Look.NAME
    ordinary = all(is_ordinary(fold(word)) for word in spelling.words)
    if spelling.kind is Kind.SHORTENED:
        if written.islower():
            return Look.UNRELATED
        return Look.ORDINARY if ordinary or not (inflected or name.isupper()) else Look.CAPITALISED
    if _is_coined(spelling):
        return Look.NAME
    if written.islower():
        if name.islower() and not ordinary:
            return Look.NAME
        likely_a_word = ordinary or inflected or len(name) < 4 or written.endswith(_ENGLISH_SUFFIXES)
        return Look.LOWER_CASE_ORDINARY if likely_a_word else Look.LOWER_CASE
    if len(words) > 1:
        lowered = any(word.islower() and own[0].isupper() for own, word in zip(spelling.words, words, strict=True))
        if lowered and ordinary:
            return Look.NAME if words[0].lower() == "the" and words[-1].istitle() else Look.LOWER_CASE_ORDINARY
        return Look.CAPITALISED if lowered else Look.NAME
    if name.isupper() and len(name) > 1 and written.startswith(name):
        return Look.NAME
    return Look.ORDINARY if ordinary else Look.CAPITALISED


def _is_coined(spelling: Spelling) -> bool:
    """Whether the name can't be an ordinary word in any case: ClickUp, N26, C++, Kiwi.com, DPD."""
    name = spelling.text
    if any(gap in ("&", ".", "+", "++", "#") for gap in spelling.gaps) or any(map(str.isdecimal, name)):
        return True
    if name.isascii() and len(name) > 2 and not re.search("[aeiouy]", name, re.I):
        return True
    return any(
        not is_english(fold(word)) and not word.isupper() and any(map(str.isupper, word[1:])) for word in spelling.words
    )


def judge_unspaced(spelling: Spelling, text: str, start: int, end: int) -> Look:
    """What a name in Chinese, Japanese, Korean or Thai looks like between its neighbours."""
    if spelling.kind in _EXCLUSIONS:
        return _EXCLUSIONS[spelling.kind]
    for edge, neighbour in ((text[start], text[start - 1]), (text[end - 1], text[end])):
        if (edge + neighbour).isascii() and (edge + neighbour).isalnum():
            return Look.LONGER_WORD
    if any(len(_run(script, text, start - 1)) > 1 for script in (_KATAKANA, _HANGUL)):
        return Look.LONGER_WORD
    # A long run of katakana after a name is a word of its own, such as "group" or "store".
    following = len(_run(_KATAKANA, text, end - 1)) - 1
    if following > 0 and (following < 3 or end - start < 3) and not text.startswith("ペイ", end):
        return Look.LONGER_WORD
    if not _AFTER_KOREAN_NAME.fullmatch(_run(_HANGUL, text, end - 1)[1:]):
        return Look.LONGER_WORD
    compound = _COMPOUNDS.search(text, start - 1, end + 1)
    return Look.LONGER_WORD if compound and len(compound[0]) > end - start else Look.NAME


def _run(script: re.Pattern[str], text: str, start: int) -> str:
    run = script.match(text, start)
    return run[0] if run else ""
