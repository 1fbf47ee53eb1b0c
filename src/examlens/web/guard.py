"""What stands between the network and the pages: who may ask, how much, and the reply's headers."""

from __future__ import annotations

import base64
import hashlib
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from examlens.errors import LimitError
from examlens.report.pages import render_page

MOST_BYTES = 200_000_000
TOO_LARGE = (
    f"That is more than {MOST_BYTES // 1_000_000} MB, the most that this page takes. Check that it "
    "is the export of the grades, not of the scanned papers."
)
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)


class Guard:
    """ASGI middleware that serves only this machine's own page, and caps what is sent to it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._headers = {
            "Cache-Control": "no-store",
            "Content-Security-Policy": _policy(),
            "Cross-Origin-Opener-Policy": "same-origin",
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_capped() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise LimitError(TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        app = (scope["type"] == "http" and _refusal(scope)) or self._app
        await app(scope, receive_capped, send_with_headers)


def _refusal(scope: Scope) -> PlainTextResponse | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A foreign Host is another site whose name has been pointed at this machine.
    if not _OWN_HOST.fullmatch(host):
        return PlainTextResponse("Open examlens at the address that it printed.", 400)
    foreign = headers.get("origin", f"http://{host}") != f"http://{host}"
    elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if foreign or (elsewhere and scope["method"] != "GET"):
        return PlainTextResponse("examlens answers only its own page.", 403)
    if int(headers.get("content-length", 0)) > MOST_BYTES:
        return PlainTextResponse(TOO_LARGE, 413)
    return None


def _policy() -> str:
    """Only our two scripts run. Styles may be inline, since the charts' SVG needs that."""
    # A template loses its last line break, and base.html puts one before it.
    inline = "\n" + render_page("tables.js")
    digest = base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'self' 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    )
