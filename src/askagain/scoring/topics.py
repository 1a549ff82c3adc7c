"""Which brands compete in which topics. A question about laptops says nothing about a make of shoes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from askagain.errors import AskAgainError, choices
from askagain.scoring.brands import Brand
from askagain.tables.answers import Answers
from askagain.tables.codes import Indices, Mask, coded
from askagain.tables.labels import fold

_ESTABLISHED = 0.25  # of a topic's answers name a leading brand
# A brand belongs where it is named this often, or at this share of its rate in its best topic.
_ENOUGH_MENTIONS, _ENOUGH_SHARE = 5, 0.2


@dataclass(frozen=True)
class Topics:
    of_answer: Indices
    members: Mask  # (topics, brands)


def brands_by_topic(answers: Answers, brands: Sequence[Brand], mentions: pl.DataFrame) -> Topics | None:
    """None if every brand counts in every topic."""
    columns = answers.kept.columns
    column, declared = columns.best("topic"), [at for at, brand in enumerate(brands) if brand.topics]
    if not brands or columns.is_assigned("in_topic") or (column is None and not declared):
        return None
    if column is None and "category" in columns.names:  # as a study calls it
        column = columns.names.index("category")
    if column is None:
        raise AskAgainError(
            f"{brands[declared[0]].name} has topics, but the table has none. Name their column: --column topic=NAME."
        )
    topic, names = coded([fold(label or "") for label in answers.labels(column)])
    named = np.zeros((len(names), len(brands)))
    np.add.at(named, (topic[mentions["answer"].to_numpy()], mentions["brand"].to_numpy()), 1)
    rates = named / np.maximum(np.bincount(topic, answers.succeeded), 1)[:, None]
    members = (named >= _ENOUGH_MENTIONS) | ((named > 0) & (rates >= _ENOUGH_SHARE * rates.max(axis=0)))
    # Topics such as price and support have the same leading brands. Markets have their own.
    leading = members[rates.max(axis=1) >= _ESTABLISHED][:, rates.max(axis=0) >= _ESTABLISHED]
    inferred = len(declared) < len(brands) and (_are_apart(leading) or _are_apart(leading.T))
    members |= not inferred
    known = {fold(text) for text in answers.kept.table.cells(column).texts}
    for at in declared:
        if not known.intersection(own := [fold(name) for name in brands[at].topics]):
            raise AskAgainError(f"No answer has a topic of {brands[at].name}. {choices(own[0], sorted(known))}")
        members[:, at] = np.isin(names, own)
    if inferred:
        answers.notes.append(
            "The topics look like separate markets, so a brand counts only in those where it is named more than in "
            "passing. To choose them, give each brand its `topics`. To count it in all, pass --column in_topic="
        )
    return None if members.all() else Topics(topic, members)


def _are_apart(members: Mask) -> bool:
    """Whether a third of the pairs of rows have no column in common."""
    kinds, counts = np.unique(members.astype(np.float32), axis=0, return_counts=True)
    pairs = len(members) * (len(members) - 1)
    return bool(pairs and 3 * counts @ (kinds @ kinds.T == 0) @ counts >= pairs)
