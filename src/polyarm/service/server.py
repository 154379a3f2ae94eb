"""Starts the workers."""

import os
import socket
from collections.abc import Callable
from contextlib import closing

import uvicorn

from polyarm.errors import InputError
from polyarm.service.guard import Tokens
from polyarm.service.store import Store

GRACE_S = 10  # for the requests under way at shutdown
OPTIONS = {"access_log": False, "log_level": "warning", "proxy_headers": False, "ws": "none"}


def serve(database: str, host: str, port: int, workers: int, tell: Callable[[str], None]) -> None:
    """Serve until SIGINT or SIGTERM."""
    Tokens.from_environment().check(host)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from None
    with closing(Store(database)) as store:
        store.migrate()

    tell(f"Serving {store.name} at http://{f'[{host}]' if ':' in host else host}:{port}")
    os.environ["POLYARM_DB"] = database
    uvicorn.run(
        "polyarm.service.app:from_environment",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        lifespan="on",
        timeout_graceful_shutdown=GRACE_S,
        **OPTIONS,  # type: ignore[arg-type]
    )
