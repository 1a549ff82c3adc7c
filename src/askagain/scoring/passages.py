"""The parts of an answer that speak of each brand."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import NamedTuple

import regex

from askagain.scoring.outline import CELL_BREAK, Block, outline, tidy
from askagain.scoring.sentences import sentence_starts

_ITEMS = ("numbered", "bullet")
_LONGEST_LIST, _LONGEST_LEAD_IN = 50, 300  # items; characters
_LONGEST_SECTION = 100  # blocks under a title; a model that loops can write thousands of titles
_LETTER = regex.compile(r"\p{L}")
_ONE_WORD_LABEL = regex.compile(r"\W*+\w++ ?[:\uff1a]")
# What sets a name off from a label or a tagline, as in "Best overall: Acme (free)".
_OPENS_TITLE_PART = regex.compile(r"(?<=^\P{L}*|(?:[:\uff1a\u2013—→|]| -)\P{L}*)")
_CLOSES_TITLE_PART = regex.compile(r"\P{L}*?(?:$|[:\uff1a\u2013—→|(\uff08]| - )")


class Name(NamedTuple):
    brand: int
    start: int
    end: int


def whole_answer(text: str) -> str:
    return tidy(outline(text).plain)


def brand_passages(text: str, matches: Iterable[tuple[int, int, int]]) -> dict[int, list[str]]:
    """Each brand's passages as plain text, in order, from the (brand, start, end) of every match in the text."""
    answer = _Answer(text, matches)
    spans: dict[int, list[tuple[int, int]]] = defaultdict(list)
    columns: dict[int, list[str]] = defaultdict(list)
    for index, names in enumerate(answer.names):
        for name in names:
            if column := answer.column(index, name):
                columns[name.brand].append(column)
            elif listed := answer.with_lead_in(index, name):
                columns[name.brand].append(listed)
            else:
                spans[name.brand].append(answer.span(index, name))
    passages = {}
    for brand in sorted({*spans, *columns}):
        found = [answer.plain[start:end] for start, end in _merged(spans[brand])] + columns[brand]
        passages[brand] = list(dict.fromkeys(filter(None, map(tidy, found))))
    return passages


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


