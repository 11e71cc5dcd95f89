"""What an interval is wanted for: a parameter, or a function of the parameters that was typed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.kernels.data import Array, Sample
from symmle.kernels.kernel import Kernel
from symmle.notation.names import spelling_in
from symmle.notation.prose import Line

if TYPE_CHECKING:
    from symmle.estimation.route import Route
    from symmle.properties import targets
    from symmle.properties.question import Question

Values = Mapping[sp.Symbol, float]
Function = Callable[[Array], Any]
"""Of points, whose last axis runs over the model's parameters. NaN where it does not exist."""


@dataclass(frozen=True)
class Target:
    name: str
    label: sp.Basic
    params: frozenset[sp.Symbol]
    function: Function
    absence: Line = ()
    """Why it has no value at the estimates, if that is known."""


def targets_of(
    route: Route, constants: Values, texts: Iterable[str], estimates: Values | None = None
) -> list[Target]:
    """Return one target for each distinct name. Given `estimates`, formulas are checked there."""
    found = (_target(route, constants, text, estimates or {}) for text in texts)
    return list({target.name: target for target in found}.values())


def _target(route: Route, constants: Values, asked: object, estimates: Values) -> Target:
    """Return the parameter of this name, or else the function that is described."""
    params = route.loglik.params
    names = [p.name for p in params]
    if name := spelling_in(names, str(asked)):
        index = names.index(name)
        return Target(name, params[index], frozenset([params[index]]), lambda points: points[..., index])
    from symmle.properties.targets import Numbers, text_of

    question, typed, target = _typed(route, tuple(constants.items()), text_of(asked, route.loglik.model))
    if not estimates:
        return target
    numbers = Numbers(replace(question, point=estimates), typed)
    if numbers.complaint() and (numbers.absent or typed.function is None):
        return replace(target, function=_nowhere, absence=numbers.complaint())
    return replace(target, function=_by_quadrature(question, typed)) if numbers.refutes_formula else target


def _nowhere(points: Array) -> Any:
    return np.full(points.shape[:-1], np.nan)


@lru_cache(maxsize=64)
def _typed(
    route: Route, constants: tuple[tuple[sp.Symbol, float], ...], text: str
) -> tuple[Question, targets.Target, Target]:
    from symmle.properties.question import Question
    from symmle.properties.targets import read_targets

    sample = Sample({}, dict(constants))
    question = Question(route.derivation, sample=sample)
    (typed,) = read_targets(question, [text])
    params, label = question.params, question.shown(typed.asked)
    if typed.assumed:
        raise SymmleError(f'"{text}" holds a name that has no value. Put a number in its place.')
    if typed.function is None:
        return question, typed, Target(text, label, frozenset(params), _by_quadrature(question, typed))
    if typed.function is sp.nan:
        raise SymmleError(
            f'"{text}" does not exist in this model, since its integral or sum diverges. '
            "Ask for the median or a probability."
        )
    kernel = Kernel([typed.function, *typed.needs], [*params, *sample.constants])

    def function(points: Array) -> Any:
        value, *needs = kernel(*np.moveaxis(points, -1, 0), *sample.constants.values())
        return np.where(np.all(np.greater(needs, 0), axis=0), value, np.nan)

    return question, typed, Target(text, label, frozenset(params) & typed.function.free_symbols, function)


def _by_quadrature(question: Question, target: targets.Target) -> Function:
    from symmle.properties.targets import Numbers

    @lru_cache(maxsize=256)
    def at(*point: float) -> float:
        there = replace(question, point=dict(zip(question.params, point, strict=True)))
        value = (
            Numbers(there, replace(target, formulas=())).value() if all(map(math.isfinite, point)) else None
        )
        return math.nan if value is None else float(value)

    return lambda points: np.apply_along_axis(lambda point: at(*point), -1, points)
