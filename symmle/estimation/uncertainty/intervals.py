"""Confidence intervals for a fit: by the method asked for where that is valid, else by one that is."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import sympy as sp
from scipy import special

from symmle.estimation.fit import Fit
from symmle.estimation.uncertainty.bootstrap import percentile_interval, replicates
from symmle.estimation.uncertainty.extremes import Pivot, pivot_of
from symmle.estimation.uncertainty.interval import Interval, Request
from symmle.estimation.uncertainty.peaks import likely_stretches
from symmle.estimation.uncertainty.profile import Profiles
from symmle.estimation.uncertainty.rows import parts_of
from symmle.estimation.uncertainty.spread import over_interval, over_region
from symmle.estimation.uncertainty.target import Target
from symmle.estimation.uncertainty.theory import Reference, Theory
from symmle.kernels.data import Array
from symmle.kernels.subsets import row_count
from symmle.notation.prose import Line, chain, listed, say

_MOST_WORK = 10**7  # rows times the square of the number of parameters
_BEND = 0.05  # the share by which the slopes on the two sides of the estimates may differ
_CUT_OFFS = {
    "extremes": "the cut-off is from the distribution of the extreme observations, not χ²",
    "certain": "the interval is from the chance of these data, which are the most extreme possible",
    "bound": "χ² does not apply, and the interval errs on the wide side",
}


class Intervals:
    """Keeps the ridges and the resamples of one fit, which its intervals share."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.profiles = fit, Profiles(fit)
        self.theory = Theory(self.profiles)
        self._replicates: dict[tuple[int, int], Array] = {}

    @cached_property
    def pivot(self) -> Pivot | None:
        return pivot_of(self.theory)

    def usual_method(self) -> str:
        """Return the method for a printed table, which should not take long."""
        sample = self.profiles.terrain.sample
        is_remote = any(rows.partitions for rows in sample.groups.values())
        is_slow = is_remote or row_count(sample) * len(self.theory.free) ** 2 > _MOST_WORK
        return "wald" if is_slow and self.theory.is_regular(self.theory.free) else "profile"

    def of(self, target: Target, request: Request) -> Interval:
        params = self.theory.ordered(target.params & self.theory.free)
        estimate = float(target.function(self.profiles.peak))
        blank = Interval(math.nan, math.nan, estimate, self._se(target, params), request.level, "none")
        if not math.isfinite(estimate):
            return _remarked(blank, "at the estimates, {}", target.absence or "there is no finite value")
        if not params:
            return replace(blank, low=estimate, high=estimate, method="exact")
        if request.method == "wald" and blank.se is not None and self.theory.is_regular(params):
            margin = float(special.ndtri((1 + request.level) / 2)) * blank.se
            found = replace(blank, low=estimate - margin, high=estimate + margin, method="wald")
        elif request.method == "bootstrap" and self.theory.allows_bootstrap(params):
            found = percentile_interval(target.function(self._resampled(request)), blank)
        else:
            found = self._by_likelihood(target, params, blank)
            if request.method != "profile" and found.method != "none":
                name = "Wald's method" if request.method == "wald" else "the bootstrap"
                found = _remarked(found, f"{name} is not valid, and was not used")
        if self.fit.estimator.prior is not None and found.method in ("profile", "wald"):
            return _remarked(found, "the prior is included, so the interval approximates a credible one")
        return found

    @np.errstate(all="ignore")
    def _se(self, target: Target, params: list[sp.Symbol]) -> float | None:
        """Return the standard error by the delta method, unless the function has a jump or a corner here."""
        if target.label in params:
            return self.fit.se[params[0].name]
        if not params or not self.theory.is_regular(params):
            return None
        peak, indices = self.profiles.peak, [self.profiles.params.index(p) for p in params]
        room = [min(abs(end - self.fit.maximum.point[p]) for end in self.profiles.limits(p)) for p in params]
        sizes = 1e-4 * np.minimum([self.profiles.step(p) for p in params], room)
        sizes = np.maximum(sizes, 64 * np.spacing(np.abs(peak[indices])))
        nudges = np.eye(len(peak))[indices] * sizes[:, None]
        above, below = peak + nudges, peak - nudges
        ahead, behind = (
            target.function(above) - target.function(peak),
            target.function(peak) - target.function(below),
        )
        if np.abs(ahead - behind).max() > _BEND * np.abs(ahead + behind).max():
            return None
        slope = (ahead + behind) / (above - below).sum(axis=1)
        variance = slope @ self.fit.covariance[np.ix_(indices, indices)] @ slope
        return math.sqrt(variance) if 0 < variance < math.inf else None

    def _resampled(self, request: Request) -> Array:
        """Return the estimates on each resample, one point in each row."""
        fit, key = self.fit, (request.reps, request.seed)
        if key not in self._replicates:
            fit.require_rows("the bootstrap")
            pools = [[part.size.name for part in parts_of(fit, law)] for law in range(len(fit.model.laws))]
            batch = partial(fit.route.maximiser.batch, fixed=fit.fixed) if fit.fixed else fit.route.batch
            self._replicates[key] = replicates(batch, fit.sample, pools, request)
        return self._replicates[key]

    def _by_likelihood(self, target: Target, params: list[sp.Symbol], blank: Interval) -> Interval:
        if self.pivot is None and (obstacle := self.theory.obstacle(params)):
            return _remarked(blank, "no valid interval is known: {}", obstacle)
        if len(params) > 1:
            return self._of_several(target, params, blank)
        (param,) = params
        found = self._of_parameter(param, blank)
        if target.label == param:
            return self._with_reach(param, found)
        low, high = over_interval(self.profiles, target, param, (found.low, found.high))
        return replace(found, low=low, high=high)

    def _of_parameter(self, param: sp.Symbol, blank: Interval) -> Interval:
        if self.pivot is not None:
            low, high = self.pivot.ends(blank.level)
            found = replace(blank, low=low, high=high, method="exact")
            return _remarked(found, "the interval is from the distribution of the extreme observations")
        reference = self.theory.reference([param])
        stretches = likely_stretches(self.profiles, param, reference.drop(blank.level))
        found = _calibrated(blank, (stretches[0][0], max(high for _, high in stretches)), reference)
        parts = listed([chain(low, "<=", param, "<=", high) for low, high in stretches])
        return (
            _remarked(found, "the interval spans separate likely stretches: {}", parts)
            if stretches[1:]
            else found
        )

    def _of_several(self, target: Target, params: list[sp.Symbol], blank: Interval) -> Interval:
        if self.profiles.terrain.whole.any():
            return _remarked(blank, "no interval is found, since the model has an integer parameter")
        reference, free = self.theory.reference(params), self.theory.ordered(self.theory.free)
        if ends := over_region(self.profiles, target, free, reference.drop(blank.level)):
            return _calibrated(blank, ends, reference)
        return _remarked(blank, "the profile could not be followed: make it a parameter of the density")

    def _with_reach(self, param: sp.Symbol, found: Interval) -> Interval:
        """Say if an interval stops only because the parameter's range does."""
        reached = any(end == limit for end, limit in zip(found, self.profiles.space(param), strict=True))
        if reached and not self.fit.model.ranges[param].choices:
            return _remarked(found, "the interval runs to an end of the range")
        return found


def _calibrated(blank: Interval, ends: tuple[float, float], reference: Reference) -> Interval:
    found = replace(
        blank, low=ends[0], high=ends[1], method="exact" if reference.kind == "certain" else "profile"
    )
    return _remarked(found, _CUT_OFFS[reference.kind]) if reference.kind in _CUT_OFFS else found


def _remarked(interval: Interval, template: str, *pieces: str | Line) -> Interval:
    return replace(interval, remarks=(*interval.remarks, say(template, *pieces)))
