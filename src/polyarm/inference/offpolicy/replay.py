"""What a policy that learns would have earned, by replay (Li, Chu, Langford and Wang, 2011).

Rejection sampling makes an uneven log even (Dudík, Erhan, Langford and Li, 2012).
"""

import math

import numpy as np

from polyarm.inference.offpolicy.bounds import Moments
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.estimates import Assessment, Estimate, Rewards
from polyarm.inference.offpolicy.player import Player
from polyarm.inference.offpolicy.support import Support
from polyarm.policies.contract import Policy

MOST_RUNS, FEWEST_RUNS = 20, 4
_BUDGET = 5e9  # nanoseconds for all the runs of a policy
_STAGGER = 0.1  # the share of the log over which the runs' starts are spread
_SHORTFALL = 0.02  # the share of an even split's rows that may be lost below the floor


def acceptance_floor(probability: np.ndarray) -> float:
    """The rate at which rows become steps.

    It would be the least probability, but one freak row must not throw the rest away.
    """
    rising = np.sort(probability)
    weight = (1 / rising).cumsum()
    lost = weight - np.arange(1, len(rising) + 1) / rising
    return float(rising[np.flatnonzero(lost <= _SHORTFALL * weight[-1])[-1]])


def as_learned(policy: Policy, rewards: np.ndarray) -> np.ndarray:
    """The rewards that the policy is given: 1 − cost, if it takes no −cost."""
    if policy.unit_rewards and -1 <= rewards.min() < 0 and rewards.max() <= 0:
        return 1 + rewards
    policy.check_rewards(float(rewards.min()), float(rewards.max()))
    return rewards


def replay(
    policy: Policy, contexts: Contexts, rewards: Rewards, seed: int, minimize: bool
) -> Assessment:
    """Its mean reward over as many steps as the log allows, averaged over some runs."""
    log, floor = contexts.cases.log, acceptance_floor(contexts.cases.probability)
    learned = as_learned(policy, -log.reward if minimize else log.reward)
    seeds = np.random.default_rng(seed).integers(2**63, size=MOST_RUNS).tolist()
    runs: list[Moments] = []
    count, offered = MOST_RUNS, 0
    while len(runs) < count:
        # A policy's fate may hang on its first rewards, so each run starts from other rows.
        first = int(len(log) * _STAGGER * len(runs) / count)
        horizon = max(1, round((len(log) - first) * floor))
        options = {"seed": seeds[len(runs)], "horizon": horizon, "probabilities": False}
        player = Player.fresh(policy, contexts, **options)
        steps = log.reward[player.replay(learned, floor, first)]
        runs.append(Moments.of(steps) if len(steps) else Moments(0, 0.0, 0.0, 0.0))
        offered += len(log) - first
        step = player.core.program.work + 30 * len(log.arms)
        work = len(log) * (10 + step * (1 if player.varies else floor))
        count = int(np.clip(_BUDGET // work, FEWEST_RUNS, MOST_RUNS))

    size, mean, squares, cubes = np.array(runs).T
    support = _support(size.mean(), offered / count, floor, len(log))
    if not size.any():
        return Assessment(str(policy), support, {"replay": Estimate(*[math.nan] * 3)})
    value = float(np.average(mean, weights=size))
    between = math.sqrt(np.average((mean - value) ** 2, weights=size))
    typical = Moments(size.mean(), value, squares.mean(), cubes.mean())
    low, high = typical.interval(rewards.lowest, rewards.highest)
    # The runs share their rows, so together they are trusted little more than one.
    low, high = value - math.hypot(value - low, between), value + math.hypot(high - value, between)
    estimate = rewards.settled(value, low, high, support.gap)
    note = f"{policy} was replayed from scratch {count} times, for about {size.mean():,.0f} steps."
    return Assessment(
        str(policy), support, {"replay": estimate}, () if support.objection else (note,)
    )


def _support(steps: float, offered: float, floor: float, rows: int) -> Support:
    """A row that became a step has the weight 1/floor, and any other has none."""
    share = steps / offered
    squares = steps * (1 - share) / floor**2
    weights = Moments(offered, share / floor, squares, squares * (1 - 2 * share) / floor)
    return Support.of(weights, 1 / floor)._replace(rows=rows, effective_size=steps)
