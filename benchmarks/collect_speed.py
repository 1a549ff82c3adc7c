"""The rate, memory and resuming time of `askagain collect`: python benchmarks/collect_speed.py [rate] [memory].

Linux only. About four minutes for both.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from collecting.fault_trials import check_complete, start, write_study
from collecting.faulty_server import Response, Server

PROMPTS, REPEATS, AT_ONCE, LATENCY = 2_592, 5, 64, 0.5  # 12,960 calls
ANSWER_BYTES = 2_000


def collect(folder, *options):
    """Seconds by the clock, seconds of processor, and peak megabytes."""
    began = time.monotonic()
    process = start(folder, *options, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    # Not the ru_maxrss of wait4, which begins at the size of this process.
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        status = Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()
        peak = int(status[0]) if status else peak
        time.sleep(0.005)
    process.returncode = os.waitstatus_to_exitcode(ended[1])
    assert process.returncode == 0
    return time.monotonic() - began, ended[2].ru_utime + ended[2].ru_stime, peak / 1024


def median_run(folder, *options):
    seconds, processor, _ = map(statistics.median, zip(*(collect(folder, *options) for _ in range(5)), strict=True))
    return f"{seconds:.2f} s ({processor:.2f} s of processor)"


def measure(prompts, repeats, latency):
    """Returns the seconds and the peak megabytes."""
    calls = prompts * repeats
    with tempfile.TemporaryDirectory() as name, Server(lambda _: Response(delay=latency), ANSWER_BYTES) as server:
        write_study(folder := Path(name), server.url, prompts, repeats, AT_ONCE)
        seconds, processor, peak = collect(folder)
        print(f"Calls: {calls:,} at {1000 * latency:.0f} ms, in {seconds:.1f} s, with a peak of {peak:.0f} MB")
        print(f"  {1000 * processor / calls:.1f} ms of processor a call, with the start")
        print(f"  resuming takes {median_run(folder)}, and --help {median_run(folder, '--help')}", flush=True)
        assert check_complete(folder, server, prompts, repeats)["requests"] == calls
        assert max(request.in_flight for request in server.requests) <= AT_ONCE
    return seconds, peak


if __name__ == "__main__":
    chosen = sys.argv[1:] or ["rate", "memory"]
    if "rate" in chosen:
        measure(1, 1, 0)  # what starting the command costs, whatever the study
        seconds, _ = measure(PROMPTS, REPEATS, LATENCY)
        print(f"Rate: {PROMPTS * REPEATS * LATENCY / AT_ONCE / seconds:.1%} of the ideal, with the start. Target: 90%.")
    if "memory" in chosen:  # without latency, or the larger run would take 17 minutes
        small, large = (measure(PROMPTS, repeats, 0)[1] for repeats in (REPEATS, 10 * REPEATS))
        print(f"Memory: {large / small:.2f} times as much for ten times the calls. Target: flat.")
