"""The table of providers that are reached over HTTP."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from askagain.collecting.providers import anthropic_format, chat_format, gemini_format, responses_format
from askagain.collecting.providers.reading import Json
from askagain.collecting.providers.writing import as_messages
from askagain.collecting.records import Question, Reply


@dataclass(frozen=True, kw_only=True)
class Service:
    base_url: str = ""
    key_variables: tuple[str, ...] = ()  # the first that is set is used
    sdk: Literal["openai", "anthropic", "google"] = "openai"
    path: str = ""
    request: Callable[[Question], Json]  # without the prompt or the user's options
    prompt: Callable[[str], Json]
    read: Callable[[Json], Reply]
    price_list: str | None = None  # its id in genai-prices
    search_fee: float = 0.0  # for one, where that list has none
    states_cost: bool = False
    caps_searches: bool = False  # exactly, and not only the turns in which they are made


SERVICES = {
    "openai": Service(
        base_url="https://api.openai.com/v1",
        key_variables=("OPENAI_API_KEY",),
        path="/responses",
        request=responses_format.openai_request,
        prompt=responses_format.as_input,
        read=responses_format.read,
        price_list="openai",
        search_fee=0.01,
        caps_searches=True,
    ),
    "anthropic": Service(
        base_url="https://api.anthropic.com",
        key_variables=("ANTHROPIC_API_KEY",),
        sdk="anthropic",
        path="/v1/messages",
        request=anthropic_format.request,
        prompt=as_messages,
        read=anthropic_format.read,
        price_list="anthropic",
        search_fee=0.01,
        caps_searches=True,
    ),
    "gemini": Service(
        base_url="https://generativelanguage.googleapis.com",
        key_variables=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        sdk="google",
        request=gemini_format.request,
        prompt=gemini_format.as_contents,
        read=gemini_format.read,
        price_list="google",
        search_fee=0.035,
    ),
    "perplexity": Service(
        base_url="https://api.perplexity.ai/v1",
        key_variables=("PERPLEXITY_API_KEY",),
        path="/responses",
        request=responses_format.perplexity_request,
        prompt=responses_format.as_input,
        read=responses_format.read,
        price_list="perplexity",
        search_fee=0.005,
        states_cost=True,
    ),
    "xai": Service(
        base_url="https://api.x.ai/v1",
        key_variables=("XAI_API_KEY",),
        path="/responses",
        request=responses_format.xai_request,
        prompt=responses_format.as_input,
        read=responses_format.read,
        price_list="x-ai",
        search_fee=0.005,
        states_cost=True,
    ),
    "openrouter": Service(
        base_url="https://openrouter.ai/api/v1",
        key_variables=("OPENROUTER_API_KEY",),
        path="/chat/completions",
        request=chat_format.openrouter_request,
        prompt=as_messages,
        read=chat_format.read,
        price_list="openrouter",
        search_fee=0.014,
        states_cost=True,
    ),
    "openai-compatible": Service(
        path="/chat/completions", request=chat_format.compatible_request, prompt=as_messages, read=chat_format.read
    ),
}
