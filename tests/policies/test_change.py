"""The policies for arms that change: their formulas, and that they do better than their parents."""

import math
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import polyarm as pa
from polyarm.kernels.compile import for_python
from polyarm.policies.restarting import log_ratio
from tests.by_hand import LANES, Player
from tests.policies import obvious
from tests.policies.test_formulas import ARMS, CONDITIONS, ZEROS, follow

SWAP = pa.AbruptChange("bernoulli([0.8, 0.5, 0.2])", "bernoulli([0.4, 0.5, 0.9])", at=3000)


def in_window(age):
    return age < 12


def faded(age):
    return 0.9**age


@pytest.mark.parametrize("condition", CONDITIONS)
@pytest.mark.parametrize(
    ("policy", "make"),
    [
        ("sliding_window_ucb(12, c=0.3)", lambda: obvious.ForgetfulUCB(in_window, 12, 0.3)),
        ("discounted_ucb(0.9, c=0.3)", lambda: obvious.ForgetfulUCB(faded, 10, 0.3)),
        ("discounted_ucb(1, c=0.3)", lambda: obvious.Index(obvious.ucb(0.3), initial=ZEROS)),
        ("vdbe(0.1, step_size=0.3)", lambda: obvious.VDBE(0.1, initial=ZEROS, step_size=0.3)),
    ],
    ids=["window", "discount", "no discount", "vdbe"],
)
def test_chances_follow_the_formula(policy, make, condition):
    follow(policy, lambda *_: make(), condition)


@pytest.mark.parametrize(
    ("policy", "weight"),
    [
        ("sliding_window_thompson(12, prior=[2, 3])", in_window),
        ("discounted_thompson(0.9, prior=[2, 3])", faded),
    ],
)
def test_a_posterior_is_the_prior_and_what_is_remembered(policy, weight):
    rng, player = np.random.default_rng(0), Player(policy, ARMS)
    twin = obvious.ForgetfulUCB(weight, None, None)
    for _ in range(60):
        arm, reward, due = player.choose(), rng.random(LANES), rng.random(LANES) < 0.8
        count, total = np.transpose([twin.sums(each) for each in range(ARMS)])
        assert_allclose(player.state.wins[:, 7], 2 + total)
        assert_allclose(player.state.losses[:, 7], 3 + count - total)
        player.update(arm, reward, due)
        if due[7]:
            twin.update(arm[7], reward[7])


@pytest.mark.parametrize("name", ["discounted_ucb", "discounted_thompson"])
@pytest.mark.parametrize("discount", [0.9, 1e-300])
def test_an_arm_idle_for_8000_discounted_rounds_still_learns(name, discount):
    agent = pa.Agent(["busy", "idle"], f"{name}({discount})", seed=0)
    agent.observe("idle", 0)
    agent.observe_many(["busy"] * 8000, [0.25] * 8000)
    assert sum(agent.probabilities().values()) == pytest.approx(1)
    agent.observe_many(["idle"] * 5, [1] * 5)
    assert agent.values() == {"busy": 0.25, "idle": 1}
    assert sum(agent.probabilities().values()) == pytest.approx(1)


def test_a_huge_reward_leaves_no_rounding_behind_it():
    agent = pa.Agent(1, "sliding_window_ucb(10)")
    agent.observe_many([0] * 25, [1e30] + [0.1] * 24)
    assert agent.values()[0] == pytest.approx(0.1)


def test_a_window_forgets_the_right_rewards_after_an_arm_is_removed():
    agent = pa.Agent(["A", "B", "C"], "sliding_window_ucb(4)")
    agent.observe_many(["A", "B", "C", "C"], [9, 1, 2, 4])
    agent.remove_arm("A")
    agent.observe_many(["B"] * 3, [5, 6, 7])
    assert agent.values() == {"B": 6, "C": 4}


def tracking_error(step_size, drift, scale=1):
    """The mean squared error of one arm's estimate, once settled, where the noise is 1."""
    rng, player = np.random.default_rng(0), Player(pa.Greedy(step_size=step_size), 1)
    errors = []
    for mean in np.cumsum(rng.normal(0, drift, (4000, LANES)), axis=0):
        errors.append(player.state.value[0] / scale - mean)
        player.update(0, scale * rng.normal(mean))
    return np.mean(np.square(errors[2000:]))


