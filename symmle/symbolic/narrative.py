"""A route told as steps, and its conclusion."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

import sympy as sp

from symmle.notation.labels import Hat
from symmle.notation.prose import Line, Step, chain, listed, mapped, say
from symmle.symbolic.opening import score_line
from symmle.symbolic.problem import Move, Problem, Values
from symmle.symbolic.search import Route
from symmle.symbolic.tidy import nodes, termwise, tidy

NO_MLE = (
    say("No maximum-likelihood estimator exists: the likelihood has no highest point."),
    say("It may still have a local maximum, which a fit to data looks for and labels as local."),
)
_SHORT = 10  # nodes in a formula that is better written out than referred to by other estimates


def route_steps(route: Route, argument: Line | None, caveat: Line | None) -> Iterator[Step]:
    """Yield the steps of each move, then the case for the maximum, then what is left to a root finder."""
    hats: dict[sp.Symbol, sp.Expr] = {}
    reasons: list[Line] = []
    remarks: list[Line] = []
    for index, (problem, move) in enumerate(route.moves):
        first, *others = move.steps
        lead: list[Line] = []
        if index:
            lead += _profile(route.moves[index - 1][1], problem)
            lead += [
                score_line(problem, p) for p in move.values if not (move.rootless or problem.cornered(p))
            ]
        elif len(move.values) < len(problem.unknowns):
            lead.append(say("First maximise over {}, with the rest held fixed.", listed(list(move.values))))
        steps = [Step(first.title, (*lead, *first.lines)), *others]
        if move.after:
            steps += [Step("Peak", move.argument), *move.after]
        else:
            reasons += mapped(move.argument, hats)
        yield from (replace(step, lines=mapped(step.lines, hats)) for step in steps if step.lines)
        remarks += mapped(move.remarks, hats)
        hats |= {p: Hat(p) for p in move.values}
    if route.endless:
        return
    if route.rest.unknowns:
        yield from _what_is_left(route, hats, reasons, argument or caveat, bool(argument))
    elif closing := [*reasons, *_verdict(route, argument)]:
        yield Step("Maximum", tuple(closing))
    if remarks:
        yield Step("Note", tuple(dict.fromkeys(remarks)))


def _profile(move: Move, problem: Problem) -> list[Line]:
    """Say what was put in to reach this problem."""
    values = [chain(p, "=", tidy(v)) for p, v in move.values.items() if not problem.loglik.has(p) and v != p]
    given = listed(values or list(move.values))
    return [
        say("Putting in {} gives the profile log-likelihood", given),
        (chain(problem.label, "=", termwise(problem.loglik)),),
    ]


def _verdict(route: Route, argument: Line | None) -> list[Line]:
    if argument:
        return [argument]
    if not all(move.proved for _, move in route.moves):
        return [say("No proof of a global maximum was found. The answer was checked numerically instead.")]
    if len(route.moves) > 1:
        return [say("Each value is best whatever the later parameters are, so this is the global maximum.")]
    return []


def _what_is_left(
    route: Route, hats: Values, reasons: list[Line], comment: Line | None, argued: bool
) -> Iterator[Step]:
    rest, names = route.rest, listed(route.rest.unknowns)
    if reasons:
        yield Step("Best given the rest", tuple(reasons))
    lines: list[Line] = []
    smooth = [p for p in rest.unknowns if not (p.is_integer or p in rest.choices or rest.cornered(p))]
    if route.moves and smooth and rest.loglik is not sp.nan and not any(map(rest.jumps, smooth)):
        lines += [*_profile(route.moves[-1][1], rest), *(score_line(rest, p) for p in smooth)]
    if len(smooth) == len(rest.unknowns):
        lines.append(
            say(
                "No closed form was found for {}. With data, a root finder solves the score equation{}.",
                names,
                "s" * (len(smooth) > 1),
            )
        )
    else:
        lines.append(
            say("No closed form was found for {}. With data, a numerical search finds the maximum.", names)
        )
    if not argued and any(gap.expr.has(*rest.unknowns) and not gap.expr.is_Symbol for gap in rest.limits):
        lines.append(
            say("The maximum may also lie on an edge of the allowed values, so the edges are compared too.")
        )
    yield Step("No closed form", (*mapped(lines, hats), *([comment] if comment else [])))


def answer_lines(
    problem: Problem,
    route: Route,
    values: Values,
    intervals: Mapping[sp.Symbol, tuple[sp.Expr, sp.Expr]],
    roots: Mapping[sp.Symbol, sp.Symbol],
) -> tuple[Line, ...]:
    """Return the estimators in the model's order. `roots` maps each stand-in for σ² to σ."""
    hats = {p: Hat(p) for p in problem.unknowns}
    moves = {p: move for _, move in route.moves for p in move.values}
    lines: list[Line] = []
    for param in (p for p in problem.unknowns if p in moves):
        move = moves[param]
        if move.answer and param != next(p for p in problem.unknowns if p in move.values):
            continue
        if move.answer:
            lines += mapped(move.answer, {p: hat for p, hat in hats.items() if p not in move.values})
        elif move.on_edge and param in intervals:
            low, high = intervals[param]
            lines.append(
                say(
                    "Every {}{} with {} is a maximum-likelihood estimate.",
                    "whole number " * bool(param.is_integer),
                    Hat(param),
                    chain(low, "<=", Hat(param), "<=", high),
                )
            )
        else:
            local = tidy(move.values[param])
            full = values[param]
            shown = (full if nodes(full) <= max(_SHORT, nodes(local)) else local).xreplace(hats)
            lines.append((chain(Hat(param), "=", shown),))
            if param in roots:
                lines.append((chain(Hat(roots[param]), "=", sp.sqrt(shown, evaluate=False)),))
    if left := route.rest.unknowns:
        lines.append(
            say(
                "{} {} no closed form here: fit the model to data.",
                listed([Hat(p) for p in left]),
                "have" if len(left) > 1 else "has",
            )
        )
    return tuple(lines)
