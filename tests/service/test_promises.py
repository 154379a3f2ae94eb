"""Decisions, rewards and windows, on both stores."""

from collections import Counter

import pytest

import polyarm as pa

WINDOW = 600


def test_a_repeated_id_gives_the_same_decision_on_any_worker(worker, start):
    worker.create(arms=map(str, range(100)))
    first = worker.choose(id="order 7")
    assert first["id"] == "order 7"
    assert worker.choose(id="order 7") == start().choose(id="order 7") == first
    assert worker.choose_many([{"id": "x"}] * 3) == [worker.choose(id="x")] * 3
    assert sum(worker.column("decisions")) == 2


def test_the_services_own_id_can_be_repeated_but_not_guessed(worker):
    worker.create()
    decision = worker.choose()
    assert worker.choose(id=decision["id"]) == decision
    assert "no decision" in worker.reward({"id": "0" * 16 + "-1"}, 1, expect=404)


def test_a_reward_counts_once_and_a_conflicting_one_is_refused(worker):
    worker.create()
    decision = worker.choose()
    assert [worker.reward(decision, 1), worker.reward(decision, True)] == ["recorded", "repeated"]
    assert "has the reward 1 already" in worker.reward(decision, 0, expect=409)
    receipts = worker.reward_many([worker.choose()] * 2, lambda arm: 1)
    assert receipts == [{"status": "recorded"}, {"status": "repeated"}]
    assert sum(worker.column("rewards")) == 2


def test_a_unit_keeps_its_arm_and_is_one_trial(worker, clock):
    worker.create(arms=map(str, range(100)))
    visits = [worker.choose(unit="visitor", id=f"visit {n}") for n in range(5)]
    assert len({(visit["arm"], visit["probability"]) for visit in visits}) == 1
    assert [worker.reward(visit, 1) for visit in visits[3:]] == ["recorded", "repeated"]
    clock.now += WINDOW
    assert worker.choose(unit="visitor")["arm"] == visits[0]["arm"]
    assert [row["reward"] for row in worker.log()] == ["1.0"]


def test_a_unit_moves_when_its_arm_is_not_on_offer_but_is_no_new_trial(worker, clock):
    worker.create()
    first = worker.choose(unit="u", among=["A"])
    second = worker.choose(unit="u", among=["B"])
    assert (first["arm"], second["arm"], worker.choose(unit="u")["arm"]) == ("A", "B", "B")
    worker.call("PATCH", arms=["A", "C"])
    assert worker.choose(unit="u")["arm"] in "AC"
    worker.reward(second, 1)
    clock.now += WINDOW
    assert [(row["arm"], row["reward"]) for row in worker.log()] == [("A", "0.0")]


def test_nothing_is_learned_or_exported_until_the_window_closes(worker, clock):
    worker.create()
    decisions = worker.choose_many([{"among": ["A"]}] * 10)
    worker.reward(decisions[4], 1)
    clock.now += WINDOW - 1
    assert worker.log() == []
    assert worker.column("mean") == [None] * 3
    assert worker.choose(among=["A", "B"])["probability"] == pytest.approx(0.5)
    clock.now += 1
    assert [float(row["reward"]) for row in worker.log()] == [0, 0, 0, 0, 1, 0, 0, 0, 0, 0]
    assert worker.column("mean")[0] == pytest.approx(0.1)
    # Beta(2, 10) beats a uniform draw as often as its mean.
    assert worker.agent().probabilities(among=["A", "B"])["A"] == pytest.approx(2 / 12, abs=1e-4)


def test_a_late_reward_is_kept_apart(worker, clock):
    worker.create(default_reward=0.25)
    decision = worker.choose(among=["A"])
    clock.now += WINDOW
    assert [worker.reward(decision, 1), worker.reward(decision, 1)] == ["late", "late"]
    worker.reward(decision, 0, expect=409)
    [arm] = worker.call("GET")["arms"][:1]
    assert (arm["rewards"], arm["late_rewards"], arm["mean"]) == (0, 1, 0.25)
    [row] = worker.log("?details=true")
    assert (row["reward"], row["defaulted"], row["late_reward"]) == ("0.25", "True", "1.0")


def test_silence_does_not_win_over_costs_or_losses(worker, clock):
    assert "default_reward" in worker.create(minimize=True, expect=400)["detail"]
    worker.create(policy="ucb")
    decision = worker.choose()
    assert "default_reward" in worker.reward(decision, -1, expect=400)
    worker.choose()
    worker.call("PATCH", default_reward=-5)
    assert worker.reward(decision, -1) == "recorded"
    clock.now += WINDOW
    assert [row["reward"] for row in worker.log()] == ["-1.0", "-5.0"]


@pytest.mark.parametrize("policy", ["thompson", "epsilon_greedy"])
def test_it_finds_the_cheapest_arm(worker, clock, policy):
    worker.create(policy=policy, minimize=True, default_reward=1)
    for _ in range(3):
        worker.reward_many(worker.choose_many(100), {"A": 0.9, "B": 0.1, "C": 0.8}.get)
        clock.now += WINDOW
        worker.call("GET")
    assert worker.agent().probabilities()["B"] > 0.9


def test_logged_probabilities_match_frequencies(worker, clock):
    worker.create()
    worker.reward_many(
        worker.choose_many([{"among": [arm]} for arm in "ABC" * 4]),
        {"A": 0.7, "B": 0.5, "C": 0.3}.get,
    )
    clock.now += WINDOW
    worker.call("GET")
    decisions = [decision for _ in range(4) for decision in worker.choose_many(1000)]
    counts = Counter((decision["arm"], decision["probability"]) for decision in decisions)
    assert len(counts) == 3
    assert all(abs(count / 4000 - chance) < 0.03 for (_, chance), count in counts.items())


def test_workers_draw_from_streams_of_their_own(worker, start):
    worker.create(arms=map(str, range(1000)), policy="uniform")
    streams = {
        each.http.blocking_portal.call(
            each.writer.alone, lambda held: held.open("b").model()
        ).stream
        for each in (worker, start(), start())
    }
    assert len(streams) == 3


def test_a_paused_bandit_still_takes_rewards_and_repeats(worker):
    worker.create()
    decision = worker.choose()
    worker.call("PATCH", paused=True)
    assert "paused" in worker.choose(expect=409)["detail"]
    assert worker.choose(id=decision["id"]) == decision
    assert worker.reward(decision, 1) == "recorded"
    worker.call("PATCH", paused=False)
    assert worker.choose()["id"] != decision["id"]


def test_one_bad_item_leaves_the_rest_of_a_bulk_call_alone(worker):
    worker.create()
    good, bad = worker.choose_many([{}, {"among": ["Z"]}])
    assert bad["status_code"] == 400
    receipts = worker.reward_many([{"id": "none", "arm": "A"}, good], lambda arm: 1)
    assert [receipts[0]["status_code"], receipts[1]["status"]] == [404, "recorded"]
    assert sum(worker.column("decisions")) == 1


def test_the_export_says_which_arms_were_on_offer_once_that_matters(worker, clock, tmp_path):
    worker.create(policy="uniform")
    worker.choose(context={"among": "friends"})
    clock.now += WINDOW
    assert [*worker.log()[0]][5:] == ["context.among"]
    limited = worker.choose_many([{"among": ["A", "B"]}] * 99)
    worker.reward_many(limited, lambda arm: 1)
    clock.now += WINDOW
    (log := tmp_path / "log.csv").write_bytes(worker.http.get("/v1/bandits/b/log").content)
    itself = pa.evaluate(log, "uniform").summary().filter(estimator="ips")
    assert itself["value"].item() == pytest.approx(0.99)
