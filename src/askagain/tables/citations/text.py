"""The links in one item of a citations cell."""

import re
from collections.abc import Callable

from askagain.tables.citations.objects import CODE, parsed, urls_in
from askagain.tables.numbers import MISSING
from askagain.tables.urls import Link, NoSource, has_known_suffix

MARKDOWN = re.compile(r"""\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(| "[^"]*"\)""")  # all of a link but its target
_ONE_URL = re.compile(r"(?i:https?)://[^\s,;|/]+(?:/(?!.*[\s,;|]https?://).*)?")
LOGIN = re.compile(r"(?<![^\s/])[^\s/?#:,;|]*:[^\s/?#]*@")  # a note must not show a password
Reader = Callable[[str], Link | NoSource]
_Found = list[Link | str]  # links, and the items that are none
_LONGEST_URL = 4096  # a longer one is not trimmed or joined, which reads all of it again for each mark


def whole(item: str, read: Reader) -> _Found:
    return [item if isinstance(link := read(item), NoSource) else link]


def in_item(item: str, read: Reader) -> _Found:
    """A list has already said where its URLs end, so they may hold spaces and commas."""
    if _ONE_URL.fullmatch(item):
        return whole(item, read)
    if CODE.match(item) and (members := urls_in(parsed(item))) != [item]:
        return [link for member in members for link in in_item(member, read)]
    found = in_text(item, read)
    if any(isinstance(link, str) for link in found) and len(found) > 1:  # a title, which may name a domain
        return [link for link in found if not isinstance(link, str) and link[0]] or [item]
    return found


def in_text(text: str, read: Reader) -> _Found:
    found: _Found = []
    for word in MARKDOWN.sub(" ", text).split():
        if word.lower() in MISSING:
            continue
        for piece in map(_trimmed, _pieces(word)):
            if not isinstance(link := read(piece), NoSource):
                found.append(link)
            elif piece.lower() not in MISSING:
                found.append(piece)
    return found


def _pieces(word: str) -> list[str]:
    """Within a path or a query, a comma, semicolon or pipe separates only if another link follows."""
    first, *rest = re.split(r"([,;|]+)", LOGIN.sub("", word))
    pieces = [first]
    for mark, part in zip(rest[::2], rest[1::2], strict=True):
        before, scheme, after = pieces[-1].partition("//")
        start = part.lstrip("'\"<([").lower()
        ended = not part or start.startswith(("http://", "https://")) or not any(c in (after or before) for c in "/?#")
        ended |= len(pieces[-1]) > _LONGEST_URL
        in_query = scheme and mark == "," and ("?" in after or "#" in after) and "utm_" not in after
        if ended or (not in_query and has_known_suffix(start.partition("/")[0].rstrip("])"))):
            pieces.append(part)
        else:
            pieces[-1] += mark + part
    return pieces


def _trimmed(piece: str) -> str:
    """Without the quotes and brackets around it. A URL keeps those that it opens itself."""
    marks = '"<>*`\u200b\ufeff' + "'" * piece.startswith("'")
    piece = piece.lstrip(marks + "([{").rstrip(marks + ".")
    while len(piece) <= _LONGEST_URL and (opening := {")": "(", "]": "[", "}": "{"}.get(piece[-1:])):
        if piece.count(opening) >= piece.count(piece[-1]):
            break
        piece = piece[:-1].rstrip(marks + ".")
    return piece
