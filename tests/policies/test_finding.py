"""Policies that stop by themselves: when they stop, with what, and how often they are wrong."""

import math
from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import rel_entr

import polyarm as pa
from tests.agent.cases import twin

MEANS = [0.2, 0.9, 0.55, 0.1]


def records(policy, means, seed, sd=None):
    """Yields an agent, with each arm's count and mean, after each reward until it finishes."""
    rng, agent = np.random.default_rng(seed), pa.Agent(len(means), policy, seed=seed)
    count, total = np.zeros((2, len(means)))
    while not agent.finished:
        decision = agent.choose()
        mean = means[decision.arm]
        reward = rng.normal(mean, sd) if sd else float(rng.random() < mean)
        agent.update(decision, reward)
        count[decision.arm] += 1
        total[decision.arm] += reward
        yield agent, count, total / np.maximum(count, 1)


def evidence(n, mean, claim, sd):
    if sd:
        return n * n / (n + 1) * (mean - claim) ** 2 / (2 * sd**2) - math.log(n + 1) / 2
    return n * (rel_entr(mean, claim) + rel_entr(1 - mean, 1 - claim)) - math.log(4 * n) / 2


def pair_evidence(count, mean, arm, rival, slack, sd):
    def both(x):
        own = evidence(count[arm], mean[arm], x, sd)
        return own + evidence(count[rival], mean[rival], x + slack, sd)

    return minimize_scalar(both, bounds=(-9, 9) if sd else (0, 1 - slack)).fun


@pytest.mark.parametrize("sd", [None, 0.4])
@pytest.mark.parametrize("tolerance", [0, 0.15])
@pytest.mark.parametrize("m", [1, 2])
def test_the_best_arms_are_named_at_the_first_step_that_every_pair_is_apart(m, tolerance, sd):
    policy = pa.BestArms(m, tolerance=tolerance, sd=sd)
    for agent, count, mean in records(policy, MEANS, m, sd):
        order = np.argsort(-mean)
        apart = count.all() and all(
            pair_evidence(count, mean, *pair, tolerance, sd) >= math.log(m * (4 - m) / 0.05)
            for pair in product(order[:m], order[m:])
        )
        assert agent.answer == (sorted(order[:m]) if apart else None)
    assert agent.answer == [1, 2][:m]


def test_top_two_sampling_tends_to_the_best_split_for_normal_rewards():
    """With equal gaps, the best arm has √(K − 1) times the pulls of each other."""
    policy = "best_arm(sd=1, delta=1e-100)"
    shares = pa.simulate("gaussian([0, 0, 1, 0, 0])", policy, runs=20, seed=0).pulls()["share"]
    assert shares.to_list() == pytest.approx([1 / 6, 1 / 6, 1 / 3, 1 / 6, 1 / 6], rel=0.1)


def test_elimination_splits_evenly_and_drops_an_arm_once_it_is_beaten():
    alive, before = {0, 1, 2, 3}, np.zeros(4)
    for agent, count, mean in records("successive_elimination", MEANS, 0):
        pulled, before = int((count - before).argmax()), count.copy()
        assert pulled in alive
        assert np.ptp(count[[*alive]]) <= 1
        leader = max(alive, key=mean.__getitem__)
        beaten = {
            arm
            for arm in alive - {leader}
            if count.all() and pair_evidence(count, mean, leader, arm, 0, None) >= math.log(60)
        }
        assert agent.answer == ([leader] if beaten == alive - {leader} else None)
        alive -= beaten & {pulled}
    assert count[3] < count[2] / 2


@pytest.mark.parametrize(
    ("arms", "budget", "pulls"),
    [(8, 240, [10] * 4 + [30] * 2 + [70] * 2), (5, 100, [6, 6, 17, 35, 35]), (2, 2, [1, 1])],
)
def test_halving_spends_its_budget_round_by_round(arms, budget, pulls):
    result = pa.simulate(pa.Gaussian(range(-arms, 0), sd=0), pa.SequentialHalving(budget), runs=2)
    assert result.pulls()["pulls"].to_list() == pulls
    assert result.summary().select("finished", "error_rate").row(0) == (1, 0)


@pytest.mark.parametrize("levels", [1, 3, 1000])
def test_halving_keeps_the_better_half_however_many_tie(levels):
    rewards = np.random.default_rng(0).integers(levels, size=257)
    agent = pa.Agent(257, pa.SequentialHalving(257 * 9), seed=0)
    agent.observe_many(range(257), rewards)
    kept = [arm for arm, chance in agent.probabilities().items() if chance]
    assert sorted(rewards[kept]) == sorted(rewards)[128:]


@pytest.mark.parametrize("sd", [None, 0.4])
@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_arms_above_a_threshold(tolerance, sd):
    for agent, count, mean in records(pa.ArmsAbove(0.4, tolerance=tolerance, sd=sd), MEANS, 0, sd):
        claims = np.where(mean > 0.4, 0.4 - tolerance, 0.4 + tolerance)
        decided = [
            n and evidence(n, seen, claim, sd) >= math.log(4 / 0.05)
            for n, seen, claim in zip(count, mean, claims, strict=True)
        ]
        assert agent.finished == all(decided)
        if not agent.finished:
            assert not any(np.compress(decided, [*agent.probabilities().values()]))
    assert agent.answer == [1, 2]


