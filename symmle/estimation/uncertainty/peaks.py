"""Likely values that lie apart from the estimate: around a second peak, or past the seam of an angle."""

from __future__ import annotations

import math

import numpy as np
import sympy as sp

from symmle.estimation.uncertainty.profile import Profiles
from symmle.kernels.data import Array
from symmle.kernels.subsets import thinned
from symmle.numeric.surface import Surface
from symmle.numeric.terrain import is_large

_STARTS, _ROUNDS = 32, 30
_SAME = 1e-6  # in the log-likelihood


@np.errstate(all="ignore")
def likely_stretches(profiles: Profiles, param: sp.Symbol, drop: float) -> list[tuple[float, float]]:
    """Return, in order, the stretches on which the profile is found to fall by no more than `drop`."""
    found, index = [profiles.ends(param, drop)], profiles.params.index(param)
    if profiles.fit.route.maximiser.concave or profiles.terrain.whole.any():
        return found
    points = np.vstack([_other_peaks(profiles), _at_limits(profiles, param)])
    for point in points[np.abs(profiles.drop_at(points)) < drop] if len(points) else ():
        if not any(low <= point[index] <= high for low, high in found):
            found.append(profiles.ends(param, drop, around=point))
    return sorted(found)


def _at_limits(profiles: Profiles, param: sp.Symbol) -> Array:
    """Return the ridge so far, moved to each finite end of the parameter's range."""
    ridge, here = profiles.ridge(param), np.array([p == param for p in profiles.params])
    return np.vstack(
        [ridge[:0], *(np.where(here, e, ridge) for e in profiles.limits(param) if math.isfinite(e))]
    )


def _other_peaks(profiles: Profiles) -> Array:
    """Return the peaks of a single parameter that give distinct distributions.

    Among several parameters, a further peak mostly relabels the same fit, as when components are swapped.
    """
    terrain = profiles.terrain
    if terrain.free.sum() > 1 or is_large(terrain.sample):
        return np.empty((0, len(profiles.params)))
    ends = terrain.climb(terrain.cloud(_STARTS)[0], rounds=_ROUNDS)
    peaks, one_row = ends.point[ends.faded], Surface(terrain.atlas.textbook, thinned(terrain.sample, 1))
    gaps = profiles.drop_at(peaks), one_row.height(peaks)[0] - one_row.height(profiles.peak)[0]
    return peaks[(np.abs(gaps) > _SAME).any(axis=0)]
