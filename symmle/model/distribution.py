"""A law with values for its names, with the methods of a frozen SciPy distribution."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.model.model import Law
from symmle.model.sampling import draw_variables, require_density
from symmle.model.substitution import greater
from symmle.model.table import Table
from symmle.model.tabulator import FINE, ROUGH, Tabulator


class Distribution:
    """`values` holds one number for each parameter, symbolic constant and covariate of the law.

    With several variables, `pdf` takes one argument for each, `rvs` gives them along its last axis, and
    `cdf`, `ppf`, `mean` and the like describe the first.
    """

    def __init__(self, law: Law, values: Mapping[sp.Symbol, float]) -> None:
        self.law, self.values = law, {name: float(value) for name, value in values.items()}
        self._tabulator = Tabulator(law)
        self._arguments = self._tabulator.arguments(self.values)
        self._accuracy = FINE if len(law.variables) == 1 else replace(ROUGH, relative=1e-6)

    @cached_property
    def _table(self) -> Table:
        table = self._tabulator.table(self._arguments, self._accuracy)
        require_density(table, self._tabulator, self._arguments)
        return table

    def logpdf(self, *point: ArrayLike) -> Any:
        if len(point) != len(self.law.variables):
            raise SymmleError(f"give one value for each of {', '.join(map(str, self.law.variables))}.")
        columns = np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in point))
        given = {var: column.ravel() for var, column in zip(self.law.variables, columns, strict=True)}
        last = self._tabulator
        while last.inner:
            last = last.inner
        with np.errstate(all="ignore"):
            logs = last.log_density(given[last.var], last.arguments(self.values | given))
        for column in given.values():
            impossible = np.isinf(column) | (self.law.discrete & (column != np.floor(column)))
            logs = np.where(np.isnan(column), np.nan, np.where(impossible, -np.inf, logs))
        return (logs.reshape(columns[0].shape) - (0.0 if self.law.proper else self._table.log_mass[0]))[()]

    def pdf(self, *point: ArrayLike) -> Any:
        return np.exp(self.logpdf(*point))

    pmf, logpmf = pdf, logpdf

    def cdf(self, x: ArrayLike) -> Any:
        return self._tails(x)[0]

    def sf(self, x: ArrayLike) -> Any:
        return self._tails(x)[1]

    def _tails(self, x: ArrayLike) -> tuple[Array, Array]:
        points = np.asarray(x, dtype=float).ravel()
        if self.law.discrete:
            points = np.floor(points) + 0.5
        with np.errstate(all="ignore"):
            below, above = self._table.tails(points)
        low, high = self.support()
        outside = [np.isnan(points), points <= low, points >= high]
        below, above = np.select(outside, [np.nan, 0, 1], below), np.select(outside, [np.nan, 1, 0], above)
        return below.clip(0, 1).reshape(np.shape(x))[()], above.clip(0, 1).reshape(np.shape(x))[()]

    def ppf(self, q: ArrayLike) -> Any:
        shares = np.asarray(q, dtype=float).ravel()
        with np.errstate(all="ignore"):
            points = self._table.quantiles(np.nan_to_num(shares), np.zeros(len(shares), dtype=np.intp))
        low, high = self.support()
        inside = [shares == 0, shares == 1, (shares > 0) & (shares < 1)]
        return np.select(inside, [low, high, points.clip(low, high)], np.nan).reshape(np.shape(q))[()]

    def median(self) -> float:
        return float(self.ppf(0.5))

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Any:
        shape = () if size is None else size if isinstance(size, tuple) else (size,)
        rng = np.random.default_rng(random_state)
        if len(self.law.variables) == 1:
            return self.ppf(rng.random(shape))
        return np.stack(list(draw_variables(self._tabulator, self.values, shape, rng).values()), axis=-1)

    def support(self) -> tuple[float, float]:
        return self._ends

    @cached_property
    def _ends(self) -> tuple[float, float]:
        with np.errstate(all="ignore"):
            edges = self._tabulator.edges(self._arguments)[0]
        if self.law.discrete:
            low, high = self._tabulator.integer_ends(edges[None], self._arguments)
            return float(low[0]), float(high[0])
        finite = edges[np.isfinite(edges)]
        marks = edges.clip(finite[0] - 1 - abs(finite[0]), finite[-1] + 1 + abs(finite[-1]))
        inside = self._tabulator.inside((marks[:-1] + marks[1:]) / 2, self._arguments) & (
            marks[:-1] < marks[1:]
        )
        (cells,) = np.nonzero(inside if inside.any() else ~inside)
        return float(edges[cells[0]]), float(edges[cells[-1] + 1])

    def expect(self, expr: sp.Expr) -> float:
        """Return the mean of an expression in the law's names: infinite or NaN where it does not exist."""
        return self._expect(expr, self.values)

    def _expect(self, expr: sp.Expr, values: Mapping[sp.Symbol, float]) -> float:
        sign = sp.Dummy("sign")
        weighted = replace(
            self.law,
            density=self.law.density * sp.Abs(expr, evaluate=False),
            support=(*self.law.support, greater(sign * expr, sp.S.Zero)),
        )
        tabulator = Tabulator(weighted)
        table = tabulator.table(tabulator.arguments({**values, sign: (1.0, -1.0)}), self._accuracy)
        with np.errstate(all="ignore"):
            gains, losses = np.exp(table.log_mass - self._table.log_mass[0])
            return float(gains - losses)

    def mean(self) -> float:
        centre = sp.Dummy("centre")
        return self.median() + self._expect(self.law.var - centre, self.values | {centre: self.median()})

    def var(self) -> float:
        centre, mean = sp.Dummy("centre"), self.mean()
        if not np.isfinite(mean):
            return abs(mean)
        return self._expect((self.law.var - centre) ** 2, self.values | {centre: mean})

    def std(self) -> float:
        return float(np.sqrt(self.var()))
