"""A chat completions server on the loopback address, which misbehaves as it is told to and remembers every request."""

import asyncio
import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field


@dataclass
class Request:
    number: int  # from 1
    model: str
    prompt: str
    authorization: str
    arrived: float
    in_flight: int  # with this one


@dataclass
class Response:
    """By default a good answer, which holds its request's number."""

    status: int = 200
    body: bytes | None = None
    headers: dict = field(default_factory=dict)
    delay: float = 0.0
    until: threading.Event | None = None


def failure(status, message="No.", wait=None, code=None):
    headers = {} if wait is None else {"retry-after-ms": round(1000 * wait)}
    return Response(status, json.dumps({"error": {"message": message, "code": code, "type": code}}).encode(), headers)


def completion(text, model="served-1"):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 30}
    return json.dumps({"object": "chat.completion", "model": model, "choices": [choice], "usage": usage}).encode()


class Server:
    def __init__(self, behave=lambda request: Response(), padding=0):
        self.behave, self._padding = behave, " word" * (padding // 5)
        self.requests: list[Request] = []
        self._in_flight = 0

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(ready)], daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._talk, "127.0.0.1", 0, backlog=512)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        ready.set()
        await self._stop.wait()
        server.close()

    async def _talk(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                sent = json.loads(await reader.readexactly(int(headers["content-length"])))
                writer.write(await self._answer(sent, headers.get("authorization", "")))
                await writer.drain()
        writer.close()

    async def _answer(self, sent, authorization):
        self._in_flight += 1
        number, prompt = len(self.requests) + 1, sent["messages"][-1]["content"]
        self.requests.append(Request(number, sent["model"], prompt, authorization, time.monotonic(), self._in_flight))
        response = self.behave(self.requests[-1])
        await asyncio.sleep(response.delay)
        while response.until and not response.until.is_set():
            await asyncio.sleep(0.01)
        self._in_flight -= 1
        body = response.body or completion(f"{number} | {prompt} | Acme is good.{self._padding}")
        headers = {"content-type": "application/json", "content-length": len(body), **response.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {response.status} Reply\r\n{head}\r\n".encode() + body

    def model(self, name="local", **settings):
        """As a study's [[models]]."""
        return {"provider": "openai-compatible", "model": name, "base_url": self.url} | settings

    def asked(self, name):
        return [request for request in self.requests if request.model == name]
