"""The calls of the API. Their docstrings are what OpenAPI shows."""

import asyncio
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from litestar import Request, Response, Router, delete, get, patch, post, put
from litestar.openapi import ResponseSpec
from litestar.params import JSONBody, PathParameter, QueryParameter
from litestar.response import Stream

from polyarm.errors import InputError, PolyarmError
from polyarm.service import managing, standing
from polyarm.service.deciding import decide
from polyarm.service.log import Log
from polyarm.service.messages import (
    NAME,
    Answers,
    AnyAnswer,
    Change,
    Definition,
    Listing,
    Pruned,
    Question,
    Questions,
    Receipt,
    Receipts,
    Refusal,
    Report,
    Reports,
    Status,
    Verdict,
)
from polyarm.service.replies import refusal_of
from polyarm.service.rewarding import record
from polyarm.service.writer import Writer
from polyarm.specs.parser import brief

Name = Annotated[str, PathParameter(pattern=f"^{NAME}$")]
Control = Annotated[str | None, QueryParameter(description="The arm to measure lift from")]
Call = Request[Any, Any, Any]

MEANINGS = {
    400: "Bad input",
    401: "No valid token",
    403: "Not allowed with this token, or from this site",
    404: "No such bandit or decision",
    409: "It conflicts with what is stored, or the bandit is paused",
    413: "Too large",
    503: "Overloaded, or the store is down; send it again",
}
REFUSALS = {
    status: ResponseSpec(Refusal, generate_examples=False, description=meaning)
    for status, meaning in MEANINGS.items()
}
CREATED = {201: ResponseSpec(Status, generate_examples=False, description="It is new")}
ASKING: dict[str, Any] = {"status_code": 200, "responses": REFUSALS}


def writer_of(request: Call) -> Writer:
    writer: Writer = request.app.state.writer
    return writer


async def current_status(request: Call, name: str) -> Status:
    writer = writer_of(request)
    await writer.close_windows(name)
    status, stops = await asyncio.to_thread(standing.status, writer.ledger.store, name)
    if stops:
        status.answer = await writer.alone(lambda held: held.open(name).model().agent.answer)
    return status


async def current_log(request: Call, name: str) -> Log:
    await writer_of(request).close_windows(name)
    return await asyncio.to_thread(Log, writer_of(request).ledger.store, name)


def _seconds(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise InputError(f"A time looks like 2030-01-31T12:00Z, not {brief(text)}.") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _only(outcomes: Sequence[Any]) -> Any:
    if isinstance(outcomes[0], PolyarmError):
        raise outcomes[0]
    return outcomes[0]


def _each(outcomes: Sequence[Any]) -> list[Any]:
    return [refusal_of(x) if isinstance(x, PolyarmError) else x for x in outcomes]


@post("/{name:str}/decisions", **ASKING)
async def choose(request: Call, name: Name, data: JSONBody[Question | None] = None) -> AnyAnswer:
    """Choose an arm, a set or a point. The decision is on disk before it is answered."""
    return _only(await writer_of(request).submit(name, decide, [data or Question()]))


@post("/{name:str}/rewards", **ASKING)
async def reward(request: Call, name: Name, data: JSONBody[Report]) -> Receipt:
    """Report a decision's reward. Sent again, it counts once."""
    return _only(await writer_of(request).submit(name, record, [data]))


@post("/{name:str}/decisions/bulk", **ASKING)
async def choose_many(request: Call, name: Name, data: JSONBody[Questions]) -> Answers:
    """Choose several arms. Each request is answered, or refused, by itself."""
    return Answers(_each(await writer_of(request).submit(name, decide, data.decisions)))


@post("/{name:str}/rewards/bulk", **ASKING)
async def reward_many(request: Call, name: Name, data: JSONBody[Reports]) -> Receipts:
    """Report several rewards. Each is taken, or refused, by itself."""
    return Receipts(_each(await writer_of(request).submit(name, record, data.rewards)))


@get("/", **ASKING)
async def list_bandits(request: Call) -> Listing:
    """Every bandit, by name."""
    return await asyncio.to_thread(standing.listing, writer_of(request).ledger.store)


@put("/{name:str}", responses=REFUSALS | CREATED)
async def create(request: Call, name: Name, data: JSONBody[Definition]) -> Response[Status]:
    """Make a bandit. Sent again, it changes nothing."""
    agent = await asyncio.to_thread(managing.new_agent, data)
    is_new = await writer_of(request).alone(partial(managing.create, name, data, agent))
    return Response(await current_status(request, name), status_code=201 if is_new else 200)


@get("/{name:str}", **ASKING)
async def show(request: Call, name: Name) -> Status:
    """A bandit's settings, and each arm's counts."""
    return await current_status(request, name)


@patch("/{name:str}", **ASKING)
async def change(request: Call, name: Name, data: JSONBody[Change]) -> Status:
    """Change the arms, the window, the default reward or the budget; pause or resume."""
    await writer_of(request).close_windows(name)
    await writer_of(request).alone(lambda held: managing.change(held.open(name), data))
    return await current_status(request, name)


@delete("/{name:str}", responses=REFUSALS)
async def remove(request: Call, name: Name) -> None:
    """Delete a bandit and its whole log."""
    await writer_of(request).alone(lambda held: managing.delete(held.open(name)))


@get("/{name:str}/log", media_type="text/csv", **ASKING)
async def export(
    request: Call, name: Name, details: Annotated[bool, QueryParameter()] = False
) -> Stream:
    """The trials whose windows have closed. `details` adds defaulted and late_reward."""
    return Stream((await current_log(request, name)).csv(details), media_type="text/csv")


@get("/{name:str}/analysis", **ASKING)
async def analyze(request: Call, name: Name, control: Control = None) -> Verdict:
    """Which arm is winning, and whether the test can stop. It holds however often it is asked."""
    log = await current_log(request, name)

    def verdict() -> Verdict:
        analysis = log.analysis(control)
        return Verdict(analysis.verdict, [*analysis.notes], analysis.summary().to_dicts())

    return await asyncio.to_thread(verdict)


@delete("/{name:str}/log", **ASKING)
async def prune(request: Call, name: Name, before: Annotated[str, QueryParameter()]) -> Pruned:
    """Delete the closed decisions made before a time (UTC if it has no zone). The model stays."""
    moment = _seconds(before)
    writer, deleted = writer_of(request), 0
    while some := await writer.alone(lambda held: managing.prune(held.open(name), moment)):
        deleted += some
    return Pruned(deleted)


HANDLERS = choose, reward, choose_many, reward_many, list_bandits, create, show, change, remove
API = Router("/v1/bandits", route_handlers=[*HANDLERS, export, analyze, prune])
