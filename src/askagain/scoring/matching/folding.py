"""Text without case and accents, a character for a character, so that offsets survive."""

import re
import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

# Scripts in which a name touches its neighbours: Thai, Lao, Khmer, Hangul, kana and Chinese characters.
_UNSPACED_RANGES = (
    (0x0E00, 0x0EFF),
    (0x1100, 0x11FF),
    (0x1780, 0x17FF),
    (0x3040, 0x31FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7AF),
    (0xF900, 0xFAFF),
    (0xFF66, 0xFF9F),
)
# Detached accents, Hebrew and Arabic vowel marks, the soft hyphen and the word joiner: they never end a word.
_IGNORED_RANGES = ((0x00AD, 0x00AD), (0x0300, 0x036F), (0x05B0, 0x05BD), (0x064B, 0x0652), (0x2060, 0x2060))
# Letters whose accent Unicode does not detach, and the look-alikes of the apostrophe and the hyphen.
_PLAIN = dict(zip("łøđðħıßςæœ", "loddhissao", strict=True))
_PLAIN |= dict.fromkeys("\u2019\u2018\u02bc\u00b4", "'") | dict.fromkeys("\u2010\u2011", "-")

# In a coded text, every byte above GAP is part of a word.
IGNORED, UNSPACED, GAP = 0, 1, ord(" ")


def _any_of(ranges: tuple[tuple[int, int], ...]) -> re.Pattern[str]:
    return re.compile("[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in ranges) + "]")


UNSPACED_CHARACTER = _any_of(_UNSPACED_RANGES)
IGNORED_CHARACTER = _any_of(_IGNORED_RANGES)


def _fold_character(character: str) -> str:
    if character in _PLAIN:
        return _PLAIN[character]
    if UNSPACED_CHARACTER.match(character):
        return character
    plain = IGNORED_CHARACTER.sub("", unicodedata.normalize("NFKD", character)).lower()
    if len(plain) != 1 or unicodedata.category(character) in ("No", "So"):  # a footnote's ¹ is no digit
        plain = character.lower()[0]
    return _PLAIN.get(plain, plain)


@cache
def _folds() -> list[str]:
    folds = [chr(point) for point in range(0x10000)]
    for point in (*range(0x3040), *range(0xFF00, 0xFF66)):
        folds[point] = _fold_character(folds[point])
    return folds


def fold(text: str) -> str:
    return text.lower() if text.isascii() else text.translate(_folds())


@cache
def byte_codes() -> NDArray[np.uint8]:
    """A byte for each code point below 0x10000. Letters outside ASCII share bytes, so a hit must be confirmed."""
    codes = np.full(0x10000, GAP, dtype=np.uint8)
    folds = _folds()
    for point in (*range(0x3040), *range(0xFB00, 0xFDFF), *range(0xFF00, 0xFF66)):
        plain = folds[point]
        if plain.isalpha() or plain.isdecimal() or unicodedata.category(plain) in ("Mn", "Mc"):
            codes[point] = ord(plain) if plain.isascii() else 128 + ord(plain) % 128
    for ranges, code in ((_UNSPACED_RANGES, UNSPACED), (_IGNORED_RANGES, IGNORED)):
        for first, last in ranges:
            codes[first : last + 1] = code
    return codes


def code_points(text: str) -> NDArray[np.uint32]:
    return np.array([text]).view(np.uint32)[: len(text)]


def coded(text: str) -> bytes:
    """The folded text at one byte a character, with a space for whatever is not part of a word."""
    return byte_codes().take(code_points(text), mode="clip").tobytes().replace(bytes([UNSPACED]), b" ")


def split_words(text: str) -> tuple[list[str], list[str]]:
    """The words, and the gaps before, between and after them (one more gap than words)."""
    words, gaps, position = [], [], 0
    for word in re.finditer(rb"[^ ]+", coded(text)):
        gaps.append(text[position : word.start()])
        words.append(text[word.start() : word.end()])
        position = word.end()
    return words, [*gaps, text[position:]]
