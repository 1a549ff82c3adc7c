"""The binomial, ordinal and hurdle fits against brute-force integrals and simulation, and on degenerate data."""

import json
from math import log, pi

import numpy as np
import polars as pl
import pytest
from scipy import integrate, optimize, special, stats

from askagain import AskAgainError, decompose, plan, simulate
from askagain.variance.cells import Cells, axes_of
from askagain.variance.latent.categories import Categories
from askagain.variance.latent.kernels import Kernels
from askagain.variance.latent.observed import moments_of

CELL = "brand:language:model:prompt_id"
TRUTH = {"brand": 1.0, "language": 0.3, "brand:language": 0.4, CELL: 1.0}


def mentions(**options):
    return simulate(**{"outcome": "mentioned", "brands": 8, "languages": 4, "variances": TRUTH} | options)


def zero_inflated(seed=0, **options):
    shape = {"brands": 8, "languages": 4, "missing": 0} | options
    tone = simulate(mean=0.3, seed=seed + 1, **shape)
    return tone.with_columns(pl.col("sentiment_score") * mentions(seed=seed, **shape)["mentioned"])


def by_term(result, field="variance"):
    return {component.term: getattr(component, field) for component in result.components}


def assert_finite(result):
    json.dumps(result.to_dict(), allow_nan=False)
    assert result.converged
    for c in (*result.components, *(c.observed for c in result.components), *result.nonzero_components):
        assert 0 <= c.lower <= c.variance <= c.upper


@pytest.mark.parametrize("counts", [(5, 0, 0), (0, 0, 2), (1, 3, 1), (40, 0, 0), (0, 1, 0), (30, 50, 20)])
@pytest.mark.parametrize(("mean", "variance"), [(0.0, 0.2), (-3.0, 9.0), (4.0, 100.0)])
def test_a_cells_integral_is_that_of_adaptive_quadrature(counts, mean, variance):
    thresholds = np.array([-0.5, 1.0])

    def density(latent):
        chances = np.diff([0, *special.expit(thresholds - latent), 1])
        return np.prod(chances ** np.array(counts)) * np.exp(-((latent - mean) ** 2) / (2 * variance))

    def moment(power):
        options = {"points": np.arange(-8, 9), "epsabs": 0, "epsrel": 1e-7, "limit": 200}
        return integrate.quad(lambda latent: density(latent) * (latent + 99) ** power, -90, 90, **options)[0]

    centre = moment(1) / moment(0)
    guess = np.array([centre - 99]), np.array([moment(2) / moment(0) - centre**2])
    categories = Categories(np.array(counts, dtype=float)[:, None])
    lines = categories.averages((np.array([mean]), np.array([variance])), guess, thresholds)
    ours = lines.log_likelihood + categories.constant(thresholds)[0]
    assert ours == pytest.approx(log(moment(0) / np.sqrt(2 * pi * variance)), abs=1e-3)  # a long tail is cut short


def test_with_cells_alone_the_estimate_is_that_of_the_exact_likelihood():
    table = mentions(brands=40, repeats=2, variances={CELL: 9.0}, missing=0)
    found = np.bincount(table.group_by(CELL.split(":")).agg(pl.sum("mentioned"))["mentioned"])
    nodes = np.linspace(-8, 8, 2001)

    def deviance(point):
        chance = special.expit(point[0] + np.exp(point[1] / 2) * nodes)
        cells = [(chance**k * (1 - chance) ** (2 - k)) @ stats.norm.pdf(nodes) * 0.008 for k in range(3)]
        return -2 * found @ np.log(cells)

    mean, log_variance = optimize.minimize(deviance, [0, 0], method="Nelder-Mead").x
    result = decompose(table, family="binomial", terms=[CELL], intervals="none")
    # Integrating the mean out, as REML does, moves the variance by about one part in the 1,440 cells.
    assert by_term(result)[CELL] == pytest.approx(np.exp(log_variance), rel=0.02)
    assert result.categories[0].threshold == pytest.approx(-mean, abs=0.02)


@pytest.mark.parametrize(("repeats", "shared"), [(2, False), (5, False), (2, True)])
def test_quadrature_has_at_most_half_of_laplaces_bias(repeats, shared):
    truth = TRUTH | {CELL: 9.0} | ({"answer": 0.3} if shared else {})

    def bias(approximation, studies):
        options = {"family": "binomial", "terms": list(truth), "intervals": "none", "approximation": approximation}
        shape = {"brands": 20, "languages": 8, "repeats": repeats, "shared_answers": shared}
        fits = [decompose(mentions(variances=truth, seed=seed, **shape), **options) for seed in range(studies)]
        return abs(np.mean([by_term(fit)[CELL] for fit in fits]) / 9 - 1)

    assert bias("quadrature", 8) < bias("laplace", 1 if shared else 3) / 2


