"""Policies that do not learn, against the formulas written out and against known answers."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from typer.testing import CliRunner

import polyarm as pa
from polyarm.cli import app
from polyarm.inference.logs.cases import read_cases
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.opening import open_log
from polyarm.inference.offpolicy.bounds import Moments
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.reward_model import reward_model

ARMS, MEANS, CHANCES = np.array(["A", "B", "C"]), np.array([0.2, 0.5, 0.8]), [0.7, 0.2, 0.1]


def make_log(rows=4000, seed=0):
    rng = np.random.default_rng(seed)
    arm = rng.choice(3, rows, p=CHANCES)
    reward = (rng.random(rows) < MEANS[arm]) * 1.0
    return pl.DataFrame({"arm": ARMS[arm], "reward": reward, "probability": np.take(CHANCES, arm)})


def with_context(rows=3000, seed=0):
    """A pays x and B pays 1 − x, on top of what the plan pays. The log favours the worse arm."""
    rng = np.random.default_rng(seed)
    x, paid = rng.random(rows), rng.random(rows) < 0.5
    chance = np.where(x > 0.5, 0.2, 0.8)
    is_a = rng.random(rows) < chance
    return pl.DataFrame(
        {
            "arm": np.where(is_a, "A", "B"),
            "reward": np.where(is_a, x, 1 - x) + 3 * paid + rng.normal(0, 0.1, rows),
            "probability": np.where(is_a, chance, 1 - chance),
            "x": x,
            "plan": np.where(paid, "paid", "free"),
            "best": np.where(x > 0.5, "A", "B"),
        }
    )


def by_estimator(evaluation, **options):
    return {row["estimator"]: row for row in evaluation.summary(**options).to_dicts()}


@pytest.mark.parametrize("rows", [500, 70_000])
def test_weighted_estimates_are_the_formulas(rows):
    log = make_log(rows)
    weight, reward = 1 / 3 / log["probability"].to_numpy(), log["reward"].to_numpy()
    found = by_estimator(pa.evaluate(log, "uniform"))
    assert found["ips"]["value"] == pytest.approx((weight * reward).mean())
    assert found["snips"]["value"] == pytest.approx((weight * reward).sum() / weight.sum())
    assert found["ips"]["effective_size"] == pytest.approx(weight.sum() ** 2 / (weight**2).sum())
    means = log.group_by("arm").mean()["reward"].mean()
    assert found["direct"]["value"] == pytest.approx(means, abs=5 / rows)
    assert [row["low"] < 0.5 < row["high"] for row in found.values()] == [True] * 4


def test_a_long_logs_interval_is_the_ordinary_one():
    log = make_log(70_000)
    terms = (log["reward"] / log["probability"] / 3).to_numpy()
    row = by_estimator(pa.evaluate(log, "uniform"))["ips"]
    assert row["high"] - row["low"] == pytest.approx(2 * 1.96 * stats.sem(terms), rel=0.02)


@pytest.mark.parametrize(("clicks", "rows"), [(0, 500), (3, 1000), (40, 100), (499, 500)])
def test_bounds_on_clicks_are_clopper_and_pearsons(clicks, rows):
    exact = stats.binomtest(clicks, rows).proportion_ci()
    found = Moments.of(1.0 * (np.arange(rows) < clicks)).interval(0, 1)
    assert found == pytest.approx(exact, abs=0.02 * (exact.high - exact.low))


def test_intervals_cover_with_skewed_weights_where_the_ordinary_one_does_not():
    rng, held, ordinary = np.random.default_rng(0), [], []
    truth = 0.02 + 0.18 * np.log(10) / np.log(500)
    for _ in range(100):
        chance = np.exp(rng.uniform(np.log(0.001), np.log(0.5), 3000))
        is_b = rng.random(3000) < chance
        reward = rng.random(3000) < 0.02 + 0.18 * (chance < 0.01)
        log = {"arm": is_b * 1, "reward": reward, "probability": np.where(is_b, chance, 1 - chance)}
        summary = pa.evaluate(pl.DataFrame(log), "fixed(arm=1)").summary()
        held.append(((summary["low"] <= truth) & (summary["high"] >= truth)).fill_null(False))
        terms = is_b * reward / chance
        ordinary.append(abs(terms.mean() - truth) < 1.96 * stats.sem(terms))
    assert np.mean(held, axis=0).min() >= 0.92
    assert np.mean(ordinary) < 0.7


def test_a_spec_an_agent_and_columns_of_one_policy_agree(tmp_path):
    log = make_log().with_columns(
        pick=pl.lit("B"), own=pl.col("arm") == "B", p_A=0.0, p_B=1.0, p_C=0.0
    )
    agent = pa.Agent(["C", "B", "A"], "greedy")
    agent.observe("B", 1.0)
    agent.save(path := tmp_path / "b.polyarm")
    before = agent.to_bytes()
    policies = ["fixed(arm='B')", agent, path, str(path)]
    summary = pa.evaluate(log, policies, choices="pick", chances=["p_{arm}", "own"]).summary()
    assert len(summary) == 6 * 4 + 2
    spread = pl.col("value", "low", "high").max() - pl.col("value", "low", "high").min()
    assert summary.group_by("estimator").agg(spread).drop("estimator").to_numpy().max() < 1e-9
    assert agent.to_bytes() == before


def test_a_context_narrows_the_doubly_robust_interval():
    log = with_context()
    blind, told = (
        by_estimator(pa.evaluate(log, choices="best", context=context))
        for context in (None, ["x", "PL*"])
    )
    truth = 0.75 + 3 * (log["plan"] == "paid").mean()
    assert told["dr"]["value"] == pytest.approx(truth, abs=0.015)
    assert told["direct"]["value"] == pytest.approx(truth, abs=0.015)
    assert abs(blind["direct"]["value"] - truth) > 0.2
    widths = [each["dr"]["high"] - each["dr"]["low"] for each in (told, blind)]
    assert widths[0] < 0.6 * widths[1]


@pytest.mark.parametrize("context", [(), ("x", "plan")])
def test_the_reward_model_never_sees_the_row_it_predicts(context):
    opened = open_log(with_context(200), Layout(context=context), described=True)
    cases = read_cases(opened, described=True, arms=None, blank=None)

    def predictions(reward):
        changed = replace(cases, log=replace(cases.log, reward=reward))
        table, line = reward_model(Contexts(changed))(slice(0, 200))
        return table[line]

    before = predictions(cases.log.reward)
    for row in 0, 150:
        after = predictions(cases.log.reward + 1000 * (np.arange(200) == row))
        assert after[row] == pytest.approx(before[row], abs=1e-9)
        assert np.abs(after - before).max() > 1


def test_an_agents_chances_are_those_it_reports_for_each_context():
    log = with_context(300).with_columns(plan=pl.col("plan").replace({"paid": "yes", "free": "no"}))
    contexts = log.select("plan", "x").to_dicts()
    agent = pa.Agent(["B", "A"], "lin_epsilon_greedy(epsilon=0.3)")
    rewards = [
        (c["plan"] == "yes") == (a == "A") for c, a in zip(contexts, log["arm"], strict=True)
    ]
    agent.observe_many(log["arm"], rewards, contexts)
    own = [agent.probabilities(c)[arm] for c, arm in zip(contexts, log["arm"], strict=True)]
    summary = pa.evaluate(log.with_columns(own=pl.Series(own)), agent, chances="own").summary()
    assert summary["value"][0] == pytest.approx(summary["value"][4])
    with pytest.raises(pa.TableError, match=r"chooses by the context.*'x'"):
        pa.evaluate(log.drop("x"), agent)


@pytest.mark.parametrize("arms", [None, ["A", "B"]])
def test_a_log_that_always_plays_a_cannot_tell_of_b(arms):
    log = pl.DataFrame({"arm": "A", "reward": [0, 1] * 500, "probability": 1.0, "pick": "B"})
    found = pa.evaluate(log, "fixed(arm='B')", choices="pick", arms=arms)
    assert found.summary().select("value", "low", "high").count().row(0) == (0, 0, 0)
    assert found.summary()["overlap"].max() == 0
    assert "cannot tell" in found.verdict
    assert sum("cannot tell" in note for note in found.notes) == 2
    assert pa.evaluate(log, "fixed(arm='A')", arms=arms).summary()["value"][0] == 0.5


def test_a_log_with_no_randomness_cannot_tell_of_an_even_split():
    log = make_log().with_columns(probability=1.0)
    found = pa.evaluate(log, ["uniform", "thompson"])
    assert found.summary()["value"].count() == 0
    assert found.summary()["overlap"][0] == pytest.approx(1 / 3)
    assert found.summary(raw=True)["value"][0] == pytest.approx(log["reward"].mean() / 3)


def test_a_few_rows_of_a_long_log_cannot_tell():
    log = {
        "arm": ["A"] * 2997 + ["B"] * 3,
        "reward": 1,
        "probability": [0.999] * 2997 + [0.001] * 3,
    }
    found = pa.evaluate(pl.DataFrame(log), "fixed(arm='B')")
    assert found.summary()["value"].count() == 0
    assert "3 rows, out of 3,000" in found.notes[0]


def test_a_small_gap_widens_the_interval_by_any_reward_there():
    log = make_log(20_000).with_columns(pick=pl.lit("A"))
    stray = log.with_columns(
        pick=pl.when(pl.int_range(pl.len()) < 600).then(pl.lit("Z")).otherwise("pick")
    )
    whole, gapped = (by_estimator(pa.evaluate(each, choices="pick")) for each in (log, stray))
    for estimator in "ips", "snips", "dr":
        assert gapped[estimator]["high"] >= whole[estimator]["value"] + 0.03 * 0.8


def test_arms_missed_by_luck_are_no_gap():
    rng = np.random.default_rng(0)
    log = pl.DataFrame({"arm": rng.integers(0, 1000, 1500), "reward": rng.random(1500) < 0.3})
    row = by_estimator(pa.evaluate(log, "uniform", uniform=True, arms=1000))["ips"]
    assert (row["value"], row["overlap"]) == pytest.approx((log["reward"].mean(), 1))


def test_probabilities_that_cannot_be_true_get_no_interval():
    found = pa.evaluate(make_log().with_columns(pl.col("probability") / 2), "uniform")
    assert found.summary()["low"].count() == 0
    assert "not those that made these rows" in found.notes[0]


@pytest.mark.parametrize("wrong", [0, -0.1, 1.5, None, float("nan")])
def test_a_wrong_probability_is_refused_by_row(wrong):
    log = make_log(20)
    log[6, "probability"] = wrong
    with pytest.raises(pa.TableError, match="row 7, column 'probability'"):
        pa.evaluate(log)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"arm": "arm", "reward": "reward"}, "probability=.*uniform=True"),
        ({"arm": "arm", "uniform": True}, "not uniformly random: 'A'"),
        ({"probability": "probability", "uniform": True}, "not both"),
        ({"arms": ["A", "B"]}, "an arm 'C' that arms="),
        ({"policies": "lin_ucb"}, "context="),
        ({"policies": []}, "at least one"),
        ({"policies": "missing.polyarm"}, "Cannot open"),
        ({"context": "reward"}, "cannot be context"),
        ({"chances": "two"}, "row 1, column 'two'"),
        ({"chances": "p_{arm}"}, "add up to 1.5"),
        ({"among": "arm2"}, "not a list of arms"),
        ({"among": "offer"}, "was not on offer"),
    ],
)
def test_refusals(options, message):
    halves = dict.fromkeys(["p_A", "p_B", "p_C"], 0.5)
    log = make_log(300).with_columns(**halves, two=2, arm2="arm", offer=pl.lit('["A", "B"]'))
    with pytest.raises(pa.PolyarmError, match=message):
        pa.evaluate(log, **options)


def test_the_best_of_many_equal_arms_is_seldom_said_to_beat_the_log():
    rng, verdicts = np.random.default_rng(0), []
    for _ in range(10):
        log = pl.DataFrame({"arm": rng.integers(40, size=8000), "reward": rng.normal(size=8000)})
        picks = {str(arm): pl.lit(arm) for arm in range(40)}
        verdicts.append(pa.evaluate(log.with_columns(**picks), choices=picks, uniform=True).verdict)
    assert sum("better than" in verdict for verdict in verdicts) <= 1
    assert sum("through luck" in verdict for verdict in verdicts) >= 2


def test_intervals_allow_for_heavy_rows_that_have_not_turned_up():
    """Half the rows give A a chance of 5%, so in half the logs none of those plays it."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        chance = rng.choice([0.85, 0.05], 25)
        played = rng.random(25) < chance
        log = {
            "arm": np.where(played, "A", "B"),
            "probability": np.where(played, chance, 1 - chance),
            "reward": rng.random(25) < np.where(played, 0.6, 0.3),
        }
        found = pa.evaluate(pl.DataFrame(log), 'fixed("A")').summary().filter(estimator="ips")
        covered += [low <= 0.6 <= high for low, high in found["low", "high"].drop_nulls().rows()]
    assert len(covered) > 50
    assert np.mean(covered) >= 0.95


