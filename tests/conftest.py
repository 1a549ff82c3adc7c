import io
import shutil
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from askagain.cli import main

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


class Run(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def own_cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("ASKAGAIN_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture
def shared_data():
    """The path of a public data set, which is other people's and so not in this repository."""

    def path(name):
        if not (SHARED_DATA / name).exists():
            pytest.skip(f"../shared/data/{name} is absent")
        return SHARED_DATA / name

    return path


def run_command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["askagain", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
    return Run(ended.value.code or 0, out.getvalue(), err.getvalue())


@pytest.fixture
def command():
    """Runs `askagain` in this process. Any exception but the exit is a traceback, and fails the test."""
    return run_command


@pytest.fixture(scope="session")
def first_demo(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        return run_command("demo", "--out", "demo"), folder / "demo"


@pytest.fixture
def demo(first_demo, tmp_path, monkeypatch):
    """As if `askagain demo --out demo` had just run in a new working directory."""
    run, folder = first_demo
    assert run.code == 0, run.err
    shutil.copytree(folder, tmp_path / "demo")
    monkeypatch.chdir(tmp_path)
    return run
