"""Wrappers around the kinds of policy that need more of them than a plain one does."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import polyarm as pa

LINE = pa.Regressor(LinearRegression())


def play(agent, pays, steps, context=None):
    """The last arm chosen."""
    for _ in range(steps):
        decision = agent.choose(context)
        agent.update(decision, pays[decision.arm])
    return decision.arm


def test_a_simulated_set_is_learned_with_its_own_arms_back_on_offer():
    pays, policy, earned = [0.1, 0.9, 0.8, 0.2], "top(gradient, size=2)", []
    agent = pa.Agent(4, policy, seed=0)
    for _ in range(300):
        decision = agent.choose()
        earned.append([pays[arm] for arm in decision.arms])
        agent.update(decision, earned[-1])
    result = pa.simulate(f"slots(arms({pays}), 2)", policy, steps=300, runs=1, seed=0)
    assert result.curves()["reward"].to_list() == pytest.approx(np.sum(earned, axis=1))


def test_a_grid_takes_a_regressor():
    agent = pa.Agent((0, 2), pa.EvenGrid(LINE, points=2), seed=0)
    x, points = np.linspace(-1, 1, 100), np.tile([0.5, 1.5], 50)
    agent.observe_many(points, x * (points - 1), x[:, None])
    assert np.median(agent.preview([[-1]] * 9)) == 0.5
    assert np.median(agent.preview([[1]] * 9)) == 1.5


def test_a_restart_forgets_a_regressors_fits():
    agent = pa.Agent(1, pa.Restarting(LINE))
    agent.observe_many([0] * 40, [1] * 40, [[0]] * 40)
    for _ in range(40):
        estimate = agent.values([0])[0]
        agent.observe(0, 0, [0])
    assert estimate == 0


def test_a_search_that_restarts_is_over_the_arms_that_there_are_now():
    agent = pa.Agent(1, "restarting(best_arm, explore=0.2)", seed=0)
    agent.add_arm(1, 2)
    for best in 1, 2:
        play(agent, np.eye(3)[best], 300)
        assert agent.answer == [best]


def test_each_states_search_goes_on_when_arms_come_or_go_but_not_when_states_do():
    agent = pa.Agent(3, "per_state(sequential_halving(24))", seed=0)
    pays = [0.1, 0.5, 0.9, 1.0]
    assert play(agent, pays, 30, [0]) == 2
    agent.choose_many([[state] for state in range(1, 10)])
    assert agent.probabilities([0])[2] == 1
    agent.add_arm(3)
    assert play(agent, pays, 30, [0]) == 3
    agent.remove_arm(3, 2)
    assert play(agent, pays, 30, [0]) == 1
