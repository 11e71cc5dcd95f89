"""Narrowing each name to the values at which the expression is a density.

From a point at which it is one, each name in turn walks outwards over a grid that brackets its critical
values. The first failure marks an end: the critical value just passed, or else a number found by bisection.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
import sympy as sp

from symmle.errors import SymmleError
from symmle.kernels.data import Array
from symmle.kernels.kernel import Kernel
from symmle.model.complaints import is_negative, mass_varies
from symmle.model.conditions import restrict
from symmle.model.criticals import Critical, conventional_floor, criticals, signed_parts
from symmle.model.masses import Mask, Masses, is_rounding, joined, select, weigh
from symmle.model.model import Model, Range
from symmle.model.probes import Points, evaluate, hold, stated_conditions
from symmle.model.substitution import greater, less, positivity
from symmle.model.tabulator import Tabulator

Standard = Literal["unit", "finite", "signed"]
"""What is asked of the mass: to be 1, to be finite, or nothing, as long as no value is negative."""

_STEPS = np.array([0.1, 1.7, 12.0])  # beyond the outermost critical value
_INSET = 0.1


@dataclass(frozen=True)
class Walk:
    """One name's grid through one base point, in increasing order."""

    name: sp.Symbol
    base: Points
    grid: Array
    marks: dict[float, Critical]

    def points(self, grid: Array) -> Points:
        return {name: np.repeat(value, len(grid)) for name, value in self.base.items()} | {self.name: grid}


@dataclass(frozen=True)
class End:
    critical: Critical
    attained: bool
    """The expression is still a density at the end itself."""


