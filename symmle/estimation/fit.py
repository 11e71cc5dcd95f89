"""A model fitted to one sample."""

from __future__ import annotations

from dataclasses import dataclass

from symmle.kernels.data import Sample
from symmle.likelihood.loglik import LogLikelihood
from symmle.numeric.maximum import Maximum, Status


@dataclass(frozen=True)
class Fit:
    likelihood: LogLikelihood
    sample: Sample
    maximum: Maximum

    @property
    def estimates(self) -> dict[str, float]:
        return {p.name: value for p, value in self.maximum.point.items()}

    @property
    def status(self) -> Status:
        return self.maximum.status
