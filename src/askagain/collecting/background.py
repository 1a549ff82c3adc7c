"""Runs the event loop in a thread of its own. That leaves the caller's free for Ctrl-C, and a notebook's in peace."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress

_SECONDS_BETWEEN_TICKS = 0.2
_SECONDS_TO_CANCEL = 1.0


def run_in_background(
    work: Callable[[], Awaitable[None]], tick: Callable[[], None], wind_down: Callable[[], None]
) -> bool:
    """Whether it was interrupted. The first Ctrl-C calls `wind_down` and waits, and the second is raised."""
    ended, abandoned = threading.Event(), threading.Event()
    errors: list[BaseException] = []

    async def until_abandoned() -> None:
        task = asyncio.ensure_future(work())
        try:
            while not task.done() and not abandoned.is_set():
                await asyncio.wait([task], timeout=_SECONDS_BETWEEN_TICKS)
            if task.done():
                task.result()
        finally:
            task.cancel()

    def serve() -> None:
        try:
            asyncio.run(until_abandoned())
        except BaseException as error:
            errors.append(error)
        finally:
            ended.set()

    def wait() -> None:
        while not ended.wait(_SECONDS_BETWEEN_TICKS):
            tick()

    interrupted = False
    try:
        try:
            threading.Thread(target=serve, name="askagain collect", daemon=True).start()
            wait()
        except KeyboardInterrupt:
            interrupted = True
            wind_down()
            wait()
    finally:
        abandoned.set()
        with suppress(KeyboardInterrupt):
            ended.wait(_SECONDS_TO_CANCEL)
    if errors:
        raise errors[0]
    return interrupted
