"""`threshold`: how big a change could I see, and how many runs do I need?"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

from askagain.api.options import Names, checked_seed, split_names, whole_number
from askagain.api.rate_threshold import Threshold, rate_threshold
from askagain.change.binomial import MOST_RUNS
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError

if TYPE_CHECKING:
    from askagain.api.thresholds import Thresholds
    from askagain.scoring.brands import GivenBrands
    from askagain.tables import Source
    from askagain.tables.columns import ColumnOption
    from askagain.tables.filters import WhereOption

Runs = int | str | Sequence[int] | None
Share = float | str | None

_MOST_SIZES, _LARGEST_SIZE, _MOST_DRAWS = 100, 10_000, 100_000
_SMALLEST_CHANGE = 1e-6


@overload
def threshold(
    source: None = None, *, runs: Runs = None, visibility: Share = None, change: Share = None, power: Share = 0.8
) -> Threshold: ...


@overload
def threshold(
    source: "Source",
    *,
    runs: Runs = None,
    change: Share = None,
    power: Share = 0.8,
    by: Names = None,
    sizes: Runs = None,
    draws: int | None = None,
    brands: "GivenBrands | None" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    where: "WhereOption" = None,
    column: "ColumnOption" = None,
    seed: int = 0,
    cluster: str | None = None,
) -> "Thresholds": ...


@takes_cluster
def threshold(
    source: "Source | None" = None,
    *,
    runs: Runs = None,
    visibility: Share = None,
    change: Share = None,
    power: Share = 0.8,
    by: Names = None,
    sizes: Runs = None,
    draws: int | None = None,
    brands: "GivenBrands | None" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    where: "WhereOption" = None,
    column: "ColumnOption" = None,
    seed: int = 0,
    cluster: str | None = None,
) -> "Threshold | Thresholds":
    """The difference that two batches exceed by chance one time in twenty: for one rate, or for a table's subjects.

    Args:
        source: A path, or a pandas, polars or Arrow table. Without one, give `runs` or `change`.
        runs: The runs in each batch, or two numbers for unequal batches. With a table, the runs of each cell.
        visibility: The rate before, without a table. Shares are proportions (0.4) or percentages ("40%").
        change: A real change. The result gives the power to see it, and the runs needed.
        power: The chance with which a change should be seen.
        by: Columns whose values each get their own thresholds.
        sizes: The runs of each cell at which the curves are computed.
        draws: Of the bootstrap. The default is 10,000.
        brands: For raw answers, as in `score`.
        outcome, object, facets, where, column, seed: As in `decompose`.
        cluster: The address of a Dask scheduler, for the resampling. By default, all cores here.
    """
    batches = [whole_number(each, "--runs", 1, MOST_RUNS) for each in split_names(runs)]
    wanted, step = _share(power, "--power", 0.5, 0.9999) or 0.8, _share(change, "--change", -1, 1)
    if step is not None and abs(step) < _SMALLEST_CHANGE:
        raise AskAgainError(f"--change must be at least {_SMALLEST_CHANGE:f} either way: 0.05 is 5 points.")
    if len(batches) > 2 or (len(batches) == 2 and (source is not None or _has_thousands(runs))):
        allowed = "one number, or two for unequal batches" if source is None else "one number: the runs of each cell"
        raise AskAgainError(f"--runs takes {allowed}. Write thousands without a comma.")
    reading = {"outcome": outcome, "object": object, "facets": facets, "where": where, "column": column}
    if source is None:
        for_files = {"brands": brands, "by": by, "sizes": sizes, "draws": draws, "cluster": cluster, **reading}
        for name, value in for_files.items():
            if value is not None:
                raise AskAgainError(f"--{name} needs a file.")
        if not batches and step is None:
            raise AskAgainError("Give a file, or --runs 100 --visibility 0.5, or --change 0.05 for the runs needed.")
        return rate_threshold(batches, _share(visibility, "--visibility", 0, 1), step, wanted)
    if visibility is not None:
        raise AskAgainError("--visibility is for use without a file: a file's rates are read from it.")

    from askagain.api.raw_answers import Scoring
    from askagain.api.thresholds import thresholds_from
    from askagain.change.thresholds import SIZES, Request
    from askagain.tables.panel import PanelOptions

    grid = sorted({whole_number(size, "--sizes", 1, _LARGEST_SIZE) for size in split_names(sizes)})
    if len(grid) > _MOST_SIZES:
        raise AskAgainError(f"--sizes takes at most {_MOST_SIZES} sizes.")
    resamples = 10_000 if draws is None else whole_number(draws, "--draws", 100, _MOST_DRAWS)
    request = Request(
        grid or SIZES, next(iter(batches), None), step and abs(step), wanted, resamples, checked_seed(seed), cluster
    )
    return thresholds_from(source, Scoring(brands), PanelOptions(outcome, object, facets, where, column), by, request)


def _has_thousands(runs: Runs) -> bool:
    """1,500 is likelier a number than batches of 1 and 500."""
    first, _, second = str(runs).partition(",")
    return isinstance(runs, str) and len(first) == 1 and len(second) == 3


def _share(given: Share, option: str, least: float, most: float) -> float | None:
    if given is None:
        return None
    text = str(given).strip()
    try:
        value = float(text.removesuffix("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = float("nan")
    if not least <= value <= most:
        hint = f" For a percentage, write {value / 100:g} or {value:g}%." if least <= value / 100 <= most else ""
        raise AskAgainError(f"{option} must be a proportion from {least:g} to {most:g}, not {given!r}.{hint}")
    return value
