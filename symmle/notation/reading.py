"""One way to read a typed density. Its symbols are plain: roles and assumptions come later."""

from __future__ import annotations

from dataclasses import dataclass

import sympy as sp


@dataclass(frozen=True)
class Reading:
    expr: sp.Expr
    """May hold `Indicator` and `Piecewise`; outside every case of a `Piecewise` the density is 0."""

    conditions: tuple[sp.Basic, ...] = ()
    """Trailing clauses, unsorted. `x = 1, 2, ...` gives x >= 1 and Contains(x, Integers)."""

    head: str | None = None
    """The function's name in a leading `f(x; θ) =`."""

    variables: tuple[str, ...] = ()
    """The head's arguments before its `;` or `|`; all of them if it has neither."""

    params: tuple[str, ...] = ()
    """The head's arguments after its `;` or `|`."""

    indexed: frozenset[str] = frozenset()
    """Names written with an observation's index, as x in `x_i`."""

    known: frozenset[str] = frozenset()
    """Names that a clause calls known, as in `where m is known`."""
