"""The page itself. Every text is escaped by the template; only the charts, which escape their own, are markup."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from askagain.reporting.blocks import inert
from askagain.reporting.page import change_sections, method_sections, noise_sections, standing_sections
from askagain.reporting.page.findings import Findings
from askagain.reporting.page.glossary import terms_in
from askagain.reporting.page.opening import answers
from askagain.reporting.words import counted

if TYPE_CHECKING:
    from askagain.reporting.charts.canvas import Chart

_SECTIONS = (
    standing_sections.standing_section,
    standing_sections.language_section,
    change_sections.changes_section,
    noise_sections.noise_section,
    noise_sections.budget_section,
    change_sections.thresholds_section,
    change_sections.sources_section,
    method_sections.quality_section,
)
_LONGEST_TEXT = 4000  # a label can be a whole prompt, or a whole file


def page(found: Findings, charts: Mapping[str, Callable[[], "Chart"]]) -> str:
    def drawn(name: str) -> tuple[str, Markup]:
        chart = charts[name]()
        return chart.title, Markup(chart.inline())

    def as_text(value: object) -> object:
        return inert(value[:_LONGEST_TEXT]) if isinstance(value, str) and not isinstance(value, Markup) else value

    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    opening = answers(found)
    sections = [section(found) for section in _SECTIONS]
    return environment.get_template("page.html").render(
        found=found,
        facts=_facts(found),
        answers=opening,
        terms=terms_in(" ".join(f"{each.headline} {each.text}" for each in opening)),
        cautions=method_sections.cautions(found),
        sections=sorted(sections, key=lambda section: not section.exhibits),
        methods=method_sections.methods(found),
        drawn=drawn,
    )


def _facts(found: Findings) -> list[list[str]]:
    """Each is a number and its noun."""
    facts = [counted(found.answers, "answer") + " in the latest round" * found.latest_round]
    if found.standing:
        words = found.standing.words
        facts += [counted(words.design.distinct_objects, words.object)] * bool(words.object_column)
        facts += [counted(facet.total, words.nouns[facet.name]) for facet in words.design.facets if facet.total > 1]
    elif domains := found.curves("domain"):
        facts.append(counted(len(domains), "cited site"))
    if found.history:
        facts.append(f"{counted(len(found.history.periods), found.history.period)} of history")
    return [fact.split(" ", 1) for fact in facts]
