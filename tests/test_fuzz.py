"""Whatever a reader is given, it answers or raises a PolyarmError.

POLYARM_FUZZ=20 tries twenty times as many inputs.
"""

import hashlib
import json
import os
import re
import tracemalloc
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import polyarm as pa
from polyarm.inference.logs.cases import read_cases
from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.opening import open_log
from polyarm.policies.contract import Policy
from polyarm.problems.contract import Problem
from polyarm.studies.study import read_study

EXAMPLES = 60 * int(os.environ.get("POLYARM_FUZZ", 1))
fuzz = settings(max_examples=EXAMPLES, phases=[Phase.generate])  # inputs are small as they are

HUGE = "0x" + "f" * 4000
LITERALS = [
    *("0", "1", "2", "-1", "0.5", "1e-320", "1e100", "1e999", "9" * 30, HUGE, "1j"),
    *("None", "true", "...", "''", "'a'", "b'a'", r"'\0'", r"'\ud800'", r"'\d'", "1if 1else 1"),
    *("[]", "[0.5]", "[0.2, 0.8]", "[[0, 1]]", "[[1, 2], [3]]", "['a', 'a']", "{}", "average"),
    *("ucb", "thompson", "lin_ucb", "testbed", "normal(0, 1)", "exponential(2)"),
]
PIECES = [
    *"\n\r\0\t ,;:|=\"'\\[]{}()#*^$-.01é\ufeff",
    *("\n\n", "nan", "inf", "null", "true", "1e999", "1e-320", "9" * 30, "9" * 5000, "\\ud800"),
    *("arm", "reward", "time", "among", "line", "shared", "context.", "^a$", "[]", "{}", '""'),
]
RANDOM = st.randoms(use_true_random=True)
JSON = st.recursive(
    st.sampled_from([None, True, "", "\0", "A", "ucb", "<u4", -1, 0, 1, 2, 0.5, 1e308])
    | st.sampled_from([10**4, 10**7, 10**9, 2**61, 2**63, 10**30]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("0a"), inner),
    max_leaves=4,
)


@st.composite
def garbled(draw, texts):
    """One of the texts, with a few of its words and marks replaced, dropped or added to."""
    words = re.findall(r"[\w.]+|\W", draw(st.sampled_from(texts)))
    random = draw(RANDOM)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(words) + 1)
        words[at : at + random.randint(0, 2)] = random.choices(PIECES, k=random.randint(0, 1))
    return "".join(words)


@st.composite
def altered(draw, value):
    """A JSON value with one part, at any depth, replaced or dropped."""
    if not (value and isinstance(value, dict | list) and draw(st.integers(0, 7))):
        return draw(JSON)
    changed = value.copy()
    key = draw(st.sampled_from([*value] if isinstance(value, dict) else range(len(value))))
    changed[key] = draw(altered(value[key]))
    if not draw(st.integers(0, 7)):
        del changed[key]
    return changed


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "input"


def read_spec(family, text):
    with suppress(pa.PolyarmError):
        str(family.of(text)).encode()


@pytest.mark.parametrize("family", [Policy, Problem])
@fuzz
@given(random=RANDOM)
def test_specs_with_any_values(family, random):
    for member in family.members().values():
        names = sorted({*random.choices([*member._rules] or ["x"], k=random.randint(1, 3))})
        values = (f"{name}={random.choice(LITERALS)}" for name in names)
        read_spec(family, f"{member.name}({', '.join(values)})")


@pytest.mark.parametrize("family", [Policy, Problem])
@fuzz
@given(data=st.data())
def test_garbled_specs(family, data):
    read_spec(family, data.draw(garbled([each.usage() for each in family.members().values()])))


@pytest.mark.parametrize("spec", [f"ucb(c={HUGE})", f"fixed({HUGE})", r"fixed('\ud800')"], ids=len)
def test_values_that_cannot_be_written_out(spec):
    with pytest.raises(pa.SpecError):
        Policy.of(spec)


STUDY = {
    **{"steps": 10, "runs": 2, "seed": 0, "delay": 1, "batch": 1, "minimize": False},
    "problems": [{"spec": "table", "source": "a.csv", "wide": True}, {"spec": "testbed"}],
    "policies": [{"spec": "ucb", "c": {"from": 1, "to": 2, "count": 2}, "initial": [0, 1]}],
}


@fuzz
@given(garbled([(Path(__file__).parents[1] / "examples" / "study.toml").read_text()]))
def test_garbled_studies(file, text):
    file.write_bytes(text.encode())
    with suppress(pa.PolyarmError):
        read_study(file)


@fuzz
@given(altered(STUDY).filter(lambda study: isinstance(study, dict)))
def test_altered_studies(study):
    with suppress(pa.PolyarmError):
        read_study(study)


@pytest.mark.parametrize("path", ["\0", "~no-such-user/a.csv"], ids=ascii)
def test_a_studys_path_that_names_no_file(path):
    with pytest.raises(pa.FileError, match="not the name of a file"):
        read_study(STUDY | {"problems": {"spec": "table", "source": path, "wide": True}})