class Space:
    """The search for the ends of every name in one law."""

    def __init__(self, model: Model, tabulator: Tabulator, standard: Standard) -> None:
        self.model, self.tabulator, self.standard = model, tabulator, standard
        self.names = [
            n for n, allowed in model.ranges.items() if n in tabulator.names and not allowed.choices
        ]
        parts = signed_parts(model)
        self.criticals = {name: criticals(name, parts, model) for name in self.names}
        self.floors = {name: conventional_floor(name, model) for name in self.names}

    def narrowed(self, valid: Points) -> Model:
        """Return the model with the ends that are found from the first two of these points."""
        if not self.names:
            return self.model
        bases = self._bases(valid)
        walks = [list(self._walks(base)) for base in bases]
        everywhere = joined([walk.points(walk.grid) for group in walks for walk in group])
        stated = hold(stated_conditions(self.model), everywhere, len(everywhere[self.names[0]]))
        masses = weigh(self.tabulator, select(everywhere, stated)).spread_over(stated)
        conditions: list[sp.Basic] = []
        first = 0
        for base, group in zip(bases, walks, strict=True):
            connected = hold(conditions, base, 1).all()
            for walk in group:
                rows = slice(first, first := first + len(walk.grid))
                if connected:
                    conditions += self._conditions(walk, masses[rows], stated[rows])
        return restrict(self.model, _distinct(conditions))

    def _bases(self, valid: Points) -> list[Points]:
        """Return one or two points, from within the conventional ranges if there are any."""
        usual = np.logical_and.reduce([valid[name] > floor for name, floor in self.floors.items()])
        valid = select(valid, usual) if usual.any() else valid
        if not usual.any():
            self.floors = dict.fromkeys(self.names, -np.inf)
        open_names = sum(self.model.ranges[name] == Range() for name in self.names)
        count = 2 if 1 < len(self.names) <= 8 and open_names > 1 and not self.tabulator.inner else 1
        return [select(valid, slice(row, row + 1)) for row in range(min(count, len(valid[self.names[0]])))]

    def _walks(self, base: Points) -> Iterator[Walk]:
        roots = [critical.root for name in self.names for critical in self.criticals[name]]
        values = iter(Kernel(roots, list(base))(*(value.item() for value in base.values())))
        numbers = {abs(float(n)) for c in self.model.law.support for n in c.atoms(sp.Rational) if abs(n) > 5}
        for name in self.names:
            marks: dict[float, Critical] = {}
            for critical, value in zip(self.criticals[name], values, strict=False):
                if np.isfinite(value) and all(abs(value - other) > 1e-9 for other in marks):
                    marks[float(value)] = critical
            grid = _grid(np.sort(list(marks)), self.model.ranges[name].integer, numbers)
            yield Walk(name, base, np.union1d(grid, base[name]), marks)

    def _fails(self, masses: Masses) -> Mask:
        if self.standard == "signed":
            return masses.flawed | (masses.logs == -np.inf)
        return masses.flawed | np.isinf(masses.logs) | (masses.differ() & (self.standard == "unit"))

    def _conditions(self, walk: Walk, masses: Masses, stated: Mask) -> list[sp.Basic]:
        low, high = (self._end(walk, masses, stated, step) for step in (-1, 1))
        allowed = self.model.ranges[walk.name]
        bounded = (low or allowed.low != -sp.oo) and (high or allowed.high != sp.oo)
        return [
            self._condition(walk, end, above, strict=not (end.attained and (bounded or allowed.integer)))
            for end, above in ((low, True), (high, False))
            if end
        ]

    def _end(self, walk: Walk, masses: Masses, stated: Mask, step: int) -> End | None:
        """Return the end that is met on walking in one direction, or None if there is no new one."""
        grid, marks, integer = walk.grid, walk.marks, self.model.ranges[walk.name].integer
        barred = grid < self.floors[walk.name]
        fails = self._fails(masses) | barred
        start = int(np.searchsorted(grid, walk.base[walk.name].item()))
        if self.standard == "signed" and masses.clear[start]:
            # The factors that a kernel lacks may make its mass finite, but hardly after a change of sign.
            fails |= (masses.logs == np.inf) & (grid * grid[start] <= 0)
        for here in range(start + step, len(grid) if step > 0 else -1, step):
            before = here - step
            if not stated[here]:
                return None
            if not fails[here] or (grid[here] in marks and not integer):
                continue
            if grid[here] in marks:
                return End(marks[grid[here]], attained=False)
            if not (barred[here] or masses.flawed[here]) and self._is_numerical(walk, masses, here, step):
                continue
            if grid[before] in marks:
                return End(marks[grid[before]], attained=bool(not fails[before] and masses.clear[before]))
            if before != start and grid[before - step] == 0 and masses.differ()[here]:
                return End(marks[0.0], attained=False)  # just past 0, the lost mass was too small to see
            return self._unexplained(walk, masses, before, here)
        return None

    def _is_numerical(self, walk: Walk, masses: Masses, here: int, step: int) -> bool:
        """Say whether a mass is wrong only because the numbers have grown too extreme for floating point."""
        if np.isfinite(masses.logs[here]):
            return is_rounding(self.model.law, self.tabulator, walk.points(walk.grid[here : here + 1]))
        if masses.logs[here] == -np.inf:
            return not any(condition.has(walk.name) for condition in self.model.law.support)
        passed = [row for row in (here - step, here - 2 * step) if 0 <= row < len(walk.grid)]
        return bool((masses.errors[passed] == np.inf).any())

    def _unexplained(self, walk: Walk, masses: Masses, good: int, bad: int) -> End | None:
        """Return the end for a failure away from every critical value, or None if it is mere overflow."""
        points, law = walk.points(walk.grid), self.model.law
        if masses.differ()[bad]:
            rows = np.array([bad, good])
            raise mass_varies(self.model, select(points, rows), masses[rows])
        diverges = self.standard == "finite" and masses.logs[bad] == np.inf
        negative = masses.flawed[bad] and (self.tabulator.inner or is_negative(law, points, masses, bad))
        return (
            self._bisected(walk, walk.grid[good], walk.grid[bad], not diverges)
            if diverges or negative
            else None
        )

    def _bisected(self, walk: Walk, inside: float, outside: float, attained: bool) -> End | None:
        """Return the end between two values if it is a simple fraction. Else the user must state it."""
        for _ in range(3):
            grid = np.linspace(inside, outside, 24)
            fails = self._fails(weigh(self.tabulator, walk.points(grid)))
            first = max(1, int(np.append(fails[:-1], True).argmax()))
            inside, outside = grid[first - 1], grid[first]
        number = Fraction(inside).limit_denominator(12)
        root = sp.Rational(number.numerator, number.denominator)
        if abs(number - inside) < 4e-3 and self._always_ends_at(walk, float(number), outside - inside):
            return End(Critical(root, walk.name - root), attained)
        if self.model.ranges[walk.name] != Range() or any(c.has(walk.name) for c in self.model.constraints):
            return None
        raise SymmleError(
            f"the expression is a density for some values of {walk.name} only, and their range could not be "
            f"inferred: one end is near {inside:.3g}. Give it with --assume."
        )

    def _always_ends_at(self, walk: Walk, end: float, outward: float) -> bool:
        """Say whether the end stays where it is when the other names move a little."""
        either_side = walk.points(end + np.sign(outward) * np.array([-0.01, 0.02] * 2))
        moved = {
            name: values * np.array([0.8, 0.8, 1.1, 1.1])
            for name, values in either_side.items()
            if name != walk.name and name in self.names and not self.model.ranges[name].integer
        }
        return self._fails(weigh(self.tabulator, either_side | moved)).tolist() == [False, True] * 2

    def _condition(self, walk: Walk, end: End, above: bool, strict: bool) -> sp.Basic:
        root, part = end.critical.root, end.critical.part
        allowed_in_ends = set() if walk.name in self.model.known else set(self.model.known)
        if root.free_symbols <= allowed_in_ends:
            return (greater if above else less)(walk.name, root, strict)
        inside = walk.points(evaluate(root, walk.base).reshape(1) + (1e-6 if above else -1e-6))
        return positivity(part if evaluate(part, inside).item() > 0 else -part, strict)


def _grid(marks: Array, integer: bool, numbers: set[float]) -> Array:
    """Return the critical values, points just beside each, and points far out, at the support's scale too."""
    far = np.array([*_STEPS, *numbers])
    if integer:
        return np.round(np.concatenate([marks - 1, marks, marks + 1, marks[0] - far, marks[-1] + far]))
    inset = _INSET * np.minimum(np.diff(marks), 1)
    small = [1 / number for number in numbers]
    return np.concatenate(
        [marks, marks[:-1] + inset, marks[1:] - inset, marks[0] - far, marks[-1] + far, small]
    )


def _distinct(conditions: list[sp.Basic]) -> list[sp.Basic]:
    """Drop repeats, and a weak inequality where the strict one is there too."""
    strict = {(c.lts, c.gts) for c in conditions if isinstance(c, sp.Lt | sp.Gt)}
    kept = (c for c in conditions if isinstance(c, sp.Lt | sp.Gt) or (c.lts, c.gts) not in strict)
    return list(dict.fromkeys(kept))
