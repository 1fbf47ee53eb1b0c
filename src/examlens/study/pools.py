"""The two places where work can run: processes of this machine, and a Dask cluster."""

from __future__ import annotations

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Protocol

from examlens.errors import InputError

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_CONNECT_SECONDS = 10


class Pool(Protocol):
    death: type[Exception]
    """What a future raises when its worker died."""

    def slots(self) -> int:
        """How many tasks can run at once."""

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]: ...
    def close(self) -> None: ...


class LocalPool:
    """Fresh processes that never import the caller's script, so it needs no main guard.

    Even one worker is a process apart, so that no file can bring down the run.
    """

    death: type[Exception] = BrokenExecutor

    def __init__(self, workers: int | None, tasks: int) -> None:
        from joblib import cpu_count

        self._workers = min(workers or cpu_count(), tasks)
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._executor = self._start()

    def slots(self) -> int:
        return self._workers

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self._stop()
            self._executor = self._start()
            return self._executor.submit(function, *arguments)

    def close(self) -> None:
        self._stop()
        for end in self._lifeline:
            end.close()

    def _start(self) -> Executor:
        from joblib.externals.loky import ProcessPoolExecutor

        executor: Executor = ProcessPoolExecutor(
            self._workers, initializer=_follow_parent, initargs=self._lifeline[:1], env=_ONE_THREAD
        )
        return executor

    def _stop(self) -> None:
        self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _follow_parent(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when it does, however it is killed."""

    def wait() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


class DaskPool:
    """The workers of a running scheduler, which may come and go."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            raise InputError("A scheduler needs Dask. Run: pip install 'examlens[dask]'") from error
        try:
            connect: Any = Client  # Dask has no annotations here.
            self._client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler` and "
                "give the address that it prints, such as tcp://127.0.0.1:8786."
            ) from error
        self.death: type[Exception] = KilledWorker
        self._executor = self._client.get_executor(pure=False)
        self._waiting = False

    def slots(self) -> int:
        threads: int = sum(self._ask(self._client.nthreads).values())
        if not threads and not self._waiting:
            logging.getLogger("examlens").warning("Waiting for a worker to join the scheduler.")
        self._waiting = not threads
        return max(1, threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._ask(self._executor.submit, function, *arguments)
        return future

    def close(self) -> None:
        self._client.close()

    @staticmethod
    def _ask(call: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except Exception as error:
            raise lost_cluster() from error


def lost_cluster() -> InputError:
    return InputError(
        "The Dask scheduler went away or cancelled the work. Run the study again to resume it."
    )
