"""The keys of a study file, and what each may hold."""

import unicodedata
from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, field_validator

PROVIDERS = (
    "openai", "anthropic", "gemini", "perplexity", "xai", "openrouter", "openai-compatible", "python", "simulated",
)  # fmt: skip
MOST_REPEATS = 100_000
MOST_CALLS = 100_000_000


def tidy(label: str) -> str:
    """A label is part of a cell's identity, so a difference that nobody can see would buy the cell again."""
    return unicodedata.normalize("NFC", label).strip()


Text = Annotated[str, Field(pattern=r"\S"), AfterValidator(tidy)]
Repeats = Annotated[int, Field(ge=1, le=MOST_REPEATS)]
Concurrency = Annotated[int, Field(ge=1, le=4096)]
Dollars = Annotated[float, Field(ge=0)]
Languages = Annotated[list[Text], Field(min_length=1)]
Search = Annotated[
    Literal["on", "off", "both"], BeforeValidator(lambda v: ("on" if v else "off") if isinstance(v, bool) else v)
]


class Entry(BaseModel):
    # Unknown keys are reported apart, so that the rest of their table is still checked.
    model_config = ConfigDict(strict=True, frozen=True, allow_inf_nan=False, extra="ignore", defer_build=True)


class Limits(Entry):
    """None leaves the default."""

    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    max_output_tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    max_searches: Annotated[int, Field(ge=1, le=100)] | None = None
    timeout: Annotated[float, Field(gt=0, le=86_400)] | None = None


class Settings(Limits):
    """Set for the whole study, or for one model."""

    search: Search | None = None
    country: str | None = None

    @field_validator("country")
    @classmethod
    def _two_letters(cls, code: str | None) -> str | None:
        if code is not None and not (len(code) == 2 and code.isascii() and code.isalpha()):
            raise ValueError('must be a two-letter country code, such as "PL"')
        return code and code.upper()


class PriceEntry(Entry):
    input: Dollars = 0.0
    output: Dollars = 0.0
    search: Dollars = 0.0
    call: Dollars = 0.0


class PaceEntry(Entry):
    concurrency: Concurrency | None = None
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None


class JudgeEntry(Limits, PaceEntry):
    name: Text | None = None
    provider: Text
    model: Text | None = None
    base_url: Text | None = None
    api_key_env: Text | None = None
    function: Any = None
    price: dict[str, Any] | None = None
    options: dict[str, JsonValue] = {}

    @field_validator("provider")
    @classmethod
    def _in_any_case(cls, provider: str) -> str:
        return provider.lower()

    @field_validator("base_url")
    @classmethod
    def _without_the_endpoint(cls, url: str | None) -> str | None:
        """People paste the address from a curl example."""
        return url and url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("function")
    @classmethod
    def _callable_or_named(cls, function: object) -> str | Callable[..., Any] | None:
        if function is None or callable(function):
            return function
        if isinstance(function, str):
            where, _, name = function.rpartition(":")
            if where and all(part.isidentifier() for part in name.split(".")):
                return function
        raise ValueError('must be "file.py:name" or "module:name"')


class ModelEntry(JudgeEntry, Settings):
    @field_validator("temperature", "country", mode="before")
    @classmethod
    def _false_is_none(cls, value: object) -> object:
        """TOML has no null with which to decline the study's setting."""
        return None if value is False else value


class CategoryEntry(Entry):
    repeats: Repeats | None = None


class PromptEntry(Entry):
    id: Text
    text: Any
    category: Text | None = None
    repeats: Repeats | None = None
    languages: Languages | None = None

    @field_validator("text")
    @classmethod
    def _text_or_translations(cls, text: object) -> object:
        texts = [*text, *text.values()] if isinstance(text, dict) else [text]
        if not texts or not all(isinstance(one, str) and one.strip() for one in texts):
            raise ValueError('must be a text, or translations such as { en = "...", pl = "..." }, and none empty')
        if not isinstance(text, dict):
            return text
        if len({tidy(language).casefold() for language in text}) < len(text):
            raise ValueError("must have each language once")
        return {tidy(language): one for language, one in text.items()}


class StudyEntry(Settings):
    """Brands and the inner tables are checked one by one, so that a mistake in one hides none in another."""

    brands: Any = None
    models: Any = None
    prompts: Any = None
    categories: Any = None
    providers: Any = None
    judge: Any = None
    languages: Languages | None = None
    repeats: Repeats = 1
    concurrency: Concurrency = 8
    cap: Dollars | None = None
