"""The result of `report`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any

from askagain import __version__
from askagain.api.comparison import Comparison
from askagain.api.decomposition import Decomposition
from askagain.api.monitoring import Monitoring
from askagain.api.planning import Plan
from askagain.api.scored_answers import ScoredAnswers
from askagain.api.serialise import as_json
from askagain.api.thresholds import Thresholds
from askagain.change.lead import Lead
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.reporting.page.findings import Budget, Checked, Findings, History, Movement, Standing
from askagain.reporting.page.method_sections import cautions, methods
from askagain.reporting.page.opening import answers
from askagain.tables.writing import write_file

if TYPE_CHECKING:
    from askagain.scoring.rows import Rows

PAGE_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Basis:
    """What a report was made from. The fields that `Findings` has too are explained there."""

    title: str | None
    source: str | None
    inputs: tuple[str | os.PathLike[str], ...]
    dates: str | None
    latest_round: bool
    has_counts: bool  # of answers, which `decompose` takes to be each brand's own
    rows: "Rows | None"
    obstacles: Mapping[str, str]
    seed: int


@dataclass(frozen=True, repr=False)
class Report(Charted):
    """Prints its four answers, and shows the whole page in a notebook. A part is None if the data cannot support it."""

    leads: tuple[Lead, ...]  # one, or one for each topic where every brand belongs to one
    decomposition: Decomposition | None
    plan: Plan | None
    thresholds: Thresholds | None
    comparison: Comparison | None
    monitoring: Monitoring | None
    notes: tuple[str, ...]
    _basis: Basis = field(compare=False)

    @cached_property
    def html(self) -> str:
        from askagain.reporting.page.document import page

        return page(self._findings, self.charts())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page. A file of that name is replaced only by a whole one, and never if it was the input."""
        write_file(lambda: self.html.encode(), path, PAGE_SUFFIXES, self._basis.inputs)

    def charts(self) -> Charts:
        return {name: draw for part in self._parts.values() if part for name, draw in part.charts().items()}

    def blocks(self) -> list[Block]:
        opening = [f"{each.question} {each.headline} {each.text}" for each in answers(self._findings)]
        return [*opening, *cautions(self._findings)]

    def to_dict(self) -> dict[str, Any]:
        found = self._findings
        return {
            "title": found.title,
            "opening": as_json(answers(found)),
            "answers": found.answers,
            "dates": found.dates,
            "latest_round": found.latest_round,
            "leads": as_json(self.leads),
            **{name: part and part.to_dict() for name, part in self._parts.items()},
            "methods": methods(found),
            "notes": list(self.notes),
        }

    def _repr_html_(self) -> str:
        # In a frame, so that the page's style and the notebook's leave each other alone.
        look = "width:100%;height:48rem;border:0"
        return f'<iframe title="Report" sandbox style="{look}" srcdoc="{escape(self.html)}"></iframe>'

    @property
    def _parts(self) -> dict[str, Charted | None]:
        return {
            name: getattr(self, name) for name in ("decomposition", "plan", "thresholds", "comparison", "monitoring")
        }

    @cached_property
    def _findings(self) -> Findings:
        basis, fit, plan, limits = self._basis, self.decomposition, self.plan, self.thresholds
        moves, past = self.comparison, self.monitoring
        scored = basis.rows and ScoredAnswers((), basis.rows, False)
        if limits and (basis.has_counts or not fit):
            answered = round(limits.overall.runs * limits.overall.cells)
        else:
            answered = fit.design.queries if fit else moves.after.answers if moves else 0
        subject = f"{fit.vocabulary.object} {fit.vocabulary.measure}" if fit else "mentions and citations"
        return Findings(
            title=basis.title or f"{subject[0].upper()}{subject[1:]} in AI answers",
            source=basis.source,
            answers=answered,
            dates=basis.dates,
            latest_round=basis.latest_round,
            standing=self._standing(fit) if fit else None,
            budget=Budget(plan.writer, plan.next_levels) if plan else None,
            thresholds=limits.overall if limits else None,
            sizes=limits.sizes if limits else (),
            checks=limits.checks if limits else (),
            movement=Movement(moves.before, moves.after, moves.changes, moves.tested, moves.version_changes)
            if moves
            else None,
            history=History(past.period, past.periods, past.horizon, past.series, past.alarms, past.panel_changes)
            if past
            else None,
            failed=scored.failed if scored else None,
            audit=scored.audit if scored and basis.rows and basis.rows.brands else None,
            notes=self.notes,
            obstacles=basis.obstacles,
            version=__version__,
            seed=basis.seed,
        )

    def _standing(self, fit: Decomposition) -> Standing:
        found = fit.sensitivity
        checked = Checked(found.fits, found.verdict, found.channel_verdict) if found else None
        parts = fit.every_score, self.leads, fit.language_effects, fit.components
        return Standing(fit.vocabulary, fit.description, *parts, fit.converged, checked)
