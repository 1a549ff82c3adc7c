"""The ways in which each name may be written, and the opening letters by which the scan finds them."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from askagain.scoring.brands import Brand
from askagain.scoring.matching.endings import inflections
from askagain.scoring.matching.folding import IGNORED_CHARACTER, UNSPACED_CHARACTER, coded, fold, split_words
from askagain.scoring.matching.ordinary_words import is_ordinary

_COMPANY_FORM = re.compile(
    r",? (?:group|holdings?|inc|corp|corporation|co|ltd|llc|plc|gmbh|ag|se|ab|oyj?|s\.?a|a\.?s|n\.?v)\.?$", re.I
)
_DOMAIN_END = re.compile(r"(?<=\w{3})\.(?:com|net|org|io|ai|app|co|eu|cz|sk|pl|hu|lt|lv|ee|de|fr|nl|ru|ua|ro)$", re.I)
_SPELLED_OUT = str.maketrans(
    {"ä": "ae", "ö": "oe", "ü": "ue", "ß": "ss", "æ": "ae", "œ": "oe", "ø": "oe", "å": "aa"}
    | {"Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "Æ": "Ae", "Ø": "Oe", "Å": "Aa"}
)
# Hebrew and Arabic write "and", "in", "to" and the like as the first letter of the next word.
_PROCLITICS = {"HEBREW": "ובלמהש", "ARABIC": "وبلفك"}


class Kind(Enum):
    NAME = "a name or alias, or another way to write one"
    SHORTENED = "a name without its .com, which may leave an ordinary word"
    STEM = "a name without its 's, which counts only with another ending"
    EXCLUSION = "a phrase in which the name does not count"
    EXCLUDING_WORD = "an exclusion that lacks the name, and so covers its sentence"


@dataclass(frozen=True)
class Spelling:
    brand: int
    text: str
    kind: Kind

    @cached_property
    def unspaced(self) -> bool:
        return UNSPACED_CHARACTER.search(self.text) is not None

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.text)[0]

    @cached_property
    def gaps(self) -> list[str]:
        """Folded, without spaces. Only signs that tell names apart are kept at the ends: .NET, C++, C#."""
        first, *inner, last = ("".join(fold(gap).split()) for gap in split_words(self.text)[1])
        return [first if first == "." else "", *inner, last if not last.strip("+#") else ""]

    @cached_property
    def anchor(self) -> int:
        """The word to scan for: the longest is the likeliest to be rare."""
        return max(range(len(self.words)), key=lambda i: (not is_ordinary(fold(self.words[i])), len(self.words[i])))

    def openings(self) -> set[bytes]:
        """Coded beginnings of the anchor word and its forms. None starts with another, so a word is hit once."""
        word = fold(self.words[self.anchor])
        if len(word) < 3:
            return {coded(f" {word} ")}
        forms = (word, *inflections(word, len(self.words) > 1))
        return {coded(" " + opening) for opening in {f"{form} "[: len(word)] for form in forms}}

    def literals(self) -> set[str]:
        """What to scan for where the script marks no word boundaries."""
        cased = {self.text, self.text.lower(), self.text.upper(), self.text.title()}
        joined = cased | {re.sub("[ ・]", "", text) for text in cased}
        return joined | {unicodedata.normalize(form, text) for text in joined for form in ("NFKC", "NFD")}


def spell(brands: Sequence[Brand]) -> list[Spelling]:
    """Every spelling. One that we derived gives way to another brand's own name, and is dropped if two share it."""
    given = [
        Spelling(index, IGNORED_CHARACTER.sub("", name), Kind.NAME)
        for index, brand in enumerate(brands)
        for name in (brand.name, *brand.aliases)
    ]
    taken = {fold(spelling.text) for spelling in given}
    derived: dict[str, dict[int, Spelling]] = {}
    for spelling in given:
        for text, kind in _variants(spelling.text):
            if fold(text) not in taken:
                derived.setdefault(fold(text), {}).setdefault(spelling.brand, Spelling(spelling.brand, text, kind))
    unshared = [spelling for owners in derived.values() if len(owners) == 1 for spelling in owners.values()]
    exclusions = [
        Spelling(index, IGNORED_CHARACTER.sub("", phrase), _exclusion_kind(phrase, brand))
        for index, brand in enumerate(brands)
        for phrase in brand.exclusions
    ]
    return [spelling for spelling in (*given, *unshared, *exclusions) if spelling.unspaced or spelling.words]


def _exclusion_kind(phrase: str, brand: Brand) -> Kind:
    first_words = [(split_words(name)[0] or [name])[0] for name in (brand.name, *brand.aliases)]
    holds_name = any(fold(word)[: max(3, len(word) - 2)] in fold(phrase) for word in first_words)
    return Kind.EXCLUSION if holds_name else Kind.EXCLUDING_WORD


def _variants(name: str) -> Iterator[tuple[str, Kind]]:
    name = name.replace("\u2019", "'")
    yield name.translate(_SPELLED_OUT), Kind.NAME
    yield re.sub(r"\s*&\s*", " and ", name), Kind.NAME
    yield name.replace(" and ", " & "), Kind.NAME
    yield name.replace("&", "&amp;"), Kind.NAME
    yield re.sub(r"(?<=\w\w)\+$", " Plus", name), Kind.NAME
    if len(joined := re.sub(r"[- ']", "", name)) >= 5 and not is_ordinary(fold(joined)):
        yield joined, Kind.NAME
    if "'" in name:
        yield name.replace("'", ""), Kind.NAME
    if name.endswith("'s") and len(name) > 6:
        yield name[:-2], Kind.STEM
    if name.startswith("The ") and name.count(" ") > 1:
        yield name[4:], Kind.NAME
    for ending in (_COMPANY_FORM, _DOMAIN_END):
        if len(short := ending.sub("", name).rstrip(" &")) >= 2 and short != name:
            yield short[0].upper() + short[1:], Kind.SHORTENED
    for letter in _PROCLITICS.get(unicodedata.name(name[0], "").partition(" ")[0], ""):
        yield letter + name, Kind.NAME
