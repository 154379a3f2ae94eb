"""Logs in Vowpal Wabbit's formats, and those that an agent records."""

import json
import re

import numpy as np
import polars as pl
import pytest

import polyarm as pa
from polyarm.inference.logs import opening, sparse, vowpal
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.opening import open_log

VOWPAL = [
    *("cb_test_medium.ldf", "cb_test_nonewline.ldf", "cb_test_with_empty_shared_feature.ldf"),
    *("dsjson_cb.json", "explore_eval_egreedy.dat", "rcv1_raw_cb_small.vw"),
]
EVENT = {"_label_cost": -1, "_label_probability": 0.5, "_label_Action": 2, "a": [2, 1]}


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "log").write_text(text)
        return tmp_path / "log"

    return write


def test_a_line_a_decision(written):
    text = "1:2:0.5 | a b:3 |u:2 c plan=free\n\n1 2:-1:0.25 'tag | a a\n| unlabelled\n"
    table = open_log(written(text), Layout(), described=True).table
    assert table.cells.to_dict(as_series=False) == {
        **{"arm": ["1", "2"], "reward": [-2, 1], "probability": [0.5, 0.25]},
        **{"among": [None, ["1", "2"]], "a": [1, 2], "b": [3, 0], "u.c": [2, 0]},
        "u.plan": ["free", None],
    }
    assert "1 decision (line 4)" in table.notes[1]


def test_a_line_an_action(written):
    text = "shared |s reward:4\nx| p:1\n0:1:0.5 y| p:2\n\n0:0:0.2 | p:3\n | q\n | p:5"
    table, layout, _, features, *_ = open_log(written(text), Layout(), described=True)
    assert table.cells.select("arm", "reward", "among", *layout.context).rows() == [
        ("y", -1, ["x", "y"], 4),
        ("0", 0, ["0", "1", "2"], 0),
    ]
    assert features.to_dict(as_series=False) == {"p": [1, 2, 3, 0, 5], "q": [0, 0, 0, 1, 0]}


def test_dsjson(written):
    context = {"user": [{"age": 3, "_hidden": 1}], "_multi": [{"v": [1, 2]}, {"v": [3, 4]}]}
    lines = [EVENT | {"c": context}, EVENT | {"_skipLearn": True}, {"RewardValue": 1}]
    opened = open_log(written("\n".join(map(json.dumps, lines))), Layout(), described=True)
    assert opened.table.cells.select("arm", "reward", "user.age").rows() == [("2", 1, 3)]
    assert opened.features.rows() == [(1, 2), (3, 4)]
    assert len(opened.table.notes) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1:0:0.5 | a\n2:1:1.5 | a\n", "row 2, column 'probability'"),
        ("1:0:0.5 | a\n2:nan:0.5 | a\n", "line 2: 'nan' is not a number"),
        ("1:0:0.5 | a\n2:1 | a\n", "line 2: '2:1' is not action:cost:probability"),
        ("1:0:0.5 | a\n1:0:0.5 2:0:0.5 | a\n", "line 2: more than one action"),
        ("1:0:0.5 | a\nrubbish\n", "line 2: 'rubbish' has no bar"),
        ("shared | s\n0:0:0.5 | a\n0:0:0.5 | b\n", "line 3: a second decision"),
        (json.dumps(EVENT | {"c": {"_multi": [1, 2]}}), "line 1: .* at `..c._multi.0.`"),
        (json.dumps(EVENT) + '\n{"a": [', "line 2: not a decision"),
        (json.dumps(EVENT | {"_label_Action": 3}), "not one of its 2"),
        (json.dumps(EVENT | {"pdrop": 0.5}), "pdrop"),
        (json.dumps({"_outcomes": []}), "several slots"),
    ],
)
def test_faults_are_refused_by_line(written, text, message):
    with pytest.raises(pa.TableError, match=message):
        pa.evaluate(written(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1:0:0.5 | a\n2:0:0.5 | a:1x\n", "line 2: '1x' is not a number"),
        ("1:0:0.5 | a\n2:0:0.5 |u:inf a\n", "line 2: 'inf' is not a number"),
        ("1:0:0.5 |" + "n" * 201 + " a\n", "line 1: .* namespace of over 200"),
        (json.dumps(EVENT | {"c": {"n" * 201: [1]}}), "line 1: .* namespace has over 200"),
        ("1:0:0.5 | a\n2:0:0.5 |" + " a" * 500, "line 2: is over 1,000 characters"),
    ],
    ids=range(5),
)
def test_features_are_refused_by_line(written, monkeypatch, text, message):
    monkeypatch.setattr(opening, "LONGEST_LINE", 1000)
    with pytest.raises(pa.InputError, match=message):
        open_log(written(text), Layout(), described=True)


