"""A Dask cluster as the place where the executor's tasks run. Dask is an extra, imported only on connecting."""

import hashlib
import logging
import platform
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from askagain.errors import AskAgainError

_Options = ParamSpec("_Options")
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 5
_REPLACEMENT_SECONDS = 30  # for a worker to come back once all are gone
_POLL_SECONDS = 1

in_use: "ContextVar[Cluster | None]" = ContextVar("cluster", default=None)


def takes_cluster(function: Callable[_Options, _Result]) -> Callable[_Options, _Result]:
    """Runs a function inside `use_cluster`, at the address in its keyword `cluster`."""

    @wraps(function)
    def connected(*arguments: _Options.args, **options: _Options.kwargs) -> _Result:
        with use_cluster(options.get("cluster")):
            return function(*arguments, **options)

    return connected


@contextmanager
def use_cluster(address: object) -> Iterator[None]:
    """Inside, `run_all` sends its tasks to the Dask scheduler at this address. None changes nothing."""
    if address is None:
        yield
        return
    with _without_dask_s_log(), _connect(address) as client:
        chosen = in_use.set(Cluster(client, str(address)))
        try:
            yield
        finally:
            in_use.reset(chosen)


class Cluster:
    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        with self._explaining():
            self.threads = self._wait_for_threads(_FIRST_WORKER_SECONDS)
            for theirs in client.run(_software, on_error="return").values():
                if isinstance(theirs, Exception):  # Dask keeps only the text of a failed import
                    raise ModuleNotFoundError(name="askagain") from theirs
                _check_same(_software(), theirs)
            client.run_on_scheduler(_software)  # it unpickles the tasks, so it must be able to import them

    def map(self, function: Callable[[bytes, Any], _Result], shared: bytes, items: Sequence[Any]) -> Iterator[_Result]:
        with self._explaining():
            with warnings.catch_warnings():
                # Dask advises scattering what is large. That dies with its worker, whereas a task is run again.
                warnings.filterwarnings("ignore", "Sending large graph")
                sent = self._client.submit(bytes, shared, pure=False)
                # Wrapped, because Dask looks inside lists and tuples for tasks of its own.
                calls = [_Call(function, item) for item in items]
                futures = self._client.map(_Call.run, calls, shared=sent, pure=False)
            try:
                for future in futures:
                    yield self._result(future)
            finally:
                for future in (*futures, sent):
                    future.release()

    def _result(self, future: Any) -> Any:
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":  # the task's own exception, or one that came just now
                    return future.result()
                self._wait_for_threads(_REPLACEMENT_SECONDS)

    def _wait_for_threads(self, seconds: float) -> int:
        deadline = time.monotonic() + seconds
        while not (threads := sum(self._ask_for_threads().values())):
            if time.monotonic() > deadline:
                raise AskAgainError(
                    f"The cluster at {self._address} has no workers. Start one with: dask worker {self._address}"
                )
            time.sleep(0.1)
        return threads

    def _ask_for_threads(self) -> dict[str, int]:
        if self._client.status != "running":
            raise ConnectionError
        return dict(self._client.nthreads())

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        try:
            yield
        except ModuleNotFoundError as error:
            raise AskAgainError(
                f"The cluster at {self._address} lacks {error.name}. Install the same askagain as here, "
                "with the extra 'cluster', for its scheduler and every worker."
            ) from error
        except KilledWorker as error:
            raise AskAgainError(
                f"One task killed several workers of the cluster at {self._address}. Give each more memory."
            ) from error
        except (CancelledError, CommClosedError, ConnectionError) as error:
            raise AskAgainError(
                f"The connection to the cluster at {self._address} was lost. Check its scheduler, and run this again."
            ) from error


class _Call:
    def __init__(self, function: Callable[[bytes, Any], Any], item: Any) -> None:
        self._function, self._item, self._software = function, item, _software()

    def run(self, shared: bytes) -> Any:
        _check_same(self._software, _software())  # a worker may have joined since the start
        return self._function(shared, self._item)


@contextmanager
def _without_dask_s_log() -> Iterator[None]:
    """It would print tracebacks for what the errors here explain."""
    log = logging.getLogger("distributed.client")
    was_disabled, log.disabled = log.disabled, True
    try:
        yield
    finally:
        log.disabled = was_disabled


def _connect(address: object) -> Any:
    example = "Give the address that `dask scheduler` prints, as in --cluster tcp://HOST:8786."
    if not isinstance(address, str) or not address.strip():
        raise AskAgainError(f"{address!r} is not a cluster's address. {example}")
    try:
        import distributed
    except ImportError as error:
        raise AskAgainError(
            f"--cluster needs the extra 'cluster' ({error}). In askagain's folder, run: pip install \".[cluster]\""
        ) from error

    class Client(distributed.Client):  # type: ignore[misc]
        def start(self, **options: Any) -> None:
            # Dask's own limit leaves out the handshake, so a port that says nothing would hang it.
            super().start(callback_timeout=2 * _CONNECT_SECONDS, **options)

    try:
        return Client(address.strip(), timeout=_CONNECT_SECONDS, set_as_default=False)
    # Each transport has exceptions of its own for an address that it cannot read or reach.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0] or type(error).__name__
        raise AskAgainError(f"No Dask scheduler answers at {address} ({reason}). {example}") from error


@cache
def _software() -> dict[str, str]:
    """What a result depends on. askagain goes by its source, since commits share a version number."""
    import numpy
    import scipy

    sources = sorted(path.read_text("utf-8") for path in Path(__file__).parent.rglob("*.py"))
    return {
        "Python": platform.python_version().rpartition(".")[0],
        "askagain": "with source " + hashlib.sha256("".join(sources).encode()).hexdigest()[:8],
        "NumPy": numpy.__version__,
        "SciPy": scipy.__version__,
    }


def _check_same(ours: dict[str, str], theirs: dict[str, str]) -> None:
    for name, version in ours.items():
        if theirs.get(name) != version:
            raise AskAgainError(
                f"A worker of the cluster has {name} {theirs.get(name)}, and this machine has {name} {version}, so "
                "their results could differ. Install the same version on both, and restart the workers."
            )
