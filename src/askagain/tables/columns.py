"""Which column plays which role, from the headers and the user's options."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from askagain.errors import AskAgainError, choices
from askagain.tables.roles import OUTCOME_ROLES, ROLES, normalise, precedence, role_of
from askagain.tables.table import Table

ColumnOption: TypeAlias = Mapping[str, str] | Sequence[str] | str | None


def split_pairs(given: Mapping[str, Any] | Sequence[str] | str | None, usage: str) -> list[tuple[str, Any]]:
    """From "a=b", a list of such, or a mapping. A value may hold commas."""
    if isinstance(given, Mapping):
        return list(given.items())
    pairs = []
    for text in [given] if given and isinstance(given, str) else given or ():
        left, equals, right = str(text).partition("=")
        if not equals or not left.strip():
            raise AskAgainError(f"Cannot read {text!r}. Write it as {usage}.")
        pairs.append((left, right))
    return pairs


class Columns:
    """The role of each column of a table, and the column that an option means."""

    def __init__(self, table: Table, column: ColumnOption = None, known: Sequence[str] = ROLES) -> None:
        self.names, self._known = table.names, known
        self.roles = [role_of(header, known) for header in table.headers]
        for at, header in enumerate(table.headers):
            if normalise(header) == "answer" and _is_prose(table.cells(at).texts):
                self.roles[at] = "text"
            elif self.roles[at] == "search" and not _is_switched(table.cells(at).texts):
                self.roles[at] = None
        self._assigned: dict[str, int | None] = {}
        for word, name in split_pairs(column, "--column ROLE=NAME"):
            self._assign(word, name)
        self.roles = [None if role in self._assigned else role for role in self.roles]
        for role, assigned in self._assigned.items():
            if assigned is not None:
                self.roles[assigned] = role

    def _assign(self, word: str, name: str) -> None:
        role = word if word in self._known else role_of(word, self._known)
        if role is None:
            raise AskAgainError(f"--column knows no role {word!r}. {choices(word, self._known, most=30)}")
        at = self.find(name, "--column") if name and name.strip() else None
        for other_role, other in self._assigned.items():
            if (other_role == role) != (other == at) and (at is not None or other_role == role):
                raise AskAgainError(
                    f"--column {word}={name} conflicts with the one for {other_role}. "
                    "Give each role one column, and each column one role."
                )
        self._assigned[role] = at

    def is_assigned(self, role: str) -> bool:
        return role in self._assigned

    def having(self, *roles: str) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]

    def precedence(self, column: int) -> int:
        return precedence(self.names[column])

    def best(self, role: str) -> int | None:
        """The one column that plays a role. A tie is the user's to break."""
        found = self.having(role)
        if len(found) > 1:
            top = min(map(self.precedence, found))
            found = [at for at in found if self.precedence(at) == top]
        if len(found) > 1:
            first, second = (self.names[at] for at in found[:2])
            option = "--outcome NAME" if role in OUTCOME_ROLES else f"--column {role}=NAME"
            way_out = "Rename one" if first == second else f"Choose with {option}"
            raise AskAgainError(f"Both {first!r} and {second!r} could be the {role} column. {way_out}.")
        return found[0] if found else None

    def find(self, name: str, option: str) -> int:
        """By exact name, then in any case or spacing, then by role."""
        name = str(name).strip()
        found = [at for at, known in enumerate(self.names) if known == name] or [
            at for at, known in enumerate(self.names) if normalise(known) == normalise(name)
        ]
        if len(found) > 1:
            raise AskAgainError(
                f"{option} {name} could mean any of the columns {self.listed(found)}. Rename all but one."
            )
        if found:
            return found[0]
        role = role_of(name, self._known)
        by_role = self.best(role) if role else None
        if by_role is None:
            raise AskAgainError(f"{option}: there is no column {name!r}. {choices(name, self.names, most=30)}")
        return by_role

    def listed(self, columns: Sequence[int]) -> str:
        return ", ".join(self.names[at] for at in columns)


def _is_prose(texts: list[str]) -> bool:
    """A column headed "answer" holds ids in some files, and the answers themselves in others."""
    return any(text.strip().count(" ") > 3 or len(text) > 200 for text in texts)


def _is_switched(texts: list[str]) -> bool:
    """A column headed "search" is a facet only if it says, in every row, whether search was on, and it varies."""
    return len(texts) == 2 and all(text.strip() for text in texts)
