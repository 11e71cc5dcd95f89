"""SymPy's refusals of a value, told apart from bugs.

SymPy declines to order complex numbers, or to integrate what it has no method for, by raising the built-in
exceptions that a wrong call raises too. Only the first kind may be taken for mathematics.
"""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from sympy.polys.polyerrors import BasePolynomialError

_LIBRARIES = ("sympy", "mpmath")
_OF_A_VALUE = re.compile(
    r"Invalid (NaN )?comparison|cannot determine truth value|Cannot convert .+ to (int|float)"
    r"|no ordering relation|cannot create mpf from mpc"
)
"""The TypeErrors that speak of a value. Any other is a wrong call."""


class Refused(Exception):
    """SymPy has no value or no method for this, as for max(0, 1/0)."""


@contextmanager
def refusals() -> Iterator[None]:
    """Raise `Refused` in place of a refusal by SymPy or mpmath. Every other exception passes through."""
    try:
        yield
    except (TypeError, ValueError, ArithmeticError, NotImplementedError, BasePolynomialError) as error:
        *_, (frame, _) = traceback.walk_tb(error.__traceback__)
        ours = frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
        if ours or (isinstance(error, TypeError) and not _OF_A_VALUE.search(str(error))):
            raise
        raise Refused(str(error)) from error
