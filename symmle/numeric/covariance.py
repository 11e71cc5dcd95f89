"""The covariance of the estimates, from the observed information."""

from __future__ import annotations

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.terrain import Terrain


def covariance(terrain: Terrain, point: Array, irregular: Array) -> Array:
    """Return NaN for the parameters that are irregular or not free, and for all if there is no true peak."""
    result = np.full((len(point), len(point)), np.nan)
    regular = terrain.free & ~irregular
    information = terrain.surface.slopes(point)[1]
    block = information[np.ix_(regular, regular)]
    scale = np.sqrt(np.outer(block.diagonal(), block.diagonal()))
    if regular.any() and np.isfinite(block / scale).all() and np.linalg.eigvalsh(block / scale)[0] > 0:
        result[np.ix_(regular, regular)] = np.linalg.inv(block / scale) / scale
    return result
