"""One or two panels as one table, with the labels that they share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError
from askagain.tables.citations import Citations
from askagain.tables.codes import Indices, coded, combine, count
from askagain.tables.labels import Labels, fold
from askagain.tables.metrics import Floats, Metrics
from askagain.tables.naming import outside_topic_note
from askagain.tables.panel import Panel
from askagain.tables.roles import normalise

SIDES = ("before", "after")


class Stack:
    """Facets and `side` have an element for each answer. `answer`, `brand` and the metrics have one for each row."""

    def __init__(self, panels: Sequence[Panel], notes: list[str]) -> None:
        self.panels = panels
        sizes = [len(panel.answers.rows) for panel in panels]
        self.side = np.repeat(np.arange(len(panels)), sizes)
        self._starts = [0, *sizes][: len(panels)]
        self.answer = np.concatenate([panel.answer + at for panel, at in zip(panels, self._starts, strict=True)])
        self.answered = np.concatenate([panel.answered for panel in panels])
        self.linked = all(panel.linked for panel in panels)
        self.brand = _stacked([panel.brand for panel in panels])
        self.facets = [_stacked(labels) for labels in _matched_facets(panels)]
        self.metrics = self._within_topics(self._metrics(notes), notes)
        self.citations = self._citations(notes)

    def labels(self, name: str, option: str) -> Labels:
        found = _stacked([panel.labels(name, option) for panel in self.panels])
        return next((facet for facet in self.facets if facet.name == found.name), found)

    def of_role(self, role: str) -> Labels | None:
        columns = [(panel, at) for panel in self.panels if (at := panel.column_of(role)) is not None]
        if len(columns) < len(self.panels):
            return None
        return _stacked([panel.answers.labels(at) for panel, at in columns])

    def _metrics(self, notes: list[str]) -> Metrics:
        parts = [panel.metrics for panel in self.panels]
        if len(parts) == 1:
            return parts[0]
        own = [{"visibility": part.successes, **part.means} for part in parts]
        own = [{normalise(name): values for name, values in each.items() if values is not None} for each in own]
        for side, mine, theirs in zip(SIDES, own, own[::-1], strict=True):
            notes += [
                f"Only the table {side} has {name}, so it is not compared." for name in mine if name not in theirs
            ]

        def both(name: str) -> Floats | None:
            found = [values for each in own if (values := each.get(normalise(name))) is not None]
            return np.concatenate(found) if len(found) == len(own) else None

        successes, trials = both("visibility"), None
        if successes is not None and any(part.trials is not None for part in parts):
            counts = [np.ones(len(p.answer)) if p.metrics.trials is None else p.metrics.trials for p in self.panels]
            trials = np.concatenate(counts)
        means = {name: values for name in parts[0].means if (values := both(name)) is not None}
        for name in means.keys() - {"rank"}:
            small, large = sorted(
                np.split(np.abs(means[name]), [len(self.panels[0].answer)]), key=lambda v: np.fmax.reduce(v)
            )
            if 0 < np.fmax.reduce(small) <= 1 and np.nanmedian(large) > 5:
                raise AskAgainError(
                    f"In one table {name} is at most 1, and in the other it is mostly above 5. Put both on one scale: "
                    "70% is read as 0.7."
                )
        return Metrics(successes, trials, means)

    def _within_topics(self, metrics: Metrics, notes: list[str]) -> Metrics:
        """A brand competes in a topic if it does on either side, so that vanishing from one is seen."""
        marks = [panel.in_topic for panel in self.panels if panel.in_topic is not None]
        if len(marks) < len(self.panels):
            return metrics
        inside = np.concatenate(marks)
        if len(marks) > 1 and (topic := self.of_role("topic")) is not None:
            pair = combine([self.brand.codes, topic.codes[self.answer]])
            inside = (np.bincount(pair, inside) > 0)[pair]
        notes += [outside_topic_note(int((~inside).sum()))] * (not inside.all())
        successes = None if metrics.successes is None else np.where(inside, metrics.successes, np.nan)
        means = {name: np.where(inside, values, np.nan) for name, values in metrics.means.items()}
        return Metrics(successes, metrics.trials, means)

    def _citations(self, notes: list[str]) -> Citations | None:
        parts = [panel.citations for panel in self.panels if panel.citations is not None]
        if len(parts) < len(self.panels):
            if parts:
                side = SIDES[self.panels[0].citations is None]
                notes.append(f"Only the table {side} has citations, so they are not compared.")
            return None
        if len(parts) == 1:
            return parts[0]
        page, pages = _recoded([(part.page, part.pages) for part in parts])
        domain, domains = _recoded([(part.domain, part.domains) for part in parts])
        position = np.concatenate([part.position + at for part, at in zip(parts, self._starts, strict=True)])
        return replace(parts[0], position=position, page=page, domain=domain, pages=pages, domains=domains)


def _recoded(parts: list[tuple[Indices, list[str]]]) -> tuple[Indices, list[str]]:
    """Codes in the union of the keys. -1 stays."""
    ranks, union = coded(parts[0][1] + parts[1][1])
    own = np.split(ranks, [len(parts[0][1])])
    codes = [np.append(recode, -1)[codes] for recode, (codes, _) in zip(own, parts, strict=True)]
    return np.concatenate(codes), union


def _stacked(parts: Sequence[Labels]) -> Labels:
    """A label keeps its first spelling."""
    if len(parts) == 1:
        return parts[0]
    if parts[0].levels == parts[1].levels:
        return replace(parts[0], codes=np.concatenate([part.codes for part in parts]))
    spelled: dict[str, str] = {}
    own = [[spelled.setdefault(fold(level), level) for level in part.levels] for part in parts]
    codes, levels = _recoded([(part.codes, spellings) for part, spellings in zip(parts, own, strict=True)])
    return replace(parts[0], codes=codes, levels=tuple(levels))


def _matched_facets(panels: Sequence[Panel]) -> list[tuple[Labels, ...]]:
    """By header, and then by role. The best header of a role comes first."""
    own = [
        [panel.answers.labels(at) for at in sorted(panel.facets, key=panel.answers.columns.precedence)]
        for panel in panels
    ]
    if len(own) == 1:
        return [(labels,) for labels in own[0]]
    pairs = [(a, b) for a in own[0] for b in own[1] if normalise(a.name) == normalise(b.name)]
    for a in own[0]:
        for b in own[1]:
            if a.role and a.role == b.role and all(a.role != first.role for first, _ in pairs):
                pairs.append((a, b))
    for side, facets in enumerate(own):
        used = [pair[side] for pair in pairs]
        cells: NDArray[np.intp] = combine([np.zeros_like(panels[side].answers.rows), *(f.codes for f in used)])
        for facet in facets:
            if count(combine([cells, facet.codes])) > count(cells):
                way_out = f", or ignore it with --facets {','.join(f.name for f in used)}" if used else ""
                raise AskAgainError(
                    f"The table {SIDES[side]} has {len(facet.levels):,} values of {facet.name}, and the table "
                    f"{SIDES[1 - side]} has no such column, so like cannot be compared with like. Add it{way_out}."
                )
    return list(pairs)
