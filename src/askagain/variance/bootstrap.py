"""The paper's bootstrap: redraw the objects, keep the facets, refit."""

from collections.abc import Callable
from copy import deepcopy

import numpy as np

from askagain.errors import AskAgainError
from askagain.executor import run_all
from askagain.grouping import one_member
from askagain.variance.cells import Cells, Floats, Ints
from askagain.variance.design import Design
from askagain.variance.uncertainty import Replicates


def bootstrap_objects(
    design: Design,
    cells: Cells,
    refit: Callable[[Cells], Floats | None],
    resamples: int,
    generator: np.random.Generator,
) -> Replicates:
    """`refit` gives None where it fails. Objects nested in a facet are redrawn inside their own level of it."""
    if not design.ranks_objects:
        raise AskAgainError("The brand bootstrap needs at least two brands. Use --intervals auto.")
    owner, objects = cells.grouping(design.closure(1))
    example = one_member(owner, objects)
    group = cells.grouping(design.parents[0])[0][example]
    by_group, group_sizes = np.argsort(group, kind="stable"), np.bincount(group)
    first = (group_sizes.cumsum() - group_sizes)[group]
    cells_of = np.split(np.argsort(owner, kind="stable"), np.bincount(owner).cumsum()[:-1])

    positions = cells.index[0, example]

    def draw(generator: np.random.Generator) -> Ints:
        return np.asarray(by_group[first + generator.integers(group_sizes[group])])

    def redraw_and_refit(generator: np.random.Generator) -> Floats | None:
        resampled = _in_place_of(cells, [cells_of[donor] for donor in draw(generator)], positions)
        try:
            return refit(resampled)
        except np.linalg.LinAlgError:
            return None

    # Each task is the generator as it stands before its draw, which is small however many objects there are.
    tasks = []
    for _ in range(resamples):
        tasks.append(deepcopy(generator))
        draw(generator)
    refits = [found for found in run_all(redraw_and_refit, tasks, work="Refitting") if found is not None]
    if not refits:
        raise AskAgainError(f"None of the {resamples} bootstrap refits converged. Use --intervals auto.")
    return Replicates(np.array(refits), failed=resamples - len(refits))


def _in_place_of(cells: Cells, drawn: list[Ints], positions: Ints) -> Cells:
    """Each draw takes an object's position, so an object drawn twice counts as two."""
    taken = np.concatenate(drawn)
    index = cells.index[:, taken]
    index[0] = np.repeat(positions, [len(members) for members in drawn])
    return Cells(index, cells.sizes, cells.counts[taken], cells.means[taken], cells.squares[taken])
