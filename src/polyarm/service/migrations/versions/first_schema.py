"""Schema 1. A released migration never changes, so it spells out its own tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision, down_revision = "1", None


def _required(kind: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False, autoincrement=False) for name in names]


def _owned_table(name: str, key: sa.Column[Any], *columns: sa.Column[Any]) -> None:
    primary = sa.PrimaryKeyConstraint("bandit", key.name)
    owner = _required(sa.Integer, "bandit")
    op.create_table(name, *owner, key, *columns, primary, sqlite_with_rowid=False)


def upgrade() -> None:
    op.create_table(
        "bandits",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        *_required(sa.Text, "origin", "policy", "action"),
        *_required(sa.Double, "reward_window_s", "latest_time"),
        *_required(sa.Boolean, "minimize", "paused", "stops"),
        *_required(sa.BigInteger, "edition", "decided", "closed", "checkpointed"),
        *(sa.Column(name, sa.Double) for name in ("default_reward", "budget", "budget_left")),
        sa.Column("horizon", sa.BigInteger),
        sa.Column("next_close", sa.Double, index=True),
        sqlite_autoincrement=True,
    )
    _owned_table(
        "arms",
        *_required(sa.Integer, "serial"),
        *_required(sa.Text, "name"),
        *_required(sa.Boolean, "removed"),
        *_required(sa.BigInteger, "decisions", "rewards", "late_rewards", "closed"),
        *_required(sa.Double, "closed_total"),
    )
    _owned_table(
        "decisions",
        *_required(sa.BigInteger, "number", "knew", "stream"),
        *_required(sa.Double, "time", "default_reward"),
        *_required(sa.Integer, "arm", "place"),
        sa.Column("size", sa.Integer),
        *_required(sa.Boolean, "trial"),
        *(sa.Column(name, sa.Double) for name in ("probability", "reward", "late_reward")),
        *(sa.Column(name, sa.Double) for name in ("budget_left", "reserved", "cost")),
        *_required(sa.Text, "id"),
        *(sa.Column(name, sa.Text) for name in ("context", "among", "point")),
    )
    _owned_table("handles", *_required(sa.Text, "handle"), *_required(sa.BigInteger, "number"))
    _owned_table("features", *_required(sa.Text, "name"), *_required(sa.Integer, "place"))
    op.create_table(
        "checkpoints",
        *_required(sa.Integer, "bandit"),
        *_required(sa.BigInteger, "decided", "closed"),
        *_required(sa.Text, "pending"),
        *_required(sa.LargeBinary, "agent"),
        sa.PrimaryKeyConstraint("bandit"),
    )
