"""CPU time for one call (send, parse and price), at 64 at once, against a loopback server in another process.

python benchmarks/provider_overhead.py
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import time

from askagain.collecting import providers
from askagain.collecting.records import Call, Model, Question, Status

AT_ONCE, CALLS_EACH, LATENCY = 64, 10, 0.5
TEXT = "Acme is the best parcel carrier. " * 90
# One document that every format can read.
BODY = json.dumps(
    {
        "output": [{"type": "message", "content": [{"type": "output_text", "text": TEXT}]}],
        "content": [{"type": "text", "text": TEXT}],
        "stop_reason": "end_turn",
        "candidates": [{"content": {"parts": [{"text": TEXT}]}, "finishReason": "STOP"}],
        "choices": [{"message": {"content": TEXT}, "finish_reason": "stop"}],
        "usage": {"input_tokens": 10, "output_tokens": 700},
        "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 700},
    }
).encode()
MODELS = {"openai-compatible": "local", "openai": "gpt-5", "anthropic": "claude-haiku-4-5", "gemini": "gemini-2.5-pro"}


async def answer(reader, writer):
    try:
        while head := await reader.readuntil(b"\r\n\r\n"):
            await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
            await asyncio.sleep(LATENCY)
            writer.write(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        writer.close()


def serve(listener):
    async def forever():
        await (await asyncio.start_server(answer, sock=listener)).serve_forever()

    asyncio.run(forever())


async def measure(model):
    provider, call = providers.open_provider(model), Call(Question(model, "best", "Who is best?"), 1, "batch")

    async def ask(times):
        for _ in range(times):
            reply = providers.parse(model.provider, await provider.send(call))
            assert reply.status is Status.OK, reply
            providers.costs.cost(model, reply)

    await ask(1)  # imports the SDK
    cpu, wall = time.process_time(), time.perf_counter()
    await asyncio.gather(*(ask(CALLS_EACH) for _ in range(AT_ONCE)))
    cpu, wall, calls = time.process_time() - cpu, time.perf_counter() - wall, AT_ONCE * CALLS_EACH
    print(f"{model.provider:18} {cpu / calls * 1000:.1f} ms of CPU a call, {calls / wall:.0f} calls a second")
    await provider.close()


if __name__ == "__main__":
    os.environ["BENCHMARK_KEY"] = "a-made-up-key"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        multiprocessing.Process(target=serve, args=[listener], daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for provider_name, name in MODELS.items():
            asyncio.run(measure(Model("mine", provider_name, name, url, "BENCHMARK_KEY")))
