"""Who may see the pages: only the browser that has opened the printed address.

Listening on the loopback address keeps other computers out. The token keeps out this computer's
other users, and the checks of the headers keep out the other sites that the browser has open.
"""

import secrets

from flask import Flask, Response, abort, g, request

LOOPBACK = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # or passages would be left in the browser's cache on the disk
}


class Access:
    def __init__(self, port: int) -> None:
        self.port, self.token = port, secrets.token_urlsafe(24)
        self._single_use_token: str | None = None
        self._cookie = f"ntsg-{port}"  # a browser shares a host's cookies among all of its ports
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}

    @property
    def address(self) -> str:
        return self._address_with(self.token)

    def single_use_address(self) -> str:
        """An address to start a browser with, since other users can read a command's arguments."""
        self._single_use_token = secrets.token_urlsafe(24)
        return self._address_with(self._single_use_token)

    def protect(self, app: Flask) -> None:
        app.before_request(self._check_request)
        app.after_request(self._add_headers)

    def _address_with(self, token: str) -> str:
        return f"http://{LOOPBACK}:{self.port}/?token={token}"

    def _check_request(self) -> None:
        host = request.headers.get("Host")
        if host not in self._hosts:  # another site's name can be made to lead to this address
            _refuse(f"This page is served only at {LOOPBACK}:{self.port}.")
        if request.method == "GET" and self._accepts(request.args.get("token")):
            g.has_given_token = True
            return
        # To a SameSite cookie, a page from another port of this host is the same site.
        is_from_here = request.headers.get("Sec-Fetch-Site", "none") in ("same-origin", "none")
        if not is_from_here or request.origin not in (None, f"http://{host}"):
            _refuse("Requests from other sites are refused.")
        if not _is_same(request.cookies.get(self._cookie), self.token):
            _refuse("First open the address that `ntsg explore` printed, and then come back here.")

    def _accepts(self, token: str | None) -> bool:
        if _is_same(token, self._single_use_token):
            self._single_use_token = None
            return True
        return _is_same(token, self.token)

    def _add_headers(self, response: Response) -> Response:
        response.headers.update(HEADERS)
        if g.get("has_given_token"):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="Strict")
        return response


def _is_same(given: str | None, token: str | None) -> bool:
    return bool(given and token and secrets.compare_digest(given.encode(), token.encode()))


def _refuse(reason: str) -> None:
    abort(Response(reason, 403, mimetype="text/plain"))
