"""Traces, against the lecture's tables and against arithmetic done here."""

import json
import math
import re

import numpy as np
import polars as pl
import pytest

import polyarm as pa

PULLS = [(1, 5), (2, -20), (3, 4), (4, 8), (1, 5), (2, 20), (3, 0), (4, -2)]
AVERAGES = [
    [5, 0, 0, 0],
    [5, -20, 0, 0],
    [5, -20, 4, 0],
    [5, -20, 4, 8],
    [5, -20, 4, 8],
    [5, 0, 4, 8],
    [5, 0, 2, 8],
    [5, 0, 2, 3],
]
HALVES = [
    [2.5, 0, 0, 0],
    [2.5, -10, 0, 0],
    [2.5, -10, 2, 0],
    [2.5, -10, 2, 4],
    [3.75, -10, 2, 4],
    [3.75, 5, 2, 4],
    [3.75, 5, 1, 4],
    [3.75, 5, 1, 1],
]


def values(*arguments, **options):
    return pa.trace(*arguments, **options).table()["values"].to_list()


def pulls(source, **options):
    return pa.trace(source, **options).table().select("arm", "reward").rows()


def test_the_lectures_two_tables():
    assert values(PULLS) == AVERAGES
    assert values(PULLS, "greedy(step_size=0.5)") == HALVES
    assert values() == AVERAGES + HALVES


