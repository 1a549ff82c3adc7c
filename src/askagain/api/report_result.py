"""The result of `report`."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from html import escape
from typing import Any

from askagain.api.comparison import Comparison
from askagain.api.decomposition import Decomposition
from askagain.api.monitoring import Monitoring
from askagain.api.planning import Plan
from askagain.api.serialise import as_json
from askagain.api.thresholds import Thresholds
from askagain.change.lead import Lead
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.reporting.page.findings import Findings
from askagain.reporting.page.method_sections import cautions, methods
from askagain.reporting.page.opening import answers
from askagain.tables.writing import write_file

PAGE_SUFFIXES = (".html", ".htm")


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
    _findings: Findings = field(compare=False)
    _inputs: tuple[str | os.PathLike[str], ...] = field(compare=False)

    @cached_property
    def html(self) -> str:
        from askagain.reporting.page.document import page

        return page(self._findings, self.charts())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page. A file of that name is replaced only by a whole one, and never if it was the input."""
        write_file(lambda: self.html.encode(), path, PAGE_SUFFIXES, self._inputs)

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
            "cautions": cautions(found),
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