def test_one_row_is_only_a_hint():
    found = pa.evaluate(pl.DataFrame({"arm": ["A"], "reward": [1], "probability": [1]}))
    assert found.summary()["low"].max() < 0.1
    assert any("only a hint" in note for note in found.notes)


def test_the_open_bandit_datasets_known_answers(data):
    found = by_estimator(pa.evaluate(data / "open-bandit/men_bts.csv", "uniform"))
    assert found["ips"]["value"] == pytest.approx(0.00300863, abs=5e-9)
    assert found["snips"]["value"] == pytest.approx(0.00318942, abs=5e-9)
    assert found["ips"]["effective_size"] == pytest.approx(655.7, abs=0.05)
    assert all(row["low"] < 0.0046 < row["high"] for row in found.values())
    on_its_own = pa.evaluate(data / "open-bandit/men_random.csv", "uniform")
    assert on_its_own.summary()["value"][0] == pytest.approx(0.0046)


def test_the_reward_model_knows_the_position():
    log = make_log().with_columns(slot=pl.int_range(pl.len()) % 3)
    log = log.with_columns(pl.col("reward") + 10 * pl.col("slot"))
    rows = [
        by_estimator(pa.evaluate(log, "fixed(arm='C')", position=p))["dr"] for p in ("slot", None)
    ]
    assert rows[0]["value"] == pytest.approx(10.8, abs=0.06)
    assert rows[0]["high"] - rows[0]["low"] < 0.5 * (rows[1]["high"] - rows[1]["low"])