@pytest.mark.parametrize("method", ["rr", "wrr"])
def test_outliers_are_named_once_no_interval_meets_the_thresholds(method):
    n, k, delta = 10, 1.5, 0.05
    bias = k / math.sqrt(2 * math.log(math.pi**2 * n**3 / (6 * delta)))
    stretch = ((1 + k * math.sqrt(n - 1)) / math.sqrt(n) + bias) ** 2
    for agent, count, mean in records(pa.OutlierArms(k, method), [0.98] + [0.02] * 9, 0):
        if count.all():
            spent = math.log(math.pi**2 * (n + 1) * count.sum() ** 2 / (6 * delta))
            radii = np.sqrt(spent / (2 * count))
            own = math.sqrt(stretch * spent / (2 * n / (1 / count).sum()))
            clear = abs(mean - (mean.mean() + k * mean.std())) > radii + own
            assert agent.finished == clear.all()
    assert agent.answer == [0]
    assert (np.ptp(count) <= 1) == (method == "rr")


def test_wrr_finds_the_outliers_as_often_as_rr_in_fewer_pulls():
    problem = pa.Bernoulli([0.95, 0.4, *np.linspace(0.05, 0.2, 18)])
    policies = ["outlier_arms(method=wrr)", "outlier_arms(method=rr)"]
    summary = pa.simulate(problem, policies, runs=20, seed=0).summary()
    assert summary.select("finished", "error_rate").rows() == [(1, 0), (1, 0)]
    assert summary["behind_best_low"][1] > 0


@pytest.mark.parametrize(
    ("policy", "problem"),
    [
        ("best_arm(delta=0.2)", "bernoulli([0.5, 0.501])"),
        ("best_arm(delta=0.2, sd=1)", "gaussian([0, 0, 0.001])"),
        ("best_arm(delta=0.2, tolerance=0.2)", "bernoulli([0.1, 0.301])"),
        ("best_arms(2, delta=0.2)", "bernoulli([0.9, 0.1, 0.101])"),
        ("successive_elimination(delta=0.2)", "bernoulli([0.5, 0.501])"),
        ("arms_above(0.5, delta=0.2)", "bernoulli([0.499])"),
    ],
)
@pytest.mark.parametrize("feedback", [{}, {"batch": 50}], ids=str)
def test_errors_stay_under_delta_where_they_are_likeliest(policy, problem, feedback):
    result = pa.simulate(problem, policy, steps=1000, runs=500, seed=0, **feedback)
    assert result.summary()["error_rate_high"][0] < 0.2


@pytest.mark.parametrize("name", ["best_arm", "successive_elimination"])
def test_only_a_tolerance_settles_a_tie(name):
    policies = [name, f"{name}(tolerance=0.2)"]
    summary = pa.simulate("bernoulli([0.5, 0.5])", policies, steps=5000, runs=50, seed=0).summary()
    assert summary["finished"][0] < 0.1
    assert summary.select("finished", "error_rate").row(1) == (1, 0)


def finished_agent(policy):
    *_, (agent, _, _) = records(policy, MEANS, 0)
    return agent


@pytest.mark.parametrize(
    ("policy", "answer", "chances"),
    [
        ("best_arm", [1], [0, 1, 0, 0]),
        ("best_arms(2)", [1, 2], [0, 0.5, 0.5, 0]),
        ("sequential_halving(200)", [1], [0, 1, 0, 0]),
        ("arms_above(0.99)", [], [0, 1, 0, 0]),
    ],
)
def test_an_answer_is_played_and_outlasts_snapshots_and_later_rewards(policy, answer, chances):
    agent = finished_agent(policy)
    agent.observe_many([1, 2, 3] * 500, [0, 0, 1] * 500)
    for each in agent, twin(agent), pa.Agent.from_bytes(agent.to_bytes()):
        assert (each.finished, each.answer) == (True, answer)
        assert [*each.probabilities().values()] == chances
    assert agent.choose(among=[0, 2, 3]).arm == 2
    assert "finished" in repr(agent)


@pytest.mark.parametrize(
    "policy", ["best_arm", "successive_elimination", "sequential_halving(400)"]
)
def test_the_search_goes_on_when_arms_come_or_go(policy):
    agent, rng = finished_agent(policy), np.random.default_rng(0)

    def finish():
        while not agent.finished:
            decision = agent.choose()
            agent.update(decision, rng.random() < [*MEANS, 0.95][decision.arm])
        return agent.answer

    agent.remove_arm(1)
    assert finish() == [2]
    agent.add_arm(4)
    assert agent.answer is None
    assert finish() == [4]


def test_a_policy_that_earns_never_finishes():
    agent = pa.Agent(1, "thompson")
    assert (agent.finished, agent.answer) == (False, None)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("best_arm", "sd="),
        ("best_arms(11, sd=1)", "only 10 arms"),
        ("sequential_halving(39)", "at least 40"),
        ("arms_above(2)", "sd="),
        ("best_arm(sd=1, delta=0.95)", "delta must be"),
    ],
)
def test_refusals(policy, message):
    with pytest.raises(pa.SpecError, match=message):
        pa.simulate("testbed", policy)
