"""Seeded weekly panels with known drift and a known shift, for demos, tests and benchmarks."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.special import expit, logit

from askagain.api.options import checked_seed, number, whole_number
from askagain.api.simulate import numbered
from askagain.change.observations import Floats
from askagain.errors import AskAgainError

_FIRST_MONDAY = np.datetime64("2026-01-05")
_MOST_ROWS = 50_000_000
_CITATIONS, _PAGES_OF_A_SITE = 4, 3  # an answer's mean, and each site's pages


def simulate_panel(
    *,
    visibility: Sequence[float] = (0.6, 0.45, 0.3, 0.15, 0.05),
    prompts: int = 25,
    models: int = 2,
    repeats: int = 5,
    weeks: int = 2,
    between_share: float = 0.5,
    drift: float = 0.0,
    autocorrelation: float = 0.0,
    shift: float = 0.0,
    shift_week: int = 2,
    pages: int = 0,
    seed: int = 0,
) -> pl.DataFrame:
    """A simulated scored table in which the same prompts are asked every Monday, from 2026-01-05.

    Args:
        visibility: Each brand's rate over all prompts and models.
        prompts, models, repeats, weeks: The number of each.
        between_share: The share of a mention's variance that lies between the cells of prompt x model.
        drift, autocorrelation: Of each brand's rate from week to week: the standard deviation of an AR(1) process.
        shift, shift_week: What is added to the first brand's rate, from this week on (counting from 1).
        pages: The number of pages that answers cite, by Zipf's law. 0 gives no `citations` column.
        seed: The same seed gives the same table.

    Returns:
        The columns `date`, `prompt_id`, `model`, `repeat`, `brand`, `mentioned`, `rank`, and perhaps `citations`.
    """
    rates = np.array([number(rate, "visibility", 0, 1) for rate in visibility])
    sizes = {"weeks": weeks, "prompts": prompts, "models": models, "repeats": repeats, "brands": len(rates)}
    shape = tuple(whole_number(size, name, 1, _MOST_ROWS) for name, size in sizes.items())
    if np.prod(shape, dtype=np.float64) > _MOST_ROWS:
        raise AskAgainError(f"That would be over {_MOST_ROWS:,} rows. Simulate a smaller panel.")
    generator = np.random.default_rng(checked_seed(seed))
    evenness = 1 / number(between_share, "between_share", 0, 1) - 1
    cells = generator.beta(rates * evenness, (1 - rates) * evenness, (*shape[1:3], len(rates)))

    kept = number(autocorrelation, "autocorrelation", -1, 1)
    wander = generator.standard_normal((shape[0], len(rates)))
    for at in range(1, len(wander)):
        wander[at] = kept * wander[at - 1] + np.sqrt(1 - kept**2) * wander[at]
    levels = rates + number(drift, "drift", -1e-12, 1) * wander
    levels[whole_number(shift_week, "shift_week", 1, _MOST_ROWS) - 1 :, 0] += number(shift, "shift", -1, 1)
    chances = moved_to(cells.reshape(-1, len(rates)), levels).reshape(*shape[:3], 1, -1)

    mentioned = generator.random(shape) < chances
    lateness = np.where(mentioned, generator.gumbel(size=shape) - logit(rates), np.inf)
    rank = lateness.argsort(axis=-1).argsort(axis=-1) + 1
    week, prompt, model, repeat, brand = np.unravel_index(np.arange(mentioned.size), shape)
    table = pl.DataFrame(
        {
            "date": _FIRST_MONDAY + 7 * week,
            "prompt_id": pl.Series(numbered("p", shape[1], digits=2)).gather(prompt),
            "model": pl.Series(numbered("sim-model-", shape[2], digits=1)).gather(model),
            "repeat": repeat + 1,
            "brand": pl.Series(numbered("Sim Brand ", len(rates), digits=2)).gather(brand),
            "mentioned": mentioned.ravel().astype(np.int64),
            "rank": pl.Series(np.where(mentioned, rank, 0).ravel()).replace(0, None),
        }
    )
    if whole_number(pages, "pages", 0, 1_000_000):
        lists = _citation_lists(mentioned.size // len(rates), pages, generator)
        return table.with_columns(citations=lists.gather(np.arange(mentioned.size) // len(rates)))
    return table


def as_answers(panel: pl.DataFrame) -> pl.DataFrame:
    """A row for each answer of a simulated panel, whose text names its brands in their order."""
    keys = [name for name in panel.columns if name not in ("brand", "mentioned", "rank")]
    names = pl.col("brand").filter(pl.col("mentioned") == 1).sort_by(pl.col("rank").drop_nulls()).str.join(", then ")
    text = pl.when(names == "").then(pl.lit("none stands out")).otherwise("I would try " + names)
    return panel.group_by(keys, maintain_order=True).agg(text="This answer is simulated: " + text + ".")


def moved_to(cells: Floats, levels: Floats) -> Floats:
    """(cells, brands) rates, moved on the logit scale until their means are each row of `levels`."""
    logits = logit(np.clip(cells, 1e-6, 1 - 1e-6))
    low, high = np.full(levels.shape, -40.0), np.full(levels.shape, 40.0)
    for _ in range(30):
        middle = (low + high) / 2
        too_high = expit(logits + middle[:, None]).mean(axis=1) > levels
        low, high = np.where(too_high, low, middle), np.where(too_high, middle, high)
    moved: Floats = expit(logits + high[:, None])
    return moved


def _citation_lists(answers: int, pages: int, generator: np.random.Generator) -> pl.Series:
    urls = pl.Series([f"https://sim-site-{at // _PAGES_OF_A_SITE + 1}.com/page-{at + 1}" for at in range(pages)])
    weights = 1 / np.arange(1, pages + 1)
    answer = np.repeat(np.arange(answers), 1 + generator.poisson(_CITATIONS - 1, answers))
    cited = pl.DataFrame(
        {"answer": answer, "url": urls.gather(generator.choice(pages, len(answer), p=weights / weights.sum()))}
    )
    return cited.group_by("answer", maintain_order=True).agg(pl.col("url").str.join(" "))["url"]
