"""`plan --study`: prices, caps and a budget from a study, and the chosen design back as one."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from math import prod
from pathlib import Path
from statistics import fmean

from askagain.api.planning import Plan, PlanOptions, make_plan
from askagain.api.study_levels import StudyLevels
from askagain.collecting.providers.costs import usual_cost
from askagain.collecting.study import GivenStudy, Study, read_study
from askagain.collecting.study_writing import check_new, resized, write_new
from askagain.errors import AskAgainError, choices
from askagain.paths import user_path
from askagain.planning.pilot import Pilot
from askagain.reporting.words import counted, listed, money
from askagain.tables.labels import fold

_QUESTIONS_PRICED = 20  # prompts differ little in cost: the answer and the search make most of it


class StudyLink:
    """Made before the data are read, so that a mistake in the study costs no wait."""

    def __init__(self, study: GivenStudy, destination: str | os.PathLike[str] | None) -> None:
        self._study = read_study(study)
        self._destination = None if destination is None else user_path(destination)
        if self._destination is not None:
            if self._study.path is None:
                raise AskAgainError("--write-study copies a study file with its comments. Give --study as a path.")
            check_new(self._destination)

    def plan(self, pilot: Pilot, options: PlanOptions, notes: Sequence[str]) -> Plan:
        study, said = self._study, list(notes)
        levels = StudyLevels(study, pilot)
        prices = self._prices(options, said)
        caps = {name: cap for name, cap in levels.caps().items() if not (options.designs and name in options.fixed)}
        options = replace(options, caps=caps | dict(options.caps), model_prices=prices if levels.model else {})
        if prices and not levels.model:
            options = replace(options, price=fmean(prices.values()))
        has_goal = options.designs or options.budget or options.target or options.margin or options.chance
        if study.cap and (prices or options.price) and not has_goal:
            options = replace(options, budget=study.cap)
            said.append(f"The budget is the study's cap of ${money(study.cap)}.")
        plan = make_plan(_for_study(pilot, levels, said), options, said)
        if self._destination is None:
            return plan
        return replace(plan, notes=(*plan.notes, self._write(self._destination, plan, levels, prices, options.price)))

    def _prices(self, options: PlanOptions, notes: list[str]) -> dict[str, float]:
        """Of a call to each model, or none unless all have one."""
        if options.price is not None:
            return {}
        names = {fold(model.name): model.name for model in self._study.models}
        for name in options.model_prices:
            if fold(name) not in names:
                raise AskAgainError(f"--price: the study has no model {name!r}. {choices(name, names.values())}")
        given = {names[fold(name)]: price for name, price in options.model_prices.items()}
        prices = usual_prices(self._study) | given
        if not (unpriced := [name for name, price in prices.items() if not price]):
            if len(given) < len(prices):
                each = listed(f"{name} ${money(price)}" for name, price in prices.items())
                notes.append(f"Money is in dollars. A call of usual length costs: {each}.")
            return prices
        cause = f"The study gives no price above zero for {listed(unpriced)}"
        if given:
            raise AskAgainError(f"{cause}. Add that to --price too.")
        unused = " and leaves the study's cap aside" * bool(self._study.cap)
        notes.append(f"{cause}, so this plan counts queries{unused}. To plan in money, add --price.")
        return {}

    def _write(
        self, path: Path, plan: Plan, levels: StudyLevels, prices: Mapping[str, float], price: float | None
    ) -> str:
        if not plan.designs:
            raise AskAgainError(f"No design meets the goal, so {path} was not written. {plan.advice}")
        write_new(path, resized(self._study, levels.choose(plan.designs[0].sizes, prices), path.absolute().parent))
        new = read_study(path)
        # From the file, which differs from the plan where its prompts are of uneven kinds.
        calls = {one.model.name: replace(new, respondents=(one,)).calls for one in new.respondents}
        cost = sum(count * (price or prices.get(name, 0)) for name, count in calls.items())
        about = f", about ${money(cost)}" if cost else ""
        over = " That is more than its cap." * (new.cap is not None and cost > new.cap * (1 + 1e-9))
        return f"Wrote {path}: {counted(new.calls, 'call')} a batch{about}.{over}"


def usual_prices(study: Study) -> dict[str, float]:
    """0 where it is unknown."""
    prices = {}
    for respondent in study.respondents:
        ways = [replace(study, respondents=(replace(respondent, searches=(on,)),)) for on in respondent.searches]
        costs = [usual_cost(question) for way in ways for question in islice(way.questions(), _QUESTIONS_PRICED)]
        prices[respondent.model.name] = 0.0 if None in costs else fmean(cost or 0.0 for cost in costs)
    return prices


def _for_study(pilot: Pilot, levels: StudyLevels, notes: list[str]) -> Pilot:
    """The pilot's variances, with the study's calls: it may have other brands and models than the data."""
    kept = levels.unplanned()
    if kept:
        sizes = listed(f"{name}={size:g}" for name, size in kept.items())
        notes.append(f"The study's {sizes} stays as it is: the queries count it, but the precision cannot.")
    calls = max(round(levels.calls_a_prompt * prod(kept.values())), 1)
    if pilot.estimated and calls != pilot.calls:
        notes.append(f"A question takes {counted(calls, 'query')} in the study, and took {pilot.calls:,} in the data.")
    return replace(
        pilot,
        facets=tuple(replace(facet, labels=()) if facet.name == levels.model else facet for facet in pilot.facets),
        calls=calls,
        queries=pilot.queries and round(pilot.queries * calls / pilot.calls),
        for_each_object=False,
    )
