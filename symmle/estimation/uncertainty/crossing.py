"""The end of an interval: the first place, going outward, at which a test rejects."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache

Excess = Callable[[float], float]
"""Above 0 at a value that is rejected, and at best about linear. It may be infinite."""

_DISTANCES = (1.0, 1.5, 2.5, 5.0, 10.0, 25.0, 1e2, 4e2, 2e3, 2e4, 3e5, 1e7, 1e9)  # in steps
_CLOSEST = 30.0  # a finite end is approached to within e⁻³⁰ of its distance
_CAP = 30.0


def crossing(excess: Excess, start: float, end: float, step: float, whole: bool = False) -> float:
    """Return the last value that is not rejected on the way from `start` to `end`, which may be infinite.

    `start` is not rejected, and `step` is a guess at the distance.
    """
    from scipy.optimize import brentq

    capped = cache(lambda value: min(excess(value), _CAP))
    inside = start
    for value in _outward(start, end, step):
        value = float(round(value)) if whole else value
        if value == inside or capped(value) <= 0:
            inside = value
        elif whole:
            return _last_integer(capped, inside, value)
        elif capped(inside) > 0:
            return inside
        else:
            fine = max(1e-8 * min(abs(value - inside), abs(end - value)), 1e-300)
            return float(brentq(capped, inside, value, xtol=fine, disp=False))
    return end


def _outward(start: float, end: float, step: float) -> Iterator[float]:
    room = abs(end - start)
    if math.isinf(room):
        yield from (start + math.copysign(step * distance, end) for distance in _DISTANCES)
        return
    reach = min(step / room, 1.0) if room else math.inf
    while 0 < reach < _CLOSEST:
        near = start - (end - start) * math.expm1(-reach)
        yield near if reach < 1 else end - (end - start) * math.exp(-reach)
        reach *= 2


def _last_integer(excess: Excess, inside: float, outside: float) -> float:
    while (middle := float((inside + outside) // 2)) not in (inside, outside):
        inside, outside = (middle, outside) if excess(middle) <= 0 else (inside, middle)
    return inside
