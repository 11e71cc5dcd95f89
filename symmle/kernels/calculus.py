"""Integrals, series and derivatives that SymPy left undone, in forms that a program can compute."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import combinations, pairwise

import sympy as sp

from symmle.errors import SymmleError
from symmle.kernels.graph import Graph, Node
from symmle.kernels.program import Program
from symmle.notation.sample import Indicator, Statistic


def by_quadrature(
    expr: sp.Integral | sp.Sum,
    g: Graph,
    value: Callable[[sp.Basic], Node],
    compiled: Callable[[sp.Expr, Sequence[sp.Basic]], Program],
) -> tuple[Node, Node]:
    """Return (m, e) with m·exp(e) for an integral or a series. An integral is cut at its kinks."""
    *inner, (variable, *ends) = expr.limits
    if len(ends) != 2:
        raise SymmleError("an integral without limits has no value. Give both of its limits.")
    body = expr.func(expr.function, *inner) if inner else expr.function
    others = _outside_parts(body, variable)
    program = g.constant(compiled(body, [variable, *others]))
    op, kinks = ("integral", _kinks(body, variable)) if isinstance(expr, sp.Integral) else ("series", [])
    low, high = map(value, ends)
    cuts = [g.apply("maximum", low, g.apply("minimum", value(kink), high)) for kink in kinks]
    for i, j in combinations(range(len(cuts)), 2):  # sorts them, whatever their values turn out to be
        cuts[i], cuts[j] = g.apply("minimum", cuts[i], cuts[j]), g.apply("maximum", cuts[i], cuts[j])
    pairs = [g.apply(op, program, a, b, *map(value, others)) for a, b in pairwise([low, *cuts, high])]
    pieces = [
        (g.apply("getitem", pair, g.constant(0)), g.apply("getitem", pair, g.constant(1))) for pair in pairs
    ]
    if len(pieces) == 1:
        return pieces[0]
    shift = g.fold("maximum", [e for _, e in pieces])
    return g.sum(g.scale(m, g.sum([e], [shift])) for m, e in pieces), shift


def _outside_parts(body: sp.Expr, variable: sp.Symbol) -> list[sp.Basic]:
    """Return the symbols and statistics that an integrand takes from outside."""
    statistics = body.atoms(Statistic)
    rest = body.xreplace({s: sp.Dummy() for s in statistics}).free_symbols & body.free_symbols
    return sorted((rest - {variable}) | statistics, key=sp.default_sort_key)


def _kinks(body: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
    """Return where an integrand may have a corner or a jump, as far as linear equations say."""
    switches = [node.args[0] for node in body.atoms(sp.Abs, sp.sign, sp.Heaviside)]
    switches += [node.args[0] - node.args[1] for node in body.atoms(sp.Rel, sp.Min, sp.Max)]
    bound = {v for inner in body.atoms(sp.Integral, sp.Sum) for v in inner.variables} - {variable}
    found = set()
    for switch in switches:
        slope = switch.diff(variable)
        if slope != 0 and not slope.has(variable) and not switch.has(*bound):
            found.add(-switch.xreplace({variable: sp.S.Zero}) / slope)
    return sorted(found, key=sp.default_sort_key)


def done_derivative(expr: sp.Derivative | sp.Subs) -> sp.Expr:
    """Return a derivative that SymPy left undone: 0 for a step function, else a central difference."""
    if isinstance(expr, sp.Subs):
        inner = done_derivative(expr.expr) if isinstance(expr.expr, sp.Derivative) else expr.expr
        return inner.xreplace(dict(zip(expr.variables, expr.point, strict=True)))
    if isinstance(expr.expr, sp.floor | sp.ceiling | sp.sign | Indicator):
        return sp.S.Zero
    result = expr.expr
    for variable in expr.variables:
        step = sp.Float(5e-4)
        at = {k: result.xreplace({variable: variable + k * step}) for k in (-2, -1, 1, 2)}
        result = (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / (12 * step)
    return result
