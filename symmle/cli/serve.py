"""symmle serve"""

from __future__ import annotations

import signal
from importlib.util import find_spec

import click

from symmle.cli.command import Command, examples
from symmle.cli.streams import tell
from symmle.errors import SymmleError


@click.command("serve", cls=Command, epilog=examples("symmle serve --open", "symmle serve --port 8080"))
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8765, show_default=True, help="0 takes a free one."
)
@click.option("--open", "launch", is_flag=True, help="Open the page in the browser.")
def command(port: int, launch: bool) -> None:
    """Derive, fit and check on a page in your browser.

    The page is served to this computer only, and needs no network.
    """
    if not (find_spec("flask") and find_spec("waitress")):
        raise SymmleError("the page needs Flask and waitress. Install them with: pip install flask waitress")
    from symmle.web.app import serve

    def announce(address: str) -> None:
        tell(f"The page is at {address} (Ctrl+C stops it)")
        if launch:
            click.launch(address)

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the workers too
    serve(port, announce)
