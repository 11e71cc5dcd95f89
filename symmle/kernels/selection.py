"""Order statistics of rows that are too many to sort, by counting the digits of their bit patterns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from symmle.kernels.blocks import each_block
from symmle.kernels.data import Array
from symmle.kernels.program import Program

_BITS = 16
_SIGN = np.uint64(1 << 63)

Scan = Callable[[Callable[[Sequence[Any]], Any]], list[Any]]
"""Runs a job on the program's arguments for each partition of the rows."""


def select(program: Program, scan: Scan, reach: float) -> np.float64:
    """Return the least value at which the weight passes `reach`.

    The program gives the rows' values and perhaps their weights. It takes four passes, in bounded memory.
    """
    prefix = 0
    for shift in range(64 - _BITS, -1, -_BITS):
        reached = np.cumsum(sum(scan(partial(_histogram, program, prefix, shift))))
        digit = int(np.argmax(reached > min(reach, reached[-1] * (1 - 1e-15))))
        reach -= reached[digit - 1] if digit else 0
        prefix = prefix << _BITS | digit
    key = np.uint64(prefix)
    return (key ^ _SIGN if key & _SIGN else ~key).view(np.float64)


def _histogram(program: Program, prefix: int, shift: int, values: Sequence[Any]) -> Array:
    """Return the weight of each next digit, among the rows whose pattern starts with `prefix`."""
    counts = np.zeros(1 << _BITS)
    for row, *weights in each_block(program, values):
        bits = np.ascontiguousarray(row).view(np.uint64)
        digits = (np.where(bits >= _SIGN, ~bits, bits | _SIGN) >> shift) - np.uint64(prefix << _BITS)
        match = digits < len(counts)
        counts += np.bincount(
            digits[match].astype(np.intp), *(w[match] for w in weights), minlength=len(counts)
        )
    return counts
