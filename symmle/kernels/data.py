"""Numbers for the columns and constants of a formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import sympy as sp
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Rows:
    """Columns by name. The last axis runs over observations; a first axis, if any, over many samples."""

    columns: Mapping[str, Array]
    weights: Array | None = None
    """Frequencies, all positive."""

    @property
    def length(self) -> int:
        """The number of rows that the columns hold."""
        return next((column.shape[-1] for column in self.columns.values()), 0)

    @cached_property
    def size(self) -> float | Array:
        """The number of observations: the length, or the sum of the weights."""
        return float(self.length) if self.weights is None else self.weights.sum(axis=-1, dtype=float)

    def map(self, change: Callable[[Array], Array]) -> Rows:
        """Return these rows with every column, and the weights, changed alike."""
        columns = {name: change(column) for name, column in self.columns.items()}
        return Rows(columns, None if self.weights is None else change(self.weights))


@dataclass(frozen=True)
class Sample:
    groups: Mapping[str, Rows]
    """By the name of their size, which is each `Column.size`."""

    constants: Mapping[sp.Symbol, float] = field(default_factory=dict)
