"""A study's `[[models]]`, `[providers]` and `[judge]`, checked and given the study's settings."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from askagain.collecting.providers.simulated_options import read_simulation
from askagain.collecting.records import Model, Pace, Price
from askagain.collecting.study_mistakes import KEY_IN_FILE, Mistakes
from askagain.collecting.study_schema import (
    PROVIDERS,
    JudgeEntry,
    Limits,
    ModelEntry,
    PaceEntry,
    PriceEntry,
    StudyEntry,
)
from askagain.collecting.user_function import UserFunction
from askagain.errors import choices

_SEARCHES = {"off": (False,), "on": (True,), "both": (False, True)}


@dataclass(frozen=True)
class Respondent:
    """A model, and the ways in which it is asked."""

    model: Model
    searches: tuple[bool, ...]
    country: str | None

    def country_when(self, search: bool) -> str | None:
        """A country steers the search, so a hosted model that is asked both ways has it on one side only."""
        return self.country if search or len(self.searches) == 1 or self.model.provider == "python" else None


def read_models(study: StudyEntry, brands: list[str], folder: Path, mistakes: Mistakes) -> tuple[Respondent, ...]:
    respondents = {}
    for key, entry in mistakes.listed(ModelEntry, study.models, "models").items():
        search = entry.search or study.search or "off"
        if search != "off" and entry.provider == "openai-compatible":
            mistakes.add(
                f"{key}.search",
                f"is {search}{'' if entry.search else ' for the whole study'}, but an openai-compatible server has "
                "no search, and would answer without saying so. Set search = false for this model.",
            )
        if entry.provider == "simulated":
            read_simulation(entry.options, brands, f"{key}.options", mistakes)
        model = _model(entry, study, key, folder, mistakes)
        inherits = "country" not in entry.model_fields_set and (search != "off" or entry.provider == "python")
        respondents[f"{key}.name"] = Respondent(model, _SEARCHES[search], study.country if inherits else entry.country)
    if study.country and respondents and not any(respondent.country for respondent in respondents.values()):
        mistakes.add("country", "steers the search, and no model would use it. Set search = true, or remove it.")
    names = [(key, respondent.model.name) for key, respondent in respondents.items()]
    mistakes.refuse_duplicates(names, "Give each model its own name.")
    return tuple(respondents.values())


def read_judge(study: StudyEntry, folder: Path, mistakes: Mistakes) -> Model | None:
    entry = None if study.judge is None else mistakes.checked(JudgeEntry, study.judge, "judge")
    # The study's settings are part of what is measured, and the judge is not.
    return _model(entry, Limits(), "judge", folder, mistakes) if entry else None


def read_paces(study: StudyEntry, mistakes: Mistakes) -> dict[str, Pace]:
    tables = {} if study.providers is None else study.providers
    if not isinstance(tables, dict):
        mistakes.add("providers", "must be a table of limits for each provider, such as [providers.openai].")
        return {}
    paces = {}
    for name, table in tables.items():
        if name not in PROVIDERS:
            mistakes.add(f"providers.{name}", f"is not a known provider. {choices(name.lower(), PROVIDERS)}")
        elif entry := mistakes.checked(PaceEntry, table, f"providers.{name}"):
            paces[name] = Pace(**entry.model_dump())
    return paces


def _model(entry: JudgeEntry, shared: Limits, key: str, folder: Path, mistakes: Mistakes) -> Model:
    _check_provider(entry, key, mistakes)
    if entry.base_url is not None and (fault := _url_fault(entry.base_url)):
        mistakes.add(f"{key}.base_url", fault)
    if entry.api_key_env is not None and not _is_variable(entry.api_key_env):
        mistakes.add(f"{key}.api_key_env", 'must name an environment variable, such as "MY_KEY", not hold the key.')
    price = None if entry.price is None else mistakes.checked(PriceEntry, entry.price, f"{key}.price")
    if entry.price == {}:
        mistakes.add(f"{key}.price", "is empty. For a model that costs nothing, write price = { call = 0 }.")
    nearest = {name: getattr(entry if name in entry.model_fields_set else shared, name) for name in Limits.model_fields}
    limits: dict[str, Any] = {name: value for name, value in nearest.items() if value is not None}
    function, named = entry.function, isinstance(entry.function, str)
    model = entry.model or (function if named else getattr(function, "__name__", entry.provider))
    return Model(
        name=entry.name or model,
        provider=entry.provider,
        model=model,
        base_url=entry.base_url,
        api_key_env=entry.api_key_env,
        function=UserFunction(function, folder) if named else function,
        concurrency=entry.concurrency,
        requests_per_minute=entry.requests_per_minute,
        price=Price(**price.model_dump()) if price else None,
        options=entry.options,
        **limits,
    )


def _check_provider(entry: JudgeEntry, key: str, mistakes: Mistakes) -> None:
    provider = entry.provider
    if provider not in PROVIDERS:
        mistakes.add(f"{key}.provider", f"is not a known provider. {choices(provider, PROVIDERS)}")
        return
    is_local = provider in ("python", "simulated")
    if entry.model is None and not is_local:
        mistakes.add(f"{key}.model", "is missing. Give the provider's own name for the model.")
    if entry.base_url is None and provider == "openai-compatible":
        mistakes.add(f"{key}.base_url", 'is missing. Give the server\'s address, as in "http://127.0.0.1:8080/v1".')
    if entry.function is None and provider == "python":
        mistakes.add(f"{key}.function", 'is missing. Name it, as in function = "ask.py:answer".')
    if entry.function is not None and provider != "python":
        mistakes.add(f"{key}.function", 'is only for provider = "python". Remove it, or change the provider.')
    if entry.base_url is not None and is_local:
        mistakes.add(f"{key}.base_url", f'means nothing to provider = "{provider}". Remove it, or change the provider.')


def _is_variable(name: str) -> bool:
    is_like_a_key = any(len(word) >= (30 if word.isalpha() else 20) for word in name.split("_"))
    return bool(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", name)) and not is_like_a_key


def _url_fault(url: str) -> str | None:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address:
        return 'must be an address that starts with http:// or https://, as in "http://127.0.0.1:8080/v1".'
    in_path = re.search(r"/(sk|xai|pplx)-[\w-]{20}|/AIza", parts.path)
    if "@" in parts.netloc or in_path or re.search("key|token|secret|pass|auth|sig|code", parts.query, re.I):
        return KEY_IN_FILE
    return "cannot have a query. Remove the ? and what follows it." if parts.query else None
