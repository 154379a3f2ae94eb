"""Making, changing and deleting bandits; the schema; backups and retention."""

import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from prometheus_client.parser import text_string_to_metric_families

import polyarm as pa
from polyarm.service.schema import TABLES
from polyarm.service.store import Store


def test_repeating_a_put_changes_nothing(worker):
    worker.create()
    worker.choose()
    worker.call("PATCH", arms=["A", "B", "C", "D"])
    before = worker.call("GET")
    assert worker.create(expect=200) == worker.create("DCBA", expect=200) == before
    assert "differs in policy, arms" in worker.create("AB", "ucb", expect=409)["detail"]
    assert worker.call("GET") == before


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"arms": []}, "arms"),
        ({"arms": ["A", "A"]}, "'A'"),
        ({"arms": ["A"], "policy": "thomson"}, "thompson"),
        ({"arms": ["A"], "policy": "fixed(arm='Z')"}, "'Z'"),
        ({"arms": ["A"], "policy": "thompson", "default_reward": 5}, "from 0 to 1"),
        ({"arms": ["A"], "reward_window": 5}, "reward_window"),
        ({"arms": ["A"], "reward_window_s": -1}, "reward_window_s"),
    ],
)
@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_bad_definition_is_refused_by_its_cause(worker, body, cause):
    assert cause in worker.call("PUT", expect=400, **body)["detail"]
    assert worker.http.get("/v1/bandits").json() == {"bandits": []}


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_showing_a_bandit_loads_no_model(worker):
    worker.create()
    assert worker.call("GET")["answer"] is None
    assert not worker.writer.ledger.models


def test_arms_come_and_go_and_the_others_remember(worker, start, clock):
    worker.create(["A", 7, "C"], "epsilon_greedy")
    other = start()
    worker.reward(other.choose(among=[7]), 0.5)
    outstanding = worker.choose(among=["A"])
    clock.now += 1
    worker.call("PATCH", arms=[7, "C", "D"])
    assert worker.reward(outstanding, 1) == "recorded"
    assert {decision["arm"] for decision in other.choose_many(200)} == {7, "C", "D"}
    worker.call("PATCH", arms=[7, "C", "D", "A"])
    clock.now += 599
    assert other.agent().values() == {7: 0.5, "C": 0, "D": 0, "A": 0}
    assert [row["arm"] for row in worker.log()] == ["7", "A"]


def test_a_deleted_bandit_leaves_nothing_behind(worker, start):
    other = start()
    worker.create()
    decision = other.choose(id="one", unit="u", context={"hour": 3})
    worker.call("DELETE", expect=204)
    other.choose(expect=404)
    with worker.writer.ledger.store.reading() as connection:
        assert not any(connection.execute(table.select()).all() for table in TABLES.tables.values())
    worker.create("XY")
    other.reward(decision, 1, expect=404)
    assert other.choose(id="one")["arm"] in "XY"


def test_bandits_are_listed_and_counted_apart(worker):
    worker.create()
    worker.http.put("/v1/bandits/a.2", json={"arms": ["A"], "policy": "uniform"})
    worker.reward(worker.choose_many(3)[0], 1)
    listed = worker.http.get("/v1/bandits").json()["bandits"]
    assert [(each["name"], each["decisions"], each["rewards"]) for each in listed] == [
        ("a.2", 0, 0),
        ("b", 3, 1),
    ]
    families = text_string_to_metric_families(worker.http.get("/metrics").text)
    samples = {(s.name, s.labels.get("bandit")): s.value for each in families for s in each.samples}
    assert samples["polyarm_decisions_total", "b"] == 3
    assert samples["polyarm_rewards_total", "a.2"] == 0


def test_retention_spares_open_decisions_and_the_model(worker, start, clock):
    worker.create(policy="epsilon_greedy")
    worker.reward_many(worker.choose_many(50), {"A": 0.2, "B": 0.4, "C": 0.6}.get)
    clock.now += 600
    waiting = worker.choose()
    values = worker.agent().values()
    assert worker.call("DELETE", "/log?before=2020-01-01") == {"deleted": 0}
    assert worker.call("DELETE", "/log?before=2100-01-01T00:00:00Z") == {"deleted": 50}
    assert worker.log() == []
    assert start().agent().values() == values
    assert worker.reward(waiting, 1) == "recorded"


def test_the_migrations_make_the_schema(worker):
    with worker.writer.ledger.store.reading() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "polyarm_version"})
        assert compare_metadata(context, TABLES) == []


def test_a_newer_schema_is_refused(worker, start):
    with worker.writer.ledger.store.writing() as connection:
        connection.execute(sa.text("UPDATE polyarm_version SET version_num = '999'"))
    with pytest.raises(pa.InputError, match="newer than this release"):
        start()


@pytest.mark.parametrize("database", ["sqlite"], indirect=True)
def test_a_backup_is_whole_while_the_service_runs(worker, tmp_path):
    worker.create()
    worker.choose_many(20)
    store = worker.writer.ledger.store
    store.back_up(tmp_path / "copy.db")
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT count(*) FROM decisions").fetchall() == [(20,)]
    with pytest.raises(pa.FileError, match="there already"):
        store.back_up(tmp_path / "copy.db")


def test_a_password_is_never_shown():
    store = Store("postgresql://user:hunter2@127.0.0.1/db?password=hunter2")
    assert store.name == "postgresql+psycopg://user:***@127.0.0.1/db"


def test_a_wrong_method_or_path_says_where_the_calls_are_listed(worker):
    for refusal in worker.call("POST", expect=405), worker.call("POST", "/reward", 404):
        assert "openapi.json" in refusal["detail"]
