"""What to report of a fit: its intervals, functions of its parameters, and tests."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import click

from symmle.api.lists import items
from symmle.cli.command import Flags, flag


@dataclass(frozen=True)
class Uncertainty:
    tau: tuple[str, ...]
    level: float
    interval: str | None
    reps: int
    seed: int
    test: tuple[str, ...]

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of a fit's `summary`."""
        tests = {"test": self.test} if self.test else {}
        method = {"method": self.interval, "reps": self.reps, "seed": self.seed}
        return {"tau": items(self.tau), "level": self.level, **method, **tests}


UNCERTAINTY = Flags(
    "uncertainty",
    Uncertainty,
    [
        flag(
            "--tau", multiple=True, metavar="EXPR", help='A further row, as 1/k, mean, median or "P(Y > 2)".'
        ),
        flag("--level", default=0.95, show_default=True, help="The confidence level."),
        flag(
            "--interval", type=click.Choice(["profile", "wald", "bootstrap"]), help="Profile, unless given."
        ),
        flag("--reps", default=2000, show_default=True, help="The number of bootstrap resamples."),
        flag("--seed", default=0, show_default=True, help="The bootstrap's seed."),
        flag(
            "--test",
            multiple=True,
            metavar="NAME=VALUE",
            help="A likelihood-ratio test; a=1,b=0 is one test.",
        ),
    ],
)
