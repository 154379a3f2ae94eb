"""The forms that a context may take, and what the agent keeps of them."""

import subprocess
import sys
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import polyarm as pa
from polyarm.agent.columns import Columns
from tests.agent.cases import state_of
from tests.contexts.scripted import people, play

ROOT = Path(__file__).parents[2]
ROW = {"age": 30, "plan": "paid", "visits": None}
FRAME = pd.DataFrame([ROW])


@pytest.fixture
def agent():
    agent = pa.Agent(3, "lin_ucb", seed=0)
    play(agent, people(100), named=True)
    return agent


@pytest.mark.parametrize(
    "form",
    [
        {"plan": "paid", "age": 30.0},
        {"age": np.float32(30), "plan": np.str_("paid"), "visits": np.nan},
        {"age": Decimal(30), "plan": "paid", "visits": pd.NA},
        namedtuple("Person", ROW)(**ROW),
        FRAME,
        FRAME.iloc[0],
        next(FRAME.itertuples()),
        pl.DataFrame([ROW]),
    ],
    ids=lambda form: type(form).__name__,
)
def test_every_form_of_a_named_row_means_the_same(agent, form):
    assert agent.values(form) == agent.values(ROW) != agent.values({**ROW, "visits": 0})


@pytest.mark.parametrize(
    "form",
    [(1, 2), [True, 2], np.array([1, 2]), np.array([[1, 2]], "f4"), range(1, 3), pl.Series([1, 2])],
)
def test_every_form_of_a_sequence_means_the_same(form):
    agent = pa.Agent(1, "lin_ucb")
    agent.observe_many([0] * 3, [1, 5, 2], [[0, 1], [3, 0], [2, 2]])
    assert agent.values(form) == agent.values([1.0, 2.0]) != agent.values([2.0, 1.0])


@pytest.mark.parametrize("value", [date(2020, 1, 1), b"x", {"a": 1}, [1], np.inf, np.ones(2)])
@pytest.mark.parametrize("column", ["age", "plan", "new"])
def test_a_value_of_another_kind_is_refused_by_its_columns_name(agent, column, value):
    before = state_of(agent)
    with pytest.raises(pa.InputError, match=f"for '{column}'"):
        agent.choose({**ROW, column: value})
    assert state_of(agent) == before


def test_a_forgotten_context_is_refused_and_an_empty_one_is_all_missing(agent):
    with pytest.raises(pa.InputError, match="so give it one"):
        agent.choose()
    assert agent.values({}) == agent.values(dict.fromkeys(ROW))


def test_being_missing_and_a_new_category_are_learned_from(agent):
    for _ in range(50):
        agent.observe(0, 5, {"age": None, "plan": "free"})
        agent.observe(0, -5, {"age": 40, "plan": "trial"})
        agent.observe(0, 0, {"age": 40, "plan": "free"})
    found = [agent.values(row)[0] for row in ({"plan": "free"}, {"age": 40, "plan": "trial"})]
    assert found == pytest.approx([5, -5], abs=0.4)


def test_a_context_with_no_reward_teaches_nothing_not_even_its_scale(agent):
    before = agent.values(ROW)
    agent.choose({"age": 1e9, "plan": "unheard of", "shoe": 44})
    assert agent.values(ROW) == pytest.approx(before)


def test_ids_as_keys_are_refused_at_the_limit_on_columns(agent):
    with pytest.raises(pa.LimitError, match="An id belongs in a column's value"):
        agent.choose({f"user{at}": 1 for at in range(998)})


def test_frequent_categories_are_learned_among_ids_that_come_once():
    agent = pa.Agent(1, "lin_ucb")
    users = [f"once{at}" if at < 500 or at % 10 else "regular" for at in range(3000)]
    agent.observe_many(
        [0] * 3000, [user == "regular" for user in users], pl.DataFrame({"u": users})
    )
    assert agent.values({"u": "regular"})[0] > 0.95
    assert agent.values({"u": "someone new"})[0] < 0.05


def test_a_policy_that_reads_no_context_ignores_it():
    given, without = (pa.Agent({0: [1], 1: [2]}, "thompson", seed=0) for _ in range(2))
    given.observe(0, 1, ROW), without.observe(0, 1)
    assert given.choose_many([ROW] * 20).arms == without.choose_many(20).arms
    assert state_of(given)[1] == state_of(without)[1]


def test_rewards_that_never_come_cost_only_their_own_contexts():
    agent, contexts = pa.Agent(2, "lin_ucb"), np.random.default_rng(0).normal(size=(20_000, 8))
    first = agent.choose(contexts[0])
    for context in contexts:
        agent.update(agent.choose(context), 0)
    assert agent._core.tickets.table.cells.size < contexts.size / 20
    assert agent.update(first, 1)


def test_the_latest_decisions_keep_their_contexts_as_older_ones_expire():
    agent, told = pa.Agent(1, "lin_ucb", max_outstanding=5), pa.Agent(1, "lin_ucb")
    decisions = [
        *agent.choose_many([[0], [1], [2], [3]]),
        *(agent.choose([x]) for x in range(4, 9)),
    ]
    decisions += agent.choose_many([[9], [10], [11]])
    agent.update_many(decisions[7:], [1, 4, 2, 8, 5])
    told.observe_many([0] * 5, [1, 4, 2, 8, 5], [[x] for x in range(7, 12)])
    assert agent.values([20]) == pytest.approx(told.values([20]))


