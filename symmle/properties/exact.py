"""An estimator's exact mean and variance, and the simulation that has to bear them out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.kernels.data import Array, Sample
from symmle.kernels.statistics import Formulas
from symmle.kernels.subsets import pick
from symmle.model.model import Law, Model, Range
from symmle.model.sampling import draw
from symmle.model.substitution import greater
from symmle.notation.prose import Line
from symmle.properties.checks import Point, points
from symmle.properties.expectation import Expectations
from symmle.properties.expected import Expected

_SEED = 1908
_POINTS, _SAMPLES, _ROWS = 2, 3000, 14
_STANDARD_ERRORS = 5.5
_ROOM = 4  # beyond a formula's own needs, so that the simulated variance has a variance


@dataclass(frozen=True)
class Exact:
    lines: tuple[Line, ...]
    """The distribution of the statistic that the estimator rests on."""

    working: sp.Expr
    """The estimator in that statistic."""

    mean: Expected
    variance: Expected | None


class Pivot:
    """A statistic whose own density is known, so that any function of it has an expectation to look for."""

    def __init__(self, model: Model, law: Law, lines: Sequence[Line], needs: Sequence[sp.Expr] = ()) -> None:
        sizes = {each.size: Range(sp.S.Zero, sp.oo, integer=True) for each in model.laws}
        wider = replace(
            model,
            laws=(law,),
            known=(*model.known, *sizes),
            ranges={**model.ranges, **sizes},
            constraints=(*model.constraints, *(greater(need, sp.S.Zero) for need in needs)),
        )
        self.var, self._lines, self._expectations = law.var, tuple(lines), Expectations(wider, law)

    def exact(self, estimator: sp.Expr, shown: sp.Expr) -> Exact | None:
        """Return the moments of a function of `var`, which is written with `shown` in its place."""
        mean = self._expectations(estimator)
        if mean is None:
            return None
        variance = self._expectations.covariance(estimator, estimator) if mean.exists else None
        return Exact(self._lines, estimator.xreplace({self.var: shown}), mean, variance)


class Simulation:
    """Seeded batches of small samples, on which an estimator's own formula is tried."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._batches: dict[tuple[sp.Expr, ...], list[tuple[Point, Sample]]] = {}

    @cached_property
    def _rows(self) -> dict[sp.Symbol, int]:
        return {law.size: _ROWS + len(self._model.params) for law in self._model.laws}

    def _drawn(self, needs: tuple[sp.Expr, ...]) -> list[tuple[Point, Sample]]:
        if needs not in self._batches:
            rng, shape = np.random.default_rng(_SEED), (_SAMPLES, max(self._rows.values()))
            self._batches[needs] = []
            for point in points(self._model, needs, _POINTS):
                values = {name: point[name] for name in (*self._model.params, *self._model.known)}
                try:
                    self._batches[needs].append((values, draw(self._model, values, shape, rng)))
                except SymmleError:
                    continue
        return self._batches[needs]

    def bears_out(self, estimator: sp.Expr, exact: Exact) -> bool:
        """Are the mean and the variance within Monte Carlo error of the simulated ones?"""
        claims = [claim for claim in (exact.mean, exact.variance) if claim and claim.exists]
        if not claims:
            return True
        needs = (need.xreplace(self._rows) for claim in claims for need in claim.needs)
        batches = self._drawn(tuple(dict.fromkeys(need - _ROOM for need in needs if not need.is_number)))
        params = self._model.params
        for point, batch in batches:
            (estimates,) = Formulas([estimator])(batch)
            claimed = Formulas([c.value for c in claims], params)(pick(batch, 0), *(point[p] for p in params))
            if not all(map(_agrees, (estimates, (estimates - claimed[0]) ** 2), claimed)):
                return False
        return bool(batches)


@np.errstate(all="ignore")
def _agrees(draws: Array, mean: float) -> bool:
    error = draws.std() / math.sqrt(len(draws))
    return bool(abs(draws.mean() - mean) <= _STANDARD_ERRORS * error + 1e-9 * abs(mean))
