"""Time askagain.decompose against lme4, glmm and mixedlm, and print a Markdown table.

Needs R with lme4 and jsonlite, and a Python with benchmarks/requirements.txt. Run it on a quiet machine.
Exits with 1 if a target is missed.
"""

import argparse
import json
import math
import os
import shutil
import sys
import sysconfig
import tempfile
from dataclasses import replace
from pathlib import Path

from speed_cases import Case, cases
from speed_report import PEERS, Row, markdown
from speed_timing import LONG_FIT_SECONDS, Timing, time_command, time_worker

HERE = Path(__file__).resolve().parent
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
)
# A peer is given this much longer than it takes to settle the comparison.
CAP_MARGIN = 1.25


def time_ours(case: Case, path: Path, options: argparse.Namespace) -> Timing:
    if case.task == "command":
        program = str(Path(sysconfig.get_path("scripts"), "askagain"))
        return time_command([program, "decompose", str(path), "--outcome", case.outcome], options.cap)

    timings = []
    for library in ("pandas", "polars"):
        arguments = [f"askagain-{library}", str(path), json.dumps(case.keywords())]
        command = [sys.executable, str(HERE / "speed_worker.py"), *arguments]
        timings.append(time_worker(command, options.cap, options.memory_cap, is_peer=False))
        report_progress(case, f"askagain from {library}", timings[-1])
        if timings[-1].ending != "finished":
            return timings[-1]
    return replace(
        max(timings, key=lambda timing: timing.seconds),
        criterion=max(timing.criterion for timing in timings),
        megabytes=max((timing.megabytes for timing in timings if timing.megabytes), default=None),
    )


def time_peer(peer: str, case: Case, path: Path, cap: float, options: argparse.Namespace) -> Timing:
    if peer == "lme4":
        worker = [options.rscript, str(HERE / "speed_worker.R")]
    else:
        worker = [options.peer_python, str(HERE / "speed_worker.py"), peer]
    timing = time_worker([*worker, str(path), case.formula()], cap, options.memory_cap, is_peer=True)
    report_progress(case, peer, timing)
    if timing.version is None:
        # Carrying on without a peer would flatter us.
        sys.exit(f"{peer} did not start: {timing.error}\nSee --help for what to install and how to point to it.")
    if timing.ending == "finished" and not (
        isinstance(timing.criterion, float | int) and math.isfinite(timing.criterion)
    ):
        return replace(timing, ending="failed", error="it gave no criterion")
    return timing


def peer_cap(row: Row, longest: float) -> float:
    """How long the next peer may run: not much past the point where it can no longer change the verdict."""
    decisive = [peer.seconds for peer in row.peers.values() if row.at_optimum(peer)]
    if row.case.cap_at_target and row.ours.ending == "finished":
        decisive.append(row.case.target * row.ours.seconds)
    return max(LONG_FIT_SECONDS, CAP_MARGIN * min(decisive)) if decisive else longest


def run_case(case: Case, options: argparse.Namespace) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        case.make_table().write_csv(path)
        row = Row(case, time_ours(case, path, options), peers={})
        for peer in ("lme4",) if case.lme4_fits else PEERS:
            timing = time_peer(peer, case, path, peer_cap(row, options.cap), options)
            row = replace(row, peers=row.peers | {peer: timing})
    return row


def report_progress(case: Case, contender: str, timing: Timing) -> None:
    detail = timing.error or f"{timing.seconds:.4g} s"
    criterion = f", criterion {timing.criterion}" if timing.ending == "finished" else ""
    print(f"{case.name}: {contender} {timing.ending}, {detail}{criterion}", file=sys.stderr, flush=True)


def program(name: str) -> str:
    if found := shutil.which(name):
        return found
    raise argparse.ArgumentTypeError(f"{name} was not found")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="CASE",
        help=f"{', '.join(case.name for case in cases())} (default: all of them)",
    )
    add("--rscript", type=program, default="Rscript", help="R's script runner (default: from PATH)")
    add("--peer-python", type=program, default=sys.executable, help="has glmm and mixedlm (default: this one)")
    add(
        "--scored",
        type=Path,
        help="adds the case 'real': a CSV of answer, brand, model, prompt_id, mentioned",
    )
    add("--threads", type=int, default=1, help="for every contender (default: 1)")
    add("--cap", type=float, default=60, help="seconds for a fit, except a peer's on 'million' (default: 60)")
    add("--memory-cap", type=float, default=12_000, help="megabytes for a contender (default: 12000)")
    options = parser.parse_args()

    if options.scored and not options.scored.is_file():
        parser.error(f"there is no file {options.scored}")
    known = {case.name: case for case in cases(options.scored)}
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no case {unknown[0]!r}; choose from {', '.join(known)}")

    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(options.threads)))
    rows = [run_case(known[name], options) for name in options.names or known]
    print(markdown(rows, options.threads))
    return 0 if all(row.met() for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
