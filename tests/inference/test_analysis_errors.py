"""How often an analysis is wrong: a short form of benchmarks/coverage.py, and awkward logs."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from benchmarks import looks
from benchmarks.coverage import CASES, DRIFTS, POLICIES, ROWS, median_width
from benchmarks.logs import Rewards, learning_at_once, learning_in_batches
from polyarm.inference.analyze import Analysis
from polyarm.inference.logs.log import Log


def verdicts(log, **options):
    return Analysis(log, **options).summary()["verdict"].to_list()


def played(chances, rates, seed=0):
    """A log of clicks from [row, arm] chances, and rates that broadcast to them."""
    rng, rows = np.random.default_rng(seed), np.arange(len(chances))
    arms = (chances.cumsum(axis=1) > rng.random((len(rows), 1))).argmax(axis=1)
    clicks = rng.random(len(rows)) < np.broadcast_to(rates, chances.shape)[rows, arms]
    return Log("log", [*"ABC"[: chances.shape[1]]], arms, clicks * 1.0, chances[rows, arms])


def halves(first, second, rows=20_000):
    return np.repeat([first, second], rows // 2, axis=0)


@pytest.mark.parametrize("make_logs", [learning_at_once, learning_in_batches])
@pytest.mark.parametrize("rewards", [Rewards([0.05, 0.2]), Rewards([0.05, 0.05, 0.4], sigma=1)])
def test_all_looks_at_once_are_what_each_look_gives(make_logs, rewards):
    log = next(make_logs("epsilon_greedy(epsilon=0.5)", rewards, 3000, 1))
    summaries = {rows: Analysis(looks.head(log, rows)).summary() for rows in range(100, 3001, 100)}
    one_by_one = [summary.select("low", "high").to_numpy().T for summary in summaries.values()]
    at_once = looks.bounds(log).swapaxes(0, 1)
    np.testing.assert_allclose(np.where(np.isinf(at_once), np.nan, at_once), one_by_one, atol=1e-9)
    decided = {rows for rows, summary in summaries.items() if "worse" in summary["verdict"]}
    assert set() < decided <= set(looks.parted(log))


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("case", ["Clicks, 1% each", "3% buyers, σ = 1", "3% buyers, σ = 2"])
def test_peeking_at_a_bandits_log_seldom_misleads(policy, case):
    rewards = CASES[case]
    policy = "gaussian_thompson" if policy == "thompson" and rewards.sigma else policy
    logs = [*learning_at_once(policy, rewards, 5000, 64)]
    assert np.mean([looks.ever_decides(log) for log in logs]) <= 0.05
    if rewards.sigma != 2:
        assert np.mean([looks.ever_misses(log, rewards.means) for log in logs]) <= 0.05


@pytest.mark.parametrize("rewards", [Rewards([0.01] * 4), Rewards([0.03] * 2, sigma=1)])
@pytest.mark.parametrize("rows", [10_000, 200_000])
def test_intervals_are_under_twice_the_ordinary_width(rewards, rows):
    assert 1.5 < median_width(rewards, rows, 400_000 // rows) < 2


@pytest.mark.parametrize("policy", POLICIES)
def test_a_common_drift_makes_no_winner(policy):
    logs = [*learning_in_batches(policy, Rewards([0.3] * 3), ROWS, 6, DRIFTS["Jumps tenfold"])]
    assert not any(map(looks.ever_decides, logs))
    bare = [*map(looks.without_probabilities, logs)]
    assert not any(map(looks.ever_decides, bare))
    # With their order lost too, the same rows do mislead.
    order = np.random.default_rng(0).permutation(ROWS)
    shuffled = (replace(log, arm=log.arm[order], reward=log.reward[order]) for log in bare)
    assert any("worse" in verdicts(log) for log in shuffled)


@pytest.mark.parametrize("known", ["probability", "time", "order"])
def test_a_true_winner_is_found_though_its_traffic_came_in_bad_times(known):
    log = played(halves([0.9, 0.1], [0.1, 0.9]), halves([0.4, 0.5], [0.05, 0.15]))
    if known != "probability":
        log = replace(log, probability=None, time=pl.arange(len(log), eager=True))
    log = replace(log, time=None) if known == "order" else log
    assert verdicts(log) == ["worse", "best"]
    assert any("different times" in note for note in Analysis(log).notes) == (
        known != "probability"
    )


def test_probabilities_undo_a_split_that_follows_the_visitor():
    keen = np.random.default_rng(1).random((40_000, 1)) < 0.5
    log = played(np.where(keen, [0.9, 0.1], [0.2, 0.8]), np.where(keen, 0.5, 0.1))
    assert verdicts(looks.without_probabilities(log)) == ["best", "worse"]
    assert verdicts(log) == ["undecided"] * 2
    assert not looks.ever_misses(looks.head(log, 10_000), np.full(2, 0.3)).any()


@pytest.mark.parametrize(("lead", "expected"), [(0, "undecided"), (0.1, "best")])
def test_an_arm_that_joins_late_is_compared_on_the_time_it_had(lead, expected):
    chances = halves([0.5, 0.5, 0], [1 / 3] * 3, rows=30_000)
    log = played(chances, halves([0.1] * 3, [0.3, 0.3, 0.3 + lead], rows=30_000))
    assert verdicts(log)[2] == expected
    assert not any("probabilities imply" in note for note in Analysis(log).notes)


def test_arms_that_never_ran_together_are_not_compared():
    log = played(halves([1.0, 0], [0, 1.0]), halves([0.1, 0.1], [0.3, 0.3]))
    for known in log, replace(log, time=pl.arange(len(log), eager=True), probability=None):
        assert verdicts(known) == ["undecided"] * 2
        assert "change over time" in Analysis(known).notes[-1]


def test_traffic_that_belies_the_probabilities_withholds_the_verdict():
    log = played(np.tile([0.47, 0.53], (50_000, 1)), [0.1, 0.2])
    assert verdicts(log) == ["worse", "best"]
    analysis = Analysis(replace(log, probability=np.full(len(log), 0.5)), control="A")
    assert analysis.summary()["verdict"].to_list() == ["undecided"] * 2
    assert analysis.summary()["lift_low"].null_count() == 2
    assert "traffic does not match" in analysis.verdict
    assert analysis.notes[0].startswith(("A has far fewer rows", "B has far more rows"))


def test_sound_traffic_is_not_flagged():
    logs = [*learning_in_batches("thompson", Rewards([0.1, 0.2, 0.3]), 5000, 20)]
    thirds = played(np.full((300_000, 3), 1 / 3), 0.1)
    for log in [*logs, replace(thirds, probability=thirds.probability.round(3))]:
        assert "traffic" not in Analysis(log).verdict


def test_a_heavy_tail_withholds_the_verdict_until_it_is_capped():
    rng, rewards = np.random.default_rng(0), Rewards([0.03, 0.09], sigma=2.5)
    arms = rng.integers(2, size=40_000)
    log = Log("shop", rewards.names, arms, rewards.draw(rng, arms))
    assert verdicts(log) == ["undecided"] * 2
    assert "--cap" in Analysis(log).notes[0]
    capped = Analysis(log, cap=20).summary()
    assert capped["verdict"].to_list() == ["worse", "best"]
    assert capped["mean"][1] == pytest.approx(log.reward[arms == 1].clip(0, 20).mean())


def test_a_starved_arm_is_named():
    log = played(halves([0.98, 0.02], [0.999, 0.001]), 0.1)
    assert Analysis(log).notes[0].startswith("Almost no traffic now goes to")
