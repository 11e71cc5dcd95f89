"""What the end of a climb means: a peak, an edge, a level stretch, a run-off or a spike."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from symmle.kernels.data import Array
from symmle.numeric.climb import Ends
from symmle.numeric.outcome import Outcome, indices
from symmle.numeric.quadratic import length
from symmle.numeric.runaway import REMOTE, is_running, on_plateau, pursued, runaway
from symmle.numeric.spikes import spike_at_rounding, spike_at_wall
from symmle.numeric.surface import tolerance
from symmle.numeric.terrain import Terrain
from symmle.numeric.walk import NEAR, Corner, Walk

_KICKS = np.array([0.05, -0.05, 0.5, -0.5, 3.0, -3.0])
_ATTEMPTS = 5


def judge(terrain: Terrain, end: Ends, attempts: int = _ATTEMPTS) -> Outcome:
    """Finish the ascent that stopped at `end`, and say how it ends."""
    if end.stationary and not end.settled and end.gain > 1e-16:  # it may only have run out of rounds
        end = terrain.climb(end.point[None])[0]
    outcome = Outcome("peak", end.point, float(end.height), float(end.noise))
    free = terrain.free
    if _is_obstructed(terrain, end):
        if spike := _spike_nearby(terrain, end.point):
            return spike
        walk = Walk(terrain.surface, terrain.walls)
        end, corner = walk(end.point)
        if spike := _spike_nearby(terrain, end.point):
            return spike
        outcome = _on_walls(walk, corner)
        free = free & ~corner.normals.any(axis=0)
        if free.sum() + len(corner.held) == terrain.free.sum() and not end.settled:
            climbed = terrain.climb(end.point[None], free)[0]
            end = climbed if climbed.gain < np.inf else end
            if attempts and end.height > corner.height + 1e3 * tolerance(corner.noise):
                return judge(terrain, end, attempts - 1)
        outcome = replace(outcome, point=end.point, height=float(end.height))
    if not end.faded and (against := _pressed_against(terrain, end.point)):
        return replace(outcome, edges=outcome.edges | against)
    if not end.faded and attempts and (further := pursued(terrain, end)) is not end:
        onward = judge(terrain, further, attempts - 1 if further.faded else 0)
        ran_far = (
            onward.loose
            and length(terrain.box.travel(further.point) - terrain.box.travel(end.point)) > REMOTE
        )
        return (
            runaway(terrain, replace(further, step=further.trend), replace(onward, loose=frozenset()))
            if ran_far
            else onward
        )
    if is_running(terrain, end):
        return runaway(terrain, end, outcome)
    if spike := spike_at_rounding(terrain, end.point, outcome.height):
        return spike
    if onward := on_plateau(terrain, end, free):
        return runaway(terrain, onward, outcome)
    if not end.settled or outcome.kinks:
        outcome = _with_intervals(terrain, outcome)
    return outcome if end.settled or outcome.intervals else _kicked(terrain, end, outcome, free, attempts)


def _wall_distances(terrain: Terrain, point: Array) -> Array:
    return np.abs(terrain.walls.view(point).distance(terrain.box.reach(point)))


def _is_obstructed(terrain: Terrain, end: Ends) -> bool:
    box = terrain.box
    if end.settled and not terrain.atlas.creased:
        return bool((terrain.free & ((end.point == box.low) | (end.point == box.high))).any())
    creased = terrain.atlas.creased and not end.settled
    return creased or bool(_wall_distances(terrain, end.point).min(initial=np.inf) < NEAR)


def _spike_nearby(terrain: Terrain, point: Array) -> Outcome | None:
    distances = _wall_distances(terrain, point)
    near = np.argsort(distances)[: min(8, (distances < NEAR).sum())]
    return spike_at_wall(terrain, np.tile(point, (len(near), 1)), near) if near.size else None


def _pressed_against(terrain: Terrain, point: Array) -> frozenset[int]:
    """Return the parameters of the hard walls that are all but touched, where ℓ has a limit but no value."""
    view = terrain.walls.view(point)
    return indices(view.normal[terrain.walls.hard & view.touching(1e6) & (view.gap != 0)].any(axis=0))


def _on_walls(walk: Walk, corner: Corner) -> Outcome:
    touching, hard = corner.view.touching(), walk.walls.hard
    edges, kinks = (indices(corner.view.normal[touching & kind].any(axis=0)) for kind in (hard, ~hard))
    outcome = Outcome("peak", corner.point, corner.height, corner.noise, edges=edges, kinks=kinks - edges)
    for direction, _ in walk.exits(corner):
        if _level_reach(walk, corner, direction):
            outcome = replace(outcome, loose=outcome.loose | indices(np.abs(direction / corner.scale) > 1e-9))
    return outcome


def _level_reach(walk: Walk, corner: Corner, direction: Array) -> float:
    """Return how far the height stays the same in this direction, where a wall ends that."""
    reach, times = 0.0, walk.crossings(corner, direction)[1]
    for time in times[times * length(direction / corner.scale) > 1e-9]:
        points = corner.point + time * np.array([[0.3], [0.7], [1 - 1e-9]]) * direction
        if not (np.abs(walk.surface.height(points)[0] - corner.height) < corner.noise + 1e-12).all():
            break
        reach = float(time)
    return reach


def _with_intervals(terrain: Terrain, outcome: Outcome) -> Outcome:
    """Move each parameter that maximises on a whole interval to the middle of it."""
    walk = Walk(terrain.surface, terrain.walls)
    point, intervals = outcome.point.copy(), {}
    for index in indices(terrain.free):
        corner, axis = walk.corner(point), np.eye(len(point))[index]
        down, up = _level_reach(walk, corner, -axis), _level_reach(walk, corner, axis)
        cornered = corner.normals[:, index].any()
        if (down and up) or (cornered and (down or up)):
            intervals[index] = (float(point[index] - down), float(point[index] + up))
            point[index] = sum(intervals[index]) / 2
    moved = frozenset(intervals)
    return (
        replace(outcome, point=point, intervals=intervals, loose=outcome.loose - moved) if moved else outcome
    )


def _kicked(terrain: Terrain, end: Ends, outcome: Outcome, free: Array, attempts: int) -> Outcome:
    """Tell a flat peak from an inflection, a ridge and a plateau, by climbing again from both sides."""
    box = terrain.box
    starts = box.move(end.point, _KICKS[:, None] * end.weakest * free)
    ends = terrain.climb(starts, free)
    rise, least = ends.height - ends.noise - outcome.height, 10 * tolerance(ends.noise + outcome.noise)
    if (
        attempts and (rise > least)[: 2 if end.firmness > 0 else None].any()
    ):  # a far kick may reach another hill
        return judge(terrain, ends[rise.argmax()], attempts - 1)
    level = np.abs(rise) < least
    for lane in np.flatnonzero(level & ends.faded & ~ends.stationary):
        if (
            is_running(terrain, ends[lane])
            and (other := runaway(terrain, ends[lane], outcome)).kind == "limit"
        ):
            return other
    apart = np.abs(box.travel(ends.point[level]) - box.travel(end.point)).max(axis=0, initial=0.0)
    return replace(outcome, loose=outcome.loose | indices((apart > 0.02) & (apart > 0.01 * apart.max())))
