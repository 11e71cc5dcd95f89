"""The places that move with the parameters and at which a density is too rough for the usual theory."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from symmle.kernels.data import Array
from symmle.kernels.kernel import Kernel
from symmle.model.model import Law
from symmle.model.probes import evaluate
from symmle.model.support import landmarks

Kind = Literal["cliff", "steep", "jump"]

_OFFSETS = np.array([[-1.0, -16.0], [1.0, 16.0]])  # by side, near and far
_SLACK = 0.02  # in a measured power


@dataclass(frozen=True)
class Rough:
    params: frozenset[sp.Symbol]
    """Those that move the place."""

    kind: Kind
    """At a `cliff` the support ends where the density is positive and finite. At a `steep` end the density
    is infinite, or vanishes more slowly than the distance does. A `jump` is inside the support."""


def rough_places(
    law: Law, values: Mapping[sp.Symbol, float], free: frozenset[sp.Symbol], columns: Mapping[str, Array]
) -> Iterator[Rough]:
    """Look at the density on both sides of each edge and each change of case. `columns` are some data."""
    edges = [c for c in law.support if c.has(*free) and c.has(*law.variables) and not law.discrete]
    steps = (step.args[0] for step in law.density.atoms(sp.sign, sp.Heaviside, sp.floor, sp.ceiling))
    cases = [case for case in (*law.density.atoms(Relational), *steps) if case.has(*free)]
    if not (edges or cases):
        return
    row = {**values, **{column: float(np.median(columns[column.name])) for column in law.columns}}
    kernel = Kernel([sp.log(law.density, evaluate=False), *law.support], list(row))
    for part in (*edges, *cases):
        crossed = [column for column in law.columns if part.has(column)]
        if not crossed:
            continue
        column, params = crossed[0], free & part.free_symbols
        marks = [mark for mark in landmarks(part, column) if mark.has(*free)]
        if not marks:
            yield Rough(params, "steep" if part in edges else "jump")
        for mark in marks:
            place = float(evaluate(mark, row))
            gap = max(
                1e-7 * (float(np.std(columns[column.name])) or abs(place) or 1.0), 256 * math.ulp(place)
            )
            height, *holds = kernel(*{**row, column: place + gap * _OFFSETS}.values())
            logs = np.where(np.all(holds, axis=0) & ~np.isnan(height), height, -np.inf)
            if math.isfinite(place) and (kind := _kind(logs)):
                yield Rough(params, kind)


def _kind(logs: Array) -> Kind | None:
    """Judge a place by the log-density at `_OFFSETS` from it."""
    inside = np.isfinite(logs).all(axis=1)
    if inside.all():
        near, far = np.abs(logs[1] - logs[0])
        return "jump" if near > max(1e-4, far / 2) else None
    if not inside.any():
        return None
    near, far = logs[inside.argmax()]
    power = (far - near) / math.log(16)
    if abs(power) < _SLACK:
        return "cliff"
    return "steep" if power < 1 - _SLACK else None
