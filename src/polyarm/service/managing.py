"""Making, changing, pruning and deleting bandits."""

import hashlib
import secrets
from collections.abc import Iterable
from typing import Any

import sqlalchemy as sa
from msgspec import json, structs

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm, Arms
from polyarm.errors import InputError, LimitError
from polyarm.kernels.record import record_size
from polyarm.policies.contract import Policy
from polyarm.service import actions, schema
from polyarm.service.errors import ConflictError, NotFoundError
from polyarm.service.ledger import CHECKPOINT_EVERY, COUNTS, Bandit, Transaction
from polyarm.service.messages import MAX_SNAPSHOT, Change, Context, Definition
from polyarm.service.model import Model
from polyarm.service.schema import arms, bandits, decisions, handles

KEPT_BY_AGENT = ("arms", "features", "between", "costs", "max_costs")


def new_agent(definition: Definition) -> Agent:
    """Check a definition. It is slow the first time that a policy is compiled, so lock nothing."""
    policy = Policy.of(definition.policy)
    action = actions.BY_NAME[policy.action]
    setting, arguments = action.plan(definition, policy)
    if definition.default_reward is not None:
        policy.check_rewards(definition.default_reward, definition.default_reward)
    elif definition.minimize:
        raise InputError("With minimize, give a default_reward: silence must not be the best cost.")
    if record_size(policy.program(setting).fields, setting.arms, 1) > MAX_SNAPSHOT:
        raise LimitError(f"A bandit's state may take {MAX_SNAPSHOT // 2**20} MB.")
    agent = Agent(policy=policy, horizon=definition.horizon, **arguments)
    if not policy.needs_context:
        action.rehearse(Agent.from_bytes(agent.to_bytes()), definition.default_reward or 0.0)
    return agent


def create(name: str, definition: Definition, agent: Agent, transaction: Transaction) -> bool:
    """Make a bandit, and say whether it is new. One made by the same request stays as it is."""
    canonical = structs.replace(definition, policy=str(agent.policy))
    origin = hashlib.sha256(json.encode(canonical)).hexdigest()
    settings = {k: to for k, to in structs.asdict(canonical).items() if k not in KEPT_BY_AGENT}
    try:
        bandit = transaction.open(name)
    except NotFoundError:
        cursors = dict.fromkeys(["decided", "closed", "checkpointed", "latest_time"], 0)
        identity = {"name": name, "origin": origin, "edition": secrets.randbits(63)}
        try:
            with transaction.connection.begin_nested():
                values = {**identity, **settings, **cursors, "paused": False, "stops": agent.stops}
                values |= {"action": agent.action, "budget_left": definition.budget}
                transaction.connection.execute(bandits.insert(), values)
        except sa.exc.IntegrityError:  # another worker has just made it
            return create(name, definition, agent, transaction)
        bandit = transaction.open(name)
        pending = dict.fromkeys(_add_arms(bandit, agent.arms), 0)
        Model(bandit.row, agent, pending).save(bandit.connection)
        return True

    if origin != bandit.row.origin:
        differing = [key for key, to in settings.items() if getattr(bandit.row, key) != to]
        model = bandit.model()
        held, asked = model.action.terms(model.agent), actions.BY_NAME[agent.action].terms(agent)
        differing += [key for key, to in asked.items() if held.get(key) != to]
        differing += ["features"] * (definition.features is not None and not differing)
        if differing:
            raise ConflictError(
                f"{name} exists, and differs in {', '.join(differing)}. Change it by PATCH, or "
                "delete it."
            )
    return False


