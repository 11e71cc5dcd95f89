"""The values of a name at which an expression may stop being a density, and the conventions that bound it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symmle.model.model import Law, Model, Range
from symmle.model.roles import binomial_sizes
from symmle.model.spans import Span, crossings, enclosing_span
from symmle.model.substitution import greater, positivity, substitute

_SIGN_MATTERS = (sp.Add, sp.Mul, sp.Tuple, sp.Piecewise, sp.log, sp.gamma, sp.factorial, sp.beta, sp.zeta)
_MOST = 12


@dataclass(frozen=True)
class Critical:
    """`part` is zero where the name equals `root`."""

    root: sp.Expr
    part: sp.Expr


def signed_parts(model: Model) -> list[sp.Expr]:
    """Return the expressions, free of the variables, whose signs may decide whether this is a density."""
    law = model.law
    span = enclosing_span(law.support, law.var)
    ends = [end for end in (span.low, span.high) if not end.is_infinite]
    parts = [span.high - span.low] if len(ends) == 2 else []
    for part in _parts(sp.Tuple(law.density, *law.support)):
        at_ends = (substitute(part, {law.var: end}) for end in ends)
        parts += [p for p in at_ends if not p.has(sp.sin, sp.cos)] if part.has(law.var) else [part]
    usable = (
        p
        for p in dict.fromkeys(parts)
        if not p.has(*law.variables, sp.Piecewise, sp.nan, sp.zoo, sp.oo, -sp.oo)
    )
    return sorted(usable, key=lambda part: len(part.free_symbols))


def _parts(expr: sp.Basic) -> Iterator[sp.Expr]:
    if isinstance(expr, Relational):
        yield expr.lhs - expr.rhs
    elif isinstance(expr, sp.binomial):
        yield from (*expr.args, expr.args[0] - expr.args[1])
    elif expr.is_Pow:
        if not (expr.exp.is_even and expr.exp.is_positive):
            yield from _parts(expr.base)
    elif isinstance(expr, _SIGN_MATTERS):
        if expr.is_Add:
            yield expr
        for arg in expr.args:
            yield from _parts(arg)


def criticals(name: sp.Symbol, parts: list[sp.Expr], model: Model) -> list[Critical]:
    """Return the name's critical values, the plainest first. They include the ends of its stated range."""
    allowed = model.ranges[name]
    fixed = [end for end in (allowed.low, allowed.high) if not end.is_infinite]
    found = {root: name - root for root in (*fixed, sp.S.Zero, sp.S.One, -sp.S.One)}
    for part in parts:
        for root in crossings(part, name) if part.has(name) and len(found) < _MOST else ():
            found.setdefault(root, part)
    return [Critical(root, part) for root, part in found.items()]


def conventional_floor(name: sp.Symbol, model: Model) -> float:
    """Return the value above which people keep a name, although it might give a density below it too."""
    law, allowed = model.law, model.ranges[name]
    if allowed.low != -sp.oo:
        return -np.inf
    if law.discrete and name in binomial_sizes(law.density, law.variables):
        return 0.5
    raised = any(power.base == name and not power.exp.is_Integer for power in law.density.atoms(sp.Pow))
    concentration = any(bessel.argument == name for bessel in law.density.atoms(sp.besseli))
    return 0.0 if raised or concentration or (name not in law.covariates and is_even(law, name)) else -np.inf


def is_even(law: Law, name: sp.Symbol) -> bool:
    """Say whether the law stays the same when the name changes its sign."""
    whole = sp.Tuple(law.density, *law.support)
    return bool(substitute(whole, {name: -name}) == whole)


def mixture_weights(model: Model) -> Iterator[sp.Basic]:
    """Yield the ranges of weights: names p, q, ... that are factors in a sum along with 1 − p − q − ..."""
    for total in _parts(model.law.density):
        factors = {f.as_content_primitive()[1] for t in sp.Add.make_args(total) for f in sp.Mul.make_args(t)}
        for rest in sp.ordered(factors):
            weights = [name for name in model.ranges if name in rest.free_symbols]
            if rest == 1 - sp.Add(*weights) and factors & set(weights):
                yield from (greater(weight, sp.S.Zero, strict=False) for weight in weights)
                yield positivity(rest, strict=False)


def one_turn(model: Model) -> Iterator[sp.Basic]:
    """Yield conditions that keep each parameter which is an angle to one turn, from 0 if the support is."""
    law = model.law
    start = sp.S.Zero if enclosing_span(law.support, law.var).high == 2 * sp.pi else -sp.pi
    circular = any(wave.has(law.var) for wave in law.density.atoms(sp.sin, sp.cos))
    for name in model.params if circular else ():
        turned = law.density.xreplace({name: name + 2 * sp.pi})
        if model.ranges[name] == Range() and law.density.has(name) and turned == law.density:
            yield from Span(start, start + 2 * sp.pi, start != 0, start == 0).conditions(name)
