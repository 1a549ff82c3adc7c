"""Raw answers as the scored table that a command needs."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from askagain.api.options import Names, one_of, split_names
from askagain.errors import AskAgainError
from askagain.tables import Source, normalise, role_of
from askagain.tables.answers import open_answers, read_answers
from askagain.tables.columns import ColumnOption, Columns, split_pairs
from askagain.tables.filters import WhereOption
from askagain.tables.metrics import read_outcome
from askagain.tables.panel import Panel, PanelOptions, read_panel
from askagain.tables.roles import OUTCOME_ROLES, PANEL_ROLES
from askagain.tables.selection import is_blank
from askagain.tables.sources import read_table
from askagain.tables.store import StoreTable, is_store
from askagain.tables.table import Table

if TYPE_CHECKING:
    from askagain.scoring.brands import GivenBrands
    from askagain.scoring.found import Classifier
    from askagain.scoring.rows import Rows
    from askagain.scoring.sentiment import GivenSentiment, Scale, Scope

_ADD_BRANDS = 'The answers are not searched for brands. For visibility and rank, add --brands "Acme,Globex".'
_OF_BRANDS = ("brand", "mentioned", "rank", "sentiment", "prompted", "in_topic")


@dataclass(frozen=True)
class Scoring:
    brands: "GivenBrands | None" = None
    sentiment: "GivenSentiment" = None
    scope: str = "passages"
    scale: str = "probability"


def score_rows(source: Source, scoring: Scoring, where: WhereOption, column: ColumnOption, audited: bool) -> "Rows":
    from askagain.scoring.brands import read_brands
    from askagain.scoring.found import score_answers
    from askagain.scoring.rows import Rows
    from askagain.scoring.verdicts import with_verdicts

    store = read_table(source) if is_store(source) else None
    if isinstance(store, StoreTable):
        source, scoring = store, replace(scoring, brands=store.brands if scoring.brands is None else scoring.brands)
    brands = () if scoring.brands is None else read_brands(scoring.brands)
    if scoring.sentiment is not None and not brands:
        raise AskAgainError('--sentiment scores the tone towards a brand, so it needs --brands "Acme,Globex".')
    answers = read_answers(open_answers(source, column), where, column)
    columns, table = answers.kept.columns, answers.kept.table
    sentiment = _sentiment(scoring, table, columns) if brands else None
    if isinstance(sentiment, int):
        try:
            read_outcome(table, sentiment, answers.kept.rows[answers.succeeded[answers.answer]])
        except AskAgainError as error:
            problem = str(error).partition(" Correct or")[0]
            if scoring.sentiment is not None:
                raise AskAgainError(f"{problem} Give numbers, or positive, neutral and negative.") from None
            answers.notes.append(f"The sentiment is not used. {problem}")
            sentiment = None
    scored = [at for at in columns.having("mentioned", "rank") if not is_blank(table, at)]
    if brands and scored:
        answers.notes.append(f"The brands are scored from the text; the table's {columns.listed(scored)} is not used.")
    found = score_answers(answers, brands, sentiment, audited)
    if isinstance(store, StoreTable) and store.verdicts.height:
        found = with_verdicts(found, answers, brands, store.verdicts)
    return Rows(answers, brands, found)


def _sentiment(scoring: Scoring, table: Table, columns: Columns) -> "Classifier | int | None":
    from askagain.scoring.found import Classifier
    from askagain.scoring.sentiment import load_scorer

    given = scoring.sentiment
    scope = cast("Scope", one_of(scoring.scope, ("passages", "answer"), "--sentiment-scope"))
    scale = cast("Scale", one_of(scoring.scale, ("probability", "label"), "--sentiment-scale"))
    if given == "default":
        return Classifier(load_scorer(), scope, scale)
    if given is None or (isinstance(given, str) and normalise(given) in map(normalise, table.names)):
        if (scope, scale) != (Scoring.scope, Scoring.scale):
            raise AskAgainError("--sentiment-scope and --sentiment-scale are for a model. Add --sentiment default.")
        column = columns.best("sentiment") if given is None else columns.find(given, "--sentiment")
        return None if column is None or is_blank(table, column) else column
    return Classifier(load_scorer(given) if isinstance(given, str | os.PathLike) else given, scope, scale)


def as_scored(
    source: Source, scoring: Scoring, where: WhereOption, column: ColumnOption, audited: bool = False
) -> tuple["Rows", WhereOption, ColumnOption]:
    """The rows, with what is left of `where` and `column` for reading them."""
    from askagain.scoring.rows import WRITTEN

    def is_of_brands(name: str) -> bool:
        return role_of(name, PANEL_ROLES) in _OF_BRANDS or normalise(name) == "owncitations"

    conditions: dict[str, object] = dict(where) if isinstance(where, Mapping) else {}
    if not isinstance(where, Mapping):
        for name, value in split_pairs(where or (), "--where COL=VALUE"):
            cast(list[str], conditions.setdefault(name, [])).append(value)
    early = {name: values for name, values in conditions.items() if not is_of_brands(name)}
    rows = score_rows(source, scoring, early, column, audited)
    pairs = column.items() if isinstance(column, Mapping) else split_pairs(column or (), "--column ROLE=NAME")
    roles = {role: name for role, name in pairs if role_of(role, PANEL_ROLES) not in WRITTEN}
    return rows, {name: values for name, values in conditions.items() if name not in early}, roles


def check_outcome(rows: "Rows", outcome: str | None) -> None:
    if outcome is not None and role_of(outcome) == "sentiment" and not rows.has_sentiment:
        raise AskAgainError("The table has no sentiment. Score it with --sentiment default, or name a model or column.")


def note_pooled_batches(rows: "Rows", facets: Names) -> None:
    kept = rows.answers.kept
    if not kept.table.batches or "batch" in map(normalise, split_names(facets)):
        return
    if (count := len(kept.labels(kept.table.names.index("batch")).levels)) > 1:
        rows.answers.notes.append(
            f"The store's {count:,} batches are taken as repeats. Choose one with --where batch=NAME, or, if answers "
            "may have drifted between them, list batch among the --facets."
        )


def scored_once(
    source: Source, scoring: Scoring, options: PanelOptions, audited: bool = False
) -> tuple[Table, PanelOptions, "Rows | None"]:
    """A table that needs no more scoring, the options that are left for reading it, and the rows if it was scored here.

    Without brands, answers that nobody has scored still have their citations.
    """
    if scoring.brands is None and scoring.sentiment is None and not is_store(source):
        source = read_table(source)
        columns = Columns(source, options.column, PANEL_ROLES)
        is_scored = options.outcome or columns.having("brand", "successes", "visibility", *OUTCOME_ROLES)
        if is_scored or not columns.having("text"):
            return source, options, None
    rows, where, column = as_scored(source, scoring, options.where, options.column, audited)
    check_outcome(rows, options.outcome)
    if not rows.brands:
        if rows.found.citations.is_empty():
            raise AskAgainError('The table has raw answers, and they cite nothing. Add --brands "Acme,Globex".')
        rows.answers.notes.append(_ADD_BRANDS)
    return rows.view(), replace(options, where=where, column=column), rows


def scored_panel(table: Table, options: PanelOptions) -> Panel:
    panel = read_panel(table, options)
    if panel.answers.columns.having("text") and panel.metrics.successes is None:
        return replace(panel, notes=(*panel.notes, _ADD_BRANDS))
    return panel


def panel_of(source: Source, scoring: Scoring, options: PanelOptions) -> Panel:
    return scored_panel(*scored_once(source, scoring, options)[:2])