def test_features_keep_their_rows_from_batch_to_batch(written, monkeypatch):
    monkeypatch.setattr(opening, "_BATCH", 2)
    monkeypatch.setattr(vowpal, "_BATCH", 2)
    monkeypatch.setattr(sparse, "MOST_FEATURES", 3)
    path = written("".join(f"1:0:0.5 | n:{at} c=v{at} c=all only{at}\n" for at in range(5)))
    table = open_log(path, Layout(), described=True, features=["only3", "never"]).table
    assert table.cells.select("n", "c", "c=all", "only3", "never").rows() == [
        (at, f"v{at}", 1, at == 3, 0) for at in range(5)
    ]
    assert "3 commonest of the 8" in table.notes[-1]


@pytest.mark.parametrize("kind", ["cb_adf", "dsjson"])
def test_actions_that_recur_count_each_time(written, monkeypatch, kind):
    monkeypatch.setattr(opening, "_BATCH", 2)
    monkeypatch.setattr(sparse, "MOST_FEATURES", 1)
    texts = [
        json.dumps(EVENT | {"c": {"_multi": [{name: value}, {"same": 7}]}})
        if kind == "dsjson"
        else f"0:0:0.5 | {name}:{value}\n| same:7\n"
        for name, value in [("a", 1), ("a", 2), ("b", 3)]
    ]
    features = open_log(written("\n".join(texts)), Layout(), described=True).features
    assert features.to_dict(as_series=False) == {"same": [0, 7] * 3}


def test_analyze_reads_costs_as_negative_rewards(written):
    summary = pa.analyze(written("1:1:0.5 | a\n2:0:0.5 | a\n1:0:0.5 | a\n")).summary()
    assert summary.select("arm", "count", "mean").rows() == [("1", 2, -0.5), ("2", 1, 0)]


@pytest.mark.parametrize("command", [pa.analyze, pa.train])
def test_continuous_actions_are_not_taken_for_arms(written, command):
    with pytest.raises(pa.InputError, match=r"continuous|point"):
        command(written("ca 1.5:0:0.01 | a\nca 2.5:1:0.01 | a\n"))


def test_a_table_parted_by_bars_is_a_table(written):
    path = written("at|arm|reward|probability\n" + "12:30:45|A|1|0.5\n12:30:46|B|0|0.5\n" * 9)
    assert pa.evaluate(path, "uniform").summary()["value"][0] == 0.5


def test_a_policy_learns_from_actions_features_that_change_with_each_row(written):
    rng, blocks = np.random.default_rng(0), []
    for _ in range(1500):
        sizes = rng.random(rng.integers(2, 4))
        lines = [f"| size:{size}" for size in sizes]
        chosen = rng.integers(len(sizes))
        lines[chosen] = f"0:{-sizes[chosen]}:{1 / len(sizes)} {lines[chosen]}"
        blocks.append("\n".join(lines))
    path, best = written("\n\n".join(blocks)), (2 / 3 + 3 / 4) / 2
    agent = pa.train(path, "lin_epsilon_greedy(epsilon=0)")
    summary = pa.evaluate(path, ["uniform", agent, agent.policy]).summary()
    values = summary.filter(pl.col("estimator").is_in(["dr", "replay"]))["value"].to_list()
    assert values == pytest.approx([0.5, best, best], abs=0.025)
    agent.set_features({"0": {"size": 0.1}, "1": {"size": 0.9}, "2": {"size": 0.5}})
    assert agent.choose().arm == "1"


