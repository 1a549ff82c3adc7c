"""What the page is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

from askagain.reporting.blocks import Table
from askagain.reporting.page.findings import Findings


@dataclass(frozen=True)
class Answer:
    """One of the opening's four."""

    question: str
    headline: str
    text: str
    section: str
    supported: bool = True


@dataclass(frozen=True)
class Exhibit:
    """A chart, by its name, with what to say beside it and the figures behind it."""

    chart: str | None
    paragraphs: Sequence[str]
    tables: Sequence[Table] = ()
    terms: Sequence[tuple[str, str]] = ()  # each with its meaning


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    exhibits: Sequence[Exhibit] = ()
    wanted: Sequence[str] = ()  # what to collect, for what is missing


def how_to_score(found: Findings) -> str:
    if found.failed is not None and found.audit is None:
        return "Name your brand and its competitors, with --brands, and these answers can be scored for them."
    return "Collect answers to at least 6 prompts, ideally from several models, and score them for each brand."


def capped(title: str, header: list[str], rows: list[list[str]], labels: int = 1, most: int = 300) -> Table:
    return Table(title + f" (the first {most} of {len(rows):,})" * (len(rows) > most), header, rows[:most], labels)


def missing(found: Findings, part: str, advice: str) -> list[str]:
    return [advice, *[f"What stood in the way: {found.obstacles.get(part)}"] * (part in found.obstacles)]
