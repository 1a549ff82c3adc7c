"""A study: which brands, models and prompts, and how often."""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

from askagain.collecting.records import Model, Pace, Question
from askagain.collecting.study_file import study_document
from askagain.collecting.study_mistakes import Mistakes
from askagain.collecting.study_models import Respondent, read_judge, read_models, read_paces
from askagain.collecting.study_prompts import PLACEHOLDER, Prompt, read_prompts
from askagain.collecting.study_schema import MOST_CALLS, StudyEntry
from askagain.collecting.user_function import UserFunction
from askagain.errors import AskAgainError
from askagain.paths import user_path
from askagain.scoring.brands import Brand, read_brands


@dataclass(frozen=True)
class Study:
    path: Path | None
    brands: tuple[Brand, ...]
    respondents: tuple[Respondent, ...]
    prompts: tuple[Prompt, ...]
    concurrency: int
    cap: float | None  # dollars for one batch
    judge: Model | None
    paces: Mapping[str, Pace]  # by provider

    @property
    def models(self) -> tuple[Model, ...]:
        return tuple(respondent.model for respondent in self.respondents)

    @property
    def simulates(self) -> bool:
        return any(model.provider == "simulated" for model in self.models)

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(language for prompt in self.prompts for language in prompt.texts if language))

    @property
    def calls(self) -> int:
        """In one batch."""
        ways = sum(len(respondent.searches) for respondent in self.respondents)
        return ways * sum(len(p.texts) * p.repeats * len(self.asked_about(p)) for p in self.prompts)

    def questions(self) -> Iterator[Question]:
        """By model, search, prompt, language and brand, each in the file's order."""
        for respondent in self.respondents:
            for search, prompt in product(respondent.searches, self.prompts):
                for (language, text), brand in product(prompt.texts.items(), self.asked_about(prompt)):
                    yield Question(
                        model=respondent.model,
                        prompt_id=prompt.id,
                        text=text if brand is None else text.replace(PLACEHOLDER, brand),
                        language=language,
                        category=prompt.category,
                        brand=brand,
                        search=search,
                        country=respondent.country_when(search),
                        repeats=prompt.repeats,
                    )

    def snapshot(self) -> dict[str, Any]:
        """As JSON with the keys of a study file, and every default filled in. A study holds no secrets."""
        models = [
            _model_table(one.model)
            | {"search": "both" if len(one.searches) > 1 else one.searches[0], "country": one.country}
            for one in self.respondents
        ]
        prompts = [
            {"id": prompt.id, "category": prompt.category, "repeats": prompt.repeats}
            | ({"text": prompt.texts[None]} if None in prompt.texts else _translations(prompt))
            for prompt in self.prompts
        ]
        document = {
            "brands": [asdict(brand) for brand in self.brands],
            "concurrency": self.concurrency,
            "cap": self.cap,
            "models": models,
            "providers": {name: asdict(pace) for name, pace in self.paces.items()},
            "prompts": prompts,
            "judge": self.judge and _model_table(self.judge),
        }
        return dict(json.loads(json.dumps(document)))

    def asked_about(self, prompt: Prompt) -> list[str | None]:
        return [brand.name for brand in self.brands] if prompt.for_each_brand else [None]


GivenStudy = str | os.PathLike[str] | Mapping[str, Any] | Study


def read_study(given: GivenStudy) -> Study:
    """From a TOML file, or a mapping with the same keys. Raises `AskAgainError`, with every mistake."""
    if isinstance(given, Study):
        return given
    if not isinstance(given, str | os.PathLike | Mapping):
        raise AskAgainError(f"A study is the path of a TOML file, or a mapping, not a {type(given).__name__}.")
    path = None if isinstance(given, Mapping) else user_path(given)
    document = _plain(given) if path is None else study_document(path)
    folder = Path.cwd() if path is None else path.absolute().parent

    mistakes = Mistakes()
    mistakes.refuse_secrets(document)
    entry = mistakes.checked(StudyEntry, document)
    assert entry is not None  # it requires no key
    brands = _brands(entry.brands, mistakes)
    study = Study(
        path=path,
        brands=brands,
        respondents=read_models(entry, [brand.name for brand in brands], folder, mistakes),
        prompts=read_prompts(entry, mistakes),
        concurrency=entry.concurrency,
        cap=entry.cap,
        judge=read_judge(entry, folder, mistakes),
        paces=read_paces(entry, mistakes),
    )
    if study.calls > MOST_CALLS:
        mistakes.add("repeats", f"make {study.calls:,} calls in a batch, and the most is {MOST_CALLS:,}. Ask fewer.")
    mistakes.raise_any(str(path or "The study"))
    return study


def _plain(value: Any) -> Any:
    """A copy in the containers that TOML gives."""
    if isinstance(value, Mapping):
        return {str(key): _plain(inner) for key, inner in value.items()}
    return [_plain(inner) for inner in value] if isinstance(value, list | tuple) else value


def _brands(given: Any, mistakes: Mistakes) -> tuple[Brand, ...]:
    if given is None:
        mistakes.add("brands", 'is missing. Add brands = ["Acme", "Globex"] above the first [table].')
        return ()
    try:
        # As `score --brands study.toml` reads it: a text is names, never a path.
        return read_brands([name for name in given.split(",") if name.strip()] if isinstance(given, str) else given)
    except AskAgainError as error:
        mistakes.add("brands", f"has a mistake. {error}")
        return ()


def _model_table(model: Model) -> dict[str, Any]:
    function = model.function
    named = function.reference if isinstance(function, UserFunction) else None  # a callable has no JSON
    table = {field.name: getattr(model, field.name) for field in fields(model)}
    return table | {"function": named, "price": model.price and asdict(model.price)}


def _translations(prompt: Prompt) -> dict[str, Any]:
    return {"text": dict(prompt.texts), "languages": list(prompt.texts)}
