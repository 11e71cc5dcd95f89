"""Starting points, read from the way each parameter meets the data, so that units change nothing.

A parameter that is added to the data, as in y − μ, is a location: it starts where that sum is zero.
One that multiplies them, as in (y − μ)/σ, is a scale: it starts where that product is about 1.
Any other is a pure number.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import sympy as sp

from symmle.kernels.data import Array, Sample
from symmle.likelihood.loglik import LogLikelihood
from symmle.notation.sample import Column, columns_of
from symmle.numeric.box import Box
from symmle.numeric.rowwise import RowKernel
from symmle.numeric.slopes import Slopes
from symmle.numeric.surface import restrictions, stacked

_PURE = 1.1  # a pure number starts near 1 but not on it, where many formulas are 0/0
_SLIGHT = 0.1  # likewise for one that may take either sign, and 0
_SPREADS = np.array([0.4, 0.8, 0.4, 1.5, 0.8, 1.5, 3.0, 8.0])


@dataclass(frozen=True)
class _Role:
    index: int
    rows: RowKernel
    """For each row, the parameter's value that makes a sum zero or a product 1."""

    is_location: bool


class Starts:
    def __init__(self, loglik: LogLikelihood) -> None:
        self.params = loglik.params
        self._roles = tuple(_roles(loglik))

    def guess(self, sample: Sample, low: list[Any], high: list[Any], held: Mapping[int, float]) -> Box:
        """Return the box with these ends, around a first guess."""
        centre = [
            held.get(i, _inside(np.nan, _PURE, *ends)) for i, ends in enumerate(zip(low, high, strict=True))
        ]
        unit: list[Any] = [1.0] * len(centre)
        for role in self._roles:
            index, weights = role.index, role.rows.weights(sample)
            (values,) = role.rows(sample, centre)
            if role.is_location:
                target = _middle(values, weights)
                size = _typical(values - target[..., None], weights)
                size = _usable(size, _usable(np.abs(target), 1.0))
            else:
                size = _usable(1 / _typical(1 / values, weights), 1.0)
                target = np.where(np.isfinite(low[index]) | np.isfinite(high[index]), size, np.nan)
            unit[index] = size
            centre[index] = held.get(index, _inside(target, size, low[index], high[index]))
        return Box(*np.split(stacked([*low, *high, *centre, *unit]), 4, axis=-1))

    def landmarks(self, sample: Sample, point: Array) -> dict[int, Array]:
        """Return, for each location, the sorted values that put it on an observation."""
        at = list(np.moveaxis(point, -1, 0))
        return {r.index: np.sort(r.rows(sample, at)[0], axis=-1) for r in self._roles if r.is_location}

    def scatter(self, sample: Sample, box: Box, count: int) -> Array:
        """Return the guess, then points around it: most of them near, and locations mostly on the data."""
        normal, uniform = _draws(count, len(self.params))
        between = (slice(None), *(None,) * (box.centre.ndim - 1))
        points = box.move(box.centre, normal[between])
        for index, values in self.landmarks(sample, box.centre).items():
            chosen = np.moveaxis(values[..., (uniform[:, index] * values.shape[-1]).astype(int)], -1, 0)
            chosen = chosen + 1e-3 * (points[..., index] - box.centre[..., index])
            usable = (box.low[..., index] < chosen) & (chosen < box.high[..., index])
            usable &= (np.arange(count) % 4 > 0)[between]
            points[..., index] = np.where(usable, chosen, points[..., index])
        return points


@lru_cache(maxsize=32)
def _draws(count: int, width: int) -> tuple[Array, Array]:
    """Return normal steps of mixed sizes, the first of them zero, and stratified uniform numbers."""
    rng = np.random.default_rng(width)
    normal = rng.standard_normal((count, width)) * rng.permutation(np.resize(_SPREADS, count))[:, None]
    normal[0] = 0
    return normal, (rng.permuted(np.tile(np.arange(count), (width, 1)), axis=1).T + 0.5) / count


