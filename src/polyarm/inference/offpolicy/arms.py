"""Evaluation where each logged choice is one of some arms."""

from collections.abc import Sequence
from functools import cached_property

from polyarm.agent.agent import Agent
from polyarm.inference.logs.cases import Cases
from polyarm.inference.offpolicy import targets
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.estimates import Assessment, Rewards
from polyarm.inference.offpolicy.evaluation import Evaluation
from polyarm.inference.offpolicy.player import Player
from polyarm.inference.offpolicy.replay import replay
from polyarm.inference.offpolicy.reward_model import RewardModel, reward_model
from polyarm.inference.offpolicy.weighting import weigh
from polyarm.kernels.compile import do_nothing
from polyarm.policies.contract import Policy
from polyarm.policies.fixed import Fixed
from polyarm.policies.uniform import Uniform

FEW_ARMS = 10  # up to which each arm by itself is among the default policies


def evaluate_arms(
    cases: Cases,
    candidates: Sequence[tuple[str, Policy | Agent]],
    choices: Sequence[str],
    chances: Sequence[str],
    minimize: bool,
    seed: int,
) -> Evaluation:
    """See `evaluate`."""
    if not (candidates or choices or chances):
        arms = cases.log.arms if 1 < len(cases.log.arms) <= FEW_ARMS else ()
        candidates = [(str(policy), policy) for policy in (Uniform(), *map(Fixed, arms))]
    judge = _Judge(cases, seed, minimize)
    columns = [targets.from_choices(cases, name) for name in choices]
    columns += [targets.from_chances(cases, name) for name in chances]
    found = [*(judge.assess(*named) for named in candidates), *map(judge.weigh, columns)]
    return Evaluation(cases.log, judge.rewards, found, [*judge.contexts.doubts], minimize)


class _Judge:
    """Holds what the policies' estimates share."""

    def __init__(self, cases: Cases, seed: int, minimize: bool) -> None:
        self._cases, self._seed, self._minimize = cases, seed, minimize
        self.contexts, self.rewards = Contexts(cases), Rewards.of(cases.log.reward)
        self.rewards.check_weight(1 / cases.probability.min())

    @cached_property
    def _model(self) -> RewardModel:
        return reward_model(self.contexts)

    def weigh(self, target: targets.Target) -> Assessment:
        return weigh(self._cases, self.rewards, target, self._model)

    def assess(self, name: str, candidate: Policy | Agent) -> Assessment:
        if isinstance(candidate, Agent):
            return self.weigh(
                targets.as_it_stands(name, Player.like(candidate, self.contexts, name))
            )
        if isinstance(candidate, Fixed) and str(candidate.arm) not in self._cases.log.arms:
            return self._assess_stranger(name, candidate.arm)
        player = Player.fresh(candidate, self.contexts, seed=self._seed)
        if player.core.program.update is do_nothing:
            return self.weigh(targets.as_it_stands(name, player))
        return replay(candidate, self.contexts, self.rewards, self._seed, self._minimize)

    def _assess_stranger(self, name: str, arm: str | int) -> Assessment:
        """A number that is no arm's name is a position, unless arms are named by numbers."""
        names = self._cases.log.arms
        if isinstance(arm, str) or not 0 <= arm < len(names) or any(map(str.isdigit, names)):
            return self.weigh(targets.always_unknown(name, str(arm), self._cases))
        found = self.assess(name, Fixed(names[arm]))
        return found._replace(notes=(f"{name} is the arm {names[arm]!r}.",))