@pytest.mark.parametrize("total", [0.5, 9.0, 150.0])
def test_observed_covariances_are_the_double_integrals(total):
    thresholds, scores = np.array([-1.0, 0.3, 2.5]), np.array([1.0, 2.0, 4.0, 4.5])
    shares, nodes = np.array([0.1, 0.5, 0.9, 1.0]), np.linspace(-7, 7, 701)
    weights = stats.norm.pdf(nodes) / stats.norm.pdf(nodes).sum()
    ours = moments_of(shares[None] * total, np.array([total]), thresholds[None], scores)
    for share, covariance in zip(shares, ours.covariances[0], strict=True):
        latent = np.sqrt(total * share) * nodes[:, None] + np.sqrt(total * (1 - share)) * nodes
        below = special.expit(thresholds[:, None, None] - latent) @ weights
        chances = np.diff(below, axis=0, prepend=0, append=1)
        mean = scores @ chances @ weights
        assert covariance == pytest.approx((scores @ chances) ** 2 @ weights - mean**2, rel=1e-4)
    assert (ours.mean[0], ours.variance[0]) == pytest.approx((mean, scores**2 @ chances @ weights - mean**2), rel=1e-5)


@pytest.mark.parametrize("family", ["binomial", "ordinal", "hurdle"])
def test_observed_components_agree_with_the_linear_model_on_a_large_study(family):
    shape = {"brands": 120, "languages": 10, "models": 2, "prompts": 2, "repeats": 4, "missing": 0}
    table = mentions(variances=TRUTH | {"language": 0.0}, **shape).rename({"mentioned": "y"})
    tone = simulate(variances={"brand": 0.3, CELL: 0.2, "residual": 0.5}, mean=1, seed=1, **shape)["sentiment_score"]
    if family != "binomial":
        table = table.with_columns(y=pl.col("y") * tone if family == "hurdle" else (2 * tone).round().clip(-1, 5))
    options = {"outcome": "y", "terms": list(TRUTH), "intervals": "none"}
    linear, latent = decompose(table, **options), decompose(table, family=family, **options)
    assert by_term(latent, "observed_share") == pytest.approx(by_term(linear, "share"), abs=0.03)
    assert sum(by_term(latent, "observed_variance").values()) == pytest.approx(table["y"].var(), rel=0.06)


@pytest.mark.parametrize("seed", range(12))
def test_the_inverse_by_question_is_the_dense_one(seed):
    generator = np.random.default_rng(seed)
    sizes = tuple(generator.integers(1, 5, 4).tolist())
    grid = np.indices(sizes).reshape(4, -1)
    index = grid[:, (generator.random(grid.shape[1]) < 0.7) | (np.arange(grid.shape[1]) == 0)]
    cells, masks = Cells.from_rows(index, sizes, np.zeros(index.shape[1])), generator.permutation(15)[:6] + 1
    variances = generator.exponential(size=7) * np.append(generator.random(6) < 0.7, 1)
    weights, columns = generator.exponential(size=len(cells)) ** 2, generator.normal(size=(len(cells), 2))
    patterns = [(index[:, :, None] == index[:, None])[list(axes_of(int(mask)))].all(axis=0) for mask in masks]
    patterns = np.array([*patterns, np.diag(1 / weights)])
    covariance = np.tensordot(variances, patterns, 1)
    inverse, ours = np.linalg.inv(covariance), Kernels(cells, masks.tolist()).invert(variances, weights)
    assert ours.log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1])
    assert ours.diagonal == pytest.approx(inverse.diagonal())
    assert ours.traces == pytest.approx(np.tensordot(patterns, inverse, 2))
    assert ours.solve(columns) == pytest.approx(inverse @ columns)


def test_with_more_answers_than_cells_the_doubt_about_the_scale_is_the_cells(shared_data):
    """Ranks inside an answer are a permutation, so the answer itself can add next to nothing."""
    result = decompose(shared_data("project-tools/scored.csv"), outcome="rank", family="ordinal")
    assert by_term(result, "upper")["answer"] < 1


def test_a_hurdles_limits_stay_inside_what_the_outcome_can_vary():
    table = zero_inflated().with_columns(pl.col("sentiment_score").sign())
    assert max(by_term(decompose(table, family="hurdle", terms="m1"), "observed_upper").values()) <= 1


