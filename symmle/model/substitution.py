"""Replacing symbols without letting SymPy decide the conditions that hold them."""

from __future__ import annotations

from collections.abc import Mapping

import sympy as sp
from sympy.core.relational import Relational


def substitute(expr: sp.Basic, mapping: Mapping[sp.Basic, sp.Basic]) -> sp.Basic:
    """Return `expr.xreplace(mapping)`, except that y > 0 stays a condition when y is a positive symbol."""
    if expr in mapping:
        return mapping[expr]
    args = tuple(substitute(arg, mapping) for arg in expr.args)
    if args == expr.args:
        return expr
    undecided = any(arg.free_symbols for arg in args) if isinstance(expr, _CONDITIONAL) else False
    if undecided and not (isinstance(expr, sp.Piecewise) and any(c == sp.false for _, c in args)):
        return expr.func(*args, evaluate=False)
    return expr.func(*args)


_CONDITIONAL = (Relational, sp.Contains, sp.Piecewise)


def less(small: sp.Expr, large: sp.Expr, strict: bool = True) -> sp.Basic:
    """Return small < large, or small <= large, unevaluated."""
    return (sp.Lt if strict else sp.Le)(small, large, evaluate=False)


def greater(large: sp.Expr, small: sp.Expr, strict: bool = True) -> sp.Basic:
    """Return large > small, or large >= small, unevaluated."""
    return (sp.Gt if strict else sp.Ge)(large, small, evaluate=False)


def exact(expr: sp.Basic) -> sp.Basic:
    """Return `expr` with each decimal as the fraction that it spells."""
    return substitute(expr, {number: sp.Rational(str(float(number))) for number in expr.atoms(sp.Float)})
