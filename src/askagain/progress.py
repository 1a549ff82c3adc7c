"""How far long work has come. The library only reports it; the command listens."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[str, float, float, str], None] | None] = ContextVar("listener", default=None)


def report(work: str, done: float, total: float, detail: str = "") -> None:
    if (listen := listener.get()) is not None:
        listen(work, done, total, detail)
