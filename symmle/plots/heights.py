"""The log-likelihood over some parameters with the others maximised out, and the range worth showing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.estimation.fit import Fit
from symmle.kernels.data import Array
from symmle.kernels.statistics import Formulas

FALL = 5.0
"""A plot reaches out to where the log-likelihood has fallen this far, and L to under 1% of its peak."""

_WORK = 2e8  # rows times points, which takes a few seconds


class Heights:
    """`heights(*values)` is -inf where the likelihood is zero, and NaN where the rest has no maximum."""

    def __init__(self, fit: Fit, params: Sequence[sp.Symbol]) -> None:
        self.fit, self.params = fit, params
        self.is_profile = len(params) + len(fit.fixed) < len(fit.model.params)
        self.top = float(self._at(fit.maximum.point))

    def __call__(self, *values: Any) -> Array:
        arrays = np.broadcast_arrays(*(np.asarray(v, dtype=float) for v in values))
        if self.is_profile:
            flat = [
                self._profiled(point) for point in zip(*(a.ravel().tolist() for a in arrays), strict=True)
            ]
        else:
            moved = {p: array.ravel() for p, array in zip(self.params, arrays, strict=True)}
            flat = self._at({**self.fit.maximum.point, **moved})
        return np.reshape(flat, arrays[0].shape)

    def affordable(self, points: int, profiled: int) -> int:
        """Return how many of the points wanted can be computed in a few seconds."""
        rows = sum(r.length for r in self.fit.sample.groups.values()) if self.fit.likelihood.remainder else 1
        return min(profiled, int(_WORK / 20 / rows)) if self.is_profile else min(points, int(_WORK / rows))

    def _at(self, point: Mapping[sp.Symbol, Any]) -> Any:
        return self.fit.route.maximiser.loglik(self.fit.sample, point)

    def _profiled(self, values: Sequence[float]) -> float:
        held = dict(zip(self.params, values, strict=True))
        try:
            return float(self._at(self.fit.estimator.refit(self.fit, held).maximum.point))
        except SymmleError:
            return -np.inf if self._at({**self.fit.maximum.point, **held}) == -np.inf else np.nan


def allowed_values(fit: Fit, param: sp.Symbol) -> tuple[float, float, Array]:
    """Return the ends of a parameter's range, and its choices if they are listed."""
    allowed = fit.model.ranges[param]
    span = allowed.whole() if allowed.integer else allowed
    low, high, *choices = map(float, Formulas([span.low, span.high, *allowed.choices])(fit.sample))
    return low, high, np.array(choices)


def window(fit: Fit, param: sp.Symbol) -> tuple[float, float]:
    """Return a range that holds every likely value, and a margin that shows where the likelihood ends."""
    heights, whole = Heights(fit, [param]), fit.model.ranges[param].integer
    low, high, _ = allowed_values(fit, param)
    estimate = fit.maximum.point[param]

    def is_likely(value: float) -> bool:
        return low <= value <= high and bool(heights(round(value) if whole else value) > heights.top - FALL)

    best = [estimate, *fit.maximum.intervals.get(param, ())]
    likely = list(best)
    if not heights.is_profile:  # other peaks lie among the data
        places = _places(fit)
        likely += places[heights(places.round() if whole else places) > heights.top - FALL].tolist()
    unit = max(fit.se[param.name] or abs(estimate) / 8 or 1.0, whole)
    left = min(likely) - _reach(lambda step: is_likely(min(likely) - step), unit)
    right = max(likely) + _reach(lambda step: is_likely(max(likely) + step), unit)
    width = right - left or unit
    ends = []
    for end, limit, outward in (left, low, -1), (right, high, 1):
        is_edge = min(abs(end - value) for value in best) < 1e-3 * width
        moved = end + outward * (width * (0.25 if is_edge else 0.05) + 2 * whole)
        is_near = outward * (limit - moved) < (0.4 if is_edge else 0.1) * width
        ends.append(limit if is_near else moved)
    return ends[0], ends[1]


def _places(fit: Fit) -> Array:
    columns = [column for rows in fit.sample.groups.values() for column in rows.columns.values()]
    return np.quantile(columns[0], np.linspace(0, 1, 41), method="nearest")


def _reach(is_likely: Callable[[float], bool], unit: float) -> float:
    """Return about how far one can step and stay likely; a few units if the likelihood levels off."""
    near, far = 0.0, 4 * unit
    while is_likely(far):
        near, far = far, 2 * far
        if far > 100 * unit:
            return 10 * unit
    while far - near > 0.05 * far and far > 1e-9 * unit:
        middle = (near + far) / 2 if near else far / 4
        near, far = (middle, far) if is_likely(middle) else (near, middle)
    return far if near else 0.0
