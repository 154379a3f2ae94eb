"""Real processes that are killed, a disk that fills, and a database that goes down."""

import resource
import signal
import socket
import uuid
from decimal import Decimal

import httpx
import pytest

import polyarm as pa
from polyarm.service.errors import NotFoundError, UnavailableError
from tests.service.servers import Service, free_port, wait_until
from tests.service.strain import Traffic


def let_more_through(traffic, count=50):
    goal = len(traffic.acknowledged) + count
    wait_until(lambda: len(traffic.acknowledged) >= goal or traffic.errors)


def test_sigkill_loses_and_doubles_nothing(database):
    with Service(database, workers=2 if "://" in database else 1) as service:
        with Traffic(service.address) as traffic:
            for _ in range(2):
                let_more_through(traffic)
                service.kill()
                service.start()
            let_more_through(traffic)
        assert traffic.unavailable
        traffic.check()
        assert service.stop() in (0, -signal.SIGTERM)


def assert_unavailable(service):
    def refusal():
        response = httpx.post(f"{service.address}/v1/bandits/b/decisions", timeout=30)
        return response.status_code != 200 and response

    assert (wait_until(refusal).status_code, refusal().headers["retry-after"]) == (503, "1")


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux's prlimit")
def test_a_full_disk_gives_503_and_then_recovers(tmp_path):
    with Service(tmp_path / "polyarm.db") as service:
        with Traffic(service.address) as traffic:
            let_more_through(traffic)
            limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1, limits[1]))
            wait_until(lambda: traffic.unavailable)
            assert_unavailable(service)
            resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
            let_more_through(traffic)
        traffic.check()


def test_a_database_that_crashes_gives_503_and_then_recovers(postgresql):
    with Service(postgresql.new_database()) as service:
        with Traffic(service.address) as traffic:
            let_more_through(traffic)
            postgresql.crash()
            try:
                assert_unavailable(service)
                assert httpx.get(f"{service.address}/health").status_code == 503
            finally:
                postgresql.start()
            let_more_through(traffic)
        traffic.check()


def test_the_client_falls_back_only_when_the_service_cannot_answer(tmp_path):
    service = Service(tmp_path / "polyarm.db")
    with pa.Client(service.address, "b", fallback="A", timeout=30) as client:
        assert client.choose() == (None, "A", None)
        assert client.choose(among=["B", "C"]).arm == "B"
        assert client.update(client.choose(), 1) == "ignored"
        with service:
            with pytest.raises(NotFoundError, match="no bandit 'b'"):
                client.choose()
            client.create([*"ABC"], policy="fixed(arm='C')")
            assert client.update(decision := client.choose(), 1) == "recorded"
            assert decision[1:] == ("C", 1.0)
            assert client.choose(id=7, unit=uuid.uuid4()).id == "7"
            assert client.update(7, Decimal("0.5")) == "recorded"
            assert client.log(details=True).startswith(b"id,time,arm,probability,reward,defaulted")
            assert "lift" in client.analysis(control="A")["arms"][0]
            client.retries = 0
            client._idle[0].sock.shutdown(socket.SHUT_RDWR)  # as after some seconds of quiet
            assert client.choose().arm == "C"
            client.change(paused=True)
            assert client.choose().arm == "A"


def test_without_a_fallback_the_client_raises():
    with pytest.raises(UnavailableError, match="did not answer"):
        pa.Client(f"http://127.0.0.1:{free_port()}", "b").choose()


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"address": "localhost:8000"}, "looks like"),
        ({"address": "http://localhost:port"}, "looks like"),
        ({"bandit": 7}, "name is a text"),
        ({"timeout": 0}, "timeout"),
        ({"retries": -1}, "retries"),
    ],
)
def test_a_bad_client_is_refused(wrong, cause):
    with pytest.raises(pa.InputError, match=cause):
        pa.Client(**{"address": "http://localhost:8000", "bandit": "b"} | wrong)
