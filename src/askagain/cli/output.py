"""Results to stdout; progress and notes to stderr."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar, cast

from askagain import progress
from askagain.reporting.blocks import CHART_SUFFIXES, Charted, Result, printable

_Result = TypeVar("_Result", bound=Result)
_MOST_INDENTED = 1_000_000  # characters; nobody reads more, and indenting is ten times slower
_SECONDS_BETWEEN_LINES = 30


def run(function: Callable[..., _Result], arguments: Mapping[str, Any]) -> _Result:
    """Calls a library function with the options that the user gave, and prints what it returns."""
    options = {name: value for name, value in arguments.items() if value is not None and value is not False}
    source, as_json = options.pop("file", None), options.pop("json", False)
    if (plot := options.pop("plot", None)) is not None:
        from askagain.tables.writing import check_destination

        check_destination(plot, CHART_SUFFIXES, [source, *map(options.get, ("after", "brands", "study"))])
    with _progress():
        result = function(source, **options)
        text = rendered(result, as_json)
    show(result, text)
    if plot is not None:
        _save_chart(cast(Charted, result), plot)
    return result


def _save_chart(result: Charted, path: str) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        result.plot(path)
    lacking = any(str(warning.message).startswith("Glyph") for warning in caught)
    advice = " No installed font has all the letters of its labels. In .svg, the viewer's fonts draw them."
    print(f"Note: Wrote {printable(path)}.{advice * lacking}", file=sys.stderr)


def rendered(result: Result, as_json: bool) -> str:
    return to_json(result) if as_json else str(result)


def show(result: Result, text: str) -> None:
    for note in result.notes:
        print(f"Note: {printable(note)}", file=sys.stderr)
    print(text)


def to_json(result: Result) -> str:
    document = result.to_dict()
    text = json.dumps(document, allow_nan=False)
    return text if len(text) > _MOST_INDENTED else json.dumps(document, indent=2)


@contextmanager
def _progress() -> Iterator[None]:
    """A spinner on a terminal, and an occasional line in a log."""
    last_line = time.monotonic()

    def to_log(work: str, done: float, total: float, detail: str) -> None:
        nonlocal last_line
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            print(_count(work, done, total, detail), file=sys.stderr)
            last_line = time.monotonic()

    with ExitStack() as stack:
        listen: Callable[[str, float, float, str], None] = to_log
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

            columns = SpinnerColumn(), "{task.description}", TimeElapsedColumn()
            spinner = stack.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
            task = spinner.add_task("Working", total=None)

            def listen(work: str, done: float, total: float, detail: str) -> None:
                spinner.update(task, description=_count(work, done, total, detail) if done < total else "Working")

        stack.callback(progress.listener.reset, progress.listener.set(listen))
        yield


def _count(work: str, done: float, total: float, detail: str) -> str:
    return f"{work}: {done:,.0f}" + f" of {total:,.0f}" * (total < float("inf")) + (f", {detail}" if detail else "")
