"""`examlens serve`: the local web page."""

import contextlib
from typing import Annotated

import typer


def serve(
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help="The port; by default 8765, or else a free one."
        ),
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
) -> None:
    """Open a local web page to drop an exam's export on."""
    from examlens.web import server

    with server.listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        print(f"examlens is at {server.address(listener)}")
        print("Keep this window open while you work. Press Ctrl+C to stop.", flush=True)
        server.serve(listener, open_browser=not no_browser)
