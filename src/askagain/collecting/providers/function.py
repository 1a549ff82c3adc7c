"""A user's own function as a provider, for answers from a chat page or a data vendor."""

import asyncio
import inspect
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any

from askagain.collecting.providers.keys import function_redactor
from askagain.collecting.providers.reading import Json, amount, at, count, items, reply
from askagain.collecting.records import Call, CallError, Model, Question, Reply, Status, Trouble, Usage
from askagain.errors import AskAgainError, choices

ARGUMENTS = ("language", "country", "search", "brand", "repeat")

# Asking again cannot cure these: they are mistakes in the function.
_BUGS = (NameError, ImportError, SyntaxError, NotImplementedError, AskAgainError, SystemExit)


class Function:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._function, self._accepted = function_of(model)
        self._redactor = function_redactor(model)

    def parameters(self, question: Question) -> Json:
        return {name: getattr(question, name) for name in self._accepted if name != "repeat"}

    async def send(self, call: Call) -> bytes:
        arguments = self.parameters(call.question) | ({"repeat": call.repeat} if "repeat" in self._accepted else {})
        try:
            async with asyncio.timeout(self._model.timeout) as deadline:
                result = await _result_of(partial(self._function, call.question.text, **arguments))
        except CallError as error:
            failure = CallError(error.trouble, self._redactor.text(str(error)), error.wait, error.billed)
        except (Exception, SystemExit) as error:
            late = f"No answer within {self._model.timeout:g} seconds."
            message = late if deadline.expired() else f"The function raised {type(error).__name__}: {error}"
            trouble = Trouble.SETUP if isinstance(error, _BUGS) else Trouble.PASSING
            failure = CallError(trouble, self._redactor.text(message), billed=trouble is Trouble.PASSING)
        else:
            return self._redactor.body(_as_json(result))
        raise failure

    async def close(self) -> None:
        pass


def function_of(model: Model) -> tuple[Callable[..., Any], tuple[str, ...]]:
    """The function, and those of `ARGUMENTS` that it takes."""
    if not callable(model.function):
        raise AskAgainError(f'Model {model.name!r} has the provider "python", and needs a function.')
    try:
        signature = inspect.signature(model.function)
    except AskAgainError:  # a ValueError too: the user's file could not be loaded
        raise
    except ValueError:  # some built-in functions have none
        return model.function, ()
    accepted = tuple(name for name in ARGUMENTS if _binds(signature.bind_partial, (name,)))
    if not _binds(signature.bind, accepted):
        raise AskAgainError(
            f"The function of model {model.name!r} must take the prompt first, "
            f"and can require nothing else but {', '.join(ARGUMENTS)}."
        )
    return model.function, accepted


def _binds(bind: Callable[..., Any], names: tuple[str, ...]) -> bool:
    try:
        bind("prompt", **dict.fromkeys(names))
    except TypeError:
        return False
    return True


async def _result_of(ask: Callable[[], Any]) -> Any:
    result = ask() if inspect.iscoroutinefunction(ask) else await _in_daemon_thread(ask)
    return await result if inspect.isawaitable(result) else result


async def _in_daemon_thread(ask: Callable[[], Any]) -> Any:
    """Python waits for an executor's threads at exit, so a function that hangs there would defeat Ctrl-C."""
    outcome: Future[Any] = Future()

    def run() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(ask())
            except StopIteration:  # which a future cannot carry
                outcome.set_exception(RuntimeError("StopIteration"))
            except BaseException as error:
                outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def _as_json(result: Any) -> bytes:
    document = {"text": result} if isinstance(result, str) else result
    if not isinstance(document, Mapping) or not {"text", "status"} & document.keys():
        raise CallError(
            Trouble.SETUP,
            f'The function must return a string or a mapping with "text", not this {type(result).__name__}.',
            billed=True,
        )
    return json.dumps(dict(document), default=_plain, skipkeys=True).encode()


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return value.tolist()
    if hasattr(value, "__float__"):
        return float(value)
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, bytes) else str(value)


def read(document: Json) -> Reply:
    word = str(document.get("status") or Status.OK).lower().replace("_", " ")
    detail = str(document.get("detail") or f"The function said {word}.")
    if word in tuple(Status):
        status = Status(word)
    else:
        status, detail = Status.ERROR, f"The function gave the unknown status {word!r}. {choices(word, Status)}"
    usage = Usage(count(document, "input_tokens"), count(document, "output_tokens"), cost=amount(document.get("cost")))
    ending = (status, None if status is Status.OK else detail)
    cited, retrieved = _urls(document, "citations"), _urls(document, "retrieved")
    return reply(document.get("text") or "", ending, cited, retrieved, document.get("model"), usage)


def _urls(document: Json, field: str) -> list[str]:
    sources = [document[field]] if isinstance(document.get(field), str) else items(document, field)
    return [at(source, "url") or source for source in sources]
