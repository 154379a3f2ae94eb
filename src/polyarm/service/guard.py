"""Who may ask what. It stands in front of the application, and sees every request."""

import base64
import hmac
import ipaddress
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple, Self

from polyarm.errors import InputError, PolyarmError
from polyarm.service.errors import ForbiddenError, UnauthorisedError
from polyarm.service.replies import refusal_of, reply

SHORTEST_TOKEN = 16
LOCAL_HOST = re.compile(rb"(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:\d+)?", re.IGNORECASE)
FOR_APPLICATIONS = re.compile(r"/v1/bandits/[^/]+/(decisions|rewards)(/bulk)?|/metrics")


class Tokens(NamedTuple):
    """`application` may ask for decisions, send rewards and read metrics. `admin` may do all."""

    application: str = ""
    admin: str = ""

    @classmethod
    def from_environment(cls) -> Self:
        return cls(os.environ.get("POLYARM_TOKEN", ""), os.environ.get("POLYARM_ADMIN_TOKEN", ""))

    def check(self, host: str) -> None:
        """Refuse to listen at `host` with these tokens, unless that is safe."""
        if not any(self) and _is_loopback(host):
            return
        if min(map(len, self)) < SHORTEST_TOKEN or self.application == self.admin:
            raise InputError(
                f"To listen on {host}{' with tokens' * any(self)}, set POLYARM_TOKEN and "
                "POLYARM_ADMIN_TOKEN to two different secrets, "
                f"each of {SHORTEST_TOKEN} or more characters."
            )


class Guard:
    """ASGI middleware."""

    def __init__(self, app: Any, tokens: Tokens) -> None:
        self.app, self._tokens = app, [token.encode() for token in tokens if token]

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            if scope["type"] == "http" and scope["path"] != "/health":
                self._check(dict(scope["headers"]), scope["path"])
        except PolyarmError as error:
            await reply(send, refusal_of(error))
        else:
            await self.app(scope, receive, send)

    def _check(self, headers: dict[bytes, bytes], path: str) -> None:
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if origin is not None and origin.partition(b"://")[2] != host:
            raise ForbiddenError("A page on another site may not use this service.")
        if not self._tokens:
            # A site can point its own name at this machine, and would then be the same origin.
            if not LOCAL_HOST.fullmatch(host):
                raise ForbiddenError("With no tokens set, call this service as localhost.")
            return
        given = _token_in(headers.get(b"authorization", b""))
        application, admin = (hmac.compare_digest(given, token) for token in self._tokens)
        if not (application or admin):
            raise UnauthorisedError("Send a token, as Authorization: Bearer TOKEN.")
        if not (admin or FOR_APPLICATIONS.fullmatch(path)):
            raise ForbiddenError("This call needs the token for administration.")


def _token_in(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials if scheme.lower() == b"bearer" else b""


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
