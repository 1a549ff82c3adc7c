"""A real Dask scheduler and worker processes, all on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

import numpy as np
import pytest

import askagain
from askagain import cluster, progress
from askagain.cluster import use_cluster
from askagain.errors import AskAgainError
from askagain.executor import run_all

distributed = pytest.importorskip("distributed")

# Dask's commands would also serve a dashboard, and look up this machine's outward address.
SCHEDULER = """
import asyncio, distributed
async def main():
    async with distributed.Scheduler(host="127.0.0.1", port=0, dashboard=False, dashboard_address="127.0.0.1:0") as it:
        print(it.address, flush=True)
        await it.finished()
asyncio.run(main())
"""
WORKER = """
import asyncio, distributed, sys
{prepare}
async def main():
    options = dict(host="127.0.0.1", nthreads=1, memory_limit=0, dashboard=False, dashboard_address="127.0.0.1:0")
    async with distributed.Worker(sys.argv[1], **options) as it:
        print(it.address, flush=True)
        await it.finished()
asyncio.run(main())
"""


class Processes(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.environment = os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)}
        self.scheduler = self.start(SCHEDULER)
        self.address = self.scheduler.stdout.readline().strip()

    def start(self, program, *arguments):
        command = [sys.executable, "-c", program, *arguments]
        process = self.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self.environment))
        self.callback(process.kill)
        return process

    def add_workers(self, count, prepare=""):
        workers = [self.start(WORKER.format(prepare=prepare), self.address) for _ in range(count)]
        assert all(worker.stdout.readline().startswith("tcp://127.0.0.1:") for worker in workers)
        return workers


@pytest.fixture
def empty(tmp_path):
    with Processes(tmp_path) as processes:
        yield processes


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("dask")) as processes:
        processes.add_workers(2)
        yield processes.address


def test_a_worker_is_killed_midway(empty):
    workers, study = empty.add_workers(2), askagain.simulate(seed=2, missing=0.02)
    options = {"terms": "m3", "intervals": "brand-bootstrap", "resamples": 160, "seed": 7}
    unfinished = []

    def kill_a_busy_worker(work, done, total, detail):
        if work == "Refitting" and done == 1:
            client = cluster.in_use.get()._client
            busy, tasks = max(client.processing().items(), key=lambda worker: len(worker[1]))
            os.kill(client.run(os.getpid, workers=[busy])[busy], getattr(signal, "SIGKILL", signal.SIGTERM))
            unfinished.extend(tasks)

    listening = progress.listener.set(kill_a_busy_worker)
    remote = askagain.decompose(study, cluster=empty.address, **options)
    progress.listener.reset(listening)
    assert unfinished
    assert sum(worker.poll() is None for worker in workers) == 1
    assert remote.to_dict() == askagain.decompose(study, **options).to_dict()


def test_a_large_input_outlives_its_only_worker_and_then_the_cluster_fails(empty, monkeypatch):
    def task(large, mortal, at):
        if at == 5 and os.getpid() == mortal:
            os._exit(1)
        return large[at]

    def replace_the_worker(work, done, total, detail):
        if done == 1:
            first.wait()
            second.extend(empty.add_workers(1))

    (first,), second, large = empty.add_workers(1), [], np.arange(2e6)
    with use_cluster(empty.address):
        listening = progress.listener.set(replace_the_worker)
        slow = partial(task, large, first.pid)
        assert run_all(lambda at: time.sleep(0.1) or slow(at), range(8), work="Reading") == list(range(8))
        progress.listener.reset(listening)

        monkeypatch.setattr(cluster, "_REPLACEMENT_SECONDS", 0)
        with pytest.raises(AskAgainError, match="has no workers"):
            run_all(os._exit, [1])
        empty.scheduler.kill()
        with pytest.raises(AskAgainError, match="was lost"):
            run_all(abs, [1])


def test_tasks_run_on_the_workers_and_their_mistakes_come_back(address):
    def refuse(task):
        raise AskAgainError(f"Not {task}.")

    with use_cluster(address):
        assert os.getpid() not in run_all(lambda _: os.getpid(), range(20), threads=2)
        assert run_all(lambda task: task, [(abs, -1), [(abs, -2)]]) == [(abs, -1), [(abs, -2)]]
        with pytest.raises(AskAgainError, match=r"^Not 0\.$"):
            run_all(refuse, range(20))
    assert run_all(lambda _: os.getpid(), [0]) == [os.getpid()]


@pytest.mark.parametrize(
    "line", ["plan --intervals brand-bootstrap --resamples 20", "threshold --sizes 2,10 --draws 200 --by model"]
)
def test_commands_print_the_same(line, address, command, tmp_path, monkeypatch):
    askagain.simulate(outcome="mentioned", seed=3).write_csv(file := tmp_path / "study.csv")
    here, sent, send = command(*line.split(), file, "--json"), [], cluster.Cluster.map
    monkeypatch.setattr(cluster.Cluster, "map", lambda *arguments: sent.append(1) or send(*arguments))
    assert command(*line.split(), file, "--json", "--cluster", address) == here
    assert (here.code, bool(sent)) == (0, True)


def test_a_model_scores_the_same(address, tmp_path, monkeypatch):
    pytest.importorskip("transformers")
    import polars as pl
    from scoring.test_sentiment_model import save_tiny

    words = np.random.default_rng(0).choice(["superb", "slow", "tool", "is"], (100, 6))
    answers = pl.DataFrame({"prompt": range(100), "text": [f"Acme {' '.join(row)}." for row in words]})

    def scored(name, cores, **options):
        monkeypatch.setenv("ASKAGAIN_CACHE", str(tmp_path / name))
        monkeypatch.setenv("LOKY_MAX_CPU_COUNT", str(cores))
        return askagain.score(answers, brands="Acme", sentiment=model, **options).to_dict()["mentions"]

    model = save_tiny(tmp_path / "model")
    one = scored("one", 1)
    assert len({row["sentiment"] for row in one}) > 50
    assert scored("all", 64) == one
    assert scored("cluster", 1, cluster=address) == one


def test_an_unfit_cluster_is_refused(empty, monkeypatch):
    monkeypatch.setattr(cluster, "_FIRST_WORKER_SECONDS", 0)
    with pytest.raises(AskAgainError, match="has no workers"), use_cluster(empty.address):
        pass
    (outdated,) = empty.add_workers(1, "import scipy; scipy.__version__ = '1.0'")
    with pytest.raises(AskAgainError, match=r"has SciPy 1\.0, and this machine"), use_cluster(empty.address):
        pass
    outdated.kill()
    empty.add_workers(1, "sys.modules['askagain'] = None")
    with pytest.raises(AskAgainError, match="lacks askagain"), use_cluster(empty.address):
        pass


@pytest.mark.parametrize("name", ["decompose", "score", "compare", "monitor", "threshold"])
def test_without_the_extra(name, command, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = command(name, "study.csv", "--cluster", "tcp://127.0.0.1:8786")
    assert (run.code, 'pip install ".[cluster]"' in run.err) == (2, True)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}", " "])
def test_a_wrong_address(form, command, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        run = command("decompose", "study.csv", "--cluster", form.format(silent.getsockname()[1]))
    assert (run.code, "`dask scheduler` prints" in run.err) == (2, True)
