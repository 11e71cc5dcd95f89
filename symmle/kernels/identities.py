"""Quick structural facts about expressions, and the rewrites that avoid cancellation."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import sympy as sp

from symmle.notation.sample import Count, Indicator, Statistic

_NEVER_NEGATIVE = (sp.exp, sp.Abs, sp.cosh, sp.sech, sp.erfc, sp.uppergamma, sp.lowergamma, Indicator, Count)
_KEEP_THE_SIGN = (sp.Add, sp.Mul, sp.gamma, sp.factorial, sp.beta, sp.RisingFactorial, Statistic)


@lru_cache(maxsize=4096)
def is_nonnegative(expr: Any) -> bool:
    """Return whether the form alone shows it. SymPy's own assumptions take far longer on sums."""
    if expr.is_Atom:
        return bool(expr.is_extended_nonnegative)
    if isinstance(expr, sp.Pow):
        return is_nonnegative(expr.base) or (expr.exp.is_Rational and not expr.exp.is_odd)
    if isinstance(expr, sp.binomial):
        return all(x.is_Atom and x.is_integer and x.is_nonnegative for x in expr.args)
    if isinstance(expr, _KEEP_THE_SIGN):
        return all(map(is_nonnegative, expr.args))
    return isinstance(expr, _NEVER_NEGATIVE)


def _gap(expr: sp.Basic) -> tuple[sp.Expr, sp.Expr, sp.Expr] | None:
    """Return (c, d, u) where `expr` is c + d·u with numbers c and d."""
    if isinstance(expr, sp.Add) and len(expr.args) == 2:
        constant, other = sorted(expr.args, key=lambda term: not term.is_Number)
        if constant.is_Number:
            return constant, *other.as_coeff_Mul()
    return None


def exponential_gap(expr: sp.Basic) -> tuple[sp.Expr, sp.Expr] | None:
    """Return (d, u) where `expr` is d·(u − 1) and u is an exponential, for expm1."""
    if gap := _gap(expr):
        constant, factor, u = gap
        if constant == -factor and (
            isinstance(u, sp.exp) or (u.is_Pow and not u.exp.is_Integer and u.exp != sp.S.Half)
        ):
            return factor, u
    return None


def complement(expr: Any) -> Any:
    """Return 1 − erf(z) as erfc(z), and likewise the other tails that are written as differences."""
    if not (gap := _gap(expr)):
        return expr
    constant, factor, u = gap
    if isinstance(u, sp.erf) and abs(constant) == abs(factor):
        return constant * sp.erfc(-factor / constant * u.args[0], evaluate=False)
    if isinstance(u, sp.erfc) and constant == -2 * factor:
        return -factor * sp.erfc(-u.args[0], evaluate=False)
    for tail, other in ((sp.lowergamma, sp.uppergamma), (sp.uppergamma, sp.lowergamma)):
        for part in sp.Mul.make_args(u):
            if isinstance(part, tail) and factor * u * sp.gamma(part.args[0]) == -constant * part:
                return constant * other(*part.args, evaluate=False) / sp.gamma(part.args[0])
    return expr


def outside_parts(body: sp.Expr, variable: sp.Symbol) -> list[sp.Basic]:
    """Return the symbols and statistics that an integrand takes from outside."""
    statistics = body.atoms(Statistic)
    rest = body.xreplace({s: sp.Dummy() for s in statistics}).free_symbols & body.free_symbols
    return sorted((rest - {variable}) | statistics, key=sp.default_sort_key)


def kinks(body: sp.Expr, variable: sp.Symbol) -> list[sp.Expr]:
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
