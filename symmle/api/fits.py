"""`symmle.estimator`, `symmle.fit` and their results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Unpack

import sympy as sp

from symmle.api.plots import FitPlots
from symmle.api.shown import Shown
from symmle.estimation import estimator as estimators
from symmle.estimation import fit as plain
from symmle.likelihood.prior import with_prior
from symmle.model.build import build_model
from symmle.model.options import Density, ModelOptions
from symmle.report import fits
from symmle.report.document import Document


@dataclass(frozen=True, eq=False, repr=False)
class Fit(FitPlots, Shown, plain.Fit):
    def document(self) -> Document:
        return fits.document(self)

    def to_dict(self) -> dict[str, Any]:
        return fits.to_dict(self)


class Estimator(estimators.Estimator):
    fit_type = Fit


def estimator(density: Density, prior: str | sp.Expr | None = None, **options: Unpack[ModelOptions]) -> Estimator:
    model = build_model(density, **options)
    return Estimator(model) if prior is None else Estimator(*with_prior(model, prior))


def fit(
    density: Density,
    data: Any,
    *,
    weights: Any = None,
    censored: Any = None,
    upper: Any = None,
    start: estimators.Values = None,
    fixed: estimators.Values = None,
    prior: str | sp.Expr | None = None,
    **options: Unpack[ModelOptions],
) -> Any:
    return estimator(density, prior, **options)(data, weights, censored, upper, start, fixed)
