import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import polyarm as pa
from polyarm.studies import batches, running, sweep
from tests.service.servers import wait_until
from tests.studies.cluster import dask_cluster

EPSILONS = {"spec": "epsilon_greedy", "epsilon": [0, 0.1, 1], "step_size": ["average", 0.1]}
STUDY = {
    "problems": [{"spec": "testbed", "arms": [2, 10]}],
    "policies": ["uniform", EPSILONS],
    "steps": 200,
    "runs": 64,
    "seed": 4,
}
COUNTS = 'table("ads.csv", arm="ad", trials="views", successes="clicks", rates="observed")'


@pytest.fixture
def played(monkeypatch):
    """The policies that were really played, as they come."""
    policies = []

    def play(batch, *threads):
        policies.extend(str(piece.policy) for piece in batch.pieces)
        return batches.play(batch, *threads)

    monkeypatch.setattr(running, "play", play)
    monkeypatch.setattr(sweep.Sweep, "save", lambda *_: None)
    return policies


@pytest.fixture(scope="module")
def finished():
    return pa.sweep(STUDY)


def test_each_row_can_be_played_again_from_what_it_records(finished):
    assert len(finished.results()) == 14
    for row in pl.concat([finished.results(), finished.best()], how="diagonal").to_dicts():
        settings = {name: row[name] for name in ("steps", "runs", "seed")}
        alone = pa.simulate(row["problem"], row["policy"], **settings).summary()
        assert (alone["regret"][0], alone["mean_reward"][0]) == (row["regret"], row["mean_reward"])


def test_the_best_are_picked_on_one_seed_and_scored_on_another(finished):
    for best in finished.best().to_dicts():
        tried = finished.results().filter(problem=best["problem"], family=best["family"])
        winner = tried.sort("regret").row(0, named=True)
        assert (best["policy"], best["tuned_regret"]) == (winner["policy"], winner["regret"])
        assert best["seed"] != winner["seed"]
    regrets = finished.best()["regret"].to_list()
    first, second = finished.summary().to_dicts()
    assert (first["family"], first["wins"], first["mean_rank"]) == ("epsilon_greedy", 2, 1)
    expected = (regrets[0] / regrets[1] * regrets[2] / regrets[3]) ** 0.5
    assert second["regret_ratio"] == pytest.approx(expected)


def test_any_executor_gives_the_same(finished):
    with ThreadPoolExecutor(2) as executor:
        assert pa.sweep(STUDY, executor=executor).results().equals(finished.results())


def test_only_what_is_missing_or_damaged_is_played(finished, played, tmp_path):
    pa.sweep(STUDY, tmp_path)
    played.clear()
    assert pa.sweep(STUDY, tmp_path).best().equals(finished.best())
    assert played == []

    pa.sweep(STUDY | {"policies": [EPSILONS | {"epsilon": [0, 0.1, 1, 0.9]}]}, tmp_path)
    assert [policy.startswith("epsilon_greedy(epsilon=0.9") for policy in played] == [True] * 4

    for file in (tmp_path / "pieces").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert pa.sweep(STUDY, tmp_path).results().equals(finished.results())


@pytest.mark.parametrize(
    "change", [{"seed": 9}, {"runs": 65}, {"steps": 201}, {"delay": 3}, {"minimize": True}]
)
def test_a_changed_study_reuses_nothing(change, played, tmp_path):
    study = STUDY | {"problems": ["testbed"], "policies": ["uniform"]}
    pa.sweep(study, tmp_path)
    pa.sweep(study | change, tmp_path)
    assert len(played) == 4


def test_nor_is_a_changed_file_or_function_mistaken_for_the_old(played, tmp_path):
    (tmp_path / "study.toml").write_text(f"problems = ['{COUNTS}']\npolicies = ['uniform']\n")
    regrets = []
    for clicks in 10, 50:
        (tmp_path / "ads.csv").write_text(f"ad,views,clicks\nA,100,10\nB,100,{clicks}\n")
        regrets += pa.sweep(tmp_path / "study.toml", tmp_path).results()["regret"].to_list()
    assert regrets == [0, pytest.approx(40, rel=0.01)]

    def always(arm):
        return type("Always", (), {"__init__": skip, "update": skip, "choose": lambda _: arm})

    def skip(*_):
        pass

    study = {"problems": ["bernoulli([1, 0])"], "steps": 5, "runs": 2}
    sweeps = [pa.sweep(study | {"policies": [always(arm)]}, tmp_path) for arm in (0, 1)]
    assert [each.results()["regret"][0] for each in sweeps] == [0, 5]


