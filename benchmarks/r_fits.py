"""Fits by glmmTMB, glmer, clmm and lmer. Needs Rscript on the PATH, with those packages and jsonlite."""

import json
import subprocess
import tempfile
from pathlib import Path

import polars as pl


def levels_of(study: pl.DataFrame, outcome: str, terms: list[str]) -> pl.DataFrame:
    """The table that R is given."""
    return study.select(
        pl.col(outcome).alias("y"),
        *(pl.struct(term.split(":")).rank("dense").alias(f"term{number}") for number, term in enumerate(terms)),
    )


def fit_in_r(jobs: list[tuple[str, pl.DataFrame]]) -> list[dict]:
    """For each function and table: `log_likelihood`, `variances`, `seconds` and `version`, or else `error`."""
    with tempfile.TemporaryDirectory() as folder:
        for number, (program, table) in enumerate(jobs):
            table.write_csv(Path(folder, f"{number:05}.{program}"))
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder]
        printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in printed.splitlines()]
