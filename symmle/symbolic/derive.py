"""From a log-likelihood to a derivation: find a route, check it numerically, and tell it in steps."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import sympy as sp

from symmle.budget import if_quick
from symmle.likelihood.algebra import factored
from symmle.likelihood.loglik import LogLikelihood
from symmle.notation.limits import TooLarge
from symmle.notation.prose import Line, mapped
from symmle.refusals import Refused, refusals
from symmle.symbolic.arguments import concavity, exponential_family, log_concave_family, ridge
from symmle.symbolic.crosscheck import survives
from symmle.symbolic.derivation import Derivation, Kind
from symmle.symbolic.narrative import NO_MLE, answer_lines, route_steps
from symmle.symbolic.opening import opening_steps
from symmle.symbolic.problem import Problem, resolved
from symmle.symbolic.search import Route, search
from symmle.symbolic.setup import first_problem, score_of, squared_names
from symmle.symbolic.tidy import tidy
from symmle.symbolic.unbounded import unbounded

T = TypeVar("T")

_SEARCH_S, _ASIDE_S = 8.0, 3.0


def derive(loglik: LogLikelihood) -> Derivation:
    """Maximise as far as formulas go. What is left, or loses the cross-check, is left to a root finder."""
    squares = squared_names(loglik)
    problem = first_problem(loglik, squares)
    if path := _attempt(_ASIDE_S, lambda: unbounded(loglik, first_problem(loglik, {}).limits)):
        steps = (*opening_steps(loglik, problem, ()), path)
        result = Derivation(loglik, "none", steps, NO_MLE)
    else:
        route = _attempt(_SEARCH_S, lambda: search(problem)) or Route((), problem)
        result = _told(loglik, problem, route, squares)
        if result.formulas and not survives(
            loglik, result.formulas, problem.trials, result.certainty == "proved"
        ):
            result = _told(loglik, problem, Route((), problem), squares)
    back = {square: param**2 for param, square in squares.items()}
    return replace(
        result,
        steps=tuple(replace(step, lines=mapped(step.lines, back)) for step in result.steps),
        answer=mapped(result.answer, back),
        score={p: score_of(loglik, p) for p in loglik.params},
    )


def _attempt(seconds: float, call: Callable[[], T]) -> T | None:
    """Return None where SymPy runs out of time or meets a value it cannot handle, such as max(0, 1/0)."""
    try:
        with refusals():
            return if_quick(seconds, call)
    except (Refused, TooLarge):
        return None


def _told(
    loglik: LogLikelihood, problem: Problem, route: Route, squares: dict[sp.Symbol, sp.Symbol]
) -> Derivation:
    moves = [move for _, move in route.moves]
    rootless = {p for move in moves if move.rootless for p in move.values}
    opening = tuple(opening_steps(loglik, problem, rootless))
    if route.endless:
        return Derivation(loglik, "none", (*opening, *route_steps(route, None, None)), NO_MLE[:1])
    caveat = _attempt(_ASIDE_S, lambda: ridge(loglik, problem.trials)) if route.rest.unknowns else None
    argument = None if caveat else _attempt(_ASIDE_S, lambda: _global_argument(loglik, route))
    back = {square: param**2 for param, square in squares.items()}
    roots = {square: param for param, square in squares.items()}
    values = {p: tidy(v) for p, v in route.values.items()}
    formulas = {roots.get(p, p): (sp.sqrt(v) if p in roots else v).xreplace(back) for p, v in values.items()}
    intervals = _intervals(route)
    proved = all(move.proved or (move.interior and argument) for move in moves)
    return Derivation(
        loglik,
        _kind(loglik, route, formulas, intervals),
        (*opening, *route_steps(route, argument, caveat)),
        answer_lines(problem, route, values, intervals, roots),
        {p: formulas[p] for p in loglik.params if p in formulas},
        intervals,
        certainty=None if not formulas else "proved" if proved else "checked",
        on_edge=frozenset(p for move in moves if move.on_edge for p in move.values),
        concave=all(move.unimodal for move in moves) and bool(argument or not route.rest.unknowns),
    )


def _global_argument(loglik: LogLikelihood, route: Route) -> Line | None:
    """Find a reason for a global maximum in what the moves have not proved."""
    if not route.rest.unknowns:
        open_case = next((problem for problem, move in route.moves if move.interior), None)
        return (exponential_family(loglik) or concavity(open_case)) if open_case else None
    profiled = all(move.proved for _, move in route.moves) and route.rest.loglik is not sp.nan
    found = exponential_family(loglik) or (concavity(route.rest) if profiled else None)
    return found or log_concave_family(loglik)


def _intervals(route: Route) -> dict[sp.Symbol, tuple[sp.Expr, sp.Expr]]:
    """Return the stretches of maximisers that have not shrunk to a point, and that nothing leans on."""
    values = resolved(route.values)
    leaned_on = {s for _, move in route.moves for v in move.values.values() for s in v.free_symbols}
    intervals = {}
    for _, move in route.moves:
        for param, ends in move.intervals.items():
            low, high = (end.xreplace(values) for end in ends)
            if factored(high - low) != 0 and not (move.on_edge and param in leaned_on):
                intervals[param] = (tidy(low), tidy(high)) if move.on_edge else (low, high)
    return intervals


def _kind(loglik: LogLikelihood, route: Route, formulas: dict, intervals: dict) -> Kind:
    if len(formulas) < len(loglik.params):
        return "partial" if formulas else "numeric"
    on_edge = [p for _, move in route.moves if move.on_edge for p in move.values]
    return "interval" if any(p in intervals for p in on_edge) else "order" if on_edge else "closed"
