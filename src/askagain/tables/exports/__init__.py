"""Other tools' exports, recognised by their fields and read as tables with our own headers."""

from collections.abc import Set
from typing import Any, Protocol

import numpy as np

from askagain.errors import AskAgainError
from askagain.tables.exports import canonry, inspect_ai, peec, profound, promptfoo, scrunch
from askagain.tables.exports.fields import Fields, at_path
from askagain.tables.exports.numbered import with_citations_joined
from askagain.tables.json_records import table_of_records
from askagain.tables.roles import normalise
from askagain.tables.table import Table


class _Format(Protocol):
    """Each format's module. `keys` are the table's normalised headers."""

    def recognises(self, keys: Set[str], table: Table) -> bool: ...
    def read(self, fields: Fields) -> Table: ...


_FORMATS: tuple[_Format, ...] = (profound, peec, scrunch, canonry, promptfoo, inspect_ai)
# Where a JSON document keeps its records, and the fields by which they are known.
_ENVELOPES = (
    ("items", scrunch.SIGNATURE),
    ("data", peec.SIGNATURE),
    ("results.results", promptfoo.SIGNATURE),
    ("results", promptfoo.SIGNATURE),
    ("samples", inspect_ai.SIGNATURE),
)
_ENVELOPE_HEADERS = frozenset(path.partition(".")[0] for path, _ in _ENVELOPES)


def as_own_table(table: Table) -> Table:
    """An export under our own headers, with a note that names it. Any other table keeps its headers."""
    if not _ENVELOPE_HEADERS.isdisjoint(table.headers):
        table = _records_of_pages(table)
    table = with_citations_joined(table)
    keys = set(map(normalise, table.headers))
    for export in _FORMATS:
        if export.recognises(keys, table):
            return export.read(Fields(table))
    return table


def is_page(document: Any) -> bool:
    """Whether a JSON document wraps the records of an export."""
    return _records_path(document) is not None


def _records_path(document: Any) -> str | None:
    for path, signature in _ENVELOPES:
        records = at_path(document, path)
        first = records[0] if isinstance(records, list | np.ndarray) and len(records) else None
        if isinstance(first, dict) and signature <= {normalise(str(name)) for name in first}:
            return path
    return None


def _records_of_pages(table: Table) -> Table:
    """A table with a page in each row becomes one with a record in each row."""
    first_rows = np.arange(min(table.height, 100))  # some pages may be empty
    if not any(map(is_page, Fields(table).records(_ENVELOPE_HEADERS, first_rows))):
        return table
    pages = Fields(table).records({*_ENVELOPE_HEADERS, "eval"}, np.arange(table.height))
    path = next(filter(None, map(_records_path, pages)))
    records, places = [], []
    for page_number, page in enumerate(pages, 1):
        found = at_path(page, path)
        if not isinstance(found, list | np.ndarray):
            raise AskAgainError(
                f"Page {page_number} of the export has no `{path}`: it may be an error reply. Fetch it again."
            )
        # What the page says of all its records.
        shared = {"timestamp": at_path(page, "results.timestamp"), "model": at_path(page, "eval.model")}
        shared = {name: value for name, value in shared.items() if value}
        records += [shared | record if isinstance(record, dict) else record for record in found]
        places += [(page_number, at) for at in range(1, len(found) + 1)]
    place = "record {1}" if len(pages) == 1 else "record {1} of page {0}"
    unfolded = table_of_records(records, lambda row: place.format(*places[row]))
    unfolded.notes = table.notes
    return unfolded
