"""The options of a model, checked and put into one form."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.options import ModelOptions
from symmle.model.substitution import exact, substitute
from symmle.notation.limits import check_size
from symmle.notation.names import canonical, spelling_in
from symmle.notation.read import read_conditions, read_expression

GIVEN = ("density", "cdf", "survival")


@dataclass(frozen=True)
class Request:
    """Names are canonical. Conditions are still text, since reading them needs the density's names."""

    var: tuple[str, ...]
    params: tuple[str, ...]
    known: tuple[str, ...]
    """The constants that stay symbolic."""

    values: Mapping[str, sp.Expr]
    covariates: tuple[str, ...]
    support: tuple[str | sp.Basic, ...]
    assume: tuple[str | sp.Basic, ...]
    truncate: tuple[str | sp.Basic, ...]
    discrete: bool | None
    normalize: bool
    kernel: bool
    given: str | None

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.var, *self.params, *self.known, *self.values, *self.covariates)


def request_of(options: ModelOptions) -> Request:
    for option in options.keys() - ModelOptions.__annotations__.keys():
        hint = nearest(option, ModelOptions.__annotations__)
        raise SymmleError(f'there is no option called "{option}". {hint}')
    constants = _constants(options.get("known"))
    request = Request(
        var=_names(options.get("var")),
        params=_names(options.get("params")),
        known=tuple(name for name, value in constants.items() if value is None),
        values={name: _number(name, value) for name, value in constants.items() if value is not None},
        covariates=_names(options.get("covariates")),
        support=_conditions(options.get("support")),
        assume=_conditions(options.get("assume")),
        truncate=_conditions(options.get("truncate")),
        discrete=None if options.get("discrete") is None else bool(options["discrete"]),
        normalize=bool(options.get("normalize")),
        kernel=bool(options.get("kernel")),
        given=options.get("given"),
    )
    for index, name in enumerate(request.names):
        if spelling_in(request.names[:index], name):
            raise SymmleError(f"{name} is given more than one role. List it once, under one option.")
    if request.normalize and request.kernel:
        raise SymmleError("--normalize and --kernel contradict each other. Pass one of them.")
    if request.given not in (None, *GIVEN):
        raise SymmleError(f"--given must be one of {', '.join(GIVEN)}.")
    return request


def nearest(name: str, names: Iterable[str]) -> str:
    """Return a sentence that offers the closest of the names, or else lists them."""
    names = list(names)
    close = get_close_matches(name, names, 1)
    return f'Did you mean "{close[0]}"?' if close else f"Choose from {', '.join(names)}."


def _items(option: Any) -> list[Any]:
    if option is None:
        return []
    return (
        list(option) if isinstance(option, Iterable) and not isinstance(option, str | sp.Basic) else [option]
    )


def _names(option: Any) -> tuple[str, ...]:
    return tuple(_name(part) for item in _items(option) for part in str(item).split(",") if part.strip())


def _name(text: str) -> str:
    name = canonical(text)
    if not re.fullmatch(r"[^\W\d]\w{0,99}", name):
        raise SymmleError(f'"{text[:40]}" cannot be a name. Use letters, then digits or underscores.')
    return name


def _constants(option: Any) -> dict[str, Any]:
    if isinstance(option, Mapping):
        return {_name(str(name)): value for name, value in option.items()}
    pairs = (part.partition("=") for item in _items(option) for part in str(item).split(",") if part.strip())
    return {_name(name): value if equals else None for name, equals, value in pairs}


def _number(name: str, value: Any) -> sp.Expr:
    if isinstance(value, str):
        value = read_expression(value)[0]
    if isinstance(value, sp.Expr):
        if value.is_number and value.is_real:
            return exact(value)
    elif isinstance(value, numbers.Rational):
        return sp.Rational(int(value.numerator), int(value.denominator))
    elif isinstance(value, numbers.Real) and math.isfinite(value):
        return exact(sp.Float(float(value)))
    raise SymmleError(
        f"the value of {name} must be one finite number. Values that vary by row are covariates."
    )


def _conditions(option: Any) -> tuple[str | sp.Basic, ...]:
    items = [sp.true if item is True else item for item in _items(option)]
    if not all(isinstance(item, str | sp.logic.boolalg.Boolean) for item in items):
        raise SymmleError('a condition must be text, such as "0 < y < theta", or a SymPy relation.')
    return tuple(item for item in items if not isinstance(item, str) or item.strip())


def conditions_of(items: Iterable[str | sp.Basic], names: Iterable[str]) -> tuple[sp.Basic, ...]:
    """Read conditions, in plain symbols that are spelt as in `names`."""
    names = tuple(names)
    read = (c for item in items for c in (read_conditions(item, names) if isinstance(item, str) else (item,)))
    return tuple(plain(condition, names) for condition in read)


def plain(expr: sp.Basic, names: Iterable[str]) -> sp.Basic:
    """Return `expr` with exact numbers, and with symbols free of assumptions that are spelt as in `names`."""
    check_size(expr)
    if expr.has(sp.zoo, sp.nan):
        raise SymmleError(
            "a part of the model is undefined, as 1/0 is. Check the density and the conditions."
        )
    names = tuple(names)
    spelt = {s: s.name if s.name in names else canonical(s.name) for s in expr.free_symbols}
    symbols = {s: sp.Symbol(n if n in names else spelling_in(names, n) or n) for s, n in spelt.items()}
    return exact(substitute(expr, symbols))
