"""A study's file as TOML, with the cause named for the slips that people make when they type one."""

import re
import tomllib
from pathlib import Path
from typing import Any

from askagain.errors import AskAgainError

_MOST_BYTES = 50_000_000
# Tried in order on the line at fault, which is never shown, since it could hold a key.
_SLIPS = {
    r"\r": "Its lines end in CR alone. Save it with Unix or Windows line endings.",
    r"^\s*```": "Remove the ``` lines around the study.",
    r"[=\[,]\s*[“”„‘’«]|[“”’»]\s*[,\]}]?\s*$": "Replace the curly quotes around the value with straight ones.",  # noqa: RUF001
    r"[^\S \t]|[\u200b\ufeff]": "The line has a no-break or invisible space. Type it again.",
    r"=\s*(True|False|TRUE|FALSE|yes|no)\b": "Write true or false, in lower case.",
    r"=\s*\{[^}]*$|,\s*\}\s*$": 'A { table } stays on one line, with no last comma. Or write text.en = "..." lines.',
    r"^\s*[\w-]+\s*:": "Write = between a key and its value.",
    r"=\s*(\$|\d+,\d)": "Write a plain number, such as 2.50.",
    r"\\": "A backslash in \"double quotes\" must be doubled. In 'single quotes' it need not.",
    r"^[^\"']*=\s*\[?\s*[^\W\d]": "Put text in quotes.",
}


def study_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES or content.startswith(b"SQLite"):
            raise AskAgainError(f"{path} is not a study file. Give the .toml file that describes the study.")
        text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except OSError as error:
        raise AskAgainError(f"Cannot open the study {path}: {error.strerror}. `askagain init` writes one.") from None
    except UnicodeDecodeError:
        raise AskAgainError(f"The study {path} is not UTF-8 text. Save it as UTF-8.") from None
    return text.replace("\r\n", "\n")


def study_document(path: Path) -> dict[str, Any]:
    text = study_text(path)
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.rstrip().split("\n")[int(place[1]) - 1 if place else -1 :][:1]
        ways_out = (way_out for slip, way_out in _SLIPS.items() if re.search(slip, "".join(line)[:2000]))
        raise AskAgainError(f"{path} is not valid TOML: {error}. {next(ways_out, 'Correct it there.')}") from None
