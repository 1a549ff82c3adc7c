"""What all charts share: one width that a phone can show, colours that everyone can tell apart, and their files."""

import io
import os
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from math import ceil
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D
from rich.cells import cell_len, set_cell_size

from askagain.reporting.blocks import CHART_SUFFIXES, inert
from askagain.tables.writing import write_file

WIDTH, EDGE = 300, 2  # in points, as all lengths here are
_MARGIN = 10  # around a chart in a file of its own
TEXT, SMALL = 9.5, 9
INK, MUTED, GRID, BAND = "#18232f", "#55626f", "#e4e8ec", "#d5dbe1"
# After Okabe and Ito. No meaning rests on colour alone: each has its own shape or label too.
BLUE, PALE_BLUE, ORANGE = "#0b66a8", "#9cc5e4", "#c85200"
LINE_COLOURS = (BLUE, ORANGE, "#00805e", "#a8528a", INK)

_SCRIPT_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "PingFang SC", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Leelawadee UI", "Arial Unicode MS"),
)


@cache
def _settings() -> dict[str, Any]:
    installed = {font.name for font in fontManager.ttflist}
    latin = next((name for name in ("Arial", "Liberation Sans") if name in installed), "DejaVu Sans")
    return {
        "font.family": [latin, "DejaVu Sans", *(name for name in _SCRIPT_FONTS if name in installed), "sans-serif"],
        "font.size": SMALL,
        "text.parse_math": False,
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "savefig.dpi": 300,
        "axes.axisbelow": True,
        "axes.edgecolor": BAND,
        "grid.color": GRID,
        **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
        **dict.fromkeys(("xtick.color", "ytick.color", "axes.labelcolor", "legend.labelcolor"), MUTED),
        **{f"{axis}tick.{kind}.size": 0 for axis in "xy" for kind in ("major", "minor")},
    }


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's own matplotlib settings are. Every function that draws is decorated with this."""
    with style.context(["default", _settings()]):
        yield


class Chart(Figure):
    """A matplotlib figure that is laid out from the top down, and shows in a notebook without pyplot."""

    def __init__(self, title: str, subtitle: str, body: float, key: Sequence[Artist] = ()) -> None:
        titles, lines = textwrap.wrap(inert(title), 44), textwrap.wrap(inert(subtitle), 67)
        heading = 6 + 14 * len(titles) + 12 * len(lines)
        fits_a_line = sum(34 + 4.6 * cell_len(str(entry.get_label())) for entry in key) < WIDTH
        columns = max(len(key), 1) if fits_a_line else 2
        self.top = heading + 6 + 14 * ceil(len(key) / columns)
        self.height, self.title = self.top + body, title
        super().__init__(figsize=(WIDTH / 72, self.height / 72), dpi=144)
        for at, line in enumerate(titles):
            self.write(EDGE, 9 + 14 * at, line, size=11.5, weight="bold")
        for at, line in enumerate(lines):
            self.write(EDGE, 10 + 14 * len(titles) + 12 * at, line, color=MUTED, size=SMALL)
        if key:
            corner = (EDGE / WIDTH, 1 - (heading + 3) / self.height)
            spacing: dict[str, Any] = {"borderpad": 0, "borderaxespad": 0, "columnspacing": 1.2, "handletextpad": 0.5}
            self.legend(handles=key, loc="upper left", bbox_to_anchor=corner, ncols=columns, frameon=False, **spacing)

    def write(self, x: float, y: float, text: str, **options: Any) -> None:
        """`y` is from the top."""
        look: dict[str, Any] = {"size": TEXT, "color": INK, "va": "center_baseline"}
        self.text(x / WIDTH, 1 - y / self.height, text, **look | options)

    def panel(self, top: float, height: float, left: float = 12, right: float = 12) -> Axes:
        bottom = 1 - (top + height) / self.height
        return self.add_axes((left / WIDTH, bottom, (WIDTH - left - right) / WIDTH, height / self.height))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As SVG, PNG or PDF, by the suffix."""
        write_file(lambda: self._encoded(Path(path).suffix.lower()[1:], _MARGIN), path, CHART_SUFFIXES)

    def inline(self) -> str:
        """The SVG for a page that has other charts, and sets their font itself."""
        svg = self._repr_svg_()
        svg = re.sub(r"<metadata>.*?</metadata>|<style.*?</style>", "", svg[svg.index("<svg") :], flags=re.S)

        def slimmed(tag: re.Match[str]) -> str:
            text = re.sub(r'(?<=^<g) id="[^"]*"|font-family: [^;"]*;? ?| xmlns(:\w+)?="[^"]*"', "", tag[0])
            return re.sub(r"(\.\d\d)\d+", r"\1", " ".join(text.split()))

        return re.sub(r">\s*\n\s*<", "><", re.sub(r"<[^>]*>", slimmed, svg))

    def _repr_svg_(self) -> str:
        return self._encoded("svg").decode()

    def _encoded(self, kind: str, margin: float = 0) -> bytes:
        file, undated = io.BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
        box = self.bbox_inches.padded(margin / 72) if margin else None
        with styled(), style.context({"svg.hashsalt": self.title}), warnings.catch_warnings():
            if kind == "svg":  # its text is drawn by the viewer's fonts
                warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            self.savefig(file, format=kind, metadata=undated.get(kind), bbox_inches=box)
        return file.getvalue()


def fitted(text: str, room: float) -> str:
    """A user's label on one line of this length. Names of one family differ at the end, so that is kept."""
    text = " ".join(inert(text).split()) or "(empty)"
    wide = sum(char.isupper() + (char in "mwMW@") for char in text[:200]) / min(len(text), 200)
    cells = int(room / (TEXT * (0.53 + 0.2 * wide)))
    if cell_len(text) <= cells:
        return text
    end = set_cell_size(text[::-1], cells // 3)[::-1].lstrip()
    return f"{set_cell_size(text, cells - 2 - cells // 3).rstrip()}…{end}"


def mark(label: str, colour: str, marker: str = "", width: float = 0, **options: Any) -> Line2D:
    """An entry of a chart's key."""
    return Line2D([], [], label=label, color=colour, marker=marker, lw=width, solid_capstyle="butt", **options)


def tick_text(value: float) -> str:
    return f"{value:z,.0f}" if 1000 <= abs(value) < 1e9 and value % 1 == 0 else f"{round(value, 12):z.6g}"
