"""The simulated files and the commands that everything.py times."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

from askagain.api.simulate import simulate
from askagain.api.simulate_panel import as_answers, simulate_panel

mentions = partial(simulate, outcome="mentioned")
shared = partial(mentions, shared_answers=True)


def crossed(sizes: dict[str, int], repeats: int = 2, empty: float = 0.0, answers: bool = False) -> pl.DataFrame:
    """0/1 mentions with every main effect and pair. `empty` is the share of cells, or of shared questions, left out."""
    rng, shape = np.random.default_rng(0), (*sizes.values(), repeats)
    logits = np.full(shape, -0.9)
    for axes in (term for order in (1, 2) for term in combinations(range(len(sizes)), order)):
        logits += rng.normal(0, 0.5 / len(axes), [size if axis in axes else 1 for axis, size in enumerate(shape)])
    kept = rng.random((1 if answers else shape[0], *shape[1:-1], 1)) >= empty
    index = np.nonzero(np.broadcast_to(kept, shape))
    table = pl.DataFrame(dict(zip([*sizes, "repeat"], index, strict=True)))
    table = table.with_columns(pl.format(name + " {}", name).alias(name) for name in sizes)
    if answers:
        table = table.with_columns(answer=np.ravel_multi_index(index[1:], shape[1:]))
    return table.with_columns(mentioned=(logits[index] > rng.logistic(size=table.height)).astype(int))


def panel(brands: int, **shape: int) -> pl.DataFrame:
    return simulate_panel(visibility=np.geomspace(0.6, 0.02, brands), drift=0.005, **shape)


def daily() -> pl.DataFrame:
    table = panel(5, prompts=2000, models=1, repeats=1, weeks=365).drop("repeat")
    first = pl.col("date").min()
    return table.with_columns(date=first + (pl.col("date") - first) / 7)


def answers(prompts: int) -> pl.DataFrame:
    """Of about 1,500 characters each, and all different."""
    filler = "Delivery times and prices vary by region, so compare a few offers before you decide. " * 17
    table = as_answers(panel(10, prompts=prompts, weeks=1, pages=300))
    return table.with_columns(text=pl.format("{} " + filler + "Note {}.", "text", pl.int_range(pl.len())))


def with_zeros(**shape: int) -> pl.DataFrame:
    score = pl.col("sentiment_score")
    return simulate(**shape).with_columns(pl.when(score.abs() > 0.2).then(score).otherwise(0).alias("sentiment_score"))


def study(prompts: int) -> str:
    models = [f'[[models]]\nname = "m{at}"\nprovider = "simulated"\n' for at in range(3)]
    texts = [f'[[prompts]]\nid = "p{at}"\ntext = {{ en = "Is {{brand}} good at {at}?" }}\n' for at in range(prompts)]
    return "\n".join([f"brands = {[f'Brand {at}' for at in range(20)]}\nrepeats = 5\n", *models, *texts])


SIZES = {"small": {"brands": 5, "languages": 2, "repeats": 2}, "usual": {}, "10x": {"prompts": 30}}
PROMPTS = {"small": 5, "usual": 50, "10x": 500}
FOUR = {"brand": 20, "language": 8, "model": 3, "prompt": 50}
SIX = {"brand": 10, "language": 4, "model": 3, "prompt": 10, "persona": 3, "country": 3, "mode": 2}
MILLION = {"brands": 200, "languages": 10, "models": 5, "prompts": 20, "missing": 0.0}

FILES: dict[str, Callable[[], pl.DataFrame | str]] = {
    **{f"{size}.csv": partial(mentions, **shape) for size, shape in SIZES.items()},
    **{f"{size}-shared.csv": partial(shared, **shape) for size, shape in SIZES.items()},
    **{f"{size}-tone.csv": partial(with_zeros, **shape) for size, shape in SIZES.items()},
    **{f"{size}-batches.csv": partial(panel, 10, prompts=n, pages=300) for size, n in PROMPTS.items()},
    **{f"{size}-weeks.csv": partial(panel, 10, prompts=n, weeks=26, pages=300) for size, n in PROMPTS.items()},
    **{f"{size}-answers.csv": partial(answers, 4 * n) for size, n in PROMPTS.items()},
    **{f"{size}.toml": partial(study, n) for size, n in PROMPTS.items()},
    "1000-brands.csv": partial(mentions, brands=1000),
    "1000-brands-shared.csv": partial(shared, brands=1000, missing=0.0),
    "1000-brands-weeks.csv": partial(panel, 1000, prompts=10, repeats=2, weeks=12),
    "30-languages.csv": partial(mentions, languages=30, prompts=15, missing=0.02),
    "30-languages-shared.csv": partial(shared, languages=30, prompts=15, missing=0.0),
    "six-facets.csv": partial(crossed, SIX, empty=0.02),
    "six-facets-shared.csv": partial(crossed, SIX, empty=0.02, answers=True),
    "half-empty.csv": partial(crossed, FOUR, empty=0.5),
    "half-empty-shared.csv": partial(crossed, FOUR, empty=0.5, answers=True),
    "million.csv": partial(mentions, **MILLION | {"missing": 0.02}),
    "million-shared.csv": partial(shared, **MILLION),
    "100000-items.csv": partial(crossed, {"brand": 100_000, "model": 3, "prompt": 3}, repeats=1),
    "daily-year.csv": daily,
    "2000-groups.csv": partial(panel, 20, prompts=2000, models=1, repeats=1, weeks=10),
}

_BRANDS = ",".join(f"Sim Brand {at:02}" for at in range(1, 11))
_SIX = f"--facets {','.join(list(SIX)[1:])}"
_SPLIT = "--split 2026-01-12"
_BY_SIZE = (
    f"score SIZE-answers.csv --brands '{_BRANDS}' --out scored.csv",
    "decompose SIZE.csv",
    "decompose SIZE-shared.csv",
    "decompose SIZE.csv --family binomial",
    "decompose SIZE-batches.csv --family ordinal --outcome rank",
    "decompose SIZE-tone.csv --family hurdle",
    "decompose SIZE.csv --sensitivity",
    "plan SIZE.csv --budget 20000",
    "threshold SIZE-batches.csv",
    f"compare SIZE-batches.csv {_SPLIT}",
    "monitor SIZE-weeks.csv",
    "report SIZE-weeks.csv",
    "collect SIZE.toml --dry-run",
)
COMMANDS = (
    "--help",
    "demo",
    "init",
    "threshold --runs 100 --visibility 0.5 --change 0.05",
    *(command.replace("SIZE", size) for command in _BY_SIZE for size in SIZES),
    *(
        f"decompose {shape}{kind}.csv {_SIX * (shape == 'six-facets')}".strip()
        for shape in ("1000-brands", "30-languages", "six-facets", "half-empty", "million")
        for kind in ("", "-shared")
    ),
    "decompose 100000-items.csv",
    "decompose daily-year.csv",
    "plan 1000-brands.csv --target 0.9",
    f"plan six-facets.csv {_SIX} --budget 20000",
    "report 1000-brands-shared.csv",
    "report 30-languages.csv",
    "threshold 1000-brands-weeks.csv --json",
    f"compare 1000-brands-weeks.csv {_SPLIT}",
    "monitor 1000-brands-weeks.csv",
    "threshold daily-year.csv",
    "compare daily-year.csv --split 2026-07-01",
    "monitor daily-year.csv --period day",
    "threshold 2000-groups.csv --by prompt",
    "compare 2000-groups.csv --split 2026-02-09 --by prompt",
    "monitor 2000-groups.csv --by prompt",
)


def write_file(path: Path) -> str:
    """Returns its size in words."""
    content = FILES[path.name]()
    if isinstance(content, str):
        path.write_text(content)
        return ""
    content.write_csv(path)
    return f"{content.height:,}"
