"""Where a mention ends, and which one counts where several claim the same words."""

import re

import numpy as np

from askagain.scoring.matching.endings import detached_endings
from askagain.scoring.matching.folding import fold
from askagain.scoring.matching.page import Page, inside
from askagain.scoring.matching.records import Candidates, Look, Reason

_DETACHED = re.compile(r"[^\W\d_]{1,6}(?![\w-])")
# After a hyphen these are English, as in "Slack-in-a-box" and "HP-on", far more often than they are endings.
_ENGLISH_PARTICLES = frozenset(("in", "on", "a", "at", "as", "is", "us"))


def without_exclusions(page: Page, found: Candidates) -> Candidates:
    """Rejects what the exclusions cover, and drops the exclusions' own rows."""
    excluding = found.look >= Look.EXCLUSION
    if not excluding.any():
        return found
    spans = []
    for row in np.flatnonzero(excluding).tolist():
        start, end = int(found.start[row]), int(found.end[row])
        if found.look[row] == Look.EXCLUDING_WORD:
            start, end = page.sentence(start, end)
        # Each brand gets a copy of the page's offsets, as an exclusion binds its own brand only.
        shift = int(found.brand[row]) * len(page.text)
        spans.append((start + shift, end + shift))
    found.reject(inside(found.start + found.brand * len(page.text), spans), Reason.EXCLUDED)
    return found[~excluding]


def keep_longest(found: Candidates) -> Candidates:
    """The longest form wins, then the uninflected one. A brand is no near miss where it is counted."""
    reach = np.maximum.accumulate(found.end)
    overlaps_earlier = np.r_[False, found.start[1:] < reach[:-1]][: len(reach)]
    rows = np.flatnonzero(overlaps_earlier | np.roll(overlaps_earlier, -1))
    rows = rows[np.lexsort((found.inflected_in[rows] > 0, (found.start - found.end)[rows], ~found.open[rows]))]
    keep = np.ones(len(reach), dtype=bool)
    winners: dict[int, int] = {}
    seen: set[tuple[int, int]] = set()
    columns = (rows, found.brand[rows], found.start[rows], found.end[rows], found.open[rows])
    for row, brand, start, end, counted in zip(*(column.tolist() for column in columns), strict=True):
        # Longer forms come first, so one that overlaps this form covers one of its ends.
        winner = winners.get(start, winners.get(end - 1))
        if winner == brand or (brand, start) in seen:
            keep[row] = False
        elif counted and winner is not None:
            found.reason[row] = Reason.LONGER_NAME
        elif counted:
            winners.update(dict.fromkeys(range(start, end), brand))
        seen.add((brand, start))
    return found[keep]


def cover_detached_endings(page: Page, found: Candidates) -> None:
    """Lengthens HP to HP's, and DPD to DPD-vel."""
    counted = np.flatnonzero(found.open)
    ends = found.end[counted]
    next_starts = np.r_[found.start[counted[1:]], len(page.text)][: len(counted)]
    detached = page.holds(ends, "'\u2019\u02bc-\u2011:") & page.in_word[ends + 1] & (next_starts > ends + 1)
    for row, end in zip(counted[detached].tolist(), ends[detached].tolist(), strict=True):
        ending = _DETACHED.match(page.text, end + 1)
        is_ending = ending and ending[0].islower() and fold(ending[0]) in detached_endings()
        if ending and is_ending and not (page.text[end] == "-" and ending[0] in _ENGLISH_PARTICLES):
            found.end[row] = ending.end()
