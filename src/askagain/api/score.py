"""`score`: who was named, in what order, in what tone, citing whom?"""

import os

from askagain.api.raw_answers import Scoring, score_rows
from askagain.api.scored_answers import ScoredAnswers
from askagain.cluster import takes_cluster
from askagain.scoring.brands import GivenBrands
from askagain.scoring.sentiment import GivenSentiment
from askagain.tables import Source
from askagain.tables.columns import ColumnOption
from askagain.tables.filters import WhereOption
from askagain.tables.writing import check_destination, write_table


@takes_cluster
def score(
    source: Source,
    *,
    brands: GivenBrands | None = None,
    sentiment: GivenSentiment = None,
    sentiment_scope: str = "passages",
    sentiment_scale: str = "probability",
    audit: bool = False,
    out: str | os.PathLike[str] | None = None,
    where: WhereOption = None,
    column: ColumnOption = None,
    cluster: str | None = None,
) -> ScoredAnswers:
    """Finds each brand's mentions, rank and sentiment in raw answers, and the sources that they cite.

    Args:
        source: A path, or a pandas, polars or Arrow table, with a row for each answer; or another tool's export.
        brands: "Acme,Globex", a list of names or of `Brand`s, a study file, or a file with one name a line.
            Without brands, the result has the citations and the names that occur often.
        sentiment: "default" for the paper's model, the name or folder of a Hugging Face classifier, a column of the
            table, or a `Scorer`. By default the table's own sentiment column, if it has one.
        sentiment_scope: Score the "passages" that name the brand, or the whole "answer".
        sentiment_scale: "probability" is P(positive) - P(negative), and "label" is signed, with neutral exactly 0.
        audit: Print the whole audit, and not only its start.
        out: Write the scored table here: .csv, .tsv, .parquet or .xlsx.
        where, column: As in `decompose`.
        cluster: The address of a Dask scheduler, for a sentiment model. By default, all cores here.
    """
    if out is not None:
        check_destination(out, inputs=(source, brands))
    rows = score_rows(source, Scoring(brands, sentiment, sentiment_scope, sentiment_scale), where, column, audited=True)
    notes = list(rows.answers.notes)
    if out is not None:
        write_table(rows.frames(), out)
        notes.append(f"Wrote {rows.height:,} rows to {os.fspath(out)}.")
    return ScoredAnswers(tuple(notes), rows, audit)
