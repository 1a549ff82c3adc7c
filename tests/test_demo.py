import re
import shlex
import subprocess
import sys
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

import askagain
from askagain.cli.demo_story import story_of
from askagain.cli.demo_study import Planted


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def planted():
    """As the study file tells it to the simulated models."""
    models = tomllib.loads(Path("demo/study.toml").read_text(encoding="utf-8"))["models"]
    return Planted(*(models[at]["options"]["shift"]["brand"] for at in (0, -1)))


def test_the_planted_change_is_found_and_the_tempting_one_is_not(demo):
    truth, scored = planted(), askagain.score("demo/study.toml")
    assert {(a.subject, a.since) for a in askagain.monitor(scored).alarms if a.metric == "visibility"} == {
        (truth.falling, "2026-04-20")
    }
    last = askagain.compare(scored, between="batch=week-15,week-16").changes
    assert [(c.subject, c.difference < 0) for c in last if c.changed and c.metric == "visibility"] == [
        (truth.falling, True)
    ]
    assert not any(change.changed for change in askagain.compare(scored, between="batch=week-11,week-12").changes)

    # The textbook test of two proportions is fooled.
    rows = scored.table.filter(brand=truth.favoured).drop_nulls("mentioned")
    before, after = (rows.filter(batch=batch)["mentioned"] for batch in ("week-11", "week-12"))
    assert after.mean() - before.mean() > 3 * (before.var() / len(before) + after.var() / len(after)) ** 0.5

    assert demo.out.startswith("SIMULATED DATA")
    assert re.search(rf"{truth.favoured} +week 12 +{before.mean():.0%} -> {after.mean():.0%} +yes", demo.out)
    assert re.search(rf"{truth.favoured} +week 12 .* within noise +no alarm", demo.out)
    assert re.search(rf"{truth.falling} +week 16 .* A REAL FALL +ALARM", demo.out)
    assert "both right" in " ".join(demo.out.split())
    page = Path("demo/report.html").read_text(encoding="utf-8")
    assert f"{truth.falling} really fell" in page
    assert "(simulated data)" in page


def test_the_story_owns_up_to_a_miss(demo):
    truth = planted()
    story = story_of(
        replace(truth, falling=truth.favoured), askagain.score("demo/study.toml"), askagain.report("demo/study.toml")
    )
    text = " ".join(str(story).split())
    assert "missed the real change" in text
    assert not any(claim in text for claim in ("both right", "A REAL FALL", "ALARM"))


def test_the_suggested_commands_run(demo, command):
    lines = re.findall(r"(?m)^  askagain (.*)", demo.out)
    assert lines
    for line in lines:
        run = command(*shlex.split(line))
        assert run.code == 0, run.err


def test_a_second_run_is_the_same(demo, command):
    before = contents("demo")
    Path("demo/report.html").unlink()
    assert command("demo", "--out", "demo") == demo
    assert contents("demo") == before


def test_no_file_is_replaced(demo, command):
    Path("demo").rename("askagain-demo")
    before = contents("askagain-demo")
    refused = command("demo", "--out", "askagain-demo", "--seed", 1)
    assert (refused.code, refused.out) == (2, "")
    assert "study.toml exists with other contents" in refused.err

    moved_on = command("demo", "--seed", 1)
    assert str(Path("askagain-demo-2/report.html")) in moved_on.out
    assert "both right" in " ".join(moved_on.out.split())
    assert contents("askagain-demo-2").keys() == before.keys()
    assert contents("askagain-demo") == before


def test_a_full_disk_leaves_no_broken_file(tmp_path):
    resource = pytest.importorskip("resource")
    run = subprocess.run(
        [sys.executable, "-B", "-m", "askagain", "demo", "--out", tmp_path],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        capture_output=True,
        text=True,
    )
    assert (run.returncode, contents(tmp_path)) == (2, {})
    assert "None" not in run.stderr
    assert "Traceback" not in run.stderr
