"""The covariance of the estimates, from the observed information."""

from __future__ import annotations

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.quadratic import Quadratic
from symmle.numeric.surface import Mask
from symmle.numeric.terrain import Terrain

_WELL_CONDITIONED = 1e-6


def covariance(terrain: Terrain, point: Array, irregular: Mask) -> Array:
    """Return NaN for the parameters that are irregular or not free, and for all if there is no true peak.

    A parameter on an edge counts as fixed. One at a kink or on a ridge still adds to the others' errors.
    """
    regular, varying = terrain.free & ~irregular, terrain.free
    information = terrain.surface.slopes(point)[1]
    if not np.isfinite(information[np.ix_(regular, regular)]).all():
        scales = regular * terrain.box.stretch(point)[0]
        information = terrain.surface.scaled_slopes(point, scales)[1] / np.outer(scales, scales)
    if (varying & irregular).any():
        information = _with_kinks(terrain, point, information, varying & irregular)
        varying = regular | (varying & ~_on_edges(terrain, point) & (information.diagonal() > 0))
    model = _quadratic(information, varying)
    if abs(model.firmness[0]) < _WELL_CONDITIONED and model.defined[0] and not terrain.atlas.creased:
        basis = model.whitening()[0]
        model = _quadratic(terrain.surface.slopes_in(point, basis)[1], basis.any(axis=0), basis)
    is_peak = model.firmness[0] > 0 or ((varying & irregular).any() and not model.convex[0])
    usable = regular & model.defined[0] & (is_peak and not _has_loose_integer(terrain, point))
    return np.where(np.outer(usable, usable), model.inverse()[0], np.nan)


def _quadratic(information: Array, free: Mask, basis: Array | None = None) -> Quadratic:
    no_floor = np.array([-np.inf])  # the parameters are in their own units, where no curvature is too slight
    return Quadratic(np.zeros((1, len(free))), information[None], free[None], no_floor, basis)


def _has_loose_integer(terrain: Terrain, point: Array) -> bool:
    """An integer inside its range is uncertain too, and errors that took it as known would be too small."""
    inside = (index for index in np.flatnonzero(terrain.whole).tolist() if index not in terrain.atlas.choices)
    return any(terrain.box.low[index] < point[index] < terrain.box.high[index] for index in inside)


def _on_edges(terrain: Terrain, point: Array) -> Mask:
    view = terrain.walls.view(point)
    return view.normal[view.touching(1e6) & terrain.walls.hard].any(axis=0)


def _with_kinks(terrain: Terrain, point: Array, information: Array, irregular: Mask) -> Array:
    """Put in the curvature that lies in the kinks, which the products of the rows' scores estimate."""
    params, walls = terrain.atlas.params, terrain.atlas.walls
    kinked = irregular & [any(wall.gap.has(p) for wall in walls if not wall.hard) for p in params]
    if not kinked.any():
        return information
    products = np.reshape(terrain.atlas.score_products(terrain.sample, *point), information.shape)
    return np.where(np.outer(kinked, kinked), products, information)
