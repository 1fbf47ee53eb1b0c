"""Running the page on this machine alone."""

from __future__ import annotations

import contextlib
import socket
import threading
import webbrowser

from examlens.errors import InputError

HOST = "127.0.0.1"
DEFAULT_PORT = 8765


def listen(port: int | None = None) -> socket.socket:
    """A loopback socket on the port asked for or, by default, the usual one or else a free one."""
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((HOST, DEFAULT_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave --port out."
        ) from error


def address(listener: socket.socket) -> str:
    """Where a browser finds the page."""
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def serve(listener: socket.socket, *, open_browser: bool) -> None:
    """Answer requests until interrupted. Those that come during the imports wait in the socket."""
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address(listener)], daemon=True).start()

    import uvicorn

    from examlens.web.app import create_app

    threading.Thread(target=_warm_up, daemon=True).start()
    config = uvicorn.Config(
        create_app(),
        log_level="warning",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_graceful_shutdown=1,
    )
    uvicorn.Server(config).run([listener])


def _warm_up() -> None:
    """Load the analyses, templates and chart renderer while the user picks a file."""
    import examlens as el

    el.render_report(el.analyse(el.example()))
