"""Gaussian processes over arms that have positions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import polyarm as pa
from polyarm.policies.models.gp import positions
from tests.sampling import assert_counts

PLACES = np.random.default_rng(0).uniform([0, 100], [1, 900], (30, 2))
MEANS = np.sin(4 * PLACES[:, 0]) + PLACES[:, 1] / 500


def trained(policy, steps=150, scale=1.0):
    agent, pulls = pa.Agent(dict(enumerate(PLACES)), policy, seed=0), []
    for noise in np.random.default_rng(1).normal(0, 0.3, steps):
        decision = agent.choose()
        pulls.append((decision.arm, scale * (MEANS[decision.arm] + noise)))
        agent.update(decision, pulls[-1][1])
    return agent, pulls


def by_the_textbook(agent, pulls, places=PLACES):
    """The posterior from one equation a reward, under the prior that the agent has settled on."""
    state, (arms, rewards) = agent._core.state, map(np.array, zip(*pulls, strict=True))
    length, signal = positions.prior(state.length_moves[0], state.signal_moves[0])
    scaled = places / np.ptp(places, axis=0)
    r = 5**0.5 * cdist(scaled, scaled) / (2 * length)
    prior = signal * (1 + (1 + r + r * r / 3) * np.exp(-r) + 1e-3 * np.eye(len(r)))
    inverse = np.linalg.inv(prior[np.ix_(arms, arms)] + np.eye(len(arms)))
    errors, gain = rewards - state.level[0], prior[:, arms] @ inverse
    variance = errors @ inverse @ errors / (len(arms) - 3) * np.diag(prior - gain @ prior[arms])
    return state.level[0] + gain @ errors, np.sqrt(variance)


def assert_believes(agent, mean, sd):
    belief = agent.belief()
    assert_allclose(belief["mean"], mean, atol=1e-6)
    assert_allclose(belief["high"] - belief["low"], 2 * 1.96 * sd, atol=1e-6)


def test_gp_ucb_takes_the_highest_bound_of_the_exact_posterior():
    for steps in 20, 57, 150:
        agent, pulls = trained("gp_ucb", steps)
        mean, sd = by_the_textbook(agent, pulls)
        assert_believes(agent, mean, sd)
        assert agent.choose().arm == np.argmax(mean + np.sqrt(1 + np.log(1 + steps)) * sd)


def test_gp_thompson_draws_from_it_with_the_chances_that_it_reports():
    agent, pulls = trained("gp_thompson", 40)
    mean, sd = by_the_textbook(agent, pulls)
    chances = np.array([*agent.probabilities().values()])
    wins = np.random.default_rng(0).normal(mean, sd, (20_000, len(mean))).argmax(axis=1)
    assert_counts(np.bincount(wins, minlength=len(mean)), 20_000, chances)
    assert_counts(np.bincount(agent.choose_many(3000).arms, minlength=len(mean)), 3000, chances)


def test_the_belief_follows_arms_that_come_and_go_and_lasts_through_a_snapshot():
    agent, pulls = trained("gp_ucb")
    agent.explain(3)
    agent.remove_arm(0)
    agent.add_arm({"new": (1.2, 500.0)})
    agent.observe("new", 0.5)
    pulls = [(arm - 1, reward) for arm, reward in pulls if arm] + [(29, 0.5)]
    places = np.vstack([PLACES[1:], [1.2, 500]])
    twin = pa.Agent.from_bytes(agent.to_bytes())
    assert_allclose(twin.belief()["mean"], by_the_textbook(agent, pulls, places)[0], atol=1e-6)


def test_the_general_process_takes_over_if_a_tried_arm_moves_or_a_context_comes():
    for context in None, {"day": 1}:
        agent, pulls = trained("gp_ucb", 300)
        worst, best = min(pulls, key=lambda pull: pull[1])[0], MEANS.argmax()
        agent.set_features({worst: PLACES[best]})
        belief = agent.belief(context)
        assert belief["mean"][worst] == pytest.approx(MEANS[best], abs=0.4)
        assert (belief["high"] > belief["low"]).all()


def test_the_rewards_scale_does_not_matter():
    plain, scaled = (trained("gp_ucb", scale=scale)[1] for scale in (1.0, 2.0**40))
    assert [arm for arm, _ in plain] == [arm for arm, _ in scaled]


def test_it_tries_arms_far_apart_until_one_pays():
    agent, chosen = pa.Agent({at: [at] for at in range(100)}, "gp_ucb", seed=0), []
    for _ in range(8):
        agent.update(decision := agent.choose(), 0)
        chosen.append(decision.arm)
    assert np.diff([0, *sorted(chosen), 99]).max() < 30


@pytest.mark.parametrize("policy", ["gp_ucb", "gp_thompson"])
def test_regret_per_step_falls_and_is_under_half_of_ucbs(policy):
    def regret(policy, steps):
        result = pa.simulate("smooth", policy, steps=steps, runs=10, seed=0, threads=1)
        return result.summary()["regret"][0]

    assert regret(policy, 1000) < 0.5 * min(regret("ucb(c=1)", 1000), 10 * regret(policy, 100))


def test_the_chart_has_the_belief_and_other_policies_have_none():
    agent, _ = trained("gp_ucb")
    rows = agent.plot().to_dict()["datasets"].popitem()[1]
    assert_allclose([[row["x"], row["y"]] for row in rows], PLACES)
    assert [row["mean"] for row in rows] == agent.belief()["mean"].to_list()
    with pytest.raises(pa.InputError, match="keeps no such belief"):
        pa.Agent(3, "ucb").plot()
