"""A law, compiled so that it can be summed or integrated for many values of its names at once."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.kernels.kernel import Kernel
from symmle.model.model import Law
from symmle.model.quadrature import Accuracy, Index, LogDensity, arms_between, integrate
from symmle.model.spans import enclosing_span
from symmle.model.support import landmarks
from symmle.model.table import Atoms, Table

FINE = Accuracy(relative=1e-10, floor=1e-9)
ROUGH = Accuracy(relative=1e-4, floor=1.0)

Values = Mapping[sp.Symbol, ArrayLike]
"""One number, or one for each row."""

_REACH, _DISCRETE_REACH = 1e100, 1e11  # further out, differences of log-gammas are mere rounding
_WINDOWS = (48, 48, 384, 3072, 24576)  # integers summed on each side of the mode
_WHOLE = 1000  # a support of up to so many integers is summed at once
_AT_ENDS = 48
_MOST_ATOMS = 2**19
_MOST_LANDMARKS = 24
_INNER_ROWS = 512


class Tabulator:
    """Tabulates one variable of a law, given those before it, with those after it integrated out."""

    def __init__(self, law: Law, position: int = 0) -> None:
        self.var, self.discrete = law.variables[position], law.discrete
        later = law.variables[position + 1 :]
        self.inner = Tabulator(law, position + 1) if later else None
        used = law.density.free_symbols.union(*(c.free_symbols for c in law.support))
        self.names = tuple(sorted(used - {self.var, *later}, key=str))
        conditions = [c for c in law.support if not c.has(*later)]
        span = enclosing_span(conditions, self.var)
        parts = sp.Tuple(*law.support, law.density, *(self.inner.meetings() if self.inner else ()))
        self.support_marks = landmarks(sp.Tuple(*law.support), self.var)
        marks = [mark for mark in landmarks(parts, self.var) if not mark.has(*later)] or [sp.S.Zero]
        marks = marks[:_MOST_LANDMARKS]
        self._marks = Kernel([span.low, span.high, *marks], self.names)
        height = [] if later else [sp.log(law.density, evaluate=False)]
        self._conditions = len(conditions)
        self._kernel = Kernel([*conditions, *height], (self.var, *self.names))

    def meetings(self) -> list[sp.Expr]:
        """Return expressions that are zero where two edges of this variable's support cross."""
        return [a - b for a, b in combinations(self.support_marks, 2)]

    def arguments(self, values: Values) -> Array:
        """Return the values as a matrix with one line for each name and one column for each row."""
        if missing := [name.name for name in self.names if name not in values]:
            raise SymmleError(f"the distribution needs a value for {', '.join(missing)}.")
        rows = max((np.size(value) for value in values.values()), default=1)
        matrix = np.empty((len(self.names), rows))
        for line, name in zip(matrix, self.names, strict=True):
            line[:] = values[name]
        return matrix

    def log_density(self, x: Array, arguments: Array, accuracy: Accuracy = FINE) -> Array:
        """Return -inf outside the support, and NaN where the expression is negative or undefined."""
        results = self._kernel(x, *arguments)
        logs = self._marginal(self.inner, x, arguments, accuracy) if self.inner else results[-1]
        for holds in results[: self._conditions]:
            logs = np.where(holds == 1, logs, -np.inf)
        return logs + np.zeros(np.shape(x))

    def inside(self, x: Array, arguments: Array) -> NDArray[np.bool_]:
        """Return which points meet the conditions on this variable."""
        inside = np.ones(np.shape(x), dtype=bool)
        for holds in self._kernel(x, *arguments)[: self._conditions]:
            inside &= holds == 1
        return inside

    def _marginal(self, inner: Tabulator, x: Array, arguments: Array, accuracy: Accuracy) -> Array:
        given = dict(zip((self.var, *self.names), np.broadcast_arrays(x, *arguments), strict=True))
        matrix = inner.arguments({name: value.ravel() for name, value in given.items()})
        logs = np.empty(matrix.shape[1])
        for first in range(0, len(logs), _INNER_ROWS):
            table = inner.table(matrix[:, first : first + _INNER_ROWS], accuracy)
            sound = np.isnan(table.flaw) & (table.log_mass < np.inf)
            logs[first : first + _INNER_ROWS] = np.where(sound, table.log_mass, np.nan)
        return logs.reshape(given[self.var].shape)

    def edges(self, arguments: Array, low: ArrayLike = -np.inf, high: ArrayLike = np.inf) -> Array:
        """Return each row's ends with its landmarks between them, in increasing order."""
        marks = np.column_stack([np.broadcast_to(m, arguments.shape[1]) for m in self._marks(*arguments)])
        marks[:, 0] = np.maximum(marks[:, 0], low)
        marks[:, 1] = np.maximum(np.minimum(marks[:, 1], high), marks[:, 0])
        marks[:, 2:] = np.where(np.isfinite(marks[:, 2:]), marks[:, 2:], 0.0)
        return np.sort(np.nan_to_num(marks.clip(marks[:, :1], marks[:, 1:2]), posinf=np.inf, neginf=-np.inf))

    def integer_ends(self, edges: Array, arguments: Array) -> tuple[Array, Array]:
        """Return the first and the last integer of each row's support."""
        ends = np.stack([np.ceil(edges[:, 0]), np.floor(edges[:, -1])])
        excluded = ~self.inside(ends, arguments)
        return ends[0] + excluded[0], ends[1] - excluded[1]

    def table(
        self, arguments: Array, accuracy: Accuracy, low: ArrayLike = -np.inf, high: ArrayLike = np.inf
    ) -> Table:
        """Tabulate the part of the support between `low` and `high`, for each column of `arguments`."""

        def log_density(x: Array, row: Index) -> Array:
            return self.log_density(x, arguments[:, row, None], accuracy)

        with np.errstate(all="ignore"):
            edges = self.edges(arguments, low, high)
            if self.discrete:
                return _summed(log_density, *self.integer_ends(edges, arguments), accuracy)
            left, right = edges[:, :-1], edges[:, 1:]
            wide = right - left > 4 * np.spacing(np.minimum(np.abs(left), np.abs(right)))
            arms = arms_between(np.nonzero(wide)[0], left[wide], right[wide])
            return Table(arms, integrate(log_density, arms, len(edges), accuracy, _REACH), Atoms())