@pytest.mark.parametrize("width", [80, 200])
def test_the_command_prints_both_tables_a_line_a_step(polyarm, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    code, out, _ = polyarm("trace")
    steps = [line for line in out.replace("−", "-").splitlines() if re.match(r" +\d +\d ", line)]
    assert code == 0
    for line, (arm, reward), row in zip(steps, PULLS * 2, AVERAGES + HALVES, strict=True):
        assert line.split()[1:3] == [str(arm), str(reward)]
        assert ", ".join(map(str, row)) in line
    assert max(map(len, out.splitlines())) <= width


def test_after_its_first_pull_greedy_stays_on_machine_one():
    table = pa.trace(after="1:5", policies="greedy", steps=30).table()
    assert table["arm"].to_list() == ["machine 1"] * 31


@pytest.mark.parametrize("policy", ["epsilon_greedy(0.3)", "ucb", "softmax", "gradient"])
def test_a_played_trace_is_the_first_run_of_a_simulation(policy):
    simulated = pa.simulate("testbed(4)", [policy], steps=25, runs=1, seed=5).curves()["reward"]
    traced = pa.trace("testbed(4)", policy, steps=25, seed=5).table()["reward"]
    assert traced.to_list() == pytest.approx(simulated.to_list())


@pytest.mark.parametrize(
    "policy",
    [
        "greedy(initial=5, step_size=0.1)",
        "epsilon_greedy(0.5)",
        "ucb(step_size=0.25, unbiased=True)",
        "softmax(10, step_size=decay(1, 2))",
        "gradient",
        "gradient(0.01, baseline=False)",
    ],
)
def test_the_arithmetic_that_is_shown_adds_up(policy):
    for update in pa.trace(PULLS, policy).table()["update"]:
        working, result = update.split(";")[0].split(" ← ")[1].replace("−", "-").split(" = ")
        worked = eval(working.replace("·", "*"), {"α": 99})  # α is left open if it cannot matter
        assert worked == pytest.approx(float(result), abs=0.04)


def test_no_arithmetic_is_claimed_for_a_policy_with_a_rule_of_its_own():
    updates = pa.trace("1:1 1:1 1:0", "sliding_window_thompson(2)").table()["update"]
    assert updates[-1] == "Q goes from 1 to 0.5"


def test_draws_that_are_not_in_the_rewards_units_are_not_shown():
    reasons = pa.trace("four_machines", "auto", steps=4, seed=0).table()["why"]
    assert reasons.str.starts_with("chances").all()


def test_ucb_shows_its_terms():
    step = pa.trace(PULLS, "ucb(c=2)").table().row(5, named=True)
    bonuses = [2 * math.sqrt(math.log(6) / count) for count in (2, 1, 1, 1)]
    assert step["scores"] == pytest.approx(np.add(AVERAGES[4], bonuses))
    assert "Q + 2·√(ln(6)/N): 5 + 1.89 = 6.89; −20 + 2.68 = −17.32" in step["why"]


def test_softmax_shows_its_chances():
    weights = np.exp(np.array(AVERAGES[3]) / 4)
    step = pa.trace(PULLS, "softmax(4)").table().row(4, named=True)
    assert step["chances"] == pytest.approx(weights / weights.sum())
    assert "0.257" in step["why"]


def test_the_coin_that_is_shown_is_the_one_that_was_tossed():
    table = pa.trace("testbed(3)", "epsilon_greedy(0.4)", steps=300, seed=1).table()
    explored = table.filter("explored")
    assert table.filter(~pl.col("explored"))["greedy"].all()
    assert len(explored) == pytest.approx(120, abs=30)
    assert explored["greedy"].mean() == pytest.approx(1 / 3, abs=0.15)


@pytest.mark.parametrize(
    "text",
    ["1:2.5 2:-20", "1:2,5; 2:−20", "1 = 5/2,2=-20", "(1, 2.5), (2, -20)", "1->2.5\n2 → -20."],
)
def test_pulls_as_people_type_them(text):
    assert pulls(text) == [("1", 2.5), ("2", -20)]


def test_pulls_in_files_and_frames(tmp_path):
    (tmp_path / "table.csv").write_text("Step;Machine;Reward\n1;B;2,5\n2;A;-20\n")
    (tmp_path / "typed.txt").write_text("B:2.5\nA:-20\n", encoding="utf-16")
    frame = pl.DataFrame({"lever": ["B", "A"], "paid": [2.5, -20]})
    expected = [("B", 2.5), ("A", -20)]
    assert pulls(tmp_path / "table.csv") == pulls(str(tmp_path / "typed.txt")) == expected
    assert pulls(frame, arm="lever", reward="paid") == expected


def test_arms_that_were_never_pulled():
    assert values("3:6") == [[0, 0, 6]]
    assert values("1:6", arms=3) == values("A:6", arms="A, B, C") == [[6, 0, 0]]


def test_names_stay_text_in_every_format(page, tmp_path):
    name = r"<b>$a_1|[red]\end{x}%"
    traced = pa.trace([(name, 1), ("B", 0)])
    assert name in repr(traced)
    assert r"\<b>\$a_1\|\[red\]\\end{x}%" in traced.markdown()
    assert r"$<$b$>$\$a\_1$|${[}red{]}\textbackslash{}end\{x\}\%" in traced.latex()
    traced.save(tmp_path / "trace.html")
    page.goto((tmp_path / "trace.html").as_uri())
    assert page.locator("td").nth(1).inner_text() == name


def test_a_long_latex_table_comes_in_parts_that_fit_a_page():
    latex = pa.trace(PULLS * 3).latex()
    assert latex.count(r"\begin{tabular}") == latex.count("Step & Arm") == 3
    assert re.findall(r"^(\d+) &", latex, re.MULTILINE) == [*map(str, range(1, 25))]


def test_formats_on_the_command_line(polyarm, tmp_path):
    assert [row["values"] for row in json.loads(polyarm("trace", "--json")[1])][:8] == AVERAGES
    assert "| 2 | 2 | −20 |" in polyarm("trace", "1:5", "2:-20", "--markdown")[1]
    fragment = polyarm("trace", "--latex", "--out", tmp_path / "slide.tex")[1]
    assert fragment.isascii()
    assert fragment in (tmp_path / "slide.tex").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1:5 2:x"], "pull 2"),
        (["1:1,000"], "could be 1000 or 1.000"),
        (["1:5", "--steps", "3"], "these are pulls"),
        (["1:5", "-p", "thompson"], "thompson"),
        (["C:5", "--arms", "A,B"], "'C'"),
        (["testbd"], "testbed"),
        (["grid"], "context"),
        (["testbed(101)"], "up to 100 arms"),
        (["testbed", "--steps", "1001"], "steps"),
        (["1:1 " * 1001], "up to 1,000 pulls"),
        (["missing.csv"], "missing.csv"),
        (["--out", "slide.pptx"], ".tex"),
    ],
)
def test_refusals_name_the_cause(polyarm, arguments, cause):
    code, out, err = polyarm("trace", *arguments)
    assert (code, out) == (2, "")
    assert cause in err
