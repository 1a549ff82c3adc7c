# ruff: noqa: RUF001
"""How names inflect. In each table a key is the end of the name, and its value lists what may replace that end.

Two keys replace nothing: the endings under CONSONANT and VOWEL are added to a name that ends in one.
"""

from collections import defaultdict
from functools import cache, lru_cache

from askagain.scoring.matching.folding import fold
from askagain.scoring.matching.languages import BIT

CONSONANT, VOWEL = "+C", "+V"
_VOWELS = frozenset(fold("aeiouyаеиоуыэюяіїєαεηιουω"))


def _each(stems: str, endings: str) -> str:
    """Every stem with every ending, where "-" is nothing."""
    return " ".join(stem.strip("-") + ending.strip("-") for stem in stems.split() for ending in endings.split())


_HU = "nak nek ban ben ba be ból ből ról ről tól től nál nél hoz hez höz ra re ig ért ként é"
_ET = "- sse s st le l lt ks ni na ta ga"
_FI = "n ssa sta lla lta lle ksi na a ta"
_TR = "de da te ta den dan ten tan deki daki teki taki dir tir"
_CS_SK_MASCULINE = "u a e i ovi ů y ech"
_RU_ADJECTIVE = "ого ому ым ом им его ему ем"

_NOUNS: dict[str, dict[str, str]] = {
    "en": {CONSONANT: "s", VOWEL: "s"},
    "pl": {
        CONSONANT: "a u owi em iem ie e y i ów om ami ach", "t": "cie", "st": "ście", "d": "dzie", "r": "rze",
        "x": _each("ks", "a u owi em ie"), "ek": "ka ku kowi kiem", "ec": "ca cu cowi cem", "el": "la lu lowi lem",
        "a": "y i ie e o ach ami om", "ta": "cie", "sta": "ście", "da": "dzie", "ra": "rze", "ka": "ce", "ga": "dze",
        "cha": "sze", "o": "a u em iem ie", "e": "em", "y": "ego emu m ym",
    },
    "cs": {
        CONSONANT: f"{_CS_SK_MASCULINE} em ům ích", "ek": "ku ka kem kovi", "ec": "ce ci cem",
        "a": "y e u ou i o ách ám ami", "ka": "ce", "ha": "ze", "ga": "ze", "cha": "še", "o": "a u em ě",
        "e": "u em i", "y": "ho mu m",
    },
    "sk": {
        CONSONANT: f"{_CS_SK_MASCULINE} om ov och mi", "ok": "ku ka kom", "a": "y e u ou i ách ám ami",
        "o": "a u om e", "e": "u om i eu ei eom", "y": "ho mu m",
    },
    "hu": {
        CONSONANT: f"{_HU} t ot et öt at on en ön val vel os es nk ja je",
        VOWEL: f"{_HU} t n val vel s ja je",
    },
    "lt": {
        CONSONANT: "as o ui ą u e ai ų ams us ais uose is io iui iu yje", "a": "os ai oje", "as": "o ui ą u e",
        "is": "io iui į iu yje", "us": "aus ui ų umi uje", "ė": "ės ei ėje", "ai": "ų ams us ais uose",
    },
    "lv": {
        CONSONANT: "s a am u ā i iem os", "a": "as ai u", "e": "es ei i", "s": "a am u ā", "is": "a im i",
        "as": "u ām", "i": "u iem os",
    },
    "et": {
        CONSONANT: _each("i", f"{_ET} t") + " " + _each("u a", "- sse s st le l lt ga"), VOWEL: _each("-", f"{_ET} t"),
        "t": _each("di", _ET), "k": _each("gi ga", _ET), "p": _each("bi", _ET), "e": _each("i", _ET),
    },
    "fi": {
        CONSONANT: _each("i", f"{_FI} - in"), VOWEL: f"{_FI} an en in on un hin",
        "kka": _each("ka", _FI), "tta": _each("ta", _FI), "ppa": _each("pa", _FI), "kko": _each("ko", _FI),
        "tti": _each("ti", _FI), "kki": _each("ki", _FI), "nki": _each("ngi", _FI), "to": _each("do", _FI),
        "nen": _each("se", f"{_FI} en"), "s": _each("kse", f"{_FI} en"), "e": _each("ee", _FI),
    },
    "de": {CONSONANT: "s es", VOWEL: "s", "e": "en"},
    "nl": {CONSONANT: "s", VOWEL: "s"},
    "sv": {CONSONANT: "s", VOWEL: "s"},
    "da": {CONSONANT: "s", VOWEL: "s"},
    "ro": {CONSONANT: "ul ului", VOWEL: "ul ului", "a": "ei", "ia": "iei", "ca": "cii"},
    "hr": {
        CONSONANT: "a u om em e i ov ova ovo ove ovi ovu ovim ovih ovoj ovom ovog", "a": "e i u om in ina ine",
        "ka": "ci", "ga": "zi", "o": "a u om", VOWEL: "a u om m ja ju jem",
    },
    "sl": {CONSONANT: "a u om em ov ova ovo ove ja ju jem", "a": "e i o", "o": "a u om", VOWEL: "ja ju jem"},
    "tr": {
        CONSONANT: f"{_TR} i u e a in un la le",
        VOWEL: f"{_TR} yi yu ye ya nin nun yla yle nde nda nden ndan ne na ni nu",
        "k": _each("ğ", "i u e a in un"), "p": _each("b", "i u e a in un"),
    },
    "ru": {
        CONSONANT: "а у ом е ем ы и ов ам ами ах", "а": "ы и е у ой ей", "я": "и е ю ей", "ь": "я ю ем е и ью",
        "й": "я ю ем е", "о": "а у ом е", "ок": "ка ку ком ке", "ец": "ца цу цом це", "ы": "ов ам ами ах",
        "и": "ов ам ами ах", "ый": _RU_ADJECTIVE, "ий": _RU_ADJECTIVE, "ой": _RU_ADJECTIVE, "ая": "ой ую",
    },
    "uk": {
        CONSONANT: "а у ом і ові ем ів", "а": "и і у ою ею", "ка": "ці", "га": "зі", "ха": "сі", "я": "ї і ю єю ею",
        "ь": "я ю ем і", "о": "а у ом і",
    },
    "bg": {CONSONANT: "а ът", VOWEL: "та то те"},
    "el": {"ος": "ου ο ε", "ας": "α", "ης": "η", "α": "ας", "η": "ης", "ο": "ου", "ι": "ιου", "ες": "ων"},
}  # fmt: skip

