"""Which name is the variable, and which are parameters, constants and covariates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import sympy as sp

from symmle.errors import SymmleError
from symmle.model.request import Request, nearest
from symmle.model.version import Version
from symmle.notation.names import GREEK
from symmle.notation.reading import Reading

MOST_PARAMETERS = 50
_USUAL_VARIABLES = ("t", "k", "z", "w", "u", "v")
_SIZE_LETTERS = "nmNMK"


@dataclass(frozen=True)
class Roles:
    params: tuple[str, ...]
    known: tuple[str, ...]
    covariates: tuple[str, ...]
    inferred: frozenset[str]


def names_in(*exprs: sp.Basic) -> list[str]:
    """Return the free names in their natural order, in which b2 comes before b10."""
    names = {symbol.name for expr in exprs for symbol in expr.free_symbols}
    return sorted(
        names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.lower() + name)
    )


def variable_choices(reading: Reading, request: Request) -> list[list[tuple[str, ...]]]:
    """Return what the variables may be, in groups that are equally likely, the likeliest group first."""
    if request.var:
        return [[request.var]]
    names = [name for name in names_in(reading.expr, *reading.conditions) if name not in request.names]
    head = [name for name in reading.variables if name in names]
    if len(head) > 1 and (reading.params or all(re.fullmatch(r"[xyz]\d*", name) for name in head)):
        return [[tuple(head)]]
    if head and not _is_greek(head[0]) and head[0] == reading.variables[0]:
        return [[(head[0],)]]
    for name in ("y", "x", "Y", "X"):
        if name in names and name not in reading.params:
            return [[(name,)]]
    absent = [name for name in (*reading.variables, "y", "x") if name not in (*names, *request.names)]
    counted = [f.args[0].name for f in reading.expr.atoms(sp.factorial) if f.args[0].is_Symbol]
    marked = [name for name in names if name in reading.indexed or name in head or [name] == counted]
    usual = marked or [name for name in names if name in _USUAL_VARIABLES]
    latin = [name for name in names if name not in usual and not _is_greek(name)]
    greek = [name for name in names if name not in usual and _is_greek(name)]
    groups = [usual, latin, absent[:1], greek] if len(names) > 1 else [absent[:1], names]
    return [[(name,) for name in group[:6]] for group in groups if group]


def _is_greek(name: str) -> bool:
    return re.sub(r"[\d_].*", "", name) in (*GREEK, "lam")


def assign_roles(
    version: Version, defining: Sequence[sp.Basic], variables: tuple[str, ...], request: Request
) -> Roles:
    """Give each name a role. `defining` is the density and the conditions on its variables."""
    reading, present = version.reading, names_in(*defining)
    limits = names_in(*version.truncate)
    mentioned = names_in(*defining, *reading.conditions, *version.truncate)
    for name in (*request.params, *request.covariates):
        if name not in (*present, *limits):
            raise SymmleError(
                f"{name} does not appear in the density or its support. {nearest(name, present)}"
            )
    for name in (*request.known, *request.values):
        if name not in mentioned:
            raise SymmleError(f"the constant {name} does not appear in the model. {nearest(name, mentioned)}")
    free = [name for name in present if name not in (*variables, *request.names)]
    varying = [name for name in free if _is_covariate(name, reading, variables)]
    free = [name for name in free if name not in varying]
    params = request.params or _likely_params(free, reading, variables)
    if not params:
        raise SymmleError(
            f"the density has no parameter to estimate, with {' and '.join(variables)} as its variable. "
            "Write the unknown as a name, such as theta, or name the variable with --var."
        )
    check_count(params)
    covariates = (*request.covariates, *varying)
    taken = (*variables, *params, *covariates, *request.values, *request.known)
    constants = [name for name in mentioned if name not in taken]
    guesses = {
        "var": not request.var,
        "params": not request.params,
        "covariates": varying,
        "known": constants,
    }
    inferred = frozenset(option for option, guessed in guesses.items() if guessed)
    return Roles(params, (*request.known, *constants), covariates, inferred)


def check_count(params: Sequence[object]) -> None:
    if len(params) > MOST_PARAMETERS:
        raise SymmleError(
            f"the model has {len(params)} parameters, and the limit is {MOST_PARAMETERS}. "
            "Name the others with --known or --covariates."
        )


def _is_covariate(name: str, reading: Reading, variables: tuple[str, ...]) -> bool:
    beside_y = any(re.fullmatch(r"y\d*", variable) for variable in variables)
    return name in reading.indexed or (beside_y and re.fullmatch(r"x([1-9]\d*)?", name) is not None)


def _likely_params(free: list[str], reading: Reading, variables: tuple[str, ...]) -> tuple[str, ...]:
    """Return those named in the head, or else all, but for a binomial's size if anything else is left."""
    named = [name for name in (*reading.variables, *reading.params) if name in free] or free
    named = [name for name in named if name not in reading.known]
    sizes = names_in(*binomial_sizes(reading.expr, [sp.Symbol(name) for name in variables]))
    return tuple([name for name in named if name not in sizes] or named)


def binomial_sizes(density: sp.Expr, variables: Sequence[sp.Symbol]) -> list[sp.Expr]:
    """Return the counts that are chosen from or chosen, as the m of C(m, y) or of (m − y)!."""
    sizes = []
    for choice in density.atoms(sp.binomial):
        sizes += [side for side in choice.args if not side.has(*variables)]
    for factorial in density.atoms(sp.factorial):
        free, rest = factorial.args[0].as_independent(*variables, as_Add=True)
        if rest.could_extract_minus_sign():
            sizes.append(free)
    return sizes


def size_letter(taken: Iterable[str], suffixes: Sequence[str] = ("",)) -> str:
    """Return a letter for the sample size that, with each of the suffixes, is not yet a name."""
    taken = set(taken)
    letters = (*_SIZE_LETTERS, *("n" + "n" * more for more in range(1, len(taken) + 2)))
    return next(letter for letter in letters if not any(letter + suffix in taken for suffix in suffixes))
