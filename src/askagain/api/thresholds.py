"""The result of `threshold` for a table."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from askagain.api.independence import independence_checks
from askagain.api.observed import Observed, by_names, observe, optional
from askagain.api.options import Names
from askagain.api.raw_answers import Scoring, panel_of
from askagain.api.serialise import as_json
from askagain.change.observations import Ints, members_of, total
from askagain.change.records import Check, Curve, Group, Scope
from askagain.change.thresholds import Curves, Request, answers_behind, rank_stabilities, threshold_curves
from askagain.cluster import use_cluster
from askagain.errors import AskAgainError
from askagain.reporting import thresholds as report
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.tables import Source
from askagain.tables.panel import Panel, PanelOptions
from askagain.tables.stack import Stack

MOST_CELLS_IN_JSON, _MOST_CELLS_PRINTED = 300, 24


@dataclass(frozen=True, repr=False)
class Thresholds(Charted):
    """Threshold curves for the whole table, for each group of `by`, and for each cell. Computed when first used."""

    sizes: tuple[int, ...]  # runs in each cell
    checks: tuple[Check, ...]  # of independence
    notes: tuple[str, ...]
    _observed: Observed = field(compare=False)
    _request: Request = field(compare=False)

    @cached_property
    def overall(self) -> Scope:
        return self._scopes(np.zeros_like(self._observed.example), [{}])[0]

    @cached_property
    def groups(self) -> tuple[Scope, ...]:
        return self._scopes(self._observed.seen.group, self._observed.groups) if self._observed.by else ()

    @cached_property
    def _printed_groups(self) -> tuple[Scope, ...]:
        """Resampling takes the time, so it is done only for the groups whose row is printed."""
        if len(self._observed.groups) <= report.MOST_GROUP_ROWS:
            return self.groups
        return self._scopes(self._observed.seen.group, self._observed.groups, resampled=report.MOST_GROUP_ROWS)

    @cached_property
    def cells(self) -> tuple[Scope, ...]:
        cells = len(self._observed.example)
        if cells == 1:
            return (replace(self.overall, group=self._observed.cell(0)),)
        return self._scopes(np.arange(cells), list(map(self._observed.cell, range(cells))))

    def to_dict(self) -> dict[str, Any]:
        def scope(each: Scope) -> dict[str, Any]:
            curves = [vars(curve) | {"curve": list(curve.curve)} for curve in each.curves]
            return vars(each) | {
                "group": dict(each.group),
                "curves": curves,
                "rank_stability": as_json(each.rank_stability),
            }

        return {
            "sizes": list(self.sizes),
            "runs": self._request.runs,
            "change": self._request.change,
            "target_power": self._request.power,
            "overall": scope(self.overall),
            "groups": list(map(scope, self.groups)),
            "cells": list(map(scope, self.cells)) if self.overall.cells <= MOST_CELLS_IN_JSON else None,
            "checks": as_json(self.checks),
            "notes": list(self.notes),
        }

    def charts(self) -> Charts:
        from askagain.reporting.charts.curves import stability_chart, threshold_chart
        from askagain.reporting.charts.rows import sources_chart

        stability, runs = self.overall.rank_stability, self._request.runs or self.overall.runs
        brands, domains = ([c for c in self.overall.curves if c.kind == kind] for kind in ("brand", "domain"))
        return {
            **(
                {"thresholds": lambda: threshold_chart(brands or domains, self.sizes, runs)}
                if brands or domains
                else {}
            ),
            **({"stability": lambda: stability_chart(stability, self.sizes, runs)} if stability else {}),
            **({"sources": lambda: sources_chart(domains)} if domains else {}),
        }

    def blocks(self) -> list[Block]:
        request, facets = self._request, [facet.name for facet in self._observed.telling_facets]
        blocks = report.overall_blocks(self.overall, facets, request)
        if self._observed.by:
            blocks += report.group_blocks(self._printed_groups, request)
        if 1 < self.overall.cells <= _MOST_CELLS_PRINTED and self.overall.runs > 1:
            blocks.append(report.scope_table("Each cell by itself", self.cells))
        elif self.overall.runs > 1 and self.overall.cells > 1:
            where = "--json has" if self.overall.cells <= MOST_CELLS_IN_JSON else f"--by {','.join(facets)} gives"
            blocks.append(f"{where} the curves of each cell by itself.")
        return blocks + report.check_blocks(self.checks)

    def _scopes(self, group: Ints, names: Sequence[Group], resampled: int | None = None) -> tuple[Scope, ...]:
        """Past the first `resampled`, the groups have only their brands' curves."""
        seen, request = replace(self._observed.seen, group=group), self._request
        resampled = resampled or len(names)
        curves: list[list[Curve]] = [[] for _ in names]
        with use_cluster(request.cluster):
            all_curves = threshold_curves(seen, request, resampled)
            stabilities = rank_stabilities(seen, request, resampled) + [None] * (len(names) - resampled)
        for found in all_curves:
            order = np.argsort(-found.level, kind="stable")
            records = self._records(found, order)
            for own, members in zip(
                curves, members_of(found.measure.layout.series_group[order], len(names)), strict=True
            ):
                own += map(records.__getitem__, members.tolist())
        cells = np.bincount(group)
        runs = total(group[seen.cell], answers_behind(seen)) / cells
        return tuple(map(Scope, names, cells.tolist(), runs.tolist(), map(tuple, curves), stabilities))

    def _records(self, found: Curves, order: Ints) -> list[Curve]:
        measure, count = found.measure, len(order)
        needed, measurable_from = (
            [None if value is None else int(value) for value in optional(values[order].tolist())]
            for values in (found.runs_needed, found.measurable_from(self.sizes))
        )
        columns = (
            map(self._observed.subjects[measure.kind].__getitem__, measure.layout.series_subject[order].tolist()),
            [measure.metric] * count,
            [measure.kind] * count,
            found.level[order].tolist(),
            found.threshold[order].tolist(),
            map(tuple, found.curve[order].tolist()),
            optional(found.detectable[order].tolist()),
            needed,
            [None] * count if measure.kind == "brand" else found.tiers[order].tolist(),
            (found.threshold < found.level)[order].tolist(),
            measurable_from,
        )
        return list(map(Curve, *columns))


