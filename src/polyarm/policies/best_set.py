import math
from dataclasses import KW_ONLY
from typing import Annotated

from polyarm.errors import SpecError
from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import InPython
from polyarm.kernels.random import key_for
from polyarm.kernels.record import Record
from polyarm.policies.contract import TIES, Program, Setting
from polyarm.policies.ranking import RANKING, next_best, start_ranking
from polyarm.policies.sets import SetPolicy, Size, line_up
from polyarm.specs.constraints import SET_RULE, Constraint, SetRule, best_allowed
from polyarm.specs.rules import NOTHING


class BestSet(SetPolicy):
    """The set with the highest total score: any of `size` arms, or one that a `rule` allows.

    The policy scores the arms once a round. Around `thompson` this is combinatorial Thompson
    sampling (Wang and Chen, 2018), and around `ucb` combinatorial UCB. It reports no probabilities.

    Args:
        size: By default, the problem's.
        rule: matching(rows), knapsack(weights, capacity), or your own function from an array of
            scores to the positions of the best allowed set. By default, the problem's.
    """

    _: KW_ONLY
    size: Size = None
    rule: Annotated[SetRule | None, NOTHING | SET_RULE] = None

    def check(self) -> None:
        self.require_scores()
        if self.size and self.rule:
            raise SpecError(f"{self}: give a size or a rule, not both.")

    def program(self, setting: Setting) -> Program:
        rule = self.rule or getattr(setting.space, "rule", None)
        if rule is None or self.size:
            own = {"set_size": self.size_in(setting, self.size), **RANKING}
            return self.planned(setting, own, _plan_highest)
        terms = self.terms(setting, rule)
        if terms.rule is None and 0 < terms.size < setting.arms:
            raise SpecError(f"{self} has a rule, and the problem takes any {terms.size:,} arms.")
        if isinstance(rule, Constraint):
            rule.check_arms(setting.arms)

        def plan(s: Record, turn: Record) -> None:
            offered = (turn.offered[:, 0] != 0) | (not turn.restricted)
            for arm in best_allowed(rule, s.score[:, 0], offered):
                line_up(s, turn, arm)

        program = self.planned(setting, {}, InPython(plan))
        return program._replace(work=program.work + getattr(rule, "work", Constraint.work))


@kernel
def _plan_highest(s: Record, turn: Record) -> None:
    for place in range(start_ranking(s, s.score, -math.inf)):
        line_up(s, turn, next_best(s, place, s.set_size, key_for(turn, TIES, 0)))
        if turn.size == s.set_size:
            break
