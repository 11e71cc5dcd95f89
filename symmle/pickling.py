"""Pickles that keep SymPy's conditions as they were written, with no change to how other code pickles.

SymPy rebuilds a pickled node by evaluating it, which turns y > 0 into True when y is a positive symbol.
An estimator sent to another process would then accept data outside its support.
"""

from __future__ import annotations

import io
import pickle
from typing import Any, SupportsIndex

import sympy as sp

_CONDITIONS = (sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne, sp.And, sp.Or, sp.Not, sp.Contains, sp.Piecewise)
_ON_ASSUMPTIONS = (sp.Abs, sp.floor)  # the checks on data apply these to columns that are assumed valid
_KEPT = frozenset((*_CONDITIONS, *_ON_ASSUMPTIONS))


class Portable:
    """A base for whatever holds conditions and may be pickled by other code. It nests a pickle of its own."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        content = io.BytesIO()
        _Pickler(content, pickle.HIGHEST_PROTOCOL).dump(self)
        return pickle.loads, (content.getvalue(),)


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if type(obj) in _KEPT:
            return unevaluated, (type(obj), *obj._args)
        if isinstance(obj, Portable):
            return object.__reduce_ex__(obj, pickle.HIGHEST_PROTOCOL)
        return NotImplemented


def unevaluated(kind: type[sp.Basic], *args: sp.Basic) -> sp.Basic:
    """Return the node with exactly these arguments."""
    node = sp.Basic.__new__(kind, *args)
    if issubclass(kind, sp.And | sp.Or):
        node._argset = frozenset(args)
    return node
