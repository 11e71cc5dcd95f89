"""How to fit a model: with a prior, from a start, or with some parameters held."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from symmle.cli.command import Flags, flag
from symmle.cli.data_flags import Data
from symmle.cli.points import point

if TYPE_CHECKING:
    from symmle.api.fits import Fit
    from symmle.api.moments import MomentFit
    from symmle.model.model import Model


@dataclass(frozen=True)
class Fitting:
    prior: str | None
    start: tuple[str, ...]
    fix: tuple[str, ...]

    def fit(self, model: Model, data: Data, may_stream: bool = False) -> Fit:
        """Fit the data. With `may_stream`, a big file's rows are not kept."""
        from symmle.api.fits import estimator

        estimate = estimator(model, prior=self.prior)
        start, fixed = point(self.start, "--start", model), point(self.fix, "--fix", model)
        if may_stream and data.is_big and len(model.laws) == 1:
            return estimate.stream(data.chunks(model), **data.roles, start=start, fixed=fixed)
        return estimate(data.columns(model), **data.roles, start=start, fixed=fixed)

    def by_moments(self, model: Model, data: Data) -> MomentFit:
        from symmle.api.fits import fit

        unusable = {"prior": self.prior, "start": self.start or None, "fixed": self.fix or None}
        return fit(model, data.columns(model), method="moments", **data.roles, **unusable)


FITTING = Flags(
    "fitting",
    Fitting,
    [
        flag("--prior", metavar="EXPR", help="A prior density, for the MAP estimate."),
        flag("--start", multiple=True, metavar="NAME=VALUE", help="Where to start a search. Never required."),
        flag("--fix", multiple=True, metavar="NAME=VALUE", help="Hold a parameter at this value."),
    ],
)
