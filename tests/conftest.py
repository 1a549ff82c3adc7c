import io
import sys
from contextlib import redirect_stderr, redirect_stdout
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


@pytest.fixture
def command(monkeypatch):
    """Runs `askagain` in this process. Any exception but the exit is a traceback, and fails the test."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["askagain", *map(str, arguments)])
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main()
        return Run(ended.value.code or 0, out.getvalue(), err.getvalue())

    return run