def test_a_pair_that_does_not_suit_is_left_out_aloud():
    problems = ["testbed", "bernoulli([0.1, 0.9])"]
    finished = pa.sweep(STUDY | {"problems": problems, "policies": ["thompson", "uniform"]})
    assert finished.summary()["family", "problems"].rows() == [("uniform", 2), ("thompson", 1)]
    assert "thompson takes rewards from 0 to 1" in finished.notes[0]
    assert "ranked after the rest" in finished.html()


def test_a_grid_may_be_over_a_class_and_its_report_gives_the_steps():
    finished = pa.sweep(STUDY | {"policies": [{"spec": pa.EpsilonGreedy, "epsilon": [0, 1]}]})
    assert finished.results()["value"].to_list() == [0, 1, 0, 1]
    assert "steps: 200;" in str(finished)


def test_a_policy_that_stops_plays_its_answer_whatever_else_is_in_the_study():
    grid = {"spec": "sequential_halving", "budget": [10, 40]}
    study = STUDY | {"problems": ["bernoulli([1, 0])"], "policies": [grid]}
    alone, mixed = pa.sweep(study), pa.sweep(study | {"policies": [grid, "uniform"]})
    assert alone.results()["steps", "regret"].rows() == [(200, 5), (200, 20)]
    assert alone.results().equals(mixed.results().head(2))
    assert "plays its answer" in repr(alone)


def test_a_family_has_one_colour_in_every_chart():
    problems = ["testbed", "bernoulli([0.1, 0.9])"]
    finished = pa.sweep(STUDY | {"problems": problems, "policies": ["thompson", "uniform"]})
    charts = [stack["vconcat"][0] for stack in finished.plot().to_dict()["hconcat"]]
    first, second = (chart["layer"][0]["encoding"]["color"]["scale"] for chart in charts)
    assert (first["domain"], second["domain"]) == (["uniform"], ["thompson", "uniform"])
    assert first["range"] == second["range"][1:]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"run": 5}, "runs"),
        ({"policies": []}, "needs a list of policies"),
        ({"policies": ["thompson"]}, "from 0 to 1"),
        ({"policies": [{"c": [1]}]}, "needs a spec"),
        ({"policies": [{"spec": "ucb", "c": []}]}, "empty"),
        ({"policies": [{"spec": "ucb", "c": [1, 1.0]}]}, "twice"),
        ({"policies": [{"spec": "ucb(c=1)", "c": [2]}]}, "given c twice"),
        ({"policies": [{"spec": "ucb", "c": [1, -1]}]}, "not -1"),
        ({"policies": [{"spec": "ucb", "c": {"from": 1, "to": 2}}]}, "count"),
        ({"policies": [{"spec": "ucb", "c": range(10**4), "initial": range(10**4)}]}, "100,000"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(change, cause, tmp_path):
    with pytest.raises(pa.PolyarmError, match=cause):
        pa.sweep(STUDY | change, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_cluster_that_loses_a_worker_agrees_with_one_machine(tmp_path):
    (study := tmp_path / "study.toml").write_text(
        'problems = ["testbed"]\nruns = 256\n'
        'policies = [{ spec = "ucb", c = { from = 0.1, to = 4, count = 400, log = true } }]\n'
    )
    local = pa.sweep(study)
    command = [sys.executable, "-m", "polyarm", "sweep", study, "--out", tmp_path, "--json"]
    with dask_cluster() as (address, workers):
        with subprocess.Popen([*command, "--scheduler", address], stdout=subprocess.PIPE) as run:
            wait_until(lambda: [*tmp_path.glob("pieces/[!.]*")] or run.poll() is not None)
            workers[0].kill()
            assert len([*tmp_path.glob("pieces/[!.]*")]) < 8
            printed = run.communicate(timeout=300)[0]
        assert json.loads(printed) == local.summary().to_dicts()
    assert pl.read_parquet(tmp_path / "results.parquet").equals(local.results())
    assert "Parameter study" in (tmp_path / "report.html").read_text(encoding="utf-8")
