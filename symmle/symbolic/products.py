"""The likelihood as a product of powers, read off its logarithm."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp

from symmle.notation.sample import Product, Total
from symmle.symbolic.tidy import length


def exponential(loglik: sp.Expr) -> sp.Expr:
    """Return the likelihood as a product of powers, given its logarithm."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for base, power in _powers(loglik, sp.S.One):
        powers[base] = powers.get(base, sp.S.Zero) + power
    return sp.Mul(
        *(base ** min(power, sp.expand_mul(power, deep=False), key=length) for base, power in powers.items())
    )


def _powers(expr: sp.Expr, times: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    if expr.is_Add:
        for term in expr.args:
            yield from _powers(term, times)
    elif isinstance(expr, sp.log):
        yield expr.args[0], times
    elif isinstance(expr, Total) and isinstance(expr.row, sp.log):
        yield Product(expr.row.args[0]), times
    elif expr.is_Mul and (
        logs := [f for f in expr.args if any(base != sp.E for base, _ in _powers(f, times))]
    ):
        first = min(logs, key=lambda f: isinstance(f, Total))
        yield from _powers(first, times * expr / first)
    else:
        yield sp.E, times * expr
