import json
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import polyarm as pa
from polyarm.inference.analyze import Analysis
from polyarm.inference.logs.log import Log

COUNTS = {"trials": "views", "successes": "clicks"}


def trials(rates, rows=12_000):
    rng = np.random.default_rng(0)
    arms = np.append(range(len(rates)), rng.integers(len(rates), size=rows - len(rates)))
    clicks = rng.random(rows) < np.array([*rates.values()])[arms]
    return pl.DataFrame({"arm": pl.Series(list(rates)).gather(arms), "reward": clicks * 1.0})


def command(*arguments):
    line = [sys.executable, "-m", "polyarm", "analyze", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="module")
def clicks():
    return trials({"old": 0.1, "new": 0.2, "odd": 0.1})


def test_the_summary_has_each_arms_count_mean_and_verdict(clicks):
    analysis = pa.analyze(clicks)
    summary = analysis.summary()
    assert summary.columns == ["arm", "count", "mean", "low", "high", "verdict"]
    plain = clicks.group_by("arm", maintain_order=True).agg(count=pl.len(), mean=pl.mean("reward"))
    assert_frame_equal(summary[:, :3], plain, check_dtypes=False)
    assert summary["verdict"].to_list() == ["worse", "best", "worse"]
    assert analysis.verdict == "new is best, and you can stop."
    assert analysis.notes == ()


def test_with_costs_the_lowest_lead(clicks):
    analysis = pa.analyze(clicks, minimize=True)
    assert analysis.summary()["verdict"].to_list() == ["undecided", "worse", "undecided"]
    assert analysis.verdict.endswith("may be as good. You can drop new.")


def test_lift_is_measured_from_the_control(clicks):
    old, new, odd = pa.analyze(clicks, control="old").summary().to_dicts()
    assert new["lift"] == pytest.approx(new["mean"] / old["mean"] - 1)
    assert new["difference"] == pytest.approx(new["mean"] - old["mean"])
    assert 0 < new["lift_low"] < 1 < new["lift_high"]
    assert odd["difference_low"] < 0 < odd["difference_high"]
    assert (old["lift"], old["lift_low"]) == (0, None)


def test_more_confidence_widens_the_intervals(clicks):
    usual, surer = (pa.analyze(clicks, confidence=level).summary() for level in (0.95, 0.999))
    assert (surer["low"] < usual["low"]).all()
    assert (surer["high"] > usual["high"]).all()


def test_counts_give_what_their_rows_give(clicks):
    counts = clicks.group_by("arm", maintain_order=True).agg(
        views=pl.len(), clicks=pl.sum("reward")
    )
    assert_frame_equal(
        pa.analyze(counts, **COUNTS, control="old").summary(),
        pa.analyze(clicks, control="old").summary(),
    )


def test_daily_counts_are_compared_day_by_day():
    days = pl.DataFrame(
        [
            ("2025-03-02", "A", 50_000, 500),
            ("2025-03-02", "B", 50_000, 750),
            ("2025-03-01", "A", 99_000, 4_950),
            ("2025-03-01", "B", 1_000, 56),
            ("2025-03-01", "C", 0, 0),
        ],
        ["day", "arm", "views", "clicks"],
        orient="row",
    )
    assert pa.analyze(days[:4], **COUNTS).summary()["verdict"].to_list() == ["best", "worse"]
    by_day = pa.analyze(days, **COUNTS, time="day")
    assert by_day.summary()["count"].to_list() == [149_000, 51_000, 0]
    assert by_day.summary()["verdict"].to_list() == ["worse", "undecided", "undecided"]
    assert by_day.curves()["share"].to_list() == pytest.approx([0.99, 0.01, 0, 0.5, 0.5, 0])


