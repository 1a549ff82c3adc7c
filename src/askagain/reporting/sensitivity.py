"""The families side by side, in words and tables."""

from collections.abc import Callable, Sequence

from askagain.planning.records import Channel, FamilyAdvice, PlannedDesign
from askagain.reporting.blocks import Block, Table
from askagain.reporting.words import chance, listed, significant
from askagain.tables import role_of

MOST_TERMS = 12
NOTABLE_SHIFT = 0.05  # in a share or a reliability
FAIRLY_SURE = 0.8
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
    buys = [[f"{place + 1}", *(_buy(fit, place) for fit in fits)] for place in range(len(fits[0].order))]
    if len(buys) > 1 and _has_error(fits):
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
        Table("What to add to today's design (value for a query, against the best)", ["", *families], buys),
        Table(f"The frontier: {' x '.join(fits[0].best.sizes)} ({precision})", families, frontier, labels=0),
        "The frontier is the best design at each of several budgets, with no more languages or models than today.",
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


def _buy(fit: FamilyAdvice, place: int) -> str:
    name, best = fit.order[place], fit.marginal_values[fit.order[0]]
    return f"{name} ({fit.marginal_values[name] / best if best else 0:.0%})"


def _has_error(fits: Sequence[FamilyAdvice]) -> bool:
    return any(any(fit.marginal_values.values()) for fit in fits)


def _share(share: float | None, lower: float | None, upper: float | None) -> list[str]:
    return ["too thin", ""] if share is None else [f"{share:.1%}", f"{lower:.1%} to {upper:.1%}"]


def _design(design: PlannedDesign) -> str:
    precision = f"±{design.margin:.2g}" if design.g is None else f"{design.g:.2f}"
    return f"{' x '.join(map(str, design.sizes.values()))} ({precision})"


def _noun(name: str) -> str:
    role = role_of(name)
    return role if role in ("language", "model", "prompt") else name


def absent_counted(absent: float) -> str:
    return (
        f"In the sensitivity check, a brand that is not named counts as rank {significant(absent, 1)} in every family. "
        "The main table leaves those rows out, so its shares differ."
    )


def verdict(fits: Sequence[FamilyAdvice], good_buys: Sequence[str], same_design: bool) -> str:
    """`good_buys` are the best or nearly so in every family. There are none if the families disagree."""
    if len(fits) == 1:
        return "Only the gaussian family could be fitted, so the advice may or may not depend on the model."
    if not _has_error(fits):
        return f"The advice does not depend on the model: no error is left to remove {_under(fits)}."
    regret = max(max(fit.regret for fit in fits), 0.01)
    design = f"one's best design for today's budget has {'at most ' * same_design}{regret:.0%} more error under another"
    if all(fit.best.sizes == fits[0].best.sizes for fit in fits):
        design = "they choose the same design for today's budget"
    agree = bool(good_buys) and same_design
    opening = f"The advice {'does not depend' if agree else 'depends'} on the model"
    joint = "and" if bool(good_buys) == same_design else "but" if good_buys else "though"
    found = f"{opening}: {_best_buy(fits, good_buys)}, {joint} {design}{_shifts(fits) * agree}."
    return " ".join([found, *_doubts(fits, len(good_buys) > 1)])


def _under(fits: Sequence[FamilyAdvice]) -> str:
    return f"under the {listed(fit.family for fit in fits)} fit{'s' * (len(fits) > 1)}"


def _best_buy(fits: Sequence[FamilyAdvice], good_buys: Sequence[str]) -> str:
    if not good_buys:
        firsts = {fit.order[0]: [other for other in fits if other.order[0] == fit.order[0]] for fit in fits}
        return "the best buy is " + " but ".join(
            f"one more {_noun(name)} {_under(own)}" for name, own in firsts.items()
        )
    *others, last = map(_noun, good_buys)
    if others:
        return f"the best buy is one more {', '.join(others)} or {last}, with little between them, {_under(fits)}"
    return f"one more {last} is the {'best buy' if len(fits[0].order) > 1 else 'only buy to judge'} {_under(fits)}"


def _shifts(fits: Sequence[FamilyAdvice]) -> str:
    spreads = {term: sorted(fit.shares[term] for fit in fits) for term in fits[0].shares}
    term, (least, *_, most) = max(spreads.items(), key=lambda item: item[1][-1] - item[1][0])
    shifts = [f"the share of {term} runs from {least:.0%} to {most:.0%}"] * (most - least > NOTABLE_SHIFT)
    least, *_, most = sorted(fit.best.g or 0.0 for fit in fits)
    shifts += [f"the reliability for that budget runs from {least:.2f} to {most:.2f}"] * (most - least > NOTABLE_SHIFT)
    return f", though {listed(shifts)}" * bool(shifts)


def _doubts(fits: Sequence[FamilyAdvice], is_tied: bool) -> list[str]:
    doubts, surest = [], max(fit.first_chance for fit in fits)
    if surest < FAIRLY_SURE and not is_tied:
        doubts.append(f"The data leave the best buy open: its chance is {chance(surest)} at most.")
    if flat := [fit for fit in fits if fit.best.g == 0]:
        doubts.append(
            f"No true difference between the scores is found {_under(flat)}, so reliability is 0 at any budget."
        )
    return doubts


def _span(*limits: float | None) -> str:
    """A limit that is above zero must not print as 0%."""
    return "too few rows" if None in limits else " to ".join(chance(limit) if limit else "0%" for limit in limits)


def channel_verdict(channels: Sequence[Channel], role: str | None) -> str:
    """Of the main effects. Language is named even if it moves nothing, because the paper's result rests on it."""
    of_chance, of_size = _PARTS.get(role, _PARTS[None])

    def sentence(c: Channel) -> str:
        chance_part = f"{of_chance} ({_span(c.chance_lower, c.chance_upper)} of that variance)"
        size_part = f"{of_size} ({_span(c.size_lower, c.size_upper)})"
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
