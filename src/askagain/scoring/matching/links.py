# ruff: noqa: RUF001
"""Names in addresses and citations, which say where a claim came from and recommend nothing."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from askagain.scoring.matching.page import Page, inside
from askagain.scoring.matching.records import Candidates, Reason

# Each pattern opens with a literal, which `re` skips to quickly, and each repetition is possessive or bounded.
_TARGET = r"\((?:[^()\n]{1,4000}+|\([^()\n]{0,200}+\)){0,9}+\)"
_LINK = rf"\[(?:[^\[\]\n]{{1,400}}+|\[[^\[\]\n]{{0,80}}+\]){{1,5}}+\](?:{_TARGET}|\[[^\[\]\n]{{0,40}}+\])"
_SOURCES = (
    "(?:Sources?|References?|Citations?|Źródł[ao]|Zdroje?|Forrás(?:ok)?|Šaltini(?:s|ai)|Avot[si]|Allika[sd]|Quellen?"
    "|Lähde|Lähteet|Bron(?:nen)?|Käll(?:a|or)|Kilder?|Fuentes?|Font[ei]s?|Surs[ae]|Izvori?|Viri?|Kaynak(?:lar)?"
    "|Источники?|Джерел[ао]|Πηγ(?:ή|ές)|出典|参考文献|参考资料|来源|출처|SOURCES?|REFERENCES|sources?)"
)
_IN_ADDRESS = r"[^\s<>\"()\[\]|*`\u2014\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef]"
_NOT_PROSE = [
    re.compile(pattern)
    for pattern in (
        rf"://(?:{_IN_ADDRESS}++|\({_IN_ADDRESS}{{0,200}}+\))*+",
        # A link's target and title, or its reference label.
        rf"\](?:{_TARGET}|\[(?!\d)[^\[\]\n]{{1,40}}+\])",
        # Links alone in brackets: ([Acme](...), [Globex][2]).
        rf"\((?:(?:{_SOURCES}|[Ss]ee|[Vv]ia):? )?{_LINK}(?:[,; ]{{0,3}}+{_LINK}){{0,30}}+\)",
        # Links that trail a finished sentence.
        rf"\.(?= ?\[\D)(?<![\d*]\.)(?: ?{_LINK},?){{1,30}}+(?=[ \r]*\n)",
        # A reference list, by the form of its lines or by its heading.
        rf"\n *+(?:(?:[-*] )?\[(?:\^?\d{{1,3}}\](?=:|[^\n]{{0,400}}?://)|[^\[\]\n]{{1,80}}+\]: *+<?http)[^\n]*+"
        rf"|[#*_ ]{{0,9}}+(?=\w++[*_:： ]*+[\n\r\[h]){_SOURCES}[*_:： ]{{0,7}}+"
        r"(?:(?:\r?\n[ \r\n]{0,9}+(?:[-*•]\s|\d{1,3}[.)]|\[|http)[^\n]*+)++|(?=\[|http)[^\n]*+))",
    )
]
_BARE_ADDRESS = re.compile(
    r"(?<![\w.@+-])(?P<mailbox>[\w.+-]{1,64}+@)?(?P<host>(?:[\w-]{1,63}+\.){1,6}"
    r"(?:com|org|net|edu|gov|info|biz|app|dev|shop|store|blog|tech|example|(?!js|py|md)[a-z]{2}))(?![A-Za-z0-9])"
    rf"(?P<path>/{_IN_ADDRESS}*+)?",
    re.ASCII,
)
_LONGEST_HOST = 80


def not_prose(text: str, starts: Sequence[int] = (0,)) -> list[tuple[int, int]]:
    """The spans of addresses, citations and reference lists, in answers that begin at `starts`. They may overlap."""
    *of_links, of_lists = _NOT_PROSE
    spans = [match.span() for match in of_lists.finditer(text)]
    for start, end in pairwise([*starts, len(text)]):
        if text.find("]", start, end) >= 0 or text.find("://", start, end) >= 0:  # much quicker than the patterns
            spans += [match.span() for pattern in of_links for match in pattern.finditer(text, start, end)]
    return spans


def reject_links(page: Page, found: Candidates) -> None:
    found.reject(inside(found.start, not_prose(page.text, page.starts.tolist())), Reason.LINK)
    joined_left = page.holds(found.start - 1, "./@-_=+") & page.in_word[found.start - 2]
    capital = (page.points[found.start] >= ord("A")) & (page.points[found.start] <= ord("Z"))
    joined_right = page.holds(found.end, "./@") | (page.holds(found.end, "-_") & ~capital)
    joined_right &= page.in_word[found.end + 1]
    rows = np.flatnonzero(found.open & (joined_left | joined_right))
    for row, start, end in zip(rows.tolist(), found.start[rows].tolist(), found.end[rows].tolist(), strict=True):
        if _in_bare_address(page.text, start, end):
            found.reason[row] = Reason.LINK


def _in_bare_address(text: str, start: int, end: int) -> bool:
    earliest = max(start - 2 * _LONGEST_HOST, 0)
    first = max(text.rfind(" ", earliest, start), text.rfind("\n", earliest, start), earliest)
    for address in _BARE_ADDRESS.finditer(text, first, end + _LONGEST_HOST):
        if address.start() <= start < address.end():
            if address["mailbox"]:
                return True
            if address["path"]:  # "Monday.com/Asana" is a choice of two
                return not address["path"][1:2].isupper() or address["host"].startswith("www.")
            # A capital makes "Amazon.com" the company's name rather than its address.
            return address.start() < start or (end < address.end() and not text[start].isupper())
    return False
