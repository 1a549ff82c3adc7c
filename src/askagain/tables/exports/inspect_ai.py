"""Inspect AI's logs. An .eval archive needs Inspect's own package, and a JSON log does not."""

import io
import zipfile
from collections.abc import Set
from typing import Any

import numpy as np

from askagain.errors import AskAgainError
from askagain.tables.exports.assembly import Columns, as_json, assemble, by_role, status_after
from askagain.tables.exports.fields import Fields, at_path, members, variables_in
from askagain.tables.json_records import table_of_records
from askagain.tables.limits import check_archive
from askagain.tables.roles import FACET_ROLES
from askagain.tables.table import Table, cell_text

SIGNATURE = frozenset(["id", "epoch", "input", "target", "output"])
_SAMPLE_FIELDS = frozenset(
    ["id", "epoch", "input", "target", "output", "metadata", "scores", "error", "limit", "uuid", "started_at"]
)
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "no": 0.0}


def is_log_archive(data: bytes) -> bool:
    try:
        return not {"header.json", "_journal/start.json"}.isdisjoint(zipfile.ZipFile(io.BytesIO(data)).namelist())
    except (zipfile.BadZipFile, NotImplementedError):
        return False


def read_log_archive(data: bytes) -> Table:
    """The log's samples, as its JSON form would give them."""
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise AskAgainError(
            "This is an Inspect AI log, and reading it needs Inspect's own package. In askagain's folder, run: "
            'pip install ".[inspect]". A log written with --log-format json needs nothing.'
        ) from None
    try:
        check_archive(zipfile.ZipFile(io.BytesIO(data)))
        log = read_eval_log(io.BytesIO(data), resolve_attachments=True, format="eval")
    except AskAgainError:
        raise
    except Exception as error:  # its zip, zstd, JSON and schema libraries each have their own
        raise AskAgainError(
            f"The Inspect AI log is damaged, or newer than the installed inspect-ai ({type(error).__name__}). "
            "Copy it again, or upgrade that package."
        ) from None
    if not log.samples:
        raise AskAgainError("The Inspect AI log has no samples. Run the task again without --no-log-samples.")
    samples = [sample.model_dump(mode="json", include=set(_SAMPLE_FIELDS)) for sample in log.samples]
    return table_of_records(
        [{"model": log.eval.model} | sample for sample in samples],
        lambda row: f"sample {samples[row]['id']}, epoch {samples[row]['epoch']}",
    )


def recognises(keys: Set[str], table: Table) -> bool:
    if not keys >= SIGNATURE:
        return False
    return any(
        at_path(first, "output.choices") is not None for first in Fields(table).records(["output"], np.arange(1))
    )


def read(fields: Fields) -> Table:
    samples = fields.records(_SAMPLE_FIELDS, np.arange(fields.table.height))
    fields.drop(*fields.table.names)  # the rest is transcripts and timings
    choices = [next(iter(members(at_path(sample, "output.choices"))), None) for sample in samples]
    contents = [at_path(choice, "message.content") for choice in choices]
    roles = [role for role in (*FACET_ROLES, "brand") if role not in ("model", "prompt")]
    ours, others = by_role([variables_in(sample.get("metadata")) for sample in samples], roles)
    versions = [cell_text(at_path(sample, "output.model")) for sample in samples]
    ours |= {
        "answer_id": fields.texts("uuid"),
        "prompt_id": fields.texts("id"),
        "prompt": [_question(sample["input"]) for sample in samples],
        "model": fields.texts("model") if "model" in fields else versions,
        "model_version": [version if choice else "" for version, choice in zip(versions, choices, strict=True)],
        "repeat": fields.texts("epoch"),
        "time": fields.texts("started_at"),
        "status": list(map(_status, samples, choices)),
        "text": list(map(_text, contents)),
        "citations": as_json(list(map(_cited_urls, contents))),
    }
    notes = ["Read as an Inspect AI log. Each epoch is a repeat."]
    scores = _scores(samples)
    if scores:
        first = next(iter(scores))
        ours["score"] = scores[first]
        notes.append(f"The column score is from the scorer {first}.")
    return assemble(fields, "inspect", ours, notes, others=others | scores | {"target": fields.texts("target")})


def _text(content: Any) -> str:
    """Without reasoning, images and tool calls. Providers cut a sentence into parts where a citation starts."""
    if isinstance(content, str):
        return content
    return "".join(cell_text(part.get("text")) for part in members(content) if at_path(part, "type") == "text")


def _question(given: Any) -> str:
    asked = [message for message in members(given) if at_path(message, "role") == "user"]
    return _text(asked[-1].get("content") if asked else given)


def _cited_urls(content: Any) -> list[str] | None:
    cited = (citation for part in members(content) for citation in members(at_path(part, "citations")))
    return [citation["url"] for citation in cited if at_path(citation, "url")] or None


def _status(sample: dict[str, Any], choice: Any) -> str:
    if sample.get("error") or at_path(sample, "output.error"):
        return "error"
    if any(at_path(part, "refusal") for part in members(at_path(choice, "message.content"))):
        return "refused"
    return "truncated" if sample.get("limit") else status_after(at_path(choice, "stop_reason"))


def _scores(samples: list[dict[str, Any]]) -> Columns:
    """A column for each scorer, or for each key of one that gives several values."""
    records = []
    for sample in samples:
        record: dict[str, Any] = {}
        for scorer, score in variables_in(sample.get("scores")).items():
            value = at_path(score, "value")
            parts = {f"{scorer}_{key}": part for key, part in value.items()} if isinstance(value, dict) else None
            record |= parts or {scorer: value}
        records.append({name: _GRADES.get(cell_text(value), value) for name, value in record.items()})
    return by_role(records, ())[1]
