"""Whole columns of citations cut into items, in polars."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from askagain.tables.citations.objects import CODE, QUOTED, SAYS_USE, URL_FIELDS, USE_FIELDS, urls_in
from askagain.tables.citations.text import MARKDOWN
from askagain.tables.codes import Indices
from askagain.tables.table import as_list, text_series
from askagain.tables.urls import REDIRECT

_UNESCAPED = r""""[^"\\]*"|'[^'\\]*'"""
_JOINTS = {"\n": " ", "\r": " "} | {
    mark + start: " " + start.strip() for mark in ",;|" for start in ("http://", "https://", " ")
}
_URL_KEY = r"""["']ur[li]["']: ?"""
_ITEM = pl.col("item")


def items_in(columns: list[pl.Series | list[Any]]) -> pl.DataFrame:
    """The members of lists, which are `listed`, and the words of plain text, in the order of their cells."""
    texts, parts = [], []
    for at, values in enumerate(columns):
        cell = np.arange(len(values)) * len(columns) + at
        if isinstance(values, pl.Series) and isinstance(values.dtype, pl.List | pl.Array):
            members = pl.DataFrame({"cell": cell, "item": values}).explode("item").drop_nulls()
            parts.append(_listed(members["cell"].to_numpy(), members["item"]))
        elif isinstance(values, pl.Series) and values.dtype == pl.String:
            texts.append(pl.DataFrame({"cell": cell, "item": values}))
        else:
            values = as_list(values)
            texts.append(_frame(cell, [value if isinstance(value, str) else None for value in values]))
            parts.append(_listed(cell, [None if isinstance(value, str) else value for value in values]))
    if texts:
        parts += _split(pl.concat(texts).drop_nulls())
    return pl.concat(parts).drop_nulls().sort("cell", maintain_order=True)


def _split(texts: pl.DataFrame) -> list[pl.DataFrame]:
    """Items recur where whole cells do not, so the usual shapes are split here, which leaves little for Python."""
    code = _ITEM.str.contains(CODE.pattern)
    other = rf"""(?:{QUOTED}|[^{{}}"'])*"""
    objects = _ITEM.str.contains(rf"^\[(?:\{{{other}{_URL_KEY}(?:{_UNESCAPED}){other}\}}[,\s]*)+\]$")
    urls = _ITEM.str.extract_all(f"{_URL_KEY}(?:{_UNESCAPED})")
    one_each = _ITEM.str.count_matches(_URL_KEY) == _ITEM.str.count_matches("{", literal=True)
    words = _ITEM.str.replace_many(_JOINTS).str.split(" ")
    shapes = [  # which cells, their items, what to take off each, and whether they are listed
        *(
            (_ITEM.str.contains(rf"^\[(?:{mark}[^{mark}\\]*{mark}[,\s]*)*\]$"), _between(mark), _ITEM, True)
            for mark in "\"'"
        ),
        (objects, urls, _ITEM.str.slice(6).str.strip_chars("'\" "), True),
        (code, pl.concat_list(_ITEM), _ITEM, True),
        (
            _ITEM.str.contains("](", literal=True),
            _ITEM.str.replace_all(MARKDOWN.pattern, " ").str.split(" "),
            _ITEM,
            False,
        ),
        (_ITEM.str.contains("/", literal=True), words, _ITEM, False),
        (_ITEM.is_not_null(), _ITEM.str.extract_all(r"[^\s,;|]+"), _ITEM, False),
    ]
    parts = []
    for fits, items, trimmed, listed in shapes:
        chosen = texts.select(fits).to_series()
        if fits is objects and chosen.any():
            chosen &= texts.select(one_each & ~_ITEM.str.contains(f"{REDIRECT}|{SAYS_USE}")).to_series()
        if chosen.any():
            members = texts.filter(chosen).select("cell", items).explode("item")
            parts.append(members.select("cell", trimmed, listed=listed))
            texts = texts.filter(~chosen)
    return [*parts, texts.with_columns(listed=False)]


def _between(mark: str) -> pl.Expr:
    return _ITEM.str.split(mark).list.gather_every(2, offset=1)


def _frame(cell: Indices, items: Sequence[str | None]) -> pl.DataFrame:
    return pl.DataFrame({"cell": cell, "item": text_series(items)})


def _listed(cell: Indices, values: pl.Series | list[Any]) -> pl.DataFrame:
    if isinstance(values, pl.Series) and isinstance(values.dtype, pl.Struct):
        urls = next((values.struct.field(name) for name in URL_FIELDS if name in values.struct.fields), None)
        if urls is not None and urls.dtype == pl.String and USE_FIELDS.isdisjoint(values.struct.fields):
            unclear = urls.fill_null("").str.contains(f"^$|{REDIRECT}").arg_true()
            values = urls.scatter(unclear, [" ".join(urls_in(value)) for value in values[unclear].to_list()])
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return pl.DataFrame({"cell": cell, "item": values}).with_columns(listed=True)
    lists = [urls_in(value) for value in as_list(values)]
    cell = np.repeat(cell, np.fromiter(map(len, lists), np.intp, len(lists)))
    return _frame(cell, list(chain.from_iterable(lists))).with_columns(listed=True)
