"""Newton's method with no line search, which is all that a well-behaved peak needs.

Every number is a float for one sample, or an array with one entry for each sample of a batch. The small
linear systems are solved in plain Python, which is far quicker than a call to LAPACK in either case.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, NamedTuple

from symmle.numeric.elementwise import nearly_all, where


class Frame(NamedTuple):
    """For each free parameter: its index, its ends, and 1/unit if it has no end, else 0."""

    free: Sequence[int]
    low: Sequence[Any]
    high: Sequence[Any]
    slack: Sequence[Any]

    def stretch(self, point: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """Return the rates and the bends of `Box.stretch`."""
        rates, bends = [], []
        for index, low, high, slack in zip(*self, strict=True):
            down, up = 1 / (point[index] - low), 1 / (high - point[index])
            rates.append(1 / (down + up + slack))
            bends.append(rates[-1] * (down - up))
        return rates, bends

    def move(
        self, point: Sequence[Any], rates: list[Any], bends: list[Any], steps: Sequence[Any]
    ) -> list[Any]:
        """Take steps shorter than 2. The rational function agrees with `Box.move` to second order."""
        moved = list(point)
        for index, rate, bend, step in zip(self.free, rates, bends, steps, strict=True):
            moved[index] = point[index] + rate * step / (1 - 0.5 * bend * step)
        return moved


class Root(NamedTuple):
    point: list[Any]
    found: Any
    """The steps shrank quadratically, and the curvature is that of a peak."""

    factor: list[list[Any]]
    """The information in steps, as L·D·Lᵀ with D on the diagonal."""

    def variances(self) -> list[Any]:
        """Return the squared standard errors, in steps."""
        count = len(self.factor)
        return [_solve(self.factor, [float(i == j) for j in range(count)])[i] for i in range(count)]

    def curvatures(self) -> list[Any]:
        """Return the diagonal of the information."""
        factor = self.factor
        return [row[-1] + sum(x * x * factor[k][k] for k, x in enumerate(row[:-1])) for row in factor]


def newton(slopes: Callable[..., Any], frame: Frame, point: list[Any], accuracy: float, rounds: int) -> Root:
    """`slopes(*point)` gives the score, then the Hessian's lower triangle. `accuracy` is in steps."""
    previous, count = inf, len(point)
    for _ in range(rounds):
        values = slopes(*point)
        rates, bends = frame.stretch(point)
        score, factor = [], []
        for i, rate, bend in zip(frame.free, rates, bends, strict=True):
            first = count + i * (i + 1) // 2
            score.append(values[i] * rate)
            row = [
                -values[first + j] * rate * other
                for j, other in zip(frame.free[: len(score)], rates, strict=False)
            ]
            row[-1] = row[-1] - score[-1] * bend
            factor.append(row)
        definite = _factorise(factor)
        steps = _solve(factor, score)
        size = sum(step * step for step in steps) ** 0.5
        share = (1 + 2 * size * size) ** -0.5  # no step more than doubles a positive parameter
        point = frame.move(point, rates, bends, [share * step for step in steps])
        found = definite & (size * size < accuracy) & ((size < 0.02 * previous) | (size < 1e3 * accuracy))
        if nearly_all(found | (size != size)):
            break
        previous = size
    return Root(point, found, factor)


def _factorise(matrix: list[list[Any]]) -> Any:
    """Overwrite a lower triangle with its factors. Say if it is positive definite, and if not, make it so."""
    definite = True
    for i, row in enumerate(matrix):
        diagonal = row[i]
        for j in range(i):
            above = matrix[j]
            for k in range(j):
                row[j] = row[j] - row[k] * above[k] * matrix[k][k]
            row[j] = row[j] / above[j]
            row[i] = row[i] - row[j] * row[j] * above[j]
        positive = row[i] > 0
        row[i] = where(positive, row[i], abs(diagonal) - row[i])
        definite = definite & positive
    return definite


def _solve(factor: list[list[Any]], right: list[Any]) -> list[Any]:
    x = list(right)
    for i, row in enumerate(factor):
        for k in range(i):
            x[i] = x[i] - row[k] * x[k]
    for i in reversed(range(len(x))):
        x[i] = x[i] / factor[i][i]
        for k in range(i + 1, len(x)):
            x[i] = x[i] - factor[k][i] * x[k]
    return x
