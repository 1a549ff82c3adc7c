"""Whatever small table comes in, the result is finite and consistent, or the refusal is a clear one."""

import json

import numpy as np
import polars as pl
import pytest

from askagain import AskAgainError, decompose, plan

COLUMNS = ["brand", "language", "model", "prompt", "topic"]


def odd_study(seed):
    """Few rows, with chance nesting, twin facets, ties and exact fits."""
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([2, 3, 5, 8, 20, 60]))
    columns = {}
    for name in rng.permutation(COLUMNS)[: rng.integers(1, 5)].tolist():
        codes = rng.integers(rng.choice([1, 2, 3, 6]), size=rows)
        if columns and rng.random() < 0.3:
            codes = codes + 6 * list(columns.values())[rng.integers(len(columns))]
        columns[name] = codes
    effects = sum(rng.normal(size=codes.max() + 1)[codes] for codes in columns.values())
    y = effects + rng.normal(size=rows) * rng.choice([0, 1e-7, 1e-3, 1, 1])
    y = [y, y, y.round(), (y > 0) * 1.0, np.where(rng.random(rows) < 0.1, y, 0)][rng.integers(5)]
    options = {"terms": str(rng.choice(["all", "all", "m1", "m2", "m3"])), "shared_answers": rng.random() < 0.3}
    if "brand" in columns and rng.random() < 0.2:
        options["focus"] = str(columns["brand"][0])
    elif rng.random() < 0.1:
        options |= {"intervals": "brand-bootstrap", "resamples": 20}
    return pl.DataFrame(columns | {"y": y}), options


@pytest.mark.parametrize("seed", [*range(150), 246, 465, 699, 2058])
def test_odd_tables(seed):
    table, options = odd_study(seed)
    try:
        result = decompose(table, **options)
    except AskAgainError:
        brands = table["brand"].n_unique() if "brand" in table.columns else 1
        is_one_row = "focus" in options and (table["brand"] == int(options["focus"])).sum() == 1
        assert is_one_row or ("intervals" in options and brands == 1)
        return
    assert "nan" not in str(result).split()
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert result.converged
    assert sum(c.share for c in result.components) == pytest.approx(0 if _is_constant(result) else 1)
    for c in result.components:
        assert 0 <= c.lower <= c.variance <= c.upper
        assert 0 <= c.share_lower <= c.share <= c.share_upper <= 1
    for score in result.scores:
        assert score.lower <= score.score <= score.upper
        assert 1 <= score.best_rank <= score.rank <= score.worst_rank <= len(result.scores)
    try:
        planned = plan(stored)
    except AskAgainError as error:
        assert "cannot be read" not in str(error)  # noqa: PT017 - most tables raise nothing
        return
    json.dumps(planned.to_dict(), allow_nan=False)
    assert planned.designs[0].queries <= planned.today.queries


def _is_constant(result):
    return any("no variance to split" in note for note in result.notes)
