"""Time every command, each in a fresh process, on simulated files, and print a Markdown table. Linux only.

python benchmarks/everything.py [PATTERN ...]

A pattern is a regular expression, and chooses the commands in which it is found. Exits with 1 if one fails or is
stopped at a limit, or if --help is slow.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from everything_cases import COMMANDS, FILES, write_file

HELP_TARGET = 5  # times the start of a Python that imports Typer

# The command, with the seconds spent in the library's function and in showing its result, and the peak memory.
# A child's ru_maxrss won't do for that: it starts at its parent's peak.
TIMED = """
import atexit, sys, time
from pathlib import Path
import askagain
from askagain.cli import main

def record():
    Path("usage").write_text(f"{time.perf_counter() - start} {Path('/proc/self/status').read_text()}")

if sys.argv[1] in askagain.__all__:
    getattr(askagain, sys.argv[1])
start = time.perf_counter()
atexit.register(record)
main()
"""


class Usage(NamedTuple):
    wall: float
    cpu: float
    error: str


def run(arguments: list[str], folder: Path, seconds: float, megabytes: float) -> Usage:
    before, start, error = os.times(), time.perf_counter(), ""
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL, stderr=log) as process,
    ):
        while process.poll() is None:
            if time.perf_counter() - start > seconds:
                error = f"over {seconds:g} s"
            elif peak(Path(f"/proc/{process.pid}/status").read_text()) > megabytes:
                error = f"over {megabytes:,g} MB"
            if error:
                process.kill()
            time.sleep(0.003)
        if process.returncode and not error:
            log.seek(0)
            error = log.read().strip().rpartition("\n")[2] or f"exit status {process.returncode}"
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(time.perf_counter() - start, cpu, error)


def peak(status: str) -> float:
    found = re.search(r"VmHWM:\s*(\d+) kB", status)
    return int(found[1]) * 1024 / 1e6 if found else 0.0


def help_ratio(folder: Path, *limits: float) -> float:
    bare, ours = (
        min(run(arguments, folder, *limits).wall for _ in range(5))
        for arguments in (["-c", "import typer"], ["-m", "askagain", "--help"])
    )
    return ours / bare


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="default: every command")
    parser.add_argument("--cap", type=float, default=90, help="seconds for a command (default: 90)")
    parser.add_argument("--memory-cap", type=float, default=2000, help="megabytes for a command (default: 2000)")
    options = parser.parse_args()
    chosen = [command for command in COMMANDS if re.search("|".join(options.patterns), command)]
    if not chosen:
        parser.error("no command matches. They are:\n" + "\n".join(COMMANDS))

    limits, rows, failed = (options.cap, options.memory_cap), {}, False
    print("| Command | Rows | Wall, s | After imports, s | CPU, s | Peak, MB |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for command in chosen:
            words = shlex.split(command)
            file = next((word for word in words if word in FILES), "")
            if file and file not in rows:
                rows[file] = write_file(folder / file)
            usage = run(["-c", TIMED, *words], folder, *limits)
            if usage.error:
                failed, figures = True, f"{usage.error} | | {usage.cpu:.2f} |"
            else:
                working, _, status = (folder / "usage").read_text().partition(" ")
                figures = f"{usage.wall:.2f} | {float(working):.2f} | {usage.cpu:.2f} | {peak(status):,.0f}"
            shown = re.sub("'.*'", "...", command)
            print(f"| `{shown}` | {rows.get(file, '')} | {figures} |", flush=True)
        if "--help" in chosen:
            ratio = help_ratio(folder, *limits)
            failed |= ratio > HELP_TARGET
            print(f"\n`--help` takes {ratio:.1f} times as long as a Python that only imports Typer.")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
