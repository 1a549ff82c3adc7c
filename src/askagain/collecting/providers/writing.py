"""What the writers of every request format share."""

from collections.abc import Mapping
from typing import Any

from askagain.collecting.providers.reading import Json
from askagain.collecting.records import Question


def given(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def location(question: Question) -> Json | None:
    return {"type": "approximate", "country": question.country.upper()} if question.country else None


def as_messages(prompt: str) -> Json:
    return {"messages": [{"role": "user", "content": prompt}]}


def merged(fields: Mapping[str, Any], options: Mapping[str, Any]) -> Json:
    """Tables are merged, so that an option beside a cap leaves the cap in place."""
    result = dict(fields)
    for name, value in options.items():
        both_tables = isinstance(value, Mapping) and isinstance(result.get(name), Mapping)
        result[name] = merged(result[name], value) if both_tables else value
    return result
