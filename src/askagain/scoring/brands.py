"""The brands to look for, from a command line, Python values or a file."""

import csv
import os
import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from askagain.errors import AskAgainError, choices
from askagain.paths import user_path
from askagain.scoring.matching.folding import fold

_LISTS = ("aliases", "exclusions", "domains", "topics")
_FILE_SUFFIXES = (".toml", ".txt", ".csv", ".tsv", ".json", ".yaml", ".yml", ".xlsx", ".xls")
_HEADERS = ("brand", "brands", "brand name", "brand_name", "name", "company")
_EXAMPLE = 'Give names such as "Acme,Globex", or a study file with brands = ["Acme", "Globex"].'


@dataclass(frozen=True)
class Brand:
    """`aliases` count as the name does. Inside one of the `exclusions`, such as "Usain Bolt", neither counts."""

    name: str
    aliases: tuple[str, ...] = ()
    exclusions: tuple[str, ...] = ()
    domains: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()  # the only ones in which it competes

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", _phrase(self.name, "A brand's name"))
        for key in _LISTS:
            object.__setattr__(self, key, _phrases(getattr(self, key), f"the {key} of {self.name!r}"))
        names = {fold(name) for name in (self.name, *self.aliases)}
        for exclusion in self.exclusions:
            if fold(exclusion) in names:
                raise AskAgainError(
                    f"The exclusion {exclusion!r} is a name of {self.name!r}, so it would hide every mention. "
                    "Exclude a longer phrase: case is ignored."
                )


GivenBrands = str | os.PathLike[str] | Brand | Mapping[str, Any] | Iterable[str | Brand | Mapping[str, Any]]


def read_brands(given: GivenBrands) -> tuple[Brand, ...]:
    """Brands from "Acme,Globex", a list, a mapping of names to aliases, a study file or a file of one name a line."""
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _names_a_file(given)):
        path = user_path(given)
        entries = _file_entries(path)
        try:
            return _from_entries(entries)
        except AskAgainError as error:
            raise AskAgainError(f"{path}: {error}") from None
    return _from_entries(given)


def _from_entries(entries: object) -> tuple[Brand, ...]:
    if isinstance(entries, str):
        entries = [name for name in re.split("[,\n\uff0c、]", entries) if name.strip()]
    elif isinstance(entries, Brand) or (isinstance(entries, Mapping) and "name" in entries):
        entries = [entries]
    elif isinstance(entries, Mapping):
        entries = [
            {"name": name, **(details if isinstance(details, Mapping) else {"aliases": details})}
            for name, details in entries.items()
        ]
    if not isinstance(entries, Iterable):
        raise AskAgainError(f"Cannot read brands from {entries!r}. {_EXAMPLE}")
    brands = tuple(_brand(entry) for entry in entries)
    if not brands:
        raise AskAgainError(f"The list of brands is empty. {_EXAMPLE}")
    _refuse_shared_names(brands)
    return brands


def _brand(entry: Any) -> Brand:
    if isinstance(entry, Brand):
        return entry
    if not isinstance(entry, Mapping):
        return Brand(entry)
    for key in entry:
        if key not in ("name", *_LISTS):
            raise AskAgainError(f"A brand has the unknown key {key!r}. {choices(str(key), ('name', *_LISTS))}")
    if "name" not in entry:
        raise AskAgainError(f'The brand {dict(entry)!r} has no name. Add one, as in name = "Acme".')
    return Brand(**entry)


def _refuse_shared_names(brands: tuple[Brand, ...]) -> None:
    owners: dict[str, Brand] = {}
    for brand in brands:
        for key, name in {fold(name): name for name in (brand.name, *brand.aliases)}.items():
            if key not in owners:
                owners[key] = brand
            elif fold(owners[key].name) == fold(brand.name):
                raise AskAgainError(
                    f"The brand {brand.name!r} is listed twice (case and accents are ignored). Remove one of them."
                )
            else:
                raise AskAgainError(
                    f"{name!r} names both {owners[key].name!r} and {brand.name!r}, and a mention can count for one "
                    "brand only. Remove it from the aliases of one of them."
                )


def _phrase(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise AskAgainError(f"{what} must be text, not {value!r}. Put it in quotes.")
    if value != value.encode(errors="replace").decode():
        raise AskAgainError(f"{what} is not valid text: {value!a}. Use a UTF-8 terminal, or put the brands in a file.")
    if not any(character.isalpha() or character.isdecimal() for character in fold(value)):
        raise AskAgainError(f"{what} is empty or has no letter or digit: {value!r}. Spell it out or remove it.")
    return unicodedata.normalize("NFC", " ".join(value.split()))


def _phrases(values: object, what: str) -> tuple[str, ...]:
    if values is None:
        return ()
    listed = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(dict.fromkeys(_phrase(value, f"One of {what}") for value in listed))


def _names_a_file(given: str) -> bool:
    if given.lower().endswith(_FILE_SUFFIXES):
        return True
    try:
        return Path(given).is_file()
    except (OSError, ValueError):  # a long list of names is no valid path
        return False


def _file_entries(path: Path) -> object:
    suffix = path.suffix.lower()
    if suffix in _FILE_SUFFIXES[4:]:
        raise AskAgainError(f"Cannot read brands from {path}. Use a .toml study file, or a .txt or .csv list.")
    try:
        content = path.read_bytes()
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise AskAgainError(f"Cannot open the brands file {path}: {error.strerror}. {_EXAMPLE}") from None
    except UnicodeDecodeError:
        raise AskAgainError(f"The brands file {path} is not UTF-8 text. Save it as UTF-8.") from None
    if suffix != ".toml":
        return _listed(path, [line for line in text.splitlines() if not line.lstrip().startswith(("#", "```", "sep="))])
    try:
        study = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise AskAgainError(f"{path} is not valid TOML: {error}. Correct it there.") from None
    if "brands" not in study:
        raise AskAgainError(f'{path} has no brands. Add brands = ["Acme", "Globex"] above its first [table].')
    return study["brands"]


def _listed(path: Path, lines: list[str]) -> list[Any]:
    """One name a line, or a row for each brand under a header."""
    rows = [[line] for line in lines]
    if path.suffix.lower() in (".csv", ".tsv"):
        separator = "\t" if path.suffix.lower() == ".tsv" else max(",;\t", key="".join(lines[:3]).count)
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error as error:
            raise AskAgainError(f"{path} is not valid CSV: {error}. Check its quotes.") from None
    rows = [row for row in rows if "".join(row).strip()]
    for at, row in enumerate(rows[:5]):
        header = [re.sub("^topic$", "topics", cell.strip().lower()) for cell in row]
        if name := next((word for word in _HEADERS if word in header), None):
            records = [dict(zip(header, row, strict=False)) for row in rows[at + 1 :]]
            return [
                {"name": record.get(name, "")}
                | {key: list(filter(str.strip, re.split("[,;|]", record.get(key, "")))) for key in _LISTS}
                for record in records
            ]
    names = [cell for row in rows for cell in row if cell.strip()]
    if len(names) > len(rows):
        raise AskAgainError(f"{path} has several columns. Head the names with `brand`, or put one on each line.")
    return names
