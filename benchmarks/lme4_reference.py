"""Fit the test suite's random designs with lme4, and store the results in tests/reference/lme4.json.

Needs R with the packages lme4 and jsonlite.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import polars as pl

HERE = Path(__file__).resolve().parent
TESTS = HERE.parent / "tests"
sys.path.insert(0, str(TESTS))

from reference.designs import DESIGN_COUNT, Design, design  # noqa: E402


def fit_with_lme4(designs: list[Design], rscript: str) -> Iterator[dict]:
    with tempfile.TemporaryDirectory() as folder:
        for index, case in enumerate(designs):
            levels = {f"term{number}": case.grouping(term) for number, term in enumerate(case.lme4_terms)}
            pl.DataFrame({"y": case.y, **levels}).write_csv(Path(folder, f"{index:05}.csv"))
        command = [rscript, str(HERE / "lme4_reference.R"), folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            yield from map(json.loads, process.stdout)
    if process.returncode:
        sys.exit("R stopped with an error, so the stored results are unchanged.")


def record(case: Design, fit: dict) -> dict:
    """What is kept of a fit. `variances` belong to the best criterion, in the order of `lme4_terms`."""

    def shorten(variance: float) -> float:
        return float(f"{variance:.9g}")

    return {
        "checksum": case.checksum(),
        "default": round(fit["default"], 9),
        "best": round(fit["best"], 9),
        "variances": [shorten(variance) for variance in fit["variances"]],
        "residual": shorten(fit["residual"]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", default="Rscript", help="R's script runner (default: from PATH)")
    rscript = shutil.which(parser.parse_args().rscript)
    if rscript is None:
        parser.error("Rscript was not found. Install R with lme4 and jsonlite, or give --rscript.")

    designs = [design(index) for index in range(DESIGN_COUNT)]
    lines = []
    for case, fit in zip(designs, fit_with_lme4(designs, rscript), strict=True):
        lines.append(json.dumps(record(case, fit), separators=(",", ":")))
        print(f"\r{len(lines)} of {len(designs)} fitted", end="", file=sys.stderr, flush=True)
    print(file=sys.stderr)

    # A line a design keeps the file small and its changes readable.
    body = ",\n".join(lines)
    text = f'{{"lme4":{json.dumps(fit["version"])},"designs":[\n{body}\n]}}\n'
    (TESTS / "reference" / "lme4.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
