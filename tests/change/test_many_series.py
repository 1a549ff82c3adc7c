"""Work that is cut into parts, shared or skipped gives what the plain way gives."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import askagain
from askagain.change import monitoring, resampling
from askagain.reporting import thresholds


def test_series_watched_in_parts(monkeypatch):
    table = askagain.simulate_panel(prompts=8, repeats=20, weeks=16, shift=-0.4, shift_week=12, pages=6)
    table = table.sample(fraction=0.9, seed=0)
    whole = askagain.monitor(table, by="model")
    monkeypatch.setattr(monitoring, "_SERIES_AT_ONCE", 3)
    parts = askagain.monitor(table, by="model")
    assert len(whole.alarms) > 1
    assert {series.kind for series in whole.series} == {"brand", "domain", "url"}
    assert [series.history for series in parts.series] == [series.history for series in whole.series]
    assert str(parts) == str(whole)


@pytest.mark.parametrize(("runs", "kind"), [(1, np.int16), (30, np.int64), (5000, np.int16), (600, np.float32)])
def test_rank_correlations_are_scipys(runs, kind):
    rng = np.random.default_rng(runs)
    values = rng.binomial(runs, rng.random((100, 1)).round(1), (100, 21)).astype(kind)
    expected = [spearmanr(values[:, at], values[:, at + 1]).statistic for at in range(20)]
    assert resampling.rank_correlations(values) == pytest.approx(expected)


def test_cells_that_share_samples_get_their_own_sums():
    for seed in (0, 1):
        named, sizes = np.random.default_rng(seed).integers(0, 2, (6, 40), np.int16), (1, 5, 600)
        alone = resampling.sample_sums(named, sizes, 9000, np.random.default_rng(3))
        for shared, expected in zip(resampling.mention_sums(named, sizes, 9000, 3), alone, strict=True):
            assert np.array_equal(shared, expected)


def test_printed_groups_are_those_of_the_json(monkeypatch):
    monkeypatch.setattr(thresholds, "MOST_GROUP_ROWS", 4)
    table = askagain.simulate_panel(prompts=9, models=1, repeats=30, weeks=1, pages=9)
    result = askagain.threshold(table.filter(pl.col("repeat") % 7 > 0), by="prompt", draws=200)
    assert all(block in result.blocks() for block in thresholds.group_blocks(result.groups, result._request))
