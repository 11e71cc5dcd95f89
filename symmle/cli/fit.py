"""symmle fit"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from symmle.cli.command import Command, examples
from symmle.cli.data_flags import DATA, Data
from symmle.cli.fit_flags import FITTING, Fitting
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import OUTPUT, Output
from symmle.cli.uncertainty_flags import UNCERTAINTY, Uncertainty
from symmle.errors import SymmleError

if TYPE_CHECKING:
    from symmle.model.model import Model

_EXAMPLES = examples(
    'symmle fit "lambda*exp(-lambda*y)" --values 1.2,0.4,2.9',
    "symmle fit weibull lifetimes.csv --column hours --censored running",
    "symmle fit poisson --values 0,1,2,3 --values w=109,65,22,4 --weights w",
    "symmle fit weibull --values 3.1,4.7,1.2,6.3,2.8 --tau median --test k=1 --level 0.9",
)


@click.command("fit", cls=Command, flags=[MODEL, DATA, FITTING, UNCERTAINTY, OUTPUT], epilog=_EXAMPLES)
@click.option(
    "--method", type=click.Choice(["mle", "moments"]), default="mle", show_default=True, help="How to fit."
)
def command(
    model: Model, data: Data, fitting: Fitting, uncertainty: Uncertainty, output: Output, method: str
) -> None:
    """Fit the model to data, with standard errors and intervals.

    FILE is CSV, TSV, text, Excel or Parquet, or - for standard input. No starting values are needed. The
    exit status is 1 if the data have no maximum.
    """
    data.protect_from(output.path)
    if method == "mle":
        may_stream = output.format != "html" and uncertainty.interval != "bootstrap"
        output.show(fitting.fit(model, data, may_stream).summary(**uncertainty.options))
    elif uncertainty.test:
        raise SymmleError("--test needs the maximum of the likelihood. Leave out --method moments.")
    else:
        output.show(fitting.by_moments(model, data).summary(**uncertainty.options))
