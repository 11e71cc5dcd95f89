"""All that a search needs: what is compiled once for a log-likelihood, and what that gives on one sample."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from symmle.kernels.data import Array, Sample
from symmle.likelihood.loglik import LogLikelihood
from symmle.numeric.box import Bounds, Box
from symmle.numeric.climb import Ends, climb
from symmle.numeric.starts import Starts
from symmle.numeric.surface import Landscape, Surface, is_whole
from symmle.numeric.walls import Wall, Walls, walls_of

_FEW_FEASIBLE = 0.25


class Atlas:
    """Each piece is compiled when it is first needed."""

    def __init__(self, loglik: LogLikelihood) -> None:
        self.loglik = loglik
        self.whole = np.array([is_whole(loglik, param) for param in loglik.params])

    @cached_property
    def textbook(self) -> Landscape:
        return Landscape(self.loglik, self.loglik.textbook)

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.loglik)

    @cached_property
    def starts(self) -> Starts:
        return Starts(self.loglik)

    @cached_property
    def walls(self) -> tuple[Wall, ...]:
        return walls_of(self.loglik, self.bounds.others)

    @cached_property
    def creased(self) -> bool:
        return not all(wall.hard for wall in self.walls)

    @cached_property
    def choices(self) -> dict[int, Array]:
        """The listed values of each parameter that has them."""
        ranges = enumerate(self.loglik.model.ranges[param] for param in self.loglik.params)
        return {index: np.array([float(c) for c in each.choices]) for index, each in ranges if each.choices}


class Terrain:
    """`held` gives the parameters that may not move, by their index."""

    def __init__(self, atlas: Atlas, sample: Sample, held: Mapping[int, float]) -> None:
        self.atlas, self.sample, self.held = atlas, sample, held
        self.surface = Surface(atlas.textbook, sample)
        movable = np.array([index not in held for index in range(len(atlas.whole))])
        self.free, self.whole = movable & ~atlas.whole, movable & atlas.whole

    @cached_property
    def box(self) -> Box:
        return self.atlas.starts.guess(self.sample, *self.atlas.bounds(self.sample), self.held)

    @cached_property
    def walls(self) -> Walls:
        return Walls(self.atlas.walls, self.sample, self.box, self.free)

    def climb(self, starts: Array, free: Array | None = None, rounds: int = 100) -> Ends:
        return climb(self.surface, self.box, starts, self.free if free is None else free, rounds)

    def allowed(self, points: Array) -> Array:
        """Return the points with each parameter at the nearest value that it can take."""
        points = self.box.clip(np.where(self.whole, np.round(points), points))
        for index, values in self.atlas.choices.items():
            points[..., index] = values[np.abs(points[..., index, None] - values).argmin(axis=-1)]
        for index, value in self.held.items():
            points[..., index] = value
        return points

    def cloud(self, count: int) -> tuple[Array, Array]:
        """Return scattered points, the first guess first, and their heights."""
        points = self.allowed(self.atlas.starts.scatter(self.sample, self.box, count))
        heights = self.surface.assured(points)
        if points.ndim == 2 and self.atlas.walls and np.isfinite(heights).mean() < _FEW_FEASIBLE:
            movable = Walls(self.atlas.walls, self.sample, self.box, self.free | self.whole)
            points = self.allowed(movable.repair(points))
            heights = self.surface.assured(points)
        return points, heights
