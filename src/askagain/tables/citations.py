"""The sources that each answer cites, from lists, objects or text."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from askagain.tables.codes import Indices, group_hashes
from askagain.tables.labels import quoted
from askagain.tables.numbers import MISSING, TRUTH
from askagain.tables.table import Table, cell_text, text_series
from askagain.tables.urls import REDIRECT, Link, NoSource, has_known_suffix, read_link

_URL_FIELDS = ("url", "uri", "link", "href")
_QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
_UNESCAPED = r""""[^"\\]*"|'[^'\\]*'"""
_CODE = re.compile(r"""^\s*(?:(?:[\w.]*\(|[\[{])\s*(?:(?:null|None|nan),?\s*)*)+["'{\]]\s*(?:[^(]|$)""")
_TOKEN = re.compile(rf"""(?s){_QUOTED}|["'].*|dtype=[^)]*|[\w.]*\(|[\[\]{{}}):]|(?:://|[^\s,:\[\]{{}}()])+""")
_MARKDOWN = re.compile(r"""\[(?:[^\[\]]|\[[^\[\]]*\])*\]\(| "[^"]*"\)""")  # all of a link but its target
_JOINTS = {"\n": " ", "\r": " "} | {
    mark + start: " " + start.strip() for mark in ",;|" for start in ("http://", "https://", " ")
}
_ONE_URL = re.compile(r"(?i:https?)://[^\s,;|/]+(?:/(?!.*[\s,;|]https?://).*)?")
_SIMPLE = r"^https?://[!#-&+\--:=?-Z_a-z~]+$"  # nothing to split or trim
_LOGIN = re.compile(r"(?<![^\s/])[^\s/?#:,;|]*:[^\s/?#]*@")  # a note must not show a password
_URL_KEY = r"""["']ur[li]["']: ?"""
_CITED_FLAGS = frozenset(["cited", "is_cited", "isCited", "was_cited", "wasCited", "Cited"])
_RETRIEVED_FLAGS = frozenset(["retrieved_only", "retrievedOnly"])
_KIND_FIELDS = frozenset(["type", "kind", "status", "role"])
_RETRIEVED_KINDS = ("retrieved", "retrieved_only", "consulted", "uncited", "web_search_result")
_USE_FIELDS = _CITED_FLAGS | _RETRIEVED_FLAGS | _KIND_FIELDS
_YES_OR_NO = TRUTH | {"1": True, "0": False}
_SAYS_USE = rf"""["'](?:{"|".join([*_CITED_FLAGS, *_RETRIEVED_FLAGS, *_RETRIEVED_KINDS])})["']"""
_is_redirect = lru_cache(maxsize=2**16)(re.compile(REDIRECT).search)
_ITEM = pl.col("item")

_Reader = Callable[[str], Link | NoSource]
_Found = list[Link | str]  # links, and the items that are none


@dataclass(frozen=True)
class Citations:
    """Citation i is on the position[i]th of the rows read. Pages and domains are sorted, and all of them occur."""

    position: Indices
    page: Indices  # -1 for a bare domain
    domain: Indices
    pages: list[str]
    domains: list[str]

    def urls(self) -> list[str]:
        """A URL for each citation: its page, or the home page of a bare domain."""
        pairs = zip(self.page.tolist(), self.domain.tolist(), strict=True)
        return [self.pages[page] if page >= 0 else "https://" + self.domains[domain] for page, domain in pairs]


