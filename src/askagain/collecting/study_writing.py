"""New study files. None ever replaces an existing file."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.items import AoT

from askagain.collecting.study import Study
from askagain.collecting.study_file import study_text
from askagain.errors import AskAgainError
from askagain.tables.writing import write_file


@dataclass(frozen=True)
class Choice:
    """The part of a study to keep."""

    models: Sequence[str]
    languages: Sequence[str]
    prompts: Sequence[str]
    repeats: int
    both_searches: bool


def check_new(path: Path) -> None:
    if path.suffix.lower() != ".toml":
        raise AskAgainError(f"A study's name ends in .toml, and {path} does not. Choose one such as study.toml.")
    if os.path.lexists(path):
        raise AskAgainError(f"{path} exists, and was left as it is. Choose another name.")


def write_new(path: Path, text: str) -> None:
    check_new(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        raise AskAgainError(f"Cannot write {path}: {getattr(error, 'strerror', error)}. Choose another name.") from None
    write_file(text.encode, path, [".toml"])


def resized(study: Study, choice: Choice, folder: Path) -> str:
    """The study's file as it would stand in `folder`. Models and prompts that are left out become comments."""
    assert study.path is not None
    document: Any = tomlkit.parse(study_text(study.path).rstrip("\n") + "\n")
    document["repeats"] = choice.repeats
    if choice.languages:
        document["languages"] = list(choice.languages)
    for table in (*document["prompts"], *document.get("categories", {}).values()):
        table.pop("repeats", None)  # a planned design is even
    _set_search(document, study, choice)
    for table in (*document["models"], document.get("judge", {})):
        if "function" in table:
            table["function"] = _moved(table["function"], study.path.absolute().parent, folder)
    return _without(
        document,
        models=[n for n, model in enumerate(study.models) if model.name not in choice.models],
        prompts=[n for n, prompt in enumerate(study.prompts) if prompt.id not in choice.prompts],
    )


def _set_search(document: Any, study: Study, choice: Choice) -> None:
    """Of two ways the cheaper stays, and a country goes with the search that it steered."""
    uses_country = False
    for table, respondent in zip(document["models"], study.respondents, strict=True):
        searches = respondent.searches if choice.both_searches else respondent.searches[:1]
        if not any(map(respondent.country_when, searches)):
            if respondent.country:
                table.pop("country", None)
        elif respondent.model.name in choice.models:
            uses_country = True
    if not uses_country:
        document.pop("country", None)
    for table in (document, *document["models"]):
        if table.get("search") == "both" and not choice.both_searches:
            table["search"] = False


def _moved(function: str, old: Path, new: Path) -> str:
    where, _, name = function.rpartition(":")
    file = old / (where if where.endswith(".py") else where.replace(".", "/") + ".py")
    if old.resolve() == new.resolve() or Path(where).is_absolute() or not (where.endswith(".py") or file.exists()):
        return function
    return f"{Path(os.path.relpath(file.resolve(), new.resolve())).as_posix()}:{name}"


def _without(document: Any, **dropped: list[int]) -> str:
    whole, pieces = tomlkit.dumps(document), []
    for key, positions in dropped.items():
        for position in reversed(positions):
            tables, alone = document[key], tomlkit.document()
            if isinstance(tables, AoT):
                alone.append(key, AoT([tables[position]], parsed=True))
            piece = alone.as_string().strip("\n") + "\n"
            if whole.count(piece) == 1:
                pieces.append(piece)
            else:  # an inline table has no lines of its own
                del tables[position]
    text = tomlkit.dumps(document)
    for piece in pieces:
        text = text.replace(piece, re.sub(r"(?m)^(?=[^#\n])", "# ", piece))
    return text
