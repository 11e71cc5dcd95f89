"""The quadratic that stands in for the log-likelihood near a point, and the steps that it suggests."""

from __future__ import annotations

from typing import Any

import numpy as np

from symmle.kernels.data import Array

_SINGULAR = 1e-15  # rounding hides any smaller eigenvalue of a matrix with a unit diagonal
_CONVEX = -1e-6
LONG = 1e-3
"""A Newton step that stays longer than this is not closing in on any point."""


class Quadratic:
    """One for each lane. Curvature counts by its size, so every step leads uphill, even from a trough."""

    def __init__(self, score: Array, information: Array, free: Any, noise: Array) -> None:
        both = free[..., :, None] & free[..., None, :]
        score, information = np.where(free, score, 0.0), np.where(both, information, 0.0)
        self.defined = np.isfinite(score).all(axis=-1) & np.isfinite(information).all(axis=(-2, -1))
        score = np.where(self.defined[..., None], score, 0.0)
        information = np.where(self.defined[..., None, None], information, 0.0)
        diagonal = np.abs(np.einsum("...ii->...i", information))
        scale = np.sqrt(np.maximum(np.maximum(diagonal, np.abs(score) / 64), 1e-30))
        scale = np.maximum(
            scale,
            (np.abs(information) / scale[..., None, :]).max(axis=-1, initial=0) * 1e-3 * (diagonal == 0),
        )
        balanced = information / scale[..., :, None] / scale[..., None, :]
        self._bends, axes = np.linalg.eigh(balanced + np.eye(score.shape[-1]) * ~free[..., None])
        self._axes = axes * (free / scale)[..., None]
        slopes = np.einsum("...ij,...i->...j", self._axes, score)
        moves = slopes / np.maximum(np.abs(self._bends), _SINGULAR)
        spans = np.abs(self._axes).max(axis=-2, initial=0)
        floor = (1e-14 + noise / 64)[..., None]
        level = np.abs(self._bends) < np.maximum(64 * floor * spans**2, 64 * _SINGULAR)
        aimless = level & (slopes * moves < floor)
        self._slopes = np.where(aimless, 0.0, slopes)
        self.gain = np.where(aimless, 0.0, slopes * moves).sum(axis=-1)
        """Twice the rise that a full step promises."""

        self._firmness = np.where(level, 0.0, self._bends)
        self.firmness = self._firmness.min(axis=-1, initial=1.0)
        """The least curvature: about 1 at a well-determined peak, 0 on a ridge, negative at a saddle."""

        self.convex = self.firmness < _CONVEX

    def step(self, damping: Any = 0.0) -> Array:
        """Return Newton's step, turned towards the gradient by each damping given."""
        bends = np.maximum(np.abs(self._bends), _SINGULAR) + np.reshape(damping, (*np.shape(damping), 1, 1))
        return (self._axes @ (self._slopes / bends)[..., None])[..., 0]

    def weakest(self) -> Array:
        """Return a step of length 1 along the line of least curvature, and not downhill."""
        if not self._slopes.size:
            return self._slopes
        index = self._firmness.argmin(axis=-1)[..., None]
        axis = np.take_along_axis(self._axes, index[..., None], -1)[..., 0]
        sign = np.where(np.take_along_axis(self._slopes, index, -1) < 0, -1.0, 1.0)
        return sign * axis / np.maximum(length(axis), 1e-300)[..., None]


def length(steps: Array) -> Array:
    return np.abs(steps).max(axis=-1, initial=0.0)
