"""An answer without its Markdown and URLs, and where its headings, list items and table rows then lie.

A CommonMark parser would lose the offsets of the names, and reads bullets such as • and loose indents as prose or code.
"""

import html
from dataclasses import dataclass
from typing import Literal

import numpy as np
import regex
from numpy.typing import NDArray

Kind = Literal["heading", "numbered", "bullet", "header", "row", "rule", "paragraph"]
CELL_BREAK = "\t"

_GONE = "\0"  # Stands in for each removed character, so that offsets hold until the end.
_LINE = regex.compile(r"[^\r\n\u2028\u2029]+")
_RULE = regex.compile(r"\s*+([-*_=])(?:\s*+\1){2,}+\s*+")
_UNDER_HEADER = regex.compile(r"(?=.*\|)(?=.*-)[-|: \t]++")
_NO_PROSE = regex.compile(r"\s*+(?:(?:```|~~~)\w*+\s*+$|\[[^\]]++\]:\s*+<?https?://)")
_OPENING = regex.compile(
    r"(?P<indent>[\s>]*+)"
    r"(?:(?P<heading>#{1,6}+)\s++(?:[*_]*+\d{1,3}[.)]\s++)?"
    r"|(?P<numbered>[*_]*+(?:\d{1,3}[.)]\s++|\d{1,3}[、\uff0e\uff09](?!\d)|[(\uff08]\d{1,3}[)\uff09]|[①-⑳]))"
    r"|(?P<bullet>[-*+\u2013—]\s++|[•◦▪●‣・·]))?"
)
_BOLD_OPENING = regex.compile(r"[^\w*]*+(?:\d{1,3}[.)]\s++)?(?:\*\*|__)(?P<bold>.+?)(?:\*\*|__)(?P<rest>.*)")
_TARGET = r"\((?:[^()\n]|\([^()\n]*+\))*+\)"
_MARKUP = regex.compile(
    rf"!\[[^\[\]\n]*+\]{_TARGET}"  # an image
    rf"|\((?:\[[^\[\]\n]*+\](?:{_TARGET}|\[\d++\])[,; ]*+)++\)"  # sources in brackets
    rf"|\[?\[\^?\d[\d, -]*+\]\]?(?:{_TARGET})?|【[\d:]++(?:†[^】\n]*+)?】|\ue200[^\ue200\ue201\n]*+\ue201"  # footnotes
    rf"|\[(?=(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\](?:\(|\[\d))|\]{_TARGET}|\](?=\[\d)"  # a link, but for its words
    r"|(?:(?P<bracket>[(<]))?(?i:https?://|\bwww\.)(?:[^\s()<>\[\]|*、。\uff01-\uff1f]|\([^\s()]*+\))+"
    r"(?<![.,;:!?])(?(bracket)[)>]?)"
    r"|</?(?:a|b|i|u|p|em|strong|span|div|sup|sub|ul|ol|li)(?: [^<>\n]*+)?>"
    r"|\*{2,}|(?<![A-Za-z0-9])\*|\*(?![A-Za-z0-9])|(?<![^\W_])_++|_++(?![^\W_])|~~|`|\\(?=[[:punct:]])"
)
_CHARACTER = regex.compile(r"&#?\w++;|<br ?/?>|\t")


@dataclass(slots=True)
class Block:
    kind: Kind
    start: int  # in the plain text
    end: int
    depth: int  # a heading's level, or else the indent
    bold_lead: bool
    all_bold: bool
    after_gap: bool


@dataclass(frozen=True, slots=True)
class Outline:
    plain: str
    blocks: list[Block]
    offsets: NDArray[np.intp]  # where each character of the answer, and its end, falls in the plain text


