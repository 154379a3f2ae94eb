"""The policies that choose a point, against slow obvious versions, and the agent that runs them."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import polyarm as pa
from polyarm.policies import smoothed

POLICIES = ["uniform_point", "grid(ucb, points=7)", "hoo", "smoothed"]


def play(agent, steps, pay, context=lambda _: None):
    made = []
    for step in range(steps):
        made.append(agent.choose(context(step)))
        agent.update(made[-1], pay(made[-1].point, step))
    return made


def as_pair(decision):
    return decision.point, decision.density


def noisy_hill(top=0.3):
    noise = np.random.default_rng(0).normal(0, 0.1, 10_000)
    return lambda point, step: 1 - np.abs(np.subtract(point, top)).sum() + noise[step]


def test_a_grid_is_its_policy_on_the_cells_centres():
    points, arms = pa.Agent([(0, 6), (10, 13)], "grid(ucb, 3)", seed=1), pa.Agent(9, "ucb", seed=1)
    for reward in np.random.default_rng(0).random(100):
        point, arm = points.choose(), arms.choose()
        assert point.point == pytest.approx((1 + 2 * (arm.arm % 3), 10.5 + arm.arm // 3))
        assert point.density is None
        points.update(point, reward), arms.update(arm, reward)
    points.observe_many([(6, 10), (0, 13)], [0.1, 0.2]), arms.observe_many([2, 6], [0.1, 0.2])
    assert points.table().equals(arms.table())


class Cell:
    """HOO as a tree of objects, whose bounds are all worked out anew for each choice."""

    def __init__(self, low, high, depth=0):
        self.low, self.high, self.depth, self.rewards, self.halves = low, high, depth, [], []

    def holds(self, point):
        return all(self.low <= point) and all(point < self.high)

    def leaf_of(self, point, reward):
        self.rewards.append(reward)
        inner = [half for half in self.halves if half.holds(point)]
        return inner[0].leaf_of(point, reward) if inner else self

    def size(self, slack):
        return slack * 0.65 ** (self.depth / len(self.low))

    def split(self):
        along = np.arange(len(self.low)) == self.depth % len(self.low)
        middle = (self.low + self.high) / 2
        self.halves = [
            Cell(self.low, np.where(along, middle, self.high), self.depth + 1),
            Cell(np.where(along, middle, self.low), self.high, self.depth + 1),
        ]

    def bound(self, reach, slack):
        own = math.inf
        if self.rewards:
            own = np.mean(self.rewards) + reach / len(self.rewards) ** 0.5 + self.size(slack)
        return min(own, max((half.bound(reach, slack) for half in self.halves), default=own))

    def density(self, point, *scales):
        if not self.halves:
            return 1 / np.prod(self.high - self.low)
        bounds = [half.bound(*scales) for half in self.halves]
        best = [half for half, b in zip(self.halves, bounds, strict=True) if b == max(bounds)]
        return sum(half.density(point, *scales) for half in best if half.holds(point)) / len(best)


@pytest.mark.parametrize("dimensions", [1, 2])
def test_hoo_is_the_obvious_tree(dimensions):
    agent, pay = pa.Agent([(0, 1)] * dimensions, "hoo", seed=0), noisy_hill()
    root = Cell(np.zeros(dimensions), np.ones(dimensions))
    reach = slack = scatter = repeats = due = 0
    for step in range(250):
        decision = agent.choose()
        point, reward = np.ravel(decision.point), pay(decision.point, step)
        assert decision.density == pytest.approx(root.density(point, reach, slack))
        agent.update(decision, reward)
        leaf = root.leaf_of(point, reward)
        if (n := len(leaf.rewards)) > 1:
            scatter += n * np.var(leaf.rewards) - (n - 1) * np.var(leaf.rewards[:-1])
            repeats += 1
        if step + 1 >= due or not reach:
            due, slack = 1.1 * (step + 1), np.ptp(root.rewards)
            noise = (scatter + slack**2 / 4) / (repeats + 1)
            reach = 0.7 * math.sqrt(2 * noise * math.log(step + 1))
        if n > 1 and reach / math.sqrt(n) < leaf.size(slack):
            leaf.split()
    assert leaf.depth > 3


def test_hoo_plays_on_when_its_cells_run_out():
    made = play(pa.Agent((0, 1), "hoo(cells=8)", seed=0), 500, noisy_hill())
    assert max(each.density for each in made) <= 8
    assert np.median([each.point for each in made[-100:]]) == pytest.approx(0.3, abs=0.13)


def test_smoothed_without_a_context_is_newtons_method_on_a_weighted_parabola():
    agent, pay = pa.Agent((0, 1), "smoothed(bandwidth=0.1)", seed=0), noisy_hill(0.42)
    rows, weights, aim, half, last, fits = [], np.empty(0), 0.0, 0.5, 0, 0
    for step in range(600):
        decision, centre = agent.choose(), np.clip(aim, half - 0.5, 0.5 - half)
        u, anywhere = decision.point - 0.5 - centre, 1 / math.sqrt(1 + step)
        window = (abs(u) <= half) * (1 - anywhere) / (2 * half)
        assert decision.density == pytest.approx(anywhere + window, rel=1e-5)
        agent.update(decision, reward := pay(decision.point, step))
        if abs(u) > 1.25 * half:
            continue
        rows.append([1, u, -u * (u + 2 * centre), reward])
        weights = np.append(weights, 1.0)
        if len(rows) >= last * (1 + smoothed.GROWTH) + 6:
            x, y = np.hsplit(np.array(rows) * np.sqrt(weights)[:, None], [3])
            (_, pull, curvature), (misfit,) = np.linalg.lstsq(x, y[:, 0])[:2]
            doubt = math.sqrt(misfit / max(weights.sum() - 3, 1) * np.linalg.inv(x.T @ x)[2, 2])
            slope = pull - 2 * curvature * aim
            aim += slope / (2 * max(max(curvature, 0) + doubt, abs(slope) / half))
            half = max(0.1, smoothed.NARROWING * half)
            weights *= ((last + 4) / (len(rows) + 4)) ** 2
            last, fits = len(rows), fits + 1
    assert fits > 20
    assert 0.5 + aim == pytest.approx(0.42, abs=0.03)


@pytest.mark.parametrize("hill", [0, 0.6])
def test_smoothed_leaps_to_a_narrow_peak_that_no_parabola_shows(hill):
    noise = np.random.default_rng(0).normal(0, 0.1, 3000)

    def pay(x, step):
        peak = math.exp(-(((x - 0.13) / 0.04) ** 2))
        return peak + hill * math.exp(-(((x - 0.7) / 0.2) ** 2)) + noise[step]

    made = play(pa.Agent((0, 1), "smoothed", seed=0), 3000, pay)
    assert np.mean([abs(each.point - 0.13) < 0.02 for each in made[-500:]]) > 0.9


def test_smoothed_finds_each_contexts_best_point_whatever_the_units():
    rng = np.random.default_rng(0)
    ages, plans = rng.uniform(20, 80, 4000), rng.choice(["free", "paid"], 4000)
    best, noise = 200 + 5 * ages + 150 * (plans == "paid"), rng.normal(0, 0.01, 4000)
    made = []
    for scale, offset in (1, 0), (1e6, -1e7):
        agent = pa.Agent((0, 1000), "smoothed", seed=0)
        decisions = play(
            agent,
            4000,
            lambda x, t, a=scale, b=offset: a * (noise[t] - ((x - best[t]) / 500) ** 2) + b,
            lambda t, a=scale: {"age": a * ages[t], "plan": plans[t]},
        )
        made.append([each.point for each in decisions])
    assert_allclose(*made, atol=0.1)
    for age, plan, wanted in (30, "free", 350), (70, "paid", 700):
        drawn = agent.preview([{"age": 1e6 * age, "plan": plan}] * 500)
        assert np.median(drawn) == pytest.approx(wanted, abs=15)


@pytest.mark.parametrize("policy", ["uniform_point", "hoo", "smoothed(floor=0.2)"])
def test_the_density_is_the_true_one(policy):
    agent = pa.Agent((0, 2), policy, seed=0)
    play(agent, 9 if policy == "hoo" else 300, noisy_hill())
    points, densities = np.array([as_pair(agent.choose()) for _ in range(20_000)]).T
    # Each point stands for 1/density of the line, so together they measure the part they are in.
    counts, _ = np.histogram(points, 16, (0, 2))
    lengths, _ = np.histogram(points, 16, (0, 2), weights=1 / densities / len(points))
    assert_allclose(lengths[counts > 0], 2 / 16, rtol=0.25)
    assert lengths.sum() == pytest.approx((counts > 0).sum() / 8, rel=0.04)


@pytest.mark.parametrize(
    ("problem", "policy"),
    [
        ("peak", "hoo"),
        ("peak(2, 0.2)", "hoo"),
        ("peak", "grid(ucb(c=0.2), points=250)"),
        ("dosing", "smoothed"),
        ("pricing", "smoothed"),
    ],
)
@pytest.mark.parametrize("delay", [0, 20])
def test_regret_per_step_falls_with_the_horizon(problem, policy, delay):
    def rate(steps):
        result = pa.simulate(problem, policy, steps=steps, runs=6, seed=0, threads=1, delay=delay)
        return result.summary()["regret"][0] / steps

    assert rate(30_000) < 0.8 * rate(3000) < 0.8**2 * rate(300)


def test_the_problems_pay_what_they_say():
    def summary(problem, policy):
        return pa.simulate(problem, policy, steps=20_000, runs=4, seed=0, threads=1).summary()

    score = np.random.default_rng(0).normal(size=(20_000, 1))
    dose = 100 / (1 + np.exp(0.4 - 0.7 * score))
    assert summary("dosing", "fixed_point(30)")["regret"][0] / 20_000 == pytest.approx(
        1 - np.exp(-((dose - 30) ** 2) / 200).mean(), abs=0.01
    )
    prices, worth = np.arange(0, 100, 0.5), 100 / (1 + np.exp(-0.6 * score))
    takings = prices / (1 + np.exp((prices - worth) / 5))
    assert summary("pricing", "fixed_point(40)")["regret"][0] / 20_000 == pytest.approx(
        (takings.max(axis=1) - takings[:, 80]).mean(), rel=0.03
    )


@pytest.mark.parametrize("policy", POLICIES)
def test_a_snapshot_goes_on_as_the_agent_does_and_a_preview_changes_nothing(policy, tmp_path):
    agent, pay = pa.Agent((-1, 1), policy, seed=0), noisy_hill()
    play(agent, 80, pay, lambda t: {"x": t % 7})
    waiting = agent.choose({"x": 2})
    agent.save(tmp_path / "agent")
    twins = agent, pa.Agent.load(tmp_path / "agent"), pickle.loads(pickle.dumps(agent))
    assert repr(pickle.loads(pickle.dumps(waiting))) == repr(waiting)
    agent.preview([{"x": 1, "new": "a"}] * 5)
    later = []
    for twin in twins:
        made = play(twin, 40, pay, lambda t: {"x": t % 7, "kind": "ab"[t % 2]})
        assert [twin.update(waiting.id, 5.0) for _ in range(2)] == [True, False]
        later.append([as_pair(each) for each in made + play(twin, 40, pay, lambda _: {"x": 3})])
    assert later[0] == later[1] == later[2]


@pytest.mark.parametrize("policy", POLICIES[1:])
def test_observing_a_point_teaches_what_its_decision_would(policy):
    agent, other, pay = pa.Agent((0, 1), policy, seed=0), pa.Agent((0, 1), policy), noisy_hill()
    points = [each.point for each in play(agent, 200, pay, lambda t: [t % 3])]
    other.observe_many(points, map(pay, points, range(200)), [[t % 3] for t in range(200)])
    assert (agent.preview([[1]] * 20) == other.preview([[1]] * 20)).all()


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("rewards", [[0.0], [1e100, -1e100, 0.0], [1e-300, 0.0]])
def test_extreme_rewards_keep_points_inside(policy, rewards):
    agent = pa.Agent((1e9, 1e9 + 1), policy, seed=0)
    made = play(agent, 300, lambda _, t: rewards[t % len(rewards)], lambda t: [t % 5])
    assert all(1e9 <= each.point <= 1e9 + 1 for each in made)
    assert all(each.density is None or 0 < each.density < math.inf for each in made)


def test_one_bin_and_one_cell_work():
    assert pa.Agent((2, 4), "grid(ucb, points=1)").choose().point == 3
    made = play(pa.Agent((2, 4), "hoo(cells=1)"), 20, noisy_hill())
    assert {each.density for each in made} == {0.5}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: pa.Agent((3, 3), "hoo"), "low below high"),
        (lambda: pa.Agent((3, 1), "smoothed"), "low below high"),
        (lambda: pa.Agent((0, math.inf), "hoo"), "low below high"),
        (lambda: pa.Agent([(0, 1e-200)] * 2, "hoo"), "volume"),
        (lambda: pa.Agent((0, 1), "grid(points=0)"), "points must be"),
        (lambda: pa.Agent([(0, 1)] * 7, "grid"), "the limit is"),
        (lambda: pa.Agent([(0, 1)] * 2, "smoothed"), "on an interval"),
        (lambda: pa.Agent((0, 1), "grid(hoo)"), "chooses a point"),
        (lambda: pa.Agent((0, 1), "fixed_point(2)"), "not a point from 0 to 1"),
        (lambda: pa.Agent((0, 1), "hoo").observe(1.5, 0), "1.5 is not from 0 to 1"),
        (lambda: pa.Agent((0, 1), "hoo").observe((0, 1), 0), "one number for each side"),
        (lambda: pa.Agent((0, 1), "hoo").observe_many(np.array([np.nan]), [0]), "is not from"),
        (lambda: pa.Agent((0, 1), "hoo").choose(among=[0]), "among is for arms"),
        (lambda: pa.simulate("peak", "ucb"), "takes a point"),
        (lambda: pa.simulate("testbed", "hoo"), "chooses a point"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(pa.PolyarmError, match=words):
        call()


def test_the_chart_shows_where_it_chooses():
    rows = pa.Agent((0, 10), "fixed_point(3.1)").plot().to_dict()["datasets"].popitem()[1]
    assert [row["x"] for row in rows if row["share"]] == [3.0]
