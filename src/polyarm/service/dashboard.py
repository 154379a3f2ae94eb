"""Pages for people: every bandit's traffic, and each one's report."""

import asyncio

from anyio import CapacityLimiter, to_process
from litestar import get

from polyarm.reports.markup import render
from polyarm.service import standing
from polyarm.service.routes import Call, Control, Name, current_log, writer_of

ONE_AT_A_TIME = CapacityLimiter(1)


@get("/", media_type="text/html", include_in_schema=False)
async def overview(request: Call) -> str:
    store = writer_of(request).ledger.store
    return await asyncio.to_thread(
        lambda: render("bandits.html", bandits=standing.listing(store).bandits)
    )


@get("/bandits/{name:str}", media_type="text/html", include_in_schema=False)
async def report(request: Call, name: Name, control: Control = None) -> str:
    log = await current_log(request, name)
    analysis = await asyncio.to_thread(log.analysis, control)
    # Drawing a chart holds Python's lock, so on a thread it would stop every decision meanwhile.
    return await to_process.run_sync(analysis.html, limiter=ONE_AT_A_TIME)
