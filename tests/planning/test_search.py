"""The searches against every design on a grid."""

import time
from itertools import combinations

import numpy as np
import pytest
from planning.brute_force import FACETS, TABLE_4, cost, estimated, grid, precision, typed

from askagain import plan
from askagain.planning import search

SEVEN = ("language", "model", "prompt", "persona", "country", "season", "device")


def random_variances(generator, facets=FACETS[:3], zeros=0.35):
    variances = {"brand": generator.uniform(0.005, 0.03), "residual": generator.uniform(0.001, 0.1)}
    for count in range(1, len(facets) + 1):
        for names in combinations(facets, count):
            for term in (":".join(names), ":".join(["brand", *names])):
                variances[term] = 10 ** generator.uniform(-4, -1.3) * (generator.random() > zeros)
    return variances


def random_problem(seed):
    generator = np.random.default_rng(seed)
    variances = random_variances(generator, zeros=generator.choice([0, 0.35, 0.9]))
    caps = dict(zip(FACETS, generator.integers([1, 1, 5, 1], [13, 6, 50, 9]).tolist(), strict=True))
    fixed = [name for name in FACETS[:3] if generator.random() < 0.15]
    finite = {
        n: caps[n] + int(generator.integers(5)) for n in FACETS[:3] if n not in fixed and generator.random() < 0.2
    }
    costs = {}
    if generator.random() < 0.7:
        by_model = {f"m{n}": 10 ** generator.uniform(-3, -1) for n in range(caps["model"])}
        costs["price"] = by_model if generator.random() < 0.6 else 0.01
        costs["setup"] = {name: 10 ** generator.uniform(-2, 1) for name in FACETS[:3] if generator.random() < 0.4}
    designs = grid({name: range(cap if name in fixed else 1, cap + 1) for name, cap in caps.items()})
    values = precision(variances, designs, finite | {name: caps[name] for name in fixed})
    options = {"max": caps, "fixed": fixed, "universe": finite, **costs}
    return generator, typed(variances), options, designs, values, cost(designs, **costs)


def place_of(design, designs):
    return np.flatnonzero(np.all([designs[name] == size for name, size in design.sizes.items()], axis=0)).item()


@pytest.mark.parametrize("seed", range(150))
def test_the_least_cost_design(seed):
    generator, source, options, designs, values, costs = random_problem(seed)
    measure = ("g", "phi", "margin")[seed % 3]
    goal = float(np.quantile(values[measure], generator.random()) * generator.uniform(0.97, 1))
    if measure == "margin":
        result, merit, meets = plan(source, margin=goal, **options), -values[measure], values[measure] <= goal
    else:
        result = plan(source, target=goal, coefficient=measure, **options)
        merit, meets = values[measure], values[measure] >= goal
    if not meets.any():
        assert result.designs == ()
        assert result.ceiling.value == pytest.approx(abs(merit.max()))
        return
    (design,) = result.designs
    place, least = place_of(design, designs), costs[meets].min()
    assert meets[place]
    assert [costs[place], design.cost or design.queries] == pytest.approx([least, least], rel=1e-10)
    assert merit[place] == pytest.approx(merit[costs <= least * (1 + 1e-13)].max(), rel=1e-10)
    assert [design.g, design.phi, design.margin] == pytest.approx([value[place] for value in values.values()])


@pytest.mark.parametrize("seed", range(150, 300))
def test_the_best_design_for_a_budget(seed):
    generator, source, options, designs, values, costs = random_problem(seed)
    measure = ("g", "phi")[seed % 2]
    budget = float(np.quantile(costs, generator.random()))
    (design,) = plan(source, budget=budget, coefficient=measure, **options).designs
    place = place_of(design, designs)
    assert costs[place] <= budget * (1 + 1e-12)
    assert values[measure][place] == pytest.approx(values[measure][costs <= budget].max(), rel=1e-10)