def _summed(log_density: LogDensity, low: Array, high: Array, accuracy: Accuracy) -> Table:
    """Sum over a window that moves to the mode and widens until little is left to the tails' integrals."""
    centre = np.clip(0.0, low, high)
    short = np.max(high - low) <= _WHOLE
    for width in (_WHOLE,) if short else _WINDOWS:
        table = _window(log_density, low, high, centre, width, accuracy)
        left_out = np.where(np.isnan(table.flaw) & np.isfinite(table.log_mass), table.spread, 0.0)
        if left_out.max() < accuracy.relative or 16 * width * len(low) > _MOST_ATOMS:
            break
        centre = np.where(left_out > 0.5, np.round(table.mode()), centre).clip(low, high)
    table.error[np.abs(centre) > _DISCRETE_REACH / 1000] = np.inf
    return table


def _window(
    log_density: LogDensity, low: Array, high: Array, centre: Array, width: int, accuracy: Accuracy
) -> Table:
    """Sum around the centre and next to each finite end, and integrate over the gaps between."""
    first, last = np.maximum(low, centre - width), np.minimum(high, centre + width)
    head, foot = np.minimum(low + _AT_ENDS, first) - 1, np.maximum(high - _AT_ENDS, last) + 1
    runs = [_run(log_density, *ends) for ends in ((low, head), (first, last), (foot, high))]
    atoms = Atoms(*(np.concatenate(part) for part in zip(*runs, strict=True)))
    left, right = np.concatenate([head, last]) + 0.5, np.concatenate([first, foot]) - 0.5
    gap = right > left
    arms = arms_between(np.tile(np.arange(len(low)), 2)[gap], left[gap], right[gap])

    def between_integers(x: Array, row: Index) -> Array:
        return np.fmax(log_density(x, row), -np.inf)

    rough = Accuracy(max(accuracy.relative, 1e-8), floor=1.0)
    return Table(arms, integrate(between_integers, arms, len(low), rough, _DISCRETE_REACH), atoms)


def _run(log_density: LogDensity, first: Array, last: Array) -> tuple[Index, Array, Array]:
    """Return the rows, the integers from `first` to `last` in each, and the log-density there."""
    lengths = np.where(np.isfinite(first), last - first + 1, 0)
    points = first[:, None] + np.arange(np.nan_to_num(lengths).max().clip(0, 2 * _WINDOWS[-1] + 1))
    kept = (points <= last[:, None]) & np.isfinite(points)
    logs = log_density(points, np.arange(len(first))) if points.size else points
    return np.nonzero(kept)[0], points[kept], logs[kept]