def test_a_hurdles_observed_scale_allows_for_related_parts():
    """One latent value decides both whether the outcome is zero and how large it is."""
    shape = {"brands": 100, "languages": 2, "mean": 0, "missing": 0}
    table = simulate(variances={"brand": 1.0, "residual": 1.0}, **shape).with_columns(pl.col("sentiment_score").clip(0))
    linear, hurdle = (decompose(table, family=family, terms="brand") for family in ("gaussian", "hurdle"))
    assert by_term(hurdle, "observed_share") == pytest.approx(by_term(linear, "share"), abs=0.05)


def test_tones_may_be_words():
    table = simulate(brands=4).with_columns((pl.col("sentiment_score") * 5).round().clip(-1, 1).cast(int))
    words = table.with_columns(pl.col("sentiment_score").replace_strict({-1: "Negative", 0: "neutral", 1: "positive"}))
    assert decompose(words, family="ordinal", terms="m1") == decompose(table, family="ordinal", terms="m1")


def test_a_fit_that_reaches_far_beyond_the_data_says_so():
    table = mentions(languages=2, variances={}, mean=-4)
    table = table.with_columns(pl.col("mentioned") * (pl.col("language") == "en"))
    result = decompose(table, family="binomial", terms="m1", intervals="none")
    assert sum(by_term(result, "observed_variance").values()) > 2.5 * table["mentioned"].var()
    assert "times the variance that the data show" in " ".join(result.notes)


def test_a_brand_that_is_never_named_in_one_market_is_named_with_it():
    table = mentions().with_columns(pl.col("mentioned") * (pl.concat_str("brand", "language") != "Sim Brand 03en"))
    result = decompose(table, family="binomial", nested="brand=language", terms="m1", intervals="none")
    assert "brand:language Sim Brand 03:en" in " ".join(result.notes)


def test_intervals_hold_the_latent_truth():
    held = [
        c.lower <= TRUTH[c.term] <= c.upper
        for seed in range(30)
        for c in decompose(mentions(seed=seed, repeats=3), family="binomial", terms=list(TRUTH)).components[:-1]
    ]
    assert 0.89 <= np.mean(held) < 1


def test_two_categories_make_the_ordinal_fit_the_binomial_one_in_any_units():
    table = mentions()
    binomial = decompose(table, family="binomial", terms="m3", intervals="none")
    rescaled = table.with_columns(score=1e6 - 10 * pl.col("mentioned")).drop("mentioned")
    ordinal = decompose(rescaled, family="ordinal", terms="m3", intervals="none")
    assert by_term(ordinal) == pytest.approx(by_term(binomial), abs=5e-3)
    assert by_term(ordinal, "observed_variance")["residual"] == pytest.approx(
        100 * by_term(binomial, "observed_variance")["residual"], rel=1e-3
    )


@pytest.mark.parametrize("absent", [None, 0, -1, "Absent", "not mentioned"])
@pytest.mark.parametrize("with_mentioned", [False, True])
def test_absent_is_the_last_rank_however_it_is_written(absent, with_mentioned):
    table = mentions(missing=0)
    places = pl.Series(np.random.default_rng(0).integers(1, 4, len(table)))
    ranked = table.with_columns(rank=pl.when(pl.col("mentioned") == 1).then(places).otherwise(pl.lit(absent)))
    ranked = ranked if with_mentioned else ranked.drop("mentioned")
    options = {"outcome": "rank", "terms": "m1", "intervals": "none"}
    result, named = decompose(ranked, family="ordinal", **options), table["mentioned"].sum()
    assert [c.lowest for c in result.categories] == [1, 2, 3, 4]
    assert result.categories[-1].rows == len(table) - named
    assert decompose(ranked, **options).design.rows == named
    assert [c.rows for c in decompose(ranked, family="hurdle", **options).categories] == [len(table) - named, named]


def test_a_failed_call_is_not_an_absent_brand(shared_data):
    result = decompose(shared_data("project-tools/scored.csv"), outcome="rank", family="ordinal", intervals="none")
    assert sum(c.rows for c in result.categories) == 792


def test_a_continuous_outcome_is_binned_with_neutral_apart():
    table = zero_inflated()
    categories = decompose(table, family="ordinal", terms="m1", intervals="none").categories
    zeros = (table["sentiment_score"] == 0).sum()
    assert [c.rows for c in categories if c.lowest <= 0 <= c.highest] == [zeros]
    assert 9 <= len(categories) <= 12


