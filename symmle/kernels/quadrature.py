"""Integrals and series of a compiled body, for many limits and parameter values at once.

A body returns (m, e) for the value m·exp(e), and so do these, so that a far tail keeps its logarithm.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Body = Callable[..., Sequence[Any]]

_T = np.arange(-160, 161) / 40
_U = np.pi / 2 * np.sinh(_T)
_DU = np.pi / 2 * np.cosh(_T) / 40


def _add(m: Any, e: Any) -> tuple[Any, Any]:
    m, e = np.broadcast_arrays(m, e)
    usable = np.isfinite(m) & np.isfinite(e) & (m != 0)
    e = np.where(usable, e, -np.inf)
    shift = np.maximum(e.max(axis=-1), -1e308)
    return (np.where(usable, m, 0) * np.exp(e - shift[..., None])).sum(axis=-1), shift


def integral(body: Body, low: Any, high: Any, *values: Any) -> tuple[Any, Any]:
    low, high, *rest = (np.asarray(v)[..., None] for v in (low, high, *values))
    with np.errstate(all="ignore"):
        a, b = np.isfinite(low), np.isfinite(high)
        share = 1 / (1 + np.exp(-2 * _U))
        x = np.select(
            [a & b, a, b], [low + (high - low) * share, low + np.exp(_U), high - np.exp(_U)], np.sinh(_U)
        )
        w = np.select([a & b, a | b], [(high - low) / (2 * np.cosh(_U) ** 2), np.exp(_U)], np.cosh(_U))
        m, e = body(x, *rest)
        return _add(m * w * _DU, e)


def series(body: Body, low: Any, high: Any, *values: Any) -> tuple[Any, Any]:
    low, high, *rest = (np.asarray(v)[..., None] for v in (low, high, *values))
    with np.errstate(all="ignore"):
        x = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high - 1999, -1000)) + np.arange(2000)
        m, e = body(x, *rest)
        return _add(np.where(x <= high, m, 0), e)
