"""Scrunch's responses: each answer with the customer's brand and its competitors."""

import json
from collections.abc import Set
from contextlib import suppress
from typing import Any

from askagain.tables.exports.assembly import OWN_BRAND, BrandScore, assemble
from askagain.tables.exports.fields import Fields, at_path, first_filled, members
from askagain.tables.numbers import YES_OR_NO
from askagain.tables.table import Table, cell_text, counted_rows

SIGNATURE = frozenset(["id", "createdat", "promptid", "platform", "brandpresent", "responsetext"])
_TONES = {"positive": 1.0, "mixed": 0.0, "neutral": 0.0, "negative": -1.0}
# Scrunch says in which third of an answer a brand stands, not after how many others.
_BANDS = {"top": 1.0, "middle": 2.0, "bottom": 3.0}


def recognises(keys: Set[str], table: Table) -> bool:
    return keys >= SIGNATURE


def read(fields: Fields) -> Table:
    ids = fields.texts("id")
    ours = {
        "answer_id": ids,
        "prompt_id": fields.texts("prompt_id"),
        "prompt": fields.texts("prompt"),
        "model": fields.texts("platform"),
        "language": fields.texts("language"),
        "country": fields.texts("country"),
        "persona": first_filled(fields.texts("persona_name"), fields.texts("persona_id")),
        "time": fields.texts("created_at"),
        "text": fields.texts("response_text"),
        "citations": first_filled(fields.texts("citations"), fields.texts("citations_json")),
    }
    notes = [f"Read as a Scrunch export. It does not name the customer's brand, which is called {OWN_BRAND!r} here."]
    # Scrunch scores old answers again when the competitors change, so the last copy is the current one.
    rows = list({known or row: row for row, known in enumerate(ids)}.values())
    if len(rows) < len(ids):
        notes.append(f"Left out {counted_rows(len(ids) - len(rows))} whose id comes again: the pages overlap.")

    present, positions = fields.numbers("brand_present"), fields.texts("brand_position")
    tones, branded = fields.texts("brand_sentiment"), fields.texts("branded")
    rivals = _competitors(fields)
    names = list(dict.fromkeys(name for row in rows for name in rivals[row] or ()))
    # If the absent are listed too, a competitor that is not listed was not looked for.
    lists_absent = any(rival["present"] in (False, "false") for row in rows for rival in (rivals[row] or {}).values())
    scores = []
    for row in rows:
        own = _score(row, OWN_BRAND, present[row], positions[row], tones[row])
        scores.append(own._replace(mentioned=None, rank=None) if _is_yes(branded[row]) else own)
        listed = rivals[row]
        unlisted = {"present": None if lists_absent or listed is None else False}
        for name in names:
            rival = (listed or {}).get(name, unlisted)
            named = YES_OR_NO.get(cell_text(rival["present"]).lower())
            scores.append(_score(row, name, named, rival.get("position"), rival.get("sentiment")))
    if prompted := sum(_is_yes(branded[row]) for row in rows):
        notes.append(f"Left out of {OWN_BRAND}'s visibility and rank {counted_rows(prompted)} with a branded prompt.")
    if any(position.lower() in _BANDS for position in positions):
        notes.append("Scrunch's positions top, middle and bottom are read as the ranks 1, 2 and 3.")
    others = {"branded": branded} | {name: _joined(fields.texts(name)) for name in ("tags", "key_topics")}
    return assemble(fields, "scrunch", ours, notes, others=others, scores=scores)


def _competitors(fields: Fields) -> list[dict[str, dict[str, Any]] | None]:
    """For each answer, its competitors by name, or None if they were not looked for."""
    if "competitors" not in fields:
        lists = map(_names, fields.texts("competitors_present"))
        return [{name: {"present": True} for name in names} for names in lists]
    fields.drop("competitors_present")
    return [
        None
        if listed is None
        else {
            cell_text(rival["name"]): {"present": True} | rival for rival in members(listed) if at_path(rival, "name")
        }
        for listed in fields.objects("competitors")
    ]


def _score(row: int, brand: str, named: float | None, position: Any, tone: Any) -> BrandScore:
    if not named:
        return BrandScore(row, brand, None if named is None else 0)
    return BrandScore(row, brand, float(named), _number(position, _BANDS), _number(tone, _TONES))


def _number(value: Any, words: dict[str, float]) -> float | None:
    text = cell_text(value).strip().lower()
    try:
        return float(text)
    except ValueError:
        return words.get(text)


def _is_yes(text: str) -> bool:
    return bool(YES_OR_NO.get(text.strip().lower()))


def _names(cell: str) -> list[str]:
    """A JSON list, or the names between the bars with which connectors join them."""
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(cell), list):
            return list(map(cell_text, listed))
    return [name.strip() for name in cell.split("|") if name.strip()]


def _joined(cells: list[str]) -> list[str]:
    """So that --where tags=crm finds the answers with that one tag."""
    return [", ".join(_names(cell)) for cell in cells]
