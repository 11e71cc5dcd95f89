"""Ascents that do not come to rest: where they are heading, and whether ℓ stays finite on the way."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.box import Box
from symmle.numeric.climb import Ends
from symmle.numeric.limits import closed_height
from symmle.numeric.outcome import Outcome, indices
from symmle.numeric.quadratic import length
from symmle.numeric.spikes import is_steady
from symmle.numeric.surface import Mask, tolerance
from symmle.numeric.terrain import Terrain

_AHEAD = np.array([0.0, 0.25, 1.0, 2.0, 4.0])
_BEHIND = np.array([0.3, 0.4, 0.5])
_NUDGE = 1e-3
_OFF_THE_END = 1e-4  # as a share of the way to the first guess
_BLIND = 1e-3  # with more noise, it cannot be seen whether ℓ has levelled off
_OVERFLOW = 600.0
_FAR = 10.0  # steps from the first guess
REMOTE = 3.5


def _travel(box: Box, points: Array) -> Array:
    """Return the way from the first guess, for the parameters that have not yet reached an end."""
    return np.where((box.low < points) & (points < box.high), box.travel(points), 0.0)


def heading(ends: Ends, box: Box) -> Array:
    """Return 1 or -1 for the parameters that are running off, and 0 for the rest."""
    travel = _travel(box, ends.point)
    way = np.where((length(ends.trend) > 0.1)[..., None], ends.trend, travel)
    way = np.where((ends.faded & (length(ends.step) > 0))[..., None], ends.step, way)
    way = np.where(np.vecdot(way, travel)[..., None] < 0, -way, way)  # noise may turn it round
    return np.sign(way) * (np.abs(way) > 0.1 * length(way)[..., None])


def _profile(terrain: Terrain, point: Array, way: Array, distances: Array) -> Ends:
    """Move the fastest parameter by each distance, and let the others climb."""
    lead = np.arange(len(way)) == np.abs(way).argmax()
    along = terrain.box.stride(point, distances[:, None] * way / length(way))
    alone = np.where(lead, along, point)
    better = terrain.surface.assured(along) >= terrain.surface.assured(alone)
    return terrain.climb(np.where(better[:, None], along, alone), terrain.free & ~lead, 25)


def pursued(terrain: Terrain, end: Ends) -> Ends:
    """Follow a narrow, curved ridge in long strides. Newton's method only crawls along one."""
    point, way, box = end.point, end.trend, terrain.box
    if not length(way):
        return end
    for pace in (1, 1, 1, 2, 2, 4, 8):
        ends = _profile(terrain, point, way, pace * _AHEAD)
        best = int((ends.height - ends.noise).argmax())
        point, stride = ends.point[best], box.travel(ends.point[best]) - box.travel(ends.point[0])
        way = stride if length(stride) else way
        if best < len(_AHEAD) - 2:
            break
    last = terrain.climb(point[None], rounds=25)[0]
    return replace(last, trend=way) if last.height >= end.height else end


def on_plateau(terrain: Terrain, end: Ends, free: Mask) -> Ends | None:
    """Return a remote stop as a run-off if the profile does not fall beyond it.

    Far out, rounding can spoil the derivatives and fake a peak while the heights are still sound.
    """
    box, travel = terrain.box, np.where(free, _travel(terrain.box, end.point), 0.0)
    for index in np.argsort(-np.abs(travel))[: min(3, (np.abs(travel) > REMOTE).sum())]:
        way = np.where(np.arange(len(travel)) == index, travel, 0.0)
        ends = _profile(terrain, end.point, way, np.array([0.1, 1.0, -abs(travel[index])]))
        near, ahead, behind = ends.height + tolerance(ends.noise + end.noise + ends.blur) >= end.height
        is_level = end.firmness == 0 and abs(end.weakest[index]) > 0.1 and abs(travel[index]) > _FAR
        if ((near and ahead) or is_level or abs(travel[index]) > _OVERFLOW) and not behind:
            stride = box.travel(ends.point[1]) - box.travel(end.point)
            stride = stride if length(stride) else way
            return replace(end, step=stride, trend=stride)
    return None


def saturation(terrain: Terrain, peak: Outcome) -> Outcome | None:
    """Return a top that is level in every direction as a run-off.

    A smooth likelihood that varies at all is nowhere level like that, unless its tails have rounded away.
    """
    free, box = indices(terrain.free), terrain.box
    if peak.kind != "peak" or terrain.atlas.walls or not (peak.loose or peak.edges) or free <= peak.edges:
        return None
    on_end = (peak.point == box.low) | (peak.point == box.high)
    point = peak.point + _OFF_THE_END * on_end * (box.centre - peak.point)
    steps = _NUDGE * np.eye(len(point))[terrain.free]
    around = np.vstack([box.move(point, np.vstack([steps, -steps])), box.centre])
    *near, first = np.abs(peak.height - terrain.surface.height(around)[0])
    if not max(near) < tolerance(peak.noise) < first:
        return None
    ends = np.where(box.travel(point) > 0, box.high, box.low)
    return replace(peak, kind="limit", goes={index: float(ends[index]) for index in free})


def is_running(terrain: Terrain, end: Ends) -> bool:
    """Is the lane still on its way up, and not merely drifting along a level ridge?"""
    if end.stationary or not end.faded or end.gain > 1e-12:
        return not end.stationary
    signs = heading(end, terrain.box)
    back = -np.maximum(2.0, length(_travel(terrain.box, end.point) * signs))
    behind = _profile(terrain, end.point, signs * np.abs(end.step), np.array([back]))
    return bool(behind.height[0] + tolerance(behind.noise[0] + end.noise) < end.height)


def runaway(terrain: Terrain, end: Ends, outcome: Outcome) -> Outcome:
    """Return a spike, a limit, or a peak on the edge that a single parameter is closing in on."""
    signs = heading(end, terrain.box)
    targets = np.where(signs > 0, terrain.box.high, terrain.box.low)
    goes = {index: float(targets[index]) for index in indices(signs)}
    if _keeps_pace(terrain, end, signs):
        return replace(outcome, kind="spike", height=np.inf, goes=goes)
    if end.faded and end.noise < _BLIND and len(goes) == 1 and np.isfinite(targets[signs != 0]).all():
        closer = _profile(terrain, end.point, signs, np.array([0.0, 12.0, 24.0]))
        point = closer.point[(closer.height - closer.noise + 1e-12 * np.arange(3)).argmax()]
        point = np.where(signs, targets, point)
        if closed_height(terrain, point) > -np.inf:
            return replace(outcome, point=point, edges=outcome.edges | set(goes))
    return replace(outcome, kind="limit", goes=goes)


def _keeps_pace(terrain: Terrain, end: Ends, signs: Array) -> bool:
    """Has the profile been gaining as much with every stride? Rounding may have spoilt the last of them."""
    travel = terrain.box.travel(end.point) * np.abs(signs)
    if length(travel) < _FAR:
        return False
    behind = _profile(terrain, end.point, travel, -np.minimum(length(travel), 40) * _BEHIND)
    rising = behind.faded.all() and end.height + end.noise > behind.height[0]
    return bool(rising and is_steady(behind.height, behind.noise))
