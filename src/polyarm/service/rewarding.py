"""Takes rewards, and closes windows.

Nothing is learned, analysed or exported until a decision's window closes. Clicks come at once and
zeros only then, so anything sooner would favour whichever arm had been played most of late.
"""

from collections.abc import Sequence
from functools import lru_cache
from operator import gt
from typing import Any

import sqlalchemy as sa

from polyarm.errors import InputError, PolyarmError
from polyarm.policies.contract import Policy
from polyarm.service import actions
from polyarm.service.errors import ConflictError, NotFoundError
from polyarm.service.ledger import CHECKPOINT_EVERY, Bandit
from polyarm.service.lookup import ID, look_up
from polyarm.service.messages import MAX_ARMS, Receipt, Report
from polyarm.service.schema import NO_ARM, OUTCOME, Entry, decisions
from polyarm.specs.parser import brief

_RECORD = decisions.update().where(
    decisions.c.bandit == sa.bindparam("which"), decisions.c.number == sa.bindparam("decision")
)
_OPEN = decisions.c.bandit == sa.bindparam("bandit"), decisions.c.number > sa.bindparam("after")
_OLDEST = sa.select(decisions.c.time).where(*_OPEN).order_by(decisions.c.number).limit(1)
_DUE: sa.Executable = (
    sa.select(*decisions.c["arm", "trial"], sa.func.count(), sa.func.sum(OUTCOME))
    .where(*_OPEN, decisions.c.number <= sa.bindparam("through") + MAX_ARMS)
    .where(decisions.c.number - decisions.c.place <= sa.bindparam("through"))  # whole sets
    .where(decisions.c.time <= sa.bindparam("cutoff"))
    .group_by(decisions.c.arm, decisions.c.trial)
)

_policy = lru_cache(256)(Policy.of)


def record(bandit: Bandit, reports: Sequence[Report]) -> list[Receipt | PolyarmError]:
    stored = look_up(bandit, (ID + report.id for report in reports))
    receipts: list[Receipt | PolyarmError] = []
    changes: list[dict[str, Any]] = []
    for report in reports:
        try:
            receipts.append(_record(bandit, stored.get(ID + report.id), report, changes))
        except PolyarmError as error:
            receipts.append(error)
    if changes:
        bandit.connection.execute(_RECORD, changes)
    return receipts


def _record(
    bandit: Bandit, decision: list[Entry] | None, report: Report, changes: list[Any]
) -> Receipt:
    row = bandit.row
    if decision is None:
        raise NotFoundError(f"{row.name} has no decision {brief(report.id)}.")
    members = [entry for entry in decision if entry.arm != NO_ARM]
    rewards, costs = _rewards(row, report, len(members)), _costs(report, members)
    earlier = [each.late_reward if each.reward is None else each.reward for each in members]
    if members and None not in earlier:
        if earlier != rewards:
            had = ", ".join(f"{reward:g}" for reward in earlier[:20])
            raise ConflictError(f"Decision {brief(report.id)} has the reward {had} already.")
        if costs != [each.cost for each in members]:
            raise ConflictError(f"Decision {brief(report.id)} has other costs already.")
        return Receipt("late" if members[0].reward is None else "repeated")

    late = decision[0].number <= row.closed or decision[0].time <= bandit.now - row.reward_window_s
    for member, reward, cost in zip(members, rewards, costs, strict=True):
        member.reward, member.late_reward = (None, reward) if late else (reward, None)
        member.cost = cost
        news = {"reward": member.reward, "late_reward": member.late_reward, "cost": cost}
        changes.append({"which": row.id, "decision": member.number, **news})
        bandit.counts[member.arm]["late_rewards" if late else "rewards"] += member.trial
        if cost is not None and member.reserved is not None:
            row.budget_left += member.reserved - cost
    return Receipt("late" if late else "recorded")


def _rewards(row: Any, report: Report, count: int) -> list[float]:
    rewards = actions.BY_NAME[row.action].rewards(report, count)
    for reward in rewards:
        _policy(row.policy).check_rewards(reward, reward)
        if reward < 0 and row.default_reward is None:
            raise InputError(
                f"A negative reward would lose to silence, which counts as 0. Give {row.name} a "
                "default_reward (by PATCH), and send this again."
            )
    return rewards


def _costs(report: Report, members: Sequence[Any]) -> Sequence[float | None]:
    """Those reported, or else what was reserved."""
    reserved = [member.reserved for member in members]
    if report.cost is None:
        return reserved
    if None in reserved:
        raise InputError("This bandit has no budget, so it takes no cost.")
    if len(report.cost) != len(reserved) or any(map(gt, report.cost, reserved)):
        raise InputError(f"The cost must be a list of amounts no higher than {brief(reserved)}.")
    return report.cost


def close_windows(bandit: Bandit) -> bool:
    """Close a bounded number of those that are due, and say whether more are."""
    row, execute = bandit.row, bandit.connection.execute
    span = {"bandit": row.id, "after": row.closed, "through": row.closed + CHECKPOINT_EVERY}
    for arm, trial, count, total in execute(
        _DUE, {**span, "cutoff": bandit.now - row.reward_window_s}
    ):
        row.closed += count  # times never fall as numbers rise, so those due come first
        if trial:
            bandit.counts[arm].update(closed=count, closed_total=total)
    oldest = execute(_OLDEST, {"bandit": row.id, "after": row.closed}).scalar()
    row.next_close = None if oldest is None else oldest + row.reward_window_s
    return oldest is not None and oldest <= bandit.now - row.reward_window_s
