"""The Gaussian processes against textbook algebra, and what `gp_ucb` and `auto` do with them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import polyarm as pa
from polyarm.errors import LimitError
from polyarm.policies.contract import Setting
from polyarm.policies.models.gp import landmarks, process
from polyarm.policies.models.gp.memory import MOST_ROWS
from polyarm.specs.columns import Column
from tests.contexts.packing import unpacked

BOTH = pytest.mark.parametrize("policy", ["gp_ucb", "auto"])


class Blind(pa.Auto, name=None):
    def program(self, setting):
        return super().program(Setting(setting.names))


def points(count, features=2, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, (count, features))


def chequered(contexts):
    """The right arm, which no line tells."""
    return (contexts[:, 0] * contexts[:, 1] > 0).astype(int)


def teach(agent, contexts, right):
    arms = np.random.default_rng(len(right)).integers(2, size=len(right))
    agent.observe_many(arms, (arms == right).astype(float), contexts)
    return agent


def share_right(agent, contexts, right):
    return np.mean(np.array(agent.choose_many(contexts).arms) == right)


def play(agent, contexts, rewards):
    arms = []
    for context, paid in zip(contexts, rewards, strict=True):
        decision = agent.choose(context)
        agent.update(decision, paid[decision.arm])
        arms.append(decision.arm)
    return arms


def likeness(a, b):
    squares = ((a[:, None] - b[None]) ** 2).sum(-1)
    return np.exp(np.sqrt(landmarks.ROUNDING) - np.sqrt(landmarks.ROUNDING + squares))


@pytest.mark.parametrize("rows", [9, 50, 77])
def test_while_every_row_is_a_landmark_it_is_the_exact_gaussian_process(rows):
    contexts, agent = points(rows + 1, 6), pa.Agent(1, "gp_ucb")
    rewards = np.sin(3 * contexts[:rows, 0]) + contexts[:rows, 1]
    agent.observe_many([0] * rows, rewards, contexts[:rows])
    s, linear, places = agent._core.state, [], []
    for context in contexts:
        agent.choose(context)
        linear.append(s.x[:7, 0].copy())
        places.append(s.place[1:7, 0].copy())
    assert s.landmarks[0, 0] == rows

    linear, places = np.array(linear), np.array(places)
    prior = [process.prior_variance(s, term) for term in range(7)]
    curved = process.kind_variance(s, process.CURVED)
    kernel = linear * prior @ linear.T + curved * likeness(places, places)
    centre = s.reward_origin[0] + s.prior_mean[0]
    inverse, across = np.linalg.inv(kernel[:-1, :-1] + np.eye(rows)), kernel[-1, :-1]
    noise = (rewards - centre) @ inverse @ (rewards - centre) / rows
    assert s.value[0, 0] == pytest.approx(centre + across @ inverse @ (rewards - centre), 1e-7)
    lead = rewards.mean() - centre
    noise += lead**2 / (1 + rows / 2) / (rows + 2)
    variance = noise * (kernel[-1, -1] - across @ inverse @ across)
    assert s.doubt[0, 0] ** 2 == pytest.approx(variance, 1e-7)


def test_long_after_its_memory_is_full_it_agrees_with_a_direct_solve():
    count, agent = 3 * MOST_ROWS + 500, pa.Agent(1, "gp_ucb(landmarks=16)")
    base = points(count, 1)
    contexts = 1000 * (base + 1e-6 * points(count, 4, seed=1))
    agent.observe_many([0] * count, base[:, 0] ** 2, contexts)
    s = agent._core.state
    size = s.model_terms[0, 0]
    assert s.queued[0, 0] == 0
    gram, root = unpacked(s.gram, size), np.tril(unpacked(s.root, size))
    precision = np.diag([1 / process.prior_variance(s, source) for source in s.source[:size, 0]])
    matrix = gram + precision
    assert gram[0, 0] == count
    assert_allclose(root @ matrix @ root.T, np.eye(size), atol=1e-6)
    weights = np.linalg.solve(matrix, s.moment[:size, 0] + precision[0] * s.prior_mean[0])
    assert_allclose(s.weight[:size, 0], weights, atol=1e-6)
    assert agent.values([500.0] * 4)[0] == pytest.approx(0.25, abs=0.03)


@BOTH
def test_it_learns_what_no_line_tells_among_columns_of_noise(policy):
    contexts, unseen = points(1500, 8), points(500, 8, seed=1)
    agent = teach(pa.Agent(2, policy, seed=0), contexts, chequered(contexts))
    assert share_right(agent, unseen, chequered(unseen)) > 0.9


def test_a_wild_outlier_hides_nothing():
    contexts, unseen = points(600), points(500, seed=1)
    contexts[[3, 200], 0] = 1e30, -1e12
    agent = teach(pa.Agent(2, "gp_ucb", seed=0), contexts, chequered(contexts))
    assert share_right(agent, unseen, chequered(unseen)) > 0.88


@BOTH
def test_no_scale_or_offset_of_the_rewards_changes_a_choice(policy):
    contexts = points(300)
    rewards = np.eye(2)[chequered(contexts)] + points(300, seed=1)
    first, *others = (
        play(pa.Agent(2, policy, seed=0), contexts, scale * rewards + offset)
        for scale, offset in [(1, 0), (1e-30, 0), (1e40, -1e43)]
    )
    assert others == [first, first]


@pytest.mark.parametrize(("discount", "before", "after"), [(0.99, 2000, 400), (0.9997, 9000, 6000)])
def test_with_a_discount_it_follows_a_change(discount, before, after):
    old, new, unseen = points(before), points(after, seed=1), points(300, seed=2)
    shares = []
    for each in (discount, 1):
        agent = pa.Agent(2, pa.GPUCB(0, landmarks=48, discount=each), seed=0)
        teach(teach(agent, old, chequered(old)), new, 1 - chequered(new))
        shares.append(share_right(agent, unseen, 1 - chequered(unseen)))
    assert shares[0] > max(0.8, shares[1] + 0.2)


@pytest.mark.parametrize("late", [lambda x: x, lambda x: "up" if x > 0 else "down"])
def test_a_column_first_met_after_the_memory_is_full_is_learned(late):
    agent = pa.Agent(2, "gp_ucb(0, landmarks=16)", seed=0)
    early = points(MOST_ROWS + 100)
    teach(agent, [{"noise": x} for x in early[:, 0]], early[:, 1] > 0)
    later = points(MOST_ROWS, seed=1)
    rows = [{"noise": x, "sign": late(y)} for x, y in later.tolist()]
    assert share_right(teach(agent, rows, later[:, 1] > 0), rows[:300], later[:300, 1] > 0) > 0.9


def test_arms_with_like_features_are_told_apart_by_their_own_rewards():
    agent = pa.Agent({arm: {"size": arm % 2} for arm in range(12)}, "gp_ucb", seed=0)
    rewards = 0.3 * points(1200, 12, seed=1) + 0.4 * (np.arange(12) == 7)
    assert play(agent, points(1200), rewards)[-200:].count(7) > 180


def test_the_quick_means_of_many_arms_are_the_full_ones():
    agent = pa.Agent(dict(enumerate(points(30, 3).tolist())), "gp_ucb", seed=0)
    play(agent, points(150), points(150, 30, seed=1) + points(150)[:, :1] * points(30, 3)[:, 0])
    together, s = agent.values([0.3, -0.5]), agent._core.state
    for arm in agent.arms:
        agent.choose([0.3, -0.5], among=[arm])
        assert s.value[arm, 0] == pytest.approx(together[arm], abs=1e-9)


def test_auto_keeps_its_floor():
    contexts = points(400)
    agent = pa.Agent(2, seed=0)
    play(agent, contexts, np.eye(2)[chequered(contexts)])
    assert agent.probabilities([0.7, 0.7])[0] == pytest.approx(0.1 / (401 + 2 * 2))


def test_auto_goes_on_from_what_it_learned_before_there_was_a_context():
    agent = pa.Agent(3, seed=0)
    agent.observe_many([0, 1, 2] * 200, [0.0, 1.0, 0.5] * 200)
    chosen = play(agent, [{"x": x} for x in points(200)[:, 0]], [[0.0, 1.0, 0.5]] * 200)
    assert chosen.count(1) > 180


def test_where_the_context_is_noise_auto_does_nearly_as_well_as_without_it():
    policies = ["auto", Blind(), "gp_ucb"]
    result = pa.simulate(
        "linear(4, 5, signal=0, spread=0.3)", policies, steps=1500, runs=20, seed=0
    )
    ours, blind, credulous = result.summary()["regret"]
    assert ours < min(1.5 * blind, credulous)


def test_auto_finds_prizes_that_its_first_tries_missed():
    regrets = pa.simulate("wheel", "auto", steps=400, runs=100, seed=0).totals()["regret"]
    assert (regrets > 400 * 0.75 * 49 / 2).sum() <= 4


def test_an_arm_that_never_varies_does_not_lull_auto_about_one_that_does(data):
    payoffs = {"e": {"eat": 5, "pass": 0}, "p": {"eat": "choice([5, -35])", "pass": 0}}
    game = pa.Table(data / "labelled/mushroom.csv", label="class", payoffs=payoffs)
    totals = pa.simulate(game, "auto", steps=2000, runs=16, seed=1).totals()
    assert totals["regret"].max() < 0.8 * 2000 * 5 * 4208 / 8124  # of never eating


def test_too_many_models_are_refused_with_the_way_out():
    with pytest.raises(LimitError, match="Give the arms features"):
        pa.GPUCB().program(Setting(range(10**6), columns=[Column("x")]))
