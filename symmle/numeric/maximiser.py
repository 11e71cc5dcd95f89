"""The maximum of any log-likelihood on data, found numerically and with no formula."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symmle.errors import NoMaximum
from symmle.kernels.data import Array, Sample
from symmle.kernels.statistics import Formulas
from symmle.kernels.subsets import collapsed, pick
from symmle.likelihood.loglik import LogLikelihood
from symmle.numeric.batch import climb_batch
from symmle.numeric.conclusion import conclusion
from symmle.numeric.maximum import Maximum
from symmle.numeric.rivals import rival
from symmle.numeric.search import search
from symmle.numeric.surface import LEEWAY, Surface, stacked
from symmle.numeric.terrain import Atlas, Terrain

Point = Mapping[sp.Symbol, Any]


class Maximiser:
    """`concave` says that any peak is proved to be the global maximum."""

    def __init__(self, loglik: LogLikelihood, concave: bool = False) -> None:
        self.likelihood, self.concave, self.params = loglik, concave, loglik.params
        self._atlas = Atlas(loglik)

    def __reduce__(self) -> tuple[Any, ...]:
        return Maximiser, (self.likelihood, self.concave)

    @np.errstate(all="ignore")
    def __call__(self, sample: Sample, fixed: Point | None = None, start: Point | None = None) -> Maximum:
        terrain = Terrain(self._atlas, collapsed(sample), self._indexed(fixed))
        given = []
        if start:
            given.append(
                terrain.allowed(
                    np.array([start.get(p, c) for p, c in zip(self.params, terrain.box.centre, strict=True)])
                )
            )
        return conclusion(terrain, search(terrain, given, self.concave), self.concave)

    @np.errstate(all="ignore")
    def batch(self, sample: Sample, fixed: Point | None = None) -> dict[sp.Symbol, Array]:
        terrain = Terrain(self._atlas, sample, self._indexed(fixed))
        arrays = [a for rows in sample.groups.values() for a in (*rows.columns.values(), rows.weights)]
        count = max(len(a) for a in arrays if a is not None and a.ndim > 1)
        points, sure = np.full((count, len(self.params)), np.nan), np.zeros(count, dtype=bool)
        if not (terrain.whole.any() or self._atlas.creased):
            points, sure = climb_batch(terrain, self.concave)
        for index in np.flatnonzero(~sure):
            try:
                points[index] = list(self(pick(sample, index), fixed).point.values())
            except NoMaximum:
                points[index] = np.nan
        return dict(zip(self.params, points.T.copy(), strict=True))

    @cached_property
    def _constant(self) -> Formulas:
        terms = sp.Add.make_args(self.likelihood.textbook)
        return Formulas([sp.Add(*(term for term in terms if not term.has(*self.params)))])

    @np.errstate(all="ignore")
    def loglik(self, sample: Sample, point: Point) -> Any:
        terrain, points = Terrain(self._atlas, sample, {}), self._array(point)
        low, high = map(stacked, self._atlas.bounds(sample))
        slack = LEEWAY * np.abs(points)
        inside = ((low - slack <= points) & (points <= high + slack)).all(axis=-1)
        value = np.where(inside, terrain.surface.height(points)[0] + self._constant(sample)[0], -np.inf)
        return value if value.ndim else float(value)

    @np.errstate(all="ignore")
    def information(self, sample: Sample, point: Point) -> Array:
        return Surface(self._atlas.textbook, sample).slopes(self._array(point))[1]

    @np.errstate(all="ignore")
    def covariance(self, sample: Sample, maximum: Maximum) -> Array:
        regular = np.ix_(*[[p not in maximum.irregular for p in self.params]] * 2)
        information = self.information(sample, maximum.point)[regular]
        scale = np.sqrt(np.outer(information.diagonal(), information.diagonal()))
        result = np.full((len(self.params),) * 2, np.nan)
        if np.isfinite(information / scale).all():
            result[regular] = np.linalg.pinv(information / scale) / scale
        return result

    @np.errstate(all="ignore")
    def beats(
        self, sample: Sample, point: Point, fixed: Collection[sp.Symbol] = ()
    ) -> dict[sp.Symbol, float] | None:
        terrain = Terrain(self._atlas, sample, self._indexed({p: point[p] for p in fixed}))
        found = rival(terrain, self._array(point))
        return None if found is None else dict(zip(self.params, found.tolist(), strict=True))

    def _indexed(self, values: Point | None) -> dict[int, float]:
        return {self.params.index(param): float(value) for param, value in (values or {}).items()}

    def _array(self, point: Point) -> Array:
        return stacked([point[param] for param in self.params])
