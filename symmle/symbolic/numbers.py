"""The same steps with the numbers of one sample put in."""

from __future__ import annotations

import math
from dataclasses import replace

import sympy as sp

from symmle.kernels.data import Sample
from symmle.kernels.statistics import Formulas
from symmle.likelihood.algebra import outer_statistics
from symmle.notation.labels import Hat, Label
from symmle.notation.prose import Chain, Line, Step, chain, listed
from symmle.notation.sample import Product, Statistic, Total, columns_of
from symmle.symbolic.derivation import Derivation

_WRITTEN_OUT = 4  # rows up to which a product, or a sum that holds a parameter, is shown term by term
_EXACT = 1e12  # below this, a product of whole numbers computed through logs still rounds to itself


def with_numbers(derivation: Derivation, sample: Sample) -> Derivation:
    """Return the derivation with each displayed formula followed by its value on the sample."""
    lines = [*(line for step in derivation.steps for line in step.lines), *derivation.answer]
    terms = [term for line in lines if (shown := _displayed(line)) for term in shown.terms]
    statistics = dict.fromkeys(
        s for term in terms for s in sorted(outer_statistics(term), key=sp.default_sort_key)
    )
    sizes = [part.size for part in derivation.loglik.parts if part.sources]
    plain = [s for s in statistics if s.free_symbols <= set(sizes) and not s.has(Label)]
    numbers = dict(zip(sizes + plain, map(_number, Formulas(sizes + plain)(sample)), strict=True))
    numbers = {key: value for key, value in numbers.items() if value is not None}
    summary = [chain(key, "=", value) for key, value in numbers.items() if not isinstance(key, Product)]
    for statistic in statistics:
        if (whole := _written_out(statistic, sample, statistic in numbers)) is not None:
            numbers[statistic] = whole

    def filled(lines: tuple[Line, ...]) -> tuple[Line, ...]:
        return tuple((_continued(c, numbers),) if (c := _displayed(line)) else line for line in lines)

    steps = (
        Step("Data", (listed(summary, ", "),)),
        *(Step(s.title, filled(s.lines)) for s in derivation.steps),
    )
    estimates = _estimates(derivation, sample)
    answer = tuple(_concluded(line, estimates) for line in filled(derivation.answer))
    return replace(derivation, steps=steps, answer=answer)


def _estimates(derivation: Derivation, sample: Sample) -> dict[sp.Symbol, sp.Expr]:
    if derivation.kind not in ("closed", "order"):
        return {}
    values = map(_number, Formulas(list(derivation.formulas.values()))(sample))
    return {p: value for p, value in zip(derivation.formulas, values, strict=True) if value is not None}


def _concluded(line: Line, estimates: dict[sp.Symbol, sp.Expr]) -> Line:
    """End an estimator's line with its value, where it refers to other estimates and so has none yet."""
    shown = _displayed(line)
    if shown is None or not isinstance(shown.terms[0], Hat) or not shown.terms[-1].has(Label):
        return line
    value = shown.terms[0].args[0].xreplace(estimates)
    return (Chain((*shown.terms, value), (*shown.relations, "=")),) if value.is_Number else line


def _displayed(line: Line) -> Chain | None:
    return line[0] if len(line) == 1 and isinstance(line[0], Chain) else None


def _number(value: float) -> sp.Expr | None:
    value = float(value)
    if not math.isfinite(value):
        return None
    whole = abs(value) < _EXACT and math.isclose(value, round(value), rel_tol=1e-14)
    return sp.Integer(round(value)) if whole else sp.Float(value)


def _written_out(statistic: Statistic, sample: Sample, has_value: bool) -> sp.Expr | None:
    rows, row = sample.groups.get(statistic.size.name), statistic.row
    factorials = isinstance(statistic, Product) and isinstance(row, sp.factorial)
    if rows is None or rows.weights is not None or not isinstance(statistic, Total | Product):
        return None
    if (has_value and not factorials) or row.has(Label, Statistic):
        return None
    columns = {c: rows.columns[c.name] for c in columns_of(row)}
    if (count := len(next(iter(columns.values())))) > _WRITTEN_OUT:
        return None
    each = [{c: _number(values[i]) for c, values in columns.items()} for i in range(count)]
    if factorials:
        return sp.Mul(*(sp.factorial(row.args[0].xreplace(e), evaluate=False) for e in each), evaluate=False)
    return (sp.Add if isinstance(statistic, Total) else sp.Mul)(*(row.xreplace(e) for e in each))


def _continued(shown: Chain, numbers: dict[sp.Expr, sp.Expr]) -> Chain:
    """Follow the last formula of a chain with its value."""
    last = max((i for i, term in enumerate(shown.terms) if term.has(*numbers)), default=0)
    if not last or shown.relations[last - 1] != "=":
        return shown
    term = shown.terms[last]
    powers = {p: p.xreplace(numbers) for p in term.atoms(sp.Pow) if p.base.is_number and p.exp.has(*numbers)}
    decimals = {p: v.evalf(15) for p, v in powers.items() if v.is_number and not v.is_Rational}
    value = term.xreplace({s: s for s in outer_statistics(term)} | numbers | decimals)
    if value.has(sp.nan, sp.zoo) or value == term:
        return shown
    parts: list = [shown.terms[0]]
    for index, (relation, part) in enumerate(zip(shown.relations, shown.terms[1:], strict=True), 1):
        parts += [relation, part]
        if index == last:
            parts += ["=", value if value.is_Integer or not value.is_number else value.evalf(15)]
    return chain(*parts)
