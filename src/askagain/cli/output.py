"""Results to stdout; progress and notes to stderr."""

import json
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

from askagain.report.blocks import Result, printable

_Result = TypeVar("_Result", bound=Result)


def run(function: Callable[..., _Result], arguments: Mapping[str, Any]) -> _Result:
    """Calls a library function with the options that the user gave, and prints what it returns."""
    options = {name: value for name, value in arguments.items() if value is not None and value is not False}
    source, as_json = options.pop("file", None), options.pop("json", False)
    with _progress():
        result = function(source, **options)
        text = to_json(result) if as_json else str(result)
    for note in result.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    print(text)
    return result


def to_json(result: Result) -> str:
    return json.dumps(result.to_dict(), indent=2, allow_nan=False)


def _progress() -> AbstractContextManager[object]:
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    progress = Progress(SpinnerColumn(), "Working", TimeElapsedColumn(), console=Console(stderr=True), transient=True)
    progress.add_task("", total=None)
    return progress
