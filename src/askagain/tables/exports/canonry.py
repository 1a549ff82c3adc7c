"""Canonry's CSV of results: a row an answer, scored for the project's own brand."""

from collections.abc import Set
from typing import Any

from askagain.tables.exports.assembly import OK, OWN_BRAND, Columns, as_json, assemble
from askagain.tables.exports.fields import Fields, first_filled, members
from askagain.tables.table import Table

_KEYS = frozenset(["runid", "snapshotcreatedat", "provider", "answermentioned"])


def recognises(keys: Set[str], table: Table) -> bool:
    return keys >= _KEYS


def read(fields: Fields) -> Table:
    providers, locations, runs = fields.texts("provider"), fields.texts("location"), fields.texts("run_status")
    # Older versions record only the cited domains.
    lists = zip(_lists(fields, "cited_urls"), _lists(fields, "cited_domains"), strict=True)
    cited = [urls if members(urls) or domains is None else domains for urls, domains in lists]
    names = fields.texts("project_display_name"), fields.texts("project_name"), [OWN_BRAND] * fields.table.height
    ours: Columns = {
        "answer_id": fields.texts("snapshot_id"),
        "prompt_id": fields.texts("query_id"),
        "prompt": fields.texts("query"),
        "model": first_filled(fields.texts("model"), providers),
        "model_version": fields.texts("served_model"),
        "country": locations,
        "repeat": fields.texts("run_id"),
        "time": fields.texts("snapshot_created_at"),
        # The status is the whole run's. The answers that a partial or cancelled run did get are sound.
        "status": ["failed" if status.strip().lower() in ("failed", "error") else OK for status in runs],
        "brand": first_filled(*names),
        "mentioned": fields.numbers("answer_mentioned"),
        "text": fields.texts("answer_text"),
        "citations": as_json(cited),
        "retrieved": as_json(_lists(fields, "grounding_sources")),
    }
    others = {"provider": providers, "location": locations, "run_status": runs}
    notes = ["Read as a Canonry export. It scores the project's own brand only; --brands scores the text for others."]
    return assemble(fields, "canonry", ours, notes, others=others)


def _lists(fields: Fields, name: str) -> list[Any]:
    """The records of Canonry's JSON export have the same fields, without the suffix."""
    return fields.objects(f"{name}_json" if f"{name}_json" in fields else name)