def outline(text: str) -> Outline:
    masked = _CHARACTER.sub(_as_character, _MARKUP.sub(lambda markup: _GONE * len(markup[0]), text))
    pieces: list[str] = []
    blocks: list[Block] = []
    done = 0
    previous = ""
    for found in _LINE.finditer(text):
        line, (start, end) = found[0], found.span()
        if not line.strip():
            continue
        after_gap = text[done:start] not in ("\n", "\r\n", "\r")
        above = None if after_gap or not blocks else blocks[-1]
        if _NO_PROSE.match(line) or _underlines(line, above):
            pieces.append(_GONE * (end - done))
        else:
            block, shown = _read_line(line, masked[start:end], start, after_gap, above)
            if above and _is_wrapped(above, previous, block, line):
                above.end, joint = end, " "
            else:
                blocks.append(block)
                joint = "\n"
            pieces += [joint.rjust(start - done, _GONE)[: start - done], shown]
        done, previous = end, line
    masked = "".join(pieces).ljust(len(text), _GONE)
    kept = np.frombuffer(masked.encode("utf-32-le", "surrogatepass"), dtype=np.uint32) != 0
    offsets = np.concatenate([[0], kept.cumsum()]).astype(np.intp)
    for block in blocks:
        block.start, block.end = int(offsets[block.start]), int(offsets[block.end])
    return Outline(masked.replace(_GONE, ""), blocks, offsets)


def tidy(plain: str) -> str:
    """A stretch of the plain text as a scorer reads it."""
    lines = (", ".join(filter(str.strip, line.split(CELL_BREAK))) for line in plain.split("\n"))
    spaced = "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
    return str(regex.sub(r" (?=[.,](?:\s|$))", "", spaced))


def _as_character(found: regex.Match[str]) -> str:
    character = html.unescape(found[0]) if found[0].startswith("&") else " "
    return str(character.ljust(len(found[0]), _GONE))


def _underlines(line: str, above: Block | None) -> bool:
    """Whether the line only says what the one above it is, which is then marked so."""
    if above and above.kind in ("row", "paragraph") and _UNDER_HEADER.fullmatch(line):
        above.kind = "header"
        return True
    # Not ---, which models write as a divider straight under a paragraph.
    if above and above.kind == "paragraph" and regex.fullmatch(r"={3,}\s*", line):
        above.kind, above.depth = "heading", 1
        return True
    return False


def _read_line(line: str, masked: str, start: int, after_gap: bool, above: Block | None) -> tuple[Block, str]:
    opening = _OPENING.match(line)
    assert opening  # every part of the pattern is optional
    depth, marker = len(opening["indent"].expandtabs(4)), opening.end()
    kind: Kind = "paragraph"
    if _RULE.fullmatch(line):
        kind, marker = "rule", len(line)
    elif opening["heading"]:
        kind, depth = "heading", len(opening["heading"])
    elif opening["numbered"] or opening["bullet"]:
        kind = "numbered" if opening["numbered"] else "bullet"
    elif line.lstrip().startswith("|") or ("|" in line and above and above.kind in ("header", "row")):
        kind = "row"
        masked = regex.sub(r"\|", lambda bar: "|" if line[: bar.start()].endswith("\\") else CELL_BREAK, masked)
    bold = _BOLD_OPENING.match(line)
    if bold is None and kind == "bullet":
        bold = _BOLD_OPENING.match(line, marker)
    all_bold = bold is not None and not regex.search(r"\p{L}", masked[bold.start("rest") :])
    block = Block(kind, start, start + len(line), depth, bold is not None, all_bold, after_gap)
    return block, _GONE * marker + masked[marker:]


def _is_wrapped(above: Block, line_above: str, block: Block, line: str) -> bool:
    """Whether a line goes on with the sentence above it."""
    return (
        block.kind == "paragraph"
        and above.kind in ("paragraph", "numbered", "bullet")
        and not above.all_bold
        and regex.search(r"[\w,]$", line_above) is not None
        and regex.match(r"[\s>]*+\p{Ll}++[,.]?(?:\s|$)", line) is not None
    )
