"""The brands that an answer's prompt names. Their mention in it says nothing about their visibility."""

import numpy as np
import polars as pl

from askagain.scoring.matching.ordinary_words import is_english
from askagain.scoring.matching.records import Reason
from askagain.scoring.mentions import Matcher
from askagain.tables.answers import Answers
from askagain.tables.codes import Indices
from askagain.tables.naming import PLACEHOLDER, are_sentences


def prompted_pairs(answers: Answers, matcher: Matcher, own_brand: Indices | None) -> pl.DataFrame | None:
    """(answer, brand). `own_brand` is the tracked brand, if any, in each kept row's brand column."""
    kept = answers.kept
    parts, asked, has_text = [], np.zeros(len(kept.rows), np.bool_), False
    for labels in map(kept.labels, kept.columns.having("prompt")):
        is_text = are_sentences(labels.levels)
        has_text |= bool(is_text.any())
        found = matcher.find([level if text else "" for level, text in zip(labels.levels, is_text, strict=True)])
        pairs = list(zip(found.text.tolist(), found.brand.tolist(), strict=True))
        for prompt, brand, start, end, reason in found.near_misses.tolist():
            # People type a name in lower case, paste its address, or say that they don't know it.
            is_name = reason == Reason.LOWER_CASE and not is_english(labels.levels[prompt][start:end].lower())
            pairs += [(prompt, brand)] * (is_name or reason in (Reason.DISCLAIMER, Reason.LINK))
        named = pl.DataFrame(pairs, {"prompt": pl.Int64, "brand": pl.Int64}, orient="row")
        rows = pl.DataFrame({"answer": answers.answer, "prompt": labels.codes})
        parts.append(rows.unique().join(named.unique(), "prompt").select("answer", "brand").cast(pl.Int32))
        asked |= np.array([PLACEHOLDER in level for level in labels.levels])[labels.codes]
    if own_brand is not None and answers.brand is not None and answers.one_brand_each:
        # Without the prompts' texts, answers that are each about one of several brands must have been asked about it.
        if not has_text and len(answers.brand.levels) > 1:
            asked[:] = True
            answers.notes.append(
                f"Each answer has one {answers.brand.name}, which is taken as the brand that its prompt named, and so "
                "stays out of that brand's visibility. If it is not, pass --column brand="
            )
        asked &= own_brand >= 0
        has_text |= bool(asked.any())
        parts.append(pl.DataFrame({"answer": answers.answer[asked], "brand": own_brand[asked]}).cast(pl.Int32))
    return pl.concat(parts).unique() if has_text else None
