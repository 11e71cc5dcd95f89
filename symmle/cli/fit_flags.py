"""How to fit a model: weights, censoring, a prior and a start."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from symmle.cli.command import Flags, flag
from symmle.cli.data_flags import Data
from symmle.cli.lists import point
from symmle.errors import SymmleError

if TYPE_CHECKING:
    from symmle.api.fits import Fit
    from symmle.model.model import Model


@dataclass(frozen=True)
class Fitting:
    weights: str | None
    censored: str | None
    event: str | None
    upper: str | None
    prior: str | None
    start: tuple[str, ...]
    fix: tuple[str, ...]

    def fit(self, model: Model, data: Data) -> Fit:
        from symmle.api.fits import estimator

        if self.censored and self.event:
            raise SymmleError("--censored and --event say the same thing in opposite ways. Pass one of them.")
        start, fixed = point(self.start, "--start"), point(self.fix, "--fix")
        extra = [name for name in (self.weights, self.censored, self.event, self.upper) if name]
        columns = data.columns(model, extra, optional=[self.upper] if self.upper else [])
        if self.event in columns:
            if not set(columns[self.event]) <= {0, 1}:
                raise SymmleError(
                    f'the column "{self.event}" must hold 1 for an event and 0 for a censored row.'
                )
            columns[self.event] = 1 - columns[self.event]
        censored = self.censored or self.event
        return estimator(model, prior=self.prior)(
            columns, weights=self.weights, censored=censored, upper=self.upper, start=start, fixed=fixed
        )


FITTING = Flags(
    "fitting",
    Fitting,
    [
        flag("--weights", metavar="NAME", help="The column of frequencies."),
        flag("--censored", metavar="NAME", help="The column with 1 for right-censored rows, -1 for left."),
        flag("--event", metavar="NAME", help="The column with 1 for an event, 0 for a right-censored row."),
        flag("--upper", metavar="NAME", help="The column of upper ends, for interval-censored rows."),
        flag("--prior", metavar="EXPR", help="A prior density, for the MAP estimate."),
        flag("--start", multiple=True, metavar="NAME=VALUE", help="Where to start a search. Never required."),
        flag("--fix", multiple=True, metavar="NAME=VALUE", help="Hold a parameter at this value."),
    ],
)
