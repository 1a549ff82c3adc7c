"""Time one contender in a process of its own, under caps on time and memory."""

import json
import queue
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

LOADING_CAP_SECONDS = 120
# Past this, what a first call costs extra is lost in the noise, so a peer's first fit counts.
LONG_FIT_SECONDS = 5
FEWEST_RUNS, MOST_RUNS, ENOUGH_SECONDS = 3, 25, 2


@dataclass(frozen=True)
class Timing:
    """`seconds` is the median time if the contender finished, and the cap if it was capped."""

    ending: Literal["finished", "capped", "failed"]
    seconds: float | None = None
    criterion: float | None = None
    megabytes: float | None = None
    version: str | None = None
    error: str | None = None


class WorkerError(Exception):
    """The contender crashed, or passed the cap on memory."""


class Worker:
    """A running speed_worker, which prints one line when it has loaded and one for each fit."""

    def __init__(self, process: subprocess.Popen, most_megabytes: float) -> None:
        self.process = process
        self.most_megabytes = most_megabytes
        self.megabytes: float | None = None
        self.lines: queue.Queue[str | None] = queue.Queue()
        self.listener = threading.Thread(target=self._listen, daemon=True)
        self.listener.start()

    def _listen(self) -> None:
        for line in self.process.stdout:
            if line.startswith("{"):
                self.lines.put(line)
        self.lines.put(None)

    def _watch_memory(self) -> None:
        # Linux only. The portable ru_maxrss won't do: a child starts with its parent's peak.
        try:
            status = Path(f"/proc/{self.process.pid}/status").read_text()
        except OSError:
            return
        if peak := re.search(r"VmHWM:\s*(\d+) kB", status):
            self.megabytes = int(peak[1]) * 1024 / 1e6
            if self.megabytes > self.most_megabytes:
                raise WorkerError(f"over {self.most_megabytes:,.0f} MB of memory")

    def reply(self, cap: float) -> dict:
        deadline = time.monotonic() + cap
        while time.monotonic() < deadline:
            try:
                line = self.lines.get(timeout=0.1)
            except queue.Empty:
                continue
            finally:
                self._watch_memory()
            if line is None:
                raise WorkerError(f"exit status {self.process.wait()}")
            return json.loads(line)
        raise TimeoutError

    def fit(self, cap: float) -> dict:
        print(file=self.process.stdin, flush=True)
        return self.reply(cap)


def median_seconds(run: Callable[[], float], count_long_warm_up: bool = False) -> float:
    """The median of several runs after one warm-up. `run` returns the seconds it took."""
    warm_up = run()
    if count_long_warm_up and warm_up > LONG_FIT_SECONDS:
        return warm_up
    times: list[float] = []
    while len(times) < FEWEST_RUNS or (len(times) < MOST_RUNS and sum(times) < ENOUGH_SECONDS):
        times.append(run())
    return statistics.median(times)


def time_worker(command: list[str], cap: float, most_megabytes: float, *, is_peer: bool) -> Timing:
    """Time a worker's fits. It is stopped if the first passes `cap` seconds."""
    fits: list[dict] = []
    version = None

    def run() -> float:
        # A contender that has beaten the cap once must not be reported as slower than it.
        fits.append(worker.fit(cap * 10 if fits else cap))
        return fits[-1]["seconds"]

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(command, stderr=log, **pipes) as process:
        worker = Worker(process, most_megabytes)
        try:
            version = worker.reply(LOADING_CAP_SECONDS)["version"]
            seconds = median_seconds(run, count_long_warm_up=is_peer)
            return Timing("finished", seconds, fits[-1]["criterion"], worker.megabytes, version)
        except TimeoutError:
            if version is None or fits:
                return Timing("failed", version=version, error="it hung")
            return Timing("capped", cap, megabytes=worker.megabytes, version=version)
        except WorkerError as error:
            log.seek(0)
            last_words = " ".join(line.strip(" ^~\n") for line in log.readlines()[-2:]).strip()
            return Timing("failed", None, None, worker.megabytes, version, f"{error}. {last_words}".strip())
        finally:
            process.kill()
            worker.listener.join()


def time_command(command: list[str], cap: float) -> Timing:
    """Time a whole command, start-up included. With --json added, it must print the criterion."""

    def run() -> float:
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, text=True, check=True, timeout=cap)
        return time.perf_counter() - start

    try:
        seconds = median_seconds(run)
        printed = subprocess.run([*command, "--json"], capture_output=True, text=True, check=True, timeout=cap)
    except subprocess.TimeoutExpired:
        return Timing("capped", cap)
    except subprocess.CalledProcessError as error:
        return Timing("failed", error=error.stderr.strip().rpartition("\n")[2])
    return Timing("finished", seconds, json.loads(printed.stdout)["reml_criterion"])
