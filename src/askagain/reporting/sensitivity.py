"""The families side by side, in words and tables."""

from collections.abc import Callable, Sequence

from askagain.planning.records import Channel, FamilyAdvice, PlannedDesign
from askagain.reporting.blocks import Block, Table
from askagain.reporting.words import chance, listed
from askagain.tables import role_of

MOST_TERMS = 12
NOTABLE_SHIFT = 0.05  # in a share
# For an outcome's role: what the two parts of a hurdle mean.
_PARTS = {
    "sentiment": ("the chance of a neutral answer", "the tone of the others"),
    "rank": ("the chance of being named", "the place when named"),
    None: ("the chance of a zero", "the size of the other values"),
}


def sensitivity_blocks(fits: Sequence[FamilyAdvice], channels: Sequence[Channel]) -> list[Block]:
    def row(label: str, cell: Callable[[FamilyAdvice], str]) -> list[str]:
        return [label, *map(cell, fits)]

    families = [fit.family for fit in fits]
    terms = sorted(fits[0].shares, key=lambda term: -max(fit.shares[term] for fit in fits))[:MOST_TERMS]
    shares = [[term, *(f"{fit.shares[term]:.1%}" for fit in fits)] for term in terms]
    buys = [[f"{place + 1}", *(fit.order[place] for fit in fits)] for place in range(len(fits[0].order))]
    buys += [
        row("chance that the first is first", lambda fit: chance(fit.first_chance)),
        row("chance that the last is last", lambda fit: chance(fit.last_chance)),
        row("chance of this whole order", lambda fit: chance(fit.order_chance)),
    ]
    steps = min(len(fit.frontier) for fit in fits)
    frontier = [[_design(fit.frontier[step - steps]) for fit in fits] for step in range(steps)]
    precision = "margin" if fits[0].best.g is None else "reliability"
    blocks: list[Block] = [
        Table("Sensitivity: shares on the observed scale", ["term", *families], shares),
        Table("What to add to today's design, best value for a query first", ["", *families], buys),
        Table(f"The frontier: {' x '.join(fits[0].best.sizes)} ({precision})", families, frontier, labels=0),
    ]
    if channels:
        header = ["term", "zero or not", "95% interval", "the rest", "95% interval"]
        rows = [
            [
                c.term,
                *_share(c.chance_share, c.chance_lower, c.chance_upper),
                *_share(c.size_share, c.size_lower, c.size_upper),
            ]
            for c in channels
        ]
        blocks.append(Table("Shares in the hurdle's two parts", header, rows))
    return blocks


def _share(share: float | None, lower: float | None, upper: float | None) -> list[str]:
    return ["too thin", ""] if share is None else [f"{share:.1%}", f"{lower:.1%} to {upper:.1%}"]


def _design(design: PlannedDesign) -> str:
    precision = f"±{design.margin:.2g}" if design.g is None else f"{design.g:.2f}"
    return f"{' x '.join(map(str, design.sizes.values()))} ({precision})"


def _noun(name: str) -> str:
    role = role_of(name)
    return role if role in ("language", "model", "prompt") else name


def verdict(fits: Sequence[FamilyAdvice], same_buy: bool, same_design: bool) -> str:
    if len(fits) == 1:
        return "Only the gaussian family could be fitted, so the advice may or may not depend on the model."
    first, regret = fits[0], max(fit.regret for fit in fits)
    if not same_buy:
        buys = listed(f"one more {_noun(fit.order[0])} under the {fit.family}" for fit in fits)
        return f"The advice depends on the model: the best buy is {buys}."
    buy = f"one more {_noun(first.order[0])} is the best buy" + ", or nearly," * any(
        fit.order[0] != first.order[0] for fit in fits
    )
    families = f"under the {listed(fit.family for fit in fits)} fits"
    if not same_design:
        return (
            f"The advice depends on the model: {buy} {families}, but one's best design for today's budget has "
            f"{regret:.0%} more error under another."
        )
    spreads = {term: sorted(fit.shares[term] for fit in fits) for term in first.shares}
    term, (least, *_, most) = max(spreads.items(), key=lambda item: item[1][-1] - item[1][0])
    cost = "they choose the same design for today's budget"
    if any(fit.best.sizes != first.best.sizes for fit in fits):
        cost = f"one's best design for today's budget has at most {max(regret, 0.01):.0%} more error under another"
    shift = f", though the share of {term} runs from {least:.0%} to {most:.0%}" * (most - least > NOTABLE_SHIFT)
    return f"The advice does not depend on the model: {buy} {families}, and {cost}{shift}."


def channel_verdict(channels: Sequence[Channel], role: str | None) -> str:
    """Of the main effects. Language is named even if it moves nothing, because the paper's result rests on it."""
    of_chance, of_size = _PARTS.get(role, _PARTS[None])

    def sentence(c: Channel) -> str:
        chance_part = f"{of_chance} ({c.chance_lower:.0%} to {c.chance_upper:.0%} of its variance)"
        size_part = (
            f"{of_size} ({'too few rows' if c.size_share is None else f'{c.size_lower:.0%} to {c.size_upper:.0%}'})"
        )
        return (
            f"The {_noun(c.term)} "
            + {
                "chance": f"moves {chance_part}, and is not shown to move {size_part}.",
                "size": f"is not shown to move {chance_part}, but moves {size_part}.",
                "both": f"moves both {chance_part} and {size_part}.",
                "neither": f"is not shown to move {chance_part} or {size_part}.",
            }[c.moves]
        )

    main = [c for c in channels if ":" not in c.term and (c.moves != "neither" or _noun(c.term) == "language")]
    return " ".join(map(sentence, main)) or f"No main effect is shown to move {of_chance} or {of_size}."
