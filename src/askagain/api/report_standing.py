"""`decompose` and `plan` on the rows that a report is about."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from askagain.api.decompose import decompose
from askagain.api.decomposition import Decomposition
from askagain.api.plan import plan
from askagain.api.planning import Plan
from askagain.change.observations import Mask
from askagain.errors import AskAgainError
from askagain.scoring.rows import MOST_ROWS
from askagain.tables import role_of
from askagain.tables.columns import split_pairs
from askagain.tables.panel import Panel
from askagain.tables.store import StoreTable
from askagain.tables.table import Table

if TYPE_CHECKING:
    from askagain.scoring.rows import Rows


def planned(fit: Decomposition, rows: "Rows | None", seed: int) -> Plan:
    """In money if the study gives every model of these answers a price, and otherwise in queries."""
    store = rows and rows.answers.kept.table
    if not (isinstance(store, StoreTable) and isinstance(store.brands, Path)):
        return plan(fit, seed=seed)
    from askagain.api.plan_for_study import usual_prices
    from askagain.collecting.study import read_study

    known = usual_prices(read_study(store.brands))
    prices = {model: known.get(model, 0.0) for facet in fit.design.facets for model in facet.labels}
    return plan(fit, price=prices if all(prices.values()) else None, seed=seed)


def decompose_options(
    reading: Mapping[str, Any], panel: Panel | None, rows: "Rows | None", wants_tone: bool
) -> dict[str, Any]:
    """The options as `decompose` would have them, had it scored the answers itself."""
    own = dict(reading)
    pairs = (
        own["column"].items()
        if isinstance(own["column"], Mapping)
        else split_pairs(own["column"] or (), "--column ROLE=NAME")
    )
    own["column"] = {role: name for role, name in pairs if panel is None or role_of(role)}
    if rows is not None:
        if own["outcome"] is None and (wants_tone or (rows.is_asked_by_brand and rows.has_sentiment)):
            own["outcome"] = "sentiment"
        if rows.is_asked_by_brand and role_of(own["outcome"] or "mentioned") not in ("mentioned", "rank"):
            own["where"] = {**own["where"], "prompt_names_brand": 1}
    if (
        own["outcome"] is None
        and panel is not None
        and (panel.metrics.successes is None or np.isnan(panel.metrics.successes).all())
    ):
        # As in a table that lists only the mentions.
        columns = (panel.column_of(role) for role in ("sentiment", "rank") if role in panel.metrics.means)
        own["outcome"] = next((panel.answers.table.names[at] for at in columns if at is not None), None)
    if panel is not None and panel.linked and panel.column_of("answer") is None:
        # Without ids, a rank or a list of citations still shows that the brands were found in one answer.
        has_several = len(panel.answers.rows) < len(panel.answer)
        own["shared_answers"] |= has_several and ("rank" in panel.metrics.means or bool(panel.citations))
    return own


def decomposed(latest: Table, panel: Panel | None, now: Mask, options: Mapping[str, Any]) -> Decomposition:
    if panel is None or panel.metrics.successes is None:
        return decompose(latest, **options)
    if panel.metrics.trials is None and (options["outcome"] or panel.column_of("mentioned") is not None):
        return decompose(latest, **options)
    # `decompose` takes single answers, so a count of 3 in 5 becomes five rows.
    successes, trials = panel.metrics.successes, panel.metrics.trials
    used = np.flatnonzero(~np.isnan(successes) & now[panel.answers.rows][panel.answer])
    sizes = np.ones(len(used), np.intp) if trials is None else trials[used].astype(np.intp)
    if sizes.sum() > MOST_ROWS:
        raise AskAgainError(
            f"The counts stand for more than {MOST_ROWS:,} answers and brands. Choose some with --where."
        )
    row = used.repeat(sizes)
    turn = np.arange(len(row)) - (sizes.cumsum() - sizes).repeat(sizes)
    facets = [panel.answers.labels(at) for at in panel.facets]
    frame = pl.DataFrame(
        [
            pl.Series(panel.brand.name, panel.brand.levels).gather(panel.brand.codes[row]),
            *(pl.Series(f.name, f.levels).replace("", "(empty)").gather(f.codes[panel.answer[row]]) for f in facets),
            pl.Series("mentioned", turn < successes[row]),
        ]
    )
    named = None if options["facets"] is None else [facet.name for facet in facets]
    roles = {role: name for role, name in options["column"].items() if name in frame.columns}
    own = {"outcome": "mentioned", "object": panel.brand.name, "facets": named, "column": roles, "where": None}
    return decompose(frame, **{**options, **own, "shared_answers": False})
