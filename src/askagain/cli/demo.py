import shlex
from pathlib import Path
from typing import Annotated

import askagain
from askagain.cli import options
from askagain.cli.options import option
from askagain.cli.output import to_json

# The published brand variance is so small that a simulated study often estimates it at zero.
BRAND_VARIANCE = 0.004

INTRODUCTION = """\
SIMULATED DATA: no model was asked, and the brands are invented.
The study has the shape and the noise of a published one on brand sentiment in eight languages,
with brands that differ more."""


def demo(
    out: Annotated[
        Path | None, option("Also save the simulated study, a weekly panel and raw answers here.", "DIR")
    ] = None,
    seed: options.Seed = 0,
) -> None:
    """What does this do? A simulated study, offline."""
    from askagain.api.simulate import PAPER_VARIANCES
    from askagain.api.simulate_panel import as_answers

    study = askagain.simulate(variances={**PAPER_VARIANCES, "brand": BRAND_VARIANCE}, seed=seed)
    result = askagain.decompose(study, seed=seed)
    plan = askagain.plan(result, target=0.75, seed=seed)
    if out is None:
        next_step = "Next: save the study with `askagain demo --out DIR`, or run `askagain decompose YOUR_FILE`."
    else:
        table = out / "simulated-study.csv"
        weeks = askagain.simulate_panel(weeks=16, drift=0.01, shift=-0.15, shift_week=13, pages=60, seed=seed)
        before, after = (weeks.filter(weeks["date"] == weeks["date"][row]) for row in (0, -1))
        panels = {"weeks": weeks, "before": before, "after": after, "answers": as_answers(before)}
        files = {out / f"simulated-{name}.csv": panel.write_csv() for name, panel in panels.items()}
        _save({table: study.write_csv(), out / "simulated-components.json": to_json(result) + "\n", **files})
        command = f"askagain plan {shlex.quote(str(table))} --fixed language --target 0.9"
        next_step = f"Saved in {out}. Next, try:\n  {command}\n  askagain monitor {shlex.quote(str(next(iter(files))))}"
    print(
        INTRODUCTION,
        "== askagain decompose: where does the noise come from? ==",
        result,
        "== askagain plan --target 0.75: what would rank the brands with a reliability of 0.75? ==",
        plan,
        next_step,
        sep="\n\n",
    )


def _save(files: dict[Path, str]) -> None:
    try:
        for path, text in files.items():
            if path.exists() and path.read_bytes() != text.encode():
                raise askagain.AskAgainError(f"{path} exists with other contents. Choose another --out.")
        for path, text in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
    except OSError as error:
        raise askagain.AskAgainError(
            f"Cannot write {error.filename}: {error.strerror}. Choose another --out."
        ) from None