def test_too_many_positions_and_arms_are_refused():
    log = pl.DataFrame({"arm": range(6000), "reward": 1}).with_columns(slot=pl.col("arm") % 1000)
    with pytest.raises(pa.LimitError, match="6,000,000 positions × arms"):
        pa.evaluate(log, "uniform", position="slot", uniform=True)


def test_an_even_split_is_among_the_arms_on_offer():
    rows = [("A", '["A", "B"]'), ("B", '["A", "B"]'), ("A", None), ("B", None), ("C", None)] * 200
    log = pl.DataFrame(rows, ["arm", "among"], orient="row").with_columns(
        reward=pl.col("arm") == "C"
    )
    for given in log, log.with_columns(pl.col("among").str.json_decode(pl.List(pl.String))):
        found = pa.evaluate(given, "uniform", among="among", uniform=True).summary()
        assert found.select("value", "effective_size").row(0) == pytest.approx((0.2, 1000))
        with pytest.raises(pa.TableError, match="'C' has 200 rows where about 67 are due"):
            pa.evaluate(
                given.filter(pl.col("among").is_not_null() | pl.col("reward")),
                among="among",
                uniform=True,
            )


def test_the_command_prints_json_and_writes_a_page_in_which_names_stay_text(tmp_path):
    log = make_log().with_columns(pl.col("arm").replace("C", "<script>C"))
    log.write_csv(path := tmp_path / "log.csv")
    arguments = ["evaluate", str(path), "--json", "--out", str(page := tmp_path / "r.html")]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    found = pa.evaluate(log)
    assert json.loads(printed) == found.summary().to_dicts()
    assert "<script>" not in page.read_text() + found._repr_html_()
    assert "&lt;script&gt;C" in page.read_text()
    assert "script>C" in found.verdict.partition("looks best")[0]
    assert "better than" in found.verdict
    assert pa.evaluate(log, minimize=True).verdict.startswith('fixed(arm="A") looks best')
