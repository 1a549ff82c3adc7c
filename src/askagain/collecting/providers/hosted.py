"""A model behind an HTTP API: one attempt at a call, which ends in a raw body or a `CallError`."""

import asyncio
import json
from typing import TYPE_CHECKING

from askagain.collecting.providers import anthropic_format
from askagain.collecting.providers.gemini_format import GROUNDING_OPT_IN
from askagain.collecting.providers.keys import Redactor, key_for
from askagain.collecting.providers.reading import Json, at
from askagain.collecting.providers.services import Service
from askagain.collecting.providers.troubles import call_error, decoded
from askagain.collecting.providers.writing import merged
from askagain.collecting.records import Call, CallError, Model, Question, Trouble
from askagain.errors import AskAgainError

if TYPE_CHECKING:
    from askagain.collecting.providers.clients import Client


class Hosted:
    def __init__(self, model: Model, service: Service) -> None:
        self._model, self._service = model, service
        self._client: Client | None = None
        self._connecting = asyncio.Lock()
        self._redactor = Redactor(())

    def parameters(self, question: Question) -> Json:
        options = {name: value for name, value in question.model.options.items() if name != GROUNDING_OPT_IN}
        return merged(self._service.request(question), options)

    async def send(self, call: Call) -> bytes:
        return await self._post(self._request(call.question))

    async def close(self) -> None:
        if self._client:
            client, self._client = self._client, None
            await client.close()

    def _request(self, question: Question) -> Json:
        return self.parameters(question) | self._service.prompt(question.text)

    async def _connected(self) -> "Client":
        async with self._connecting:
            # Importing an SDK takes seconds, in which other models' calls must go on.
            self._client = self._client or await asyncio.to_thread(self._connect)
            return self._client

    def _connect(self) -> "Client":
        from askagain.collecting.providers.clients import Client

        try:
            key = key_for(self._model)
        except AskAgainError as error:
            raise CallError(Trouble.SETUP, str(error)) from None
        self._redactor = Redactor([key])
        return Client(self._model, self._service, key)

    async def _post(self, request: Json) -> bytes:
        client = self._client or await self._connected()
        try:
            async with asyncio.timeout(self._model.timeout):
                response = await client.post(request)
        except Exception as error:
            failure: CallError | None = self._without_response(error)
        else:
            body = self._redactor.body(response.body)
            if failure := call_error(response.status, response.headers, body):
                failure.args = (f"{failure}{self._hint(response.status)}",)
        # Raised out here, so that it carries no exception of the SDK, whose request holds the key.
        if failure:
            raise failure
        return body

    def _hint(self, status: int) -> str:
        """The usual slips with a server of one's own."""
        if 300 <= status < 400:
            return " (a redirect, which is not followed: give the final address as base_url)"
        if status in (404, 405) and self._model.base_url:
            return f" (asked at {self._model.base_url.rstrip('/')}{self._service.path})"
        if status in (401, 403) and not key_for(self._model):
            return " (no key was sent: name the variable that holds it with api_key_env)"
        return ""

    def _without_response(self, error: Exception) -> CallError:
        import httpx2

        cause = self._redactor.text(f"{type(error).__name__}: {error}".removesuffix(": "))
        if isinstance(error, TimeoutError):
            return CallError(Trouble.PASSING, f"No reply within {self._model.timeout:g} seconds.", billed=True)
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            trouble = Trouble.SETUP if "CERTIFICATE_VERIFY_FAILED" in cause else Trouble.PASSING
            return CallError(trouble, f"Could not connect to {self._model.base_url or self._service.base_url}. {cause}")
        if isinstance(error, httpx2.RequestError | OSError):
            return CallError(Trouble.PASSING, f"The connection was lost. {cause}", billed=True)
        return CallError(Trouble.SETUP, f"The SDK could not make the call. {cause}")


class HostedInRounds(Hosted):
    """Anthropic pauses a long turn, and each round is paid for whether or not the next one succeeds."""

    async def send(self, call: Call) -> bytes:
        first = self._request(call.question)
        body = await self._post(first)
        rounds = [decoded(body)]
        if at(rounds[0], "stop_reason") != "pause_turn":
            return body
        ending: Json = {}
        while not ending and (request := anthropic_format.continuation(first, rounds)):
            try:
                body = await self._post(request)
            except CallError as error:
                ending = {"failure": str(error), "billed": error.billed}
                continue
            if at(message := decoded(body), "stop_reason"):
                rounds.append(message)
            else:
                ending = {"failure": "The next reply is unreadable.", "billed": True, "body": body.decode("latin-1")}
        return json.dumps({"rounds": rounds, **ending}).encode()