@pytest.mark.parametrize(
    "values",
    [
        {"c": range(10**30)},
        {f"x{at}": [1, 2] for at in range(20_000)},
        {f"x{at}": {"from": 0, "to": 1, "count": 100_000} for at in range(2_000)},
    ],
)
def test_a_vast_grid_is_refused_before_it_is_spelt_out(values):
    with pytest.raises(pa.LimitError):
        read_study(STUDY | {"policies": {"spec": "ucb", **values}})


EVENT = {
    **{"_label_cost": -1, "_label_probability": 0.5, "_label_Action": 2, "_labelIndex": 1},
    **{"Timestamp": "2024-01-02T03:04:05Z", "a": [2, 1]},
    "c": {"user": {"age": 3, "plan": "free"}, "_multi": [{"_tag": "x", "v": [1]}, {"_tag": "y"}]},
}
LOGS = {
    "cb": "1:2:0.5 | a b:3 |u:2 c plan=free\n1 2:-1:0.25 'tag | a a:b\n2:0:1 | b:1\n",
    "adf": "shared |s n:4\nx| p:1\n0:1:0.5 y| p:2\n\n0:0:0.2 | p:3\n | q=r\n",
    "dsjson": f"{json.dumps(EVENT)}\n" * 2,
    "recorded": "id,time,arm,probability,reward,among,age,plan\n"
    'a-1,2024-01-02T03:04:05Z,A,0.5,1,"[""A"",""B""]",30,free\n'
    "a-2,2024-01-02T03:04:06Z,B,0.5,0,,41,paid\n",
    "lines": '{"arm":"A","reward":1,"probability":0.5,"among":["A","B"],"age":3}\n'
    '{"arm":"B","reward":0,"probability":0.5,"among":null,"age":4}\n',
    "open bandit": ",timestamp,item_id,position,click,propensity_score,user_feature_0\n"
    "0,2019-11-24 00:00:03+00:00,7,1,0,0.5,a\n1,2019-11-24 00:00:04+00:00,9,2,1,0.5,b\n",
}


def read_log(file, text, encoding="utf-8"):
    file.write_bytes(text.encode(encoding))
    opened = open_log(file, Layout(), described=True)
    return read_cases(opened, described=True, arms=None, blank=None).log


@pytest.mark.parametrize("kind", LOGS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_logs_are_sound_before_they_are_garbled(file, kind, encoding):
    rewards = {"cb": [-2, 1, 0], "adf": [-1, 0], "dsjson": [1, 1], "open bandit": [0, 1]}
    assert read_log(file, LOGS[kind], encoding).reward.tolist() == rewards.get(kind, [1, 0])


def test_a_long_list_of_numbers_is_soon_found_to_be_no_log(file):
    with pytest.raises(pa.TableError):
        read_log(file, "1 | a\n" + "1\n" * 200_000)


@pytest.mark.parametrize("kind", LOGS)
@fuzz
@given(data=st.data())
def test_garbled_logs(file, kind, data):
    with suppress(pa.PolyarmError):
        read_log(file, data.draw(garbled([LOGS[kind]])))


@fuzz
@given(altered(EVENT))
def test_altered_events(file, event):
    with suppress(pa.PolyarmError):
        read_log(file, f"{json.dumps(EVENT)}\n{json.dumps(event)}")


@cache
def snapshot(policy):
    """The manifest and the arrays of an agent with a decision waiting."""
    agent = pa.Agent(["A", "B"], policy, seed=0)
    agent.choose({"age": 30, "plan": "free"})
    _, manifest, arrays = agent.to_bytes().split(b"\n", 2)
    return json.loads(manifest), arrays


@contextmanager
def in_little_memory():
    tracemalloc.start()
    try:
        yield
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 10**8


def load(manifest, arrays):
    """With the checksum made right."""
    body = json.dumps(manifest).encode() + b"\n" + arrays
    with in_little_memory():
        pa.Agent.from_bytes(f"polyarm-agent 1 {hashlib.sha256(body).hexdigest()}\n".encode() + body)


def test_a_huge_file_that_is_no_snapshot_is_not_read(tmp_path):
    (path := tmp_path / "log.csv").touch()
    os.truncate(path, 2**28)
    with in_little_memory(), pytest.raises(pa.SnapshotError, match="not a saved agent"):
        pa.Agent.load(path)


STATES = "per_state(ucb, max_states=100_000_000)"


@pytest.mark.parametrize(
    ("policy", "claim", "cause"),
    [
        (STATES, {"states": 10**7}, "too short"),
        ("lin_ucb", {"columns": {str(name): [] for name in range(1000)}}, "too short"),
        ("ucb", {"columns": {str(name): [] for name in range(1001)}}, "1,000 columns"),
        ("lin_ucb", {"arms": [*range(100_000)]}, "does not fit"),
    ],
)
def test_a_snapshot_gets_no_room_for_what_it_only_claims(policy, claim, cause):
    manifest, arrays = snapshot(policy)
    with pytest.raises(pa.SnapshotError, match=cause):
        load(manifest | claim, arrays)


@pytest.mark.parametrize("policy", ["ucb", "lin_ucb", STATES])
@fuzz
@given(data=st.data())
def test_altered_snapshots(policy, data):
    manifest, arrays = snapshot(policy)
    with suppress(pa.SnapshotError):
        load(data.draw(altered(manifest)), arrays)
