"""Tokens, other sites, limits, and text that must stay text."""

import pytest

import polyarm as pa
from polyarm.service import writer
from polyarm.service.guard import Tokens

TOKENS = Tokens("application-secret", "administration-secret")
pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def test_each_token_opens_its_own_calls(start):
    http = start(TOKENS).http
    body = {"arms": ["A"], "policy": "uniform"}

    def statuses(headers):
        return [
            http.put("/v1/bandits/b", json=body, headers=headers).status_code,
            http.post("/v1/bandits/b/decisions", headers=headers).status_code,
            http.get("/metrics", headers=headers).status_code,
            http.get("/v1/bandits/b/log", headers=headers).status_code,
            http.get("/health", headers=headers).status_code,
        ]

    assert statuses(bearing(TOKENS.admin)) == [201, 200, 200, 200, 200]
    assert statuses(bearing(TOKENS.application)) == [403, 200, 200, 403, 200]
    assert statuses(bearing("wrong")) == statuses({}) == [401, 401, 401, 401, 200]
    assert http.get("/v1/bandits", auth=("", TOKENS.admin)).status_code == 200


def test_only_loopback_needs_no_tokens(database):
    Tokens().check("127.0.0.1")
    TOKENS.check("0.0.0.0")
    for tokens in Tokens(), Tokens("short", "shorter"), Tokens(TOKENS.admin, TOKENS.admin):
        with pytest.raises(pa.InputError, match="POLYARM_ADMIN_TOKEN"):
            tokens.check("0.0.0.0")


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "localhost.other.example"},
    ],
)
def test_another_site_cannot_drive_it(worker, headers):
    worker.create()
    assert worker.http.post("/v1/bandits/b/decisions", headers=headers).status_code == 403
    assert sum(worker.column("decisions")) == 0


def test_limits_are_refused(worker, monkeypatch):
    worker.create(arms=map(str, range(10_001)), expect=413)
    assert "up to 99" in worker.http.get(f"/v1/bandits/{'b' * 101}").json()["detail"]
    worker.create()
    assert worker.http.post("/v1/bandits/b/decisions", content=b" " * 2**21).status_code == 413
    worker.call("POST", "/decisions/bulk", 413, decisions=[{}] * 1001)
    worker.choose(context=dict.fromkeys(map(str, range(1000)), 1))
    worker.choose(context={"one more": 1}, expect=413)
    nested = b'{"context": ' + b"[" * 100_000
    assert worker.http.post("/v1/bandits/b/decisions", content=nested).status_code == 400
    monkeypatch.setattr(writer, "MAX_BACKLOG", 5)
    assert "Overloaded" in worker.call("POST", "/decisions/bulk", 503, decisions=[{}] * 6)["detail"]
    assert sum(worker.column("decisions")) == 1


def test_exported_text_is_never_a_formula(worker, clock):
    worker.create(["=1+1"])
    worker.choose(id="@x", context={"+a": "-b", "reward": -2, "c": "'); DROP TABLE arms;\n\""})
    clock.now += 600
    [row] = worker.log()
    assert (row["id"], row["arm"], row["'+a"]) == ("'@x", "'=1+1", "'-b")
    assert (row["context.reward"], row["c"]) == ("-2", "'); DROP TABLE arms;\n\"")
