"""The running service, as a browser and a tester of OpenAPI see it."""

import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from tests.service.servers import Service

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service") / "polyarm.db") as running:
        yield running


def test_the_dashboard_leads_to_a_verdict(service, page):
    with httpx.Client(base_url=f"{service.address}/v1/bandits", timeout=120) as http:
        http.put("/café", json={"arms": ["plain", MARKUP], "policy": "uniform"})
        bulks = [
            http.post("/café/decisions/bulk", json={"decisions": [{}] * 60}) for _ in range(10)
        ]
        made = [decision for bulk in bulks for decision in bulk.json()["decisions"]]
        clicks = [{"id": each["id"], "reward": 1} for each in made if each["arm"] == MARKUP]
        http.post("/café/rewards/bulk", json={"rewards": clicks})
        time.sleep(0.01)
        http.patch("/café", json={"reward_window_s": 0.001})
        analysis = http.get("/café/analysis?control=plain").json()
    assert [arm["verdict"] for arm in analysis["arms"]] == ["worse", "best"]

    page.goto(service.address)
    assert "600" in page.locator("section", has_text="café").inner_text()
    page.get_by_role("link", name="café").click()
    assert page.locator(".verdict").inner_text() == analysis["verdict"]
    assert MARKUP in analysis["verdict"]
    assert page.locator("img").count() == 0
    assert page.locator("figure svg").count() >= 2
    # The library that draws would hold up decisions, so the process that makes them never loads it.
    assert not any("vl_convert" in mapped.path for mapped in service.process.memory_maps())


def test_schemathesis_finds_no_fault(service, tmp_path):
    httpx.put(f"{service.address}/v1/bandits/b", json={"arms": ["A", 0, 1]}, timeout=120)
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-method = ["POST", "GET", "PATCH"]\nparameters = { name = "b" }\n'
    )
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    command = [Path(sys.executable).with_name("schemathesis"), "run", "--checks", checks]
    command += ["--seed", "0", "--max-examples", "10", "--phases", "coverage,fuzzing"]
    command += ["--request-timeout", "120", f"{service.address}/schema/openapi.json"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout
