"""How bandits stand, from the counts that are kept beside the log."""

import sqlalchemy as sa
from msgspec import json

from polyarm.service.ledger import find
from polyarm.service.messages import ArmStatus, Listed, Listing, Status
from polyarm.service.schema import arms, bandits
from polyarm.service.store import Store


def status(store: Store, name: str) -> tuple[Status, bool]:
    """And whether the policy stops by itself, so that its model may have an answer."""
    with store.reading() as connection:
        bandit = find(connection, name)
        on_offer = arms.select().filter_by(bandit=bandit.id, removed=False).order_by(arms.c.serial)
        rows = connection.execute(on_offer).all()
    shown = Status(
        name=name,
        policy=bandit.policy,
        reward_window_s=bandit.reward_window_s,
        default_reward=bandit.default_reward or 0.0,
        minimize=bandit.minimize,
        paused=bandit.paused,
        budget=bandit.budget,
        budget_left=bandit.budget_left,
        arms=[
            ArmStatus(
                json.decode(row.name),
                row.decisions,
                row.rewards,
                row.late_rewards,
                row.closed,
                mean=row.closed_total / row.closed if row.closed else None,
            )
            for row in rows
        ],
    )
    return shown, bandit.stops


def listing(store: Store) -> Listing:
    """Its counts include those of arms since removed."""
    described = bandits.c["name", "policy", "action", "paused"]
    counts = arms.c["decisions", "rewards", "late_rewards"]
    totals = (
        sa.select(*described, *(sa.cast(sa.func.sum(each), sa.BigInteger) for each in counts))
        .join(arms, arms.c.bandit == bandits.c.id)
        .group_by(*described)
        .order_by(bandits.c.name)
    )
    with store.reading() as connection:
        return Listing([Listed(*row) for row in connection.execute(totals)])
