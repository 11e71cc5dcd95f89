"""Adaptive integration of many densities at once, in any unit and at any offset.

The line is cut at landmarks, and each stretch into arms that run outwards from a landmark. Along an arm
the variable of integration is s, the logarithm of the distance, in which a singular edge and a heavy tail
both decay smoothly. Values are compared in log space with the highest one seen so far, so that refinement
homes in on a peak however narrow it is.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

from symmle.kernels.data import Array

Index = NDArray[np.intp]
LogDensity = Callable[[Array, Index], Array]
"""Takes points, one line of them for each row named. It gives NaN where it is no density."""

NODES = chebyshev.chebpts2(13)  # they include both ends, so that no peak can hide between two panels
TO_SERIES = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1)).T
TO_ANTIDERIVATIVE = chebyshev.chebint(TO_SERIES, lbnd=-1, axis=1)
WEIGHTS = TO_ANTIDERIVATIVE.sum(axis=1)

_EXTREME = 1e4
_CUTS = np.array([-_EXTREME, -40, -12, -4, 0, 4, 12, 40, _EXTREME])
_PARTS = 4
_MOST_PANELS = 64  # on one arm in one round; more than these chase rounding noise


@dataclass(frozen=True)
class Accuracy:
    """A panel is split while its error exceeds `relative` times the larger of its share and `floor`."""

    relative: float
    floor: float
    rounds: int = 24


@dataclass(frozen=True)
class Arms:
    """The points anchor + direction·d for 0 < d < length."""

    row: Index
    anchor: Array
    direction: Array
    length: Array


@dataclass(frozen=True)
class Panels:
    """Stretches of s, with the integrand at their nodes: `values @ WEIGHTS` is mass in units of e^scale."""

    arm: Index
    start: Array
    width: Array
    values: Array

    scale: Array
    """For each row, as are the fields below. It is infinite where the integral diverges."""

    error: Array
    flaw: Array
    """A point at which the function is no density, or NaN."""


def arms_between(row: Index, low: Array, high: Array) -> Arms:
    """Return arms that cover the stretches. Each stretch has a finite end."""
    length = np.tile((high - low) / 2, 2)
    anchor = np.concatenate([low, high])
    finite = np.isfinite(anchor)
    direction = np.repeat([1.0, -1.0], len(row))
    return Arms(np.tile(row, 2)[finite], anchor[finite], direction[finite], length[finite])


class _Integrand:
    """log(f·d) as a function of s. Too near the anchor or too far out to evaluate f, it is a power law."""

    def __init__(self, log_density: LogDensity, arms: Arms, reach: float) -> None:
        self.log_density, self.arms = log_density, arms
        self.near = np.minimum(np.maximum(64 * np.spacing(np.abs(arms.anchor)), 1e-100), arms.length / 4)
        self.far = np.maximum(reach, 1e3 * np.abs(arms.anchor))
        self.far = np.where(np.isfinite(arms.length), 2 * arms.length, self.far)
        outer = np.minimum(self.far, arms.length)
        probes = np.stack([self.near, 4 * self.near, outer / 4, outer], axis=1)
        logs, reached = self._at(probes, np.arange(len(arms.row)))
        slopes = (np.diff(logs) / np.diff(reached))[:, ::2]
        self.inward = np.nan_to_num(slopes[:, 0], nan=0, posinf=0, neginf=0).clip(-1e3, 1e3)
        self.outward = np.nan_to_num(slopes[:, 1], nan=-1e3).clip(-1e3, 1e3)

    def _at(self, distance: Array, arm: Index) -> tuple[Array, Array]:
        anchor = self.arms.anchor[arm, None]
        points = anchor + self.arms.direction[arm, None] * distance
        return self.log_density(points, self.arms.row[arm]), np.log(np.abs(points - anchor))

    def __call__(self, s: Array, arm: Index) -> Array:
        logs, reached = self._at(np.exp(s).clip(self.near[arm, None], self.far[arm, None]), arm)
        slope = np.where(s > np.log(self.far[arm, None]), self.outward[arm, None], self.inward[arm, None])
        return logs + slope * (s - reached) + s


def integrate(log_density: LogDensity, arms: Arms, rows: int, accuracy: Accuracy, reach: float) -> Panels:
    """Return panels that resolve the function on the arms. `reach` is how far out it can be evaluated."""
    integrand = _Integrand(log_density, arms, reach)
    top = np.log(arms.length)
    unit = np.where(np.isfinite(top), top, 0.0)
    cuts = np.minimum(unit[:, None] + _CUTS, top[:, None])
    arm, place = np.nonzero(np.diff(cuts) > 0)
    start, width = cuts[arm, place], np.diff(cuts)[arm, place]
    scale, flaw, diverges = np.full(rows, -np.inf), np.full(rows, np.nan), np.zeros(rows, dtype=bool)
    done = []
    for depth in range(accuracy.rounds + 1):
        row = arms.row[arm]
        s = start[:, None] + width[:, None] * (NODES + 1) / 2
        logs = integrand(s, arm)
        _note_flaws(flaw, logs, s, arm, arms, unit)
        logs[~(logs < np.inf)] = -np.inf
        np.maximum.at(scale, row, logs.max(axis=1))
        if depth == 0:
            ends = np.where(np.abs(s - unit[arm, None]) > _EXTREME - 1, logs, -np.inf).max(axis=1)
            diverges[row[ends > np.maximum(scale[row] - 5, -700)]] = True
        errors = _errors(np.exp(logs - scale[row, None]), width)
        shares = np.exp(logs - scale[row, None]) @ WEIGHTS * width / 2
        split = errors > accuracy.relative * np.maximum(shares, accuracy.floor) * np.minimum(width, 1) ** 0.5
        split &= (np.bincount(arm)[arm] <= _MOST_PANELS) & ~diverges[row] & (depth < accuracy.rounds)
        split &= np.isnan(flaw[row])
        done.append((arm[~split], start[~split], width[~split], logs[~split]))
        if not split.any():
            break
        width = np.repeat(width[split] / _PARTS, _PARTS)
        start = np.repeat(start[split], _PARTS) + width * np.tile(np.arange(_PARTS), split.sum())
        arm = np.repeat(arm[split], _PARTS)
    arm, start, width, logs = (np.concatenate(part) for part in zip(*done, strict=True))
    values = np.nan_to_num(np.exp(logs - scale[arms.row[arm], None]))
    error = np.bincount(arms.row[arm], _errors(values, width), rows)
    return Panels(
        arm, start, width, values * width[:, None] / 2, np.where(diverges, np.inf, scale), error, flaw
    )


def _errors(values: Array, width: Array) -> Array:
    return np.abs(values @ TO_SERIES[:, -2:]).sum(axis=1) * width


def _note_flaws(flaw: Array, logs: Array, s: Array, arm: Index, arms: Arms, unit: Array) -> None:
    """Record a NaN at a moderate distance. Right at an edge it is rounding, and far out it is overflow."""
    panel, node = np.nonzero(np.isnan(logs))
    at, distance = arm[panel], s[panel, node]
    moderate = (distance > unit[at] - 9) & (distance < unit[at] + 2.5)
    at, distance = at[moderate], distance[moderate]
    flaw[arms.row[at]] = arms.anchor[at] + arms.direction[at] * np.exp(distance)
