"""A prior density, read as an expression in a model's parameters."""

from __future__ import annotations

from dataclasses import replace

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.model import Model, Range
from symmle.notation.read import read_density
from symmle.notation.sample import Column, Indicator


def with_prior(model: Model, prior: str | sp.Expr | float) -> tuple[Model, sp.Expr]:
    """Return the prior, and the model with the prior's other names added as positive constants."""
    if isinstance(prior, str):
        reading = read_density("1" if prior.strip().lower() == "flat" else prior, names=tuple(model.names))[0]
        expr = sp.Mul(reading.expr, *map(Indicator, reading.conditions))
    else:
        expr = sp.sympify(prior, strict=True)
    fresh = [
        sp.Symbol(s.name, positive=True) for s in sp.ordered(expr.free_symbols) if s.name not in model.names
    ]
    ranges = {**model.ranges, **dict.fromkeys(fresh, Range(low=sp.S.Zero))}
    model = replace(model, known=(*model.known, *fresh), ranges=ranges)
    expr = model.bind(expr)
    if expr.has(Column) or (fresh and not expr.has(*model.params)):
        names = ", ".join(p.name for p in model.params)
        raise SymmleError(f"the prior must be a function of the parameters ({names}), and not of the data.")
    return model, expr
