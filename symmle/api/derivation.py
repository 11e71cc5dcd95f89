"""`symmle.derive` and its result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import sympy as sp

from symmle.api.shown import Shown
from symmle.likelihood.build import log_likelihood
from symmle.model.build import build_model
from symmle.model.model import Model
from symmle.model.options import Density, ModelOptions
from symmle.report import derivations
from symmle.report.document import Document
from symmle.symbolic import derivation, derive as symbolic

if TYPE_CHECKING:
    from symmle.api.fits import Estimator, Fit


@dataclass(frozen=True, repr=False)
class Derivation(Shown):
    core: derivation.Derivation

    def document(self) -> Document:
        return derivations.document(self.core)

    def to_dict(self) -> dict[str, Any]:
        return derivations.to_dict(self.core)


def derive(density: Density, **options: Unpack[ModelOptions]) -> Derivation:
    return Derivation(symbolic.derive(log_likelihood(build_model(density, **options))))
