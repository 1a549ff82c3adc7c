"""JSON and JSON Lines. Each value keeps its own type, so no early row decides how a later one is read."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from askagain.errors import AskAgainError
from askagain.tables.limits import check_shape
from askagain.tables.roles import count_roles
from askagain.tables.table import ListTable, Table, cell_text

_SHAPES = "Give a list of records, one record a line, or an object of equally long columns."
_NEXT_VALUE = re.compile(r"[^\s\ufeff\x1a]")


def read_json(text: str, is_record: Callable[[Any], bool] = lambda document: False) -> Table:
    """A lone document is searched for its table, unless `is_record` says that it is a row itself."""
    lines: list[int] = []
    documents = _documents(text, lines)
    first_two = list(islice(documents, 2))
    if len(first_two) == 1 and isinstance(first_two[0], list | dict) and not is_record(first_two[0]):
        return _table_in(first_two[0])
    return table_of_records(chain(first_two, documents), lambda row: f"line {lines[row]}")


def first_document(text: str) -> Any:
    return next(_documents(text, []))


def _documents(text: str, lines: list[int]) -> Iterator[Any]:
    """Each top-level value, adding the line on which it starts to `lines`."""
    decode = json.JSONDecoder().raw_decode
    start, end, line = 0, 0, 1
    while found := _NEXT_VALUE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        lines.append(line)
        try:
            document, end = decode(text, start)
        except json.JSONDecodeError as error:
            record = f" in the record that starts on line {line}" if line not in (1, error.lineno) else ""
            raise AskAgainError(
                f"The JSON is broken at line {error.lineno}, column {error.colno}{record}: {error.msg}. "
                "Mend it there, or export the file again."
            ) from None
        except (RecursionError, ValueError):
            raise AskAgainError(
                f"The JSON from line {line} is nested too deeply or holds an endless number. {_SHAPES}"
            ) from None
        yield document


def _record_number(row: int) -> str:
    return f"record {row + 1}"


def _table_in(document: Any) -> Table:
    if isinstance(document, list):
        if document and all(isinstance(row, list) for row in document):
            return _from_rows(document[0], document[1:])
        return table_of_records(document, _record_number)
    if isinstance(document.get("columns"), list):
        rows = document.get("data", document.get("rows"))
        if isinstance(rows, list) and all(isinstance(row, list) for row in rows):
            return _from_rows(document["columns"], rows)
    values = list(document.values())
    if len(values) > 1 and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if count_roles(values[0]):
            return table_of_records(values, _record_number)
        columns = {name: [column[key] for key in values[0]] for name, column in document.items()}
        return ListTable(columns, _record_number)  # the default of pandas
    lists = dict(_record_lists(document))
    if len(lists) > 1:
        lists = {name: rows for name, rows in lists.items() if count_roles(rows[0]) > 1} or lists
    if len(lists) > 1:
        raise AskAgainError(f"The JSON holds several lists of records ({', '.join(lists)}). Keep only the table.")
    if lists:
        return table_of_records(lists.popitem()[1], _record_number)
    if values and all(isinstance(value, list) for value in values):
        if len({len(value) for value in values}) > 1:
            lengths = ", ".join(f"{name} {len(column):,}" for name, column in document.items())
            raise AskAgainError(f"The JSON's columns differ in length ({lengths}). Write null for a missing value.")
        return ListTable(document, _record_number)
    return table_of_records([document], _record_number)


def _record_lists(document: dict[str, Any], path: str = "", depth: int = 4) -> Iterator[tuple[str, list[Any]]]:
    for name, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            yield path + name, value
        elif isinstance(value, dict) and depth:
            yield from _record_lists(value, f"{path}{name}.", depth - 1)


def _from_rows(headers: list[Any], rows: list[list[Any]]) -> Table:
    names = [cell_text(header) for header in headers]
    if len(set(names)) < len(names):
        raise AskAgainError(f"The JSON's first row is not a header of distinct names. {_SHAPES}")
    for at, row in enumerate(rows):
        if len(row) != len(names):
            raise AskAgainError(
                f"The header has {len(names)} values but {_record_number(at)} has {len(row)}. "
                "Write null for a missing value."
            )
    return table_of_records((dict(zip(names, row, strict=True)) for row in rows), _record_number)


def table_of_records(records: Iterable[Any], place: Callable[[int], str]) -> Table:
    columns: dict[str, list[Any]] = {}
    shared: dict[str, str] = {}  # one copy of each label, not one a row
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise AskAgainError(f"In the JSON, {place(row)} is not an object with named values. {_SHAPES}")
        if record.keys() != columns.keys():
            for name in record:
                if name not in columns:
                    check_shape(row, len(columns) + 1)
                    columns[name] = [None] * row
            check_shape(row, len(columns))
        for name, column in columns.items():
            value = record.get(name)
            column.append(shared.setdefault(value, value) if type(value) is str else value)
    return ListTable(columns, place)
