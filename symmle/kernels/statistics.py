"""Formulas over a sample, compiled to passes over its rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.kernels.data import Sample
from symmle.kernels.graph import Node, reachable
from symmle.kernels.logspace import LogSpace
from symmle.kernels.lowering import Lowering
from symmle.kernels.program import Program
from symmle.notation.sample import Column


class Formulas:
    def __init__(self, exprs: Sequence[sp.Basic], args: Sequence[sp.Symbol] = ()) -> None:
        self.exprs = tuple(sp.sympify(e, strict=True) for e in exprs)
        self.args = tuple(args)
        self._plans: dict[Any, Any] = {}
        self._plan(Lowering, frozenset())

    def __reduce__(self) -> tuple[Any, ...]:
        return Formulas, (self.exprs, self.args)

    def _plan(self, kind: type[Lowering], weighted: frozenset[str]) -> Any:
        if (kind, weighted) not in self._plans:
            lowering = kind(self.args, weighted)
            outputs = [lowering.value(e) for e in self.exprs]
            data = [n for n in reachable(outputs) if n.op == "input" and n not in lowering.inputs]
            self._plans[kind, weighted] = Program.of(outputs, lowering.inputs + data), data
        return self._plans[kind, weighted]

    def __call__(self, sample: Sample, *values: Any) -> tuple[Any, ...]:
        weighted = frozenset(name for name, rows in sample.groups.items() if rows.weights is not None)
        given = [np.asarray(v, dtype=float)[..., None] if np.ndim(v) else np.float64(v) for v in values]
        try:
            with np.errstate(all="raise"):
                program, data = self._plan(Lowering, weighted)
                results = program(*given, *(_lookup(sample, n) for n in data))
        except FloatingPointError:
            with np.errstate(all="ignore"):
                program, data = self._plan(LogSpace, weighted)
                results = program(*given, *(_lookup(sample, n) for n in data))
        shape = np.broadcast_shapes(
            *(np.shape(v) for v in values),
            *(c.shape[:-1] for r in sample.groups.values() for c in r.columns.values()),
        )
        return (
            tuple(np.broadcast_to(r, (*shape, 1))[..., 0].copy() for r in results)
            if shape
            else tuple(results)
        )

    def bind(self, sample: Sample) -> Callable[..., tuple[Any, ...]]:
        return lambda *values: self(sample, *values)


def _lookup(sample: Sample, node: Node) -> Any:
    key = node.value
    if isinstance(key, Column):
        return np.asarray(sample.groups[key.size].columns[key.name], dtype=float)
    if isinstance(key, tuple):
        return sample.groups[key[1]].weights
    if key in sample.constants:
        return np.float64(sample.constants[key])
    if key.name in sample.groups:
        size = sample.groups[key.name].size
        return size[..., None] if np.ndim(size) else np.float64(size)
    raise SymmleError(f"{key} has no value. Give it one, as a known constant.")
