"""symmle fit"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from symmle.cli.command import Command, examples
from symmle.cli.data_flags import DATA, Data
from symmle.cli.fit_flags import FITTING, Fitting
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import OUTPUT, Output

if TYPE_CHECKING:
    from symmle.model.model import Model

_EXAMPLES = examples(
    'symmle fit "lambda*exp(-lambda*y)" --values 1.2,0.4,2.9',
    "symmle fit weibull lifetimes.csv --column hours --censored running",
    "symmle fit poisson --values 0,1,2,3 --values w=109,65,22,4 --weights w",
)


@click.command("fit", cls=Command, flags=[MODEL, DATA, FITTING, OUTPUT], epilog=_EXAMPLES)
def command(model: Model, data: Data, fitting: Fitting, output: Output) -> None:
    """Fit the model to data, with standard errors.

    FILE is CSV, TSV, text, Excel or Parquet, or - for standard input. No starting values are needed. The
    exit status is 1 if the data have no maximum.
    """
    output.show(fitting.fit(model, data, may_stream=output.format != "html"))
