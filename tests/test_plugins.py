"""A policy from another package, and the checks that its author is offered."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import polyarm as pa
from polyarm.kernels.compile import kernel
from polyarm.policies import greedy
from tests.service.servers import Service

EXAMPLE = Path(__file__).parent.parent / "examples" / "plugin"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment in which the example is laid out as pip would leave it."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copy(EXAMPLE / "hopeful.py", folder)
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    [(group, points)] = project["entry-points"].items()
    (record := folder / "polyarm_hopeful-1.0.dist-info").mkdir()
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text(f"[{group}]\nhopeful = {points['hopeful']}\n")
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def python(environment, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, env=os.environ | environment, encoding="utf-8")


def test_a_plugin_is_simulated_served_and_evaluated(installed, tmp_path):
    def polyarm(*arguments):
        return json.loads(python(installed, "-m", "polyarm", *arguments, "--json"))

    hopeful, even = polyarm("compare", "-p", "hopeful", "-p", "uniform", "--runs", "64")
    assert (hopeful["policy"], hopeful["regret"] < even["regret"] / 4) == ("hopeful(hope=5)", True)

    service = Service(tmp_path / "polyarm.db", environment=installed)
    with service, pa.Client(service.address, "b", timeout=60) as client:
        client.create([*"AB"], policy="hopeful(hope=2)")
        assert {client.choose().arm, client.choose().arm} == {"A", "B"}

    (tmp_path / "log.csv").write_text("arm,reward,p\n" + "A,0,0.5\nB,1,0.5\n" * 500)
    columns = "--arm", "arm", "--reward", "reward", "--probability", "p"
    [replayed] = polyarm("evaluate", tmp_path / "log.csv", *columns, "-p", "hopeful")
    assert replayed["value"] > 0.95


def test_a_plugin_is_exported_and_conforms(installed):
    script = (
        "import polyarm as pa; pa.check_policy(pa.Hopeful()); print(pa.Agent(2, 'hopeful').policy)"
    )
    assert python(installed, "-c", script) == "hopeful(hope=5)\n"


def test_a_name_cannot_be_taken_twice():
    with pytest.raises(pa.SpecError, match="named 'thompson' already"):

        class Thompson(pa.Policy):
            pass


@kernel
def miss_by_one(s, turn):
    greedy.choose(s, turn)
    for lane in range(s.lanes):
        turn.arm[lane] = (turn.arm[lane] + 1) % s.arms


@kernel
def copy_a_neighbour(s, turn):
    greedy.choose(s, turn)
    for lane in range(s.lanes):
        turn.arm[lane] = turn.arm[0]


@pytest.mark.parametrize(
    ("choose", "causes"),
    [(miss_by_one, r"on offer.*\n.*as often as"), (copy_a_neighbour, "alone and beside")],
)
def test_the_checks_name_what_is_broken(choose, causes):
    class Broken(pa.Greedy, name=None):
        def program(self, setting):
            return super().program(setting)._replace(choose=choose)

    with pytest.raises(pa.ConformanceError, match=causes):
        pa.check_policy(Broken())


class WinStayLoseShift:
    def __init__(self, arms, rng):
        self.arms, self.arm = arms, rng.integers(arms)

    def choose(self):
        return self.arm

    def update(self, arm, reward):
        self.arm = arm if reward > 0.5 else (arm + 1) % self.arms


@pytest.mark.parametrize("policy", ["lin_ucb", WinStayLoseShift])
def test_a_reader_of_contexts_and_a_plain_class_pass(policy):
    assert pa.check_policy(policy) is None
