"""Which languages an answer may be in, from its label and from its commonest words. A set is a bit mask."""

import re
from collections import Counter, defaultdict
from functools import cache, lru_cache

from askagain.scoring.matching.folding import coded, fold

# code: (other labels, letters that point to it, its commonest words)
_LANGUAGES = {
    "en": ("eng english", "", "the and is are of to in for with that it you your a an on or this be can has have as "
           "at by from not was i we they but if more than its which should will my their most best very"),
    "pl": ("pol polish polski", "ąęłńśźżćó", "i w z na do się nie jest to że o od dla oraz ale jak czy przez lub są "
           "ma po za a co we ze"),
    "cs": ("cz ces cze czech čeština", "ěřůčšžýáíé", "a v na se je že s z do o pro k i ale nebo jako jsou u si od "
           "má to ve za po by"),
    "sk": ("slk slo slovak slovenčina", "ľĺŕôäčšžýáíéť", "a v na sa je že s z do o pre k aj ale alebo ako sú u si od "
           "má to vo cez za po by"),
    "hu": ("hun hungarian magyar", "őűáéíóöü", "a az és hogy nem is egy van de vagy meg ha mint csak már még ez el"),
    "lt": ("lit lithuanian lietuvių", "ėįųąęūčšž", "ir yra kad su iš bet ar tai per apie nuo kaip arba labai už į o"),
    "lv": ("lav latvian latviešu", "āēīūģķļņčšž", "un ir ar par no uz kas ka bet vai var arī lai kā to pie nav"),
    "et": ("ee est estonian eesti", "õäöü", "ja on ei et ka kui või see aga ning oma mis väga kuid saab kas ma"),
    "fi": ("fin finnish suomi", "äö", "ja on ei että se tai mutta myös kun ovat voi jos kuin sekä en"),
    "de": ("deu ger german deutsch", "äöüß", "der die das und ist nicht mit für von zu ein eine den im auf sind bei "
           "auch in an ich sie es dem oder"),
    "nl": ("nld dut dutch nederlands", "", "de het een en van is in voor met niet op zijn dat je ook bij of te ik"),
    "sv": ("se swe swedish svenska", "åäö", "och är att en ett för med på av som inte det i har till den jag"),
    "da": ("dk dan danish dansk no nb nn nor nob norwegian norsk", "åæø", "og er at en et for med på af av som ikke "
           "det i har til den jeg"),
    "fr": ("fra fre french français", "éèêàçù", "le la les de des et est un une pour en du que pas sur avec à je on"),
    "es": ("spa spanish español", "ñáéíóú¿", "el la los las de y es un una para en que con por no del a se o"),
    "pt": ("por portuguese português", "ãõçáéêíó", "o a os as de e um uma para em que com não do da no na se"),
    "it": ("ita italian italiano", "àèìòù", "il la le di e un una per in che con non del della a i sono si"),
    "ro": ("ron rum romanian română", "ășțâîşţ", "și de la în este un o cu pentru pe nu care din sau mai a"),
    "hr": ("hrv croatian hrvatski sr srp serbian srpski bs bosnian", "čćđšž", "i u je na se za da su od s sa ili ali "
           "ne kao a o to iz"),
    "sl": ("slv slovenian slovene slovenščina", "čšž", "in v je na se za da so od s z ali pri ne kot pa o to iz"),
    "tr": ("tur turkish türkçe", "ğışçöüİ", "ve bir bu için ile de da en çok daha ama veya gibi olarak"),
    "ru": ("rus russian русский", "аеиоыэ", ""),
    "uk": ("ua ukr ukrainian українська", "аеиоіїє", ""),
    "bg": ("bul bulgarian български", "аеиоъ", ""),
    "el": ("gr ell gre greek ελληνικά", "αεοιτ", ""),
}  # fmt: skip

BIT = {code: 1 << position for position, code in enumerate(_LANGUAGES)}
ENGLISH = BIT["en"]
ANY = sum(BIT.values())
# Their endings are in their own alphabets, so they can't be taken for another language's.
OWN_ALPHABET = BIT["ru"] | BIT["uk"] | BIT["bg"] | BIT["el"]
_ENOUGH_CLUES = 3


@lru_cache(maxsize=1024)
def labelled(label: str) -> int:
    """The language of a label such as `pl`, `pl-PL` or `Polish`, or 0."""
    first = re.split(r"[\W_]", fold(label).strip(), maxsplit=1)[0]
    return next((BIT[code] for code, row in _LANGUAGES.items() if first in (code, *fold(row[0]).split())), 0)


@cache
def _clues() -> tuple[dict[str, list[int]], dict[bytes, list[int]]]:
    by_letter, by_word = defaultdict(list), defaultdict(list)
    for code, (_, letters, words) in _LANGUAGES.items():
        for letter in letters:
            by_letter[letter].append(BIT[code])
        for word in set(coded(words).split()):
            by_word[word].append(BIT[code])
    return dict(by_letter), dict(by_word)


def guessed(passage: str, coded_passage: bytes) -> int:
    """The languages that a passage may be in. With few clues that is nearly all: a wrong guess would lose mentions."""
    by_letter, by_word = _clues()
    clues = [by_word[word] for word in by_word.keys() & coded_passage.split()]
    if not passage.isascii():
        clues += [by_letter[letter] for letter in by_letter.keys() & passage]
    scores = Counter([language for clue in clues for language in clue])
    best = max(scores.values(), default=0)
    leaders = sum(language for language, score in scores.items() if score == best)
    if leaders == ENGLISH:
        return ENGLISH
    if best >= _ENOUGH_CLUES:
        return sum(language for language, score in scores.items() if 2 * score > best)
    return ANY if not leaders or leaders & ENGLISH else ANY & ~ENGLISH
