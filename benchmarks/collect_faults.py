"""The fault trials of the tests, at length: python benchmarks/collect_faults.py [NAME ...]. Linux only."""

import sys
import tempfile
import time
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from collecting import fault_trials as trials

TRIALS = {
    "kill": partial(trials.killed, kills=30, at_start=20),
    "storms": trials.stormy,
    "disk-freed": partial(trials.disk_full, room=6_000_000, freed=True),
    "disk-stays-full": partial(trials.disk_full, room=6_000_000, freed=False),
    "two-collectors": trials.two_collectors,
    "ctrl-c": trials.interrupted,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or TRIALS:
        with tempfile.TemporaryDirectory() as folder:
            began = time.monotonic()
            found = TRIALS[name](Path(folder), prompts=200, repeats=10)
        counts = ", ".join(f"{number:,} {what}" for what, number in found.items())
        print(f"{name}: passed with {counts}, in {time.monotonic() - began:.0f} s", flush=True)
