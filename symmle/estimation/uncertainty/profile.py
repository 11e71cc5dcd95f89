"""The profile likelihood of each parameter, followed outward from the estimate along its ridge."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
import sympy as sp

from symmle.errors import NoMaximum
from symmle.estimation.fit import Fit
from symmle.estimation.uncertainty.crossing import crossing
from symmle.kernels.data import Array
from symmle.kernels.subsets import collapsed
from symmle.model.probes import evaluate
from symmle.numeric.limits import closed_height
from symmle.numeric.maximum import Unresolved
from symmle.numeric.terrain import Terrain

_ROUNDS = 60
_HIGHER = 0.01  # a point this far above the estimates is on a spike, or is lost to rounding


class Profiles:
    """A drop is how far a log-likelihood lies below that of the estimates: half the deviance."""

    @np.errstate(all="ignore")
    def __init__(self, fit: Fit) -> None:
        self.fit, self.params = fit, fit.model.params
        held = {self.params.index(p): value for p, value in fit.fixed.items()}
        self.terrain = Terrain(fit.route.maximiser.atlas, collapsed(fit.sample), held)
        self.peak = np.array([fit.maximum.point[p] for p in self.params])
        self._top = float(closed_height(self.terrain, self.peak[None])[0])
        self._ridges = [{float(value): self.peak} for value in self.peak]

    @np.errstate(all="ignore")
    def drop_at(self, points: Array) -> Array:
        """Return the drop at each point, less what rounding may have added. It is infinite if infeasible."""
        height, noise = self.terrain.surface.height(points)
        return self._top - height - noise

    def space(self, param: sp.Symbol) -> tuple[float, float]:
        """Return the ends of the parameter's range."""
        allowed, constants = self.fit.model.ranges[param], self.terrain.sample.constants
        return float(evaluate(allowed.low, constants)), float(evaluate(allowed.high, constants))

    @np.errstate(all="ignore")
    def limits(self, param: sp.Symbol) -> tuple[float, float]:
        """Return the ends of the parameter's range, narrowed by the data where they bound it alone."""
        index, box = self.params.index(param), self.terrain.box
        return float(box.low[index]), float(box.high[index])

    @np.errstate(all="ignore")
    def step(self, param: sp.Symbol) -> float:
        """Return a guess at the size of the parameter's error."""
        index = self.params.index(param)
        step = self.fit.se[param.name] or self.terrain.box.unit[index] / self.fit.n
        return float(max(step, self.terrain.whole[index], 4 * np.spacing(abs(self.peak[index]))))

    def ends(self, param: sp.Symbol, drop: float, around: Array | None = None) -> tuple[float, float]:
        """Return the stretch around the estimates, or a likely point, on which the drop is at most this."""
        index, cut = self.params.index(param), math.sqrt(2 * drop)
        if (choices := self.terrain.atlas.choices.get(index)) is not None:
            kept = [float(value) for value in choices if not self.drop(param, float(value)) > drop]
            return min(kept), max(kept)

        def excess(value: float) -> float:
            return float(np.sqrt(2 * np.maximum(self.drop(param, value), 0.0))) - cut

        centre = self.peak if around is None else around
        start, step, whole = float(centre[index]), cut * self.step(param), self.terrain.whole[index]
        self._ridges[index].setdefault(start, centre)
        low, high = (crossing(excess, start, end, step, whole) for end in self.limits(param))
        return low, high

    def ridge(self, param: sp.Symbol) -> Array:
        """Return the points of the parameter's ridge that have been found, one in each row."""
        return np.array(list(self._ridges[self.params.index(param)].values()))

    @np.errstate(all="ignore")
    def drop(self, param: sp.Symbol, value: float) -> float:
        """Return the least drop with the parameter at this value, or NaN where the ridge meets a spike."""
        index = self.params.index(param)
        if value == self.peak[index]:
            return 0.0
        ridge = self._ridges[index]
        point = ridge[value] if value in ridge else self._summit(index, value)
        if point is None or (drop := float(self.drop_at(point))) < -_HIGHER:
            return math.nan
        if drop < math.inf:
            ridge[value] = point
        return drop

    def _summit(self, index: int, value: float) -> Array | None:
        """Climb from the ridge so far. Only where that may miss the top is the whole search made."""
        terrain, starts = self.terrain, self._starts(index, value)
        others = np.arange(len(self.params)) != index
        free, whole = terrain.free & others, terrain.whole & others
        if not (free.any() or whole.any()):
            return starts[0]
        ends = terrain.climb(starts, free, _ROUNDS)
        best = ends[ends.height.argmax()]
        is_smooth = not (terrain.atlas.creased or whole.any())
        if best.faded and is_smooth and not self._would_leave_edge(best.point, free):
            return best.point
        held, start = {**self.fit.fixed, self.params[index]: value}, zip(self.params, best.point, strict=True)
        with suppress(NoMaximum, Unresolved):
            found = self.fit.route.maximiser(terrain.sample, held, dict(start)).point
            return min(best.point, np.array([found[p] for p in self.params]), key=self.drop_at)
        return best.point if best.faded or best.height == -math.inf else None

    def _starts(self, index: int, value: float) -> Array:
        """Return the nearest point of the ridge, and the point to which the ridge heads from there."""
        ridge, box = self._ridges[index], self.terrain.box
        near, *further = sorted(ridge, key=lambda known: abs(known - value))
        if further:
            slope = (ridge[near] - ridge[further[0]]) / (near - further[0])
        else:
            slope = self.fit.covariance[index] / self.fit.covariance[index, index]
        ahead = ridge[near] + np.nan_to_num(slope * (value - near)) * self.terrain.free
        starts = np.array([ridge[near], np.where((box.low < ahead) & (ahead < box.high), ahead, ridge[near])])
        starts[:, index] = value
        return starts

    def _would_leave_edge(self, point: Array, free: Array) -> bool:
        """Say whether the score pulls a parameter off an end of its range, where a climb leaves it."""
        box = self.terrain.box
        inward = free * ((point <= box.low) * 1.0 - (point >= box.high))
        if not inward.any():
            return False
        pull = inward * self.terrain.surface.slopes(point)[0]
        return not (pull[inward != 0] <= 0).all()
