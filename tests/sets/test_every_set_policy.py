"""What every policy that chooses a set must do."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

import polyarm as pa
from polyarm.policies.contract import Setting
from polyarm.specs.actions import Sets
from polyarm.specs.columns import Column
from tests.policies.test_conformance import FOR_ONE_ARM
from tests.sets import obvious
from tests.sets.cases import CASES, COSTS, KNAPSACK, MEANS, UCB, Case

every_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def play(agent, rounds, among=None):
    """Each arm pays its mean."""
    chosen = []
    for _ in range(rounds):
        decision = agent.choose(among=among)
        agent.update(decision, [MEANS[arm] for arm in decision.arms])
        chosen.append(decision.arms)
    return chosen


def test_none_is_left_out_here():
    names = {name for name, kind in pa.Policy.members().items() if kind.action == "set"}
    assert names <= CASES.keys()


@pytest.mark.parametrize(
    "case",
    [*CASES.values(), Case(f"best_set({UCB}, rule={KNAPSACK})", "", obvious.Knapsack)],
    ids=[*CASES, "knapsack"],
)
def test_it_chooses_as_its_plain_version_does(case):
    rng, steps = np.random.default_rng(0), 120
    first, agent = rng.random(len(MEANS)), case.agent(steps)
    plain = case.plain(first, COSTS, case.pace * steps, steps) if case.pace else case.plain(first)
    for arm, reward in enumerate(first):
        agent.observe(arm, reward)
    for _ in range(steps):
        decision, expected = agent.choose(), plain.choose()
        ordered = issubclass(case.plain, obvious.Top)
        assert decision.arms == expected if ordered else sorted(decision.arms) == sorted(expected)
        rewards = {arm: (rng.random() < MEANS[arm]) * rng.uniform(0.9, 1) for arm in expected}
        agent.update(decision, rewards)
        plain.update(expected, list(rewards.values()))


@pytest.mark.parametrize("arms", [1, 33, 257])
def test_prices_pick_as_a_search_of_every_arm_does(arms):
    rng, steps = np.random.default_rng(0), 20
    first, costs, budget = rng.random(arms), rng.uniform(0.2, 2, arms), 0.4 * arms * steps
    agent = pa.Agent(arms, "cbwk_lp_ucb", seed=0, budget=budget, costs=costs, horizon=steps)
    plain = obvious.PrimalDual(first, costs, budget, steps)
    agent.observe_many(range(arms), first)
    for _ in range(steps):
        decision, expected = agent.choose(), plain.choose()
        assert decision.arms == expected
        rewards = rng.random(len(expected))
        agent.update(decision, rewards)
        plain.update(expected, rewards)


@every_case
def test_regret_per_step_falls_as_the_horizon_grows(case):
    def regret(steps):
        result = pa.simulate(case.problem_for(steps), case.policy, steps=steps, runs=4, seed=0)
        return result.summary()["regret"][0] / steps

    assert 0 < regret(3000) < regret(100) / 2


@pytest.mark.parametrize("name", [name for name in CASES if "clicks" not in CASES[name].problem])
def test_an_agent_plays_as_the_simulator_does(name):
    case = CASES[name]
    steady = case.problem_for(80).replace("bernoulli", "arms")
    result = pa.simulate(steady, case.policy, steps=80, runs=1, seed=0)
    earned = [sum(MEANS[arm] for arm in arms) for arms in play(case.agent(80), 80)]
    assert result.curves()["reward"].to_list() == pytest.approx(earned)


@every_case
def test_a_snapshot_goes_on_as_the_agent_does(case):
    assert pa.Policy.of(str(policy := pa.Policy.of(case.policy))) == policy
    agent = case.agent(100)
    play(agent, 20)
    waiting = [agent.choose() for _ in range(3)]
    copies = pa.Agent.from_bytes(agent.to_bytes()), pickle.loads(pickle.dumps(agent))
    for each in agent, *copies:
        for decision in reversed(waiting):
            assert each.update(decision.id, {}) == bool(decision.arms)
            assert not each.update(decision.id, {})
    agent.table(), agent.probabilities()  # looking changes nothing
    later = play(agent, 30)
    assert all(play(copy, 30) == later and copy.budget_left == agent.budget_left for copy in copies)


@every_case
def test_it_keeps_to_the_offer_and_repeats_no_arm(case):
    agent = case.agent(60)
    for among in [1, 3, 4, 5], [4], [0, 5]:
        chosen = play(agent, 20, among)
        assert any(chosen)
        assert all(len(set(arms)) == len(arms) and set(arms) <= set(among) for arms in chosen)


@every_case
def test_it_never_overspends_whatever_is_outstanding(case):
    rng, limits = np.random.default_rng(1), np.array(COSTS)
    agent = pa.Agent(6, case.policy, budget=200, max_costs=limits, horizon=60, max_outstanding=40)
    waiting, committed = [], 0.0
    for _ in range(150):
        waiting.append(agent.choose())
        committed += limits[waiting[-1].arms].sum()
        if rng.random() < 0.7:  # the rest are never answered, and expire
            decision = waiting.pop(rng.integers(max(len(waiting) - 2, 0), len(waiting)))
            costs = limits[decision.arms] * rng.random(len(decision.arms))
            agent.update(decision, {}, costs)
            committed -= (limits[decision.arms] - costs).sum()
        assert committed <= 200
        assert agent.budget_left == pytest.approx(200 - committed)
    assert committed > 150


@every_case
@pytest.mark.parametrize("columns", [None, [Column("x")]])
def test_its_fields_clash_with_no_inner_policys(case, columns):
    setting = Setting([*"ABCDEF"], columns=columns, space=Sets(costs="known"))
    causes = []
    for inner in FOR_ONE_ARM:
        try:
            replace(pa.Policy.of(case.policy), policy=inner).program(setting)
        except pa.SpecError as error:
            causes.append(str(error))
    assert len(causes) < len(FOR_ONE_ARM) - 4
    assert [cause for cause in causes if "around itself" in cause] == []
