"""Bandits that choose points."""

import pytest

import polyarm as pa
from polyarm.service import model

on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def create(worker, policy, between=(10, 30), expect=201, **more):
    return worker.call("PUT", expect=expect, between=between, policy=policy, **more)


def play(worker, clock, rounds):
    """The best point is 15 for small customers, and 25 for large ones."""
    sizes = [0, 1] * 50
    for _ in range(rounds):
        made = worker.choose_many([{"context": {"large": size}} for size in sizes])
        rewards = [
            {"id": each["id"], "reward": 300 - (each["point"] - 15 - 10 * size) ** 2}
            for each, size in zip(made, sizes, strict=True)
        ]
        worker.call("POST", "/rewards/bulk", rewards=rewards)
        clock.now += 600
        worker.call("GET")  # closes the windows
    return made


def test_it_learns_and_its_log_can_be_evaluated(worker, start, clock, tmp_path, monkeypatch):
    # A model that had to wait for its code is made twice, and would take the next seed.
    monkeypatch.setattr(model.secrets, "randbits", lambda bits: 0)
    create(worker, "smoothed(floor=0.2)")
    made = play(worker, clock, 8)
    for first, best in (0, 15), (1, 25):
        assert sorted(each["point"] for each in made[first::2])[25] == pytest.approx(best, abs=1.5)
    last = worker.log()[-1]
    assert (float(last["point"]), float(last["density"])) == (
        made[-1]["point"],
        made[-1]["density"],
    )
    assert (start().agent().preview([{"large": 1}]) == worker.agent().preview([{"large": 1}])).all()
    (log := tmp_path / "log.csv").write_text(worker.http.get("/v1/bandits/b/log").text)
    found = pa.evaluate(log, [worker.agent(), "fixed_point(20)"]).summary()
    learned, fixed = found.filter(estimator="snips")["value"]
    drawn = worker.agent().preview([{"large": 0}, {"large": 1}] * 2000).reshape(-1, 2)
    assert learned == pytest.approx(300 - ((drawn - [15, 25]) ** 2).mean(), abs=5)
    assert fixed == pytest.approx(275, abs=4)


@on_sqlite
@pytest.mark.parametrize("policy", ["hoo", "grid(ucb, points=3)"])
def test_a_point_of_a_box_is_chosen_once_and_learned_alike_by_all(worker, start, clock, policy):
    create(worker, policy, [[0, 1], [5, 6]])
    first = worker.choose(id="trial", unit="oven")
    assert 0 < first["point"][0] < 1 < 5 < first["point"][1] < 6
    assert start().choose(id="trial") == first
    assert worker.choose(unit="oven")["point"] == first["point"]
    for each in worker.choose_many(20):
        worker.reward(each, each["point"][0])
    clock.now += 600
    worker.choose()
    assert sum(worker.column("closed")) == 21
    assert worker.agent().table()["rewards"].to_list() == worker.column("closed")
    assert (start().agent().preview(50) == worker.agent().preview(50)).all()


@on_sqlite
def test_refusals(worker):
    assert "low below high" in create(worker, "hoo", [3, 3], expect=400)["detail"]
    assert "Give arms" in create(worker, "ucb", expect=400)["detail"]
    assert "Give between" in worker.create("AB", "hoo", expect=400)["detail"]
    create(worker, "hoo")
    create(worker, "hoo", expect=200)
    assert "between" in create(worker, "hoo", [10, 40], expect=409)["detail"]
    assert "among" in worker.call("POST", "/decisions", 400, among=[1])["detail"]
    assert "no arms" in worker.call("PATCH", expect=400, arms=["A"])["detail"]
    assert "evaluate" in worker.call("GET", "/analysis", 400)["detail"]
