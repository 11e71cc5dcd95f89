"""A statistical model: densities, the roles of their names, and the values that each name can take.

Symbols carry the SymPy assumptions that their ranges imply (real, positive, integer, ...). A condition
such as y > 0 would then collapse to True, so conditions are kept unevaluated.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import sympy as sp

from symmle.notation.prose import Line
from symmle.notation.sample import Column, size_symbol


@dataclass(frozen=True)
class Range:
    """The values of one name. The ends hold numbers and known constants, never parameters."""

    low: sp.Expr = -sp.oo
    high: sp.Expr = sp.oo
    low_open: bool = True
    high_open: bool = True
    integer: bool = False
    choices: tuple[sp.Expr, ...] = ()
    """The only values allowed, in increasing order, when they are listed."""


@dataclass(frozen=True)
class Law:
    """The distribution of one row of one sample."""

    density: sp.Expr
    """Valid on the support, and free of the indicators that mark it out."""

    variables: tuple[Column, ...]
    support: tuple[sp.Basic, ...] = ()
    """Conditions that all hold: inequalities between two sides wherever that is possible."""

    discrete: bool = False
    covariates: tuple[Column, ...] = ()

    @property
    def var(self) -> Column:
        return self.variables[0]

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.variables + self.covariates

    @property
    def size(self) -> sp.Symbol:
        return size_symbol(self.var.size)


@dataclass(frozen=True)
class Model:
    laws: tuple[Law, ...]
    """One for each independent sample."""

    params: tuple[sp.Symbol, ...]
    ranges: Mapping[sp.Symbol, Range]
    """For every parameter, known constant and covariate."""

    known: tuple[sp.Symbol, ...] = ()
    """Constants that stay symbolic."""

    values: Mapping[str, sp.Expr] = field(default_factory=dict)
    """Constants that were given a value, which is already put into the laws."""

    constraints: tuple[sp.Basic, ...] = ()
    """Conditions that tie names together and fit no range, as a < b."""

    inferred: frozenset[str] = frozenset()
    """The options that were left out and inferred."""

    notes: tuple[Line, ...] = ()

    @property
    def law(self) -> Law:
        return self.laws[0]
