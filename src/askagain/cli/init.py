import shlex
from typing import Annotated

import typer

import askagain


def init(study: Annotated[str, typer.Argument(help="The file to write. It must not exist.")] = "study.toml") -> None:
    """Write a study file to start from."""
    path = askagain.init(study)
    command = f"askagain collect {shlex.quote(str(path))}"
    print(f"Wrote {path}. Its models are simulated, so it needs no key and costs nothing.")
    print(f"Put in your brands, prompts and models, or try it as it is:\n  {command} --dry-run\n  {command}")
