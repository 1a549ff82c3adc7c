"""The words that the study, the providers, the runner and the store share. Money is in US dollars."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Protocol


@dataclass(frozen=True)
class Price:
    """The user's own prices."""

    input: float = 0.0  # for a million tokens
    output: float = 0.0
    search: float = 0.0  # for one
    call: float = 0.0


@dataclass(frozen=True)
class Pace:
    """One `[providers.NAME]` of a study: limits for all of that provider's models together."""

    concurrency: int | None = None
    requests_per_minute: float | None = None


@dataclass(frozen=True)
class Model:
    """One `[[models]]` of a study."""

    name: str  # its label in the results
    provider: str
    model: str
    base_url: str | None = None
    api_key_env: str | None = None  # the variable that holds the key, if not the provider's usual one
    function: Callable[..., Any] | None = None  # for the provider "python"
    temperature: float | None = None  # None sends none
    max_output_tokens: int = 4096
    max_searches: int = 5
    timeout: float = 180.0  # seconds
    concurrency: int | None = None
    requests_per_minute: float | None = None
    price: Price | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # more fields of the request, sent as they are


@dataclass(frozen=True)
class Question:
    """One cell of a study. It is asked `repeats` times in each batch."""

    model: Model
    prompt_id: str
    text: str  # as sent
    language: str | None = None
    category: str | None = None
    brand: str | None = None  # that was put in place of {brand}
    search: bool = False
    country: str | None = None
    repeats: int = 1


@dataclass(frozen=True)
class Call:
    question: Question
    repeat: int  # from 1
    batch: str


def storable(text: str) -> str:
    """JSON can hold half of a surrogate pair, as when an emoji is cut off, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


class Status(StrEnum):
    OK = "ok"
    REFUSED = "refused"
    CUT_OFF = "cut off"
    EMPTY = "empty"
    ERROR = "error"


@dataclass(frozen=True)
class Usage:
    input_tokens: int | None = None
    output_tokens: int | None = None  # with reasoning
    searches: int = 0
    cost: float | None = None  # the provider's own figure
    cached_tokens: int = 0  # the part of the input that was read from a cache
    partial: bool = False  # a further round may have been billed, so the cost is unknown


@dataclass(frozen=True)
class Reply:
    status: Status
    text: str = ""
    cited: tuple[str, ...] = ()  # URLs, or domains where the provider hides the URL
    retrieved: tuple[str, ...] = ()  # found but not cited
    model: str | None = None  # as returned
    usage: Usage = Usage()
    detail: str | None = None  # why it is not ok


class Trouble(StrEnum):
    BUSY = "busy"  # a rate limit or an overload: the provider's other calls should wait too
    PASSING = "passing"  # a time-out, a lost connection, a 5xx
    NO_CREDIT = "no credit"  # pause the provider, and leave its cells open
    SETUP = "setup"  # a bad key, an unknown model, a rejected parameter: stop
    REJECTED = "rejected"  # this one request, for good
    INVALID = "invalid"  # one of those two: other prompts will tell


class CallError(Exception):
    """A call that brought no reply. The message holds no key."""

    def __init__(self, trouble: str, message: str, wait: float | None = None, billed: bool = False) -> None:
        """`billed` says that it may have been paid for."""
        super().__init__(message)
        self.trouble, self.wait, self.billed = Trouble(trouble), wait, billed


class Provider(Protocol):
    """One model. It never retries: the runner is the one layer that does."""

    def parameters(self, question: Question) -> dict[str, Any]:
        """What is sent besides the prompt, as JSON without any key. Needs neither a key nor the network."""

    async def send(self, call: Call) -> bytes:
        """The raw reply, unparsed. Raises `CallError`."""

    async def close(self) -> None: ...
