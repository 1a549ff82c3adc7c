"""promptfoo's results, as JSON or JSON Lines."""

from collections.abc import Set
from typing import Any

import numpy as np

from askagain.grouping import rank_within
from askagain.tables.codes import combine
from askagain.tables.exports.assembly import OK, Columns, as_json, assemble, by_role, status_after
from askagain.tables.exports.fields import Fields, at_path, variables_in
from askagain.tables.labels import tidy
from askagain.tables.roles import role_of
from askagain.tables.table import Table, cell_text, cells_of, counted_rows

SIGNATURE = frozenset(["provider", "prompt", "vars"])
_FAILED_CALL = 2  # a failureReason of 1 is a failed assertion, about an answer that did come
_CROSSED = ("language", "country", "persona", "brand")  # variables that vary under one prompt
_NESTED = ("provider", "prompt", "vars", "response", "gradingResult", "namedScores")
# These can hold a provider's configuration with its keys, or copies of what is read elsewhere.
_NOT_KEPT = ("testCase", "metadata", "tokenUsage", "promptId", "promptIdx", "testIdx", "evalId", "failureReason")


def recognises(keys: Set[str], table: Table) -> bool:
    if not keys >= SIGNATURE or keys.isdisjoint(["success", "failurereason", "response"]):
        return False
    return any(at_path(record, "provider.id") for record in Fields(table).records(["provider"], np.arange(1)))


def read(fields: Fields) -> Table:
    results = fields.records([*_NESTED, *_NOT_KEPT, "error"], np.arange(fields.table.height))
    fields.drop(*_NESTED, *_NOT_KEPT)
    variables = [variables_in(result.get("vars")) for result in results]
    ours, others = by_role(variables, (*_CROSSED, "topic"))
    ours |= {
        "answer_id": fields.texts("id"),
        "prompt_id": _prompt_ids(results, variables),
        "prompt": [cell_text(at_path(result, "prompt.raw") or result["prompt"]) for result in results],
        "model": _models(results),
        "time": fields.texts("timestamp"),
        "text": [cell_text(at_path(result, "response.output")) for result in results],
        "citations": as_json([_citations(result.get("response")) for result in results]),
        "status": [_status(result) for result in results],
    }
    notes = ["Read as promptfoo results."]
    _mark_cached(ours, [bool(at_path(result, "response.cached")) for result in results], notes)
    cells = combine(cells_of(ours[name]).codes for name in ("prompt_id", "model", *_CROSSED) if name in ours)
    ours["repeat"] = (rank_within(cells) + 1).tolist()
    # A test without assertions scores 1, and a failed call 0. Neither says anything about an answer.
    is_scored = [
        status in (OK, "cached") and at_path(result, "gradingResult.reason") != "No assertions"
        for status, result in zip(ours["status"], results, strict=True)
    ]
    ours["score"] = [
        score if scored else None for score, scored in zip(fields.numbers("score"), is_scored, strict=True)
    ]
    others |= by_role([variables_in(result.get("namedScores")) for result in results], ())[1]
    return assemble(fields, "promptfoo", ours, notes, others=others)


def _prompt_ids(results: list[dict[str, Any]], variables: list[dict[str, Any]]) -> list[str]:
    """The template and its variables, but for those that are facets of their own."""
    templates = [cell_text(at_path(result, "prompt.label") or result.get("promptId")) for result in results]
    several = len(set(templates)) > 1
    ids = []
    for template, named, result in zip(templates, variables, results, strict=True):
        own = [
            f"{name}={tidy(cell_text(value))}" for name, value in sorted(named.items()) if not role_of(name, _CROSSED)
        ]
        if "prompt_id" in named:
            ids.append(f"{template} | " * several + cell_text(named["prompt_id"]))
        else:
            ids.append(" | ".join([template, *own]) if template else cell_text(at_path(result, "prompt.raw")))
    return ids


def _models(results: list[dict[str, Any]]) -> list[str]:
    """A provider that is listed twice without labels has two settings, and only promptIdx tells them apart."""
    names = [cell_text(at_path(result, "provider.label") or at_path(result, "provider.id")) for result in results]
    keys = [(name, cell_text(result.get("promptId"))) for name, result in zip(names, results, strict=True)]
    indices = [result.get("promptIdx") if isinstance(result.get("promptIdx"), int) else 0 for result in results]
    listings: dict[tuple[str, str], list[Any]] = {}
    for key, index in sorted(set(zip(keys, indices, strict=True))):
        listings.setdefault(key, []).append(index)
    return [
        f"{name} #{listings[name, prompt].index(index) + 1}" if prompt and len(listings[name, prompt]) > 1 else name
        for (name, prompt), index in zip(keys, indices, strict=True)
    ]


def _citations(response: Any) -> Any:
    paths = ("metadata.citations", "metadata.annotations", "raw.citations")
    return next((found for path in paths if (found := at_path(response, path)) is not None), None)


def _status(result: dict[str, Any]) -> str:
    response = result.get("response")
    no_output = at_path(response, "output") is None
    if result.get("failureReason") == _FAILED_CALL or at_path(response, "error") or (no_output and result.get("error")):
        return "error"
    return "refused" if at_path(response, "isRefusal") else status_after(at_path(response, "finishReason"))


def _mark_cached(ours: Columns, cached: list[bool], notes: list[str]) -> None:
    """A cached reply is a copy of an earlier one, which would make the answers look steadier than they are."""
    statuses = ours["status"]
    copies = [row for row, is_cached in enumerate(cached) if is_cached and statuses[row] == OK]
    if not copies:
        return
    way_out = "Run promptfoo with --no-cache for new draws."
    if len(copies) == statuses.count(OK):
        originals = set({(ours["model"][row], ours["prompt"][row], ours["text"][row]): row for row in copies}.values())
        copies = [row for row in copies if row not in originals]
        notes.append(
            "Every reply came from promptfoo's cache, so each distinct one counts once. They are older than this "
            f"run: do not compare them with the run that made them. {way_out}"
        )
    else:
        notes.append(f"Marked {counted_rows(len(copies))} as cached: such a reply is no new draw. {way_out}")
    for row in copies:
        statuses[row] = "cached"
