"""Wrappers around the kinds of policy that need more of them than a plain one does."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression

import polyarm as pa

SAFE = "conservative(thompson, default='A', alpha=0.3)"
COLUMNS = {name: name for name in ("arm", "reward", "probability", "among")} | {"context": "x"}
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


@pytest.fixture(scope="module")
def log():
    """An even split. Every row has an offer and a context, so a policy is asked anew in each."""
    rng = np.random.default_rng(0)
    arm, x = rng.choice(["A", "B"], 1000), rng.integers(2, size=1000)
    reward = rng.random(1000) < np.where(arm == "A", 0.3, 0.3 + 0.6 * x)
    return pl.DataFrame(
        {"arm": arm, "probability": 0.5, "reward": 1 * reward, "among": '["A", "B"]', "x": x}
    )


@pytest.mark.parametrize(("policy", "wins"), [(SAFE, 1), ("per_state(ucb)", 30)])
def test_an_agent_that_counts_its_choices_is_evaluated_as_it_stands(policy, wins, log):
    agent = pa.Agent(["A", "B"], policy, seed=0)
    agent.observe_many(["A"] * wins + ["B"] * 6, [1] * wins + [0] * 6, [{"x": 1}] * (wins + 6))
    chances = [agent.probabilities({"x": x}) for x in range(2)]
    terms = [2 * r * chances[x][arm] for arm, r, x in log.select("arm", "reward", "x").rows()]
    found = pa.evaluate(log, agent, **COLUMNS).summary(raw=True).filter(estimator="ips")
    assert found["value"].item() == pytest.approx(np.mean(terms))


def test_replay_charges_only_the_choices_that_became_steps(log):
    in_each_row, once_a_step = (
        pa.evaluate(log, SAFE, **COLUMNS | offers).summary()["value"].item()
        for offers in ({}, {"among": None})
    )
    assert in_each_row == once_a_step


def test_a_wrapper_that_names_an_arm_is_trained_with_the_context(log):
    agent = pa.train(log, "conservative(auto, default='A')", **COLUMNS)
    assert agent.values({"x": 1})["B"] > 0.8 > 0.4 > agent.values({"x": 0})["B"]


def test_a_trace_shows_no_scores_that_only_rank_and_no_chances_that_are_not_known():
    class First:
        def __init__(self, arms, rng):
            self.choose, self.update = lambda: 0, lambda arm, reward: None

    for policy, reason in (First, "it states no"), ("floor(kl_ucb)", "chances"):
        assert pa.trace([(1, 1), (2, 0), (1, 0)], policy).table()["why"][-1].startswith(reason)


def test_the_only_arm_on_offer_is_certain_however_heavy_its_tails():
    agent = pa.Agent(2, "gaussian_thompson")
    agent.observe_many([0, 0, 1], [0, 1, 1])
    assert agent.choose(among=[0]).probability == 1
