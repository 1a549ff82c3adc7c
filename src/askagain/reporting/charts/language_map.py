"""Where each brand does better or worse than its own average and the language's would suggest."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from askagain.reporting.charts.canvas import EDGE, SMALL, WIDTH, Chart, fitted, mark, styled
from askagain.reporting.charts.rows import MOST_ROWS
from askagain.reporting.vocabulary import Vocabulary, with_group
from askagain.variance.records import Effect, Score

_MOST_LANGUAGES = 9
_WEAKER, _AS_EXPECTED, _STRONGER = "#eea066", "#f4f5f6", "#6fb0e0"  # all light enough for dark figures
_PITCH, _ROOM = 18, 200


@styled()
def language_chart(effects: Sequence[Effect], scores: Sequence[Score], words: Vocabulary) -> Chart:
    names = [with_group(score) for score in sorted(scores, key=lambda score: score.rank)[:MOST_ROWS]]
    found = {(with_group(effect), effect.level): effect for effect in effects if with_group(effect) in names}
    strength = Counter[str]()
    for effect in found.values():
        strength[effect.level] += round(1e9 * abs(effect.shrunken))
    texts = {pair: words.brief(effect.score) for pair, effect in found.items()}
    most = min(_MOST_LANGUAGES, int(_ROOM / (5.2 * max(map(len, texts.values())) + 4)))
    languages = sorted(level for level, _ in strength.most_common(most))

    step = min(_ROOM / len(languages), 60)
    left = WIDTH - EDGE - step * len(languages)
    is_upright = step > 45 or all(fitted(level, step + 4) == level for level in languages)
    heading = 16 if is_upright else 64
    subtitle = f"The figure is the {words.measure}{words.unit_phrase}. The colour is how far that lies from what the "
    subtitle += f"{words.object} and the language suggest."
    subtitle += f" The top {len(names)} of {len(scores):,}." * (len(names) < len(scores))
    subtitle += f" {len(languages)} of {len(strength):,} languages." * (len(languages) < len(strength))
    key = [mark("weaker here", _WEAKER, width=8), mark("stronger here", _STRONGER, width=8)]
    title = f"Each {words.object} in each language"
    chart = Chart(title, subtitle, heading + _PITCH * len(names) + 4, key)

    top, shades = chart.top + heading, np.full((len(names), len(languages)), np.nan)
    for column, level in enumerate(languages):
        x = left + step * (column + 0.5)
        if is_upright:
            chart.write(x, top - 8, fitted(level, step + 4), ha="center", size=SMALL)
        else:
            chart.write(
                x, top - 4, fitted(level, 62), ha="left", va="center", rotation=90, rotation_mode="anchor", size=SMALL
            )
        for row, name in enumerate(names):
            if (name, level) in found:
                shades[row, column] = found[name, level].shrunken * (-1 if words.is_rank else 1)
                chart.write(x, top + _PITCH * (row + 0.5), texts[name, level], ha="center", size=SMALL)
    for row, name in enumerate(names):
        chart.write(EDGE, top + _PITCH * (row + 0.5), fitted(name, left - EDGE - 2))
    # Effects that are small beside their own uncertainty stay pale.
    limit = max(np.nanmax(np.abs(shades)), median(e.upper - e.lower for e in found.values()) / 2) or 1.0
    colours = LinearSegmentedColormap.from_list("effect", [_WEAKER, _AS_EXPECTED, _STRONGER])
    axes = chart.panel(top, _PITCH * len(names), left, EDGE)
    axes.pcolormesh(shades[::-1], cmap=colours, vmin=-limit, vmax=limit, edgecolors="white", linewidth=1.5)
    axes.set_axis_off()
    return chart
