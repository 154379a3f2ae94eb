"""The policies that are compared when none is given."""

from polyarm.problems.contract import Scenario

MANY_ARMS = 1000  # past which the slowest policy is left out


def default_policies(scenario: Scenario) -> list[str]:
    """An even split, the textbook's ways, the samplers that suit the rewards, and `auto`.

    With features, one policy that ignores them shows what they are worth to those that do not.
    """
    if scenario.policies:
        return [*scenario.policies]
    if scenario.has_features:
        return ["uniform", scenario.sampler, "lin_ucb", "lin_thompson", "auto"]
    specs = ["uniform", "greedy", "epsilon_greedy"]
    if scenario.drifts:
        specs += ["epsilon_greedy(step_size=0.1)"]
    if scenario.unit_rewards:
        specs += ["ucb(c=0.5)", *["kl_ucb"] * (len(scenario.groups[0].arms) <= MANY_ARMS)]
    else:
        specs += ["ucb", "gradient"]
    return [*specs, scenario.sampler, "auto"]
