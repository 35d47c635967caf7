"""Serving the page to this machine alone, and only to whoever has its address."""

import secrets
from collections.abc import Callable, Iterable
from typing import Any

from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from patmine.explorer.app import app_for
from patmine.explorer.source import Source

_HOST = "127.0.0.1"
_HEADERS = [
    ("Referrer-Policy", "no-referrer"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
]
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "frame-ancestors 'none'; script-src 'self' "
)


class _Quiet(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Log nothing: each address holds the token."""


def serve(source: Source, port: int, reword: Callable[[str], str]) -> tuple[BaseWSGIServer, str]:
    """Listen on a port, or on a free one for 0. Return the server, not started, and its address."""
    # A cookie would go to every other server on this machine too, so the token is in the path.
    prefix = f"/{secrets.token_urlsafe(24)}/"
    app = app_for(source, prefix, reword)
    headers = [*_HEADERS, ("Content-Security-Policy", _POLICY + " ".join(app.csp_hashes()))]

    def guarded(request: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        # Another name for this address is how a web site would read the page.
        is_local = request.get("HTTP_HOST") in [f"{h}:{server.port}" for h in (_HOST, "localhost")]
        start = request.get("PATH_INFO", "")[: len(prefix)]
        if not (is_local and secrets.compare_digest(start.encode(), prefix.encode())):
            respond("403 Forbidden", [("Content-Type", "text/plain"), *headers])
            return [b"Open the whole address that `patmine explore` printed."]
        return app.server(request, lambda status, own, *more: respond(status, own + headers, *more))  # type: ignore[no-any-return]

    server = make_server(_HOST, port, guarded, threaded=True, request_handler=_Quiet)
    return server, f"http://{_HOST}:{server.port}{prefix}"