def read_citations(table: Table, columns: Sequence[int], rows: Indices, notes: list[str]) -> Citations:
    """Every citation on these rows, repeats included, in the order written."""
    items = _items([table.values(column, rows) for column in columns])
    codes, examples = group_hashes(items.select("item", "listed").hash_rows().to_numpy())
    distinct, read = items[examples], cache(read_link)
    lists = [
        (_whole if simple else _in_item if listed else _in_text)(item, read)
        for item, listed, simple in distinct.select("item", "listed", simple=_ITEM.str.contains(_SIMPLE)).iter_rows()
    ]
    found = list(chain.from_iterable(lists))
    lengths = np.fromiter(map(len, lists), np.intp, len(lists))
    counts = lengths[codes]
    at = np.repeat(lengths.cumsum()[codes] - counts.cumsum(), counts) + np.arange(counts.sum())
    position = np.repeat(items["cell"].to_numpy() // len(columns), counts).astype(np.intp)
    page, pages = coded([None if isinstance(link, str) else link[0] for link in found])
    domain, domains = coded([None if isinstance(link, str) else link[1] for link in found])
    kept = domain[at] >= 0
    if not kept.all():
        name = table.names[columns[0]] + (f" to {table.names[columns[-1]]}" if len(columns) > 1 else "")
        notes += _notes(name, [str(found[index]) for index in at[~kept].tolist()], read, bool(domains))
    return Citations(position[kept], page[at[kept]], domain[at[kept]], pages, domains)


def coded(keys: list[str | None]) -> tuple[Indices, list[str]]:
    """Each key's place among the sorted distinct keys, or -1 for None, and those keys."""
    series = pl.Series(keys, dtype=pl.String)
    codes = series.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
    return codes, series.drop_nulls().unique().sort().to_list()


def _notes(name: str, left_out: list[str], read: _Reader, any_kept: bool) -> list[str]:
    notes = []
    for reason, what in (
        (NoSource.NOT_A_LINK, "no URL or domain"),
        (NoSource.PROVIDER, "a provider's search page, thumbnail or redirect in place of a source"),
    ):
        if items := [item for item in left_out if read(item) is reason]:
            example = quoted(_LOGIN.sub("", items[0]))
            if reason is NoSource.NOT_A_LINK and len(items) == len(left_out) and not any_kept:
                return [f"No citations were read: {name} holds no URL or domain, but values such as {example}."]
            counted = f"{len(items):,} item{'s' * (len(items) > 1)}"
            notes.append(f"In {name}, left out {counted} with {what}, such as {example}.")
    return notes


def _items(columns: list[pl.Series | list[Any]]) -> pl.DataFrame:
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
            values = values.to_list() if isinstance(values, pl.Series) else values
            texts.append(_frame(cell, [value if isinstance(value, str) else None for value in values]))
            parts.append(_listed(cell, [None if isinstance(value, str) else value for value in values]))
    if texts:
        parts += _split(pl.concat(texts).drop_nulls())
    return pl.concat(parts).drop_nulls().sort("cell", maintain_order=True)


def _split(texts: pl.DataFrame) -> list[pl.DataFrame]:
    """Items recur where whole cells do not, so the usual shapes are split here, which leaves little for Python."""
    code = _ITEM.str.contains(_CODE.pattern)
    other = rf"""(?:{_QUOTED}|[^{{}}"'])*"""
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
            _ITEM.str.replace_all(_MARKDOWN.pattern, " ").str.split(" "),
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
            chosen &= texts.select(one_each & ~_ITEM.str.contains(f"{REDIRECT}|{_SAYS_USE}")).to_series()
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
        urls = next((values.struct.field(name) for name in _URL_FIELDS if name in values.struct.fields), None)
        if urls is not None and urls.dtype == pl.String and _USE_FIELDS.isdisjoint(values.struct.fields):
            unclear = urls.fill_null("").str.contains(f"^$|{REDIRECT}").arg_true()
            values = urls.scatter(unclear, [" ".join(_members(value)) for value in values[unclear].to_list()])
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return pl.DataFrame({"cell": cell, "item": values}).with_columns(listed=True)
    lists = [_members(value) for value in (values.to_list() if isinstance(values, pl.Series) else values)]
    cell = np.repeat(cell, np.fromiter(map(len, lists), np.intp, len(lists)))
    return _frame(cell, list(chain.from_iterable(lists))).with_columns(listed=True)


def _members(value: Any, depth: int = 8) -> list[str]:
    if isinstance(value, dict) and not _USE_FIELDS.isdisjoint(value):
        if _only_retrieved(value):
            return []
        if isinstance(value.get("cited"), list | np.ndarray):  # beside a list of the retrieved
            value = value["cited"]
    if type(value) is dict and type(url := value.get("url")) is str and url and not _is_redirect(url):
        return [url]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple | set | dict):
        return [] if value is None else [cell_text(value)]
    if not depth:
        return ["lists nested too deeply"]
    if not isinstance(value, dict):
        return [text for part in value for text in ((part,) if type(part) is str else _members(part, depth - 1))]
    fields = {str(name).lower(): field for name, field in value.items() if isinstance(field, str) and field}
    if url := next(filter(None, map(fields.get, _URL_FIELDS)), None):
        if not _is_redirect(url):
            return [url]
        named = filter(None, [url, fields.get("title"), fields.get("domain")])
        return [next((text for text in named if not isinstance(read_link(text), NoSource)), url)]
    if "domain" in fields:
        return [fields["domain"]]
    # Gemini and OpenAI wrap the object in another, which names its kind.
    inner = [text for part in value.values() if isinstance(part, dict) for text in _members(part, depth - 1)]
    return inner or ["an object without a URL"] * any(part is not None for part in value.values())


