"""Set the project up in .venv and run it. Needs only Python 3.11 or later.

python3 run.py demo [ARGUMENTS]        install askagain, then run `askagain demo`
python3 run.py test [ARGUMENTS]        install it with the pinned development packages, then run pytest
python3 run.py test-all [ARGUMENTS]    the same with PyTorch and a real sentiment model, which are large downloads
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
PROJECT = Path(__file__).resolve().parent
ENVIRONMENT = PROJECT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / ("python.exe" if os.name == "nt" else "python")
PINS = {
    "demo": [],
    "test": [PROJECT / "requirements-dev.txt"],
    "test-all": [PROJECT / "requirements-dev.txt", PROJECT / "requirements-sentiment.txt"],
}


def succeeds(*command):
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False


def set_up_step(doing, command, advice):
    print(doing, file=sys.stderr, flush=True)
    # Stdout is kept for the output of the demo or the tests.
    if subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(f"That failed. {advice}")


def set_up(task):
    """Make the environment and install into it, unless that was done already for the same requirements."""
    requirements = [PROJECT / "pyproject.toml", *PINS[task]]
    # The path counts too: a moved or copied environment still points at the old checkout.
    recipe = os.fsencode(PROJECT) + b"".join(path.read_bytes() for path in requirements)
    fingerprint = hashlib.sha256(recipe).hexdigest()
    stamp = ENVIRONMENT / f"set-up-for-{task}"

    if not succeeds(PYTHON, "-c", "import pip"):
        set_up_step(
            "Making the environment .venv",
            [sys.executable, "-m", "venv", "--clear", ENVIRONMENT],
            "On Debian or Ubuntu, install the package python3-venv first.",
        )
    if not stamp.exists() or stamp.read_text() != fingerprint:
        install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        set_up_step(
            "Installing askagain and the packages it needs",
            [*install, "--editable", PROJECT, *(f"--requirement={pins}" for pins in PINS[task])],
            "See pip's message above. To start afresh, delete .venv.",
        )
        stamp.write_text(fingerprint)


def main(task="", *arguments):
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"askagain needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if task == "demo":
        set_up(task)
        return subprocess.run([PROGRAMS / "askagain", "demo", *arguments]).returncode
    if task in ("test", "test-all"):
        set_up(task)
        path = os.pathsep.join([str(PROGRAMS), os.environ.get("PATH", os.defpath)])
        pytest = [PYTHON, "-m", "pytest", *arguments]
        return subprocess.run(pytest, cwd=PROJECT, env={**os.environ, "PATH": path}).returncode
    asked_for_help = task in ("-h", "--help")
    print(__doc__, file=sys.stdout if asked_for_help else sys.stderr)
    return 0 if asked_for_help else 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