def change(bandit: Bandit, wanted: Change) -> None:
    row = bandit.row
    actions.BY_NAME[row.action].check_change(wanted)
    if wanted.budget is not None:
        _change_budget(row, wanted.budget)
    if wanted.costs is not None and (row.budget is None or wanted.arms is None):
        raise InputError("costs are for new arms, in a bandit with a budget.")
    if wanted.default_reward is not None:
        Policy.of(row.policy).check_rewards(wanted.default_reward, wanted.default_reward)
        row.default_reward = wanted.default_reward
        still_open = (
            decisions.update().filter_by(bandit=row.id).where(decisions.c.number > row.closed)
        )
        bandit.connection.execute(still_open.values(default_reward=wanted.default_reward))
    if wanted.reward_window_s is not None:
        row.next_close = row.next_close and bandit.now
        row.reward_window_s = wanted.reward_window_s
    if wanted.paused is not None:
        row.paused = wanted.paused
    described = actions.described(wanted.arms, wanted.features)
    if wanted.arms is not None:
        _change_arms(bandit, Arms(wanted.arms), wanted.costs, described)


def _change_budget(row: Any, budget: float) -> None:
    if row.budget is None:
        raise InputError(f"{row.name} was made without a budget.")
    if (left := row.budget_left + (budget - row.budget)) < 0:
        raise ConflictError(f"{row.budget - row.budget_left:g} is spent or reserved already.")
    row.budget, row.budget_left = budget, left


def _change_arms(
    bandit: Bandit, wanted: Arms, costs: list[float] | None, described: dict[Arm, Context]
) -> None:
    """The change is written as a checkpoint, which every worker then loads."""
    model, row = bandit.model(), bandit.row
    added = [name for name in wanted.names if name not in model.serials]
    gone = {serial: name for name, serial in model.serials.items() if name not in wanted.positions}
    if not (added or gone or described):
        return
    model.agent.add_arm(*added, **({} if costs is None else {"costs": costs}))
    model.agent.remove_arm(*gone.values())
    if described:
        model.agent.set_features(described)
    removal = arms.update().filter_by(bandit=row.id).where(arms.c.serial.in_(gone))
    bandit.connection.execute(removal.values(removed=True))
    pending = {serial: count for serial, count in model.pending.items() if serial not in gone}
    row.edition = secrets.randbits(63)
    bandit.loaded = Model(row, model.agent, pending | dict.fromkeys(_add_arms(bandit, added), 0))
    bandit.loaded.decided, bandit.loaded.closed = model.decided, model.closed
    bandit.checkpoint()
    bandit.loaded = None


def _add_arms(bandit: Bandit, names: Iterable[Arm]) -> list[int]:
    """Store new arms, and return their serial numbers."""
    connection, own = bandit.connection, {"bandit": bandit.row.id}
    first = connection.scalar(sa.select(sa.func.count()).select_from(arms).filter_by(**own)) or 0
    blank: dict[str, Any] = {**own, "removed": False, **dict.fromkeys(COUNTS, 0)}
    rows = [
        {**blank, "serial": serial, "name": json.encode(name).decode()}
        for serial, name in enumerate(names, first)
    ]
    if rows:
        connection.execute(arms.insert(), rows)
    return [row["serial"] for row in rows]


def prune(bandit: Bandit, before: float) -> int:
    """Delete some of the closed decisions made before a time, and say how many."""
    row, connection = bandit.row, bandit.connection
    oldest = (
        sa.select(decisions.c.number, decisions.c.time)
        .where(decisions.c.bandit == row.id, decisions.c.number <= row.closed)
        .order_by(decisions.c.number)
        .limit(10 * CHECKPOINT_EVERY)
    )
    old = [number for number, time in connection.execute(oldest) if time < before]
    if old:
        bandit.checkpoint()  # which covers every closed decision
        for table in decisions, handles:
            connection.execute(
                table.delete().filter_by(bandit=row.id).where(table.c.number <= old[-1])
            )
    return len(old)


def delete(bandit: Bandit) -> None:
    for table in schema.TABLES.tables.values():
        owner = table.c.id if table is bandits else table.c.bandit
        bandit.connection.execute(table.delete().where(owner == bandit.row.id))