# In a name of several words, an adjective agrees with its noun: Poczta Polska, w Poczcie Polskiej.
_ADJECTIVES: dict[str, dict[str, str]] = {
    "pl": {"a": "ej iej", "y": "ego emu ym", "i": "iego iemu im", "e": "ego emu ym ych ymi", "ie": "im ich imi"},
    "cs": {"ý": "ého ému ém ým", "í": "ího ímu ím", "é": "ých ým ými ého ému ém"},
    "sk": {"á": "ej", "ý": "ého ému om ým", "é": "ých ým ými"},
    "hr": {"a": "oj", "i": "og om im"},
    "de": {"e": "er", "er": "en e em", "es": "en e em"},
    "ru": {"ые": "ых ым ыми", "ие": "их им ими", "ое": _RU_ADJECTIVE, "яя": "ей юю"},
    "uk": {"а": "ої ій", "ий": "ого ому им ім"},
}


@cache
def _rules(with_adjectives: bool) -> dict[str, dict[str, int]]:
    """The folded end of a name -> its folded replacement -> the languages that make this change."""
    rules: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for language, table in (*_NOUNS.items(), *(_ADJECTIVES.items() if with_adjectives else ())):
        for end, replacements in table.items():
            for replacement in fold(replacements).split():
                rules[end if end in (CONSONANT, VOWEL) else fold(end)][replacement] |= BIT[language]
    return dict(rules)


@lru_cache(maxsize=512)
def inflections(word: str, in_phrase: bool) -> dict[str, int]:
    """The inflected forms of a folded word, each with the languages that have it."""
    forms: dict[str, int] = defaultdict(int)
    if len(word) < 3 or not word[-1].isalpha():
        return forms
    rules = _rules(in_phrase)
    changes = [(word, VOWEL if word[-1] in _VOWELS else CONSONANT)]
    if word[-1] == "y":  # a vowel in Spotify, a consonant in eBay
        changes.append((word, CONSONANT))
    if len(word) > 3:
        changes += [(word[:-length], word[-length:]) for length in (1, 2, 3) if len(word) - length >= 2]
    for stem, end in changes:
        for replacement, languages in rules.get(end, {}).items():
            if (stem[-1] > "\u036f") == (replacement[0] > "\u036f") or stem == word:
                forms[stem + replacement] |= languages
    if word[-1] not in _VOWELS:
        # Hungarian "with" doubles the last consonant as it is spoken: Wolttal, Telekommal, Netflixszel.
        for doubled in (word + word[-1], word, word + "sz", word[:-2] + word[-2] + word[-2:]):
            if doubled != word or word[-1] == word[-2]:
                forms[doubled + "al"] |= BIT["hu"]
                forms[doubled + "el"] |= BIT["hu"]
    forms.pop(word, None)
    return dict(forms)


@cache
def detached_endings() -> frozenset[str]:
    """What may follow a name after an apostrophe, a hyphen or a colon: HP's, DPD-vel, Trendyol'dan, OP:n."""
    rules = _rules(False)
    return frozenset((*rules[CONSONANT], *rules[VOWEL], *_each("b c d f g k l m n p r s sz t z", "al el").split()))
