"""Integrals and series of a compiled body, for many limits and parameter values at once.

A body returns (m, e) for the value m·exp(e), and so do these, so that a far tail keeps its logarithm.
Each integral, or lane, is split at the integrand's peak, and each side gets a double-exponential rule
scaled to its own width. So neither the unit nor the offset matters. One that diverges gives NaN.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symmle.kernels.data import Array

Body = Callable[..., Sequence[Any]]
Pair = tuple[Array, Array]

LOWEST = -1e308
"""Stands in for an exponent of −∞, from which nothing can be subtracted."""

_LANES = 256  # at a time, to bound the memory
_DISTANCES = 10.0 ** np.r_[-100, -60, -40, np.arange(-24, 25, 2), 40, 60, 100]
_REACH, _FIRST_STEP, _HALVINGS = 6, 1 / 8, 5
_ZOOMS = 30
_WINDOW = 160  # terms of a series summed on each side of the largest


@dataclass(frozen=True)
class _Integrand:
    body: Body
    values: list[Array]
    """The body's other arguments, one row for each lane."""

    def lanes(self, index: Any) -> _Integrand:
        return _Integrand(self.body, [v[index] for v in self.values])

    def __call__(self, x: Array) -> Pair:
        m, e, _ = np.broadcast_arrays(*self.body(x, *self.values), x)
        return m, e

    def log_size(self, x: Array) -> Array:
        m, e = self(x)
        logs = np.log(np.abs(m)) + e
        return np.where(logs < np.inf, logs, -np.inf)


def integral(body: Body, low: Any, high: Any, *values: Any) -> Pair:
    """Return the integral of body(t, *values) from `low` to `high`."""
    m, e = _by_lanes(_integral, body, np.minimum(low, high), np.maximum(low, high), *values)
    return np.where(high < low, -m, m)[()], e


def series(body: Body, low: Any, high: Any, *values: Any) -> Pair:
    """Return the sum of body(k, *values) over the integers from `low` to `high`."""
    return _by_lanes(_series, body, np.ceil(low), np.floor(high), *values)


@np.errstate(all="ignore")
def _by_lanes(method: Callable[[_Integrand, Array, Array], Pair], body: Body, *arguments: Any) -> Pair:
    shape = np.broadcast_shapes(*map(np.shape, arguments))
    low, high, *values = (np.broadcast_to(a, shape).reshape(-1, 1) for a in arguments)
    result = np.empty((2, len(low), 1))
    for start in range(0, len(low), _LANES):
        some = slice(start, start + _LANES)
        result[:, some] = method(_Integrand(body, values).lanes(some), low[some], high[some])
    m, e = result.reshape(2, *shape)
    return m, e


def _added(m: Array, e: Array) -> Pair:
    """Return the sum along each lane."""
    e = np.where(m == 0, -np.inf, e)
    shift = e.max(axis=1, keepdims=True, initial=LOWEST)
    return (m * np.exp(e - shift)).sum(axis=1, keepdims=True), shift


def _joined(*pairs: Pair) -> Pair:
    mantissas, exponents = zip(*pairs, strict=True)
    return _added(np.hstack(mantissas), np.hstack(exponents))


def _at_highest(logs: Array, x: Array) -> Array:
    return np.take_along_axis(x, logs.argmax(axis=1, keepdims=True), axis=1)


def _peak(f: _Integrand, low: Array, high: Array) -> Array:
    """Return a point near the highest value: the best at distances of every size, then closer and closer."""
    inward = np.minimum(_DISTANCES, (high - low) / 2)
    x = np.hstack(
        [
            np.where(low > -np.inf, low + inward, np.where(high < np.inf, high, 0) - _DISTANCES),
            np.where(high < np.inf, high - inward, np.where(low > -np.inf, low, 0) + _DISTANCES),
        ]
    )
    peak, lanes = np.empty_like(low), np.arange(len(low))
    for _ in range(_ZOOMS):
        logs = f.lanes(lanes).log_size(x)
        best = peak[lanes] = _at_highest(logs, x)
        before = np.where(x < best, x, -np.inf).max(axis=1, keepdims=True)
        after = np.where(x > best, x, np.inf).min(axis=1, keepdims=True)
        beside = np.where((x == before) | (x == after), logs, np.inf).min(axis=1)
        width = (after - before)[:, 0]
        sharp = (beside < logs.max(axis=1) - 0.5) & (width < np.inf) & (width > 1e-15 * np.abs(best[:, 0]))
        if not sharp.any():
            break
        lanes = lanes[sharp]
        x = np.hstack([best, before + (after - before) * np.linspace(0, 1, 12)])[sharp]
    close = inward[:, :1] + 2e-15 * np.abs(peak)
    return np.where(peak - low <= close, low, np.where(high - peak <= close, high, peak))


