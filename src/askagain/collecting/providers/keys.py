"""Which key goes to which server, and keeping keys out of everything else."""

import json
import os
import re
from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from askagain.collecting.providers.services import SERVICES
from askagain.collecting.records import Model
from askagain.errors import AskAgainError

# Anything shorter is a placeholder such as "none" or "ollama", and hiding it would damage answers that use the word.
_SHORTEST_SECRET = 7
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)


def check_key(model: Model) -> None:
    """Raises `AskAgainError`, naming the variable, if the model's key is missing."""
    key_for(model)


def key_for(model: Model) -> str | None:
    variables = _key_variables(model)
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[!-~]+", key):
                raise AskAgainError(f"{variable} holds a space or another character that no key has. Set it again.")
            return key
    if variables:
        raise AskAgainError(f"Model {model.name!r} needs a key. Set the environment variable {' or '.join(variables)}.")
    return None


def _key_variables(model: Model) -> tuple[str, ...]:
    if model.api_key_env:
        return (model.api_key_env,)
    usual = SERVICES[model.provider].key_variables if model.provider in SERVICES else ()
    if usual and not is_own_server(model) and not is_loopback(model.base_url):
        raise AskAgainError(
            f"Model {model.name!r} has a base_url that is not {model.provider}'s, so {usual[0]} is not sent to it. "
            "Name the variable that holds that server's key with api_key_env."
        )
    return usual


def is_own_server(model: Model) -> bool:
    return not model.base_url or urlsplit(model.base_url)[:2] == urlsplit(SERVICES[model.provider].base_url)[:2]


def is_loopback(url: str | None) -> bool:
    host = urlsplit(url or "").hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Redactor:
    """Hides keys, also as JSON and URLs spell them."""

    def __init__(self, keys: Iterable[str | None]) -> None:
        secrets = [key.strip() for key in keys if key and len(key.strip()) >= _SHORTEST_SECRET]
        spellings = {
            spelling.encode(errors="replace")
            for key in secrets
            for spelling in (key, json.dumps(key)[1:-1], key.replace("/", r"\/"), quote(os.fsencode(key), safe=""))
        }
        self._spellings = sorted(spellings, key=len, reverse=True)

    def body(self, raw: bytes) -> bytes:
        for spelling in self._spellings:
            raw = raw.replace(spelling, b"[key]")
        return raw

    def text(self, message: str) -> str:
        return self.body(message.encode(errors="replace")).decode(errors="replace")


def function_redactor(model: Model) -> Redactor:
    """A user's function finds its own keys, so whatever is named like one is hidden."""
    guessed = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
    # A plain word in such a variable is no key, and may well be a brand.
    named = os.environ.get(model.api_key_env or "")
    return Redactor([named, *(value for value in guessed if not (value.isalpha() and len(value) < 16))])
