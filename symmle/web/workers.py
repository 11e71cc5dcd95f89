"""Processes that do the page's mathematics.

A process can be stopped whatever it is doing, and its crash does not end the server. It also keeps requests
apart: mpmath's precision and matplotlib's settings are shared by all threads of a process.
"""

from __future__ import annotations

import multiprocessing
import signal
import threading
from collections.abc import Callable
from multiprocessing.pool import Pool
from typing import Any, TypeVar

from symmle.errors import SymmleError

T = TypeVar("T")


class Unavailable(SymmleError):
    """The work took too long, or there is no process free to do it."""


class Workers:
    """Up to `count` processes, each started when it is first needed and then kept."""

    def __init__(self, count: int, seconds: float) -> None:
        self._seconds = seconds
        self._vacancies = threading.Semaphore(count)
        self._idle: list[Pool] = []
        self._lock = threading.Lock()

    def run(self, function: Callable[..., T], *args: Any) -> T:
        if not self._vacancies.acquire(blocking=False):
            raise Unavailable("the server is busy with earlier requests. Try again in a moment.")
        try:
            return self._run_in(self._take(), function, args)
        finally:
            self._vacancies.release()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().terminate()

    def _take(self) -> Pool:
        with self._lock:
            if self._idle:
                return self._idle.pop()
        # Ctrl+C reaches every process of the terminal; only the server should answer it.
        return multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN))

    def _run_in(self, pool: Pool, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        job = pool.apply_async(function, args)
        job.wait(self._seconds)
        if not job.ready():
            pool.terminate()
            raise Unavailable(
                f"this was stopped after {self._seconds:g} seconds. Try it on the command line, which waits."
            )
        with self._lock:
            self._idle.append(pool)
        return job.get()
