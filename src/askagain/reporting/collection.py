"""A batch, or a dry run, in words."""

from collections.abc import Sequence

from askagain.collecting.estimate import ModelEstimate
from askagain.collecting.tally import JudgeTally, ModelTally
from askagain.reporting.blocks import Table
from askagain.reporting.words import counted, money

_NEW_BATCH = "To add a batch, run with --batch NAME, or with --batch today or --batch this-week to name it by the date."


def dollars(amount: float | None) -> str:
    return "unknown" if amount is None else f"${money(amount)}"


def headline(batch: str, store: str, calls: int, left: int, bought: int, spent: float | None, cap: float | None) -> str:
    state = f"{calls - left:,} of {counted(calls, 'answer')}" if left else f"all {counted(calls, 'answer')}"
    cost = (
        "The batch's cost is unknown, for lack of a price" if spent is None else f"The batch has cost {dollars(spent)}"
    )
    limit = "" if cap is None else f", and its cap is {dollars(cap)}"
    this_run = counted(bought, "reply") if bought else "nothing"
    return f"Batch {batch} in {store} has {state}. This run bought {this_run}. {cost}{limit}."


def tally_table(models: Sequence[ModelTally]) -> Table:
    rows = [
        (m.model, *(f"{n:,}" for n in (m.calls, m.ok, m.refused, m.cut_off, m.empty, m.open)), dollars(m.spent))
        for m in models
    ]
    return Table("Answers", ("model", "calls", "ok", "refused", "cut off", "empty", "open", "spent"), rows)


def judge_sentences(judge: JudgeTally | None) -> list[str]:
    if judge is None:
        return []
    text = f"The judge has given verdicts on {counted(judge.judged, 'distinct answer')}."
    if judge.unreadable:
        text += f" For {judge.unreadable:,} its reply gave none that could be read, so those are missing."
    return [text + f" It has {judge.open:,} still to see." * bool(judge.open)]


def open_reasons(models: Sequence[ModelTally], judge: JudgeTally | None, stopped: str | None) -> list[str]:
    reasons = [] if stopped is None else [f"The run stopped: {stopped}."]
    for model in models:
        if model.stopped:
            reasons.append(f"{model.model} has {counted(model.open, 'open cell')}: {model.stopped}.")
        elif model.failed:
            reasons.append(f"{model.model} failed on {counted(model.failed, 'cell')}, last with: {model.last_error}")
        if model.cut_off + model.empty > model.ok / 10:
            reasons.append(
                f"{model.model} has {counted(model.cut_off + model.empty, 'cut-off or empty answer')}, counted as "
                "missing. A higher max_output_tokens may help, and asks the model anew."
            )
    if judge and judge.open and judge.stopped:
        reasons.append(f"The judge stopped: {judge.stopped}.")
    return reasons


def next_step(complete: bool, bought: int, cap: float | None) -> str:
    if not complete:
        again = "Run the same command again to buy only what is open."
        return again if cap is None else f"{again} If the cap stopped it, raise the cap with --cap."
    return f"The batch is {'' if bought else 'already '}complete. {_NEW_BATCH}"


def dry_headline(batch: str, calls: int, left: int, judge: ModelEstimate | None) -> str:
    text = f"Dry run: nothing was asked or stored. Batch {batch} has {counted(calls, 'call')}"
    text += "." if left == calls else f", of which {left:,} are open." if left else f", all answered. {_NEW_BATCH}"
    if judge and judge.open:
        text += f" The judge adds up to {counted(judge.open, 'call')}, one for each distinct answer that names a brand."
    return text


def estimate_table(models: Sequence[ModelEstimate], judge: ModelEstimate | None) -> Table:
    named = [(model.model, model) for model in models] + ([(f"{judge.model} (judge)", judge)] if judge else [])
    rows = [(name, f"{m.calls:,}", f"{m.open:,}", dollars(m.usual_cost), dollars(m.most_cost)) for name, m in named]
    return Table("To buy", ("model", "calls", "open", "usual cost", "at most"), rows)


def cost_sentences(usual: float | None, most: float | None, dearest: float, spent: float, cap: float | None) -> str:
    if usual is None or most is None:
        return "The total is unknown. Give each model a price in the study to see it."
    text = f"Expect about {dollars(usual)}, and {dollars(most)} if every call reaches its limits."
    if cap is None:
        return f"{text} There is no cap."
    text += f" The cap is {dollars(cap)}" + f", of which {dollars(spent)} is spent" * (spent > 0)
    if not most or spent + min(most, usual + dearest) <= cap:
        return f"{text}."
    text += f", and {dollars(dearest)} is set aside for a call in flight" * (spent + usual <= cap)
    return f"{text}, so the run will probably stop with cells open."