class _Answer:
    """An outline with the names in each of its blocks. Offsets are in the plain text."""

    def __init__(self, text: str, matches: Iterable[tuple[int, int, int]]) -> None:
        read = outline(text)
        self.plain = read.plain
        self.blocks = read.blocks or [Block("paragraph", 0, 0, 0, False, False, False)]
        self.names: list[list[Name]] = [[] for _ in self.blocks]
        self._sentences: dict[int, list[tuple[int, int]]] = {}
        starts = [block.start for block in self.blocks]
        for brand, start, end in sorted(matches, key=lambda match: match[1]):
            name = Name(brand, int(read.offsets[start]), int(read.offsets[end]))
            self.names[max(bisect_right(starts, name.start) - 1, 0)].append(name)

    def span(self, index: int, name: Name) -> tuple[int, int]:
        block = self.blocks[index]
        if self._is_title(index, name):
            return block.start, self.blocks[self._last_under(index, name)].end
        if block.kind in _ITEMS:
            return block.start, self.blocks[self._last_paragraph_of_item(index)].end
        if block.kind != "paragraph":
            return block.start, block.end
        sentences = self._sentences_of(index)
        own = max(bisect_right(sentences, name.start, key=lambda sentence: sentence[0]) - 1, 0)
        start, end = sentences[own]
        if block.bold_lead and self._opens(block.start, name):
            for following in sentences[own + 1 :]:
                if self._turns_to_another(index, following[0], name):
                    break
                end = following[1]
        return start, end

    def with_lead_in(self, index: int, name: Name) -> str:
        """An item that is only the name has no tone, but the line above its list has. Empty for any other."""
        block, (start, end) = self.blocks[index], self.span(index, name)
        if block.kind not in _ITEMS or not self._opens(start, name) or _LETTER.search(self.plain, name.end, end):
            return ""
        for above in reversed(self.blocks[max(index - _LONGEST_LIST, 0) : index]):
            if above.kind not in _ITEMS or above.depth < block.depth:
                lead_in = self.plain[above.start : above.end].strip()[-_LONGEST_LEAD_IN:]
                introduces = above.kind == "heading" or above.all_bold or lead_in.endswith((":", "\uff1a"))
                return f"{lead_in} {self.plain[name.start : name.end]}" if introduces else ""
        return ""

    def column(self, index: int, name: Name) -> str:
        """The cells under a name that heads a table's column, each with its row's label. Empty if it heads none."""
        header = self.blocks[index]
        if header.kind != "header":
            return ""
        # Counted in bars, since a header without a leading one was read as prose.
        cells = regex.split(r"[\t|]", self.plain[header.start : header.end])
        position = len(regex.findall(r"[\t|]", self.plain[header.start : name.start]))
        lines = [cells[position]]
        for row in takewhile(lambda block: block.kind == "row" and not block.after_gap, self.blocks[index + 1 :]):
            cells = self.plain[row.start : row.end].split(CELL_BREAK)
            if position < len(cells):
                label = next(filter(str.strip, cells[:position]), "").strip()
                lines.append(f"{label}: {cells[position]}" if label else cells[position])
        return "\n".join(lines)

    def _sentences_of(self, index: int) -> list[tuple[int, int]]:
        if index not in self._sentences:
            block = self.blocks[index]
            names = [(name.start - block.start, name.end - block.start) for name in self.names[index]]
            starts = [block.start + start for start in sentence_starts(self.plain[block.start : block.end], names)]
            self._sentences[index] = list(pairwise([*starts, block.end]))
        return self._sentences[index]

    def _opens(self, start: int, name: Name) -> bool:
        return start <= name.start and not _LETTER.search(self.plain, start, name.start)

    def _turns_to_another(self, index: int, start: int, name: Name) -> bool:
        names = self.names[index]
        later = map(names.__getitem__, range(bisect_left(names, start, key=lambda other: other.start), len(names)))
        return any(other.brand != name.brand for other in takewhile(lambda other: self._opens(start, other), later))

    def _is_title(self, index: int, name: Name) -> bool:
        """Whether the block announces the brand, so that what stands under it is about the brand."""
        block = self.blocks[index]
        if block.kind in ("header", "row", "rule"):
            return False
        opens = self._opens(block.start, name)
        if opens and not _LETTER.search(self.plain, name.end, block.end):
            return True
        # Nested items are part of their item, also under a product's full name.
        if block.kind in _ITEMS and opens and block.bold_lead:
            return True
        line = self.plain[block.start : block.end]
        return bool(
            (block.kind == "heading" or block.all_bold or (block.bold_lead and opens and self._has_list(index)))
            and _OPENS_TITLE_PART.match(line, name.start - block.start)
            and _CLOSES_TITLE_PART.match(line, name.end - block.start)
        )

    def _has_list(self, index: int) -> bool:
        return index + 1 < len(self.blocks) and self.blocks[index + 1].kind in _ITEMS

    def _last_paragraph_of_item(self, index: int) -> int:
        last = index
        while last + 1 < len(self.blocks):
            below = self.blocks[last + 1]
            if below.kind != "paragraph" or below.depth <= self.blocks[index].depth:
                break
            last += 1
        return last

    def _last_under(self, title: int, name: Name) -> int:
        last = title
        while last + 1 < min(len(self.blocks), title + _LONGEST_SECTION) and self._is_under(title, last + 1, name):
            last += 1
        return last

    def _is_under(self, title_index: int, index: int, name: Name) -> bool:
        title, above, block = self.blocks[title_index], self.blocks[index - 1], self.blocks[index]
        names_another = any(other.brand != name.brand for other in self.names[index])
        if block.kind == "rule" or self._turns_to_another(index, block.start, name):
            return False
        if block.kind == "heading":
            return title.kind == "heading" and block.depth > title.depth and not names_another
        if title.kind == "heading":
            return not (block.all_bold and names_another)
        if block.depth > title.depth:
            return True
        if block.depth < title.depth or block.kind == title.kind != "paragraph":
            return False
        if title.kind == "bullet":
            return block.kind == "paragraph" and not (block.after_gap or block.bold_lead)
        if block.kind != "paragraph":
            return not (block.kind == "numbered" and block.all_bold)
        if block.bold_lead:
            # "Pros:" goes on with the same brand. Any other bold opening starts something new.
            return (
                not names_another and block.all_bold and bool(_ONE_WORD_LABEL.match(self.plain, block.start, block.end))
            )
        # After a gap, a paragraph under a list or a finished description is the answer's closing remark.
        ends_bare_list = (
            title.kind == "numbered" and title_index > 0 and self.blocks[title_index - 1].kind == "numbered"
        )
        return not block.after_gap or (above is title and not ends_bare_list and self._is_bare(title_index, name))

    def _is_bare(self, index: int, name: Name) -> bool:
        return self.blocks[index].all_bold or not _LETTER.search(self.plain, name.end, self.blocks[index].end)
