"""symmle families"""

from __future__ import annotations

import click

from symmle.cli.command import Command, examples
from symmle.cli.output_flags import OUTPUT, Output

_EXAMPLES = examples("symmle families", "symmle derive poisson", 'symmle derive "Gamma(2, beta)"')


@click.command("families", cls=Command, flags=[OUTPUT], epilog=_EXAMPLES)
def command(output: Output) -> None:
    """List the families that can be named in place of a density.

    A name only supplies the density shown here. Its estimator is derived like any other.
    """
    from symmle.api.families import Families

    output.show(Families())