@pytest.mark.parametrize("by", [["arm"], ["reward"], ["day", "arm"], ["reward", "arm"]])
def test_sorting_the_rows_changes_nothing(clicks, by):
    clicks = clicks.with_columns(day=pl.int_range(pl.len()) // 2000)
    assert_frame_equal(
        pa.analyze(clicks.sort(by), control="old").summary(),
        pa.analyze(clicks, control="old").summary(),
        check_row_order=False,
    )


@pytest.mark.parametrize(("scale", "shift"), [(1e-9, 0), (1e12, 0), (1, -1e6), (-1, 0)])
def test_the_intervals_follow_the_rewards_units(clicks, scale, shift):
    noise = np.random.default_rng(1).normal(size=len(clicks))
    log = clicks.with_columns(reward=pl.col("reward") * 3 + noise)
    moved = log.with_columns(pl.col("reward") * scale + shift)
    before, after = pa.analyze(log).summary(), pa.analyze(moved, minimize=scale < 0).summary()
    back = (after.select("low", "high").to_numpy()[:, :: int(np.sign(scale))] - shift) / scale
    np.testing.assert_allclose(back, before.select("low", "high").to_numpy(), atol=1e-6)
    assert after["verdict"].to_list() == ["worse", "best", "worse"]


def test_the_curves_are_what_earlier_looks_gave(clicks):
    curves = pa.analyze(clicks).curves()
    moment = curves.filter(pl.col("trials") == curves["trials"][60])
    earlier = pa.analyze(clicks.head(moment["trials"][0])).summary()
    assert_frame_equal(*(table.select("arm", "mean", "low", "high") for table in (moment, earlier)))
    assert moment["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize("logged", [False, True])
@pytest.mark.parametrize(
    ("arms", "chosen", "rewards", "said"),
    [
        ("AB", [], [], "no rewards yet"),
        ("A", [0, 0], [1, 0], "only A has been tried"),
        ("ABC", [1], [2.5], "only B has been tried"),
        ("AB", [0, 1] * 50, [0] * 100, "level so far"),
        ("ABC", [0, 1] * 500, [1, 0] * 500, "C may be as good. You can drop B."),
    ],
)
def test_a_log_too_thin_to_decide_is_undecided(arms, chosen, rewards, said, logged):
    chances = np.full(len(chosen), 1 / len(set(chosen) or arms)) if logged else None
    log = Log("thin", list(arms), np.array(chosen, int), np.array(rewards, float), chances)
    analysis = Analysis(log, control="A")
    assert analysis.verdict.startswith("Undecided")
    assert said in analysis.verdict
    assert said in repr(analysis)
    rows = json.loads(json.dumps(analysis.summary().to_dicts(), allow_nan=False))
    assert [row["count"] for row in rows] == [chosen.count(arm) for arm in range(len(arms))]
    assert not logged or said in analysis.html()


def test_thousands_of_arms_are_ranked_and_few_are_shown():
    counts = pl.DataFrame({"arm": range(5000), "views": 2000, "clicks": [100] * 4999 + [400]})
    analysis = pa.analyze(counts, **COUNTS, control=7)
    assert analysis.summary()["verdict"].to_list() == ["worse"] * 4999 + ["best"]
    assert len(repr(analysis).splitlines()) < 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": "olde"}, "Did you mean 'old'"),
        ({"confidence": 95}, "confidence must be"),
        ({"cap": 0}, "cap must be"),
        ({"minimize": "no"}, "minimize must be"),
        ({"reward": "revenue"}, "revenue"),
        ({"trials": "reward"}, "both the trials and the successes"),
        ({**COUNTS, "probability": "p"}, "one row a trial"),
        ({"probability": "p"}, "row 1, column 'p'"),
        ({"time": "day"}, "is not a time"),
    ],
)
def test_bad_input_is_refused_with_its_cause(clicks, options, message):
    with pytest.raises(pa.InputError, match=message):
        pa.analyze(clicks.with_columns(p=1.5, day=pl.lit("soon")), **options)


def test_counts_take_no_cap():
    with pytest.raises(pa.InputError, match="these are counts"):
        pa.analyze(pl.DataFrame({"arm": "A", "views": 9, "clicks": 1}), **COUNTS, cap=0.5)


def test_the_report_has_every_chart_and_keeps_names_as_text(tmp_path):
    hostile = "=</svg><script>alert(1)</script>"
    log = trials({hostile: 0.2, "[b]": 0.1}, rows=4000)
    start, minute = datetime(2025, 3, 1), timedelta(minutes=1)
    log = log.with_columns(at=start + pl.int_range(pl.len()) * minute)
    analysis = pa.analyze(log, time="at", control="[b]")
    page = analysis.html()
    assert page.count("<svg") == 4
    assert "<script" not in page + analysis._repr_html_()
    assert "[b]" in repr(analysis)
    for name in "charts.png", "summary.csv":
        analysis.save(tmp_path / name)
    assert (tmp_path / "charts.png").read_bytes().startswith(b"\x89PNG")
    assert pl.read_csv(tmp_path / "summary.csv")["arm"][0] == f"'{hostile}"


def test_the_command_prints_the_summary_and_spares_its_input(clicks, tmp_path):
    clicks.write_csv(path := tmp_path / "log.csv")
    done = command(path, "--arm", "arm", "--reward", "reward", "--json")
    assert json.loads(done.stdout) == pa.analyze(path).summary().to_dicts()
    refused = command(path, "--out", path)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "would overwrite" in refused.stderr


def test_cookie_cats(data):
    log = data / "ab/cookie_cats.csv"
    gate_30, gate_40 = pa.analyze(log, arm="version", reward="retention_7").summary().to_dicts()
    assert (gate_30["count"], gate_40["count"]) == (44_700, 45_489)
    assert [gate_30["mean"], gate_40["mean"]] == pytest.approx([8502 / 44_700, 8279 / 45_489])
    assert gate_30["verdict"] != "worse"
    assert gate_40["verdict"] != "best"


def test_the_stroke_trial(data):
    trial = pa.analyze(data / "health/ist.csv", arm="RXASP", reward="ID14", minimize=True)
    assert trial.summary().select("arm", "count", "mean", "verdict").rows() == [
        ("Y", 9720, pytest.approx(872 / 9720), "undecided"),
        ("N", 9715, pytest.approx(909 / 9715), "undecided"),
    ]
    assert trial.verdict.startswith("Undecided: Y leads")
