"""A judge's stored verdicts, beside the mentions that they are about."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from askagain.scoring.brands import Brand
from askagain.scoring.found import Found
from askagain.store_format import text_hash
from askagain.tables.answers import Answers
from askagain.tables.labels import fold


def with_verdicts(found: Found, answers: Answers, brands: Sequence[Brand], verdicts: pl.DataFrame) -> Found:
    """A mention without a verdict is missing. A sentiment that the user asked for takes the place of the judge's."""
    hashes = pl.concat(
        pl.DataFrame({"answer": chosen, "text_hash": list(map(text_hash, texts))}).cast({"answer": pl.Int32})
        for chosen, texts in answers.texts()
    )
    position = {fold(name): at for at, brand in enumerate(brands) for name in (brand.name, *brand.aliases)}
    positions = {name: position.get(fold(name)) for name in verdicts["name"].unique()}
    verdicts = verdicts.with_columns(brand=pl.col("name").replace_strict(positions, return_dtype=pl.Int32))
    key = ["text_hash", "brand"]
    verdicts = verdicts.unique(key, keep="first").drop("name", *{"sentiment"} & {*found.mentions.columns})
    mentions = found.mentions.join(hashes, "answer", "left", maintain_order="left")
    mentions = mentions.join(verdicts, key, "left", maintain_order="left").drop("text_hash")
    if missing := mentions["recommended"].null_count():
        answers.notes.append(
            f"The judge's verdict is missing for {missing:,} of {mentions.height:,} mentions. "
            "`askagain collect` buys those that it was never asked for."
        )
    return replace(found, mentions=mentions)
