import os
from pathlib import Path


def user_path(given: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(given))  # noqa: PTH111 - Path.expanduser raises on "~draft.csv"
