import asyncio
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

import pytest

from askagain.collecting import providers
from askagain.collecting.records import Call, Model, Question

PREFIXES = ("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "PERPLEXITY_", "XAI_", "OPENROUTER_")


class Request(NamedTuple):
    path: str
    headers: dict[str, str]
    body: Any


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        headers = {name.lower(): ", ".join(self.headers.get_all(name)) for name in self.headers}
        self.server.requests.append(Request(self.path, headers, body))
        script = self.server.script
        reply, status, reply_headers = script.pop(0) if len(script) > 1 else script[0]
        reply = reply() if callable(reply) else reply
        if reply is None:
            self.close_connection = True
            return
        content = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
        self.send_response(status)
        for name, value in {
            "content-type": "application/json",
            "content-length": len(content),
            **reply_headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Loopback(ThreadingHTTPServer):
    """Gives the scripted replies in turn, then repeats the last. A reply of None drops the connection."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.script, self.ended = [], [], threading.Event()

    def replies(self, body, status=200, headers=None):
        self.script.append((body, status, headers or {}))
        return self

    def hangs(self):
        return self.replies(lambda: self.ended.wait() and None)

    def question(self, provider, *, search=False, country=None, model="m", **settings):
        base_url = self.url if provider in ("anthropic", "gemini") else f"{self.url}/v1"
        respondent = Model("mine", provider, model, base_url, **settings)
        return Question(respondent, "best", "Który przewoźnik?", search=search, country=country)

    def ask(self, provider, **settings):
        return send_one(self.question(provider, **settings))


def send_one(question):
    async def send():
        provider = providers.open_provider(question.model, [])
        try:
            return await provider.send(Call(question, 2, "batch"))
        finally:
            await provider.close()

    return asyncio.run(send())


@pytest.fixture
def send():
    return send_one


@pytest.fixture
def server():
    with Loopback() as loopback:
        threading.Thread(target=loopback.serve_forever, args=[0.002], daemon=True).start()
        yield loopback
        loopback.ended.set()
        loopback.shutdown()


@pytest.fixture(autouse=True)
def made_up_keys(monkeypatch):
    for name in [name for name in os.environ if name.startswith(PREFIXES)]:
        monkeypatch.delenv(name)
    for provider in ("openai", "anthropic", "gemini", "perplexity", "xai", "openrouter"):
        monkeypatch.setenv(f"{provider.upper()}_API_KEY", f"made-up/{provider}-key")
