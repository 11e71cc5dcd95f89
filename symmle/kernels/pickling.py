"""Makes pickle keep SymPy's conditions as they were written.

SymPy rebuilds a pickled node by evaluating it, which turns y > 0 into True when y is a positive symbol.
An estimator sent to another process would then accept data outside its support.
"""

from __future__ import annotations

import copyreg
from typing import Any

import sympy as sp

_CONDITIONS = (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne, sp.And, sp.Or, sp.Not, sp.Contains, sp.Piecewise)
_ON_ASSUMPTIONS = (sp.Abs, sp.floor)  # the checks on data apply these to columns that are assumed valid


def unevaluated(kind: type[sp.Basic], *args: sp.Basic) -> sp.Basic:
    """Return the node with exactly these arguments."""
    node = sp.Basic.__new__(kind, *args)
    if issubclass(kind, sp.And | sp.Or):
        node._argset = frozenset(args)
    return node


def _reduce(node: sp.Basic) -> tuple[Any, ...]:
    return unevaluated, (type(node), *node._args)


for _kind in (*_CONDITIONS, *_ON_ASSUMPTIONS):
    copyreg.pickle(_kind, _reduce)
