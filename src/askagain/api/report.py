"""`report`: one page that a client understands."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from askagain import __version__
from askagain.api.compare import compare
from askagain.api.comparison import Comparison
from askagain.api.decomposition import Decomposition
from askagain.api.monitor import monitor
from askagain.api.monitoring import Monitoring
from askagain.api.options import Names, checked_seed
from askagain.api.raw_answers import Scoring, scored_once, scored_panel
from askagain.api.report_lead import leads_of
from askagain.api.report_result import PAGE_SUFFIXES, Report
from askagain.api.report_rounds import Days, Rounds, last_rounds, rows_of, span_of, times_of
from askagain.api.report_standing import decompose_options, decomposed, planned
from askagain.api.scored_answers import ScoredAnswers
from askagain.api.threshold import threshold
from askagain.change.lead import Lead
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError
from askagain.reporting.page.findings import (
    LEAST_PERIODS,
    Budget,
    Checked,
    Findings,
    History,
    Movement,
    Standing,
    are_independent,
)
from askagain.reporting.words import listed, named
from askagain.tables import Source, read_scored
from askagain.tables.columns import ColumnOption
from askagain.tables.filters import WhereOption
from askagain.tables.panel import Panel, PanelOptions
from askagain.tables.table import Table
from askagain.tables.writing import check_destination

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.sentiment import GivenSentiment

_Part = TypeVar("_Part")
_DRAWS = 2000  # for the threshold curves, which are drawn and not quoted to the last digit
_LEAST_HISTORY = 3
_MOST_CHECKED = 8000  # cells, or rows of shared answers; beyond this the sensitivity check takes many seconds
_MANY_FAILED = 0.1
_SHARED = (
    "The ranks or citations show that each answer was scored for all brands. For the same figures from decompose "
    "and plan, give them --shared-answers."
)
# The report shows every outcome, and has its own rule for dates.
_IDLE_NOTES = ("Choose another (", "are taken as repeats. If answers may have drifted")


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
    obstacles, notes, cautions = dict[str, str](), list[str](), list[str]()

    def attempt(part: str, analysis: Callable[[], _Part]) -> _Part | None:
        try:
            return analysis()
        except AskAgainError as error:
            obstacles[part] = str(error)
            return None

    panel = attempt("movement", lambda: _panel(table, options, reading))
    moves = past = limits = rounds = fit = dates = None
    now = np.ones(table.height, np.bool_)
    if panel is not None:
        notes += panel.notes
        times = times_of(panel, notes)
        if rounds := attempt("rounds", lambda: last_rounds(panel, times, notes)):
            moves = attempt("movement", lambda: _compared(table, rounds, reading))
            past = attempt("history", lambda: _monitored(panel, times, reading))
            notes += [note for note in past.notes if not note.startswith("Left out")] if past else []
            # A few days are one study, unless they differ.
            if rounds.unit != "day" or (moves and any(change.changed for change in moves.changes)):
                now = rounds.latest
                cautions += rounds.cautions
        answered = panel.answers.rows[panel.answered]
        dates = span_of(times[answered[now[answered]]])
        if dates and not options.where and (times >= np.datetime64(dates[-10:]) + 1).any():
            cautions.append(f"No call after {dates[-10:]} gave a usable answer, so the page ends there.")
    latest = table if now.all() else rows_of(table, now)
    if panel is not None:
        limits = attempt("thresholds", lambda: threshold(latest, draws=_DRAWS, seed=seed, **reading))

    if panel is None or panel.metrics.successes is not None or panel.metrics.means:
        given = reading | {"shared_answers": shared_answers, "seed": seed}
        own = decompose_options(given, panel, rows, sentiment is not None)
        if panel and "rounds" in obstacles:  # batches in no known order are one more facet
            obstacles["movement"] = obstacles.pop("rounds")
            own["facets"] = [table.names[at] for at in (*panel.facets, panel.column_of("batch")) if at is not None]
        fit = attempt("standing", lambda: decomposed(latest, panel, now, own))
        if fit and fit.design.answer and own["shared_answers"] and not shared_answers:
            notes.append(_SHARED)
        if fit and (fit.design.rows if fit.design.answer else fit.design.cells) <= _MOST_CHECKED:
            fit = attempt("sensitivity", lambda: decomposed(latest, panel, now, own | {"sensitivity": True})) or fit
    if fit is None and limits is None and moves is None:
        raise AskAgainError(obstacles.get("standing" if panel else "movement") or next(iter(obstacles.values())))
    plan = attempt("budget", lambda: planned(fit, rows, seed)) if fit else None
    if fit is not None:
        notes += [note for note in fit.notes if panel is None or not note.startswith("Left out")]
        cautions += _fit_cautions(fit, [brand.name for brand in rows.brands] if rows and not options.where else [])
    notes += [f"Part of the report is missing. {obstacles[p]}" for p in obstacles if p in ("standing", "movement")]
    notes = [note for note in dict.fromkeys(notes) if not any(idle in note for idle in _IDLE_NOTES)]
    notes = [note for note in notes if not any(other.startswith(note + " ") for other in notes)]

    if limits and (not fit or (panel and panel.metrics.trials is not None)):
        answers = round(limits.overall.runs * limits.overall.cells)
    else:
        answers = fit.design.queries if fit else moves.after.answers if moves else 0
    checks, scored = limits.checks if limits else (), rows and ScoredAnswers((), rows, False)
    leads = leads_of(fit, are_independent(checks)) if fit else ()
    findings = Findings(
        title=title or _title(fit),
        source=Path(source).name if isinstance(source, str | os.PathLike) else None,
        answers=answers,
        dates=dates or (rounds.names[1] if rounds and not now.all() else None),
        latest_round=not now.all(),
        standing=_standing(fit, leads) if fit else None,
        budget=Budget(plan.writer, plan.next_levels) if plan else None,
        thresholds=limits.overall if limits else None,
        sizes=limits.sizes if limits else (),
        checks=checks,
        movement=_movement(moves) if moves else None,
        history=_history(past) if past else None,
        failed=scored.failed if scored else None,
        audit=scored.audit if scored and rows and rows.brands else None,
        notes=notes,
        cautions=cautions,
        obstacles=obstacles,
        version=__version__,
        seed=seed,
    )
    paths = tuple(given for given in inputs if isinstance(given, str | os.PathLike))
    result = Report(leads, fit, plan, limits, moves, past, tuple(notes), findings, paths)
    if out is not None:
        result.save(out)
    return result


def _title(fit: Decomposition | None) -> str:
    words = fit and fit.vocabulary
    subject = f"{words.object} " * bool(words.object_column) + words.measure if words else "mentions and citations"
    return f"{subject[0].upper()}{subject[1:]} in AI answers"


def _standing(fit: Decomposition, leads: Sequence[Lead]) -> Standing:
    found = fit.sensitivity
    checked = Checked(found.fits, found.verdict, found.channel_verdict) if found else None
    parts = fit.every_score, leads, fit.language_effects, fit.components
    return Standing(fit.vocabulary, fit.description, *parts, fit.converged, checked)


def _movement(moves: Comparison) -> Movement:
    return Movement(moves.before, moves.after, moves.changes, moves.tested, moves.version_changes)


def _history(past: Monitoring) -> History:
    return History(past.period, past.periods, past.horizon, past.series, past.alarms, past.panel_changes)


def _fit_cautions(fit: Decomposition, tracked: Sequence[str]) -> list[str]:
    cautions = [f"Rows that differ may have passed for repeats. {n}" for n in fit.notes if n.startswith("Not used, ")]
    failed = fit.left_out.get("failed", 0)
    if (share := failed / (failed + fit.design.rows)) >= _MANY_FAILED:
        cautions.append(f"About {share:.0%} of these calls gave no usable answer. The figures rest on the others.")
    ranked = {score.name for score in fit.every_score}
    if "other_topic" in fit.left_out and (unranked := [named(name) for name in tracked if name not in ranked]):
        cautions.append(f"Not ranked, because no topic's answers name them: {listed(unranked)}.")
    return cautions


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
