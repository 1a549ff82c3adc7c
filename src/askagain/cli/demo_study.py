"""The demo's study: weeks of simulated answers, with one real change and one that only looks real."""

import json
import sqlite3
import tomllib
from contextlib import closing
from dataclasses import dataclass
from datetime import date, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

import askagain
from askagain.store_format import store_beside
from askagain.tables.writing import write_file

MONDAYS = [str(date(2026, 1, 5) + timedelta(weeks=week)) for week in range(16)]
BATCHES = [f"week-{week}" for week in range(1, len(MONDAYS) + 1)]
JOINING_WEEK, FALLING_WEEK = 12, len(MONDAYS)  # counted from 1
_FIRST_MODELS, _NEWCOMER = ("simulated-a", "simulated-b"), "simulated-c"
_FALL, _FAVOUR = -1.8, 2.5  # on the simulated provider's latent scale
_ROOM_TO_FALL, _ROOM_TO_RISE = 0.6, 0.2  # visibilities at which those shifts show most
_CLEAR_LEADER = 2  # a seed of the provider in which one brand is well ahead, for the default run

_MODEL = """
[[models]]
name = "{name}"
provider = "simulated"
options.seed = {seed}
options.failures.refused = 0.01
options.variances = {{ brand = 1.0, "brand:language" = 0.25, "brand:prompt" = 0.15, residual = 1.0 }}
"""
_SHIFT = """\
# {why}
options.shift = {{ brand = "{brand}", by = {by}, batch = {batches} }}
"""


@dataclass(frozen=True)
class Planted:
    falling: str  # really named less, from FALLING_WEEK
    favoured: str  # never changes, but is the favourite of the model that joins in JOINING_WEEK


def collect_weeks(study: Path, seed: int) -> Planted:
    """Writes the study file and fills the store beside it. The folder also gets working files."""
    seed += _CLEAR_LEADER
    questions = (files("askagain.cli") / "demo_study.toml").read_text(encoding="utf-8")
    models = [_MODEL.format(name=name, seed=seed) for name in _FIRST_MODELS]

    # The seed decides which brand has room to fall and which to rise, so a pilot picks them.
    pilot = _collect(tomllib.loads(questions + "".join(models)), study.with_name("pilot.sqlite"), "pilot")
    visibility = dict(askagain.score(pilot).summary.select("brand", "visibility").rows())
    falling = min(visibility, key=lambda brand: abs(visibility[brand] - _ROOM_TO_FALL))
    del visibility[falling]
    planted = Planted(falling, favoured=min(visibility, key=lambda brand: abs(visibility[brand] - _ROOM_TO_RISE)))

    fall = _shift("The real change.", planted.falling, _FALL, BATCHES[FALLING_WEEK - 1 :])
    favour = _shift(f"The false one: this model joined in week {JOINING_WEEK}.", planted.favoured, _FAVOUR, BATCHES)
    early = questions + "".join(model + fall for model in models)
    late = early + _MODEL.format(name=_NEWCOMER, seed=seed) + favour
    write_file(late.encode, study, [study.suffix])
    store = study.with_name("undated.sqlite")
    for week, batch in enumerate(BATCHES, 1):
        _collect(tomllib.loads(early if week < JOINING_WEEK else late), store, batch)
    _backdate(store, store_beside(study))
    return planted


def _shift(why: str, brand: str, by: float, batches: list[str]) -> str:
    return _SHIFT.format(why=why, brand=brand, by=by, batches=json.dumps(batches))


def _collect(study: dict[str, Any], store: Path, batch: str) -> Path:
    run = askagain.collect(study, store=store, batch=batch)
    if isinstance(run, askagain.Collection) and run.stopped:
        raise askagain.AskAgainError(f"The demo stopped in {store.parent}: {run.stopped}.")
    return store


def _backdate(store: Path, copy: Path) -> None:
    """Moves each batch to its Monday. No trace of the real clock is left, so a seed always gives the same file."""
    with closing(sqlite3.connect(store)) as connection:
        with connection:
            mornings = [(f"{day}T06:00:00.000+00:00", batch) for day, batch in zip(MONDAYS, BATCHES, strict=True)]
            connection.executemany("UPDATE batches SET started = ? WHERE name = ?", mornings)
            started = "(SELECT started FROM batches WHERE batches.id = batch)"
            connection.execute(f"UPDATE calls SET sent = {started}, received = {started}")
            connection.execute(f"UPDATE studies SET time = {started}")
        connection.execute("VACUUM INTO ?", [str(copy)])
