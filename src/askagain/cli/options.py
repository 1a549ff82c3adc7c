"""Options that several commands share, so that each has one name and one meaning."""

from typing import Annotated, Any

import typer


def option(meaning: str, value: str, *names: str) -> Any:
    return typer.Option(*names, help=meaning, metavar=value, show_default=False)


Brands = Annotated[str | None, option('Score raw answers for these: "Acme,Globex", or a study file.', "NAMES")]
Sentiment = Annotated[
    str | None, option("default for the paper's model, a Hugging Face name or folder, or a column.", "MODEL")
]
Outcome = Annotated[str | None, option("The column to analyse. Default: the one recognised.", "COL")]
Object = Annotated[str | None, option("The column of what is measured. Default: the brand.", "COL")]
Facets = Annotated[str | None, option("The conditions of measurement. Default: those recognised.", "COL,COL")]
Terms = Annotated[str | None, option("all (default), m1, m2, m3, or a list: brand,language,brand:language.", "LIST")]
Nested = Annotated[list[str] | None, option("Labels that restart inside a parent: prompt=topic.", "CHILD=PARENT")]
Where = Annotated[list[str] | None, option("Use only these rows. May be repeated.", "COL=VALUE")]
Column = Annotated[list[str] | None, option("Name a header that is not recognised.", "ROLE=NAME")]
SharedAnswers = Annotated[
    bool, typer.Option("--shared-answers", help="Each answer is scored for all brands, but has no id column.")
]
Focus = Annotated[str | None, option("Study one brand, and its gap to the others.", "BRAND")]
Family = Annotated[str | None, option("gaussian (default), binomial, ordinal or hurdle.", "NAME")]
Approximation = Annotated[str | None, option("quadrature (default), or laplace to reproduce R.", "METHOD")]
Intervals = Annotated[str | None, option("auto (default), brand-bootstrap or none.", "METHOD")]
Resamples = Annotated[int | None, option("Refits for the brand bootstrap. Default: 1000.", "N")]
By = Annotated[str | None, option("Give results for each value of these columns.", "COL,COL")]
Metrics = Annotated[
    str | None, option("Only these of visibility, share_of_voice, rank, sentiment and citation_share.", "LIST")
]
Plot = Annotated[str | None, option("Also save the chart: .svg, .png or .pdf.", "FILE")]
Seed = Annotated[int, option("For the random draws. Default: 0.", "N")]
Cluster = Annotated[str | None, option("Run refits, resampling and model scoring on this Dask scheduler.", "ADDRESS")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
