"""The result of `threshold` for one rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from askagain.api.serialise import as_json
from askagain.change.binomial import MOST_RUNS, Batches, runs_for_exact_test, runs_needed
from askagain.errors import AskAgainError
from askagain.reporting.blocks import Block, Charted, Charts
from askagain.reporting.words import counted


@dataclass(frozen=True, repr=False)
class Threshold(Charted):
    """Proportions, not points. What needs the runs, or a change, is None without them."""

    visibility: float
    runs: tuple[int, ...] | None  # of the two batches
    threshold: float | None
    closed_form: float | None
    change: float | None
    power: float | None
    closed_form_power: float | None
    target_power: float
    detectable_rise: float | None  # with the target power; also None if no rise would be enough
    detectable_fall: float | None
    runs_needed: int | None  # in each batch, to pass the threshold
    runs_needed_to_compare: int | None  # for `compare`, which does not know the rate
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return dict(as_json(self))

    def charts(self) -> Charts:
        from askagain.reporting.charts.curves import rate_chart

        first, second = self.runs or (self.runs_needed or 1,) * 2

        def threshold_at(runs: int) -> float:
            return Batches(self.visibility, runs, max(round(runs * second / first), 1)).threshold

        most = MOST_RUNS * first // max(first, second)
        return {"thresholds": lambda: rate_chart(self.visibility, threshold_at, first, most, self.runs is not None)}

    def blocks(self) -> list[Block]:
        blocks: list[Block] = []
        rate, target = f"{100 * self.visibility:g}% visibility", f"{100 * self.target_power:g}%"
        if self.runs and self.threshold and self.closed_form:
            first, second = self.runs
            batches = f"{counted(first, 'run')} in each batch" if first == second else f"{first:,} and {second:,} runs"
            blocks.append(
                f"Threshold: {100 * self.threshold:.2f} points (closed form {100 * self.closed_form:.2f}). At {rate}, "
                f"with {batches}, a difference up to this is within noise: chance exceeds it at most 1 time in 20."
            )
            ways = {"rise": self.detectable_rise, "fall": self.detectable_fall}
            seen = " or ".join(f"a {way} of {100 * size:.1f} points" for way, size in ways.items() if size is not None)
            blocks.append(f"Detectable with {target} power: {seen or 'no change, however large'}.")
        if self.change is not None:
            change = f"{'rise' if self.change > 0 else 'fall'} of {100 * abs(self.change):g} points"
            if self.power is not None:
                blocks.append(
                    f"Power: a real {change} passes the threshold {self.power:.1%} of the time "
                    f"(closed form {self.closed_form_power:.1%})."
                )
            blocks.append(
                f"Runs needed: {self.runs_needed:,} in each batch show a {change} from {rate} with {target} power. "
                f"The exact test of `askagain compare` does not take the rate as known, and needs about "
                f"{self.runs_needed_to_compare:,}."
            )
        return blocks


def rate_threshold(runs: Sequence[int], rate: float | None, change: float | None, power: float) -> Threshold:
    notes = ["Without --visibility, the rate is 50%, where the noise is largest."] * (rate is None)
    rate = 0.5 if rate is None else rate
    if change is not None and not -1e-12 <= rate + change <= 1 + 1e-12:
        if not -1e-12 <= rate - change <= 1 + 1e-12:
            raise AskAgainError(f"A visibility of {rate:g} cannot move by {abs(change):g}. Give a smaller --change.")
        notes.append(f"There is no room for that change, so it is taken as a {'fall' if change > 0 else 'rise'}.")
        change = -change
    batches = Batches(rate, runs[0], runs[-1]) if runs else None
    if batches and rate in (0, 1):
        notes.append(
            f"{rate * runs[0]:,.0f} of {runs[0]:,} is no proof of {rate:.0%}, so the threshold is that of "
            f"{rate * runs[0] + 1:,.0f} in {runs[0] + 2:,}."
        )
    return Threshold(
        visibility=rate,
        runs=(runs[0], runs[-1]) if runs else None,
        threshold=batches.threshold if batches else None,
        closed_form=batches.closed_form if batches else None,
        change=change,
        power=batches.power(change) if batches and change else None,
        closed_form_power=batches.closed_form_power(change) if batches and change else None,
        target_power=power,
        detectable_rise=batches.detectable(power, 1) if batches else None,
        detectable_fall=batches.detectable(power, -1) if batches else None,
        runs_needed=runs_needed(rate, change, power) if change else None,
        runs_needed_to_compare=runs_for_exact_test(rate, change, power) if change else None,
        notes=tuple(notes),
    )
