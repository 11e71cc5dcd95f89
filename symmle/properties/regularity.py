"""Whether the usual theory holds: a fixed support, and a density that moves smoothly with its parameters."""

from __future__ import annotations

import numpy as np
import sympy as sp

from symmle.model.spans import crossings
from symmle.notation.prose import Line, listed, say
from symmle.properties.checks import value_at
from symmle.properties.expectation import Expectations
from symmle.properties.question import Question
from symmle.properties.stretches import corners

_NEAR, _JUMP = 1e-9, 1e-4


def irregularity(question: Question) -> Line | None:
    """Return why the model is not regular, as a clause, or None if it is regular."""
    model, params = question.model, question.params
    moving = [c for law in model.laws for c in law.support if c.has(*params) and c.has(*law.variables)]
    if moving:
        return say(
            "the support depends on {} ({}), so differentiating under the integral or sum misses a term "
            "from the moving edge, and the score need not have mean 0",
            listed([p for p in params if sp.Tuple(*moving).has(p)]),
            listed([question.shown(c) for c in moving]),
        )
    if whole := [p for p in params if p.is_integer or model.ranges[p].choices]:
        return say("the likelihood has no derivative in {}, whose values are isolated", listed(whole))
    for expectations in question.expectations:
        if (place := _moving_jump(expectations)) is not None:
            return say("the density jumps or is unbounded at {}, which moves with the parameters", place)
    return None


def kinked(question: Question) -> bool:
    """Has the log-likelihood a corner where a parameter meets an observation?"""
    return any(_moving_corners(expectations) for expectations in question.expectations)


def _moving_corners(expectations: Expectations) -> list[sp.Expr]:
    law, params = expectations.law, expectations.model.params
    parts = [part for var in law.variables for part in corners(law.density, var) if part.has(*params)]
    places = (place for part in parts for place in list(crossings(part, law.var)) or [part])
    return [place for place in places if place.has(*params)]


def _moving_jump(expectations: Expectations) -> sp.Expr | None:
    for place in _moving_corners(expectations) if len(expectations.law.variables) == 1 else ():
        if expectations.law.discrete:
            return place
        for distribution in expectations.quadrature.distributions():
            at = value_at(place, distribution.values)
            heights = distribution.pdf(at + _NEAR * np.array([-1, 1, 1e-3]))
            if np.ptp(heights) > _JUMP * heights.max():
                return place
    return None
