"""Sufficient statistics, read off the likelihood by the factorisation theorem."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import sympy as sp

from symmle.kernels.kernel import Kernel
from symmle.likelihood.algebra import expanded, factored
from symmle.likelihood.gaps import gaps_of
from symmle.likelihood.loglik import Part
from symmle.likelihood.sums import separate, total
from symmle.notation.labels import LIKELIHOOD, named
from symmle.notation.prose import listed
from symmle.notation.sample import Indicator, Statistic, columns_of
from symmle.properties.checks import drawn
from symmle.properties.finding import Finding
from symmle.properties.question import Question
from symmle.properties.sheet import Sheet, equal
from symmle.symbolic.feasible import bound, over_all_rows, tightest
from symmle.symbolic.opening import exponential
from symmle.symbolic.tidy import tidy

Edge = tuple[sp.Expr, sp.Basic]
"""A statistic, and the condition that the support puts on it."""


_ROWS, _POINTS = 40, 3


def sufficiency(question: Question) -> Finding:
    sheet, sums, edges = Sheet(question), _sums(question), _edges(question)
    if sums is None or edges is None:
        sheet.record("sufficient", None, None)
        plain = question.iid and len(question.model.law.variables) == 1
        sheet.say(
            "The likelihood was not found to factorise: a parameter stays tied to each single observation. "
            "{} sufficient, as always, but no smaller statistic was found.",
            "The order statistics are" if plain else "The whole sample is",
        )
    else:
        statistics = list(dict.fromkeys([*sums, *(statistic for statistic, _ in edges)]))
        _factorisation(sheet, statistics + (question.sizes if question.censored else []), edges)
    sheet.close("Sufficiency")
    return sheet.finding()


def _factorisation(sheet: Sheet, statistics: list[sp.Expr], edges: list[Edge]) -> None:
    question, params = sheet.question, sheet.question.params
    free, rest = question.loglik.reduced.as_independent(*params, as_Add=True)
    g, h = (named(question.letter(choices).name) for choices in ("guG", "hvH"))
    sheet.say(
        "The likelihood is a factor {} that holds the parameters times a factor {} that does not:", g, h
    )
    sheet.show(named(LIKELIHOOD, *params), g * h)
    sheet.show(g, exponential(rest) * sp.Mul(*(Indicator(condition) for _, condition in edges)))
    sheet.show(h, exponential(free))
    sheet.say(
        "{} depends on the data only through {}. By the factorisation theorem, {} sufficient for {}.",
        g,
        listed(statistics or ["their number"]),
        "these are jointly" if statistics[1:] else "this is",
        listed(params),
    )
    sheet.record("sufficient", None, statistics)
    values = [value for statistic in statistics if (value := question.value(statistic)) is not None]
    if question.sample and statistics and len(values) == len(statistics):
        sheet.say("For these data, {}.", listed(list(map(equal, statistics, values))))
        sheet.record("sufficient_value", None, [float(value) for value in values])


def _edges(question: Question) -> list[Edge] | None:
    """Return the extremes that a moving support comes down to, each with its condition."""
    edges = []
    for condition in filter(columns_of, question.loglik.moving_support):
        gaps = gaps_of(condition, whole=False)
        found = over_all_rows(gaps[0], question.params, question.loglik.facts) if len(gaps) == 1 else None
        if found is None:
            return None
        edges += [(statistic, end.condition(statistic)) for statistic, end in found]
    return _joined(question, edges) or edges


def _joined(question: Question, edges: list[Edge]) -> list[Edge] | None:
    """Make one statistic of several extremes that all bound one parameter from the same side."""
    param, *others = [p for p in question.params if any(c.has(p) for _, c in edges)] or [None]
    if others or len(edges) < 2:
        return None
    ends = [bound(gap, param, question.loglik.facts) for _, c in edges for gap in gaps_of(c, whole=False)]
    known = [end for end in ends if end]
    if len(known) < len(ends) or len({end.side for end in known}) > 1:
        return None
    end = replace(known[0], value=tidy(tightest(known[0].side, [end.value for end in known])))
    return [(end.value, end.condition(param))]


def _sums(question: Question) -> list[sp.Expr] | None:
    """Return the sums that multiply a function of the parameters, but for those that the others give."""
    shares: dict[sp.Expr, dict[int, sp.Expr]] = {}
    parts = question.loglik.parts
    for index, part in enumerate(parts):
        if (rows := _rows(question, part)) is None:
            return None
        for function, row in rows.items():
            shares.setdefault(function, {})[index] = row
    pooled = [
        sp.Add(*(total(r, parts[i].size) for i, r in each.items()))
        for each in shares.values()
        if len(each) > 1
    ]
    sums = [_upright(expanded(factored(each).as_independent(Statistic, as_Add=False)[1])) for each in pooled]
    for index, part in enumerate(parts):
        sums += _independent(
            question, part, [each[index] for each in shares.values() if list(each) == [index]]
        )
    return sums


def _rows(question: Question, part: Part) -> dict[sp.Expr, sp.Expr] | None:
    """Return what each function of the parameters multiplies in one row, less all that is not random."""
    variables = {v.name for law in question.model.laws for v in law.variables}
    random = [c for c, source in part.sources.items() if source in variables or question.censored]
    terms = separate(
        part.term.as_independent(*random, as_Add=True)[1], question.params, question.loglik.facts
    )
    if terms is None:
        return None
    rows = {
        g: row.as_independent(*random, as_Add=True)[1] for g, row in terms.items() if g.has(*question.params)
    }
    return {g: row for g, row in rows.items() if row != 0}


def _independent(question: Question, part: Part, rows: list[sp.Expr]) -> Iterator[sp.Expr]:
    cores = {_upright(expanded(factored(row).as_independent(*part.columns, as_Add=False)[1])) for row in rows}
    kept: list[sp.Expr] = []
    for row in sorted(cores, key=lambda r: (sp.count_ops(r), sp.default_sort_key(r))):
        if not _follows(question, part, row, kept):
            kept.append(row)
            yield total(row, part.size)


def _upright(row: sp.Expr) -> sp.Expr:
    return -row if row.could_extract_minus_sign() else row


def _follows(question: Question, part: Part, row: sp.Expr, others: list[sp.Expr]) -> bool:
    """Is `row` a constant plus multiples of the others? A fit suggests them, and quadrature decides."""
    constants = sp.Tuple(row, *others).free_symbols - set(part.columns)
    if constants or question.unspecified or not (others and row.has(Indicator)):
        return False
    few = None if part.columns[1:] else question.loglik.facts.values(part.columns[0])
    groups = [sample.groups[part.size.name] for _, sample in drawn(question.model, _ROWS, _POINTS)]
    places = [few] if few else [np.ravel([rows.columns[c.name] for rows in groups]) for c in part.columns]
    *basis, wanted = Kernel([sp.S.One, *others, row], part.columns)(*places)
    weights = np.linalg.lstsq(np.column_stack(basis), wanted, rcond=None)[0]
    fitted = (
        sp.Rational(float(w)).limit_denominator(1000) * f for w, f in zip(weights, [1, *others], strict=True)
    )
    quadrature = question.expectations[question.sizes.index(part.size)].quadrature
    return quadrature.confirms(abs(row - sp.Add(*fitted)), sp.S.Zero)
