"""Fit the test suite's binary, ordinal and zero-inflated designs in R, and store tests/reference/latent.json."""

import json
import sys
from pathlib import Path

import polars as pl
from r_fits import fit_in_r

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

from reference.latent_designs import latent_design, small_designs  # noqa: E402

DESIGNS = 100
PROGRAMS = {"binomial": ["glmmTMB", "glmer"], "ordinal": ["clmm"], "hurdle": ["glmmTMB", "lmer"]}


def main() -> None:
    jobs, keys = [], []
    for index in small_designs()[:DESIGNS]:
        family, case = latent_design(index)
        table = pl.DataFrame({"y": case.y, **{f"term{n}": case.grouping(t) for n, t in enumerate(case.lme4_terms)}})
        for program in PROGRAMS[family]:
            part = table.filter(pl.col("y") != 0) if program == "lmer" else table
            jobs.append((program, part.with_columns((pl.col("y") != 0) * 1) if program[0] == "g" else part))
            keys.append({"design": index, "checksum": case.checksum(), "program": program})
    lines = []
    for key, fit in zip(keys, fit_in_r(jobs), strict=True):
        if "error" in fit:
            print(f"{key['program']} refused design {key['design']}: {fit['error']}", file=sys.stderr)
            continue
        variances = [float(f"{variance:.5g}") for variance in fit["variances"]]
        kept = {"version": fit["version"], "log_likelihood": round(fit["log_likelihood"], 6), "variances": variances}
        lines.append(json.dumps(key | kept, separators=(",", ":")))
    (TESTS / "reference" / "latent.json").write_text("[\n" + ",\n".join(lines) + "\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
