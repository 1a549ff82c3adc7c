"""Stretches of a page that look like a name, and why one may not count."""

from dataclasses import dataclass, fields
from enum import IntEnum

from askagain.scoring.matching.page import Flags, Indices


class Reason(IntEnum):
    COUNTED = 0
    ANOTHER_WORD = 1
    FOREIGN_ENDING = 2
    LOWER_CASE = 3
    ORDINARY_WORD = 4
    LINK = 5
    DISCLAIMER = 6
    EXCLUDED = 7
    LONGER_NAME = 8


EXPLANATIONS = {
    Reason.ANOTHER_WORD: "a longer word",
    Reason.FOREIGN_ENDING: "not an ending of this language",
    Reason.LOWER_CASE: "in lower case",
    Reason.ORDINARY_WORD: "used as an ordinary word",
    Reason.LINK: "in an address or a citation",
    Reason.DISCLAIMER: "the answer says it doesn't know the brand",
    Reason.EXCLUDED: "in an exclusion",
    Reason.LONGER_NAME: "part of another brand's name",
}


class Look(IntEnum):
    """How much the written form alone says."""

    UNRELATED = 0
    LONGER_WORD = 1
    NAME = 2
    CAPITALISED = 3  # a name, unless the grammar around it says otherwise
    ORDINARY = 4  # capitalised, and known to be an ordinary word too
    LOWER_CASE = 5
    LOWER_CASE_ORDINARY = 6
    EXCLUSION = 7
    EXCLUDING_WORD = 8


@dataclass(frozen=True)
class Candidates:
    """Parallel arrays, sorted by start. The steps fill in `reason` and may lengthen `end`."""

    answer: Indices
    brand: Indices
    start: Indices
    end: Indices
    look: Indices
    inflected_in: Indices  # the languages that have this form, or 0 for the name as it stands
    reason: Indices

    def __getitem__(self, rows: Indices | Flags) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[rows] for field in fields(self)))

    @property
    def open(self) -> Flags:
        still_counted: Flags = self.reason == Reason.COUNTED
        return still_counted

    @property
    def pair(self) -> Indices:
        """One number for each answer and brand."""
        return self.answer << 32 | self.brand

    def reject(self, rows: Flags, reason: Reason) -> None:
        self.reason[rows & self.open] = reason
