"""Exact tests of a support's one parameter, from the distribution of the extreme observations."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from symmle.estimation.fit import Fit
from symmle.estimation.uncertainty.crossing import crossing
from symmle.estimation.uncertainty.profile import Profiles
from symmle.estimation.uncertainty.rows import observed_sizes
from symmle.estimation.uncertainty.theory import Theory
from symmle.kernels.statistics import Formulas
from symmle.model.distribution import Distribution
from symmle.notation.sample import Largest, Smallest

Chance = Callable[[float], float]
"""From a value of the parameter to the logarithm of its p-value."""


@dataclass(frozen=True)
class Pivot:
    profiles: Profiles
    param: sp.Symbol
    anchor: float
    """A value that is not rejected."""

    chance: Chance

    def log_pvalue(self, value: float) -> float:
        """Return -inf for a value under which the data are impossible."""
        feasible = value == self.anchor or self.profiles.drop(self.param, value) != math.inf
        return self.chance(value) if feasible else -math.inf

    def ends(self, level: float) -> tuple[float, float]:
        def excess(value: float) -> float:
            return math.log1p(-level) - self.log_pvalue(value)

        profiles, param = self.profiles, self.param
        step, whole = profiles.step(param), profiles.fit.model.ranges[param].integer
        low, high = (crossing(excess, self.anchor, end, step, whole) for end in profiles.limits(param))
        estimate = profiles.fit.maximum.point[param]
        return min(low, estimate), max(high, estimate)


def pivot_of(theory: Theory) -> Pivot | None:
    """Return the exact test, if the only parameter moves an end of the support of plain rows."""
    fit, profiles = theory.fit, theory.profiles
    plain = all(len(law.columns) == 1 and law.proper for law in fit.model.laws)
    censored = any(role != "observed" for _, role in fit.route.parts)
    if len(theory.free) != 1 or not theory.moving("cliff", "steep") or censored or not plain:
        return None
    (param,) = theory.free
    estimate = fit.maximum.point[param]
    if fit.model.ranges[param].choices:
        return None
    if param in fit.maximum.intervals:
        if len(fit.model.laws) > 1 or fit.model.law.discrete:
            return None
        chance = _balance(fit, param)
        return Pivot(profiles, param, estimate, chance) if chance(estimate) > math.log(0.5) else None
    by_data = set(profiles.limits(param)) - set(profiles.space(param))
    nearest = min(by_data, key=lambda end: abs(end - estimate), default=None)
    anchor = estimate if fit.status == "boundary" else nearest
    return None if anchor is None else Pivot(profiles, param, anchor, _containment(fit, param, anchor))


def _distributions(fit: Fit, param: sp.Symbol, value: float) -> list[Distribution]:
    values = {**fit.sample.constants, **fit.maximum.point, param: value}
    return [Distribution(law, values) for law in fit.model.laws]


def _containment(fit: Fit, param: sp.Symbol, anchor: float) -> Chance:
    """Return the chance that every observation falls within the tightest support that holds the data.

    For a uniform on (0, θ) it is (y₍ₙ₎/θ)ⁿ, the cdf of the maximum.
    """
    supports, sizes = [each.support() for each in _distributions(fit, param, anchor)], observed_sizes(fit)

    def chance(value: float) -> float:
        total = 0.0
        for index, (each, (low, high)) in enumerate(
            zip(_distributions(fit, param, value), supports, strict=True)
        ):
            outside = float(each.cdf(low - each.law.discrete) + each.sf(high))
            total += sizes[index] * math.log1p(-outside) if outside < 1 else -math.inf
        return total

    return chance


def _balance(fit: Fit, param: sp.Symbol) -> Chance:
    """Return the two-sided test of how the mass beyond the data divides between the two tails.

    The share below the minimum is uniform on (0, 1), whatever the range of the data.
    """
    var = fit.model.law.var
    smallest, largest = Formulas([Smallest(var), Largest(var)])(fit.sample)

    def chance(value: float) -> float:
        (each,) = _distributions(fit, param, value)
        tails = float(each.cdf(smallest)), float(each.sf(largest))
        return math.log(2 * min(tails) / sum(tails)) if min(tails) > 0 else -math.inf

    return chance
