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

_EXTREME = 1e5
_CUTS = np.array([-_EXTREME, -40, -12, -4, 0, 4, 12, 40, _EXTREME])
_PARTS, _ROUNDS = 4, 24
_MOST_PANELS = 64  # on one arm in one round; more than these chase rounding noise


@dataclass(frozen=True)
class Accuracy:
    """A panel is split while its error exceeds `relative` times the larger of its share and `floor`."""

    relative: float
    floor: float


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
        probes = np.stack([self.near, 2 * self.near, 4 * self.near, outer / 4, outer / 2, outer], axis=1)
        logs, reached = self._at(probes, np.arange(len(arms.row)))
        slopes = np.diff(logs) / np.diff(reached)
        self.inward = np.nan_to_num(slopes[:, 0], nan=0, posinf=0, neginf=0).clip(-1e3, 1e3)
        self.outward = np.nan_to_num(slopes[:, -1], nan=-1e3).clip(-1e3, 1e3)
        bend = np.abs(slopes[:, [0, -1]] - slopes[:, [1, -2]])
        bend[:, 0] += (
            2e-3 * (arms.anchor != 0) * np.abs(self.inward * (1 + self.inward) ** 2)
        )  # a rounded edge
        self.doubt = np.fmin(10 * bend / np.minimum((1 + slopes[:, [0, -1]]) ** 2, 1), 1)

    def _at(self, distance: Array, arm: Index) -> tuple[Array, Array]:
        anchor = self.arms.anchor[arm, None]
        points = anchor + self.arms.direction[arm, None] * distance
        return self.log_density(points, self.arms.row[arm]), np.log(np.abs(points - anchor))

    def uncertainty(self, s: Array, arm: Index) -> Array:
        """Return the relative error of the values: how far from a power law f was when last seen."""
        near, far = s < np.log(self.near[arm, None]), s > np.log(self.far[arm, None])
        return near * self.doubt[arm, :1] + far * self.doubt[arm, 1:]

    def __call__(self, s: Array, arm: Index) -> Array:
        logs, reached = self._at(np.exp(s).clip(self.near[arm, None], self.far[arm, None]), arm)
        slope = np.where(s > np.log(self.far[arm, None]), self.outward[arm, None], self.inward[arm, None])
        return logs + slope * (s - reached) + s


class _Search:
    """What the nodes so far have shown: the highest value on each arm and in each row, and any flaw."""

    def __init__(self, arms: Arms, rows: int) -> None:
        self.arms = arms
        self.unit = np.where(np.isfinite(arms.length), np.log(arms.length), 0.0)
        self.peak, self.summit = np.full(len(arms.row), -np.inf), np.zeros(len(arms.row))
        self.scale, self.flaw = np.full(rows, -np.inf), np.full(rows, np.nan)

    def see(self, logs: Array, s: Array, arm: Index) -> Array:
        """Take note of the values, and return them with each one that is undefined as a density of 0."""
        arms, offset = self.arms, s - self.unit[arm, None]
        if not (logs < np.inf).all():
            # Right at an edge a NaN is rounding, and far out it is overflow.
            panel, node = np.nonzero(np.isnan(logs) & (offset > -9) & (offset < 2.5))
            at = arm[panel]
            self.flaw[arms.row[at]] = arms.anchor[at] + arms.direction[at] * np.exp(s[panel, node])
            logs = np.where(logs < np.inf, logs, -np.inf)
        highest = logs.max(axis=1)
        np.maximum.at(self.peak, arm, highest)
        np.maximum.at(self.scale, arms.row[arm], highest)
        (best,) = np.nonzero(highest == self.peak[arm])
        self.summit[arm[best]] = s[best, logs[best].argmax(axis=1)]
        level = np.maximum(self.scale[arms.row[arm]] - 5, -700)
        for end in (0, -1):
            undecayed = (np.abs(offset[:, end]) > _EXTREME - 1) & (logs[:, end] >= level)
            self.scale[arms.row[arm[undecayed]]] = np.inf
        return logs

    def may_hide_peak(self, logs: Array, s: Array, arm: Index) -> NDArray[np.bool_]:
        """Return which panels hold their arm's highest point, yet are too coarse to show it."""
        summit, peak = self.summit[arm], self.peak[arm]
        coarse = (s[:, -1] - s[:, 0] > 30) | (logs.max(axis=1) < peak - 1)
        matters = peak > self.scale[self.arms.row[arm]] - _EXTREME / 4
        return (s[:, 0] <= summit) & (summit <= s[:, -1]) & coarse & matters


def integrate(log_density: LogDensity, arms: Arms, rows: int, accuracy: Accuracy, reach: float) -> Panels:
    """Return panels that resolve the function on the arms. `reach` is how far out it can be evaluated."""
    integrand, search = _Integrand(log_density, arms, reach), _Search(arms, rows)
    cuts = np.minimum(search.unit[:, None] + _CUTS, np.log(arms.length)[:, None])
    arm, place = np.nonzero(np.diff(cuts) > 0)
    start, width = cuts[arm, place], np.diff(cuts)[arm, place]
    done = []
    for depth in range(_ROUNDS + 1):
        row = arms.row[arm]
        s = start[:, None] + width[:, None] * (NODES + 1) / 2
        logs = search.see(integrand(s, arm), s, arm)
        values = np.exp(logs - search.scale[row, None])
        allowed = accuracy.relative * np.maximum(values @ WEIGHTS * width / 2, accuracy.floor)
        split = _errors(values, width) > allowed * np.sqrt(np.minimum(width, 1))
        split &= np.bincount(arm)[arm] <= _MOST_PANELS
        split |= search.may_hide_peak(logs, s, arm)
        split &= np.isnan(search.flaw[row]) & (depth < _ROUNDS)
        done.append((arm[~split], start[~split], width[~split], logs[~split]))
        if not split.any():
            break
        width = np.repeat(width[split] / _PARTS, _PARTS)
        start = np.repeat(start[split], _PARTS) + width * np.tile(np.arange(_PARTS), split.sum())
        arm = np.repeat(arm[split], _PARTS)
    arm, start, width, logs = (np.concatenate(part) for part in zip(*done, strict=True))
    values = np.fmax(np.exp(logs - search.scale[arms.row[arm], None]), 0)
    guessed = integrand.uncertainty(start[:, None] + width[:, None] * (NODES + 1) / 2, arm)
    error = row_sums(arms.row[arm], _errors(values, width) + (values * guessed) @ WEIGHTS * width, rows)
    return Panels(arm, start, width, values * width[:, None] / 2, search.scale, error, search.flaw)


def row_sums(row: Index, values: Array, rows: int) -> Array:
    return np.bincount(row, values, rows).astype(float)


def _errors(values: Array, width: Array) -> Array:
    return np.abs(values @ TO_SERIES[:, -2:]).sum(axis=1) * width
