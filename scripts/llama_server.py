"""A real llama.cpp server with a small model, for the end-to-end test. Needs micromamba, on Linux or macOS.

python3 scripts/llama_server.py DIR               install llama.cpp and the model into DIR, unless they are there
python3 scripts/llama_server.py DIR COMMAND ...   the same, then start the server, run COMMAND, and stop the server

The server listens on 127.0.0.1. COMMAND finds its address in ASKAGAIN_LLAMA_URL.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
HOST = "127.0.0.1"
PACKAGE = "llama.cpp=*=cpu*" if sys.platform == "linux" else "llama.cpp"  # the CUDA build is several GB
LONGEST_START = 120  # seconds


def run(*command):
    if subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(f"This failed: {' '.join(map(str, command))}")


def install(folder):
    """The paths of the server and the model."""
    folder.mkdir(parents=True, exist_ok=True)
    server, model = folder / "llama.cpp" / "bin" / "llama-server", folder / "model.gguf"
    if not server.exists():
        if not shutil.which("micromamba"):
            sys.exit("llama.cpp is installed with micromamba, which is not on the PATH. Install it first.")
        channel = ["--override-channels", "--channel", "conda-forge"]
        run("micromamba", "create", "--quiet", "--yes", "--prefix", folder / "llama.cpp", *channel, PACKAGE)
    if not model.exists():
        python = folder / "converter" / "bin" / "python"
        run(sys.executable, "-m", "venv", folder / "converter")
        quietly = ["--quiet", "--disable-pip-version-check", "--no-compile"]
        run(python, "-m", "pip", "install", *quietly, "--requirement", SCRIPTS / "requirements.txt")
        run(python, SCRIPTS / "llama_model.py", model)
    return server, model


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def is_ready(port):
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


@contextmanager
def serving(server, model, log):
    port = free_port()
    # One thread, because several slow each other down badly on a machine that is busy with anything else.
    options = f"--host {HOST} --port {port} --offline --no-webui --threads 1 --parallel 4 --ctx-size 2048"
    with log.open("wb") as output:
        process = subprocess.Popen([server, "--model", model, *options.split()], stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + LONGEST_START
        while not is_ready(port):
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"llama-server did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.1)
        yield f"http://{HOST}:{port}/v1"
    finally:
        process.kill()  # it has nothing to save
        process.wait()


def main(folder="--help", *command):
    if folder in ("-h", "--help"):
        print(__doc__)
        return 0
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the server is stopped too
    folder = Path(folder).resolve()
    server, model = install(folder)
    if not command:
        return 0
    with serving(server, model, folder / "server.log") as url:
        return subprocess.run(command, env={**os.environ, "ASKAGAIN_LLAMA_URL": url}).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
