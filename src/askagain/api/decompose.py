"""Where does the noise come from?"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from askagain.api.analysis import Analysis, Settings
from askagain.api.decomposition import Decomposition
from askagain.api.focus import Focus, focus_on
from askagain.api.options import (
    Names,
    Pairs,
    checked_seed,
    find_name,
    one_of,
    split_names,
    split_pairs,
    whole_number,
)
from askagain.api.raw_answers import Scoring, as_scored, check_outcome, note_pooled_batches
from askagain.cluster import takes_cluster
from askagain.errors import AskAgainError
from askagain.tables import ScoredTable, Source, normalise, read_scored, role_of
from askagain.tables.columns import ColumnOption
from askagain.tables.filters import WhereOption
from askagain.tables.sources import read_table
from askagain.tables.store import is_store
from askagain.variance.terms import NAMED_MODELS, RESIDUAL
from askagain.variance.uncertainty import Replicates

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.sentiment import GivenSentiment

MOST_RESAMPLES = 100_000


@takes_cluster
def decompose(
    source: Source,
    *,
    brands: "GivenBrands | None" = None,
    sentiment: "GivenSentiment" = None,
    outcome: str | None = None,
    object: str | None = None,
    facets: Names = None,
    terms: str | Sequence[str] = "all",
    nested: Pairs = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    shared_answers: bool = False,
    focus: str | None = None,
    family: str = "gaussian",
    approximation: str = "quadrature",
    sensitivity: bool = False,
    intervals: str = "auto",
    resamples: int = 1000,
    seed: int = 0,
    cluster: str | None = None,
) -> Decomposition:
    """Split the variance of an outcome among the object, the facets and their interactions, by REML.

    Args:
        source: A path, or a pandas, polars or Arrow table, with one row for each answer and object.
        brands, sentiment: For raw answers, as in `score`.
        outcome: The column to decompose. By default the one that is recognised.
        object: The column of what is measured. By default the brand.
        facets: The conditions of measurement, as a list or "language,model". By default those recognised.
        terms: "all", "m1", "m2", "m3", or a list such as ["brand", "language", "brand:language"].
        nested: For labels that restart inside a parent, `{"prompt": "topic"}` or "prompt=topic".
        where: The rows to use, as `{"is_stability": True}` or "is_stability=true".
        column: The column for a role whose header is not recognised, as `{"prompt": "question_no"}`.
        shared_answers: Each answer is scored for all objects, though no column holds its id.
        focus: Study this one object, and its gap to the others.
        family: "gaussian" for any outcome, "binomial" for 0 and 1, "ordinal" for ranks and bins, or "hurdle" for
            an outcome with many zeros.
        approximation: For the last three: "quadrature", or "laplace" to reproduce glmer, glmmTMB and clmm.
        sensitivity: Also fit the other families that suit the outcome, and say whether the advice changes.
        intervals: "auto", "brand-bootstrap" or "none".
        resamples: How many refits the brand bootstrap makes.
        seed: For the random draws behind the intervals.
        cluster: The address of a Dask scheduler, for the refits and a sentiment model. By default, all cores here.

    Raises:
        AskAgainError: For a mistake in the table or an option.
    """
    family = one_of(family, ["gaussian", "binomial", "ordinal", "hurdle"], "--family")
    approximation = one_of(approximation, ["quadrature", "laplace"], "--approximation")
    if approximation == "laplace" and family == "gaussian" and not sensitivity:
        raise AskAgainError("The gaussian family needs no --approximation. Add --family binomial, ordinal or hurdle.")
    intervals = one_of(intervals, ["auto", "brand-bootstrap", "none"], "--intervals")
    resamples, seed = whole_number(resamples, "--resamples", 20, MOST_RESAMPLES), checked_seed(seed)
    if brands is not None or sentiment is not None or is_store(source):
        rows, where, column = as_scored(source, Scoring(brands, sentiment), where, column)
        check_outcome(rows, outcome)
        note_pooled_batches(rows, facets)
        if outcome is None and (sentiment is not None or (rows.is_asked_by_brand and rows.has_sentiment)):
            outcome = "sentiment"
        # Where each answer is about one brand, its tone is measured on those answers.
        source = rows.view(rows.is_asked_by_brand and role_of(outcome or "mentioned") not in ("mentioned", "rank"))
    read = partial(
        read_scored,
        read_table(source),
        outcome=outcome,
        object=object,
        facets=facets,
        column=column,
        shared_answers=shared_answers,
        absent_last=family in ("ordinal", "hurdle"),
    )
    table = read(where=where)
    settings = Settings(_terms(terms, table), _nested(nested, table), intervals, resamples, seed, family, approximation)
    notes = list(table.notes)
    focused = Focus(table, None, ()) if focus is None else focus_on(table, focus)
    if table.object and len(table.object.levels) == 1 and (others := _without(where, table.object.name)) is not None:
        try:
            focused = replace(focus_on(read(where=others), table.object.levels[0]), own=table)
        except AskAgainError as error:
            notes.append(f"There is no contrast with competitors, because their rows cannot be used. {error}")
    if focus is not None and table.answer and not isinstance(settings.terms, str):
        # For one object, an answer is a row.
        settings = replace(settings, terms=[term for term in settings.terms if table.answer.name not in term])

    analysis = _analyse(focused.own, settings)
    uncertainty, checked = analysis.uncertainty, None
    if sensitivity:
        from askagain.api.sensitivity import check_sensitivity

        common = focused.own
        if role_of(table.outcome) == "rank" and table.absent is None:
            common = read(where=where, absent_last=True)
            common = common if focus is None else focus_on(common, focus).own
        checked = check_sensitivity(common, settings, analysis)
    return Decomposition(
        object=table.object.name if table.object else None,
        outcome=table.outcome,
        family=family,
        reml_criterion=analysis.criterion,
        log_likelihood=analysis.log_likelihood,
        components=analysis.components,
        converged=analysis.converged,
        intervals=intervals,
        failed_refits=uncertainty.failed if isinstance(uncertainty, Replicates) else None,
        left_out=table.left_out,
        competitors=focused.competitors,
        sensitivity=checked,
        notes=(*notes, *analysis.notes, *(checked.notes if checked else ())),
        _analysis=analysis,
        _contrast=Analysis(focused.contrast, replace(settings, family="gaussian")) if focused.contrast else None,
    )


def _analyse(table: ScoredTable, settings: Settings) -> Analysis:
    if settings.family == "gaussian":
        return Analysis(table, settings)
    from askagain.api.families import analyse

    return analyse(table, settings)


def _roles(table: ScoredTable) -> dict[str, str | None]:
    return {labels.name: labels.role for labels in (table.object, *table.facets, table.answer) if labels}


def _terms(given: str | Sequence[str], table: ScoredTable) -> str | list[list[str]]:
    words = split_names(given)
    if len(words) == 1 and words[0].lower() in NAMED_MODELS:
        return words[0].lower()
    if not words:
        raise AskAgainError("--terms is empty. Write all, m1, m2, m3, or a list such as brand,brand:language.")
    roles = _roles(table)
    way_out = " Add a column to the design with --facets, or use one of all, m1, m2 and m3."
    return [
        [find_name(name.strip(), roles, "--terms", way_out) for name in ([word] if word in roles else word.split(":"))]
        for word in words
        if word.lower() != RESIDUAL or word in roles
    ]


def _nested(given: Pairs, table: ScoredTable) -> dict[str, list[str]]:
    roles = {name: role for name, role in _roles(table).items() if role != "answer"} if given else {}
    find = partial(find_name, roles=roles, option="--nested", way_out=" Add a column with --facets.")
    nested: dict[str, list[str]] = {}
    for child, parents in split_pairs(given, "--nested CHILD=PARENT"):
        names = parents if isinstance(parents, list | tuple) else str(parents).split(":")
        nested.setdefault(find(child), []).extend(find(name) for name in names)
    topic = next((labels.name for labels in table.facets if labels.role == "topic"), None)
    if topic and table.object and table.object.role == "brand" and "other_topic" in table.left_out and not nested:
        # In separate markets, a brand that is in two of them has other rivals in each.
        nested[table.object.name] = [topic]
    return nested


def _without(where: WhereOption, name: str) -> WhereOption:
    """The filter less its conditions on one column, or None if it has none."""

    def is_other(key: str) -> bool:
        return normalise(key) != normalise(name) and (role_of(key) or "") != role_of(name)

    if isinstance(where, Mapping):
        others = {key: value for key, value in where.items() if is_other(key)}
        return others if len(others) < len(where) else None
    conditions = [where] if isinstance(where, str) else where or []
    kept = [condition for condition in conditions if is_other(condition.partition("=")[0])]
    return kept if len(kept) < len(conditions) else None
