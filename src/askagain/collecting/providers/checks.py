"""Refuses, before anything is bought, a question that its provider would not ask as the study describes it."""

import json
import re
from collections.abc import Iterator, Mapping

from askagain.collecting.providers.function import function_of
from askagain.collecting.providers.gemini_format import GROUNDING_OPT_IN
from askagain.collecting.records import Model, Question
from askagain.errors import AskAgainError

_GEMINI_TERMS = "https://ai.google.dev/gemini-api/terms"

# Options by why they are refused, in lower case and without underscores, since Gemini takes both spellings.
_REFUSED_OPTIONS = {
    "would lift the cap on output. Set max_output_tokens on the model, and repeats for more answers": (
        "maxtokens maxoutputtokens maxcompletiontokens maxnewtokens npredict numpredict n ncmpl bestof candidatecount"
    ),
    "would lift the cap on searches. Set search and max_searches instead": (
        "tools toolchoice toolconfig maxtoolcalls maxsteps maxturns plugins websearchoptions searchparameters "
        "mcpservers skills stopservertoolswhen"
    ),
    "would not be recorded as the temperature. Set temperature on the model": "temperature",
    "could change the model or the prompt, or add to the bill unseen. Remove it": (
        "model models fallbacks preset profile messages input contents prompt previousresponseid conversation "
        "cachedcontent cachecontrol"
    ),
    "would change the form of the reply. Remove it": "stream streamoptions background include",
    "is a setting of an SDK, and would be sent and stored as a field of the request. Keys go in api_key_env": (
        "apikey authorization headers extraheaders extrabody extraquery"
    ),
}
_REASON_FOR_OPTION = {name: reason for reason, names in _REFUSED_OPTIONS.items() for name in names.split()}


def check(question: Question) -> None:
    """Raises `AskAgainError` for what cannot be asked. Needs neither a key nor the network."""
    model = question.model
    if model.provider == "simulated":
        return
    if model.provider == "python":
        problems = [*_function_problems(question)]
    else:
        problems = [*_search_problems(question), *_setting_problems(model)]
    if problems:
        raise AskAgainError(f"Model {model.name!r}: {problems[0]}.")


def _function_problems(question: Question) -> Iterator[str]:
    _, accepted = function_of(question.model)
    for name in ("search", "country"):
        if getattr(question, name) and name not in accepted:
            yield f"its function has no parameter {name}, so {name} would be dropped. Add one, or remove {name}"
    if question.model.temperature is not None or question.model.options:
        yield "a function is given no temperature or options. Set them inside the function"


def _search_problems(question: Question) -> Iterator[str]:
    model = question.model
    routed = model.model if model.provider == "openrouter" else ""
    if routed.endswith(":online") or "@preset/" in routed:
        yield "a name with :online or a preset can search without a cap. Use the plain name, and search = true"
    if not question.search:
        if routed.startswith("perplexity/sonar"):
            yield "Sonar always searches. Set search = true"
        if question.country:
            yield "a country only steers the search, so it would be dropped. Set search = true, or remove country"
        return
    if model.provider == "gemini" and model.options.get(GROUNDING_OPT_IN) is not True:
        yield (
            f"Google's terms appear to forbid analysing grounded results. Read {_GEMINI_TERMS}, and if your "
            f"agreement allows it, set options = {{ {GROUNDING_OPT_IN} = true }} on the model"
        )
    takes_country = model.provider in ("openai", "anthropic", "perplexity") or re.match("openai/|anthropic/", routed)
    if question.country and not takes_country:
        yield "its search takes no country, so that would be dropped. Remove country, or name the place in the prompt"


def _setting_problems(model: Model) -> Iterator[str]:
    if model.temperature is not None and _ignores_temperature(model.model):
        yield f"{model.model} ignores a temperature. Remove it"
    for name, value in model.options.items():
        inner = [*value] if _plain(name) == "generationconfig" and isinstance(value, Mapping) else []
        if _plain(name) == "generationconfig" and (name != "generationConfig" or not isinstance(value, Mapping)):
            yield f"the option {name} would replace the cap on output. Make it a table named generationConfig"
        for each in (name, *inner):
            if reason := _REASON_FOR_OPTION.get(_plain(each)):
                yield f"the option {each} {reason}"
    if GROUNDING_OPT_IN in model.options and model.provider != "gemini":
        yield f"the option {GROUNDING_OPT_IN} is only for the provider gemini. Remove it"
    try:
        json.dumps(dict(model.options), allow_nan=False)
    except (TypeError, ValueError) as error:
        yield f"its options cannot be sent as JSON ({error}). Write dates as strings"


def _ignores_temperature(name: str) -> bool:
    flash = re.search(r"gemini-(?:(\d+(?:\.\d+)?)-)?flash", name)
    return flash is not None and float(flash[1] or "inf") >= 3.5  # without a version, it is the latest


def _plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")
