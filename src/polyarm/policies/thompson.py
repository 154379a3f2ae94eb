from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.kernels.beta import fill_beta
from polyarm.kernels.compile import kernel
from polyarm.kernels.record import PER_ARM, Fields, Record
from polyarm.policies.beliefs import BETA, believe, integrate
from polyarm.policies.contract import SAMPLE, Policy, Program, Setting
from polyarm.policies.selection import pick_best
from polyarm.specs.rules import listed, number


class Thompson(Policy):
    """Each arm with the chance that it is the best, under a Beta posterior (Thompson, 1933).

    A reward r from 0 to 1 counts as r of a success and 1 − r of a failure. For rewards of 0 or 1
    its regret meets the Lai–Robbins lower bound (Kaufmann, Korda and Munos, 2012).

    Args:
        prior: The successes and failures that every arm starts with.
    """

    _: KW_ONLY
    prior: Annotated[tuple[float, float], listed(number(0.01, 1e12), 2)] = (1.0, 1.0)

    unit_rewards = gives_scores = True

    def program(self, setting: Setting) -> Program:
        fields: Fields = {
            "prior_wins": self.prior[0],
            "prior_losses": self.prior[1],
            "wins": PER_ARM,
            "losses": PER_ARM,
            "score": PER_ARM,
        }
        return Program(fields, choose, update, start, samples=True, work=5 * setting.arms)


@kernel
def start(s: Record, turn: Record) -> None:
    for arm in range(s.arms):
        for lane in range(s.lanes):
            s.wins[arm, lane], s.losses[arm, lane] = s.prior_wins, s.prior_losses


@kernel
def choose(s: Record, turn: Record) -> None:
    fill_beta(s.score, s.wins, s.losses, turn, SAMPLE)
    pick_best(s.score, turn, False)
    if turn.integrate:
        for arm in range(s.arms):
            believe(turn, arm, s.wins[arm, 0], s.losses[arm, 0], 0.0)
        integrate(turn, BETA)


@kernel
def update(s: Record, turn: Record) -> None:
    for lane in range(s.lanes):
        if turn.due[lane]:
            s.wins[turn.arm[lane], lane] += turn.reward[lane]
            s.losses[turn.arm[lane], lane] += 1 - turn.reward[lane]
