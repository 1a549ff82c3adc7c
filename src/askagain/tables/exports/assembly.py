"""From the columns that a reader found to a table with our headers, by rules that all exports share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from askagain.tables.exports.fields import Fields, first_filled
from askagain.tables.limits import check_shape
from askagain.tables.roles import PANEL_ROLES, normalise, role_of
from askagain.tables.table import ListTable, Table, cell_text

OWN_BRAND = "own brand"  # for exports that score the customer's brand without naming it
NO_LEVEL = "(none)"
OK = "ok"
_LABELS = ("model", "language", "country", "topic", "persona")
_OUR_ORDER = (
    *("answer_id", "prompt_id", "prompt", "model", "model_version", "language", "country", "topic", "persona"),
    *("repeat", "time", "status", "brand", "mentioned", "rank", "sentiment", "score", "successes", "trials"),
    *("text", "citations", "retrieved"),
)
_CUT_SHORT = {
    **dict.fromkeys(["length", "max_tokens", "model_length"], "truncated"),
    "content_filter": "blocked",
    "refusal": "refused",
}
_KEPT_WHEN_EMPTY = ("mentioned", "successes", "trials", "text")

Columns = dict[str, list[Any]]


class BrandScore(NamedTuple):
    row: int
    brand: str
    mentioned: float | None
    rank: float | None = None
    sentiment: float | None = None


def assemble(
    fields: Fields,
    vendor: str,
    ours: Columns,
    notes: Sequence[str],
    *,
    others: Columns | None = None,
    scores: Sequence[BrandScore] = (),
) -> Table:
    """`ours` and `others` have a value for each row of the export. With `scores`, each score is a row of the table."""
    ours = _completed(ours)
    others = _renamed(fields.rest() | (others or {}), vendor)
    rows = [score.row for score in scores] or range(fields.table.height)
    check_shape(len(rows), len(ours) + len(others))
    if scores:
        ours, others = ({name: [cells[row] for row in rows] for name, cells in part.items()} for part in (ours, others))
        ours |= {name: [getattr(score, name) for score in scores] for name in BrandScore._fields[1:]}
    columns = {name: ours[name] for name in _OUR_ORDER if name in ours} | others
    table = ListTable(
        {name: cells for name, cells in columns.items() if name in _KEPT_WHEN_EMPTY or _has_content(cells)},
        lambda row: fields.table.place(rows[row]),
    )
    table.notes, table.separator = (*fields.table.notes, *notes), fields.table.separator
    return table


def as_json(lists: list[Any]) -> list[str]:
    """Spelled once an answer, and not once for each of its brands."""
    return list(map(cell_text, lists))


def status_after(stop_reason: object) -> str:
    """The status of a call that returned, from the reason that the model stopped."""
    return _CUT_SHORT.get(str(stop_reason), OK)


def by_role(records: Sequence[Mapping[str, Any]], roles: Sequence[str]) -> tuple[Columns, Columns]:
    """The user's own variables: those that play one of these roles, under its name, and the others."""
    ours: Columns = {}
    others: Columns = {}
    for name in dict.fromkeys(name for record in records for name in record):
        role = role_of(name, roles)
        cells = [cell_text(record.get(name)) for record in records]
        if role and role not in ours:
            ours[role] = cells
        else:
            others[name] = cells
    return ours, others


def _has_content(cells: list[Any]) -> bool:
    return any(cell is not None and cell != "" for cell in cells)


def _completed(ours: Columns) -> Columns:
    ours = dict(ours)
    for name in _LABELS:
        if _has_content(ours.get(name, [])):  # a prompt asked without a persona is a level, not a gap
            ours[name] = [label if label.strip() else NO_LEVEL for label in ours[name]]
    if "prompt" in ours and _has_content(ours.get("prompt_id", [])):
        ours["prompt_id"] = first_filled(ours["prompt_id"], ours["prompt"])
    if texts := ours.get("text"):
        ids = ours.get("answer_id", [""] * len(texts))
        ours["answer_id"] = [known or f"row-{row}" for row, known in enumerate(ids, 1)]
        statuses = ours.get("status", [OK] * len(texts))
        if _has_content(texts):
            pairs = zip(statuses, texts, strict=True)
            statuses = ["empty" if status == OK and not text.strip() else status for status, text in pairs]
        ours["status"] = statuses
    return ours


def _renamed(others: Columns, vendor: str) -> Columns:
    """A field that would pass for one of our columns gets the vendor's name in front."""
    ours = set(map(normalise, _OUR_ORDER))
    return {
        f"{vendor}_{name}" if role_of(name, PANEL_ROLES) or normalise(name) in ours else name: cells
        for name, cells in others.items()
    }
