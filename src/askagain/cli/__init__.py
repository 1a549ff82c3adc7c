"""The `askagain` command: one small file for each subcommand."""

import io
import sys
from typing import Annotated

import typer

import askagain
from askagain.cli.collect import collect
from askagain.cli.compare import compare
from askagain.cli.decompose import decompose
from askagain.cli.demo import demo
from askagain.cli.init import init
from askagain.cli.monitor import monitor
from askagain.cli.plan import plan
from askagain.cli.report import report
from askagain.cli.score import score
from askagain.cli.threshold import threshold

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (demo, init, collect, score, decompose, plan, threshold, compare, monitor, report):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"askagain {askagain.__version__}")
        raise typer.Exit


@app.callback()
def _overview(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Where the noise in LLM brand answers comes from, what to buy next, and whether a change is real."""


def main() -> None:
    # A brand's name must not crash a console that cannot show it.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="askagain")
    except MemoryError:
        print("Error: Out of memory. Use fewer rows or columns, or a machine with more memory.", file=sys.stderr)
        sys.exit(2)
    except askagain.AskAgainError as error:
        from askagain.reporting.blocks import printable

        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
