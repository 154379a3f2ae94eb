"""The command line, as a user runs it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import polyarm as pa

HEADLINES = str(Path(__file__).parent.parent / "examples" / "headlines.csv")
COUNTS = ["--arm", "headline", "--trials", "views", "--successes", "clicks"]
QUICK = ["-p", "ucb", "-p", "greedy", "--steps", "100", "--runs", "100"]


def in_a_process(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_json_is_the_summary_and_nothing_else(polyarm):
    code, out, _ = polyarm("compare", "testbed", *QUICK, "--seed", 3, "--json")
    summary = pa.simulate("testbed", ["ucb", "greedy"], steps=100, runs=100, seed=3).summary()
    assert (code, json.loads(out)) == (0, summary.to_dicts())


def test_a_drawn_seed_is_printed_and_repeats_the_run(polyarm):
    _, out, err = polyarm("compare", *QUICK, "--json")
    seed = err.split("seed ")[1].split(".")[0]
    assert polyarm("compare", *QUICK, "--json", "--seed", seed)[1] == out


def test_a_table_gives_a_ranking_and_files(polyarm, tmp_path):
    files = [tmp_path / "report.html", tmp_path / "summary.csv"]
    outs = [part for file in files for part in ("--out", file)]
    code, out, _ = polyarm("compare", HEADLINES, *COUNTS, *QUICK, *outs)
    assert code == 0
    assert all("ucb(c=2)" in text for text in [out, *(file.read_text("utf-8") for file in files)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["testbd"], "Did you mean 'testbed'"),
        (["-p", "ucb(k=2)"], "no parameter 'k'"),
        (["-p", "thompson"], "from 0 to 1"),
        (["--steps", 0], "steps must be"),
        (["--runs", 10**9], "GB of memory"),
        (["0.1,0.2"], "neither a file nor"),
        (["missing.csv", *COUNTS], "Cannot open missing.csv"),
        ([HEADLINES, "--arm", "title", "--reward", "clicks"], "'title'"),
        ([HEADLINES, *COUNTS, "--out", HEADLINES], "would overwrite"),
        ([f"table({HEADLINES!r}, wide=True)", "--out", HEADLINES], "would overwrite"),
        (["--table", "curves"], "needs --out"),
        (["testbed", "--arm", "x"], "is for a table"),
        (["--out", "report.docx"], ".html"),
    ],
)
def test_bad_input_exits_2_with_its_cause(polyarm, arguments, message):
    code, out, err = polyarm("compare", *arguments)
    assert (code, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(("command", "family"), [("policies", pa.Policy), ("problems", pa.Problem)])
def test_the_listings_name_every_member(polyarm, command, family):
    out = polyarm(command)[1]
    assert [name for name in family.members() if name not in out] == []


@pytest.mark.parametrize("command", [[], ["compare"]])
def test_help_shows_no_value_for_a_flag(polyarm, command):
    out = polyarm(*command, "--help")[1]
    assert "--help" in out
    assert "bool" not in out


def test_help_loads_no_heavy_library():
    imports = in_a_process("-X", "importtime", "-m", "polyarm", "--help").stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "numpy", "polars", "altair"}


def test_a_spec_loads_only_the_files_that_it_needs():
    script = "import sys, polyarm as pa; pa.Policy.of('ucb'); pa.Problem.of('testbed')"
    loaded = in_a_process("-c", f"{script}; print(*sys.modules)").stdout.split()
    assert "polyarm.policies.ucb" in loaded
    assert not {"polyarm.policies.hoo", "polars"} & set(loaded)


def test_wide_columns_may_be_parted_by_commas(polyarm):
    given = ["compare", HEADLINES, "--wide", *QUICK, "--seed", 0, "--json", "--columns"]
    assert (
        polyarm(*given, "views,clicks")[1]
        == polyarm(*given, "views", "--columns", "clicks")[1]
        != ""
    )


def test_a_second_run_compiles_nothing(polyarm):
    polyarm("compare", *QUICK)
    log = in_a_process("-m", "polyarm", "compare", *QUICK, NUMBA_DEBUG_CACHE="1").stdout
    assert "data loaded" in log
    assert "data saved" not in log


@pytest.mark.skipif(os.name != "posix", reason="it sends a signal")
def test_ctrl_c_stops_an_endless_run(polyarm):
    polyarm("compare", *QUICK)
    endless = ["compare", "-p", "ucb", "--steps", "1000000000", "--runs", "1000"]
    with subprocess.Popen(
        [sys.executable, "-m", "polyarm", *endless],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            time.sleep(4)
            process.send_signal(signal.SIGINT)
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode == 130


CTRL_C_AT_THE_START = """
import sys
from polyarm.__main__ import run

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "typer":
        raise KeyboardInterrupt

sys.addaudithook(interrupt)
run()
"""
CTRL_C_IN_LLVM = """
import signal
from numba.core.codegen import CPUCodeLibrary

def interrupted(cls, *arguments, hook=CPUCodeLibrary._object_compiled_hook):
    signal.raise_signal(signal.SIGINT)
    hook(*arguments)

CPUCodeLibrary._object_compiled_hook = classmethod(interrupted)
signal.signal(signal.SIGINT, signal.default_int_handler)
from polyarm.cli import main
main()
"""


@pytest.mark.parametrize("script", [CTRL_C_AT_THE_START, CTRL_C_IN_LLVM], ids=["start", "LLVM"])
def test_ctrl_c_is_heard_at_awkward_moments(script, tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as stopped:
        in_a_process("-c", script, "compare", *QUICK, NUMBA_CACHE_DIR=str(tmp_path))
    assert (stopped.value.returncode, stopped.value.stderr) == (130, "")
