"""The ASGI application."""

import asyncio
import gc
import os
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from litestar import Litestar
from litestar.openapi import OpenAPIConfig
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme

from polyarm.service.dashboard import overview, report
from polyarm.service.express import Express
from polyarm.service.guard import Guard, Tokens
from polyarm.service.ledger import Ledger
from polyarm.service.messages import MAX_BODY
from polyarm.service.monitoring import health, metrics
from polyarm.service.replies import refuse
from polyarm.service.routes import API
from polyarm.service.store import Store
from polyarm.service.writer import Writer


class _Specification(JsonRenderPlugin):
    def render(self, request: Any, openapi_schema: dict[str, Any]) -> bytes:
        # Litestar calls a union "oneOf", which 7 would fail by being an integer and a number.
        return super().render(request, openapi_schema).replace(b'"oneOf":', b'"anyOf":')


def make_app(database: str, tokens: Tokens, clock: Callable[[], float] = time.time) -> Guard:
    """For a store whose schema is up to date."""

    @asynccontextmanager
    async def lifespan(app: Litestar) -> AsyncIterator[None]:
        app.state.writer = writer = Writer(Ledger(Store(database), clock))
        closing = asyncio.create_task(writer.keep_closing_windows())
        try:
            yield
        finally:
            closing.cancel()
            await writer.stop()
            writer.ledger.store.close()

    described = OpenAPIConfig(
        title="polyarm",
        version=version("polyarm"),
        use_handler_docstrings=True,
        render_plugins=[_Specification()],  # the other pages would load scripts from elsewhere
        components=Components(security_schemes={"token": SecurityScheme("http", scheme="bearer")}),
        security=[{"token": []}, {}],
    )
    app = Litestar(
        [API, health, metrics, overview, report],
        lifespan=[lifespan],
        exception_handlers={Exception: refuse},
        logging_config=None,
        request_max_body_size=MAX_BODY,
        openapi_config=described,
    )
    return Guard(Express(app), tokens)


def from_environment() -> Guard:
    """What each worker process runs."""
    app = make_app(os.environ["POLYARM_DB"], Tokens.from_environment())
    # Collections would otherwise go through every library's objects, while requests wait.
    gc.freeze()
    gc.set_threshold(20_000)
    return app
