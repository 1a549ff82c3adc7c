"""Profound's CSV of raw answers, and its two other exports, which cannot be analysed."""

import re
from collections import defaultdict
from collections.abc import Set

from askagain.errors import AskAgainError
from askagain.tables.exports.assembly import OWN_BRAND, BrandScore, assemble
from askagain.tables.exports.fields import Fields, first_filled
from askagain.tables.labels import fold, tidy
from askagain.tables.roles import PANEL_ROLES, role_of
from askagain.tables.table import Table

MOST_BRANDS = 20  # Profound lists every name that it finds, which can be thousands
_ANSWER_KEYS = frozenset(["runid", "platform", "prompt", "mentioned"])
_SUMMARY_KEYS = frozenset(["asset", "visibility", "shareofvoice", "averageposition"])
_CITATION_KEYS = frozenset(["runid", "platform", "url", "hostname", "citationcategory"])
_BETWEEN_NAMES = re.compile(r",(?!\d{3}\b| ?(?:inc|llc|llp|ltd|co|corp|plc|s\.a|l\.l\.c)\.?(?:,|$))", re.IGNORECASE)
_WAY_OUT = "Export the raw data with citations instead: it has a row for each answer."
_LEAST_AGREEMENT = 0.8


def recognises(keys: Set[str], table: Table) -> bool:
    if keys >= _SUMMARY_KEYS:
        return not any(role_of(key, PANEL_ROLES) == "trials" for key in keys)
    has_own_fields = "normalizedmentions" in keys or keys >= {"platformid", "mentions", "searchqueries"}
    return keys >= _CITATION_KEYS or (keys >= _ANSWER_KEYS and has_own_fields)


def read(fields: Fields) -> Table:
    if "asset" in fields and "run_id" not in fields:
        raise AskAgainError(
            "This is Profound's summary export. Its percentages come without the number of answers behind them, "
            f"and 40% of 5 answers is far less certain than 40% of 500, so they cannot be tested. {_WAY_OUT}"
        )
    if "citationCategory" in fields and "response" not in fields:
        raise AskAgainError(
            "This is Profound's export of citations. It has a row for each cited page, and neither the answers' "
            f"text nor the answers that cited nothing. {_WAY_OUT}"
        )
    ours = {
        "answer_id": fields.texts("run_id"),
        "prompt": fields.texts("prompt"),
        "model": fields.texts("platform"),
        "language": fields.texts("language"),
        "country": fields.texts("region"),
        "topic": fields.texts("topic"),
        "persona": fields.texts("persona"),
        "time": fields.texts("date"),
        "text": fields.texts("response"),
        "citations": fields.texts("citations"),
    }
    notes = [
        "Read as a Profound export. Profound asks each prompt once a platform and day, "
        "so the noise between repeats includes any drift between days."
    ]
    listed = first_filled(fields.texts("normalized_mentions"), fields.texts("mentions"))
    scores = _scores(listed, fields.numbers("mentioned"), fields.numbers("position"), notes)
    return assemble(fields, "profound", ours, notes, others={"names_found": listed}, scores=scores)


def _scores(
    listed: list[str], mentioned: list[float | None], positions: list[float | None], notes: list[str]
) -> list[BrandScore]:
    places: dict[str, dict[int, int]] = defaultdict(dict)  # for each name, its place in each row's list
    spellings: dict[str, str] = {}
    for row, cell in enumerate(listed):
        for place, name in enumerate(filter(None, map(tidy, _BETWEEN_NAMES.split(cell))), 1):
            places[spellings.setdefault(fold(name), name)].setdefault(row, place)
    own_positions = {row: positions[row] for row, named in enumerate(mentioned) if named}
    own = _own_name(places, own_positions)
    own_places = places.pop(own, {})
    # A list's order counts as the rank only if it is so for the one brand whose rank Profound gives.
    in_order = bool(own_places) and _same_places(own_places, own_positions) >= _LEAST_AGREEMENT * len(own_places)
    rivals = sorted(places, key=lambda name: (-len(places[name]), name))[: MOST_BRANDS - 1]
    shown = f"{OWN_BRAND!r}: Profound does not name it" if own == OWN_BRAND else f"taken to be {own}"
    if len(places) > len(rivals):
        shown += f". Of the {len(places):,} other names that it found, the {len(rivals)} commonest are scored"
    notes.append(
        f"The brand in Profound's `mentioned?` is {shown}. --brands scores the text for brands of your choice."
    )
    scores = []
    for row, named in enumerate(mentioned):
        scores.append(BrandScore(row, own, named, positions[row] if named else None))
        unscored = named is None and not listed[row]
        for name in rivals:
            rank = places[name].get(row)
            scores.append(BrandScore(row, name, None if unscored else int(bool(rank)), rank if in_order else None))
    return scores


def _own_name(places: dict[str, dict[int, int]], own_positions: dict[int, float | None]) -> str:
    """The name that is listed where `mentioned?` is Yes, and hardly anywhere else."""
    fits = {
        name: (len(rows.keys() & own_positions) / len(rows.keys() | own_positions), _same_places(rows, own_positions))
        for name, rows in places.items()
        if len(rows) >= _LEAST_AGREEMENT * len(own_positions)
    }
    best = max(fits.values(), default=(0, 0))
    names = [name for name, fit in fits.items() if fit == best]
    return names[0] if len(names) == 1 and best[0] >= _LEAST_AGREEMENT else OWN_BRAND


def _same_places(places: dict[int, int], positions: dict[int, float | None]) -> int:
    return sum(positions.get(row) == place for row, place in places.items())
