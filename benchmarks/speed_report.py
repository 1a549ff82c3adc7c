"""Judge the speed benchmark's timings, and write them as Markdown."""

import os
import platform
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from speed_cases import Case
from speed_timing import Timing

PEERS = ("mixedlm", "glmm", "lme4")
CRITERION_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Row:
    """A case with our timing (the slower of pandas and polars) and each peer's."""

    case: Case
    ours: Timing
    peers: dict[str, Timing]

    def shortfall(self, timing: Timing) -> float:
        """How far a finished fit's criterion is above the best that anyone reached."""
        everyone = [self.ours, *self.peers.values()]
        return timing.criterion - min(other.criterion for other in everyone if other.ending == "finished")

    def at_optimum(self, timing: Timing) -> bool:
        return timing.ending == "finished" and self.shortfall(timing) <= CRITERION_TOLERANCE

    def yardstick(self) -> Timing | None:
        """The fastest peer that reached the optimum or was capped; failing that, one that stopped short."""
        timed = [peer for peer in self.peers.values() if peer.ending != "failed"]
        eligible = [peer for peer in timed if peer.ending == "capped" or self.at_optimum(peer)]
        return min(eligible or timed, key=lambda peer: peer.seconds, default=None)

    def ratio(self) -> float | None:
        peer = self.yardstick()
        if peer is None or self.ours.ending != "finished":
            return None
        return (self.case.lme4_fits or 1) * peer.seconds / self.ours.seconds

    def met(self) -> bool:
        ratio, limit, used = self.ratio(), self.case.most_megabytes, self.ours.megabytes
        small_enough = limit is None or (used is not None and used < limit)
        return ratio is not None and ratio >= self.case.target and self.at_optimum(self.ours) and small_enough


def markdown(rows: list[Row], threads: int) -> str:
    header = ["Case", "askagain", *PEERS, "Ratio", "Target", "Met?", "Our peak memory"]
    table = [header, ["---"] * len(header), *map(_cells, rows)]
    failures = [
        f"- {name} failed on {row.case.name}: {timing.error}"
        for row in rows
        for name, timing in {"askagain": row.ours, **row.peers}.items()
        if timing.ending == "failed"
    ]
    paragraphs = [
        "\n".join(f"| {' | '.join(cells)} |" for cells in table),
        "Times are medians after a warm-up; a peer's fit of many seconds is run once. Ours is the slower of "
        "pandas and polars. The ratio is to the fastest peer whose REML criterion is within "
        f'{CRITERION_TOLERANCE} of the best. ">" marks a peer that was stopped, or a ratio that is a lower '
        "bound. Memory is the peak of the whole process.",
        "\n".join(failures),
        _setting(rows, threads),
    ]
    return "\n\n".join(filter(None, paragraphs))


def _cells(row: Row) -> list[str]:
    case, ratio = row.case, row.ratio()
    peers = [_peer_cell(row, row.peers[name]) if name in row.peers else "" for name in PEERS]
    ratio_cell = ""
    if ratio is not None:
        bound = "" if row.at_optimum(row.yardstick()) else "> "
        ratio_cell = f"{bound}{ratio:,.{0 if ratio >= 100 else 1 if ratio >= 10 else 2}f}x"
    target = f"{case.target:g}x" + (f", under {case.most_megabytes:,.0f} MB" if case.most_megabytes else "")
    met = "yes" if row.met() else "no"
    return [case.title, _time_cell(row, row.ours), *peers, ratio_cell, target, met, _memory(row.ours)]


def _peer_cell(row: Row, timing: Timing) -> str:
    return ", ".join(filter(None, [_time_cell(row, timing), _memory(timing)]))


def _time_cell(row: Row, timing: Timing) -> str:
    if timing.ending == "failed":
        return "failed"
    seconds = timing.seconds
    duration = f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"
    if timing.ending == "capped":
        return f"> {duration}"
    return duration if row.at_optimum(timing) else f"{duration} (short by {row.shortfall(timing):.2g})"


def _memory(timing: Timing) -> str:
    return "" if timing.megabytes is None else f"{timing.megabytes:,.0f} MB"


def _setting(rows: list[Row], threads: int) -> str:
    versions = {name: version(name) for name in ("askagain", "numpy", "scipy", "polars", "pandas")}
    versions |= {name: peer.version for row in rows for name, peer in row.peers.items() if peer.version}
    return (
        f"{_processor()}, {os.cpu_count()} cores, {threads} thread{'s' * (threads > 1)} each; "
        f"{platform.system()}; Python {platform.python_version()}, "
        f"{', '.join(f'{name} {number}' for name, number in versions.items())}."
    )


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return named[1] if named else platform.processor() or platform.machine()
