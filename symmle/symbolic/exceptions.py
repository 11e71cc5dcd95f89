"""The samples on which a formula fails, in words."""

from __future__ import annotations

import sympy as sp

from symmle.likelihood.algebra import factored, linear, outer_statistics, put, row_form
from symmle.likelihood.facts import Facts
from symmle.notation.prose import Chain, Line, chain, listed, say
from symmle.notation.sample import Statistic, columns_of
from symmle.symbolic.equations import roots
from symmle.symbolic.feasible import End
from symmle.symbolic.problem import Problem
from symmle.symbolic.tidy import tidy


def may_vanish(expr: sp.Expr, facts: Facts) -> sp.Expr | None:
    """Return the part of `expr` that is zero for some samples, if any."""
    if 0 not in facts.sign(expr):
        return None
    factors = (f.as_base_exp() for f in sp.Mul.make_args(factored(expr)))
    weak = sp.Mul(*(b for b, e in factors if not e.is_negative and b.has(Statistic) and 0 in facts.sign(b)))
    return None if weak == 1 else weak if facts.nonnegative(weak) else -weak


def when_zero(expr: sp.Expr, facts: Facts) -> Line:
    """Describe the samples on which a quantity that is never negative is zero."""
    columns = {c for s in outer_statistics(expr) for c in columns_of(s.row)}
    row = row_form(expr) if not isinstance(expr, Statistic) or expr.row.is_Boolean or row_form(expr) else None
    if len(columns) == 1 and not expr.free_symbols - {s.size for s in expr.atoms(Statistic)}:
        column = next(iter(columns))
        if row is not None and not row.has(Statistic) and facts.nonnegative(row):
            zeros = [
                sp.Integer(v) for v in facts.values(column) or () if put(row, {column: sp.Integer(v)}) == 0
            ]
            if zeros := zeros or (facts.smooth(row, column) and roots(row, column, facts)) or []:
                return say("every {} is {}", column, listed(zeros, " or "))
        elif factored(_on_equal_rows(expr)) == 0:
            return say("all the {} are equal", column)
    return (_equation(tidy(expr)),)


def _equation(zero: sp.Expr) -> Chain:
    """Return zero = 0, with the data on the left and no minus sign before them."""
    right, left = zero.as_independent(Statistic, as_Add=True)
    turn = -1 if left.could_extract_minus_sign() else 1
    return chain(turn * left, "=", -turn * right)


def _on_equal_rows(expr: sp.Expr) -> sp.Expr:
    def each(statistic: Statistic) -> sp.Expr:
        value = row_form(statistic)
        return statistic.row if value is None else statistic.size * value

    return expr.replace(lambda e: isinstance(e, Statistic), each)


def runs_off(when: Line, param: sp.Symbol, end: End) -> Line:
    return say(
        "If {}, the likelihood keeps rising as {}, and there is no MLE.", when, chain(param, "→", end.value)
    )


def at_end(problem: Problem, param: sp.Symbol, end: End, room: sp.Expr) -> tuple[Line, ...]:
    """Say what happens on the samples where `room` is zero, which push `param` to an open end."""
    weak = may_vanish(room, problem.facts) if end.strict else None
    if weak is None or weak.has(*problem.unknowns):
        return ()
    when, towards = when_zero(weak, problem.facts), chain(param, "→", end.value)
    height = given_zero(problem.reduced(param), weak).xreplace({param: given_zero(end.value, weak)})
    if height.has(sp.zoo) and not height.has(sp.nan) and not _vanishes_too(height):
        return (say("If {}, the likelihood grows without bound as {}, and there is no MLE.", when, towards),)
    return (say("If {}, the likelihood is highest at the edge {}.", when, chain(param, "=", end.value)),)


def given_zero(expr: sp.Expr, zero: sp.Expr) -> sp.Expr:
    """Simplify `expr` on the samples where `zero`, which is never negative, is zero."""
    statistics = sorted(outer_statistics(zero), key=sp.default_sort_key)
    if all(
        term.as_coeff_Mul()[0] > 0 and term.as_coeff_Mul()[1] in statistics for term in sp.Add.make_args(zero)
    ):
        return put(expr, dict.fromkeys(statistics, sp.S.Zero))
    for statistic in statistics:
        if line := linear(zero, statistic):
            return put(expr, {statistic: -line[1] / line[0]})
    return expr


def _vanishes_too(height: sp.Expr) -> bool:
    """Is the infinite term multiplied by a statistic, which may itself be zero on these samples?"""
    return any(term.has(sp.zoo) and term.has(Statistic) for term in sp.Add.make_args(height))
