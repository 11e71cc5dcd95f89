"""Tabulated distributions, one for each row of values, with their cumulative functions and inverses."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from symmle.kernels.data import Array
from symmle.model.quadrature import (
    NODES,
    TO_ANTIDERIVATIVE,
    TO_SERIES,
    WEIGHTS,
    Arms,
    Index,
    Panels,
    row_sums,
)

_BLOCK = 8192  # points inverted at a time, so that they stay in the cache
_TO_RUNNING = TO_ANTIDERIVATIVE @ chebyshev.chebvander(NODES, len(NODES)).T


@dataclass(frozen=True)
class Atoms:
    """Single points of a discrete support. Panels stand in for the sum over its far tails."""

    row: Index = field(default_factory=lambda: np.zeros(0, dtype=np.intp))
    point: Array = field(default_factory=lambda: np.zeros(0))
    log_mass: Array = field(default_factory=lambda: np.zeros(0))


class Table:
    """Its pieces are the panels followed by the atoms. NumPy's warnings are the caller's to silence."""

    def __init__(self, arms: Arms, panels: Panels, atoms: Atoms) -> None:
        self.panels, self.rows = panels, len(panels.scale)
        self.discrete = len(atoms.row) > 0
        self.row = np.concatenate([arms.row[panels.arm], atoms.row])
        self.anchor = np.concatenate([arms.anchor[panels.arm], atoms.point])
        self.direction = np.concatenate([arms.direction[panels.arm], np.zeros(len(atoms.row))])
        self.flaw = panels.flaw.copy()
        undefined = np.isnan(atoms.log_mass) | (atoms.log_mass == np.inf)
        self.flaw[atoms.row[undefined][::-1]] = atoms.point[undefined][::-1]
        logs = np.where(undefined, -np.inf, atoms.log_mass)
        scale = panels.scale.copy()
        np.maximum.at(scale, atoms.row, logs)
        shrink = np.nan_to_num(np.exp(panels.scale - scale), nan=1.0)
        spread = (panels.values @ WEIGHTS) * shrink[arms.row[panels.arm]]
        mass = np.concatenate([spread, np.nan_to_num(np.exp(logs - scale[atoms.row]))])
        total = row_sums(self.row, mass, self.rows)
        self.log_mass = np.where(scale == np.inf, np.inf, scale + np.log(total))
        self.error = np.nan_to_num(panels.error * shrink / total)
        """An estimate of the relative error of each row's mass."""
        self.share = np.nan_to_num(mass / total[self.row])

    @property
    def spread(self) -> Array:
        """The share of each row's mass that is in panels."""
        count = len(self.panels.arm)
        return row_sums(self.row[:count], self.share[:count], self.rows)

    @cached_property
    def _order(self) -> Index:
        """The pieces that hold mass, row by row from left to right."""
        start = np.pad(self.panels.start, (0, len(self.row) - len(self.panels.start)))
        order = np.lexsort((self.direction * start, self.direction, self.anchor, self.row))
        return order[self.share[order] > 0]

    def _point(self, panel: Index, t: Array) -> Array:
        s = self.panels.start[panel] + self.panels.width[panel] * (t + 1) / 2
        return self.anchor[panel] + self.direction[panel] * np.exp(s)

    def _normalised(self, panel: Index) -> Array:
        values = self.panels.values[panel]
        return values / (values @ WEIGHTS)[:, None]

    def tails(self, x: Array) -> tuple[Array, Array]:
        """Return the shares of the first row's mass below and above each point, which is no atom."""
        order = self._order[self.row[self._order] == 0]
        share, left = self.share[order], self.anchor[order]
        spread = self.direction[order] != 0
        left[spread] = self._point(order[spread], -self.direction[order[spread]])
        place = (np.searchsorted(np.maximum.accumulate(left), x, side="right") - 1).clip(0)
        piece = order[place]
        below = (x > self.anchor[piece]).astype(float)
        above, inside = 1 - below, spread[place]
        below[inside], above[inside] = self._split(piece[inside], x[inside])
        before, after = np.cumsum(share) - share, np.append(np.cumsum(share[:0:-1])[::-1], 0.0)
        return before[place] + below * share[place], after[place] + above * share[place]

    def _split(self, panel: Index, x: Array) -> tuple[Array, Array]:
        direction = self.direction[panel]
        s = np.log(np.maximum(direction * (x - self.anchor[panel]), 0))
        t = (2 * (s - self.panels.start[panel]) / self.panels.width[panel] - 1).clip(-1, 1)
        series = (self._normalised(panel) @ TO_ANTIDERIVATIVE).T
        inner = chebyshev.chebval(t, series, tensor=False).clip(0, 1)
        return np.where(direction > 0, inner, 1 - inner), np.where(direction > 0, 1 - inner, inner)

    def quantiles(self, share: Array, row: Index) -> Array:
        """Return the points below which lie these shares of the rows' masses."""
        order = self._order
        running = np.cumsum(self.share[order])
        starts = np.searchsorted(self.row[order], np.arange(self.rows + 1))
        first, last = starts[:-1], starts[1:]
        before = np.concatenate([[0.0], running[:-1]])
        target = share + before[first][row]
        place = np.searchsorted(running, target * (1 - 1e-14)).clip(first[row], last[row] - 1)
        piece = order[place]
        points = self.anchor[piece]
        part = ((target - before[place]) / self.share[piece]).clip(0, 1)
        (spread,) = np.nonzero(self.direction[piece])
        for block in np.array_split(spread, len(spread) // _BLOCK + 1):
            points[block] = self._invert(piece[block], part[block])
        return np.round(points) if self.discrete else points

    def _invert(self, panel: Index, part: Array) -> Array:
        """Take Newton steps on each panel's own polynomial, between the two nodes that hold the answer."""
        part = np.where(self.direction[panel] > 0, part, 1 - part)
        values, each = self._normalised(panel), np.arange(len(panel))
        running = values @ _TO_RUNNING
        node = (running[:, 1:-1] < part[:, None]).sum(axis=1)
        low, high = NODES[node], NODES[node + 1]
        along = (part - running[each, node]) / (running[each, node + 1] - running[each, node])
        t = low + (high - low) * np.nan_to_num(along).clip(0, 1)
        antiderivative, series = TO_ANTIDERIVATIVE.T @ values.T, TO_SERIES.T @ values.T
        for _ in range(4):
            excess = chebyshev.chebval(t, antiderivative, tensor=False) - part
            t = (t - np.nan_to_num(excess / chebyshev.chebval(t, series, tensor=False))).clip(low, high)
        return self._point(panel, t)

    def mode(self) -> Array:
        """Return a point of each row near which much of its mass in panels lies, or NaN."""
        height = self.panels.values.max(axis=1) / self.panels.width
        best = np.lexsort((height, self.row[: len(height)]))
        points = np.full(self.rows, np.nan)
        points[self.row[best]] = self._point(best, NODES[self.panels.values[best].argmax(axis=1)])
        return points
