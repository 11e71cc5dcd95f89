"""The log-likelihood on the closure of the parameter space, where the formula may be 0/0 on an edge."""

from __future__ import annotations

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.surface import LEEWAY, batch_size, stacked
from symmle.numeric.terrain import Terrain

_DISTANCES = 4.0 ** -np.arange(1, 26)
_CONVERGED = 1e-4


def closed_height(terrain: Terrain, points: Array) -> Array:
    """Return the heights, with -inf outside the box and the limit where there is one on its edge."""
    low, high = map(stacked, terrain.atlas.bounds(terrain.sample))
    slack = LEEWAY * np.abs(points)
    inside = ((low - slack <= points) & (points <= high + slack)).all(axis=-1)
    points = np.clip(points, low, high)
    heights = np.where(inside, terrain.surface.height(points)[0], -np.inf)
    if not batch_size(terrain.sample):
        undefined = inside & (heights == -np.inf) & ((points == low) | (points == high)).any(axis=-1)
        heights[undefined] = [edge_limit(terrain, point) for point in points[undefined]]
    return heights


def edge_limit(terrain: Terrain, point: Array) -> float:
    """Return the limit of the height at a point on an edge, or -inf if it has none."""
    box, limits = terrain.box, [-np.inf]
    for index in np.flatnonzero(~terrain.atlas.whole & ((point == box.low) | (point == box.high))):
        inward = np.where(np.arange(len(point)) == index, box.centre - point, 0.0)
        heights, noise = terrain.surface.height(point + _DISTANCES[:, None] * inward)
        estimates = (4 * heights[1:] - heights[:-1]) / 3  # exact if ℓ is linear in the distance
        errors = np.nan_to_num(np.abs(np.diff(estimates)) + noise[2:], nan=np.inf)
        if errors.min() < _CONVERGED:
            limits.append(estimates[errors.argmin() + 1])
    return float(max(limits))
