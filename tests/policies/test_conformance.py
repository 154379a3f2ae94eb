"""What holds for every policy: `check_policy`, and more. A new one is found by itself."""

from dataclasses import MISSING, fields

import numpy as np
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal

import polyarm as pa
from polyarm.conformance import LATE
from polyarm.policies.contract import Setting
from polyarm.problems.contract import Numbered
from polyarm.simulation import plan
from tests.by_hand import LANES, Player
from tests.sampling import assert_counts, assert_mean

# A value for each parameter that some policy has no default for.
REQUIRED = {"arm": 0, "default": 0, "policy": "thompson", "horizon": 30}
REQUIRED |= {"m": 2, "budget": 500, "threshold": 0.4}
NEVER_EARN = {"uniform", "fixed", "arms_above", "outlier_arms", "best_arms"}


def example(kind):
    needed = [field.name for field in fields(kind) if field.default is MISSING]
    return kind(**{name: REQUIRED[name] for name in needed})


FOR_ONE_ARM = [example(kind) for kind in pa.Policy.members().values() if kind.action == "arm"]
POLICIES = [each for each in FOR_ONE_ARM if not each.needs_context]
RATES = [0.5, 0.2, 0.8, 0.5, 0.3]
HISTORY = [(0, 0.9), (1, 0.2), (2, 0.6), (3, 0.6), (4, 0.1), (0, 0.8), (1, 0.4), (4, 0.0)]


def each_policy(where=lambda policy: True):
    return pytest.mark.parametrize("policy", [*filter(where, POLICIES)], ids=lambda p: p.name)


def program(policy, arms=2):
    return policy.program(Setting(Numbered(arms)))


def takes(policy, arms):
    """Whether it plays so many arms. Some policies play two only."""
    try:
        program(policy, arms)
    except pa.SpecError:
        return False
    return True


def each_policy_with(arms, where=lambda policy: True):
    """Each policy with those of the numbers of arms that it takes, or else with two."""
    cases = [
        pytest.param(policy, count, id=f"{policy.name}-{count}")
        for policy in filter(where, POLICIES)
        for count in [count for count in arms if takes(policy, count)] or [2]
    ]
    return pytest.mark.parametrize(("policy", "arms"), cases)


def problem_for(policy):
    return pa.Bernoulli(RATES if takes(policy, len(RATES)) else RATES[:2])


def play(policy, problem=None, **options):
    problem = problem or problem_for(policy)
    return pa.simulate(problem, policy, **{"steps": 200, "runs": 100, "seed": 0} | options)


def test_the_documented_policies_are_found():
    assert {policy.name for policy in POLICIES} >= {
        *["uniform", "greedy", "epsilon_greedy", "softmax", "ucb", "gradient", "thompson"],
        *["kl_ucb", "gaussian_thompson", "exp3", "fixed"],
    }


@each_policy_with([5, 70])
def test_it_passes_the_checks_that_any_author_is_offered(policy, arms):
    assert pa.check_policy(policy, arms) is None


@each_policy()
def test_it_is_exported_and_documented(policy):
    kind = type(policy)
    assert getattr(pa, kind.__name__) is kind
    assert not kind.__doc__.startswith(f"{kind.__name__}(")  # what a bare dataclass is given


@each_policy()
def test_threads_change_nothing(policy, monkeypatch):
    monkeypatch.setattr(plan, "TASK_WORK", 1)
    one, two = (play(policy, runs=500, threads=threads) for threads in (1, 2))
    for table in ("summary", "curves", "pulls", "totals"):
        assert_frame_equal(getattr(one, table)(), getattr(two, table)(), check_exact=True)


@each_policy(lambda policy: policy.name not in NEVER_EARN)
@pytest.mark.parametrize("feedback", [{}, {"delay": 10}, {"batch": 25}, LATE], ids=str)
def test_it_beats_an_even_split(policy, feedback):
    problem = problem_for(policy)
    summary = play([policy, "uniform"], problem, steps=500, **feedback).summary()
    assert summary["behind_best_low"][1] > 0


