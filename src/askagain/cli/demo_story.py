"""What the demo found, in a marketer's words. Every verdict and figure is read from a result."""

from dataclasses import dataclass
from typing import Any

import polars as pl

import askagain
from askagain.cli.demo_study import BATCHES, FALLING_WEEK, JOINING_WEEK, MONDAYS, Planted
from askagain.reporting.blocks import Block, Result, Table
from askagain.reporting.words import counted


@dataclass(frozen=True)
class Move:
    """One brand's visibility from one week to the next: as plain totals show it, and as we judge it."""

    brand: str
    week: int
    before: float
    after: float
    chance: float  # the threshold for the plain totals
    like_before: float
    like_after: float
    changed: bool
    alarm: bool


def move_of(brand: str, week: int, scored: askagain.ScoredAnswers, monitoring: askagain.Monitoring) -> Move:
    batches = BATCHES[week - 2], BATCHES[week - 1]
    rows = scored.table.filter(brand=brand).drop_nulls("mentioned")
    before, after = (rows.filter(pl.col("batch") == batch)["mentioned"].to_numpy() for batch in batches)
    rate = float((before.sum() + after.sum()) / (len(before) + len(after)))
    plain = askagain.threshold(runs=f"{len(before)},{len(after)}", visibility=rate)
    assert isinstance(plain, askagain.Threshold)
    assert plain.threshold is not None
    changes = askagain.compare(scored, between={"batch": batches}).changes
    (change,) = (c for c in changes if (c.subject, c.metric) == (brand, "visibility"))
    alarm = any(
        (a.subject, a.metric) == (brand, "visibility") and a.period >= MONDAYS[week - 1] for a in monitoring.alarms
    )
    return Move(
        brand, week, before.mean(), after.mean(), plain.threshold, change.before, change.after, change.changed, alarm
    )


@dataclass(frozen=True, repr=False)
class Story(Result):
    scored: askagain.ScoredAnswers
    report: askagain.Report
    false: Move
    real: Move
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {"false": vars(self.false), "real": vars(self.real)}

    def blocks(self) -> list[Block]:
        table = self.scored.table
        answers, brands, prompts, languages = (
            table[name].n_unique() for name in ("answer", "brand", "prompt_id", "language")
        )
        false, real = self.false, self.real
        opening = [each for each in self.report.to_dict()["opening"] if each["section"] != "changes"]
        return [
            "SIMULATED DATA: no real model was asked, and the brands are invented.",
            f"We followed {counted(brands, 'parcel carrier')} for {counted(table['batch'].n_unique(), 'week')}, with "
            f"{counted(prompts, 'question')} in {counted(languages, 'language')}, and collected and scored "
            f"{counted(answers, 'answer')}. A brand's visibility is the share of answers that name it. We planted two "
            "moves in it, one real and one false. Can you tell which is which?",
            Table(
                "What plain weekly totals show",
                ["brand", "when", "visibility", "is that more than chance?"],
                [_plain_row(move) for move in (false, real)],
                labels=4,
            ),
            Table(
                "What askagain finds, on the same questions to the same models",
                ["brand", "when", "visibility", "compare", "monitor"],
                [_judged_row(move) for move in (false, real)],
                labels=5,
            ),
            f"The truth: nothing happened to {false.brand}. A third model, which always favoured it, joined the study "
            f"in week {false.week}. In week {real.week}, two models really began to name {real.brand} less. "
            + _outcome(false, real),
            *(f"{each['question']} {each['headline']} {each['text']}" for each in opening),
        ]


def story_of(planted: Planted, scored: askagain.ScoredAnswers, report: askagain.Report) -> Story:
    assert report.monitoring is not None
    false = move_of(planted.favoured, JOINING_WEEK, scored, report.monitoring)
    return Story(scored, report, false, move_of(planted.falling, FALLING_WEEK, scored, report.monitoring))


def _plain_row(move: Move) -> list[str]:
    verdict = "yes" if abs(move.after - move.before) > move.chance else "no"
    chance = f"{verdict}: chance explains {100 * move.chance:.0f} points"
    return [move.brand, f"week {move.week}", f"{move.before:.0%} -> {move.after:.0%}", chance]


def _judged_row(move: Move) -> list[str]:
    real = "A REAL RISE" if move.like_after > move.like_before else "A REAL FALL"
    verdicts = real if move.changed else "within noise", "ALARM" if move.alarm else "no alarm"
    return [move.brand, f"week {move.week}", f"{move.like_before:.0%} -> {move.like_after:.0%}", *verdicts]


def _outcome(false: Move, real: Move) -> str:
    slips = [
        *["raised a false alarm"] * (false.changed or false.alarm),
        *["missed the real change in at least one test"] * (not (real.changed and real.alarm)),
    ]
    if not slips:
        return "askagain got both right."
    return f"With this seed askagain {' and '.join(slips)}, as any test sometimes will."
