"""`init`: a study file to start from."""

import os
from importlib.resources import files
from pathlib import Path

from askagain.collecting.study_writing import write_new
from askagain.paths import user_path


def init(path: str | os.PathLike[str] = "study.toml") -> Path:
    """Writes a commented study file, which runs offline on simulated models until real ones are put in.

    Raises:
        AskAgainError: If the file exists or cannot be written.
    """
    destination = user_path(path)
    write_new(destination, (files("askagain.collecting") / "study_template.toml").read_text(encoding="utf-8"))
    return destination