@each_policy()
@pytest.mark.parametrize("feedback", [{"delay": 200}, {"batch": 200}], ids=str)
def test_it_cannot_learn_from_rewards_that_have_not_arrived(policy, feedback):
    low, high = (play(policy, pa.Bernoulli(rates), **feedback) for rates in ([0, 1], [1, 0]))
    assert low.pulls()["pulls"].to_list() == high.pulls()["pulls"].to_list()


@each_policy(lambda policy: takes(policy, 1))
@pytest.mark.parametrize("runs", [1, 100])
def test_one_arm(policy, runs):
    summary = play(policy, pa.Bernoulli([1]), runs=runs).summary()
    assert summary.select("mean_reward", "regret", "optimal_share").row(0) == (1, 0, 1)


@each_policy_with([2, 5, 70])
def test_only_arms_on_offer_are_chosen_and_their_chances_sum_to_one(policy, arms):
    rng, lanes, player = np.random.default_rng(0), np.arange(LANES), Player(policy, arms)
    for _ in range(100):
        offered = rng.random((arms, LANES)) < rng.random()
        offered[rng.integers(arms, size=LANES), lanes] = True
        player.offer(offered)
        arm, chances = player.choose(), player.turn.chances
        assert offered[arm, lanes].all()
        assert chances[arm, lanes].min() > 0
        assert chances.min() >= 0
        assert not chances[~offered].any()
        assert_allclose(chances.sum(axis=0), 1, rtol=1e-12)
        player.update(arm, rng.random(LANES) < 1 / (1 + arm))


@each_policy_with([5, 40], lambda policy: not program(policy).samples)
@pytest.mark.parametrize("best_on_offer", [True, False])
def test_frequencies_match_the_chances(policy, arms, best_on_offer):
    player, blocks = Player(policy, arms), 1563  # 100,000 choices
    player.teach([(arm % arms, reward) for arm, reward in HISTORY])
    if not best_on_offer:
        player.offer(np.arange(arms) > 0)
    counts = player.frequencies(blocks)
    # Lanes differ where a policy drew lots at its start.
    assert_counts(counts, blocks * LANES, player.turn.chances.mean(axis=1))


@each_policy_with([3], lambda policy: not policy.reads_names)
def test_fresh_arms_share_the_choices_while_no_reward_has_come(policy, arms):
    problem = pa.Bernoulli(np.linspace(0, 1, arms))
    pulls = play(policy, problem, steps=3000, runs=1, delay=3000).pulls()
    assert_counts(pulls["pulls"], 3000, 1 / arms)


@each_policy_with([4, 40], lambda policy: not policy.reads_names)
def test_the_order_of_the_arms_does_not_matter(policy, arms):
    rates = np.linspace(0.1, 0.9, arms)
    rising, falling = (
        play(policy, pa.Bernoulli(order), steps=60, runs=3000, seed=seed).totals()["regret"]
        for seed, order in enumerate([rates, rates[::-1]])
    )
    assert_mean((rising - falling).round(9), 0)  # an even split's regret differs by rounding alone


@each_policy(lambda policy: policy.unit_rewards)
@pytest.mark.parametrize("reward", [-1, 37])
def test_rewards_out_of_range_are_refused_naming_a_policy_that_takes_them(policy, reward):
    with pytest.raises(pa.SpecError, match=r"from 0 to 1.*(gaussian_thompson|sd=)"):
        play(policy, pa.Arms([0.5, reward]))


@each_policy(lambda policy: not policy.unit_rewards)
@pytest.mark.parametrize("size", [1e-100, 1e100])
def test_extreme_rewards_give_finite_results(policy, size):
    result = play(policy, pa.Gaussian([-size, 0, size], sd=size))
    assert np.isfinite(result.summary().drop("policy").to_numpy()).all()
    assert result.pulls()["pulls"].sum() == pytest.approx(200)
