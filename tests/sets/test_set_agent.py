from collections import Counter

import numpy as np
import pytest

import polyarm as pa
from tests.agent.cases import state_of
from tests.sampling import assert_counts
from tests.sets.cases import UCB

PAIR = f"top({UCB}, size=2)"


def test_lists_come_as_often_as_their_probabilities_say():
    agent = pa.Agent([*"ABC"], "top(thompson, size=2)", seed=0)
    agent.observe_many(["A", "A", "A", "B", "B", "C"], [1, 1, 0, 1, 0, 0])
    decisions = [agent.choose() for _ in range(3000)]
    agent.observe("C", 1)  # a probability is that of the time when the choice was made
    chances = {tuple(each.arms): each for each in decisions}
    counts = Counter(tuple(each.arms) for each in decisions)
    assert sum(each.probability for each in chances.values()) == pytest.approx(1)
    assert_counts([*counts.values()], 3000, [chances[arms].probability for arms in counts])


def test_a_plan_reports_no_probability():
    assert pa.Agent(4, f"best_set({UCB}, size=2)").choose().probability is None


def test_many_untried_arms_are_all_tried():
    agent = pa.Agent(100, f"best_set({UCB}, size=10)", seed=0)
    assert sorted(arm for _ in range(10) for arm in agent.choose().arms) == [*range(100)]


@pytest.mark.parametrize("size", [1, 7, 150, 400])
def test_a_large_set_has_the_best_arms_in_order(size):
    rewards = np.random.default_rng(0).integers(60, size=400)
    agent = pa.Agent(400, f"best_set({UCB}, size={size})", seed=0)
    agent.observe_many(range(400), rewards)
    arms = agent.choose().arms
    assert len(set(arms)) == size
    assert rewards[arms].tolist() == sorted(rewards, reverse=True)[:size]


def test_equal_arms_have_equal_chances_of_each_place():
    agent = pa.Agent(7, "best_set(ucb(c=0), size=3)", seed=0)
    agent.observe_many(range(7), [1, 0, 1, 2, 1, 0, 1])
    counts = Counter(tuple(agent.choose().arms) for _ in range(3000))
    assert counts.keys() == {(3, a, b) for a in (0, 2, 4, 6) for b in (0, 2, 4, 6) if a != b}
    assert_counts([*counts.values()], 3000, [1 / 12] * 12)


def test_a_set_is_filled_past_arms_that_it_cannot_afford():
    agent = pa.Agent(5, f"best_set({UCB}, size=3)", budget=7, costs=[5, 4, 1, 3, 1])
    agent.observe_many(range(5), [5, 4, 3, 2, 1])
    assert agent.choose().arms == [0, 2, 4]


def test_waiting_sets_keep_their_contexts_as_columns_are_added():
    agent, plain = pa.Agent(3, "top(lin_ucb, size=2)", seed=0), pa.Agent(3, "lin_ucb")
    contexts = [{"x": x % 3, **({"y": x % 2} if x > 9 else {})} for x in range(30)]
    waiting = [agent.choose(context) for context in contexts]
    agent = pa.Agent.from_bytes(agent.to_bytes())
    singles = [
        plain.choose(context, [arm])
        for context, made in zip(contexts, waiting, strict=True)
        for arm in made.arms
    ]
    for at, decision in enumerate(waiting):
        agent.update(decision, rewards := [at % 3, 1])
        plain.update_many(singles[2 * at : 2 * at + 2], rewards)
    assert agent.values({"x": 2, "y": 1}) == pytest.approx(plain.values({"x": 2, "y": 1}))


def test_arms_come_and_go_under_a_budget():
    agent = pa.Agent([*"ABC"], PAIR, budget=10, max_costs={"A": 1, "B": 2, "C": 4})
    decision = agent.choose(among=["B", "C"])
    agent.add_arm("D", costs=[5])
    agent.remove_arm("B")
    assert agent.choose(among=["D"]).arms == []
    assert agent.update(decision, {"B": 1, "C": 0.5}, {"B": 1, "C": 3})
    assert (agent.values()["C"], agent.budget_left) == (0.5, 5)  # B is charged in full
    assert agent.choose(among=["D"]).arms == ["D"]


def test_a_refusal_changes_nothing():
    agent = pa.Agent([*"ABC"], f"cascade({UCB}, size=2)", budget=10, max_costs=[2, 2, 2])
    decision = agent.choose(among=["A", "B"])
    before = state_of(agent)
    for call, cause in [
        (lambda: agent.update(decision, 1), "must be a list"),
        (lambda: agent.update(decision, [1]), "each of the 2"),
        (lambda: agent.update(decision, [1, 2]), "from 0 to 1"),
        (lambda: agent.update(decision, {"C": 1}), "not one of"),
        (lambda: agent.update(decision, [1, 0], [1, 3]), "at most 2"),
        (lambda: agent.update(decision, [1, 0], [1, -1]), "at least 0"),
        (lambda: agent.update("nobody-1", [1, 0]), "no decision"),
        (lambda: agent.add_arm("D"), "need costs"),
        (lambda: agent.remove_arm("A", "B"), "2 different arms of 1"),
    ]:
        with pytest.raises(pa.InputError, match=cause):
            call()
    assert state_of(agent) == before


def test_a_rule_that_fails_spends_nothing():
    answers = [[0, 1], [9]]
    policy = pa.BestSet(UCB, rule=lambda _: answers.pop())
    agent = pa.Agent(3, policy, budget=5, costs=[1, 1, 1])
    with pytest.raises(pa.InputError, match="must return"):
        agent.choose()
    assert (agent.choose().arms, agent.budget_left) == ([0, 1], 3)


@pytest.mark.parametrize(
    ("policy", "options", "cause"),
    [
        ("top(ucb, size=4)", {}, "4 different arms of 3"),
        ("top(ucb)", {}, "needs a size"),
        (PAIR, {"budget": 5}, "either costs or max_costs"),
        (PAIR, {"budget": -1, "costs": [1, 1, 1]}, "at least 0"),
        (PAIR, {"budget": 5, "costs": [1, -1, 1]}, "cost of 1 must be"),
        (PAIR, {"budget": 5, "costs": {0: 1, 1: 1}}, "cost of 2 must be"),
        (f"paced({UCB})", {"budget": 5, "costs": [1, 1, 1]}, "needs a horizon"),
        ("ucb", {"budget": 5, "costs": [1, 1, 1]}, r"Try top\(ucb"),
    ],
)
def test_a_bad_agent_is_refused(policy, options, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.Agent(3, policy, **options)