def _integral(f: _Integrand, low: Array, high: Array) -> Pair:
    peak = _peak(f, low, high)
    start, end = np.vstack([peak, peak]), np.vstack([low, high])
    m, e = np.zeros_like(start), np.zeros_like(start)
    arms = np.flatnonzero((start != end) & (np.vstack([low, low]) != np.vstack([high, high])))
    m[arms], e[arms] = _arm(f.lanes(arms % len(low)), start[arms], end[arms])
    return _added(m.reshape(2, -1).T, e.reshape(2, -1).T)


def _width(f: _Integrand, start: Array, end: Array) -> Array:
    """Return the distance from `start` at which, on a logarithmic scale, most of the mass lies."""
    distances = _DISTANCES
    for _ in range(2):
        distances = np.minimum(distances, np.abs(end - start) / 2)
        width = _at_highest(
            f.log_size(start + np.sign(end - start) * distances) + np.log(distances), distances
        )
        distances = width * np.logspace(-2, 2, 11)
    return width


def _arm(f: _Integrand, start: Array, end: Array) -> Pair:
    """Return the integral between a peak and an end. The rule's step is halved until the sum settles."""
    width, step = _width(f, start, end), _FIRST_STEP
    m, e = _terms(f, start, end, width, np.arange(-_REACH, _REACH + step, step))
    size, shift = _added(np.abs(m), e)
    terms = m * np.exp(e - shift)
    total, coarse = terms.sum(axis=1, keepdims=True), 2 * terms[:, ::2].sum(axis=1, keepdims=True)
    undecayed = np.abs(terms[:, [0, -1]]).max(axis=1, keepdims=True) > 1e-7 * size
    total, size = np.where(undecayed, np.nan, total * step), size * step
    lanes = np.flatnonzero(np.abs(total - coarse * step) > 1e-9 * size)
    for _ in range(_HALVINGS):
        if not len(lanes):
            break
        between = np.arange(-_REACH + step / 2, _REACH, step)
        m, e = _terms(f.lanes(lanes), start[lanes], end[lanes], width[lanes], between)
        step /= 2
        change = step * (m * np.exp(e - shift[lanes])).sum(axis=1, keepdims=True) - total[lanes] / 2
        total[lanes] += change
        lanes = lanes[(np.abs(change) > 1e-9 * size[lanes])[:, 0]]
    return total, shift


def _terms(f: _Integrand, start: Array, end: Array, width: Array, t: Array) -> Pair:
    """Return the integrand times dx/dt. Close to either end, an undefined value is rounding, and counts 0."""
    length, direction = np.abs(end - start), np.sign(end - start)
    free = width * np.exp(np.pi / 2 * np.sinh(t))
    left = 1 / (1 + free / length)  # the share of the length that is still to go
    m, e = f(np.where(left > 0.5, start + direction * free * left, end - direction * length * left))
    e = e + np.log(free * left * left * (np.pi / 2 * np.cosh(t)))
    lost = ~(np.isfinite(m) & (e < np.inf)) & (np.abs(t) > 1)
    return np.where(lost, 0.0, m), np.where(lost | (m == 0), -np.inf, e)


def _series(f: _Integrand, low: Array, high: Array) -> Pair:
    """Sum the terms around the largest. What lies beyond them is an integral, by Euler and Maclaurin."""
    whole = _Integrand(lambda k, *values: f.body(np.round(k), *values), f.values)
    centre = np.round(_peak(whole, low, np.maximum(low, high)))
    first, last = np.maximum(low, centre - _WINDOW), np.minimum(high, centre + _WINDOW)
    k = first + np.arange(np.nan_to_num(last - first).max().clip(0) + 1)
    m, e = f(k)
    near = _added(np.where(k <= last, m, 0.0), e)
    return _joined(near, _tail(f, last, high, 1, near), _tail(f, first, low, -1, near))


def _tail(f: _Integrand, edge: Array, end: Array, direction: int, near: Pair) -> Pair:
    m, e = np.zeros_like(edge), np.zeros_like(edge)
    matters = f.log_size(edge) > np.log(np.abs(near[0])) + near[1] - 45
    lanes = np.flatnonzero(matters & (direction * (end - edge) > 0))
    if len(lanes):
        f, ends = f.lanes(lanes), np.sort(np.hstack([edge, end])[lanes] + direction / 2)
        slopes, exponents = f(np.repeat(ends, 2, axis=1) + np.array([-0.5, 0.5, -0.5, 0.5]))
        slopes = np.where(np.isfinite(slopes + exponents), slopes * np.array([-1, 1, 1, -1]) / 24, 0.0)
        m[lanes], e[lanes] = _joined(_integral(f, ends[:, :1], ends[:, 1:]), (slopes, exponents))
    return m, e
