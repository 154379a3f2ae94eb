"""What the contextual problems show and pay, seen through their Gymnasium environments."""

import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import polyarm as pa
from polyarm.errors import SpecError, TableError
from polyarm.problems.gym_problem import as_environment
from polyarm.simulation.defaults import default_policies

pytest.importorskip("gymnasium")

PETS = pl.DataFrame(
    {
        "row": range(6),
        "home": ["flat", "farm", "flat", None, "farm", "farm"],
        "pet": ["cat", "dog", "cat", "cat", "dog", "hen"],
    }
)
PAYOFFS = {
    "cat": {"pat": 2, "pass": 0},
    "dog": {"pat": "choice([5, -35])", "pass": 0},
    "hen": {"pat": 1, "pass": 0.5},
}


def watch(problem, steps, arm=0, seed=0):
    """By step: the observation, every arm's mean, and what one arm paid."""
    env = as_environment(problem, steps)
    (seen, info), rows = env.reset(seed=seed), []
    for _ in range(steps):
        after, reward, _, _, next_info = env.step(arm)
        rows.append((seen, info["means"], reward))
        seen, info = after, next_info
    return [np.array(column) for column in zip(*rows, strict=True)]


def linear_fit(contexts, scores):
    """The offsets and weights of scores that are exactly linear."""
    terms = np.column_stack([np.ones(len(contexts)), contexts])
    weights = np.linalg.lstsq(terms, scores)[0]
    assert terms @ weights == pytest.approx(scores, abs=1e-8)
    return weights[0], weights[1:]


def test_linear_pays_a_linear_mean_with_the_stated_signal_spread_and_noise():
    contexts, means, rewards = watch("linear(300, 5, sd=0.5, signal=2, spread=3)", 1500)
    offsets, weights = linear_fit(contexts, means)
    assert np.cov(contexts.T) == pytest.approx(np.eye(5), abs=0.12)
    assert (weights**2).sum(0).mean() == pytest.approx(4, rel=0.12)
    assert offsets.std() == pytest.approx(3, rel=0.12)
    assert (rewards - means[:, 0]).std() == pytest.approx(0.5, rel=0.06)


def test_logistic_has_linear_log_odds_about_its_rate():
    contexts, means, rewards = watch("logistic(3, 4, rate=0.3)", 1500)
    offsets, _ = linear_fit(contexts, np.log(means / (1 - means)))
    assert offsets == pytest.approx(np.log(0.3 / 0.7))
    assert set(rewards) == {0, 1}
    assert rewards.mean() == pytest.approx(means[:, 0].mean(), abs=0.035)


def test_the_wheel_pays_each_arm_in_its_own_quarter_of_the_rim():
    contexts, means, _ = watch("wheel(delta=0.7)", 1500)
    (east, north), rim = contexts.T > 0, np.hypot(*contexts.T) > 0.7
    quarters = np.column_stack([north & east, north & ~east, ~north & east, ~north & ~east])
    assert (means[:, 1:] == np.where(quarters & rim[:, None], 50, 1)).all()
    assert (means[:, 0] == 1.2).all()
    assert rim.mean() == pytest.approx(1 - 0.7**2, abs=0.04)


def test_the_recommender_has_its_rank_and_turns_its_catalogue_over():
    seen, means, _ = watch("recommender(12, 3, 5, 2, turnover=10, spread=0)", 130)
    offers = [np.flatnonzero(each["offered"]).tolist() for each in seen]
    assert offers[9:11] == [[0, 1, 2], [1, 2, 3]]
    assert offers[119:121] == [[0, 1, 11], [0, 1, 2]]
    _, weights = linear_fit([each["context"] for each in seen], np.log(means / (1 - means)))
    assert np.linalg.matrix_rank(weights, tol=1e-6) == 2
    linear_fit(seen[0]["features"], weights.T)


def test_each_pass_visits_every_labelled_row_in_a_new_order():
    contexts, means, rewards = watch(pa.Table(PETS, label="pet"), 60)
    rows = contexts[:, 0].astype(int)
    assert (np.sort(rows.reshape(10, 6)) == range(6)).all()
    assert len({tuple(order) for order in rows.reshape(10, 6)}) > 7
    labels = PETS["pet"].to_numpy()[rows]
    assert (means == (labels[:, None] == ["cat", "dog", "hen"])).all()
    assert (rewards == (labels == "cat")).all()


def test_payoffs_are_paid_by_label_and_arm():
    contexts, means, rewards = watch(pa.Table(PETS, label="pet", payoffs=PAYOFFS), 120)
    labels = PETS["pet"].to_numpy()[contexts[:, 0].astype(int)]
    assert set(rewards[labels == "dog"]) == {5, -35}
    assert set(rewards[labels == "cat"]) == {2}
    assert (means[labels == "dog"] == [-15, 0]).all()


def test_payoffs_in_a_file_are_those_in_a_mapping(tmp_path):
    path = tmp_path / "payoffs.csv"
    path.write_text('pet,pat,pass\nhen,1,0.5\ncat,2,0\ndog,"choice([5, -35])",0\n')
    ours, theirs = (watch(pa.Table(PETS, label="pet", payoffs=p), 30) for p in (path, PAYOFFS))
    assert all((a == b).all() for a, b in zip(ours, theirs, strict=True))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"payoffs": {"cat": {"pat": 1}}}, TableError, "no row for the label 'dog'"),
        ({"payoffs": {**PAYOFFS, "hen": {"pat": 1}}}, TableError, "'pass' for the label 'hen'"),
        ({"payoffs": {"cat": 1}}, SpecError, "payoffs must be"),
        ({"group": "home"}, SpecError, "does not go with label"),
    ],
)
def test_a_bad_labelled_problem_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        pa.Table(PETS, label="pet", **options).scenario()


def test_regret_is_against_the_best_arm_in_each_context():
    summary = pa.simulate(pa.Table(PETS, label="pet"), 'fixed("dog")', runs=3, seed=0).summary()
    assert summary["regret"][0] == pytest.approx(4)
    assert summary["optimal_share"][0] == pytest.approx(2 / 6)


def test_the_command_takes_labels_and_payoffs(tmp_path):
    from polyarm.cli import app

    PETS.write_csv(table := tmp_path / "pets.csv")
    (payoffs := tmp_path / "pay.csv").write_text("pet,pat,pass\ncat,6,0\ndog,3,0\nhen,-6,0\n")
    options = ["--label", "pet", "--ignore", "row", "--payoffs", str(payoffs), "--runs", "2"]
    done = CliRunner().invoke(app, ["compare", str(table), *options, "-p", "fixed(0)", "--json"])
    assert json.loads(done.stdout)[0]["mean_reward"] == pytest.approx(3)


def test_with_features_the_default_policies_mostly_use_them():
    policies = [*map(pa.Policy.of, default_policies(pa.Logistic(3).scenario()))]
    assert [policy.name for policy in policies if policy.needs_context] == [
        "lin_ucb",
        "lin_thompson",
    ]
    assert pa.Policy.of("auto") in policies
