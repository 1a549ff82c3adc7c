"""Paragraphs and tables, written once for the terminal and once for a notebook."""

import html
import os
import re
import textwrap
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from askagain.errors import AskAgainError, choices

if TYPE_CHECKING:
    from askagain.reporting.charts.canvas import Chart

WIDTH = 100
CHART_SUFFIXES = (".svg", ".png", ".pdf")
Charts = dict[str, Callable[[], "Chart"]]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # leading columns of text; the rest hold numbers


Block = str | Table


class Result(ABC):
    """Prints as text, renders in a notebook, and converts to what `--json` prints."""

    notes: tuple[str, ...]

    @abstractmethod
    def blocks(self) -> list[Block]: ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def __str__(self) -> str:
        return "\n\n".join(_as_text(block) for block in self.blocks())

    def __repr__(self) -> str:
        return "\n\n".join([*map(_as_text, self.notes), str(self)])

    def _repr_html_(self) -> str:
        return "\n".join(_as_html(block) for block in [*self.notes, *self.blocks()])


class Charted(Result):
    """A result that can be drawn."""

    @abstractmethod
    def charts(self) -> Charts:
        """What `plot` can draw, by name, the usual one first."""

    def plot(self, path: str | os.PathLike[str] | None = None, *, chart: str | None = None) -> "Chart":
        """The report's chart of this result, as a matplotlib figure.

        Args:
            path: Also save it here: .svg, .png or .pdf.
            chart: Another of `charts()` than the first.
        """
        if not (charts := self.charts()):
            raise AskAgainError("This result has nothing to draw.")
        if chart is not None and chart not in charts:
            raise AskAgainError(f"This result has no chart {chart!r}. {choices(str(chart), charts)}")
        figure = charts[chart or next(iter(charts))]()
        if path is not None:
            figure.save(path)
        return figure


def inert(text: str) -> str:
    """For a page or a chart: nothing that XML forbids, and nothing that turns the text after it around."""
    return re.sub("[\u202a-\u202e\ud800-\udfff\ufffe\uffff]", "", printable(text.replace("\t", " ").replace("\r", "")))


def printable(text: str) -> str:
    """A label must not be able to move the cursor or recolour the terminal."""
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(char) == "Cc" and char != "\n" else char for char in text)


def _as_text(block: Block) -> str:
    if isinstance(block, str):
        return textwrap.fill(printable(block), WIDTH, break_long_words=False, break_on_hyphens=False)
    from rich.cells import cell_len

    rows = [[printable(cell) for cell in row] for row in (block.header, *block.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [printable(block.title)]
    for row in rows:
        padding = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = [c + pad if n < block.labels else pad + c for n, (c, pad) in enumerate(zip(row, padding, strict=True))]
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


def _as_html(block: Block) -> str:
    if isinstance(block, str):
        return f"<p>{html.escape(block)}</p>"

    def line(row: Sequence[str], tag: str) -> str:
        sides = ("left" if n < block.labels else "right" for n in range(len(row)))
        cells = (f'<{tag} style="text-align:{s}">{html.escape(c)}</{tag}>' for c, s in zip(row, sides, strict=True))
        return f"<tr>{''.join(cells)}</tr>"

    caption = f'<caption style="text-align:left"><b>{html.escape(block.title)}</b></caption>'
    body = "".join(line(row, "td") for row in block.rows)
    return f"<table>{caption}<thead>{line(block.header, 'th')}</thead><tbody>{body}</tbody></table>"
