"""Seeded studies with known variance components, for demos, tests and benchmarks."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from types import MappingProxyType
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from askagain.errors import AskAgainError, choices

_FACETS = ("brand", "language", "model", "prompt_id")
_AXES = (*_FACETS, "iteration")

# Table 4 of the variance-components paper.
PAPER_VARIANCES = MappingProxyType(
    {
        "brand": 0.000280,
        "language": 0.013518,
        "model": 0.000736,
        "prompt_id": 0.000124,
        "brand:language": 0.003664,
        "brand:model": 0.0,
        "brand:prompt_id": 0.0,
        "brand:language:model:prompt_id": 0.009522,
        "residual": 0.014873,
    }
)
# The paper has no such table for mentions. These logits are invented, and give a rate near 35%.
_MENTIONED_VARIANCES = MappingProxyType(
    {
        "brand": 1.0,
        "language": 0.25,
        "model": 0.1,
        "prompt_id": 0.1,
        "brand:language": 0.4,
        "brand:model": 0.15,
        "brand:prompt_id": 0.3,
        "brand:language:model:prompt_id": 0.4,
    }
)
_DEFAULTS = {"sentiment": (PAPER_VARIANCES, -0.0205), "mentioned": (_MENTIONED_VARIANCES, -0.9)}

_PAPER_LANGUAGES = ("cs", "en", "et", "hu", "lt", "lv", "pl", "sk")
# Only codes that sort after the paper's, so that the order of labels is the order of levels.
_MORE_LANGUAGES = ("sl", "sq", "sr", "sv", "sw", "ta", "th", "tr", "uk", "ur", "vi", "zh")

_PAPER_CELLS, _PAPER_LOST_CELLS, _PAPER_SHORT_CELLS = 1440, 5, 2


def simulate(
    *,
    brands: int = 20,
    languages: int = 8,
    models: int = 3,
    prompts: int = 3,
    repeats: int = 5,
    variances: Mapping[str, float] | None = None,
    mean: float | None = None,
    outcome: Literal["sentiment", "mentioned"] = "sentiment",
    missing: float | None = None,
    shared_answers: bool = False,
    seed: int = 0,
) -> pl.DataFrame:
    """A simulated scored table: brands x languages x models x prompts x repeats, all effects Gaussian.

    Args:
        brands, languages, models, prompts, repeats: The number of levels of each. The defaults are the
            paper's design.
        variances: The variance of each term, such as `"brand:language"`, `"answer"` or `"residual"`.
            A term left out has none. By default the paper's Table 4, or invented logits for mentions.
        mean: The grand mean: by default the paper's -0.0205, or a logit of -0.9 for mentions.
        outcome: `"sentiment"` makes a Gaussian column `sentiment_score`, not clipped to [-1, 1].
            `"mentioned"` makes a 0/1 column `mentioned`, with `variances` and `mean` on the logit scale.
        missing: The share of rows lost at random. By default rows are lost as in the paper: in every
            1,440 cells, 5 whole cells and one repeat of 2 others, rounded down.
        shared_answers: Score every answer for all brands, and add its id as the column `answer`.
        seed: The same seed gives the same table, and the same values whatever `missing` is.

    Returns:
        The columns `brand`, `language`, `model`, `prompt_id`, `iteration`, perhaps `answer`, and the outcome.
    """
    sizes = {
        "brands": brands,
        "languages": languages,
        "models": models,
        "prompts": prompts,
        "repeats": repeats,
    }
    for name, size in sizes.items():
        _require_whole_number(name, size, least=1)
    _require_whole_number("seed", seed, least=0)
    if outcome not in _DEFAULTS:
        raise AskAgainError(f"There is no outcome {outcome!r}. {choices(str(outcome), _DEFAULTS)}")
    if mean is not None and not _is_finite_number(mean):
        raise AskAgainError(f"mean must be a finite number, not {mean!r}.")
    if missing is not None and not (_is_finite_number(missing) and 0 <= missing < 1):
        raise AskAgainError(f"missing must be a share, at least 0 and below 1 (such as 0.25), not {missing!r}.")
    default_variances, default_mean = _DEFAULTS[outcome]
    terms = _read_terms(default_variances if variances is None else variances, shared_answers)

    shape = tuple(int(size) for size in sizes.values())
    value_rng, loss_rng = np.random.default_rng(seed).spawn(2)
    values = np.full(shape, default_mean if mean is None else mean, dtype=np.float64)
    for axes, variance in sorted(terms.items()):
        effect_shape = [size if axis in axes else 1 for axis, size in enumerate(shape)]
        values += math.sqrt(variance) * value_rng.standard_normal(effect_shape)
    if outcome == "mentioned":
        scores = pl.Series("mentioned", (values > value_rng.logistic(size=shape)).ravel(), dtype=pl.Int64)
    else:
        scores = pl.Series("sentiment_score", values.ravel())

    rows = _surviving_rows(math.prod(shape[:-1]), shape[-1], missing, loss_rng)
    return _keys(rows, shape, shared_answers).with_columns(scores.gather(rows))


def _is_finite_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _require_whole_number(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise AskAgainError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def _read_terms(variances: object, shared_answers: bool) -> dict[tuple[int, ...], float]:
    """Each term's variance, by the axes of the design along which its effect varies."""
    if not isinstance(variances, Mapping):
        raise AskAgainError("variances must map terms to numbers, as in {'brand': 1.0, 'residual': 2.0}.")
    terms: dict[tuple[int, ...], float] = {}
    for term, variance in variances.items():
        axes = _term_axes(str(term), shared_answers)
        if axes in terms:
            raise AskAgainError(f"variances names the term {term!r} twice, in different orders. Keep one.")
        if not (_is_finite_number(variance) and variance >= 0):
            raise AskAgainError(f"The variance of {term!r} must be a number, 0 or more, not {variance!r}.")
        terms[axes] = float(variance)
    return terms


