"""The readings of a density in any of its forms, with the conditions of the options added to each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.request import Request, conditions_of, plain
from symmle.model.roles import names_in
from symmle.model.substitution import greater, less
from symmle.notation.read import read_density
from symmle.notation.reading import Reading


def readings_of(density: object, request: Request) -> list[Reading]:
    """Return the readings in plain symbols, the most literal first."""
    if isinstance(density, sp.Expr):
        readings: tuple[Reading, ...] = (Reading(density, tuple(_assumed(density))),)
    elif isinstance(density, str):
        readings = read_density(density, request.names)
    else:
        raise SymmleError(f"a density is text or a SymPy expression, not {type(density).__name__}.")
    return [_with_options(reading, request) for reading in readings]


def _assumed(density: sp.Expr) -> Iterator[sp.Basic]:
    """Yield the assumptions of the symbols as conditions."""
    for symbol in sorted(density.free_symbols, key=str):
        if symbol.is_integer:
            yield sp.Contains(symbol, sp.S.Integers, evaluate=False)
        if symbol.is_nonnegative:
            yield greater(symbol, sp.S.Zero, strict=bool(symbol.is_positive))
        elif symbol.is_nonpositive:
            yield less(symbol, sp.S.Zero, strict=bool(symbol.is_negative))


def _with_options(reading: Reading, request: Request) -> Reading:
    expr = plain(reading.expr, request.names)
    own = conditions_of(reading.conditions, (*request.names, *names_in(expr)))
    names = (*request.names, *names_in(expr, *own))
    support = conditions_of(request.support, names)
    assume = conditions_of(request.assume, (*names, *names_in(*support)))
    return replace(reading, expr=expr, conditions=(*support, *own, *assume))
