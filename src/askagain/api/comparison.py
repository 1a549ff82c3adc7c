"""The result of `compare`."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import groupby
from typing import Any

import numpy as np

from askagain.api.observed import Observed, optional
from askagain.api.serialise import as_json
from askagain.change.comparison import Compared, Tests
from askagain.change.observations import ALPHA, Floats, Ints
from askagain.change.records import Batch, Change, Driver
from askagain.reporting import comparison as report
from askagain.reporting.blocks import Block, Charted, Charts

_SHOWN, _MOST_CHANGED = {"brand": 25, "domain": 10, "url": 5}, 60  # rows of a metric


@dataclass(frozen=True, repr=False)
class Comparison(Charted):
    """`changes` has every subject and metric. The printed tables have the changed and the largest ones."""

    before: Batch
    after: Batch
    cells: int  # that both sides have
    adjust: str
    version_changes: tuple[str, ...]
    notes: tuple[str, ...]
    _observed: Observed = field(compare=False)
    _compared: Compared = field(compare=False)

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        parts = zip(self._compared.tests, self._compared.p_adjusted, strict=True)
        return tuple(change for tests, adjusted in parts for change in self._records(tests, adjusted, tests.rows))

    @property
    def tested(self) -> int:
        """The number of rows that the p-values are adjusted for."""
        return sum(int(tests.testable.sum()) for tests in self._compared.tests)

    def to_dict(self) -> dict[str, Any]:
        return {
            "changes": [vars(c) | {"group": dict(c.group), "drivers": as_json(c.drivers)} for c in self.changes],
            "before": as_json(self.before),
            "after": as_json(self.after),
            "cells": self.cells,
            "tested": self.tested,
            "adjust": self.adjust,
            "version_changes": list(self.version_changes),
            "notes": list(self.notes),
        }

    def charts(self) -> Charts:
        from askagain.reporting.charts.rows import changes_chart

        parts = groupby(self.changes, lambda change: f"{change.metric}_by_{change.kind}")
        return {name: partial(changes_chart, list(own)) for name, own in parts}

    def blocks(self) -> list[Block]:
        shown, found = [], 0
        for tests, adjusted in zip(self._compared.tests, self._compared.p_adjusted, strict=True):
            rows, changed = tests.rows, adjusted[tests.rows] < ALPHA
            found += int(changed.sum())
            room = max(_SHOWN[tests.measure.kind], min(int(changed.sum()), _MOST_CHANGED))
            size = np.where(changed, np.abs(tests.contrast.difference[rows]), tests.prominence[rows])
            chosen = rows[np.lexsort((-size, ~changed))[:room]]
            if len(chosen):
                shown.append((self._records(tests, adjusted, chosen), len(rows)))
        facets = [facet.name for facet in self._observed.telling_facets]
        return [
            report.headline([change for changes, _ in shown for change in changes], found, self.tested),
            *report.basis(self.before, self.after, self.cells, facets, self.version_changes),
            *(report.change_table(changes, rows) for changes, rows in shown),
            *report.driver_table([change for changes, _ in shown for change in changes]),
            report.legend(self.tested, self.adjust),
        ]

    def _records(self, tests: Tests, adjusted: Floats, series: Ints) -> list[Change]:
        observed, measure, contrast = self._observed, tests.measure, tests.contrast
        metric, kind, changed = measure.metric, measure.kind, adjusted < ALPHA
        drivers = tests.drivers(series[changed[series]]) if len(observed.prompts) > 1 and changed.any() else {}
        named = {at: tuple(Driver(observed.prompts[p], *rest) for p, *rest in own) for at, own in drivers.items()}

        def take(*columns: Floats | Ints) -> list[list[Any]]:
            return [values[series].tolist() for values in columns]

        subjects, groups = take(measure.layout.series_subject, measure.layout.series_group)
        numbers = take(contrast.before.level, contrast.after.level, contrast.difference, *tests.limits, tests.p_value)
        detectable, *similar = map(
            optional, take(tests.detectable(self._compared.level, changed), *tests.similar_limits)
        )
        is_changed = changed[series].tolist()
        columns = (
            map(observed.subjects[kind].__getitem__, subjects),
            [metric] * len(series),
            *numbers,
            adjusted[series].tolist(),
            is_changed,
            map(report.verdict, [metric] * len(series), is_changed, numbers[2], detectable),
            [kind] * len(series),
            map(observed.groups.__getitem__, groups),
            tests.testable[series].tolist(),
            detectable,
            *similar,
            *take(*(answers.round().astype(np.intp) for answers in tests.answers)),
            [named.get(at, ()) for at in series.tolist()],
        )
        return list(map(Change, *columns))
