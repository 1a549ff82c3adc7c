"""What a provider's error means for the run, and how long the provider asks us to wait."""

import json
import re
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from askagain.collecting.providers.reading import amount, at, items
from askagain.collecting.records import CallError, Trouble, storable

_LONGEST_MESSAGE = 500

# The word "billing" in a message proves nothing: OpenAI's and Gemini's ordinary rate limits use it too.
_NO_CREDIT_CODE = re.compile(r"insufficient_(quota|credit|funds|balance)|billing|spend|usage_limit|credit|budget")
_NO_CREDIT_WORDS = re.compile(
    r"credit balance|(api|workspace) usage limits|spend(ing)? (limit|cap)|key limit exceeded"
    r"|(available|insufficient|any|more|out of|prepayment|purchase) credits"
)
_ABOUT_THE_PROMPT = re.compile(
    r"content[_ ](policy|filter|management)|invalid_prompt|moderation|flagged|usage (policy|guidelines)"
    r"|_policy_violation|(bio|cyber)_policy|context[_ ](length|size|window)|prompt is too long|input token count"
)
_ABOUT_SETTINGS = re.compile(r"model|\bkey\b|parameter|temperature|_tokens")
# The HTTP status that an error inside a 200 stands for.
_STATUS_OF_CODE = {
    r"rate_limit|too_many_requests|resource_exhausted": 429,
    r"overloaded|unavailable": 503,
    r"timeout|deadline": 504,
    r"server_error|internal|api_error|upstream": 500,
    r"authentication|invalid_api_key|model_not_found": 401,
}


def decoded(body: bytes) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return None


def error_in(document: Any) -> Any:
    """The error that a body holds, if any."""
    choices = items(document, "choices")
    return at(document, "error") or (at(choices[0], "error") if choices else None)


def error_message(error: Any) -> str:
    message = str(at(error, "message") or at(error, "detail") or error)
    return " ".join(storable(message).split())[:_LONGEST_MESSAGE]


def call_error(status: int, headers: Mapping[str, str], body: bytes) -> CallError | None:
    """None for a body that should be stored: an answer, or a 200 whose error asking again would not cure."""
    document = decoded(body)
    error = error_in(document)
    succeeded = 200 <= status < 300
    if succeeded:
        if not error and at(document, "status") != "failed" and not _ends_in_error(document):
            return None
        error = error or "The provider gave up on the answer."
        status = _status_inside(error)
    error = error or (body.decode(errors="replace") if document is None else document) or "no message"
    trouble = _trouble(status, error)
    if succeeded and trouble is Trouble.REJECTED:
        return None
    # A gateway that gave up waiting doesn't stop the model behind it.
    billed = status in (408, 504, 524) or (succeeded and (trouble is Trouble.PASSING or bool(at(document, "usage"))))
    origin = "Error in the reply" if succeeded else f"HTTP {status}"
    return CallError(trouble, f"{origin}: {error_message(error)}", _wait(headers, error), billed)


def _ends_in_error(document: Any) -> bool:
    return any(at(choice, "finish_reason") == "error" for choice in items(document, "choices"))


def _codes(error: Any) -> str:
    fields = [at(error, name) for name in ("type", "code", "status", "error_code")]
    return " ".join(str(field) for field in (*fields, at(error, "details", "error_code")) if field).lower()


def _status_inside(error: Any) -> int:
    code = str(at(error, "code"))
    if re.fullmatch(r"[45]\d\d", code):
        return int(code)
    codes = _codes(error)
    # An unknown code is stored as a failed answer; an error without any is taken for a fault of the server.
    unknown = 413 if codes else 500
    return next((status for pattern, status in _STATUS_OF_CODE.items() if re.search(pattern, codes)), unknown)


def _trouble(status: int, error: Any) -> Trouble:
    codes, words = _codes(error), error_message(error).lower()
    quotas = [str(at(each, "quotaId")) for detail in items(error, "details") for each in items(detail, "violations")]
    if status < 500 and (
        status == 402
        or _NO_CREDIT_CODE.search(codes)
        or _NO_CREDIT_WORDS.search(words)
        or any("PerDay" in quota for quota in quotas)
        or (status == 401 and "quota" in words)
    ):
        return Trouble.NO_CREDIT
    if status in (429, 503, 529):
        return Trouble.BUSY
    if status in (408, 409, 425, 499) or (status >= 500 and status != 501):
        return Trouble.PASSING
    if status == 413 or (status in (400, 403, 422) and _ABOUT_THE_PROMPT.search(f"{codes} {words}")):
        return Trouble.REJECTED
    return Trouble.INVALID if status in (400, 422) and not _ABOUT_SETTINGS.search(words) else Trouble.SETUP


def _wait(headers: Mapping[str, str], error: Any) -> float | None:
    if (milliseconds := _number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    after = headers.get("retry-after")
    delays = [_number(str(at(detail, "retryDelay")).removesuffix("s")) for detail in items(error, "details")]
    return next((wait for wait in (_number(after), _until(after), *delays) if wait is not None), None)


def _number(text: str | None) -> float | None:
    try:
        return amount(float(text or ""))
    except ValueError:
        return None


def _until(date: str | None) -> float | None:
    try:
        moment = parsedate_to_datetime(date or "")
    except (ValueError, OverflowError):
        return None
    return max(0.0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - time.time())
