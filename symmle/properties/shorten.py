"""Short forms of expectations, which come out of their rules with gamma functions that cancel."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import sympy as sp

from symmle.likelihood.algebra import expanded, factored
from symmle.symbolic.tidy import length, turned

_MAX_SHIFT = 12
_LONGEST = 400  # operations; a longer formula is not worth multiplying out


@lru_cache(maxsize=1024)
def shorten(expr: sp.Expr) -> sp.Expr:
    """Return the shortest of a few equal forms."""
    if not expr.args or expr.has(sp.Piecewise):
        return expr
    plain = shifted_together(expr.replace(lambda e: e.is_Pow and not e.exp.is_Integer, _split_root))
    product = turned(factored(plain))
    forms = [product, turned(sp.powsimp(product, combine="exp")), plain, expr]
    if length(product) < _LONGEST and (product.has(sp.Function) or not product.is_rational_function()):
        forms += [sp.factor_terms(expanded(product)), _by_function(expanded(product))]
    elif product.has(sp.pi):
        forms.append(sp.factor_terms(expanded(product)))
    return min(map(_absorbed, forms), key=length)


def _split_root(power: sp.Pow) -> sp.Expr:
    base = sp.factor_terms(power.base) if power.base.is_Add else power.base
    return sp.expand_power_base(base**power.exp, deep=False)


def _by_function(total: sp.Expr) -> sp.Expr:
    """Gather the terms that share their special functions."""
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(total):
        rational, special = term.as_independent(sp.Function, as_Add=False)
        groups[special] = groups.get(special, sp.S.Zero) + rational
    return sp.Add(*(special * turned(factored(rational)) for special, rational in groups.items()))


def _absorbed(expr: sp.Expr) -> sp.Expr:
    """Write a·Γ(a) as Γ(a + 1)."""
    for function in sp.Mul.make_args(expr):
        if isinstance(function, sp.gamma) and function.args[0] in expr.args and expr.is_Mul:
            return expr / function / function.args[0] * sp.gamma(function.args[0] + 1)
    return expr


def upright(expr: sp.Expr, sign: Callable[[sp.Expr], int]) -> sp.Expr:
    """Turn each bracket that `sign` takes to be negative, as p/(1 − p)² for p/(p − 1)². The value is kept."""
    if expr.is_Add:
        return sp.Add(*(upright(term, sign) for term in expr.args))
    factors = []
    for factor in sp.Mul.make_args(expr):
        base, power = factor.as_base_exp()
        turn = base.is_Add and power.is_Integer and sign(base) < 0
        factors += [sp.S.NegativeOne**power, (-base) ** power] if turn else [factor]
    return sp.Mul(*factors)


def shifted_together(expr: sp.Expr) -> sp.Expr:
    """Write Γ(a + 2) as a(a + 1)·Γ(a) where Γ(a) occurs too, and likewise its logarithmic derivatives."""
    if expr.has(sp.gamma):
        expr = _lowered(expr, expr.atoms(sp.gamma), lambda f, a: a * f)
    for order in {f.args[0] for f in expr.atoms(sp.polygamma)}:
        step = (-1) ** order * sp.factorial(order)
        alike = {f for f in expr.atoms(sp.polygamma) if f.args[0] == order}
        expr = _lowered(expr, alike, lambda f, a, step=step, order=order: f + step / a ** (order + 1))
    return expr


def _lowered(expr: sp.Expr, functions: set[sp.Expr], raised: Callable[..., sp.Expr]) -> sp.Expr:
    """Express each function by the lowest one a whole step away; `raised(f(a), a)` is f(a + 1)."""
    change = {}
    arguments = {f: expanded(f.args[-1]) for f in sorted(functions, key=sp.default_sort_key)}
    for function, argument in arguments.items():
        steps = {f: argument - other for f, other in arguments.items()}
        lowest = max((f for f, k in steps.items() if k.is_Integer and k <= _MAX_SHIFT), key=steps.__getitem__)
        change[function] = lowest
        for k in range(steps[lowest]):
            change[function] = raised(change[function], arguments[lowest] + k)
    return expr.xreplace(change)
