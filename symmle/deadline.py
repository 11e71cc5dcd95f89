"""A time limit for open-ended SymPy calls.

Signals reach only the main thread and do not exist on Windows, and a pool worker may not start a child
process. So a timer raises an exception inside the calling thread, which works everywhere. It can stop
Python code only, not one long call into C, so huge integers have to be refused before they are made.
"""

from __future__ import annotations

import ctypes
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_REPEAT_S = 0.1  # the exception is lost if it lands in a finaliser, so it is raised until it arrives


def within(seconds: float, call: Callable[[], T]) -> T | None:
    """Return `call()`, or None if it has not finished in time. Calls may be nested."""

    class Expired(BaseException):  # SymPy's own `except Exception` clauses must not catch it
        pass

    caller, finished, lock = ctypes.c_ulong(threading.get_ident()), threading.Event(), threading.Lock()

    def watch() -> None:
        wait = seconds
        while not finished.wait(wait):
            with lock:
                if not finished.is_set():
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(Expired))
            wait = _REPEAT_S

    def stop() -> None:
        with lock:
            finished.set()

    try:
        try:
            threading.Thread(target=watch, daemon=True).start()
            return call()
        finally:
            stop()
    except Expired:
        stop()
        return None
