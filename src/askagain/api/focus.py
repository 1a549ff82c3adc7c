"""One object out of a table that also scores its competitors."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from askagain.errors import AskAgainError, choices
from askagain.grouping import renumber
from askagain.tables import Labels, ScoredTable
from askagain.tables.labels import fold
from askagain.variance.cells import sum_by


@dataclass(frozen=True)
class Focus:
    own: ScoredTable
    contrast: ScoredTable | None  # its rows less the competitors' mean on the same answer or question
    competitors: tuple[str, ...]


def focus_on(table: ScoredTable, name: str) -> Focus:
    objects = table.object
    if objects is None:
        raise AskAgainError("--focus needs a column of brands. Name it with --object.")
    folded = [fold(level) for level in objects.levels]
    if fold(name) not in folded:
        raise AskAgainError(f"--focus: there is no {objects.name} {name!r}. {choices(name, objects.levels)}")
    is_own = objects.codes == folded.index(fold(name))

    context, count = np.zeros(len(table.values), dtype=np.intp), 1
    for labels in (*table.facets, *filter(None, [table.answer])):
        size = int(labels.codes.max()) + 1
        context, count = renumber(context * size + labels.codes, count * size)
    # Each competitor counts once in a context, however often it was repeated there.
    pair, _ = renumber(context * len(folded) + objects.codes, count * len(folded))
    weights = ~is_own / np.bincount(pair)[pair]
    rivals = sum_by(context, weights)[context]
    compared = is_own & (rivals > 0)
    alone = replace(table, answer=None)  # for one object, an answer is a row
    own = rows_of(alone, is_own)
    if compared.sum() < 2:
        return Focus(own, None, ())
    gaps = table.values - sum_by(context, weights * table.values)[context] / np.maximum(rivals, 1)
    met = np.unique(objects.codes[~is_own & np.isin(context, context[compared])])
    return Focus(own, rows_of(replace(alone, values=gaps), compared), tuple(objects.levels[code] for code in met))


def rows_of(table: ScoredTable, kept: NDArray[np.bool]) -> ScoredTable:
    def subset(labels: Labels) -> Labels:
        present, codes = np.unique(labels.codes[kept], return_inverse=True)
        return replace(labels, codes=codes, levels=tuple(labels.levels[code] for code in present if labels.levels))

    return replace(
        table,
        values=table.values[kept],
        object=table.object and subset(table.object),
        facets=tuple(map(subset, table.facets)),
        answer=table.answer and subset(table.answer),
    )
