"""The executor on this machine. The reference is always the plain loop."""

import os
import signal
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import askagain
from askagain import executor, progress
from askagain.errors import AskAgainError
from askagain.executor import run_all

UNGUARDED = """
import os, time
import polars as pl
from askagain import executor

print("started", pl.Series([1, 2]).sort().sum(), flush=True)
executor.cores, main = lambda: 2, os.getpid()

def wait(seconds):
    if os.getpid() != main:
        os.write(1, b"in a worker\\n")
        time.sleep({linger})
    else:
        time.sleep(seconds)
    return seconds

try:
    print(executor.run_all(wait, [0.5] * 9) == [0.5] * 9)
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.fixture
def processes(monkeypatch):
    """Every task but the first goes to one of two worker processes."""
    monkeypatch.setattr(executor, "cores", lambda: 2)
    monkeypatch.setattr(executor, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(executor, "_START_SECONDS", 0)


def test_a_small_job_stays_in_this_process():
    assert run_all(lambda _: os.getpid(), range(100)) == [os.getpid()] * 100
    assert run_all(abs, []) == []


@pytest.mark.parametrize("threads", [0, 2])
@pytest.mark.parametrize("count", [1, 4, 67])
def test_order_progress_and_one_blas_thread(processes, threads, count):
    def task(weights, seed):
        pools = {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}
        inner = run_all(lambda _: os.getpid(), range(5), work="Inner")
        return np.random.default_rng(seed).random(3) @ weights, pools <= {1}, set(inner) == {os.getpid()}, os.getpid()

    heard, weights = [], np.arange(3.0)
    listening = progress.listener.set(lambda *report: heard.append(report[:3]))
    found = run_all(partial(task, weights), range(count), work="Outer", threads=threads)
    progress.listener.reset(listening)
    assert [row[:3] for row in found] == [
        (np.random.default_rng(seed).random(3) @ weights, True, True) for seed in range(count)
    ]
    assert all((row[3] == os.getpid()) == bool(threads) for row in found[1:])
    assert heard == [("Outer", done + 1, count) for done in range(count)]


@pytest.mark.parametrize("threads", [0, 2])
def test_the_first_mistake_reaches_the_user_as_itself(processes, threads):
    def task(number):
        if number >= 7:
            raise AskAgainError(f"Not {number}.")

    with pytest.raises(AskAgainError) as refusal:
        run_all(task, range(40), threads=threads)
    assert str(refusal.value) == "Not 7."


def test_the_bootstrap_is_the_same_in_processes(request):
    study = askagain.simulate(seed=1)
    options = {"intervals": "brand-bootstrap", "resamples": 30, "seed": 4}
    here = askagain.decompose(study, **options).to_dict()
    request.getfixturevalue("processes")
    assert askagain.decompose(study, **options).to_dict() == here


def test_a_dead_worker_is_explained(processes):
    with pytest.raises(AskAgainError, match="worker process died"):
        run_all(lambda number: os._exit(1) if number == 5 else number, range(9))


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED.format(linger=0))
    run = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120, check=True)
    assert (run.stdout.splitlines(), run.stderr) == (["started 3", *["in a worker"] * 8, "True"], "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_ctrl_c_ends_the_workers_quietly(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED.format(linger=100))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness to it
    with subprocess.Popen([sys.executable, script], start_new_session=True, preexec_fn=heed_ctrl_c, **pipes) as run:
        assert [run.stdout.readline() for _ in range(3)][1:] == ["in a worker\n"] * 2
        started = time.monotonic()
        os.killpg(run.pid, signal.SIGINT)
        assert run.communicate() == ("interrupted\n", "")  # the pipes close only when every worker has ended
        assert time.monotonic() - started < 50
