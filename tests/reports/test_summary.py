import io
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from rich.console import Console

from polyarm.reports.comparison import summary
from polyarm.reports.text import distinct
from tests.reports.examples import compare, estimate


def printed(findings, encoding="utf-8"):
    pipe = io.TextIOWrapper(io.BytesIO(), encoding)
    Console(file=pipe, width=80, force_terminal=False).print(summary.view(findings))
    return pipe.buffer.getvalue().decode(encoding)


def test_the_table_says_what_was_run_and_ranks_the_best_first(testbed):
    text = printed(replace(testbed, groups=2996, feedback="delay 10", minimize=True))
    assert "groups: 2,996; steps: 200 on average; runs: 50 a group; seed: 0" in text
    assert "feedback: delay 10" in " ".join(text.split())
    assert "cost" in text
    assert "reward" not in text
    assert "skipped" not in text
    rows = [line.split() for line in text.splitlines() if line.endswith("%")]
    assert [row[1] for row in rows] == testbed.summary.sort("regret")["policy"].to_list()


def test_long_specs_and_large_numbers_are_whole_at_80_columns():
    spec = "epsilon_greedy(epsilon=decay(1, half_life={}), step_size=0.1)"
    findings = compare({spec.format(100): 0.1, spec.format(200): 1.0})
    scaled = findings.summary.with_columns(pl.col("^(mean|regret|behind).*$") * 1e5)
    findings = replace(findings, summary=scaled)
    table = printed(findings).split("\n\n")[1]
    assert max(map(len, table.splitlines())) <= 80
    for cells in summary.columns(findings).values():
        assert set(" ".join(cells).split()) <= set(table.split())


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252"])
def test_names_stay_text_in_any_terminal(awkward, encoding):
    text = printed(awkward, encoding)
    assert "<b>[red]a.csv" in text
    assert "[bold]mine[/bold] [/oops]" in text
    assert "\x1b" not in text
    assert ("ε" if encoding == "utf-8" else r"\u03b5") in text


def test_names_stay_text_in_a_notebook(awkward):
    html = summary.view(awkward).html()
    assert "<script" not in html
    assert "&lt;script&gt;alert(1)" in html
    assert html.count("<tr>") == 5


@pytest.mark.parametrize(
    ("lows", "ending"),
    [
        ([], "is the only policy, so there is nothing to compare."),
        ([0.1, 2.0], "beats every other policy at 95% confidence."),
        ([0.0, 2.0, -1.0], "not distinguishable from p1 and p3 at 95% confidence."),
        ([-1.0] * 5, "not distinguishable from any other policy at 95% confidence."),
        ([2.0] + [-1.0] * 5, "from those ranked 3, 4, 5, 6 and 7 at 95% confidence."),
        ([0.01] * 20, "beats every other policy at 95% confidence."),
        (
            [-1.0, 0.1, 2.0],
            "from p1 and p2 at 95% confidence, allowing for the number of policies.",
        ),
        ([None], "one run gives no interval, so this may be luck."),
    ],
)
def test_the_verdict_claims_only_what_the_intervals_show(testbed, lows, ending):
    rows = [
        {"policy": f"p{place}", "rank": place + 1, "regret_low": 1.0, "behind_best_low": low}
        for place, low in enumerate([0.0, *lows])
    ]
    table = pl.DataFrame(rows).with_columns(behind_best=pl.col("behind_best_low") + 2)
    verdict = summary.verdict(replace(testbed, summary=table.reverse()))
    assert verdict.startswith("p0 ")
    assert verdict.endswith(ending)


def test_of_many_equal_policies_one_is_seldom_ruled_out_or_crowned(testbed):
    rng, names = np.random.default_rng(0), [f"<{at}>" for at in range(20)]
    crowned = ruled_out = on_its_own = 0
    for regrets in rng.normal(size=(200, 20, testbed.runs)):
        behind = regrets - regrets[regrets.mean(axis=1).argmin()]
        table = estimate("behind_best", behind).with_columns(
            policy=pl.Series(names), rank=pl.col("behind_best").rank("ordinal")
        )
        verdict = summary.verdict(replace(testbed, summary=table))
        named = re.findall(r"\d+", verdict.partition(" from ")[2].partition(" at ")[0])
        rank = table["rank"][0]
        crowned += "beats every" in verdict
        ruled_out += not (rank == 1 or "any other" in verdict or str(rank) in named)
        on_its_own += table["behind_best_low"][0] > 0
    assert crowned <= 10
    assert ruled_out <= 10 < on_its_own / 2


def test_one_run_shows_no_margin():
    assert "±" not in printed(compare(runs=1))


def test_labels_are_distinct_even_when_a_name_looks_numbered():
    assert distinct(["a", "a #2", "a", "a\n"]) == ["a", "a #2", "a #3", "a #4"]