@pytest.mark.parametrize("drift", [0.01, 0.1, 1])
def test_an_adaptive_step_size_is_near_the_kalman_filter_at_any_drift(drift):
    least = (drift**2 + math.sqrt(drift**4 + 4 * drift**2)) / 2
    assert 0.95 * least < tracking_error("adaptive", drift) < 1.4 * least


def test_an_adaptive_step_size_settles_where_nothing_changes_and_ignores_the_scale():
    error = tracking_error("adaptive", 0)
    assert error < tracking_error(0.01, 0) / 2
    assert tracking_error("adaptive", 0, scale=1e6) == pytest.approx(error)


@pytest.mark.parametrize(
    ("policy", "plain"),
    [
        ("sliding_window_ucb(c=0.5)", "ucb(c=0.5)"),
        ("discounted_ucb(c=0.5)", "ucb(c=0.5)"),
        ("sliding_window_thompson", "thompson"),
        ("discounted_thompson", "thompson"),
        ("restarting(thompson)", "thompson"),
        ("epsilon_greedy(step_size=adaptive)", "epsilon_greedy"),
        ("vdbe(step_size=0.1)", "epsilon_greedy(step_size=0.1)"),
    ],
)
def test_it_beats_its_plain_version_where_arms_change(policy, plain):
    summary = pa.simulate(SWAP, [policy, plain], runs=128, seed=0).summary()
    assert summary["behind_best_low"][1] > 0


def test_the_likelihood_ratio_of_a_change():
    ratio = for_python(log_ratio, int, float, int, float, float)
    clicks, fitted = np.array([1, 0, 0, 0, 1, 0, 1, 1, 1, 0]), [2 / 6] * 6 + [3 / 4] * 4
    for sd, law in (0, stats.bernoulli.logpmf), (3, lambda x, mean: stats.norm.logpdf(x, mean, 3)):
        expected = law(clicks, fitted).sum() - law(clicks, 0.5).sum()
        assert ratio(6, 2, 4, 3, sd) == pytest.approx(expected)


@pytest.mark.parametrize("sd", [None, 2])
def test_false_alarms_are_rare_and_a_change_restarts_only_its_own_run(sd):
    rng, player = np.random.default_rng(0), Player(pa.Restarting("greedy", sd=sd), 2)

    def play(rates, steps):
        for _ in range(steps):
            reward = rng.normal(4 * rates, sd) if sd else rng.random(LANES) < rates
            player.update(player.choose(), reward)
        return player.state.restarts.copy()

    before = play(np.full(LANES, 0.7), 3000)
    assert before.sum() <= 0.05 * LANES
    changed = np.arange(LANES) % 2 == 1
    restarted = play(np.where(changed, 0.1, 0.7), 150) > before
    assert restarted.tolist() == changed.tolist()
    assert (player.state.count.sum(axis=0)[changed] < 150).all()
    assert (player.state.count.sum(axis=0)[~changed & (before == 0)] == 3150).all()


def test_a_restart_brings_back_the_prior():
    agent = pa.Agent(["A", "B"], "restarting(thompson(prior=[2, 5]))")
    agent.observe_many(["A"] * 200, [1] * 200)
    chances = []
    for _ in range(20):
        agent.observe("A", 0)
        chances.append(round(agent.probabilities()["A"], 3))
    assert chances[0] == 0.975
    assert 0.5 in chances


def test_a_restart_forgets_a_model_whose_context_has_grown():
    agents = [pa.Agent(2, "restarting(lin_ucb, sd=0.1)"), pa.Agent(2, "lin_ucb")]
    for step, agent in product(range(200), agents):
        agent.observe(0, 1.0, {"x": step % 5} | ({"y": step % 2} if step > 50 else {}))
    for _, agent in product(range(30), agents):
        agent.observe(0, -1.0, {"x": 1, "y": 0})
    restarted, kept = (agent.values({"x": 3, "y": 1})[0] for agent in agents)
    assert restarted < -0.9 < 0.5 < kept


def test_rewards_beyond_0_to_1_need_their_sd():
    with pytest.raises(pa.SpecError, match="sd="):
        pa.simulate("testbed", "restarting(ucb)")
