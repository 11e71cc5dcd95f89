"""Whether data can have come from a model: a quick test on statistics, then a search for the faulty row."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.estimation.columns import BadRow, first_index, shown
from symmle.estimation.margins import all_of, everywhere, inequality_gap, is_finite, least
from symmle.kernels.blocks import BLOCK
from symmle.kernels.data import Rows, Sample
from symmle.kernels.kernel import Kernel
from symmle.kernels.statistics import Formulas
from symmle.likelihood.loglik import UPPER, Part
from symmle.model.model import Law, Model
from symmle.model.probes import probes
from symmle.model.substitution import substitute
from symmle.notation.print_source import to_source
from symmle.notation.sample import Total, columns_of

_REMEDY = "Correct or remove that row, or change the model."
_PROBES = 6


class Checks:
    """`exprs` are a condition that holds on plainly valid data, and then the sum of each column.

    They are cheap enough to ride along in another pass. Data on an edge of the support fail the condition
    and may still be valid: `inspect` decides.
    """

    def __init__(self, model: Model, parts: Sequence[tuple[Part, Law]]) -> None:
        self.parts = [_PartChecks(model, part, law) for part, law in parts]
        totals = [Total(column) for part, _ in parts for column in part.columns]
        self._of_constants = [c for c in model.assume if c.free_symbols <= set(model.known)]
        plain = [*map(is_finite, totals), *self._of_constants, *(c for p in self.parts for c in p.plainly())]
        self.exprs = (all_of(plain), *totals)

    @cached_property
    def formulas(self) -> Formulas:
        return Formulas(self.exprs)

    def inspect(self, sample: Sample, places: Mapping[str, Any]) -> None:
        """Raise an error for the first faulty row, if there is one. `places` are by group."""
        for condition in self._of_constants:
            if not Formulas([condition])(sample)[0]:
                raise SymmleError(f"the constants do not meet {to_source(condition)}. Correct their values.")
        faults = []
        for checks in self.parts:
            group = checks.part.size.name
            if fault := checks.first_fault(sample.groups[group], sample.constants):
                *batch, row = fault.index
                place = row if places.get(group) is None else int(places[group][row])
                faults.append(BadRow((*batch, place), fault.fault))
        if faults:
            raise min(faults, key=lambda fault: fault.index)


class _PartChecks:
    def __init__(self, model: Model, part: Part, law: Law) -> None:
        self.model, self.part = model, part
        own = {model.names[source]: column for column, source in part.sources.items() if source != UPPER}
        assumed = [c for c in model.assume if columns_of(c) and columns_of(c) <= set(law.covariates)]
        whole = [
            c for c, source in part.sources.items() if source == UPPER or model.names[source] in law.variables
        ]
        self.continuous = set() if law.discrete else set(whole)
        self.conditions = [
            *(sp.Contains(c, sp.S.Integers, evaluate=False) for c in whole if law.discrete),
            *(c for c in part.support if not c.has(*model.params)),
            *(substitute(c, own) for c in assumed if not c.has(*model.params)),
        ]

    def _is_edge(self, condition: sp.Basic) -> bool:
        """Is this an end of a continuous support, where the density decides whether a value is possible?"""
        return bool(columns_of(condition) & self.continuous) and inequality_gap(condition) is not None

    def plainly(self) -> Iterator[sp.Basic]:
        for condition in self.conditions:
            if (gap := inequality_gap(condition)) is None:
                yield everywhere(condition)
            else:
                open_end = "=" not in condition.rel_op and not gap.is_integer
                yield (sp.Gt if open_end or self._is_edge(condition) else sp.Ge)(
                    least(gap), 0, evaluate=False
                )

    def first_fault(self, rows: Rows, constants: Mapping[sp.Symbol, float]) -> BadRow | None:
        for start in range(0, rows.length, BLOCK):
            block = rows.take(slice(start, start + BLOCK))
            columns = np.broadcast_arrays(*(block.columns[c.name] for c in self.part.columns))
            values = [*columns, *(constants[k] for k in self.model.known)]
            found = [(first_index(bad), say) for bad, say in self._faults(values) if bad.any()]
            if found:
                index, say = min(found, key=lambda fault: fault[0])
                row = {c: column[index] for c, column in zip(self.part.columns, columns, strict=True)}
                return BadRow((*index[:-1], start + index[-1]), say(row))
        return None

    def _faults(self, values: list[Any]) -> Iterator[tuple[Any, Callable[[Any], str]]]:
        """Yield which rows have each fault, and its description given the values of such a row."""
        for column, array in zip(self.part.columns, values, strict=False):
            yield ~np.isfinite(array), lambda row, c=column: self._not_finite(c, row[c])  # type: ignore[misc]
        results = iter(self._kernel(*values))
        for condition, holds, gap in zip(self.conditions, results, results, strict=True):
            bad = ~holds
            if self._is_edge(condition):
                bad = (bad & (gap != 0)) | self._impossible(
                    values, gap == 0, strict="=" not in condition.rel_op
                )
            yield bad, lambda row, c=condition: self._breaks(c, row)  # type: ignore[misc]

    def _impossible(self, values: list[Any], on_edge: Any, strict: bool) -> Any:
        """Return the rows on an edge whose density is always 0, or, on an open edge, has no finite limit."""
        if on_edge.any():
            term, points = self._term
            (logs,) = term(*(v[on_edge, None] if np.ndim(v) else v for v in values), *points)
            on_edge[on_edge.copy()] = ~np.isfinite(logs).all(-1) if strict else ~(logs > -np.inf).any(-1)
        return on_edge

    @cached_property
    def _kernel(self) -> Kernel:
        pairs = ((c, inequality_gap(c) if self._is_edge(c) else sp.S.Zero) for c in self.conditions)
        return Kernel([e for pair in pairs for e in pair], [*self.part.columns, *self.model.known])

    @cached_property
    def _term(self) -> tuple[Kernel, list[list[float]]]:
        points = probes(self.model, np.random.default_rng(0), _PROBES)
        kernel = Kernel([self.part.term], [*self.part.columns, *self.model.known, *self.model.params])
        return kernel, [[point[p] for point in points] for p in self.model.params]

    def _name(self, column: sp.Symbol) -> str:
        source = self.part.sources[column]
        return "the upper end" if source == UPPER else source

    def _not_finite(self, column: sp.Symbol, value: float) -> str:
        state = "missing" if np.isnan(value) else "infinite"
        return f"{self._name(column)} is {state}. Correct or remove that row."

    def _breaks(self, condition: sp.Basic, row: Mapping[sp.Symbol, float]) -> str:
        values = ", ".join(f"{self._name(c)} = {shown(v)}" for c, v in row.items() if condition.has(c))
        if isinstance(condition, sp.Contains) and condition.args[1] is sp.S.Integers:
            return f"{values} is not a whole number, as the model requires. {_REMEDY}"
        named = {c: sp.Symbol("upper" if s == UPPER else s) for c, s in self.part.sources.items()}
        text = to_source(substitute(condition, named))
        given = Kernel([condition], [*row, *self.model.known])
        if not condition.has(*self.model.known) and given(*row.values(), *(0 for _ in self.model.known))[0]:
            return f"{values} is impossible under the model, on the edge of {text}. {_REMEDY}"
        where = "the support" if condition in self.part.support else "what is assumed"
        return f"{values} is outside {where}, {text}. {_REMEDY}"