def _middle(values: Array, weights: Array | None) -> Array:
    if weights is None:
        return np.partition(values, values.shape[-1] // 2, axis=-1)[..., values.shape[-1] // 2]
    values, weights = np.broadcast_arrays(values, weights)
    return np.quantile(values, 0.5, axis=-1, weights=weights, method="inverted_cdf")


def _typical(values: Array, weights: Array | None) -> Array:
    """Return a size that neither a few wild values nor many zeros decide."""
    return (
        np.average(
            np.sqrt(np.abs(values)),
            axis=-1,
            weights=np.broadcast_to(1.0 if weights is None else weights, values.shape),
        )
        ** 2
    )


def _usable(size: Any, otherwise: Any) -> Any:
    return np.where((size > 0) & (size < np.inf), size, otherwise)


def _inside(target: Any, size: Any, low: Any, high: Any) -> Any:
    """Return the target if it lies between the ends, and else a point about `size` inside them."""
    size = np.where(np.isfinite(target), np.maximum(size, np.maximum(low - target, target - high)), size)
    reflected = np.where(
        np.isfinite(low), low + size, np.where(np.isfinite(high), high - size, _SLIGHT * size)
    )
    reflected = np.where(np.isfinite(high - low), low + 0.52 * (high - low), reflected)
    return np.where((low < target) & (target < high), target, reflected)


def outcomes_of(loglik: LogLikelihood) -> set[Column]:
    """Return the columns that hold an observed variable or a limit on it, and not a covariate."""
    covariates = {c.name for law in loglik.model.laws for c in law.covariates}
    return {c for part in loglik.parts for c, source in part.sources.items() if source not in covariates}


def _roles(loglik: LogLikelihood) -> Iterator[_Role]:
    """Yield the locations, then the scales, each from the first place where it meets the data."""
    params = loglik.params
    outcomes = outcomes_of(loglik)
    inner = [node for part in loglik.parts for node in _inner_nodes(part.factor, False)]
    inner += [node for condition in restrictions(loglik) for node in _inner_nodes(condition, False)]
    inner = [node for node in dict.fromkeys(inner) if node.has(*params) and columns_of(node)]
    shapes = _shapes(loglik)
    scales = []
    for index, param in enumerate(params):
        if (value := _location(inner, param, outcomes)) is not None:
            yield _Role(index, RowKernel([value], loglik), True)
        elif param not in shapes and (found := _scale(inner, param)):
            scales.append((-abs(found[0]), index, found[1]))
    for _, index, value in sorted(scales):
        yield _Role(index, RowKernel([value], loglik), False)


def _inner_nodes(expr: sp.Basic, enclosed: bool) -> Iterator[sp.Expr]:
    """Yield the sums, and the products inside a function or a power, innermost first."""
    if isinstance(expr, sp.Integral | sp.Sum):
        return
    for arg in expr.args:
        yield from _inner_nodes(arg, enclosed or not (expr.is_Add or expr.is_Mul or expr.is_Piecewise))
    if expr.is_Relational:
        yield expr.lhs - expr.rhs
    elif expr.is_Add or (expr.is_Mul and enclosed):
        yield expr


def _shapes(loglik: LogLikelihood) -> set[sp.Symbol]:
    """Return the parameters that stand alone in an exponent or a gamma function, and so have no unit."""
    nodes = (n for part in loglik.parts for n in part.factor.atoms(sp.Pow, sp.gamma))
    places = [node.args[-1] for node in nodes]
    return {p for p in loglik.params for place in places if place.has(p) and not columns_of(place)}


def _location(nodes: list[sp.Expr], param: sp.Symbol, outcomes: set[Column]) -> sp.Expr | None:
    for node in nodes:
        if node.is_Add and node.has(param) and node.has(*outcomes):
            rest, own = node.as_independent(param, as_Add=True)
            slope = Slopes()(own, param)
            if slope != 0 and not slope.has(param) and not columns_of(slope) and rest.has(*outcomes):
                return -node.xreplace({param: sp.S.Zero}) / slope
    return None


def _scale(nodes: list[sp.Expr], param: sp.Symbol) -> tuple[sp.Expr, sp.Expr] | None:
    """Return the power in which the parameter multiplies the data, and the value that balances each row."""
    for node in nodes:
        if node.is_Mul and node.has(param):
            rest, own = node.as_independent(param, as_Add=False)
            base, power = own.as_base_exp()
            if base == param and power.is_Number and columns_of(rest):
                return power, sp.Abs(rest, evaluate=False) ** (-1 / power)
    return None
