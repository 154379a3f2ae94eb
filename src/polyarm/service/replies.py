"""How errors are answered, and how middleware answers without Litestar."""

import logging
import re
from typing import Any

from litestar import Response
from litestar.exceptions import HTTPException
from msgspec import Struct, json

from polyarm.errors import PolyarmError
from polyarm.service.errors import status_of
from polyarm.service.messages import Refusal

TOO_MANY = re.compile(r"Expected `(array|object)` of length <=")  # as msgspec words it
HEADERS = {
    401: {"www-authenticate": 'Basic realm="polyarm"'},  # so that a browser asks for the token
    503: {"retry-after": "1"},
}


def refusal_of(error: Exception) -> Refusal:
    match error:
        case PolyarmError():
            return Refusal(status_of(error), str(error))
        case HTTPException(extra=[*faults]):
            causes = "; ".join(
                _in_words(fault.get("key"), fault.get("message")) for fault in faults
            )
            return Refusal(413 if TOO_MANY.search(causes) else error.status_code, causes)
        case HTTPException(status_code=404 | 405):
            hint = "/schema/openapi.json lists each method and path."
            return Refusal(error.status_code, f"{error.detail}. {hint}")
        case HTTPException():
            return Refusal(error.status_code, error.detail)
        case RecursionError():
            return Refusal(400, "The body is nested too deeply.")
    logging.getLogger("polyarm").error("A request failed.", exc_info=error)
    return Refusal(500, "A fault in polyarm. The service's own log has the cause.")


def _in_words(field: str, message: str) -> str:
    if field == "name":
        return "A bandit's name is a letter, digit or '_', then up to 99 of those, '-' and '.'."
    return message if field == "data" else f"{field}: {message}"


def refuse(_request: Any, error: Exception) -> Response[Refusal]:
    """Litestar's handler for every exception."""
    refusal = refusal_of(error)
    status = refusal.status_code
    headers = HEADERS.get(status, {}) | (getattr(error, "headers", None) or {})
    return Response(refusal, status_code=status, headers=headers, media_type="application/json")


async def reply(send: Any, message: Struct) -> None:
    status, body = getattr(message, "status_code", 200), json.encode(message)
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status in HEADERS:
        headers += [(name.encode(), value.encode()) for name, value in HEADERS[status].items()]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