def examples(path):
    """Each labelled decision's probability, reward and chance under an even split."""
    text = path.read_text()
    if path.suffix == ".json":
        events = [*map(json.loads, text.splitlines())]
        return [(e["_label_probability"], -e["_label_cost"], 1 / len(e["a"])) for e in events]
    found = []
    for block in text.split("\n" if path.suffix == ".vw" else "\n\n"):
        if label := re.search(r"^\d+:(\S+):(\S+) ", block, re.MULTILINE):
            arms = sum("|" in line and "shared" not in line[:6] for line in block.splitlines())
            found.append((float(label[2]), -float(label[1]), 1 / max(arms, 2)))
    return found


@pytest.mark.parametrize("name", VOWPAL)
def test_vowpal_wabbits_own_logs_agree_with_its_estimators(data, name):
    bandits = (
        pytest.importorskip("estimators.bandits.ips"),
        pytest.importorskip("estimators.bandits.snips"),
    )
    peers = [module.Estimator() for module in bandits]
    for example in examples(data / "vw" / name):
        for peer in peers:
            peer.add_example(*example)
    values = pa.evaluate(data / "vw" / name, "uniform").summary()["value"][:2].to_list()
    assert values == pytest.approx([peer.get() for peer in peers])


@pytest.mark.parametrize(
    "names", [["B", " B", "A", "C"], [7, -3, 10**12, 5], ["é", "e\u0301", "x", "y"]]
)
def test_a_long_logs_arms_are_read_as_a_short_ones(names):
    short = pl.DataFrame({"arm": names, "reward": 1})
    expected, _ = open_log(short, Layout()).log(None)
    for rows in [0, 1, 2, 3] * 30_000, [0, 1, 2] * 40_000 + [3, 3]:
        log, _ = open_log(short[rows], Layout()).log(None)
        assert log.arms == expected.arms
        assert (log.arm == expected.arm[rows]).all()


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_recorded_log_goes_straight_into_evaluate_analyze_and_train(tmp_path, suffix):
    arms, rng = ["-10%", "=full", "gift"], np.random.default_rng(0)
    agent = pa.Recorder(pa.Agent(arms, "lin_epsilon_greedy(epsilon=0.5)", seed=0))
    for step in range(300):
        context = {"time": rng.random(), "new": bool(step % 2), "plan": ["@a", "b", None][step % 3]}
        context["member"] = "yes" if step % 5 else "no"
        decision = agent.choose(context, among=arms[:2] if step % 4 else None)
        agent.update(decision, (decision.arm == "-10%") * context["time"])
    agent.save_log(path := tmp_path / f"log{suffix}")
    assert agent.log().columns[:5] == ["id", "time", "arm", "probability", "reward"]

    found = pa.evaluate(path, ["uniform", agent.agent]).summary()
    assert found.equals(pa.evaluate(agent.log(), ["uniform", agent]).summary())
    truth = (agent.log()["context.time"] * np.tile([1 / 3, 0.5, 0.5, 0.5], 75)).mean()
    assert found["value"][3] == pytest.approx(truth, abs=0.01)
    assert sorted(pa.analyze(path).summary()["arm"]) == arms
    probe = {"time": 0.7, "new": True, "plan": "@a", "member": "yes"}
    assert pa.train(path, agent.policy).values(probe) == pytest.approx(agent.values(probe))


def test_recording_changes_no_choice_and_keeps_the_first_reward():
    plain, agent = pa.Agent(3, "thompson", seed=1), pa.Recorder(pa.Agent(3, "thompson", seed=1))
    rows = np.arange(8.0).reshape(4, 2)
    for each in plain, agent:
        made = [*each.choose_many(rows), each.choose([1, 2])]
        each.update_many(made[:2], [1, 0])
        assert (each.update(made[4].id, 1), each.update(made[4], 0)) == (True, False)
        with pytest.raises(pa.InputError):
            each.update(made[2], float("nan"))
    assert agent.probabilities() == plain.probabilities()
    assert agent.log().drop("time").rows() == [
        (d.id, str(d.arm), d.probability, reward, *context)
        for d, reward, context in zip(made, [1, 0, None, None, 1], [*rows, [1, 2]], strict=True)
    ]
    assert agent.log(default_reward=0, clear=True)["reward"].to_list() == [1, 0, 0, 0, 1]
    with pytest.raises(pa.InputError):
        agent.choose({"nested": [1]})
    assert agent.log().is_empty()
    assert agent.table()["decisions"].sum() == 5
