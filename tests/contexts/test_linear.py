"""The linear policies against slow, obvious versions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn.linear_model import LogisticRegression

import polyarm as pa
from tests.contexts.packing import unpacked
from tests.contexts.scripted import Script, play
from tests.sampling import assert_counts

RAW = "standardise=False"


def with_constant(x):
    return np.column_stack([np.ones(len(x)), x])


def ridge(phi, y, at, penalty=1.0, weights=1.0):
    """The prediction and √(φᵀA⁻¹φ) at some terms, by a direct solve."""
    weighted = phi.T * weights
    a = penalty * np.eye(phi.shape[1]) + weighted @ phi
    return at @ np.linalg.solve(a, weighted @ y), np.sqrt(at @ np.linalg.solve(a, at))


def linear_script(steps, features=11, arms=3):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(steps, features))
    return Script(x, x @ rng.normal(size=(features, arms)) + rng.normal(size=(steps, arms)))


def taught(policy, steps=60):
    """An agent, a new context, each arm's prediction and doubt there."""
    script, arms, agent = linear_script(steps + 1), np.arange(steps) % 3, pa.Agent(3, policy)
    phi, y = with_constant(script.contexts), script.rewards[np.arange(steps), arms]
    agent.observe_many(arms, y, script.contexts[:-1])
    fits = [ridge(phi[:-1][arms == arm], y[arms == arm], phi[-1]) for arm in range(3)]
    return agent, script.contexts[-1], *np.array(fits).T


def listed(by_arm):
    return np.array([*by_arm.values()])


def test_lin_ucb_makes_the_choices_of_the_papers_algorithm():
    script = linear_script(300)
    chosen = np.array(play(pa.Agent(3, f"lin_ucb(alpha=2, ridge=3, {RAW})", seed=0), script))
    phi = with_constant(script.contexts)
    for step, choice in enumerate(chosen):
        past = [np.flatnonzero(chosen[:step] == arm) for arm in range(3)]
        fits = [
            ridge(phi[own], script.rewards[own, arm], phi[step], 3) for arm, own in enumerate(past)
        ]
        bounds = [mean + 2 * doubt for mean, doubt in fits]
        assert bounds[choice] == pytest.approx(max(bounds))


@pytest.mark.parametrize("mixing", [0.0, 0.9])
def test_lin_ucb_skips_only_the_doubts_that_cannot_change_its_choice(mixing):
    rng, agent = np.random.default_rng(0), pa.Agent(8, "lin_ucb(alpha=2)", seed=0)
    z = rng.normal(size=(1500, 5))
    x, paid = 50 + (z + mixing * z[:, :1]) * [1, 10, 100, 0.1, 1], z @ rng.normal(size=(5, 8))
    rewards, skipped = [], 0
    for step, context in enumerate(x):
        late = {"kind": str(step % 3)} if step > 1200 else {}
        decision, s = (
            agent.choose(dict(zip("vwxyz", context, strict=True)) | late),
            agent._core.state,
        )
        if step > 1:
            phi = s.x[: s.term_room, 0]
            inverses = np.array([unpacked(own, len(phi)) for own in s.inverse.reshape(8, -1)])
            variances = inverses @ phi @ phi + s.novel[0]
            bounds = s.value[:, 0] + 2 * np.std(rewards) * np.sqrt(variances)
            assert bounds[decision.arm] == pytest.approx(bounds.max())
            skipped += (s.score == s.value).sum()
        rewards.append(paid[step, decision.arm] + rng.normal())
        agent.update(decision, rewards[-1])
    assert skipped > 1000


def test_a_set_is_ranked_by_bounds_that_are_all_worked_out():
    script, arms = linear_script(340, 2, 6), np.arange(300) % 3 + 3 * (np.arange(300) < 12)
    phi, y = with_constant(script.contexts), script.rewards[np.arange(300), arms]
    agent = pa.Agent(6, f"best_set(lin_ucb({RAW}), size=4)")
    agent.observe_many(arms, y, script.contexts[:300])
    for at in range(300, 340):
        pending = agent._core.turn.pending[:, 0].copy()
        means, doubts = np.transpose(
            [ridge(phi[:300][arms == arm], y[arms == arm], phi[at]) for arm in range(6)]
        )
        tried = np.bincount(arms) + 1
        bounds = means + doubts * np.sqrt(tried / (tried + pending))
        assert list(agent.choose(script.contexts[at]).arms) == np.argsort(-bounds)[:4].tolist()
        assert_allclose(agent._core.state.score[:, 0], bounds)


def test_lin_thompson_has_the_chances_of_draws_from_the_posterior():
    agent, x, means, doubts = taught(f"lin_thompson(alpha=4, {RAW})")
    draws = np.random.default_rng(0).normal(means, 4 * doubts, (400_000, 3))
    shares = np.bincount(draws.argmax(1)) / len(draws)
    assert shares.max() < 0.95
    assert_allclose(listed(agent.probabilities(x)), shares, atol=0.004)


@pytest.mark.parametrize("spec", ["lin_thompson(4)", "square_cb(0.1)", "lin_epsilon_greedy(0.3)"])
def test_100_000_choices_from_one_state_match_the_probabilities(spec):
    agent, x, *_ = taught(spec)
    chances, decisions = listed(agent.probabilities(x)), agent.choose_many(np.tile(x, (10**5, 1)))
    assert_counts(np.bincount(decisions.arms), 10**5, chances)
    assert_allclose(decisions.probabilities, chances[decisions.arms])


