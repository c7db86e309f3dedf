"""Lets in only requests that carry the token and come from the console's own page."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import urlsplit

from werkzeug.wrappers import Request, Response

HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # a browser's cache would outlive `forget`
}
Application = Callable[..., Iterable[bytes]]


class Guard:
    """The token is the first part of every path. A cookie would be sent to every other server on the same host."""

    def __init__(self, application: Application, token: str) -> None:
        self._application, self._token = application, token

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        given, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            answer: Application = Response("Open the address that the console printed when it last started.\n", 403)
        elif rest and _from_another_page(Request(environ)):
            answer = Response("Only the console's own page may ask this.\n", 403)
        else:
            environ.update(SCRIPT_NAME=f"/{given}", PATH_INFO=slash + rest)
            answer = self._application

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start_response(
                status, [*(each for each in headers if each[0] not in HEADERS), *HEADERS.items()], *error
            )

        return answer(environ, start)


def _from_another_page(request: Request) -> bool:
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return True
    if request.origin and urlsplit(request.origin).netloc != request.host:
        return True
    # Another page cannot add a header without a CORS preflight, which is never granted.
    return request.method not in ("GET", "HEAD") and "X-Console" not in request.headers
