"""What should I buy with my next budget?"""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from askagain.api.decompose import decompose
from askagain.api.decomposition import Decomposition
from askagain.api.options import (
    Names,
    Pairs,
    checked_seed,
    find_name,
    number,
    one_of,
    split_names,
    split_pairs,
    whole_number,
)
from askagain.api.planning import Plan, PlanOptions, make_plan
from askagain.errors import AskAgainError
from askagain.planning.pilot import REPEAT, Pilot, read_pilot
from askagain.planning.search import MOST_LEVELS
from askagain.tables import Source, role_of
from askagain.tables.files import read_document_or_file

if TYPE_CHECKING:
    from askagain.collecting.study import GivenStudy

MOST_MONEY = 1e12
_SMALLEST = 1e-12

Value = TypeVar("Value")


def plan(
    source: Source | Decomposition | Mapping[str, Any],
    *,
    design: Pairs | Sequence[Mapping[str, int]] = None,
    target: float | None = None,
    coefficient: str | None = None,
    margin: float | None = None,
    budget: float | None = None,
    chance: float | None = None,
    max: Pairs = None,
    fixed: Names = None,
    universe: Pairs = None,
    price: float | Pairs = None,
    setup: Pairs = None,
    study: "GivenStudy | None" = None,
    write_study: str | os.PathLike[str] | None = None,
    seed: int = 0,
    **decompose_options: Any,
) -> Plan:
    """Find the best design for a target or a budget, or say how precise given designs would be.

    With no goal, it spends the observed study's budget as well as possible. Typed components get a target of 0.8.

    Args:
        source: A scored table or its path, a `Decomposition`, its `to_dict()` or JSON file, or typed
            components: `{"object": "brand", "components": [{"term": "brand", "variance": 0.01}, ...]}`.
        design: Sizes to evaluate, as `{"language": 8, "repeat": 1}` or "language=8,repeat=1", or a list of such.
        target: The reliability to reach at least cost, at the estimated variances.
        coefficient: Which reliability: "g" (the default) for ranking, or "phi" for scores.
        margin: The 95% margin of error to reach at least cost, in the outcome's units: 0.05 is 5 points.
        budget: The most to spend: queries, or money if there is a price.
        chance: Plan so that the target or margin is truly met with this probability.
        max: The most levels of each facet. Languages and models default to the number observed.
        fixed: Facets whose levels are all that matter, rather than a sample.
        universe: For a facet sampled from a finite list, the length of that list.
        price: The price of a query, or a price for each model.
        setup: The one-off cost of each level of a facet, as `{"language": 200}`.
        study: A study file, for the prices, the caps and the budget that no option gives.
        write_study: Write the first design here, as a copy of the study. The file must not exist.
        seed: For the random draws behind intervals and chances.
        **decompose_options: For a table, any option of `decompose`.

    Raises:
        AskAgainError: For a mistake in the input or an option.
    """
    seed = checked_seed(seed)
    for first, second, both in (
        ("--target", "--margin", target is not None and margin is not None),
        ("--design", "--budget", bool(design) and budget is not None),
        ("--chance", "--design or --budget", chance is not None and (bool(design) or budget is not None)),
        ("--coefficient", "--margin", coefficient is not None and margin is not None),
    ):
        if both:
            raise AskAgainError(f"{first} and {second} ask for different plans. Give one of them.")
    if write_study is not None and study is None:
        raise AskAgainError("--write-study changes a copy of a study. Name that one with --study.")
    if study is not None:
        from askagain.api.plan_for_study import StudyLink

        link = StudyLink(study, write_study)
    stored, notes = _components(source, seed, decompose_options)
    pilot = read_pilot(stored, role_of, seed)

    one_design = isinstance(design, str | Mapping) or not isinstance(design, Iterable | None)
    designs: Any = [design] if one_design else design or []
    prices = None if isinstance(price, Mapping) else ",".join(split_names(cast(Names, price)))
    one_price = price is not None and prices is not None and "=" not in prices
    options = PlanOptions(
        designs=[_sizes(one, pilot, "--design") for one in designs],
        target=None if target is None else _amount(target, "--target", 1),
        coefficient=None if coefficient is None else one_of(coefficient, ["g", "phi"], "--coefficient"),
        margin=None if margin is None else number(margin, "--margin", below=1e150),
        budget=None if budget is None else _amount(budget, "--budget"),
        chance=None if chance is None else number(chance, "--chance", below=1),
        caps=_sizes(max, pilot, "--max"),
        fixed=list(dict.fromkeys(_facet(name, pilot, "--fixed") for name in split_names(fixed))),
        universes=_sizes(universe, pilot, "--universe"),
        price=_amount(prices, "--price") if one_price else None,
        model_prices={} if one_price else _by_name(cast(Pairs, price), "--price", "small=0.002,large=0.03", _amount),
        setup=_by_name(setup, "--setup", "language=200,prompt=5", _setup_cost, pilot),
    )
    if not all(options.designs):
        raise AskAgainError("--design is empty. Write it as --design language=8,model=3.")
    if REPEAT in (*options.fixed, *options.universes):
        raise AskAgainError("Repeats are always a sample. To limit them, use --max repeat=N.")
    if overlap := [name for name in options.fixed if name in options.universes]:
        raise AskAgainError(f"{overlap[0]} is in both --fixed and --universe. Keep one.")
    return make_plan(pilot, options, notes) if study is None else link.plan(pilot, options, notes)


def _components(
    source: Source | Decomposition | Mapping[str, Any], seed: int, options: Mapping[str, Any]
) -> tuple[Mapping[str, Any], Sequence[str]]:
    if isinstance(source, str | os.PathLike):
        source = read_document_or_file(source, "components")
    if not isinstance(source, Decomposition | Mapping):
        result = decompose(source, seed=seed, **options)
        return result.for_planning(), result.notes
    if options:
        option = "--" + next(iter(options)).replace("_", "-")
        raise AskAgainError(f"{option} applies to a table, and these are components already. Leave it out.")
    return (source.for_planning() if isinstance(source, Decomposition) else source), ()


def _facet(name: str, pilot: Pilot, option: str) -> str:
    if pilot.object and name.casefold().removesuffix("s") == pilot.object.casefold():
        raise AskAgainError(f"{option}: {pilot.object} is what is measured, not a facet to choose. Leave it out.")
    return find_name(name, {facet.name: facet.role for facet in pilot.facets}, option)


def _by_name(
    given: Pairs, option: str, example: str, read: Callable[[object, str], Value], pilot: Pilot | None = None
) -> dict[str, Value]:
    """With a pilot, the names are those of its facets."""
    values: dict[str, Value] = {}
    for written, value in split_pairs(given, f"{option} {example}"):
        name = written if pilot is None else _facet(written, pilot, option)
        if name in values:
            raise AskAgainError(f"{option} gives {name} twice. Keep one.")
        values[name] = read(value, f"{option} {written}")
    return values


def _sizes(given: Pairs, pilot: Pilot, option: str) -> dict[str, int]:
    return _by_name(given, option, "language=8,model=3", lambda n, what: whole_number(n, what, 1, MOST_LEVELS), pilot)


def _amount(given: object, what: str, below: float = MOST_MONEY) -> float:
    value = number(given, what, below=below)
    if value < _SMALLEST:
        raise AskAgainError(f"{what} must be at least {_SMALLEST:g}, not {given!r}.")
    return value


def _setup_cost(given: object, what: str) -> float:
    return 0.0 if re.fullmatch(r"0+\.?0*", str(given)) else _amount(given, what)
