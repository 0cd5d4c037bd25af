"""Refuse every request that is not from the user's own page or program, and give every response its policy."""

import hmac
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
REDEEM = "/api/redeem"


@dataclass
class Access:
    """The token travels in a header and never in a cookie, which a browser would send to every port of this host.

    A browser can't add a header when it loads the page's own files, so `page_key`, in their path, opens those and
    nothing else.
    """

    port: int
    token: str
    page_key: str
    _tickets: list[str] = field(default_factory=list)

    @property
    def page_path(self) -> str:
        return f"/page/{self.page_key}"

    @property
    def url(self) -> str:
        """A browser sends the fragment to no server."""
        return f"http://{HOST}:{self.port}{self.page_path}/#token={self.token}"

    def url_for_one_visit(self) -> str:
        """For the browser that Strut opens, whose command line and history others may read."""
        self._tickets.append(ticket := secrets.token_urlsafe(32))
        return f"{self.url.partition('#')[0]}#ticket={ticket}"

    def redeem(self, given: str) -> bool:
        ticket = next((ticket for ticket in self._tickets if _same(ticket, given)), None)
        if ticket:
            self._tickets.remove(ticket)
        return ticket is not None


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access
        port = "" if access.port == 80 else f":{access.port}"
        self._hosts = {f"{HOST}{port}", f"localhost{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        await (self._own_response(scope) or self._app)(scope, receive, send_with_policy)

    def _own_response(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        hosts, (scheme, _, given) = headers.getlist("host"), headers.get("authorization", "").partition(" ")
        # Another name is what a site gets when it points its own domain at this machine.
        if len(hosts) != 1 or hosts[0].lower() not in self._hosts:
            return error_response(403, "refused", "Strut answers only at 127.0.0.1 and localhost.")
        if any(origin != f"http://{hosts[0].lower()}" for origin in headers.getlist("origin")):
            return error_response(403, "refused", "Strut answers only its own page.")
        if scope["path"].startswith(f"{self._access.page_path}/"):
            return None
        if scheme.lower() == "bearer" and _same(self._access.token, given):
            return None
        if scope["path"] == REDEEM and self._access.redeem(given):
            return JSONResponse({"token": self._access.token})
        refusal = error_response(401, "unauthorized", "Open the address that `strut serve` printed, or send its token.")
        refusal.headers["WWW-Authenticate"] = "Bearer"
        return refusal


def error_response(status: int, code: str, message: str) -> Response:
    return JSONResponse({"ok": False, "error": {"code": code, "message": message}}, status)


def _same(secret: str, given: str) -> bool:
    return hmac.compare_digest(secret.encode(), given.encode())
