"""symmle derive"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from symmle.api.lists import items
from symmle.cli.command import Command, examples
from symmle.cli.data_flags import DATA, Data
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import OUTPUT, Output
from symmle.cli.points import points
from symmle.errors import NoMaximum

if TYPE_CHECKING:
    from symmle.model.model import Model

_EXAMPLES = examples(
    'symmle derive "exp(-l)*l**y/factorial(y)"',
    "symmle derive poisson --values 6,8,10 --at lambda=7",
    'symmle derive "1/theta" --support "0 < y < theta" --show bias',
    'symmle derive "lambda*exp(-lambda*y)" --tau "1/lambda" -o answer.tex',
)


@click.command("derive", cls=Command, flags=[MODEL, DATA, OUTPUT], epilog=_EXAMPLES)
@click.option("--at", multiple=True, metavar="NAME=VALUE", help="Evaluate the likelihood here. Needs data.")
@click.option("--tau", multiple=True, metavar="EXPR", help='Also estimate this, as 1/theta or "P(Y > 2)".')
@click.option(
    "--show", multiple=True, metavar="TOPICS", help="information, sufficient, bias, moments or all."
)
@click.option("--prior", metavar="EXPR", help="A prior density, for the MAP estimate.")
@click.option(
    "--censoring", multiple=True, metavar="KINDS", help="Derive for censored rows: right, left, interval."
)
def command(
    model: Model,
    data: Data,
    output: Output,
    at: tuple[str, ...],
    tau: tuple[str, ...],
    show: tuple[str, ...],
    prior: str | None,
    censoring: tuple[str, ...],
) -> None:
    """Derive the maximum-likelihood estimator, step by step.

    DENSITY is the density of one observation, in Python, calculator or LaTeX notation, or the name of a
    family. Whatever the flags leave out is inferred. With data, the steps also show the numbers.
    """
    from symmle.api.derivation import derive

    data.protect_from(output.path)
    derivation = derive(
        model,
        data=data.columns(model) if data.given or any(data.roles.values()) else None,
        **data.roles,
        censoring=items(censoring),
        at=points(at, "--at", model),
        tau=items(tau),
        show=items(show),
        prior=prior,
    )
    output.show(derivation)
    if derivation.no_maximum:
        raise NoMaximum(derivation.no_maximum)
