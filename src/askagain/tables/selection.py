"""Choosing the outcome, the object and the facets of a scored table."""

from collections.abc import Sequence
from dataclasses import dataclass

from askagain.errors import AskAgainError, choices
from askagain.tables.columns import Columns
from askagain.tables.numbers import holds_numbers
from askagain.tables.roles import FACET_ROLES, OUTCOME_ROLES, is_row_number
from askagain.tables.table import Table


@dataclass(frozen=True)
class Selection:
    """Column positions. No column is in two fields."""

    outcome: int
    object: int | None
    facets: list[int]
    other_facets: list[int]  # recognised but not chosen: they still tell rows apart
    answer: int | None
    occasions: list[int]  # every repeat and time column
    status: int | None

    @property
    def design(self) -> list[int]:
        return self.facets if self.object is None else [self.object, *self.facets]

    @property
    def identifiers(self) -> list[int]:
        """The columns that tell the repeats of one cell apart."""
        return self.occasions if self.answer is None else [self.answer, *self.occasions]


def select_columns(
    table: Table,
    columns: Columns,
    outcome: str | None,
    object: str | None,
    facets: str | Sequence[str] | None,
    notes: list[str],
) -> Selection:
    taken: dict[int, str] = {}

    def take(name: str, option: str) -> int:
        at = columns.find(name, option)
        if at in taken:
            raise AskAgainError(
                f"The column {table.names[at]} is named by {taken[at]} and again by {option}. Name it once."
            )
        taken[at] = option
        return at

    def recognised(role: str) -> int | None:
        """Exports often carry a column that nobody filled in."""
        if all(at in taken for at in columns.having(role)):
            return None
        at = columns.best(role)
        if at is None or at in taken:
            return None
        if is_blank(table, at):
            notes.append(f"The column {table.names[at]} is empty in every row, so it is not used.")
            return None
        return at

    outcome_at = None if outcome is None else take(outcome, "--outcome")
    object_at = None if object is None else take(object, "--object")
    facets_at = [take(name, "--facets") for name in facet_names(facets, table)]
    if object is None:
        object_at = recognised("brand")
    if facets is None:
        facets_at = sorted(at for at in map(recognised, FACET_ROLES) if at is not None)
    used = {*taken, *facets_at} | ({object_at} if object_at is not None else set())
    if outcome_at is None:
        outcome_at = _default_outcome(table, columns, used, notes)
    used.add(outcome_at)
    free = [name for at, name in enumerate(table.names) if at not in used]
    # Objects with only repeats are a design too, unless an unrecognised column may be the missing facet.
    unknown = facets is None and any(role is None and at not in used for at, role in enumerate(columns.roles))
    if not facets_at and (object_at is None or unknown):
        raise AskAgainError(
            "At least one facet is needed: a column such as prompt, model or language. "
            + (f"Name yours with --facets. {choices('', free, most=30)}" if free else "Add one to the table.")
        )
    return Selection(
        outcome=outcome_at,
        object=object_at,
        facets=facets_at,
        other_facets=[at for at in columns.having("brand", *FACET_ROLES) if at not in used],
        answer=recognised("answer"),
        occasions=[at for at in columns.having("repeat", "time") if at not in used and not is_blank(table, at)],
        status=recognised("status"),
    )


def is_blank(table: Table, column: int) -> bool:
    return not any(text.strip() for text in table.cells(column).texts)


def facet_names(facets: str | Sequence[str] | None, table: Table) -> list[str]:
    names: list[str] = []
    for given in [facets] if isinstance(facets, str) else () if facets is None else map(str, facets):
        names += [given] if given in table.names else [name for name in given.split(",") if name.strip()]
    return names


def _default_outcome(table: Table, columns: Columns, used: set[int], notes: list[str]) -> int:
    recognised = [at for at in columns.having(*OUTCOME_ROLES) if at not in used]
    for role in OUTCOME_ROLES:
        at = columns.best(role) if any(columns.roles[at] == role for at in recognised) else None
        if at in recognised:
            if len(recognised) > 1:
                others = columns.listed([other for other in recognised if other != at])
                notes.append(f"The outcome is {table.names[at]}. Choose another ({others}) with --outcome.")
            return at
    free = [at for at, role in enumerate(columns.roles) if role is None and at not in used]
    numeric = [at for at in free if not is_row_number(table.headers[at]) and holds_numbers(table, at)]
    texts = columns.having("text")
    # Beside raw answers and no brands, a lone number is a token count or a price.
    if texts and not (numeric and columns.having("brand")):
        raise AskAgainError(
            f"The table has raw answers ({table.names[texts[0]]}) but no outcome. "
            'Score them with --brands "Acme,Globex", or name your own scores with --outcome.'
        )
    if len(numeric) == 1:
        notes.append(f"The outcome is {table.names[numeric[0]]}, the only other column of numbers.")
        return numeric[0]
    names = [table.names[at] for at in numeric or free] or table.names
    raise AskAgainError(f"Cannot tell which column is the outcome. Name it with --outcome. {choices('', names)}")
