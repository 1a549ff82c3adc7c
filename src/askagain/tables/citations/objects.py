"""The URLs in lists and objects, whether stored as such, as JSON or as Python prints them."""

import json
import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from askagain.tables.numbers import MISSING, YES_OR_NO
from askagain.tables.table import cell_text
from askagain.tables.urls import REDIRECT, NoSource, read_link

URL_FIELDS = ("url", "uri", "link", "href")
QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
CODE = re.compile(r"""^\s*(?:(?:[\w.]*\(|[\[{])\s*(?:(?:null|None|nan),?\s*)*)+["'{\]]\s*(?:[^(]|$)""")
_TOKEN = re.compile(rf"""(?s){QUOTED}|["'].*|dtype=[^)]*|[\w.]*\(|[\[\]{{}}):]|(?:://|[^\s,:\[\]{{}}()])+""")
_CITED_FLAGS = frozenset(["cited", "is_cited", "isCited", "was_cited", "wasCited", "Cited"])
_RETRIEVED_FLAGS = frozenset(["retrieved_only", "retrievedOnly"])
_KIND_FIELDS = frozenset(["type", "kind", "status", "role"])
_RETRIEVED_KINDS = ("retrieved", "retrieved_only", "consulted", "uncited", "web_search_result")
USE_FIELDS = _CITED_FLAGS | _RETRIEVED_FLAGS | _KIND_FIELDS
SAYS_USE = rf"""["'](?:{"|".join([*_CITED_FLAGS, *_RETRIEVED_FLAGS, *_RETRIEVED_KINDS])})["']"""
_is_redirect = lru_cache(maxsize=2**16)(re.compile(REDIRECT).search)


def urls_in(value: Any, depth: int = 8) -> list[str]:
    if isinstance(value, dict) and not USE_FIELDS.isdisjoint(value):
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
        return [text for part in value for text in ((part,) if type(part) is str else urls_in(part, depth - 1))]
    fields = {str(name).lower(): field for name, field in value.items() if isinstance(field, str) and field}
    if url := next(filter(None, map(fields.get, URL_FIELDS)), None):
        if not _is_redirect(url):
            return [url]
        named = filter(None, [url, fields.get("title"), fields.get("domain")])
        return [next((text for text in named if not isinstance(read_link(text), NoSource)), url)]
    if "domain" in fields:
        return [fields["domain"]]
    # Gemini and OpenAI wrap the object in another, which names its kind.
    inner = [text for part in value.values() if isinstance(part, dict) for text in urls_in(part, depth - 1)]
    return inner or ["an object without a URL"] * any(part is not None for part in value.values())


def _only_retrieved(source: dict[Any, Any]) -> bool:
    """Whether an object says that the model was shown the page, but did not cite it."""
    said = {name: str(source[name]).lower() for name in USE_FIELDS.intersection(source)}
    if flags := [said[name] for name in _CITED_FLAGS.intersection(said) if said[name] in YES_OR_NO]:
        return not any(map(YES_OR_NO.get, flags))
    return any(
        YES_OR_NO.get(word) if name in _RETRIEVED_FLAGS else word in _RETRIEVED_KINDS for name, word in said.items()
    )


def parsed(code: str) -> Any:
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
