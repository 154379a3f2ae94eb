"""Why an arm was chosen. The engine gives the numbers, and this gives the words."""

import math
from dataclasses import dataclass, replace

from polyarm.agent.agent import Agent
from polyarm.course.steps.figures import figure, figures
from polyarm.course.steps.knowledge import Knowledge, coin, field, parameter
from polyarm.policies.auto import Auto
from polyarm.policies.contract import Policy
from polyarm.policies.epsilon_greedy import EpsilonGreedy
from polyarm.policies.explore_then_commit import ExploreThenCommit
from polyarm.policies.gradient import Gradient
from polyarm.policies.greedy import Greedy
from polyarm.policies.kl_ucb import KLUCB
from polyarm.policies.softmax import Softmax
from polyarm.policies.thompson import Thompson
from polyarm.policies.ucb import UCB
from polyarm.policies.vdbe import VDBE
from polyarm.policies.wrapper import Wrapper

GROWTHS = {
    "log": "ln({t})",
    "log_log": "ln(1 + ln {t})",
    "sqrt": "√{t}",
    "linear": "{t}",
    "constant": "1",
}
RANK_ONLY = Auto, KLUCB, ExploreThenCommit  # their scores order the arms, but are not rewards


@dataclass(frozen=True)
class Choice:
    """A choice and its reasons. Every list has a number for each arm, in order.

    Attributes:
        arm: Its position.
        given: The arm was the user's choice, and not the policy's.
        chances: That the policy would choose each arm.
        scores: What it took the largest of, if anything but Q: bounds, or random draws.
        greedy: The arm had the largest estimate, or the largest preference for `gradient`.
        explored: Where ε-greedy chose, what its coin said. Otherwise, that the arm is not greedy
            or was taken for being untried.
    """

    step: int
    arm: int
    given: bool
    chances: list[float]
    scores: list[float]
    greedy: bool
    explored: bool
    why: str = ""


def explain_choice(
    agent: Agent, known: Knowledge, chances: list[float], arm: int, given: bool
) -> Choice:
    """Call this just after the agent has chosen. A `given` arm stands in for its own."""
    policy, step = agent.policy, agent._core.turn.step
    ranking = known.get("H", known["Q"])
    greedy = ranking[arm] == max(ranking)
    # Random draws say nothing about an arm that the user chose.
    scores = [] if given and agent._core.program.samples else field(agent, "score")
    choice = Choice(step, arm, given, chances, scores, greedy, explored=not greedy)

    odds = "it states no chances" if math.isnan(chances[0]) else f"chances {figures(chances)}"
    match policy:
        case EpsilonGreedy():
            return _by_coin(choice, known, parameter(policy.epsilon, step), coin(agent))
        case VDBE():
            return _by_coin(choice, known, float(agent._core.state.epsilon[0]), coin(agent))
        case Greedy():
            why = _largest("Q", known["Q"])
        case Softmax():
            why = f"exp(Q/{figure(parameter(policy.temperature, step))}) gives {odds}"
        case Gradient():
            why = f"exp(H) gives chances π = {figures(chances)}"
        case UCB() if 0 in known["N"]:
            return _untried(choice, known)
        case UCB():
            why = _by_bounds(policy, choice, known)
        case Thompson() if scores and "a" in known:
            beliefs = (f"Beta({figures(ab)})" for ab in zip(known["a"], known["b"], strict=True))
            why = f"{', '.join(beliefs)} drew {figures(scores)}; {odds}"
        case _ if math.inf in scores and not known["N"][chances.index(max(chances))]:
            return _untried(choice, known)
        case _ if scores and not (agent.stops or _only_ranks(policy)):
            kind = "drew" if agent._core.program.samples else "scores"
            why = f"{kind} {figures(scores)}; {odds}"
        case _:
            why = odds
    return replace(choice, why=why)


def _only_ranks(policy: Policy) -> bool:
    if isinstance(policy, Wrapper):
        return _only_ranks(policy.policy)
    return isinstance(policy, RANK_ONLY)


def _by_coin(choice: Choice, known: Knowledge, epsilon: float, draw: float) -> Choice:
    if choice.given:
        return replace(choice, why=f"ε = {figure(epsilon)} gives chances {figures(choice.chances)}")
    if draw >= epsilon:
        why = f"≥ ε = {figure(epsilon)}, and {_largest('Q', known['Q'])}"
    else:
        landed = ", and it lands on a greedy one" if choice.greedy else ""
        why = f"< ε = {figure(epsilon)}, so any arm{landed}"
    return replace(choice, explored=draw < epsilon, why=f"draw {figure(draw)} {why}")


def _by_bounds(policy: UCB, choice: Choice, known: Knowledge) -> str:
    growth = GROWTHS.get(str(policy.growth), "f({t})").format(t=choice.step)
    terms = (
        f"{figure(value)} + {figure(bound - value)} = {figure(bound)}"
        for value, bound in zip(known["Q"], choice.scores, strict=True)
    )
    formula = f"Q + {figure(policy.c)}·√({growth}/N)"
    return f"{formula}: {'; '.join(terms)}; {_largest('bound', choice.scores)}"


def _untried(choice: Choice, known: Knowledge) -> Choice:
    why = f"untried arms go first ({known['N'].count(0)} left)"
    return replace(choice, explored=not known["N"][choice.arm], why=why)


def _largest(name: str, scores: list[float]) -> str:
    leaders = scores.count(max(scores))
    tie = f" (a tie of {leaders})" if leaders > 1 else ""
    return f"the largest {name} is {figure(max(scores))}{tie}"