def _term_axes(term: str, shared_answers: bool) -> tuple[int, ...]:
    if term == "residual":
        return tuple(range(len(_AXES)))
    if term == "answer":
        if not shared_answers:
            raise AskAgainError("The term 'answer' needs shared_answers=True; otherwise it is the residual.")
        return tuple(range(1, len(_AXES)))
    facets = {facet.strip() for facet in term.split(":")}
    if unknown := sorted(facets - set(_FACETS)):
        raise AskAgainError(
            f"There is no facet {unknown[0]!r} (in the term {term!r}). {choices(unknown[0], _FACETS)} "
            "Join facets with ':'; 'answer' and 'residual' stand alone."
        )
    return tuple(sorted(_FACETS.index(facet) for facet in facets))


def _surviving_rows(cells: int, repeats: int, missing: float | None, rng: np.random.Generator) -> NDArray[np.intp]:
    """Positions in the complete design of the rows that are not lost."""
    kept = np.ones((cells, repeats), dtype=bool)
    if missing is None:
        lost = cells * _PAPER_LOST_CELLS // _PAPER_CELLS
        short = cells * _PAPER_SHORT_CELLS // _PAPER_CELLS
        unlucky = rng.choice(cells, lost + short, replace=False)
        kept[unlucky[:lost]] = False
        kept[unlucky[lost:], -1] = False
    else:
        lost = min(round(missing * kept.size), kept.size - 1)
        kept.flat[rng.choice(kept.size, lost, replace=False)] = False
    return np.flatnonzero(kept)


def _keys(rows: NDArray[np.intp], shape: tuple[int, ...], shared_answers: bool) -> pl.DataFrame:
    brands, languages, models, prompts, _ = shape
    labels = (
        numbered("Sim Brand ", brands, digits=2),
        _language_codes(languages),
        numbered("sim-model-", models, digits=1),
        numbered("p", prompts, digits=2),
    )
    *levels, repeat = np.unravel_index(rows, shape)
    columns = [
        pl.Series(facet, names).gather(level) for facet, names, level in zip(_FACETS, labels, levels, strict=True)
    ]
    columns.append(pl.Series("iteration", repeat + 1, dtype=pl.Int64))
    if shared_answers:
        answers = math.prod(shape[1:])
        columns.append(pl.Series("answer", numbered("sim-answer-", answers, digits=1)).gather(rows % answers))
    return pl.DataFrame(columns)


def numbered(prefix: str, count: int, digits: int) -> list[str]:
    width = max(digits, len(str(count)))
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]


def _language_codes(count: int) -> list[str]:
    real = [*_PAPER_LANGUAGES, *_MORE_LANGUAGES]
    return real[:count] + numbered("zz-sim-", max(0, count - len(real)), digits=2)
