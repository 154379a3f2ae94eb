import json
from dataclasses import replace
from xml.etree import ElementTree

import altair as alt
import numpy as np
import polars as pl
import pytest

from polyarm.errors import InputError
from polyarm.reports import binning, images, theme
from polyarm.reports.agent_charts import belief_chart
from polyarm.reports.comparison.charts import chart
from tests.reports.examples import POLICIES, compare

LONG = "epsilon_greedy(epsilon=decay(1, half_life={}), step_size=0.1)"


def words(findings, kind="overview"):
    """All the text in the picture, which must be well-formed XML with every mark placed."""
    svg = images.svg(chart(findings, kind))
    assert "NaN" not in svg
    return " ".join(ElementTree.fromstring(svg).itertext())


def records(findings, kind):
    return chart(findings, kind).data["values"]


@pytest.fixture(scope="module")
def rare_clicks():
    return compare({"uniform": 1.0}, {"a": 0.012, "b": 0.008}, steps=10_000, runs=8)


def test_the_overview_is_valid_and_leaves_altair_alone(testbed):
    def settings():
        return alt.theme.active, alt.data_transformers.active, dict(alt.data_transformers.options)

    before = settings()
    chart(testbed).to_dict(validate=True)
    assert settings() == before


def test_an_unknown_kind_gets_a_suggestion(testbed):
    with pytest.raises(InputError, match="Did you mean 'regret'"):
        chart(testbed, "regrets")


def test_a_policy_has_one_colour_everywhere(testbed):
    expected = {policy: theme.colour(position) for position, policy in enumerate(POLICIES)}
    for kind in "reward", "regret", "optimal_share":
        scale = chart(testbed, kind).to_dict()["layer"][-1]["encoding"]["color"]["scale"]
        assert dict(zip(scale["domain"], scale["range"], strict=True)) == expected
    for kind in "difference", "spread", "pulls":
        assert {row["label"][0]: row["colour"] for row in records(testbed, kind)} == expected


def test_twenty_long_specs_are_whole_and_distinct():
    findings = compare({LONG.format(i): i / 20 for i in range(20)}, steps=10, runs=5)
    for kind in "regret", "difference":
        text = words(findings, kind)
        assert all(LONG.format(i) in text for i in range(20))
    assert len({(theme.colour(i), tuple(theme.dash(i))) for i in range(20)}) == 20


def test_a_repeated_label_keeps_its_own_curve():
    findings = compare([("mine", 0.1), ("other", 0.5), ("mine", 1.0)])
    ends = {row["series"]: row["y"][-1] for row in records(findings, "regret")}
    assert list(ends) == ["mine", "other", "mine #2"]
    assert list(ends.values()) == pytest.approx(findings.summary["regret"].to_list())


def test_the_spike_of_ucb_at_step_11_survives():
    findings = compare({"ucb": "ucb"}, steps=1000, runs=500)
    [curve] = records(findings, "reward")
    assert len(curve["x"]) < 400
    assert curve["x"][10] == 11
    assert curve["y"][10] == findings.curves["reward"][10] > curve["y"][14] + 0.2


def test_rare_clicks_are_smoothed_and_the_axis_says_so(rare_clicks):
    [curve] = records(rare_clicks, "reward")
    assert 0.003 < min(curve["y"]) < max(curve["y"]) < 0.02
    assert "smoothed" in words(rare_clicks, "reward")


def test_long_curves_and_a_million_runs_stay_small(rare_clicks):
    regret = np.random.default_rng(0).lognormal(0, 2, 1_000_000)
    findings = replace(rare_clicks, totals=pl.DataFrame({"policy": "uniform", "regret": regret}))
    assert len(chart(findings).to_json(indent=None, validate=False)) < 100_000
    assert records(findings, "regret")[0]["x"][-1] == 10_000
    [box] = records(findings, "spread")
    assert [box["q05"], box["x"], box["worst"]] == pytest.approx(
        np.quantile(regret, [0.05, 0.5, 1])
    )
    assert "logarithmic" in words(findings, "spread")


@pytest.mark.parametrize("rows", [1, 2, 51, 1000, 9999])
def test_bins_run_in_order_from_the_first_row_to_the_last(rows):
    points = pl.DataFrame({"x": range(rows)})
    kept = binning.thinned(points)["x"]
    assert (kept[0], kept[-1]) == (0, rows - 1)
    assert binning.averaged(points, narrowest=7)["x"].is_sorted()


def test_many_arms_show_the_most_pulled_and_the_rest_together():
    rates = {f"Headline number {i}": 0.001 for i in range(9_999)} | {"The winner": 0.9}
    findings = compare({"uniform": 1.0}, rates, steps=1, runs=2)
    share = np.append(np.full(9_999, 0.5 / 9_999), 0.5)
    findings = replace(findings, pulls=findings.pulls.with_columns(share=share))
    [row] = records(findings, "pulls")
    assert (len(row["x"]), row["caption"][0], row["caption"][-1]) == (10, "50%", "50%")
    text = words(findings, "pulls")
    assert "A: The winner" in text
    assert "rest: all other arms together" in text


def test_ranks_keep_their_order_and_their_names(testbed):
    ranks = [*testbed.pulls["arm"][:10], "the rest"]
    pulls = pl.DataFrame({"arm": ranks, "mean": range(11), "share": [0.05] * 10 + [0.5]})
    findings = replace(testbed, pulls=testbed.summary.select("policy").join(pulls, how="cross"))
    row = records(findings, "pulls")[0]
    assert row["x"] == [*ranks[:9], "rest"]
    assert row["caption"][-1] == "55%"


@pytest.mark.parametrize(
    "shape", [{"steps": 1}, {"runs": 1}, {"steps": 1, "runs": 1}, {"rates": {"only": 0.0}}], ids=str
)
def test_the_smallest_comparisons_draw(shape):
    text = words(compare(**shape))
    assert "null" not in text
    assert "0.000000" not in text


def test_groups_and_costs_are_named():
    findings = compare(rates={"dear": 0.9, "cheap": 0.1}, steps=100, groups=3, minimize=True)
    text = words(findings)
    assert "% of each group's length" in text
    assert "Mean cost" in text
    assert "reward" not in text.lower()
    assert records(findings, "pulls")[0]["x"] == ["cheap", "dear"]


def test_a_feature_with_no_name_is_called_a_feature():
    belief = pl.DataFrame({"feature.0": [0, 1]}).with_columns(
        **dict.fromkeys(["rewards", "average", "mean", "low", "high"], 1)
    )
    assert belief_chart("gp_ucb", belief).to_dict()["layer"][0]["encoding"]["x"]["title"] == [
        "Feature 0"
    ]


def test_names_stay_text(awkward):
    text = words(awkward).replace("\u200b", "")
    for name in "</script><script>alert(1)", "</style><img src=x>", "'\"); datum.x \\ ε", r"\x00":
        assert name in text
    assert "</script" not in json.dumps(chart(awkward).to_dict(validate=False))
