"""What the speed benchmark fits, and how fast each fit should be."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from askagain.api.simulate import simulate

OBJECT = "brand"


@dataclass(frozen=True)
class Case:
    """One row of the benchmark. `target` is the least ratio of the peer's time to ours."""

    name: str
    title: str
    make_table: Callable[[], pl.DataFrame]
    terms: Literal["m1", "m3", "all"]
    target: float
    outcome: str = "sentiment_score"
    facets: tuple[str, ...] = ("language", "model", "prompt_id")
    shared_answers: bool = False
    task: Literal["fit", "bootstrap", "command"] = "fit"
    # If set, the yardstick is this many lme4 fits, not one fit by the fastest peer.
    lme4_fits: int | None = None
    # For a case on which the peers would take many minutes: stop them once the target is proved.
    cap_at_target: bool = False
    most_megabytes: float | None = None

    def keywords(self) -> dict[str, object]:
        """The arguments of `askagain.decompose`."""
        model = {"outcome": self.outcome, "object": OBJECT, "facets": list(self.facets), "terms": self.terms}
        if self.task == "bootstrap":
            return model | {"intervals": "brand-bootstrap", "resamples": 1000}
        return model | {"intervals": "none"}

    def formula(self) -> str:
        """The same model, as all three peers write it."""
        names = (OBJECT, *self.facets)
        terms = [term for order in range(1, len(names) + 1) for term in combinations(names, order)]
        if self.terms == "m1":
            terms = [term for term in terms if len(term) == 1]
        elif self.terms == "m3":
            terms = [term for term in terms if len(term) == 1 or term == names or term[:-1] == (OBJECT,)]
        elif self.shared_answers:
            terms.append(("answer",))
        return f"{self.outcome} ~ 1 + " + " + ".join(f"(1 | {':'.join(term)})" for term in terms)


def sparse_crossing(brands: int = 3000, prompts: int = 1000, rows: int = 70_000) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    brand, prompt = np.divmod(rng.choice(brands * prompts, rows, replace=False), prompts)
    score = rng.normal(0, 0.7, brands)[brand] + rng.normal(0, 0.5, prompts)[prompt] + rng.normal(size=rows)
    return pl.DataFrame(
        {
            "brand": [f"Sim Brand {level}" for level in brand],
            "prompt_id": [f"p{level}" for level in prompt],
            "sentiment_score": score,
        }
    )


def small_crossing() -> pl.DataFrame:
    variances = {"brand": 1.0, "prompt_id": 0.5, "brand:prompt_id": 0.5, "residual": 1.0}
    table = simulate(brands=10, languages=1, models=1, prompts=4, repeats=3, variances=variances)
    return table.drop("language", "model")


def cases(scored: Path | None = None) -> list[Case]:
    """Every case; `scored` adds one on a file of real scored answers."""
    ragged = partial(simulate, missing=0.25)
    million = partial(simulate, brands=200, languages=10, models=5, prompts=20, missing=0.02)
    m3 = Case("m3", "Paper's shape, M3", simulate, "m3", 100)
    all_terms = Case("all", "Paper's shape, all terms", simulate, "all", 500)
    found = [
        m3,
        all_terms,
        Case("ragged-m3", "A quarter of the rows gone, M3", ragged, "m3", 10),
        Case("ragged-all", "A quarter of the rows gone, all terms", ragged, "all", 50),
        replace(
            m3,
            name="bootstrap",
            title="1,000 brand-bootstrap refits of M3, against 5 lme4 fits",
            task="bootstrap",
            lme4_fits=5,
            target=1,
        ),
        Case("million", "1 million rows, M3", million, "m3", 100, cap_at_target=True, most_megabytes=2000),
        Case("sparse", "3,000 x 1,000 levels, 70,000 rows", sparse_crossing, "m1", 2, facets=("prompt_id",)),
        replace(
            all_terms,
            name="command",
            title="The whole command with intervals, against one lme4 fit of all terms",
            task="command",
            lme4_fits=1,
            target=10,
        ),
        Case("small", "Two facets, 120 rows", small_crossing, "all", 2, facets=("prompt_id",)),
    ]
    if scored is not None:
        real = partial(pl.read_csv, scored, infer_schema=False)
        columns = {"outcome": "mentioned", "facets": ("model", "prompt_id"), "shared_answers": True}
        found.append(Case("real", "Real answers, all terms", real, "all", 2, **columns))
    return found
