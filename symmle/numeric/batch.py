"""The maxima of many samples at once. Those that need a closer look are left to the caller."""

from __future__ import annotations

from typing import Any

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.runaway import heading
from symmle.numeric.surface import tolerance
from symmle.numeric.terrain import Terrain


def climb_batch(terrain: Terrain, concave: bool) -> tuple[Array, Any]:
    """Return a point for each sample, NaN where it runs off, and which of these answers are sure."""
    width = int(terrain.free.sum())
    cloud, heights = terrain.cloud(4 if concave else 12 * width)
    order, samples = np.argsort(-heights, axis=0), np.arange(heights.shape[1])
    box = terrain.box
    points, top = np.full_like(cloud[0], np.nan), np.full(len(samples), -np.inf)
    sure = np.zeros(len(samples), dtype=bool)
    for rank in order[: 1 if concave else 1 + width]:
        ends = terrain.climb(cloud[rank, samples], rounds=60)
        inside = ((box.low < ends.point) & (ends.point < box.high) | ~terrain.free).all(axis=-1)
        signs = heading(ends, box)
        targets = np.where(signs > 0, box.high, box.low)
        escapes = ends.faded & ~ends.stationary & ((signs == 0) | np.isinf(targets)).all(axis=-1)
        peak = ends.settled & inside & (np.abs(box.travel(ends.point)) < 20).all(axis=-1)
        higher = ends.height > top + 10 * tolerance(ends.noise)
        higher = np.where(
            escapes & sure & np.isfinite(points[:, 0]), False, higher | (peak & sure & np.isnan(points[:, 0]))
        )
        points = np.where(higher[:, None], np.where(peak[:, None], ends.point, np.nan), points)
        top, sure = np.where(higher, ends.height, top), np.where(higher, peak | escapes, sure)
    return points, sure
