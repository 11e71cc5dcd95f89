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


def whole_power(factor: sp.Expr) -> tuple[sp.Expr, int]:
    """Return (b, k) where `factor` is b to a small integer k, as exp(−2z) is the square of exp(−z)."""
    if not isinstance(factor, sp.Pow | sp.exp):
        return factor, 1
    count, rest = factor.exp.as_coeff_Mul()
    if not count.is_Integer or abs(count) > 8 or (abs(count) == 1 and rest != 1):
        return factor, 1
    if rest == 1:
        return factor.base, int(count)
    return factor.base ** (factor.exp / abs(count)), abs(int(count))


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


class ErfGap(sp.Function):
    """erf(u) − erf(v), kept whole because both are nearly ±1 in the tails."""


@lru_cache(maxsize=4096)
def complement(expr: Any) -> Any:
    """Return 1 − erf(z) as erfc(z), and likewise the other probabilities that are written as differences."""
    if isinstance(expr, sp.Add) and len(expr.args) <= 3:
        for rewrite in (_error_functions, _incomplete_gamma, _other_share, _two_exponentials):
            if (better := rewrite(expr)) is not None:
                return better
    return expr


def _error_functions(expr: sp.Add) -> sp.Expr | None:
    constant, terms = expr.as_coeff_add()
    erfs = []
    for factor, function in (term.as_coeff_Mul() for term in terms):
        if not isinstance(function, sp.erf | sp.erfc):
            return None
        constant += factor if isinstance(function, sp.erfc) else 0
        erfs.append((-factor if isinstance(function, sp.erfc) else factor, function.args[0]))
    (c, u), *others = erfs
    if not others and abs(constant) == abs(c):
        return constant * sp.erfc(-c / constant * u, evaluate=False)
    if len(others) == 1 and constant == 0 and abs(others[0][0]) == abs(c):
        return c * ErfGap(u, -others[0][0] / c * others[0][1])
    return None


def _incomplete_gamma(expr: sp.Add) -> sp.Expr | None:
    if gap := _gap(expr):
        constant, factor, u = gap
        for tail, other in ((sp.lowergamma, sp.uppergamma), (sp.uppergamma, sp.lowergamma)):
            for part in sp.Mul.make_args(u):
                if isinstance(part, tail) and factor * u * sp.gamma(part.args[0]) == -constant * part:
                    return constant * other(*part.args, evaluate=False) / sp.gamma(part.args[0])
    return None


def _other_share(expr: sp.Add) -> sp.Expr | None:
    """Return 1 − a/(a + b) as b/(a + b)."""
    if (gap := _gap(expr)) and gap[0] == -gap[1]:
        for factor in sp.Mul.make_args(gap[2]):
            if factor.is_Pow and factor.exp == -1 and factor.base.is_Add:
                whole, share = factor.base, gap[2] / factor
                if share in whole.args:
                    return gap[0] * (whole - share) / whole
    return None


def _two_exponentials(expr: sp.Add) -> sp.Expr | None:
    (c, u), (d, v), *others = (term.as_coeff_Mul() for term in expr.args)
    if others or c != -d or not (isinstance(u, sp.exp) and isinstance(v, sp.exp)):
        return None
    u, v = (u, v) if c > 0 else (v, u)
    return sp.Mul(abs(c), u, 1 - sp.exp(v.exp - u.exp, evaluate=False))
