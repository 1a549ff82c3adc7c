"""A simulated model as a study's judge. It knows the simulated answers' phrases, and finds any other text neutral."""

import json

from askagain.collecting.providers.simulated_phrases import LANGUAGES, phrases
from askagain.collecting.records import Question

_TONES = {f"{getattr(phrases(language), tone)}.": tone for language in LANGUAGES for tone in ("negative", "positive")}


def verdicts(question: Question) -> str | None:
    """None unless this is a judge's question, whose last line is JSON with the text and the brands."""
    try:
        asked = json.loads(question.text.rpartition("\n")[2])
        text, brands = str(asked["text"]), [str(brand["name"]) for brand in asked["brands"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    tones = {brand: _TONES.get(text.partition(f"**{brand}**: ")[2].partition("\n")[0], "neutral") for brand in brands}
    return json.dumps({brand: {"sentiment": tone, "recommended": tone == "positive"} for brand, tone in tones.items()})