def test_a_warm_start_from_a_file_is_the_same_as_observing_its_rows(tmp_path):
    script, arms = people(90), np.arange(90) % 3
    extra = [{"member": at % 4 == 0, "smokes": "no" if at % 5 else "yes"} for at in range(90)]
    rows = [row | more for row, more in zip(script.named, extra, strict=True)]
    rewards = script.rewards[np.arange(90), arms]
    pl.DataFrame(rows).with_columns(arm=arms, won=rewards).write_csv(tmp_path / "log.csv")
    read, told = (pa.Agent(3, "lin_ucb") for _ in range(2))
    read.warm_start(tmp_path / "log.csv", arm="arm", reward="won", context=[*rows[0]])
    told.observe_many(arms, rewards, rows)
    assert read.values(rows[0]) == pytest.approx(told.values(rows[0]))
    with pytest.raises(pa.InputError, match="'won' is given twice"):
        read.warm_start(tmp_path / "log.csv", arm="arm", reward="won", context=["age", "Won"])


def test_500_steps_and_500_more_in_a_new_process_equal_1000_unbroken(tmp_path):
    agent, path = pa.Agent(3, "lin_thompson", seed=0), tmp_path / "agent.polyarm"
    play(agent, people(500), named=True)
    agent.save(path)
    code = (
        "import sys, polyarm as pa; from tests.contexts.scripted import people, play;"
        "print(play(pa.Agent.load(sys.argv[1]), people(500, 1), named=True))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, path], cwd=ROOT, text=True)
    assert printed.strip() == str(play(agent, people(500, 1), named=True))


def test_workers_that_load_one_agent_draw_apart_once_reseeded():
    saved = pa.Agent(3, "lin_thompson", seed=0).to_bytes()
    first, second, third = (pa.Agent.from_bytes(saved) for _ in range(3))
    third.reseed(1)
    first, second, third = (each.choose_many([ROW] * 30).arms for each in (first, second, third))
    assert first == second != third


def test_threads_that_each_bring_new_columns_lose_no_reward():
    agent = pa.Agent(3, "lin_ucb")

    def visit(client):
        for step in range(200):
            agent.update(agent.choose({f"c{client}": str(step % 9), "step": step}), 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(visit, range(8)))
    assert agent.table()["rewards"].sum() == 1600


def test_a_decision_is_learned_with_the_features_that_its_arm_had_then():
    agent, told = (pa.Agent({"A": {"price": 1}}, "lin_ucb") for _ in range(2))
    decisions = []
    for price, reward in (1, 9), (2, 7), (4, 3):
        agent.set_features({"A": {"price": price}}), told.set_features({"A": {"price": price}})
        decisions.append(agent.choose({"day": "Monday"}))
        told.observe("A", reward, {"day": "Monday"})
    for each in agent, told:
        each.add_arm({"B": {"price": 3, "brand": "new"}})
    agent = pa.Agent.from_bytes(agent.to_bytes())
    agent.update_many(decisions, [9, 7, 3])
    assert agent.values({"day": "Monday"}) == pytest.approx(told.values({"day": "Monday"}))


def test_arms_with_features_need_no_context_and_explain_themselves():
    agent = pa.Agent({price: {"price": price, "even": price % 2} for price in range(8)}, "lin_ucb")
    agent.observe_many([*range(8)] * 20, [*range(8)] * 20)
    agent.add_arm({"dear": {"price": 12, "even": 0}})
    assert agent.values()["dear"] == pytest.approx(12, abs=0.2)
    assert agent.explain(agent.choose()).row(0)[:3] == ("price", "arm", pytest.approx(8.5, abs=0.2))


def test_bad_features_are_refused_and_change_nothing(agent):
    described = pa.Agent({"A": [1, 2]}, "lin_ucb")
    before = state_of(agent), state_of(described)
    for attempt, message in [
        (lambda: described.add_arm({"B": [1]}), "arm 'B' has length 1"),
        (lambda: described.add_arm({"A": [1, 2]}), "twice"),
        (lambda: described.set_features({"A": [np.inf, 2]}), "arm 'A' has inf"),
        (lambda: described.set_features({"B": [1, 2]}), "no arm 'B'"),
        (lambda: described.set_features([1, 2]), "Give a dict"),
        (lambda: described.choose(among={"A": [3, 4]}), "to set_features"),
        (lambda: agent.add_arm({"D": [1]}), "to a new agent"),
    ]:
        with pytest.raises(pa.InputError, match=message):
            attempt()
    assert (state_of(agent), state_of(described)) == before


@pytest.mark.parametrize("levels", [3, 900])
def test_a_long_frames_texts_are_read_as_its_rows_are(levels):
    rows = [{"town": f"t{at * 7 % levels}" if at % 5 else None} for at in range(1200)]
    columns, cells = Columns().read(rows)
    for frame in pl.DataFrame(rows), pl.DataFrame(rows).cast(pl.Categorical), pd.DataFrame(rows):
        found, own = Columns().read(frame)
        assert found.codes == columns.codes
        np.testing.assert_array_equal(own, cells)
