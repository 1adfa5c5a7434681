"""Let in only this machine's own pages and programs, or callers who have the token."""

import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from deep_researcher.network import is_loopback

POLICY = (
    "default-src 'none'; script-src 'self'{inline}; style-src 'self'{inline}; connect-src 'self'; "
    "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def has_token(headers: Headers, token: str) -> bool:
    sent = headers.get("authorization", "").partition(" ")[2].strip()
    return not token or secrets.compare_digest(sent.encode(), token.encode())


def refusal(path: str, headers: Headers, token: str) -> tuple[int, str] | None:
    host, origin = headers.get("host", ""), headers.get("origin")
    try:
        # Another site's name can be made to resolve to this machine.
        if not (token or is_loopback(f"//{host}")):
            return 403, "Use a loopback address, or set API_TOKEN to serve under another name."
        foreign = origin is not None and urlsplit(origin).netloc != host
    except ValueError:
        return 400, "The Host or Origin header is malformed."
    if not path.startswith(("/api/", "/page/")):
        return None
    if foreign or headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        return 403, "Another site's page may not use this server."
    if path != "/api/health" and not has_token(headers, token):
        return 401, "Send the server's API_TOKEN, as `Authorization: Bearer TOKEN`."
    return None


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                inline = " 'unsafe-inline'" * (scope["path"] == "/docs")  # for Swagger UI
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = POLICY.format(inline=inline)
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "no-referrer"
                headers["Cache-Control"] = "no-cache"
            await send(message)

        refused = scope["type"] == "http" and refusal(
            scope["path"], Headers(scope=scope), self.token
        )
        app = JSONResponse({"detail": refused[1]}, refused[0]) if refused else self.app
        await app(scope, receive, with_policy)
