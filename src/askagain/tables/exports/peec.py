"""Peec's brands report: for each brand, how many answers named it, and out of how many."""

from collections.abc import Set

import numpy as np

from askagain.errors import AskAgainError
from askagain.tables.exports.assembly import Columns, assemble
from askagain.tables.exports.fields import Fields, at_path, first_filled
from askagain.tables.table import Table, cell_text

SIGNATURE = frozenset(["brand", "visibilitycount", "visibilitytotal"])
_FLATTENED = frozenset(["brandid", "brandname", "visibilitycount", "visibilitytotal"])
_RATES_ONLY = frozenset(["brand", "visibility", "shareofvoice"])


def recognises(keys: Set[str], table: Table) -> bool:
    if "brand" in table.headers and (keys >= SIGNATURE or keys >= _RATES_ONLY):
        # With a plain name in `brand`, these are the headers of an ordinary table of counts.
        return all(isinstance(record["brand"], dict) for record in Fields(table).records(["brand"], np.arange(1)))
    return keys >= _FLATTENED


def read(fields: Fields) -> Table:
    if "visibility_total" not in fields or "visibility_count" not in fields:
        raise AskAgainError(
            "This Peec report has rates, but not the number of answers behind them, so they cannot be tested. "
            "Fetch a brands report that has visibility_count and visibility_total."
        )
    channels, tags = _labels(fields, "model_channel"), _labels(fields, "tag")
    trials = fields.numbers("visibility_total")
    ours: Columns = {
        "answer_id": _labels(fields, "chat"),
        "prompt_id": _labels(fields, "prompt"),
        "model": first_filled(_labels(fields, "model"), channels),
        "country": fields.texts("country_code"),
        "topic": _labels(fields, "topic"),
        "time": first_filled(*map(fields.texts, ("date", "week", "month"))),
        "brand": _labels(fields, "brand"),
        "successes": fields.numbers("visibility_count"),
        "trials": trials,
    }
    notes = ["Read as a Peec brands report: counts of answers, without their text."]
    if all(count in (None, 0, 1) for count in trials):  # each row is one answer, so its means are that answer's
        named = [success if count else None for success, count in zip(ours["successes"], trials, strict=True)]
        ours["mentioned"] = named
        for name, theirs in (("rank", "position"), ("sentiment", "sentiment")):
            ours[name] = [value if yes else None for value, yes in zip(fields.numbers(theirs), named, strict=True)]
    table = assemble(fields, "peec", ours, notes, others={"model_channel": channels, "tag": tags})
    prompts = ours["prompt_id"]
    if len(set(zip(prompts, tags, strict=True))) > len(set(prompts)):  # without prompts, any two tags may overlap
        table.copied_by = "tag"
    return table


def _labels(fields: Fields, name: str) -> list[str]:
    """The name or else the id, from an object such as {"id": ...}, or from columns such as brand.id."""
    stored = fields.records([name], np.arange(fields.table.height))
    whole = [record[name] for record in stored] or [None] * fields.table.height
    fields.drop(name)
    nested = [
        cell_text(at_path(value, "name") or at_path(value, "id") if isinstance(value, dict) else value)
        for value in whole
    ]
    return first_filled(nested, fields.texts(f"{name}.name"), fields.texts(f"{name}.id"))
