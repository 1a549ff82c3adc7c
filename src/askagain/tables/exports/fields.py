"""The fields of an export, each as a list with a value for every row."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from askagain.tables.codes import Indices
from askagain.tables.numbers import MISSING, read_numbers, refuse_rows
from askagain.tables.roles import normalise
from askagain.tables.table import Table, as_list


class Fields:
    """A field is found in any case or spacing, and is empty where the export lacks it.

    Reading a field uses it up. `rest` gives those that no reader asked for.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self._rows = np.arange(table.height)
        self._column_of = {normalise(name): at for at, name in reversed(list(enumerate(table.names)))}
        self._used: set[int] = set()

    def __contains__(self, name: str) -> bool:
        return normalise(name) in self._column_of

    def _use(self, name: str) -> int | None:
        at = self._column_of.get(normalise(name))
        if at is not None:
            self._used.add(at)
        return at

    def drop(self, *names: str) -> None:
        for name in names:
            self._use(name)

    def texts(self, name: str) -> list[str]:
        at = self._use(name)
        return [""] * self.table.height if at is None else self.table.texts(at, self._rows)

    def numbers(self, name: str) -> list[float | None]:
        """Yes is 1, #3 is 3 and an empty cell is None. Any other text is an error that names its row."""
        at = self._use(name)
        if at is None:
            return [None] * self.table.height
        return [None if value != value else value for value in read_numbers(self.table, at, self._rows).tolist()]

    def objects(self, name: str) -> list[Any]:
        """Lists and objects, whether they are stored as such or as JSON in a cell."""
        at = self._use(name)
        if at is None:
            return [None] * self.table.height
        values = self._values(at, self._rows)
        return [self._parsed(value, at, row) if isinstance(value, str) else value for row, value in enumerate(values)]

    def rest(self) -> dict[str, list[str]]:
        return {
            name: self.table.texts(at, self._rows) for at, name in enumerate(self.table.names) if at not in self._used
        }

    def records(self, names: Collection[str], rows: Indices) -> list[dict[str, Any]]:
        """These rows as they are stored, with those of the named fields that the table has."""
        columns = {name: self._values(at, rows) for at, name in enumerate(self.table.names) if name in names}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _values(self, column: int, rows: Indices) -> list[Any]:
        values = as_list(self.table.values(column, rows))
        return [value.tolist() if isinstance(value, np.ndarray) else value for value in values]

    def _parsed(self, text: str, column: int, row: int) -> Any:
        if text.strip().lower() in MISSING:
            return None
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            refuse_rows(self.table, column, np.array([row]), "which is not JSON. Use the export as it was saved.")


def at_path(value: Any, path: str) -> Any:
    """The value at a path such as "brand.name", or None if the path leads nowhere."""
    for name in path.split("."):
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def members(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | np.ndarray) else []


def variables_in(value: Any) -> dict[str, Any]:
    """An object's fields, without a tool's private ones and the nulls with which data frames pad them."""
    known = value if isinstance(value, dict) else {}
    return {str(name): part for name, part in known.items() if part is not None and not str(name).startswith("_")}


def first_filled(*columns: list[str]) -> list[str]:
    return [next((text for text in row if text.strip()), "") for row in zip(*columns, strict=True)]
