"""The official SDKs, with their retries off and their replies unparsed. Importing this loads none of them."""

import threading
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

import httpx2

from askagain.collecting.providers.keys import is_loopback, is_own_server
from askagain.collecting.providers.reading import Json
from askagain.collecting.providers.services import Service
from askagain.collecting.records import Model

_IMPORTING = threading.Lock()  # two threads can deadlock in a package whose modules import each other
_LONGEST_CONNECT = 15.0  # seconds
_PLAIN_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version")


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


Post = Callable[[Json], Awaitable[Response]]


class Client:
    """One model's connections."""

    def __init__(self, model: Model, service: Service, key: str | None) -> None:
        base_url = model.base_url or service.base_url  # always explicit, or an SDK takes one from the environment
        self._http = httpx2.AsyncClient(
            # The runner limits concurrency, and a call that queued here would spend its time-out waiting.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            # The caller times the whole call. Failing to connect is told apart because it costs nothing.
            timeout=httpx2.Timeout(None, connect=min(_LONGEST_CONNECT, model.timeout / 2)),
            follow_redirects=False,  # a redirect would take the key along
            trust_env=not is_loopback(base_url),  # and so would a proxy
        )
        at_home = model.provider == service.sdk and is_own_server(model)
        with _IMPORTING:
            if service.sdk == "google":
                self.post = _google(self._http, base_url, key)
            else:
                self.post = _openai_or_anthropic(self._http, base_url, key, service, at_home)

    async def close(self) -> None:
        await self._http.aclose()


def _openai_or_anthropic(
    http: httpx2.AsyncClient, base_url: str, key: str | None, service: Service, at_home: bool
) -> Post:
    settings: Json = {"base_url": base_url, "http_client": http, "timeout": http.timeout, "max_retries": 0}
    sdk: Any
    if service.sdk == "anthropic":
        import anthropic

        sdk, client_class, key_header, credential = anthropic, "AsyncAnthropic", "X-Api-Key", key
    else:
        import openai

        sdk, client_class, key_header, credential = openai, "AsyncOpenAI", "Authorization", key and f"Bearer {key}"
    # Without a key of its own, the SDK would look for one in the environment.
    client = getattr(sdk, client_class)(api_key=key or "unused", **settings)
    headers = {}
    if not at_home:
        # The SDK adds the organisation, project and custom headers of its maker's environment variables.
        headers = {name: sdk.omit for name in client.default_headers if name.lower() not in _PLAIN_HEADERS}
        client = client.with_options(default_headers=headers | {key_header: credential or sdk.omit})
    options = {} if key else {"headers": {key_header: sdk.omit}}

    async def post(request: Json) -> Response:
        try:
            response = await client.post(service.path, body=request, cast_to=httpx2.Response, options=options)
        except sdk.APIStatusError as error:
            response = error.response
        except sdk.APIConnectionError as error:
            raise (error.__cause__ or httpx2.TransportError(str(error))) from None
        return Response(response.status_code, response.headers, response.content)

    return post


def _google(http: httpx2.AsyncClient, base_url: str, key: str | None) -> Post:
    from google import genai
    from google.genai import errors, types

    once = types.HttpRetryOptions(attempts=1)
    options = types.HttpOptions(base_url=base_url, api_version="v1beta", httpx_async_client=http, retry_options=once)
    client = genai.Client(vertexai=False, api_key=key, http_options=options)

    async def post(request: Json) -> Response:
        fields = dict(request)
        model, contents = fields.pop("model"), fields.pop("contents")
        config = types.GenerateContentConfig(
            should_return_http_response=True,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            automatic_continuation=False,
            http_options=types.HttpOptions(extra_body=fields),
        )
        try:
            reply = await client.aio.models.generate_content(model=model, contents=contents, config=config)
        except errors.APIError as error:
            response: Any = error.response
            return Response(response.status_code, response.headers, response.content)
        raw = reply.sdk_http_response or types.HttpResponse()
        return Response(200, raw.headers or {}, (raw.body or "").encode())

    return post
