"""The ends of a support, and the places inside it where a density may change its manner."""

from __future__ import annotations

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from symmle.model.model import Law
from symmle.model.spans import common_span, crossings


def bounds(law: Law) -> tuple[sp.Expr, sp.Expr] | None:
    """Return the ends of the support, or None if it is not plainly one interval.

    The ends of a discrete support are its first and last integers.
    """
    span = common_span((c for c in law.support if c.has(law.var)), law.var)
    if span is None:
        return None
    span = span.whole() if law.discrete else span
    return span.low, span.high


def landmarks(expr: sp.Basic, name: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Return the values of `name` at which a part of `expr` is zero: its edges, kinks, poles and centres."""
    return tuple(
        dict.fromkeys(point for part in turning_parts(expr, name) for point in crossings(part, name))
    )


def turning_parts(expr: sp.Basic, name: sp.Symbol) -> Iterator[sp.Expr]:
    """Yield the parts of `expr` that hold `name` and whose sign may matter."""
    if name not in expr.free_symbols or isinstance(expr, sp.Integral | sp.Sum):
        return
    if isinstance(expr, Relational):
        yield expr.lhs - expr.rhs
    elif isinstance(expr, sp.Min | sp.Max):
        yield from (a - b for a, b in zip(expr.args, expr.args[1:], strict=False))
    elif expr.is_Add or expr == name or isinstance(expr, sp.log):
        yield expr
    for arg in expr.args:
        yield from turning_parts(arg, name)
