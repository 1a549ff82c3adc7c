"""A study's mistakes, gathered by key so that one run shows them all. No message holds an API key."""

import re
from collections.abc import Iterable
from typing import TypeVar

from pydantic import ValidationError

from askagain.collecting.study_schema import Entry
from askagain.errors import AskAgainError, choices

_MOST_SHOWN = 30
_SECRET_NAME = re.compile(
    r"(.*[-_])?(api[-_]?key|authorization|password|secret)|key|token|(api|access|auth|bearer)[-_]?(token|key)", re.I
)
_SECRET_VALUE = re.compile(
    r"(?<![\w/-])((sk|xai|pplx)-(?=[\w-]*(?-i:[A-Z\d]))[\w-]{20,}|(gsk|hf)_\w{30,}|AIza[\w-]{30,})", re.ASCII
)
_TYPES = {
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes",
    "string_type": "must be text, in quotes",
    "string_pattern_mismatch": "is empty",
    "list_type": 'must be a list, such as ["en", "pl"]',
    "too_short": "is empty",
    "dict_type": "must be a table, such as { key = 1 }",
    "missing": "is missing",
    "invalid-json-value": "must be text, a number, true, false, a list or a table",
}
KEY_IN_FILE = (
    "seems to hold an API key, and a study is copied into its store. "
    'Put the key in an environment variable, and name that with api_key_env = "MY_KEY".'
)

Checked = TypeVar("Checked", bound=Entry)


class Mistakes:
    def __init__(self) -> None:
        self._found: dict[str, str] = {}

    def add(self, key: str, message: str) -> None:
        """The first mistake at a key stands: later ones tend to follow from it."""
        self._found.setdefault(key, message)

    def checked(self, schema: type[Checked], table: object, key: str = "") -> Checked | None:
        """The table without its faulty keys, or None if it cannot do without them."""
        if not isinstance(table, dict):
            self.add(key, "must be a table of keys and values.")
            return None
        for name in table:
            if name not in schema.model_fields:
                self.add(_inside(key, name), f"is not a known key. {_hint(name, schema, key)}")
        try:
            return schema.model_validate(table)
        except ValidationError as error:
            faults = error.errors(include_input=False)
        for fault in faults:
            message = re.sub("^(Input should|Value error, must)", "must", fault["msg"])
            self.add(_inside(key, fault["loc"][0]), _TYPES.get(fault["type"], message) + ".")
        faulty = {str(fault["loc"][0]) for fault in faults}
        if any(schema.model_fields[name].is_required() for name in faulty):
            return None
        return schema.model_validate({name: value for name, value in table.items() if name not in faulty})

    def listed(self, schema: type[Checked], tables: object, key: str) -> dict[str, Checked]:
        """By key, counted from 1 as a reader of the file would."""
        if not isinstance(tables, list) or not tables:
            self.add(key, f"needs at least one [[{key}]] table, with double brackets.")
            return {}
        entries = {f"{key}[{n}]": self.checked(schema, table, f"{key}[{n}]") for n, table in enumerate(tables, 1)}
        return {place: entry for place, entry in entries.items() if entry is not None}

    def refuse_duplicates(self, labels: Iterable[tuple[str, str]], way_out: str) -> None:
        """`labels` are (key, label). Case is ignored, as it is when the answers are read."""
        first: dict[str, str] = {}
        for key, label in labels:
            if (other := first.setdefault(" ".join(label.casefold().split()), key)) != key:
                self.add(key, f"is the same as {other}. {way_out}")

    def refuse_secrets(self, value: object, key: str = "") -> None:
        if isinstance(value, dict):
            for name, inner in value.items():
                is_for_a_key = _SECRET_NAME.fullmatch(name) and isinstance(inner, str) and not key.startswith("brands")
                if is_for_a_key or _SECRET_VALUE.search(name):
                    self.add(_inside(key, name), KEY_IN_FILE)
                self.refuse_secrets(inner, _inside(key, name))
        elif isinstance(value, list):
            for n, inner in enumerate(value, 1):
                self.refuse_secrets(inner, f"{key}[{n}]")
        elif isinstance(value, str) and (_SECRET_VALUE.search(value) or re.fullmatch(r"Bearer \S{8,}", value)):
            self.add(key, KEY_IN_FILE)

    def raise_any(self, source: str) -> None:
        if not (count := len(self._found)):
            return
        lines = [f"{key} {message}" for key, message in self._found.items()][:_MOST_SHOWN]
        lines += [f"... and {count - _MOST_SHOWN:,} more."] * (count > _MOST_SHOWN)
        text = f"{source}: {lines[0]}" if count == 1 else "\n  ".join([f"{source} has {count:,} mistakes:", *lines])
        raise AskAgainError(_SECRET_VALUE.sub("[hidden]", text))


def _inside(key: str, name: object) -> str:
    return f"{key}.{name}" if key else str(name)


def _hint(name: str, schema: type[Entry], key: str) -> str:
    # TOML gives a key that follows a [table] to that table.
    if key and name in ("brands", "cap", "repeats", "languages", "concurrency"):
        return "If it is meant for the whole study, move it above the first [table]."
    if not key and name == "requests_per_minute":
        return "Give it to a model, or to all of a provider's in a table such as [providers.openai]."
    if name in ("budget", "max_cost", "max_spend"):
        return "Did you mean 'cap'?"
    return choices(name, schema.model_fields, most=20)
