"""Independent tasks, on all cores or on a cluster, with the same results wherever they run."""

import multiprocessing
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, wait
from contextlib import closing
from functools import cache, lru_cache
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from askagain import cluster, progress
from askagain.errors import AskAgainError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

_START_SECONDS = 1.5  # for worker processes to start and import NumPy and SciPy
_TRIAL_SECONDS = 0.2  # of work here, before its pace is trusted
_CHUNK_SECONDS = 0.2
_IDLE_SECONDS = 30  # until an unused worker process ends
_CHUNKS_A_WORKER = 8  # at least, so that all end at about the same time
_LARGEST_CLUSTER_CHUNK = 32
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}

_this_thread = threading.local()
_opening = threading.Lock()


def run_all(
    function: Callable[[_Task], _Result], tasks: Sequence[_Task], *, work: str = "", threads: int = 0
) -> list[_Result]:
    """`[function(task) for task in tasks]`, on the cluster in use, or else on all cores if that saves time.

        refits = run_all(partial(refit, cells, start), generator.spawn(1000), work="Refitting")

    Args:
        function: Anything that cloudpickle can copy. Bind the inputs that all tasks share to it, with `partial` or
            a closure: it is sent once. Its result must depend on the task alone, so it keeps no state between calls,
            such as a warm start or a generator. It gets one BLAS thread, and any `run_all` inside it runs in turn.
        tasks: Small and picklable, as the results are. Each holds its own seed or random draws.
        work: The name under which progress is reported. Without one, it is not.
        threads: Without a cluster, use at most this many threads, and no processes. For work that releases the GIL.

    Raises:
        The exception of the first task that fails, as itself.
    """
    results: list[_Result] = []
    with closing(each_result(function, tasks, threads=threads)) as arriving:
        for result in arriving:
            results.append(result)
            if work:
                progress.report(work, len(results), len(tasks))
    return results


def each_result(
    function: Callable[[_Task], _Result], tasks: Sequence[_Task], *, threads: int = 0
) -> Generator[_Result, None, None]:
    """As `run_all`, in order, for results that are kept as they arrive. Closing it drops the remaining tasks."""
    import cloudpickle

    if not len(tasks) or getattr(_this_thread, "is_worker", False):
        yield from map(function, tasks)
    elif (remote := cluster.in_use.get()) is not None:
        chunks = _chunks(tasks, remote.threads, _LARGEST_CLUSTER_CHUNK)
        for results in remote.map(_run_chunk, cloudpickle.dumps(function), chunks):
            yield from results
    else:
        with blas_pools().limit(limits=1):
            if threads:
                with ThreadPoolExecutor(min(threads, cores())) as pool:
                    yield from pool.map(lambda task: _run(function, task), tasks)
            else:
                yield from _here_then_in_processes(cloudpickle.dumps(function), tasks)


def cores() -> int:
    """Those that this process may use, given its affinity, its container's quota and LOKY_MAX_CPU_COUNT."""
    from loky import cpu_count

    return int(cpu_count())


@cache
def blas_pools() -> Any:
    import scipy.linalg  # noqa: F401 - its pool must be loaded to be found
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _here_then_in_processes(pickled: bytes, tasks: Sequence[Any]) -> Iterator[Any]:
    # A copy, as a worker has: pickling can change an array's layout, and so the order of its sums.
    function = pickle.loads(pickled)
    workers = 1 if multiprocessing.current_process().daemon else cores()  # a daemon may not have children
    spent = 0.0
    for done, task in enumerate(tasks, 1):
        started = time.perf_counter()
        result = _run(function, task)
        spent += time.perf_counter() - started
        yield result
        pace, left = spent / done, len(tasks) - done
        if spent >= _TRIAL_SECONDS and pace * (left - ceil(left / workers)) > _START_SECONDS:
            yield from _in_processes(pickled, _chunks(tasks[done:], workers, ceil(_CHUNK_SECONDS / pace)), workers)
            return


def _in_processes(pickled: bytes, chunks: list[Sequence[Any]], workers: int) -> Iterator[Any]:
    """loky neither forks this process, with its threads, nor runs the user's script again."""
    from loky import get_reusable_executor

    pool = get_reusable_executor(workers, timeout=_IDLE_SECONDS, initializer=_ignore_ctrl_c, env=_ONE_THREAD)
    with TemporaryDirectory(prefix="askagain-", ignore_cleanup_errors=True) as folder:
        (file := Path(folder, "function")).write_bytes(pickled)
        # Not pool.map: it cancels on Ctrl-C, and loky then fails to kill its workers.
        waiting: deque[Future[list[Any]]] = deque()
        try:
            waiting.extend(pool.submit(_run_chunk, file, chunk) for chunk in chunks)
            while waiting:
                # polars' signal handler keeps Ctrl-C from ending a wait that has no time limit.
                if wait([waiting[0]], timeout=0.1).done:
                    yield from waiting.popleft().result()
        except KeyboardInterrupt:
            pool.shutdown(kill_workers=True)
            raise
        except BrokenExecutor as error:
            raise AskAgainError(
                "A worker process died, most likely for lack of memory. To use fewer, set the environment variable "
                f"LOKY_MAX_CPU_COUNT to less than {workers}."
            ) from error
        finally:
            for future in waiting:
                future.cancel()


def _chunks(tasks: Sequence[_Task], workers: int, largest: int) -> list[Sequence[_Task]]:
    size = min(ceil(len(tasks) / (_CHUNKS_A_WORKER * workers)), largest)
    return [tasks[start : start + size] for start in range(0, len(tasks), size)]


def _ignore_ctrl_c() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _run_chunk(pickled: bytes | Path, tasks: Sequence[Any]) -> list[Any]:
    with _opening:
        function = _opened(pickled)
    blas_pools().limit(limits=1)  # never lifted, since this worker's other threads may be in a task
    return [_run(function, task) for task in tasks]


@lru_cache(maxsize=1)
def _opened(pickled: bytes | Path) -> Any:
    return pickle.loads(pickled.read_bytes() if isinstance(pickled, Path) else pickled)


def _run(function: Callable[[_Task], _Result], task: _Task) -> _Result:
    _this_thread.is_worker, listening = True, progress.listener.set(None)
    try:
        return function(task)
    finally:
        _this_thread.is_worker = False
        progress.listener.reset(listening)