def _only_retrieved(source: dict[Any, Any]) -> bool:
    """Whether an object says that the model was shown the page, but did not cite it."""
    said = {name: str(source[name]).lower() for name in _USE_FIELDS.intersection(source)}
    if flags := [said[name] for name in _CITED_FLAGS.intersection(said) if said[name] in _YES_OR_NO]:
        return not any(map(_YES_OR_NO.get, flags))
    return any(
        _YES_OR_NO.get(word) if name in _RETRIEVED_FLAGS else word in _RETRIEVED_KINDS for name, word in said.items()
    )


def _parsed(code: str) -> Any:
    """JSON, or what Python and NumPy print, as far as it goes. literal_eval would join NumPy's strings into one."""
    with suppress(ValueError, RecursionError):
        return json.loads(code)
    stack: list[list[Any]] = [[]]
    for token in _TOKEN.findall(code):
        if token[0] in "'\"":
            stack[-1].append(_unquoted(token))
        elif token[-1] in "[{(":
            stack.append([])
        elif token in "]})" and len(stack) > 1:
            done = stack.pop()
            pairs = {str(done[at - 1]): done[at + 1] for at in range(1, len(done) - 1) if done[at] == ":"}
            stack[-1].append(pairs or done)
        elif not token.startswith("dtype="):
            stack[-1].append(None if token.lower() in MISSING else token)
    return stack


def _unquoted(token: str) -> str:
    if token[-1] != token[0]:  # the cell was cut short, and half a URL is another page
        return "a list cut short"
    if "\\" in token:
        with suppress(ValueError):
            return str(json.loads('"' + token[1:-1].replace("\\'", "'").replace("\\x", "\\u00") + '"'))
    return token[1:-1]


def _whole(item: str, read: _Reader) -> _Found:
    return [item if isinstance(link := read(item), NoSource) else link]


def _in_item(item: str, read: _Reader) -> _Found:
    """A list has already said where its URLs end, so they may hold spaces and commas."""
    if _ONE_URL.fullmatch(item):
        return _whole(item, read)
    if _CODE.match(item) and (members := _members(_parsed(item))) != [item]:
        return [link for member in members for link in _in_item(member, read)]
    found = _in_text(item, read)
    if any(isinstance(link, str) for link in found) and len(found) > 1:  # a title, which may name a domain
        return [link for link in found if not isinstance(link, str) and link[0]] or [item]
    return found


def _in_text(text: str, read: _Reader) -> _Found:
    found: _Found = []
    for word in _MARKDOWN.sub(" ", text).split():
        for piece in map(_trimmed, _pieces(word)):
            if not isinstance(link := read(piece), NoSource):
                found.append(link)
            elif piece.lower() not in MISSING and word.lower() not in MISSING:
                found.append(piece)
    return found


def _pieces(word: str) -> list[str]:
    """Within a path or a query, a comma, semicolon or pipe separates only if another link follows."""
    first, *rest = re.split(r"([,;|]+)", _LOGIN.sub("", word))
    pieces = [first]
    for mark, part in zip(rest[::2], rest[1::2], strict=True):
        before, scheme, after = pieces[-1].partition("//")
        start = part.lstrip("'\"<([").lower()
        ended = not part or start.startswith(("http://", "https://")) or not any(c in (after or before) for c in "/?#")
        in_query = scheme and mark == "," and ("?" in after or "#" in after) and "utm_" not in after
        if ended or (not in_query and has_known_suffix(start.partition("/")[0].rstrip("])"))):
            pieces.append(part)
        else:
            pieces[-1] += mark + part
    return pieces


def _trimmed(piece: str) -> str:
    """Without the quotes and brackets around it. A URL keeps those that it opens itself."""
    marks = '"<>*`\u200b\ufeff' + "'" * piece.startswith("'")
    piece = piece.lstrip(marks + "([{").rstrip(marks + ".")
    while (opening := {")": "(", "]": "[", "}": "{"}.get(piece[-1:])) and piece.count(opening) < piece.count(piece[-1]):
        piece = piece[:-1].rstrip(marks + ".")
    return piece
