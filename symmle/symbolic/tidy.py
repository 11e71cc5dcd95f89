"""Formulas in the form that a textbook prints: ȳ for Σy/n, n for a full set of counts, max|y|."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy as sp

from symmle.likelihood.algebra import expanded, factored, outer_statistics, put, row_form
from symmle.notation.sample import Largest, Mean, Smallest, Statistic, Total, columns_of

_LONGEST = 120  # a longer formula is left as it is


def length(expr: sp.Basic) -> float:
    """Count the operations. A statistic is one atom, though a bar over more than a letter costs."""
    if isinstance(expr, Statistic):
        return 2.2 if isinstance(expr, Mean) and not expr.row.is_Symbol else 0
    if expr.is_Pow and expr.exp == -1:
        return 0.3 + length(expr.base)
    if expr.is_Mul and expr.args[0] == -1:
        return 0.4 + length(-expr)
    return max(len(expr.args) - 1, bool(expr.args)) + sum(map(length, expr.args))


@lru_cache(maxsize=512)
def tidy(expr: sp.Expr) -> sp.Expr:
    """Return the shortest of a few equal forms."""
    if not expr.args or not expr.has(Statistic):
        return min(expr, turned(factored(expr)), key=length) if expr.args else expr
    if isinstance(expr, Statistic):
        inner = {s: s.size * Mean(s.row) for s in outer_statistics(expr.row) if _is_plain_total(s)}
        row = min(expr.row, _gathered(expr.row.xreplace(inner)), key=length) if inner else expr.row
        return expr.func(row, *expr.args[1:])
    if isinstance(expr, sp.Piecewise):
        return sp.Piecewise(*((tidy(value), condition) for value, condition in expr.args), evaluate=False)
    if isinstance(expr, sp.Max | sp.Min):
        return _largest_size(expr.func(*map(tidy, expr.args), evaluate=False))
    if isinstance(expr, sp.Function):
        return expr.func(*map(tidy, expr.args))
    whole = {e: tidy(e) for e in (*outer_statistics(expr), *expr.atoms(sp.Max, sp.Min))}
    expr = expr.xreplace(whole).replace(lambda e: e.is_Add and e.has(sp.log), _log_ratio)
    return expr if length(expr) > _LONGEST else min(map(turned, _forms(expr)), key=length)


def _is_plain_total(statistic: Statistic) -> bool:
    return isinstance(statistic, Total) and statistic.row.is_Symbol


def _gathered(row: sp.Expr) -> sp.Expr:
    """Cancel the n in (n·ȳ − β·n·x̄)/n."""
    sizes = {s.size for s in row.atoms(Statistic)}
    return row.replace(lambda e: e.is_Mul and e.has(*sizes), lambda e: min(e, factored(e), key=length))


def _forms(expr: sp.Expr) -> Iterator[sp.Expr]:
    totals = [s for s in outer_statistics(expr) if isinstance(s, Total)]
    plain = [s for s in totals if _is_plain_total(s)]
    for chosen in dict.fromkeys(((), tuple(plain), tuple(totals))):
        form = put(expr, {s: s.size * Mean(s.row) for s in chosen})
        form = form.xreplace({p: _short_root(p) for p in form.atoms(sp.Pow) if p.base.is_Add})
        yield form
        if put(form, {s: sp.Symbol(str(i)) for i, s in enumerate(outer_statistics(form))}).has(sp.Add):
            yield factored(form)
            yield (whole := expanded(form))
            number, rest = whole.primitive()
            if number != 1 and rest.is_Add:
                yield sp.Mul(number, rest, evaluate=False)


def turned(expr: sp.Expr) -> sp.Expr:
    """Return c/(b − a) for −c/(a − b)."""
    if expr.is_Mul and expr.args[0].is_negative:
        for factor in expr.args:
            base, power = factor.as_base_exp()
            if base.is_Add and power.is_odd and any(term.could_extract_minus_sign() for term in base.args):
                return -(expr / factor) * (-base) ** power
    return expr


def _log_ratio(expr: sp.Add) -> sp.Expr:
    """Return Σ ln(y/a) for Σ ln y − n·ln a, which is shorter and does not cancel."""
    sums = [s for s in outer_statistics(expr) if isinstance(s, Total)]
    row = row_form(expr) if len(expr.args) == 2 and len(sums) == 1 else None
    if row is None or len(terms := sp.Add.make_args(row)) != 2:
        return expr
    (a, top), (b, bottom) = sorted((t.as_coeff_Mul() for t in terms), key=lambda p: not columns_of(p[1]))
    if a != -b or not (isinstance(top, sp.log) and isinstance(bottom, sp.log)):
        return expr
    return a * Total(sp.log(top.args[0] / bottom.args[0]))


def termwise(expr: sp.Expr) -> sp.Expr:
    """Tidy each term of a sum by itself."""
    return sp.Add(*map(tidy, sp.Add.make_args(expr)))


def _short_root(power: sp.Pow) -> sp.Expr:
    return power if power.exp.is_Integer else sp.factor_terms(power.base) ** power.exp


def _largest_size(expr: sp.Expr) -> sp.Expr:
    for largest in expr.args:
        if isinstance(largest, Largest) and set(expr.args) == {largest, -Smallest(largest.row)}:
            return Largest(sp.Abs(largest.row)) if isinstance(expr, sp.Max) else expr
    return expr


def fewest_counts(expr: sp.Expr, partitions: Sequence[Sequence[Statistic]]) -> sp.Expr:
    """Use that each set of counts adds up to the sample size, where that is shorter."""
    for counts in partitions:
        if sum(expr.has(count) for count in counts) > 1:
            rest = counts[0].size - sp.Add(*counts)
            expr = min(expr, *(expanded(put(expr, {c: rest + c})) for c in counts), key=length)
    return expr


def nodes(expr: sp.Basic) -> int:
    """Count all that is printed, the insides of statistics included."""
    return 1 + sum(map(nodes, expr.args))


def condensed(expr: sp.Expr) -> sp.Expr:
    """Multiply a sum out and join its terms over shared denominators, if much then cancels."""
    if not expr.is_Add or length(expr) > _LONGEST:
        return expr
    groups: dict[frozenset[sp.Expr], sp.Expr] = {}
    for term in sp.Add.make_args(expanded(expr)):
        below = (f.base for f in sp.Mul.make_args(term) if f.is_Pow and f.exp.is_negative and f.base.is_Add)
        key = frozenset(sp.Mul.make_args(factored(sp.Mul(*below))))
        key = frozenset(base for base, _ in (f.as_base_exp() for f in key) if base.is_Add)
        groups[key] = groups.get(key, sp.S.Zero) + term
    short = sp.Add(
        *(min(group, factored(group), key=nodes) if key else group for key, group in groups.items())
    )
    return short if nodes(short) < 0.8 * nodes(expr) else expr
