"""Sufficient statistics, read off the likelihood by the factorisation theorem."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import sympy as sp

from symmle.kernels.kernel import Kernel
from symmle.likelihood.algebra import expanded, factored
from symmle.likelihood.facts import ZERO, gaps_of
from symmle.likelihood.loglik import Part
from symmle.likelihood.sums import separate, total
from symmle.notation.labels import LIKELIHOOD, named
from symmle.notation.prose import listed
from symmle.notation.sample import Indicator, Statistic, columns_of
from symmle.properties.finding import Finding
from symmle.properties.question import Question
from symmle.properties.sheet import Sheet
from symmle.symbolic.feasible import over_all_rows
from symmle.symbolic.opening import exponential
from symmle.symbolic.trials import Trials

_TITLE = "Sufficiency"


def sufficiency(question: Question) -> Finding:
    sheet, loglik, params = Sheet(question), question.loglik, question.params
    terms = [separate(part.term, params, loglik.facts) for part in loglik.parts]
    edges = _edges(question)
    if edges is None or None in terms:
        sheet.record("sufficient", None, None)
        whole = (
            "order statistics are"
            if len(loglik.parts[0].columns) == len(loglik.parts) == 1
            else "whole sample is"
        )
        sheet.say(
            "The likelihood was not found to factorise: {} cannot be parted from the single observations. "
            f"The {whole} sufficient, as always, but no smaller statistic was found.",
            listed([p for p in params if any(s.has(p) for s in loglik.remainder)] or params),
        )
        sheet.close(_TITLE)
        return sheet.finding()
    sums = [
        s for part, each in zip(loglik.parts, terms, strict=True) for s in _sums(question, part, each or {})
    ]
    statistics = list(dict.fromkeys([*sums, *(statistic for statistic, _ in edges)]))
    free, bound = loglik.reduced.as_independent(*params, as_Add=True)
    inside = sp.Mul(*(Indicator(condition) for _, condition in edges))
    g, h = named("g"), named("h")
    sheet.say(
        "The likelihood is a factor {} that holds the parameters times a factor {} that does not:", g, h
    )
    sheet.show(named(LIKELIHOOD, *params), g * h)
    sheet.show(g, exponential(bound) * inside)
    sheet.show(h, exponential(free))
    sheet.say(
        "{} depends on the data only through {}. By the factorisation theorem, {} sufficient for {}.",
        g,
        listed(statistics),
        "these are jointly" if statistics[1:] else "this is",
        listed(params),
    )
    if question.censored:
        sheet.say(
            "The numbers of rows of each kind, {}, belong to the statistic too.", listed(question.sizes)
        )
        statistics += question.sizes
    sheet.record("sufficient", None, statistics)
    for index, statistic in enumerate(statistics) if question.sample else ():
        sheet.number("sufficient", str(index), statistic, question.value(statistic))
    sheet.close(_TITLE)
    if "sufficient_value" in sheet.results:
        sheet.record("sufficient_value", None, list(sheet.results["sufficient_value"].values()))
    return sheet.finding()


def _edges(question: Question) -> list[tuple[Statistic, sp.Basic]] | None:
    """Return the extremes that a moving support comes down to, each with its condition."""
    edges = []
    for condition in filter(columns_of, question.loglik.moving_support):
        gaps = gaps_of(condition, whole=False)
        found = over_all_rows(gaps[0], question.params, question.loglik.facts) if len(gaps) == 1 else None
        if found is None:
            return None
        edges += [(statistic, end.condition(statistic)) for statistic, end in found]
    return edges


def _sums(question: Question, part: Part, terms: dict[sp.Expr, sp.Expr]) -> Iterator[sp.Expr]:
    """Yield the sums that multiply a function of the parameters, but for those that the others give."""
    variables = {v.name for law in question.model.laws for v in law.variables}
    random = [c for c, source in part.sources.items() if source in variables or part.role != "observed"]
    rows = (
        factored(row.as_independent(*random, as_Add=True)[1])
        for g, row in terms.items()
        if g.has(*question.params)
    )
    cores = {
        _upright(expanded(row.as_independent(*part.columns, as_Add=False)[1])) for row in rows if row != 0
    }
    kept: list[sp.Expr] = []
    for row in sorted(cores, key=lambda r: (sp.count_ops(r), sp.default_sort_key(r))):
        if not _follows(question, part, row, kept):
            kept.append(row)
            yield total(row, part.size)


def _upright(row: sp.Expr) -> sp.Expr:
    return -row if row.could_extract_minus_sign() else row


def _follows(question: Question, part: Part, row: sp.Expr, others: list[sp.Expr]) -> bool:
    """Is `row` a constant plus multiples of the others? A fit suggests the weights, and a proof settles it."""
    if (
        not others
        or not row.has(Indicator)
        or part.role != "observed"
        or sp.Tuple(row, *others).free_symbols - set(part.columns)
    ):
        return False
    facts, var = question.loglik.facts, part.columns[0]
    columns = Trials(question.loglik).pool(0).sample.groups[part.size.name].columns
    few = facts.values(var) if len(part.columns) == 1 else None
    places = [np.array(few)] if few else [columns[c.name] for c in part.columns]
    *basis, wanted = Kernel([sp.S.One, *others, row], part.columns)(*places)
    weights = np.linalg.lstsq(np.column_stack(basis), wanted, rcond=None)[0]
    fitted = (
        sp.Rational(float(w)).limit_denominator(1000) * f for w, f in zip(weights, [1, *others], strict=True)
    )
    return facts.sign(row - sp.Add(*fitted)) == ZERO
