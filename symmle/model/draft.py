"""A first Model from one reading: all that was stated and nothing inferred by mass, in unsigned symbols."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.conditions import conjuncts, restrict
from symmle.model.indicators import split_support
from symmle.model.model import Law, Model, Range
from symmle.model.request import Request, nearest
from symmle.model.roles import assign_roles, names_in, size_letter
from symmle.model.substitution import substitute
from symmle.notation.limits import check_size
from symmle.notation.reading import Reading
from symmle.notation.sample import Column


def draft(reading: Reading, variables: tuple[str, ...], request: Request) -> Model:
    """Return the model as stated. The reading's conditions include those of the options."""
    plain = [sp.Symbol(name) for name in variables]
    stated = [c for c in conjuncts(reading.conditions) if c.has(*plain)]
    roles = assign_roles(reading, [reading.expr, *stated], variables, request)
    _refuse_strangers(reading.conditions, [*variables, *names_in(reading.expr, *stated), *request.names])
    size = size_letter([*names_in(reading.expr, *reading.conditions), *variables])
    columns = {sp.Symbol(name): Column(name, size) for name in (*variables, *roles.covariates)}
    meanings = columns | {sp.Symbol(name): value for name, value in request.values.items()}
    density, marked = split_support(_with_values(reading.expr, meanings), columns[plain[0]])
    params, known = (tuple(map(sp.Symbol, names)) for names in (roles.params, roles.known))
    covariates = tuple(columns.values())[len(variables) :]
    law = Law(density, tuple(columns.values())[: len(variables)], (), bool(request.discrete), covariates)
    ranges = {name: Range() for name in (*params, *known, *covariates)}
    model = Model((law,), params, ranges, known, request.values, inferred=roles.inferred)
    model = restrict(model, (*(_with_values(c, meanings) for c in reading.conditions), *marked))
    if request.discrete is False and model.law.discrete:
        raise SymmleError(f"{variables[0]} takes whole values only, so the model cannot be continuous.")
    if request.discrete is None and _has_point_cases(model.law):
        model = replace(model, laws=(replace(model.law, discrete=True),))
    return model


def _with_values(expr: sp.Basic, meanings: dict[sp.Symbol, sp.Expr]) -> sp.Basic:
    """Put in the meanings, once it is clear that no value makes a number too huge to compute."""
    numbers = {name: value for name, value in meanings.items() if value.is_number}
    if numbers:
        with sp.evaluate(False):
            unevaluated = expr.xreplace(numbers)
        check_size(unevaluated)
    valued = substitute(expr, meanings)
    if valued.has(sp.nan, sp.zoo, sp.I):
        raise SymmleError(
            "the model is undefined or not real as it stands. Check the values of its constants."
        )
    return valued


def _refuse_strangers(conditions: tuple[sp.Basic, ...], names: list[str]) -> None:
    """Refuse a condition that no chain of conditions ties to the model: its name is likely misspelt."""
    tied = set(names)
    for group in [set(names_in(condition)) for condition in conditions] * 2:
        tied |= group if group & tied else set()
    for name in names_in(*conditions):
        if name not in tied:
            hint = nearest(name, dict.fromkeys(names))
            raise SymmleError(f"a condition is about {name}, which is not in the model. {hint}")


def _has_point_cases(law: Law) -> bool:
    equalities = sp.Tuple(law.density, *law.support).atoms(sp.Eq)
    return any(equality.has(*law.variables) for equality in equalities)
