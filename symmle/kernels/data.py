"""Numbers for the columns and constants of a formula."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Sample:
    groups: Mapping[str, Rows]
    """By the name of their size, which is each `Column.size`."""

    constants: Mapping[sp.Symbol, float] = field(default_factory=dict)
