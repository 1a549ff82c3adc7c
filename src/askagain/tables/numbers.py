"""Numbers as people write them: 0,5 and 1,234.5, Yes and FALSE, 12% and #3."""

from collections.abc import Sequence
from typing import NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.codes import Indices
from askagain.tables.labels import quoted
from askagain.tables.roles import OUTCOME_ROLES, role_of
from askagain.tables.table import Table, counted_rows

TRUTH = {
    **dict.fromkeys(["true", "yes", "y", "t", "wahr", "vrai", "verdadero", "vero", "prawda"], True),
    **dict.fromkeys(["false", "no", "n", "f", "falsch", "faux", "falso", "fałsz"], False),
}
YES_OR_NO = TRUTH | {"1": True, "0": False}
MISSING = frozenset(["", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "-", "--"])
_ABSENT = ["absent", "not mentioned", "not named", "not ranked", "unranked", "nr"]
_EITHER = pl.col("point", "comma")


def read_numbers(table: Table, column: int, rows: Indices, counts: Sequence[int] = ()) -> NDArray[np.float64]:
    """The numbers on these rows, with NaN for an empty cell. The columns `counts` can only hold whole numbers."""
    stored = table.stored_numbers(column)
    if stored is not None:
        values = stored.take(rows)
    else:
        cells = table.cells(column)
        readings = _readings(cells.texts)
        values = _settle(readings, table, column, rows, counts)[cells.codes[rows]]
        missing = readings["missing"]
        if role_of(table.names[column]) == "rank":
            missing |= readings["text"].is_in(_ABSENT)
        unreadable = np.isnan(values) & ~missing.to_numpy()[cells.codes[rows]]
        way_out = "Correct or empty the cell, or choose another column with --outcome."
        refuse_cells(table, column, rows[unreadable], f"which is not a number. {way_out}")
    if np.isinf(values).any():
        refuse_rows(table, column, rows[np.isinf(values)], "which is not finite. Correct or empty the cell.")
    return values


def holds_numbers(table: Table, column: int, least: float = 1.0) -> bool:
    """Whether some cell is filled, and at least this share of the distinct ones are a number, a yes or a no."""
    stored = table.stored_numbers(column)
    if stored is not None:
        return not np.isnan(stored).all()
    readings = _readings(table.cells(column).texts).filter(~pl.col("missing"))
    return not readings.is_empty() and readings["point"].fill_null(readings["comma"]).count() >= least * len(readings)


def refuse_cells(table: Table, column: int, rows: Indices, reason: str) -> None:
    """An error that shows the first of these cells, if there are any."""
    if len(rows):
        refuse_rows(table, column, rows, reason)


def refuse_rows(table: Table, column: int, rows: Indices, reason: str) -> NoReturn:
    row = int(rows[0])
    more = f" The same goes for {counted_rows(len(rows) - 1, 'more')}." if len(rows) > 1 else ""
    raise AskAgainError(
        f"In {table.place(row)}, the column {table.names[column]} holds {quoted(table.text(row, column))}, "
        f"{reason}{more}"
    )


def _readings(texts: list[str]) -> pl.DataFrame:
    """Each text's value with a decimal point and with a decimal comma, null where it cannot be read so."""
    series = pl.Series("text", texts, pl.String)
    plain = series.cast(pl.Float64, strict=False).fill_nan(None)
    text = pl.col("text")
    if plain.null_count() == texts.count("") and not series.str.contains(r"^[+-]?[1-9]\d{0,2}\.\d{3}$").any():
        whole = ~series.str.contains(".", literal=True)
        return pl.DataFrame({"text": series, "point": plain, "comma": plain.set(~whole, None), "missing": series == ""})
    tidied = text.str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    tidied = tidied.str.replace_all("[\u2212\u2012-\u2014]", "-").str.strip_prefix("'")
    bare = text.str.replace(r"^#\s*", "").str.replace(r"\s*%$", "e-2").str.replace(r"^([+-])\s+", "$1")
    truth = text.replace_strict(TRUTH, default=None, return_dtype=pl.Float64)
    return (
        series.to_frame()
        .lazy()
        .select(tidied)
        .select(bare, truth=truth, missing=text.is_in(MISSING))
        .select(
            text,
            "missing",
            point=_value(text, decimal=".", thousands=",").fill_null(pl.col("truth")),
            comma=_value(text, decimal=",", thousands=".").fill_null(pl.col("truth")),
        )
        .collect()
    )


def _value(text: pl.Expr, decimal: str, thousands: str) -> pl.Expr:
    group = f"[{thousands} '\u2019]"
    shape = rf"^[+-]?(\d*|[1-9]\d{{0,2}}({group}\d{{3}})+)([{decimal}]\d*)?(e[+-]?\d+)?$"
    plain = text.str.replace_all(group, "").str.replace(decimal, ".", literal=True)
    return pl.when(text.str.contains(shape)).then(plain.cast(pl.Float64, strict=False))


def _decimal_marks(readings: pl.DataFrame) -> set[str]:
    """The marks that some cell proves, by making sense only with that one."""
    point, comma = readings["point"].is_not_null(), readings["comma"].is_not_null()
    return {mark for mark, proof in (("point", point & ~comma), ("comma", comma & ~point)) if proof.any()}


def _settle(
    readings: pl.DataFrame, table: Table, column: int, rows: Indices, counts: Sequence[int]
) -> NDArray[np.float64]:
    """One value a text. 1,234 and 1.234 have two readings, so the rest of the file has to decide."""
    point, comma = readings["point"].to_numpy(), readings["comma"].to_numpy()
    values = np.where(np.isnan(point), comma, point)
    codes = table.cells(column).codes[rows]
    doubtful = ((point < comma) | (point > comma))[codes]
    if not doubtful.any():
        return values
    marks = _decimal_marks(readings)
    # Only a semicolon file gives cause to doubt a plain 1.234.
    with_point = readings["text"].str.contains(".", literal=True).to_numpy()[codes]
    plain_points = table.separator != ";" and with_point[doubtful].all()
    if not marks and plain_points:
        return values
    marks = marks or _marks_elsewhere(table, column)
    for at in () if marks else counts:  # a count of 1,020 is no fraction
        whole = _readings(table.cells(at).texts).select(pl.when(_EITHER % 1 == 0).then(_EITHER))
        marks |= _decimal_marks(whole)
    if marks == {"point"}:
        return values
    shows_thousands = readings["text"].str.contains(r"\.\d{3}[.,]").any()
    if marks == {"comma"} and (shows_thousands or table.separator == ";" or not with_point[doubtful].any()):
        return np.where(np.isnan(comma), point, comma)
    small, large = sorted((point[codes[doubtful][0]], comma[codes[doubtful][0]]), key=abs)
    refuse_rows(
        table,
        column,
        rows[doubtful],
        f"which is ambiguous: its mark may be a decimal or a thousands separator, and the "
        f"file does not settle it. Write it as {small:.4f} or {large:g}.",
    )


def _marks_elsewhere(table: Table, column: int) -> set[str]:
    """Labels prove nothing: a model can be called 4.5 in any country."""
    marks: set[str] = set()
    for other, name in enumerate(table.names):
        is_measure = other != column and role_of(name) in (None, *OUTCOME_ROLES)
        if is_measure and table.stored_numbers(other) is None and holds_numbers(table, other):
            marks |= _decimal_marks(_readings(table.cells(other).texts))
    return marks
