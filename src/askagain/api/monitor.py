"""`monitor`: has anything moved, period after period?"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from askagain.api.monitoring import Monitoring
from askagain.api.observed import by_names, chosen_metrics, observe, version_changes
from askagain.api.options import Names, one_of, whole_number
from askagain.api.raw_answers import Scoring, panel_of
from askagain.change.monitoring import watch
from askagain.change.observations import Ints
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError
from askagain.reporting.words import counted
from askagain.tables import Labels, Source
from askagain.tables.codes import combine, count
from askagain.tables.columns import ColumnOption
from askagain.tables.filters import WhereOption
from askagain.tables.panel import PanelOptions
from askagain.tables.stack import Stack

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.sentiment import GivenSentiment

PERIODS = ("day", "week", "month")
_MONDAY = np.datetime64("1970-01-05")
_MOST_PERIODS = 5_000


@takes_cluster
def monitor(
    source: Source,
    *,
    period: str = "week",
    horizon: int = 52,
    by: Names = None,
    metrics: Names = None,
    brands: "GivenBrands | None" = None,
    sentiment: "GivenSentiment" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    cluster: str | None = None,
) -> Monitoring:
    """Goes through a dated table period by period, and raises an alarm at each shift beyond ordinary drift.

    Args:
        source: A path, or a pandas, polars or Arrow table.
        period: "day", "week" (from Monday) or "month", in UTC.
        horizon: The number of periods over which the chance of any false alarm is held to 5%.
        by: Columns whose values each get their own series.
        metrics: Watch only these, which makes the alarms come sooner.
        brands, sentiment: For raw answers, as in `score`.
        outcome: One more column of numbers to watch.
        object, facets, where, column: As in `decompose`.
        cluster: The address of a Dask scheduler, for a sentiment model. By default, all cores here.
    """
    period, names = one_of(period, PERIODS, "--period"), by_names(by, object)
    horizon = whole_number(horizon, "--horizon", 12, _MOST_PERIODS)
    options = PanelOptions(outcome, object, facets, where, column, [(name, "--by") for name in names])
    panel = panel_of(source, Scoring(brands, sentiment), options)
    notes, days = list(panel.notes), panel.times().astype("datetime64[D]")
    dated = ~np.isnat(days)
    if not dated.any():
        raise AskAgainError("No answer has a date. Name the column of dates with --column time=NAME.")
    if not dated.all():
        notes.append(f"Left out {counted(int((~dated).sum()), 'answer')} without a date.")
    if period == "month":
        counts = days[dated].astype("datetime64[M]").astype(np.intp)
    else:
        counts = (days[dated] - _MONDAY).astype(np.intp) // (7 if period == "week" else 1)
    occasion = np.full(len(days), -1)
    calendar, occasion[dated] = np.unique(counts, return_inverse=True)
    if len(calendar) > _MOST_PERIODS:
        raise AskAgainError(f"The table has over {_MOST_PERIODS:,} {period}s. Choose a longer --period.")
    if period == "month":
        starts = calendar.astype("datetime64[M]").astype("datetime64[D]")
    else:
        starts = _MONDAY + calendar * (7 if period == "week" else 1)

    stack = Stack([panel], notes)
    model, matched = stack.of_role("model"), stack.facets
    versions = version_changes(stack.of_role("version"), model, occasion)
    if model is not None and count(combine([occasion[dated], model.codes[dated]])) == len(calendar):
        # One model at a time: a new name is its successor, whose effect is what a user watches for.
        matched = [facet for facet in matched if facet.role != "model"]
        versions += version_changes(model, None, occasion)
    periods = tuple(map(str, starts))
    observed = observe(stack, occasion, matched, [stack.labels(name, "--by") for name in names])
    watched = watch(observed.seen, chosen_metrics(metrics, stack), calendar, horizon)
    if not watched:
        raise AskAgainError(
            f"Nothing to watch: no brand has a usable result, and no source is cited often enough in a {period}."
        )
    days_with_answers = np.bincount(occasion[dated][np.unique(days[dated], return_index=True)[1]])
    if len(calendar) > 2 and days_with_answers[-1] < np.median(days_with_answers[1:-1]):
        notes.append(f"The last {period} has fewer days than usual. Its result can change as more answers come in.")
    return Monitoring(
        period=period,
        periods=periods,
        panel_changes=tuple(_comings_and_goings(observed.telling_facets, occasion, periods)),
        horizon=horizon,
        notes=tuple(notes),
        _observed=observed,
        _watched=watched,
        _versions=versions,
    )


def _comings_and_goings(facets: Sequence[Labels], occasion: Ints, periods: Sequence[str]) -> Iterator[str]:
    """Prompts come and go all the time, so they are not listed."""
    dated = occasion >= 0
    for facet in facets:
        if facet.role not in ("prompt", "topic"):
            first, last = np.full(len(facet.levels), len(periods)), np.full(len(facet.levels), -1)
            np.minimum.at(first, facet.codes[dated], occasion[dated])
            np.maximum.at(last, facet.codes[dated], occasion[dated])
            for level, began, ended in zip(facet.levels, first.tolist(), last.tolist(), strict=True):
                if 0 <= ended < len(periods) - 1:
                    yield f"{facet.name} {level} was last asked in the period of {periods[ended]}"
                if 0 < began < len(periods):
                    yield f"{facet.name} {level} was first asked in the period of {periods[began]}"
