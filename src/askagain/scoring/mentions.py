"""Where answers name brands. docs/reference/mentions.md has the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from askagain.scoring.brands import Brand
from askagain.scoring.matching.disclaimers import reject_disclaimed
from askagain.scoring.matching.links import reject_links
from askagain.scoring.matching.overlaps import cover_detached_endings, keep_longest, without_exclusions
from askagain.scoring.matching.page import Indices, Page
from askagain.scoring.matching.records import Reason
from askagain.scoring.matching.scan import Scanner
from askagain.scoring.matching.spellings import spell
from askagain.scoring.matching.usage import reject_foreign_endings, reject_ordinary_uses

# Enough to spread the cost of a NumPy call, and little enough to stay in the processor's cache.
_PAGE_CHARACTERS = 300_000


@dataclass(frozen=True, eq=False)
class Matches:
    """A row for each mention, sorted by text and position. `texts[text][start:end]` is the form as written."""

    text: Indices
    brand: Indices
    start: Indices
    end: Indices
    # For the audit, a row of (text, brand, start, end, reason) for whatever looked like a name and did not count.
    near_misses: Indices = field(default_factory=lambda: np.empty((0, 5), dtype=np.int64), repr=False)

    def __len__(self) -> int:
        return len(self.text)


class Matcher:
    """Built once for a list of brands. What it finds in a text depends on no other text."""

    def __init__(self, brands: Sequence[Brand]) -> None:
        self.brands = tuple(brands)
        self._scanner = Scanner(spell(self.brands))

    def find(self, texts: Sequence[str], languages: Sequence[str] | None = None) -> Matches:
        """`languages` has a label for each text. Where it is absent or unknown, the text itself is the clue."""
        if languages is not None and len(languages) != len(texts):
            raise ValueError(f"{len(texts)} texts need as many languages, not {len(languages)}")
        pages = [np.empty((0, 5), dtype=np.int64)]
        for part in _pages(texts):
            rows = self._find_on(Page(texts[part], None if languages is None else languages[part]))
            rows[:, 0] += part.start
            pages.append(rows)
        rows = np.vstack(pages)
        counted = rows[:, 4] == Reason.COUNTED
        text, brand, start, end = rows[counted, :4].T.copy()
        return Matches(text, brand, start, end, rows[~counted])

    def _find_on(self, page: Page) -> Indices:
        found, cue_starts = self._scanner.scan(page)
        found = without_exclusions(page, found)
        if found.open.any():
            reject_links(page, found)
            reject_foreign_endings(page, found)
            reject_ordinary_uses(page, found)
        found = keep_longest(found)
        reject_disclaimed(page, found, cue_starts)
        cover_detached_endings(page, found)
        start, end = page.offsets(found.start, found.answer), page.offsets(found.end, found.answer)
        return np.column_stack([found.answer, found.brand, start, end, found.reason])


def first_mentions(matches: Matches) -> tuple[Indices, Indices, Indices]:
    """(text, brand, rank) for each brand that a text names, sorted by text and rank. Rank 1 was named first."""
    _, firsts = np.unique(matches.text.astype(np.int64) << 32 | matches.brand, return_index=True)
    firsts.sort()
    text = matches.text[firsts]
    return text, matches.brand[firsts], np.arange(len(text)) - np.searchsorted(text, text) + 1


def _pages(texts: Sequence[str]) -> Iterator[slice]:
    first = size = 0
    for index, text in enumerate(texts):
        size += len(text) + 1
        if size >= _PAGE_CHARACTERS or index == len(texts) - 1:
            yield slice(first, index + 1)
            first, size = index + 1, 0
