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
    if not expr.args:
        return expr
    plain = shifted_together(expr)
    product = turned(factored(plain))
    forms = [product, turned(sp.powsimp(product, combine="exp")), plain, expr]
    if length(product) < _LONGEST and product.has(sp.Function):
        forms.append(expanded(product))
    return min(forms, key=length)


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
