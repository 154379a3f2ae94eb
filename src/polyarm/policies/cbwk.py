"""Any set of arms in each round, under a total budget (Das, Jain and Gujar, 2022)."""

import math
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.elementary import exp
from polyarm.kernels.machine import Step
from polyarm.kernels.random import key_for
from polyarm.kernels.record import PER_ARM, PER_LANE, Fields, Record
from polyarm.policies.contract import TIES, Policy, Program, Setting
from polyarm.policies.given import as_policy
from polyarm.policies.pacing import Pacing
from polyarm.policies.ranking import RANKING, next_best, start_ranking
from polyarm.policies.sets import line_up
from polyarm.policies.tournament import champion, enter_again, start_tournament, tournament
from polyarm.policies.ucb import UCB
from polyarm.specs.rules import Rule

BOUNDS = UCB(0.5)


class AnySet(Pacing, name=None):
    """It ranks the arms by their `bang`, or worth for the cost."""

    policy: Annotated[Policy, Rule("a policy", as_policy)] = BOUNDS

    def any_set(self, setting: Setting, own: Fields, plan: Step) -> Program:
        if 0 < (size := self.terms(setting).size) < setting.arms:
            raise SpecError(
                f"{self} may pull every arm in a round, and the problem allows {size:,}. "
                f"paced({self.policy}) keeps to that."
            )
        program = self.pacing(setting, own, plan)
        return program._replace(work=program.work + 100 * self.size_in(setting, setting.arms))


class CBwKGreedyUCB(AnySet, name="cbwk_greedy_ucb"):
    """Any set a round, under a budget: the arms with the highest upper bound for their cost.

    In that order, each arm is given a pull in every round that is left, for as long as the money
    lasts. Those given any are pulled now. After Das, Jain and Gujar (2022).

    Args:
        policy: Gives the bounds. The default suits rewards from 0 to 1.
    """

    def program(self, setting: Setting) -> Program:
        return self.any_set(setting, {"bang": PER_ARM, **RANKING}, plan_greedily)


class CBwKLPUCB(AnySet, name="cbwk_lp_ucb"):
    """Any set a round, under a budget, by learning a price for money and for each arm's rounds.

    It draws single pulls by PrimalDualBwK (Badanidiyuru, Kleinberg and Slivkins, 2013): the highest
    upper bound for the price, which then rises by a factor on what was used. A round's draws end
    with its share of the money, and an arm drawn twice waits. After Das, Jain and Gujar (2022).

    Args:
        policy: Gives the bounds. The default suits rewards from 0 to 1.
    """

    def program(self, setting: Setting) -> Program:
        own = dict.fromkeys(["budget", "money_used", "allowance"], PER_LANE)
        own |= dict.fromkeys(["drawn", "waiting", "rent"], PER_ARM)
        return self.any_set(setting, {**own, **tournament(setting.arms)}, plan_by_prices)


@kernel
def plan_greedily(s: Record, turn: Record) -> None:
    money, cheapest, rounds = turn.left[0], math.inf, s.rounds_left[0]
    for arm in range(s.arms):
        s.bang[arm, 0] = s.worth[arm, 0] / s.outlay[arm, 0] if s.worth[arm, 0] > 0 else 0.0
        cheapest = min(cheapest, s.outlay[arm, 0])
    for place in range(start_ranking(s, s.bang, 0.0)):
        arm = next_best(s, place, s.arms, key_for(turn, TIES, 0))
        cost = s.outlay[arm, 0]
        if cost <= money and line_up(s, turn, arm):
            money -= cost * (rounds if cost * rounds <= money else money // cost)
        if money < cheapest:
            break


@kernel
def plan_by_prices(s: Record, turn: Record) -> None:
    """A resource's price is (1 + ε) to the power of its use, with every supply scaled alike."""
    s.budget[0] = s.budget[0] or turn.left[0] or 1.0
    dearest = promised = 0.0
    most_used = s.money_used[0]
    for arm in range(s.arms):
        dearest = max(dearest, turn.price[arm, 0])
        promised += s.waiting[arm, 0] * s.outlay[arm, 0] * (s.worth[arm, 0] > 0)
        most_used = max(most_used, s.drawn[arm, 0])
    rounds, budget = turn.horizon[0], s.budget[0]
    supply = min(budget / dearest, rounds)
    rise = supply * math.log(1 + math.sqrt(math.log(s.arms + 1) / supply))  # over a whole supply
    for arm in range(s.arms):
        s.rent[arm, 0] = _price(s.drawn[arm, 0], most_used, rise) / rounds

    s.allowance[0] += (turn.left[0] - promised) / s.rounds_left[0]
    interest = _price(s.money_used[0], most_used, rise) / budget
    start_tournament(s, interest)
    for _ in range(s.arms):
        arm = champion(s, interest)
        if s.allowance[0] < 0 or s.worth[arm, 0] <= 0:
            break
        s.allowance[0] -= s.outlay[arm, 0]
        s.money_used[0] += s.outlay[arm, 0] / budget
        s.drawn[arm, 0] += 1 / rounds
        s.waiting[arm, 0] += 1
        s.rent[arm, 0] = _price(s.drawn[arm, 0], most_used, rise) / rounds
        if s.score[arm, 0] == math.inf:  # one pull of an untried arm is enough to go on
            s.worth[arm, 0] = 0.0
        interest = _price(s.money_used[0], most_used, rise) / budget
        enter_again(s, arm, interest)
    s.allowance[0] = min(s.allowance[0], 0.0)  # what is not spent is in `left` again
    for arm in range(s.arms):
        if s.waiting[arm, 0] and line_up(s, turn, arm):
            s.waiting[arm, 0] -= 1


@kernel
def _price(used: float, most_used: float, rise: float) -> float:
    """Against the dearest, since only ratios count and the powers would overflow."""
    return exp(max(rise * (used - most_used), -600.0))
