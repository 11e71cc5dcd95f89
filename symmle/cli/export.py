"""symmle export"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from symmle.cli.command import Command, examples
from symmle.cli.model_flags import MODEL
from symmle.cli.output_flags import deliver

if TYPE_CHECKING:
    from symmle.model.model import Model

_EXAMPLES = examples(
    "symmle export weibull -o weibull_fit.py", 'symmle export "theta*y**(theta-1)" --language r'
)


@click.command("export", cls=Command, flags=[MODEL], epilog=_EXAMPLES)
@click.option(
    "--language",
    type=click.Choice(["python", "r"], case_sensitive=False),
    help="Python, unless the file's name ends in .R.",
)
@click.option("-o", "--output", "path", metavar="FILE", help="Write here.")
def command(model: Model, language: str | None, path: str | None) -> None:
    """Write the estimator as code that runs without symmle.

    The Python module needs only NumPy and SciPy, and the R function only base R.
    """
    from symmle.api.derivation import derive

    language = language or ("r" if path and path.lower().endswith(".r") else "python")
    deliver(derive(model).export(language), path)
