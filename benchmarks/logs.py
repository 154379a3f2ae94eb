"""Seeded logs that a policy made, for checking what is inferred from them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

import polyarm as pa
from polyarm.inference.logs.log import Log
from polyarm.kernels.machine import run
from polyarm.kernels.record import Record
from polyarm.policies.contract import Setting

LANES = 64
BATCH = 250


class Rewards(NamedTuple):
    """Each arm pays at its rate: 1, or with a `sigma` a lognormal amount whose mean is 50."""

    rates: Sequence[float]
    sigma: float | None = None

    @property
    def names(self) -> list[str]:
        return [chr(ord("A") + arm) for arm in range(len(self.rates))]

    @property
    def means(self) -> np.ndarray:
        return np.array(self.rates) * (1 if self.sigma is None else 50)

    def draw(self, rng: np.random.Generator, arms: np.ndarray) -> np.ndarray:
        rewards = (rng.random(arms.shape) < np.array(self.rates)[arms]).astype(float)
        if self.sigma is not None:
            paid = rewards > 0
            rewards[paid] = 50 * rng.lognormal(-(self.sigma**2) / 2, self.sigma, paid.sum())
        return rewards


def learning_at_once(policy: str, rewards: Rewards, rows: int, logs: int) -> Iterator[Log]:
    """Logs without probabilities, from a policy that learns after every row."""
    rng, setting = np.random.default_rng(0), Setting(rewards.names)
    program = pa.Policy.of(policy).program(setting)
    for first in range(0, logs, LANES):
        turn = Record(setting.turn, setting.arms, LANES)
        turn.stream[:], turn.due[:] = rng.integers(2**64, size=LANES, dtype=np.uint64), 1
        state = Record(program.fields, setting.arms, LANES)
        offers = rewards.draw(rng, np.indices((rows, setting.arms, LANES))[1])
        arms, paid, lanes = np.empty((LANES, rows), int), np.empty((LANES, rows)), np.arange(LANES)
        run(program.start, state, turn)
        for row, offer in enumerate(offers):
            turn.step += 1
            run(program.choose, state, turn)
            arms[:, row] = turn.arm
            paid[:, row] = turn.reward[:] = offer[turn.arm, lanes]
            run(program.update, state, turn)
        for lane in range(min(LANES, logs - first)):
            yield Log(policy, rewards.names, arms[lane], paid[lane])


def learning_in_batches(
    policy: str, rewards: Rewards, rows: int, logs: int, level: np.ndarray | None = None
) -> Iterator[Log]:
    """Logs with probabilities, from an agent whose chances are renewed every `BATCH` rows.

    `level` is the share of rewards that each row keeps: a drift common to all arms.
    """
    for seed in range(logs):
        rng, agent = np.random.default_rng(seed), pa.Agent(len(rewards.rates), policy, seed=seed)
        kept = rng.random(rows) < (1 if level is None else level)
        batches = []
        for keep in kept.reshape(-1, BATCH):
            chances = np.array([*agent.probabilities().values()])
            arms = chances.cumsum().searchsorted(rng.random(BATCH) * chances.sum())
            paid = rewards.draw(rng, arms) * keep
            agent.observe_many(arms, paid)
            batches.append((arms, paid, chances[arms]))
        yield Log(policy, rewards.names, *map(np.concatenate, zip(*batches, strict=True)))
