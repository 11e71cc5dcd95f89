"""Why the usual theory of the information fails for a model, if it does."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symmle.kernels.data import Array, Sample
from symmle.model.regularity import REASONS, Rough, kinks, rough_places
from symmle.notation.prose import Line, listed, say
from symmle.properties.checks import Point, drawn
from symmle.properties.question import Question

_ROWS, _POINTS = 20, 5


def irregularity(question: Question) -> Line | None:
    """Return why the model is not regular, as a clause: at the estimates or, without data, anywhere."""
    model, params = question.model, question.params
    moving = [c for law in model.laws for c in law.support if c.has(*params) and c.has(*law.variables)]
    smooth = not moving and not kinked(question)
    verdicts = [] if smooth else [list(_rough(question, *trial)) for trial in _trials(question)]
    rough = [place for places in verdicts for place in places]
    counted = any(law.discrete and sp.Tuple(*moving).has(*law.variables) for law in model.laws)
    if counted or (moving and not verdicts) or any(place.kind == "cliff" for place in rough):
        return say(
            "the support depends on {} ({}), so differentiating under the integral or sum misses a term "
            "from the moving edge, and the score need not have mean 0",
            listed([p for p in params if sp.Tuple(*moving).has(p)]),
            listed([question.shown(c) for c in moving]),
        )
    if whole := [p for p in params if p.is_integer or model.ranges[p].choices]:
        return say("the likelihood has no derivative in {}, whose values are isolated", listed(whole))
    if any(law.discrete and kinks(law, params) for law in model.laws):
        return say("the probability of a value has a corner, where it has no derivative in the parameters")
    if rough:
        reason = say(REASONS[rough[0].kind], listed([p for p in params if p in rough[0].params]))
        return reason if all(verdicts) else say("for some values of the parameters, {}", reason)
    return None


def kinked(question: Question) -> bool:
    """Has the log-likelihood a corner or a step where a parameter meets an observation?"""
    return any(kinks(law, question.params) for law in question.model.laws)


def _trials(question: Question) -> list[tuple[Point, Sample]]:
    if question.point and question.sample:
        return [(question.point, question.sample)]
    trials = drawn(question.model, _ROWS, _POINTS)
    return [(dict(zip(question.params, values, strict=True)), sample) for values, sample in trials]


def _rough(question: Question, point: Point, sample: Sample) -> Iterator[Rough]:
    for law in question.model.laws:
        columns: dict[str, Array] = {}
        for part in question.loglik.parts:
            if law.var.name in part.sources.values() and part.size.name in sample.groups:
                rows = sample.groups[part.size.name].columns
                columns = {source: rows[column.name] for column, source in part.sources.items()} | columns
        columns = columns or dict(sample.groups[law.size.name].columns)
        yield from rough_places(law, {**sample.constants, **point}, frozenset(question.params), columns)
