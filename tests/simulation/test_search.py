"""Runs that end when their policy has an answer."""

import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import polyarm as pa
from polyarm.simulation import simulate
from tests.sampling import assert_counts

PROBLEM = "bernoulli([0.7, 0.4, 0.2])"


@pytest.fixture(scope="module")
def result():
    return pa.simulate(PROBLEM, ["successive_elimination", "best_arm"], runs=400, seed=0)


class Rigged:
    """Arms that always pay the same, whatever they say that their means are."""

    reward_range = (0, 1)

    def __init__(self, means, pays, log):
        self.means, self.pays, self.log = lambda t: means, pays, log

    def reward(self, arm, t):
        self.log.append(arm)
        return self.pays[arm]


def rigged(means, pays, log=None):
    return pa.PythonProblem(lambda rng: Rigged(means, pays, [] if log is None else log))


def test_a_run_ends_where_an_agent_finishes():
    log, means = [], [0.2, 0.8, 0.5]
    totals = pa.simulate(rigged(means, means, log), "best_arm", runs=1, seed=3).totals()
    agent, chosen = pa.Agent(3, "best_arm", seed=3), []
    while not agent.finished:
        decision = agent.choose()
        agent.update(decision, means[decision.arm])
        chosen.append(decision.arm)
    assert log == chosen
    paid = np.take(means, log)
    assert totals.select("pulls", "finished", "wrong").row(0) == (len(log), True, False)
    assert totals.select("mean_reward", "regret", "optimal_share").row(0) == pytest.approx(
        (paid.mean(), (0.8 - paid).sum(), np.mean(paid == 0.8))
    )


@pytest.mark.parametrize(
    ("policy", "means", "wrong"),
    [
        ("best_arm", [0.5, 0.5, 0.1, 0.1], False),
        ("best_arm", [0.5, 0.1, 0.1, 0.51], True),
        ("best_arm(tolerance=0.02)", [0.5, 0.1, 0.1, 0.51], False),
        ("best_arms(2)", [0.6, 0.7, 0.1, 0.5], False),
        ("best_arms(2)", [0.9, 0.4, 0.1, 0.5], True),
        ("arms_above(0.6)", [0.61, 0.59, 0, 0], False),
        ("arms_above(0.6)", [0.59, 0.5, 0, 0], True),
        ("arms_above(0.6)", [0.9, 0.61, 0, 0], True),
        ("arms_above(0.6, tolerance=0.02)", [0.59, 0.61, 0, 0], False),
        ("outlier_arms(1)", [0.9, 0.5, 0.5, 0.1], False),
        ("outlier_arms(1)", [0.9, 0.9, 0.9, 0.1], True),
    ],
)
def test_answers_are_judged_by_the_true_means(policy, means, wrong):
    totals = pa.simulate(rigged(means, [1, 0.3, 0, 0]), policy, runs=1, seed=0).totals()
    assert totals.select("finished", "wrong").row(0) == (True, wrong)


@pytest.mark.parametrize("minimize", [False, True])
def test_the_error_rate_of_a_plain_test_is_the_known_one(minimize):
    options = {"runs": 5000, "seed": 0, "minimize": minimize}
    row = pa.simulate("gaussian([0, 0.5])", "sequential_halving(16)", **options).summary()
    wrong = round(5000 * row["error_rate"][0])
    assert_counts(wrong, 5000, stats.norm.cdf(-0.5 * math.sqrt(8 / 2)))
    interval = stats.binomtest(wrong, 5000).proportion_ci()
    assert row.select("error_rate_low", "error_rate_high").row(0) == pytest.approx(tuple(interval))


def test_the_tables_agree_with_the_runs(result):
    for row in result.summary().iter_rows(named=True):
        own = pl.col("policy") == row["policy"]
        pulls, curve = result.totals().filter(own)["pulls"].sort(), result.curves().filter(own)
        interval = stats.ttest_1samp(pulls, 0).confidence_interval()
        assert (row["pulls_low"], row["pulls_high"]) == pytest.approx(tuple(interval))
        assert (row["pulls_median"], row["pulls_90"]) == (pulls[199], pulls[359])
        assert result.pulls().filter(own)["pulls"].sum() == pytest.approx(pulls.mean())
        assert curve["finished"].to_list() == [(pulls <= step).mean() for step in curve["step"]]
        assert curve["finished"][-1] == 1
    assert result.summary().sort("pulls")["rank"].to_list() == [1, 2]


def test_runs_that_are_cut_off_are_said_to_be(result):
    limit = result.summary()["pulls_median"][1]
    short = pa.simulate(PROBLEM, "best_arm", steps=limit, runs=400, seed=0)
    needed = result.totals()["pulls"][400:]
    assert short.totals()["finished"].equals(needed <= limit)
    assert short.totals()["pulls"].equals(needed.clip(0, limit))
    assert f"over {limit}" in repr(short)
    assert "cut off" in repr(short)
    assert "No run finished" in repr(pa.simulate(PROBLEM, "best_arm", steps=5, runs=2))


def test_the_default_runs_follow_how_long_runs_turn_out_to_be(monkeypatch):
    monkeypatch.setattr(simulate, "WORK_BUDGET", 1e8)
    quick, slow = (
        pa.simulate(pa.Bernoulli(rates), "best_arm", seed=0) for rates in ([0.9, 0.1], [0.5, 0.48])
    )
    assert quick.runs == 2000
    assert 2 <= slow.runs < 50
    assert slow.summary()["finished"][0] == 1
    assert 1000 < pa.simulate(pa.Bernoulli([0.5] * 100), "best_arm", runs=1).steps < 100_000


def test_beside_a_policy_that_earns_the_answer_is_played_to_the_end():
    result = pa.simulate(PROBLEM, ["best_arm", "thompson"], steps=2000, runs=2, seed=0)
    assert result.curves().filter(step=2000)["optimal_share"][0] == 1
    assert "plays its answer" in repr(result)


def test_each_group_keeps_its_own_length():
    counts = {"test": [*"aabb"], "arm": [*"xyxy"], "n": [10, 10, 500, 500], "won": [5, 4, 450, 50]}
    options = {"arm": "arm", "trials": "n", "successes": "won", "rates": "observed"}
    table = pa.Table(pl.DataFrame(counts), group="test", **options)
    totals = pa.simulate(table, "best_arm", runs=3, seed=0).totals()
    assert totals["finished"].to_list() == [False] * 3 + [True] * 3
    assert totals["pulls"][:3].to_list() == [20] * 3


def test_the_report_and_every_chart(result, tmp_path):
    result.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{result.summary()['pulls_90'][0]:,}" in page
    assert page.count("<svg") == 3
    assert "Regret" not in page
    assert "How long it takes" in json.dumps(result.plot().to_dict())
    with pytest.raises(pa.InputError, match="no chart 'regret'"):
        result.plot("regret")


@pytest.mark.parametrize("option", ["minimize", "lai_robbins"])
def test_what_would_mislead_is_refused(option):
    with pytest.raises(pa.InputError, match=r"cannot minimize|these all stop"):
        pa.simulate(PROBLEM, "arms_above(0.5)", **{option: True})


def test_playing_on_is_as_beside_a_policy_that_never_stops():
    settings = {"steps": 300, "runs": 5, "seed": 0}
    alone = pa.simulate("bernoulli([0.1, 0.9])", "best_arm", play_on=True, **settings)
    beside = pa.simulate("bernoulli([0.1, 0.9])", ["best_arm", "uniform"], **settings)
    assert not alone.searches
    assert alone.totals().equals(beside.totals().head(5))
