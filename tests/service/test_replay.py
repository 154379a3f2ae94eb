"""Every worker, and every restart, has the agent that a plain replay of the log makes."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import polyarm as pa
from polyarm.kernels import compile
from polyarm.service import ledger
from polyarm.service.model import Model

RATES = {"A": 0.2, "B": 0.5, "C": 0.7}
CONTEXTS = [{"device": device, "hour": hour} for device in ("phone", "pc") for hour in (3, 14, 21)]


def play(workers, clock, contextual, rounds=12):
    """Windows overlap, rewards come out of order, and some never come."""
    rng = random.Random(0)
    for _ in range(rounds):
        questions = [{"context": rng.choice(CONTEXTS)} if contextual else {} for _ in range(20)]
        decisions = rng.choice(workers).choose_many(questions)
        clicked = [decision for decision in decisions if rng.random() < RATES[decision["arm"]]]
        rng.choice(workers).reward_many(clicked[::-1], lambda arm: 1)
        clock.now += 250
        workers[0].call("GET")


def context_of(row):
    return {"device": row["device"], "hour": int(row["hour"])} if "device" in row else None


@pytest.mark.parametrize("policy", ["thompson", "epsilon_greedy(step_size=0.1)", "exp3", "lin_ucb"])
def test_the_model_is_a_replay_of_the_exported_log(worker, start, clock, monkeypatch, policy):
    monkeypatch.setattr(ledger, "CHECKPOINT_EVERY", 130)
    worker.create(policy=policy)
    workers = [worker, start()]
    play(workers, clock, contextual := policy == "lin_ucb")
    clock.now += 600
    log, replayed = worker.log(), pa.Agent([*"ABC"], policy)
    for row in log:
        chance = float(row["probability"])
        replayed.observe(row["arm"], float(row["reward"]), context_of(row), probability=chance)
    assert len(log) == 240
    context = CONTEXTS[0] if contextual else None
    for agent in (each.agent() for each in (*workers, start())):
        assert agent.values(context) == pytest.approx(replayed.values(context), rel=1e-9)
        assert agent.probabilities(context) == pytest.approx(replayed.probabilities(context))


@pytest.mark.parametrize(
    "policy", ["auto", "ucb", "conservative(thompson, default='B')", "restarting(thompson)"]
)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_workers_agree_while_decisions_are_open(worker, start, clock, monkeypatch, policy):
    monkeypatch.setattr(ledger, "CHECKPOINT_EVERY", 130)
    worker.create(policy=policy)
    workers = [worker, start()]
    play(workers, clock, contextual=False)
    first, *others = (each.agent() for each in (*workers, start()))
    assert first.table()["pending"].sum() == 40
    for agent in first, *others:
        agent.reseed(0)
    assert all(agent.table().equals(first.table()) for agent in others)


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_model_that_was_dropped_comes_back(worker, clock):
    worker.create(policy="epsilon_greedy")
    play([worker], clock, contextual=False, rounds=4)
    values = worker.agent().values()
    worker.writer.ledger.models.clear()
    assert worker.agent().values() == values != dict.fromkeys("ABC", 0)


@pytest.mark.parametrize("policy", ["lin_ucb", "auto", "per_state(thompson)"])
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_it_learns_from_contexts(worker, clock, policy):
    worker.create(policy=policy)
    for _ in range(8):
        for device, best in ("phone", "A"), ("pc", "C"):
            decisions = worker.choose_many([{"context": {"device": device}}] * 40)
            worker.reward_many(decisions, lambda arm, best=best: arm == best)
        clock.now += 600
        worker.call("GET")
    assert worker.agent().probabilities({"device": "phone"})["A"] > 0.8
    assert worker.agent().probabilities({"device": "pc"})["C"] > 0.8


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_new_arm_is_judged_by_its_features(worker, start, clock):
    sizes = [{"size": size} for size in (1, 2, 3)]
    assert "one entry for each" in worker.create(features=sizes[:2], expect=400)["detail"]
    worker.create(policy="lin_ucb", features=sizes)
    assert "features" in worker.create(policy="lin_ucb", features=sizes[::-1], expect=409)["detail"]
    decisions = worker.choose_many([{"among": [arm]} for arm in "ABC" * 30])
    worker.reward_many(decisions, {"A": 0.1, "B": 0.2, "C": 0.3}.get)
    clock.now += 600
    worker.call("PATCH", arms=[*"ABCDE"], features=[*sizes, {"size": 6}, {"size": 0}])
    values = start().agent().values()
    assert values["D"] > values["C"] > values["E"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_policy_that_stops_gives_its_answer(worker, clock):
    assert worker.create(policy="best_arm")["answer"] is None
    for _ in range(3):
        worker.reward_many(worker.choose_many(90), lambda arm: arm == "B")
        clock.now += 600
        answer = worker.call("GET")["answer"]
    assert answer == ["B"]


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_memory_stays_bounded_when_models_grow_with_their_contexts(start, monkeypatch):
    monkeypatch.setattr(ledger, "MODEL_MEMORY", 10_000_000)
    worker, context = start(), [1.0] * 200
    for name in range(12):
        worker.http.put(f"/v1/bandits/{name}", json={"arms": [*"ABC"], "policy": "lin_ucb"})
        answer = worker.http.post(f"/v1/bandits/{name}/decisions", json={"context": context})
        assert answer.status_code == 200
    matrices = 3 * 200**2 * 8  # the least that one of them holds
    assert 0 < len(worker.writer.ledger.models) <= 10_000_000 // matrices


@pytest.mark.parametrize("fails", [False, True])
def test_other_bandits_are_served_while_one_compiles(worker, monkeypatch, fails):
    started, may_finish, choose = threading.Event(), threading.Event(), Model.choose

    @compile._once
    def slow_compiler():
        started.set()
        assert may_finish.wait(60)
        assert not fails

    def choose_then_compile(model, context, *more):
        picks = choose(model, context, *more)
        if context:
            slow_compiler()
        return picks

    monkeypatch.setattr(Model, "choose", choose_then_compile)
    worker.create()
    worker.http.put("/v1/bandits/a", json={"arms": ["A"], "policy": "thompson"})
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(worker.choose, context={"x": 1}, expect=500 if fails else 200)
        assert started.wait(60)
        assert worker.http.post("/v1/bandits/a/decisions").json()["arm"] == "A"
        assert not waiting.done()
        may_finish.set()
        waiting.result()
    assert worker.agent().table()["pending"].sum() == sum(worker.column("decisions")) == 1 - fails
    assert worker.writer.backlog == 0