def all_designs_within(budget, facets):
    designs = [()]
    for _ in facets:
        designs = [(*d, n) for d in designs for n in range(1, budget // int(np.prod(d)) + 1)]
    return dict(zip(facets, np.array(designs, dtype=float).T, strict=True))


@pytest.mark.parametrize(("facets", "budget"), [(FACETS[:3], 499), (SEVEN, 73)])
def test_searches_without_caps(facets, budget):
    designs = all_designs_within(budget, [*facets, "repeat"])
    for seed in range(12):
        variances = random_variances(np.random.default_rng(seed), facets, zeros=(0.3, 0.8, 0.97)[seed % 3])
        costs = {"price": 1.0, "setup": {"model": 3.0, "language": 7.0}} if seed % 2 else {}
        g, spent = precision(variances, designs)["g"], cost(designs, **costs)
        best = g[spent <= budget].max()
        assert plan(typed(variances), budget=budget, **costs).designs[0].g == pytest.approx(best, rel=1e-10)
        design = plan(typed(variances), target=0.98 * best, **costs).designs[0]
        assert (design.cost or design.queries) == spent[g >= 0.98 * best].min()


@pytest.mark.parametrize("seed", range(20))
def test_the_least_cost_design_for_a_chance(seed):
    generator = np.random.default_rng(seed)
    variances = random_variances(generator, zeros=0)
    draws = [{term: v * generator.lognormal(0, 0.6) for term, v in variances.items()} for _ in range(50)]
    designs = grid({"language": range(1, 5), "model": range(1, 4), "prompt_id": range(1, 31), "repeat": range(1, 5)})
    measure, wanted = ("g", "phi")[seed % 2], (0.3, 0.6, 0.8, 0.9)[seed // 2 % 4]
    at_estimates = precision(variances, designs)[measure]
    target = 0.99 * float(np.quantile(at_estimates, generator.uniform(0.05, 0.5)))
    chances = np.mean([precision(draw, designs)[measure] >= target for draw in draws], axis=0)
    meets = (at_estimates >= target) & (chances >= wanted)
    result = plan(
        estimated(variances, draws), target=target, coefficient=measure, chance=wanted, max="prompt=30,repeat=4"
    )
    if meets.any():
        design = result.designs[0]
        assert design.queries == 2 * cost(designs)[meets].min()
        assert design.chance == chances[place_of(design, designs)] >= wanted
    else:
        assert (result.designs, result.ceiling.chance) == ((), chances.max())


def test_each_design_on_the_frontier_is_the_best_at_its_cost():
    designs = grid({"language": range(1, 9), "model": range(1, 4), "prompt_id": range(1, 41), "repeat": range(1, 6)})
    g = precision(TABLE_4, designs)["g"]
    frontier = plan(typed(TABLE_4), budget=200, max="language=8,model=3,prompt=40,repeat=5").frontier
    expected = [g[cost(designs) <= budget].max() for budget in (12.5, 25, 50, 100, 200, 400, 800)]
    assert [design.g for design in frontier] == pytest.approx(expected)


def test_a_design_that_meets_the_target_exactly_is_not_lost_to_rounding():
    for queries in range(1, 40):
        assert plan(typed({"brand": 0.01, "residual": 0.0025 * queries}), target=0.8).designs[0].queries == queries


def test_a_tie_goes_to_the_smaller_margin_and_not_to_languages_that_may_not_exist():
    source = typed({"brand": 0.01, "language": 0.1, "prompt": 0.001, "residual": 0.1})
    assert plan(source, budget=40, max="language=8").designs[0].sizes == {"language": 8, "prompt": 5, "repeat": 1}
    assert plan(source, budget=40).designs[0].sizes == {"language": 1, "prompt": 40, "repeat": 1}


FLAT = {"brand": 0.01, "residual": 0.3} | dict.fromkeys(SEVEN, 0.02)
ALIKE = {"brand": 0.01, "residual": 1e-9} | {f"brand:{name}": 0.02 for name in SEVEN}


@pytest.mark.parametrize(
    ("variances", "options", "queries"),
    [
        (FLAT, {"budget": 999_999_937}, 999_999_937),  # a prime
        (FLAT, {"target": 0.9999}, 30 * 9999),
        (ALIKE, {"budget": 19**7}, 19**7),
        (ALIKE, {"target": 0.01 / (0.01 + 0.14 / 19) - 1e-9}, 19**7),
        # The ceiling is 1/2, and 1e-6 of error on top of it takes 1e8 queries.
        (
            {"brand": 1, "brand:language": 8, "model": 1, "prompt": 1, "residual": 100},
            {"target": 1 / (2 + 1e-6), "max": "language=8"},
            10**8,
        ),
    ],
)
def test_hard_searches_are_exact_and_quick(variances, options, queries):
    started = time.process_time()
    design = plan(typed(variances), **options).designs[0]
    assert time.process_time() - started < 3  # ten times what they need
    # Beside a ceiling, the 1e-12 that is allowed for rounding is itself worth a hundred queries.
    assert design.queries == pytest.approx(queries, abs=120 if "max" in options else 0)
    assert design.proven


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(search, "_MOST_BOXES", 100)
    result = plan(typed(ALIKE), target=0.9)
    assert result.designs[0].proven is False
    assert result.designs[0].meets_target
    assert any("a slightly better design may exist" in note for note in result.notes)
