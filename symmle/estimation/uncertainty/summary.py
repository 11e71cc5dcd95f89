"""All that is reported of a fit: its parameters and functions of them with intervals, and tests."""

from __future__ import annotations

from dataclasses import dataclass

from symmle.estimation.fit import Fit
from symmle.estimation.uncertainty.interval import Interval, Request
from symmle.estimation.uncertainty.ratio import RatioTest
from symmle.estimation.uncertainty.target import Target

Row = tuple[Target, Interval]


@dataclass(frozen=True)
class Summary:
    fit: Fit
    request: Request
    rows: tuple[Row, ...]
    tests: tuple[RatioTest, ...] = ()

    @property
    def intervals(self) -> dict[str, Interval]:
        return {target.name: interval for target, interval in self.rows}
