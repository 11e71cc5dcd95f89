"""symmle families"""

import click

from symmle.cli.command import Command


@click.command("families", cls=Command)
def command() -> None:
    """Not ready."""
