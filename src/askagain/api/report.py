"""`report`: one page that a client understands."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import polars as pl

from askagain.api.compare import compare
from askagain.api.comparison import Comparison
from askagain.api.decompose import decompose
from askagain.api.decomposition import Decomposition
from askagain.api.monitor import monitor
from askagain.api.monitoring import Monitoring
from askagain.api.options import Names, checked_seed
from askagain.api.plan import plan
from askagain.api.raw_answers import Scoring, scored_once, scored_panel
from askagain.api.report_lead import leads_of
from askagain.api.report_result import PAGE_SUFFIXES, Basis, Report
from askagain.api.report_rounds import Days, Rounds, last_rounds, rows_of, span_of, times_of
from askagain.api.threshold import threshold
from askagain.change.observations import Mask
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError
from askagain.reporting.page.findings import LEAST_PERIODS
from askagain.scoring.rows import MOST_ROWS
from askagain.tables import Source, read_scored, role_of
from askagain.tables.columns import ColumnOption, split_pairs
from askagain.tables.filters import WhereOption
from askagain.tables.panel import Panel, PanelOptions
from askagain.tables.table import Table
from askagain.tables.writing import check_destination
from askagain.variance.records import DesignSummary

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.rows import Rows
    from askagain.scoring.sentiment import GivenSentiment

_Part = TypeVar("_Part")
_DRAWS = 2000  # for the threshold curves, which are drawn and not quoted to the last digit
_LEAST_HISTORY = 3
_MOST_CHECKED = 8000  # cells, or rows of shared answers; beyond this the sensitivity check takes many seconds


@takes_cluster
def report(
    source: Source,
    *,
    out: str | os.PathLike[str] | None = None,
    title: str | None = None,
    brands: "GivenBrands | None" = None,
    sentiment: "GivenSentiment" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    shared_answers: bool = False,
    seed: int = 0,
    cluster: str | None = None,
) -> Report:
    """Runs every analysis that the data supports, and puts them on one self-contained page.

    Where the questions were asked in several rounds, the standing, the plan and the thresholds are the latest one's.

    Args:
        source: A path, or a pandas, polars or Arrow table: scored rows, raw answers, an export, or a study.
        out: Write the page here, as `save` does.
        title: The page's heading.
        brands, sentiment: For raw answers, as in `score`.
        outcome, object, facets, where, column, shared_answers, seed, cluster: As in `decompose`.
    """
    seed, inputs = checked_seed(seed), (source, brands)
    if out is not None:
        check_destination(out, PAGE_SUFFIXES, inputs)
    options = PanelOptions(outcome, object, facets, where, column)
    table, options, rows = scored_once(source, Scoring(brands, sentiment), options, audited=True)
    reading: dict[str, Any] = {name: value for name, value in vars(options).items() if name != "apart"}
    obstacles, notes = dict[str, str](), list[str]()

    def attempt(part: str, analysis: Callable[[], _Part]) -> _Part | None:
        try:
            return analysis()
        except AskAgainError as error:
            obstacles[part] = str(error)
            return None

    panel = attempt("movement", lambda: _panel(table, options, reading))
    comparison = monitoring = thresholds = rounds = times = None
    now = np.ones(table.height, np.bool_)
    if panel is not None:
        notes += panel.notes
        times = times_of(panel, notes)
        if (rounds := last_rounds(panel, times, notes)) is not None:
            comparison = attempt("movement", lambda: _compared(table, rounds, reading))
            monitoring = attempt("history", lambda: _monitored(panel, times, reading))
            notes += [note for note in monitoring.notes if not note.startswith("Left out")] if monitoring else []
            # A few days are one study, unless they differ.
            if rounds.unit != "day" or (comparison and any(change.changed for change in comparison.changes)):
                now = rounds.now
    latest = table if now.all() else rows_of(table, now)
    if panel is not None:
        thresholds = attempt("thresholds", lambda: threshold(latest, draws=_DRAWS, seed=seed, **reading))

    decomposition = None
    if panel is None or panel.metrics.successes is not None or panel.metrics.means:
        own = _for_decompose(reading, panel, rows, sentiment is not None)
        own |= {"shared_answers": shared_answers or _shares_answers(panel), "seed": seed}
        decomposition = attempt("standing", lambda: _decomposed(latest, panel, now, own))
        if decomposition and _is_quick_to_check(decomposition.design):
            checked = attempt("sensitivity", lambda: _decomposed(latest, panel, now, own | {"sensitivity": True}))
            decomposition = checked or decomposition
    if decomposition is None and thresholds is None and comparison is None:
        raise AskAgainError(obstacles.get("standing" if panel else "movement") or next(iter(obstacles.values())))
    planned = attempt("budget", lambda: plan(decomposition, seed=seed)) if decomposition else None
    if decomposition is not None:
        notes += [note for note in decomposition.notes if panel is None or not note.startswith("Left out")]
    notes += [f"Part of the report is missing. {obstacles[p]}" for p in obstacles if p in ("standing", "movement")]

    used = None if panel is None else panel.answers.rows[now[panel.answers.rows]]
    dates = None if times is None else span_of(times[used])
    independent = thresholds is None or all(check.passed for check in thresholds.checks)
    result = Report(
        leads=leads_of(decomposition.table, decomposition.scores, independent) if decomposition else (),
        decomposition=decomposition,
        plan=planned,
        thresholds=thresholds,
        comparison=comparison,
        monitoring=monitoring,
        notes=tuple(dict.fromkeys(notes)),
        _basis=Basis(
            title=title,
            source=Path(source).name if isinstance(source, str | os.PathLike) else None,
            inputs=tuple(given for given in inputs if isinstance(given, str | os.PathLike)),
            dates=dates or (rounds.names[1] if rounds and not now.all() else None),
            latest_round=not now.all(),
            has_counts=panel is not None and panel.metrics.trials is not None,
            rows=rows,
            obstacles=obstacles,
            seed=seed,
        ),
    )
    if out is not None:
        result.save(out)
    return result


def _panel(table: Table, options: PanelOptions, reading: dict[str, Any]) -> Panel:
    """Where only `decompose` can tell the outcome, such as a lone column of numbers, `reading` takes its choice."""
    try:
        return scored_panel(table, options)
    except AskAgainError as error:
        try:
            outcome = read_scored(table, **reading).outcome
            panel = scored_panel(table, replace(options, outcome=outcome))
        except AskAgainError:
            raise error from None
    reading["outcome"] = outcome
    return panel


def _shares_answers(panel: Panel | None) -> bool:
    """Without ids, a rank or a list of citations still shows that the brands were found in one answer."""
    if panel is None or not panel.linked or panel.column_of("answer") is not None:
        return False
    return len(panel.answers.rows) < len(panel.answer) and ("rank" in panel.metrics.means or bool(panel.citations))


def _compared(table: Table, rounds: Rounds, reading: Mapping[str, Any]) -> Comparison:
    found = compare(rows_of(table, rounds.before), rows_of(table, rounds.now), **reading)
    before, after = (
        replace(side, name=name) for side, name in zip((found.before, found.after), rounds.names, strict=True)
    )
    return replace(found, before=before, after=after)


def _monitored(panel: Panel, times: Days, reading: Mapping[str, Any]) -> Monitoring | None:
    """By week, unless only the days are enough for an alarm or a line."""
    dated = times[panel.answers.rows]
    days = np.unique(dated[~np.isnat(dated)].astype("datetime64[D]"))
    weeks = np.unique(np.busday_offset(days, 0, roll="backward", weekmask="Mon"))
    for least in (LEAST_PERIODS, _LEAST_HISTORY):
        for period, starts in (("week", weeks), ("day", days)):
            if len(starts) >= least:
                return monitor(panel.answers.table, period=period, **reading)
    return None


def _for_decompose(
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
    if own["outcome"] is None and panel is not None and not _has_visibility(panel):
        # As in a table that lists only the mentions.
        columns = (panel.column_of(role) for role in ("sentiment", "rank") if role in panel.metrics.means)
        own["outcome"] = next((panel.answers.table.names[at] for at in columns if at is not None), None)
    return own


def _is_quick_to_check(design: DesignSummary) -> bool:
    return (design.rows if design.answer else design.cells) <= _MOST_CHECKED


def _has_visibility(panel: Panel) -> bool:
    return panel.metrics.successes is not None and not np.isnan(panel.metrics.successes).all()


def _decomposed(latest: Table, panel: Panel | None, now: Mask, options: Mapping[str, Any]) -> Decomposition:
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