def _occasions(panel: Panel) -> int:
    """A batch that ran past midnight is one."""
    if (batch := panel.column_of("batch")) is not None:
        return len(panel.answers.labels(batch).levels)
    with suppress(AskAgainError):
        times = panel.times()
        if np.fmax.reduce(times) - np.fmin.reduce(times) >= np.timedelta64(1, "D"):
            return len(np.unique(times[~np.isnat(times)].astype("datetime64[D]")))
    return 1


def thresholds_from(source: Source, scoring: Scoring, options: PanelOptions, by: Names, request: Request) -> Thresholds:
    names = by_names(by, options.object)
    panel = panel_of(source, scoring, replace(options, apart=[(name, "--by") for name in names]))
    notes = list(panel.notes)
    stack = Stack([panel], notes)
    if stack.citations is None and (stack.metrics.successes is None or np.isnan(stack.metrics.successes).all()):
        raise AskAgainError(
            "Thresholds are for visibility and citation share, and the table has no usable mentions or citations. "
            "Score raw answers with --brands. For rank or sentiment, `askagain plan` gives margins of error."
        )
    observed = observe(stack, stack.side, stack.facets, [stack.labels(name, "--by") for name in names])
    if np.bincount(observed.seen.cell, answers_behind(observed.seen)).max() <= 1:
        notes.append(
            "No cell was asked twice, so the differences between cells have to pass for noise. "
            "The thresholds that `compare` reaches are lower."
        )
    if request.runs is None and (occasions := _occasions(panel)) > 1:
        notes.append(
            f"The {occasions:,} days or batches are taken together, as one batch. For the threshold between two of "
            "them, give a cell's runs in one with --runs."
        )
    checks = independence_checks(panel, observed.seen, request.seed, notes)
    return Thresholds(tuple(request.sizes), tuple(checks), tuple(notes), observed, request)