@pytest.mark.parametrize("family", ["binomial", "ordinal", "hurdle"])
@pytest.mark.parametrize(
    ("change", "note"),
    [
        (lambda y: y * (pl.col("brand") != "Sim Brand 03"), "one category for brand Sim Brand 03"),
        (lambda y: y * (pl.col("language") != "en"), "one category for language en"),
        (lambda y: y.first().over(CELL.split(":")), "never differs inside a level of brand:language:model"),
        (None, "one answer a cell"),
    ],
)
def test_degenerate_data_give_a_finite_and_explained_result(family, change, note):
    table = mentions() if family == "binomial" else zero_inflated()
    outcome = pl.col(table.columns[-1])
    table = table.with_columns(change(outcome)) if change else table.filter(iteration=1)
    result = decompose(table, family=family, terms="m3")
    assert_finite(result)
    assert note in " ".join(result.notes)
    if "never differs" in note:
        assert by_term(result, "observed_variance")["residual"] <= 0.1 * table[:, -1].var() * (family == "ordinal")


def test_an_outcome_that_the_brand_settles_leaves_nothing_else():
    table = mentions().with_columns(mentioned=(pl.col("brand") < "Sim Brand 03").cast(int))
    result = decompose(table, family="binomial")
    assert_finite(result)
    assert by_term(result, "observed_variance")["brand"] == pytest.approx(0.25 * 0.75)
    assert by_term(result, "observed_share")["brand"] == 1


def test_separation_by_two_terms_stops_at_a_limit_and_says_so():
    number = pl.col("brand").rank("dense") + pl.col("language").rank("dense")
    result = decompose(mentions().with_columns(mentioned=(number > 6).cast(int)), family="binomial", terms="m1")
    assert_finite(result)
    assert "no upper end" in " ".join(result.notes)


@pytest.mark.parametrize("kept", [2, 3, 6, 25])
def test_a_thin_second_part_is_fitted_with_the_terms_it_can_bear(kept):
    table = simulate(brands=8, languages=4, missing=0)
    chosen = np.random.default_rng(kept).choice(len(table), kept, replace=False)
    result = decompose(
        table.with_columns(pl.col("sentiment_score") * pl.int_range(pl.len()).is_in(chosen)), family="hurdle"
    )
    assert_finite(result)
    assert f"second part has {kept} rows" in " ".join(result.notes)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (mentions().with_columns(mentioned=0), {"family": "binomial"}, "is 0 in every row"),
        (zero_inflated(), {"family": "binomial"}, "needs an outcome of 0 and 1"),
        (simulate(brands=3), {"family": "hurdle"}, "needs zeros"),
        (mentions(), {"family": "hurdle"}, "Use --family binomial"),
        (mentions(), {"family": "poisson"}, "binomial"),
        (mentions(), {"approximation": "laplace"}, "Add --family"),
    ],
)
def test_an_unsuited_family_is_refused(table, options, message):
    with pytest.raises(AskAgainError, match=message):
        decompose(table, **options)


@pytest.mark.parametrize("family", ["binomial", "ordinal", "hurdle"])
def test_plan_uses_the_observed_scale_from_data_and_from_json(command, tmp_path, family):
    (mentions() if family == "binomial" else zero_inflated()).write_csv(data := tmp_path / "data.csv")
    printed = command("decompose", data, "--family", family, "--terms", "m2", "--json").out
    (stored := tmp_path / "fit.json").write_text(printed)
    observed = {c["term"]: c["observed_variance"] for c in json.loads(printed)["components"]}
    sizes = "language=4,model=2,prompt=5,repeat=2"
    error = observed[CELL] / 40 + observed["residual"] / 80
    for source, options in ((stored, {}), (data, {"family": family, "terms": "m2"})):
        design = plan(source, design=sizes, **options).designs[0]
        assert design.g == pytest.approx(observed["brand"] / (observed["brand"] + error))
        assert design.g_lower < design.g < design.g_upper


@pytest.mark.parametrize("family", ["binomial", "hurdle"])
def test_the_brand_bootstrap_refits_the_family(family):
    table = mentions() if family == "binomial" else zero_inflated()
    result = decompose(table, family=family, terms="m2", intervals="brand-bootstrap", resamples=20)
    assert_finite(result)
    assert result.failed_refits == 0
    assert result.components[0].lower < result.components[0].upper


def test_both_scales_are_labelled_in_print():
    printed = str(decompose(zero_inflated(), family="hurdle", terms="m2"))
    for label in ("Latent (logit) scale", "Where sentiment_score is not 0", "Observed scale"):
        assert label in printed
