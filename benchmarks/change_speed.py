"""The paper's whole analysis against `scipy.stats.bootstrap`, and `compare` against reading its files.

python benchmarks/change_speed.py
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
from scipy import stats

import askagain
from askagain.change.thresholds import SIZES
from askagain.tables.panel import PanelOptions, read_panel

CELLS, RUNS, BRANDS, URLS, DRAWS = 12, 600, 30, 300, 10_000
GRID = [size for size in SIZES if size >= 5]


def best_of(times, work):
    seconds = []
    for _ in range(times):
        start = perf_counter()
        work()
        seconds.append(perf_counter() - start)
    return min(seconds)


def papers_study():
    rates = np.linspace(0.9, 0.03, BRANDS)
    table = askagain.simulate_panel(visibility=rates, prompts=6, repeats=RUNS, weeks=1, between_share=0.1, pages=URLS)
    return table.drop("rank")


def arrays_of(cell):
    """(brands, runs) mentions, and (sources, runs) citations: first the URLs, then their domains."""
    mentions = cell["mentioned"].to_numpy().reshape(RUNS, BRANDS).T
    urls = cell[::BRANDS].select(url=pl.col("citations").str.split(" ")).with_row_index("run").explode("url")
    blocks = []
    for source in (urls["url"], urls["url"].str.extract("//([^/]+)")):
        codes = source.rank("dense").to_numpy() - 1
        blocks.append(np.zeros((codes.max() + 1, RUNS), np.float32))
        np.add.at(blocks[-1], (codes, urls["run"].to_numpy()), 1)
    return mentions.astype(np.float32), np.vstack(blocks), blocks[0].sum(axis=0)


def scipy_analysis(mentions, citations, totals, size, draws, by_product):
    """One cell at one size. SciPy resamples the answers' positions, of which the statistic takes the first `size`."""
    values = np.vstack([mentions, citations, totals])

    def levels(picked):
        picked = picked[..., :size].reshape(-1, size)
        if by_product:  # what an expert would write: how often each answer was drawn, times the answers
            flat = (picked + RUNS * np.arange(len(picked))[:, None]).ravel()
            sums = values @ np.bincount(flat, minlength=RUNS * len(picked)).reshape(-1, RUNS).astype(np.float32).T
        else:
            sums = values[:, picked].sum(axis=-1)
        return np.vstack([sums[:BRANDS] / size, sums[BRANDS:-1] / sums[-1]])

    def statistic(first, second, axis):
        first, second = levels(first), levels(second)
        ranks = (stats.rankdata(each[:BRANDS], axis=0) for each in (first, second))
        return np.vstack([np.abs(first - second), stats.pearsonr(*ranks, axis=0).statistic])

    answers = np.arange(RUNS)
    options = {"method": "percentile", "confidence_level": 0.9, "batch": 1000 if by_product else 100, "rng": 0}
    return stats.bootstrap((answers, answers), statistic, n_resamples=draws, vectorized=True, **options)


def whole_analysis(folder):
    study = papers_study()
    study.write_csv(file := folder / "paper.csv")
    arrays = arrays_of(study.filter(prompt_id="p01", model="sim-model-1"))
    ours = best_of(3, lambda: askagain.threshold(study, sizes=GRID).to_dict())
    print(f"threshold, {CELLS} cells, {len(GRID)} sizes, {len(arrays[1])} sources a cell: {ours:.2f} s")
    for name, by_product, draws in (("indexing", False, DRAWS // 10), ("matrix product", True, DRAWS)):
        seconds = best_of(1, lambda p=by_product, d=draws: [scipy_analysis(*arrays, size, d, p) for size in GRID])
        whole = seconds * CELLS * DRAWS / draws
        print(f"SciPy by {name}: one cell, {draws:,} draws: {seconds:.1f} s; all {whole:.0f} s, {whole / ours:.0f}x")
    seconds = best_of(2, lambda: command("threshold", file, "--json"))
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"The command, with --json: {seconds:.2f} s, {peak:.2f} GB")


def command(*arguments):
    subprocess.run([sys.executable, "-m", "askagain", *arguments], check=True, capture_output=True)


def large_comparison(folder, pages):
    table = askagain.simulate_panel(prompts=1000, models=4, repeats=25, shift=0.02, pages=pages)
    files = [folder / "before.csv", folder / "after.csv"]
    for part, file in zip(table.partition_by("date"), files, strict=True):
        part.write_csv(file)
    seconds = {
        "polars.read_csv": best_of(3, lambda: [pl.read_csv(file) for file in files]),
        "read and checked": best_of(3, lambda: [read_panel(file, PanelOptions()) for file in files]),
        "compared and printed": best_of(3, lambda: str(askagain.compare(*files))),
        "the command": best_of(2, lambda: command("compare", *files)),
    }
    print(f"2 x 100,000 answers, 5 brands, {pages:,} pages: " + ", ".join(f"{k} {s:.2f} s" for k, s in seconds.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        whole_analysis(Path(name))
        for pages in (0, 5_000):
            large_comparison(Path(name), pages)