def test_lin_epsilon_greedy_favours_the_best_prediction():
    agent, x, means, _ = taught(f"lin_epsilon_greedy(0.3, {RAW})")
    assert_allclose(listed(agent.values(x)), means)
    assert_allclose(listed(agent.probabilities(x)), 0.1 + 0.7 * (means == means.max()))


def test_the_best_arm_left_out_is_never_chosen_and_the_chances_are_renormalised():
    agent, x, means, _ = taught(f"lin_epsilon_greedy(1, {RAW})")
    others = np.argsort(means)[:2].tolist()
    assert set(agent.choose_many([x] * 200, among=others).arms) == set(others)
    assert_allclose(listed(agent.probabilities(x, others))[others], 0.5)


def test_square_cb_weighs_by_the_inverse_gap():
    agent, x, means, _ = taught(f"square_cb(gamma=0.1, {RAW})")
    chances = 1 / (3 + 0.1 * np.sqrt(3 * 60) * (means.max() - means))
    chances[means.argmax()] += 1 - chances.sum()
    assert_allclose(listed(agent.probabilities(x)), chances)


def test_raw_rows_are_a_ridge_on_z_scores_and_one_hots_about_the_mean_reward():
    rng, agent = np.random.default_rng(0), pa.Agent(1, "lin_ucb(ridge=20)")
    count = 60
    size, red = rng.uniform(500, 900, count), rng.random(count) < 0.4
    y = 30 + size / 100 + red + rng.normal(size=count)
    rows = [{"size": s, "colour": "red" if r else "blue"} for s, r in zip(size, red, strict=True)]
    for row, reward in zip(rows, y, strict=True):
        agent._core.state.next_edition[0] = 0  # so that the scale is that of all the rows
        agent.observe(0, reward, row)
    phi = with_constant(np.column_stack([(size - size.mean()) / size.std(), red, ~red]))
    for at in range(5):
        expected = y.mean() + ridge(phi, y - y.mean(), phi[at], 20)[0]
        assert agent.values(rows[at])[0] == pytest.approx(expected)


def test_a_shared_model_is_a_ridge_on_the_products_of_both_sides():
    rng = np.random.default_rng(0)
    items, people, y = rng.normal(size=(9, 10)), rng.normal(size=(81, 4)), rng.normal(size=80)
    agent = pa.Agent(dict(enumerate(items)), f"lin_ucb(alpha=3, {RAW})")
    arms = rng.integers(7, size=80)
    agent.observe_many(arms, y, people[:-1])
    left, right = with_constant(people), with_constant(items)
    phi = np.array([np.kron(left[step], right[arm]) for step, arm in enumerate(arms)])
    means, doubts = np.array([ridge(phi, y, np.kron(left[-1], item)) for item in right]).T
    assert_allclose(listed(agent.values(people[-1])), means)
    assert agent.choose(people[-1]).arm == (means + 3 * doubts).argmax()
    assert_allclose(agent._core.state.doubt[:, 0], doubts)


def test_logistic_thompson_comes_close_to_a_logistic_regression_on_all_rows():
    rng, agent = np.random.default_rng(0), pa.Agent(1, "logistic_thompson")
    x = rng.normal(size=(20_000, 3))
    clicks = rng.random(len(x)) < special.expit(x @ [1.0, -0.5, 0.0] - 2)
    agent.observe_many([0] * len(x), clicks, x)
    expected = LogisticRegression().fit(x, clicks).predict_proba(x[:30])[:, 1]
    assert_allclose([agent.values(row)[0] for row in x[:30]], expected, rtol=0.06)


@pytest.mark.parametrize("name", ["lin_ucb", "lin_thompson", "square_cb", "logistic_thompson"])
def test_a_ridge_of_0_is_refused(name):
    with pytest.raises(pa.SpecError, match="ridge must be"):
        pa.Agent(3, f"{name}(ridge=0)")


@pytest.mark.parametrize("options", ["", RAW])
def test_a_million_near_collinear_contexts_scaled_by_1000_agree_with_a_direct_solve(options):
    rng, count = np.random.default_rng(0), 1_000_000
    x = 1000 * (rng.normal(size=(count, 1)) + 1e-3 * rng.normal(size=(count, 4)))
    y = x @ [0.1, -0.1, 0.002, 0.0] + 0.1 * rng.normal(size=count)
    agent = pa.Agent(1, f"lin_ucb({options})")
    agent.observe_many(np.zeros(count - 2000, int), y[:-2000], x[:-2000])
    play(agent, Script(x[-2000:], y[-2000:, None]))
    centre, spread, offset = (0, 1, 0) if options else (x.mean(0), x.std(0), y.mean())
    phi = with_constant((x - centre) / spread)
    weights = np.linalg.lstsq(np.vstack([phi, np.eye(5)]), np.append(y - offset, [0] * 5))[0]
    found = [agent.values(row)[0] for row in x[:20]]
    assert_allclose(found, offset + phi[:20] @ weights, atol=1e-6 if options else 1e-3)


def test_a_discount_weighs_each_row_by_its_age():
    script, agent = linear_script(41, 3, 1), pa.Agent(1, f"lin_ucb(discount=0.9, {RAW})")
    phi, y = with_constant(script.contexts), script.rewards[:-1, 0]
    agent.observe_many([0] * 40, y, script.contexts[:-1])
    expected = ridge(phi[:-1], y, phi[-1], weights=0.9 ** np.arange(40)[::-1])[0]
    assert agent.values(script.contexts[-1])[0] == pytest.approx(expected)


def test_too_many_models_are_refused_with_the_way_out():
    agent = pa.Agent(2000, "lin_ucb")
    with pytest.raises(pa.LimitError, match="Give the arms features"):
        agent.choose(np.ones(500))
    assert agent.choose([1.0]).arm in range(2000)
