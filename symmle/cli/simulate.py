"""symmle simulate"""

import click

from symmle.cli.command import Command


@click.command("simulate", cls=Command)
def command() -> None:
    """Not ready."""
