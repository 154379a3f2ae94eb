import hashlib
import json

import pytest

import polyarm as pa


@pytest.fixture
def saved(tmp_path):
    agent = pa.Agent(["A", "B"], "ucb", seed=0)
    agent.update(agent.choose(), 1)
    agent.choose()
    agent.save(tmp_path / "agent.polyarm")
    return tmp_path / "agent.polyarm"


def rewrite(path, change):
    """Change the manifest, and mend the checksum."""
    _, manifest, arrays = path.read_bytes().split(b"\n", 2)
    body = json.dumps(json.loads(manifest) | change).encode() + b"\n" + arrays
    path.write_bytes(f"polyarm-agent 1 {hashlib.sha256(body).hexdigest()}\n".encode() + body)


def test_any_cut_or_changed_byte_is_noticed(saved):
    whole = saved.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]:
            saved.write_bytes(damaged)
            with pytest.raises(pa.SnapshotError, match="damaged"):
                pa.Agent.load(saved)


def test_a_newer_format_says_to_upgrade(saved):
    saved.write_bytes(saved.read_bytes().replace(b"agent 1 ", b"agent 2 ", 1))
    with pytest.raises(pa.SnapshotError, match=r"format 2.*Upgrade"):
        pa.Agent.load(saved)


@pytest.mark.parametrize(
    "change",
    [
        {"arms": ["A", "B", "C"]},
        {"arms": []},
        {"policy": "thompson"},
        {"step": -1},
        {"decisions": 1},
        {"max_outstanding": 0},
        {"arrays": {}},
        {"arrays": {"policy.value": ["|O", 2]}},
        {"arrays": {"policy.value": ["<f8", 10**15]}},
    ],
    ids=str,
)
def test_parts_that_do_not_fit_are_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(pa.SnapshotError, match="damaged"):
        pa.Agent.load(saved)


def test_a_missing_file_and_a_missing_folder(tmp_path):
    with pytest.raises(pa.FileError, match="Cannot open"):
        pa.Agent.load(tmp_path / "none")
    with pytest.raises(pa.FileError, match="Cannot write"):
        pa.Agent(2, "ucb").save(tmp_path / "none" / "saved")


def test_a_path_and_bytes_are_not_mistaken_for_each_other(saved):
    with pytest.raises(pa.SnapshotError, match="takes a path"):
        pa.Agent.from_bytes(str(saved))
    with pytest.raises(pa.FileError, match="not the name of a file"):
        pa.Agent.load(saved.read_bytes())


def test_a_decision_made_after_the_snapshot_is_not_mistaken_for_a_new_one(saved):
    lost, restarted = pa.Agent.load(saved).choose(), pa.Agent.load(saved)
    assert restarted.choose().id != lost.id
    with pytest.raises(pa.InputError, match="after this one was saved"):
        restarted.update(lost, 1)


def test_restarts_without_end_keep_the_file_small_and_old_decisions_good(saved):
    agent = pa.Agent.load(saved)
    oldest, sizes = agent.choose(), []
    for _ in range(250):
        agent.save(saved)
        agent = pa.Agent.load(saved)
        agent.update(agent.choose(), 0)
        sizes.append(saved.stat().st_size)
    assert sizes[-1] < sizes[120] + 200
    assert agent.update(oldest.id, 1)


def optimist(mean, count, t):
    return mean + 1 / count


def test_a_users_function_is_given_again(saved):
    agent = pa.Agent(2, optimist)
    agent.observe(1, 3)
    agent.save(saved)
    with pytest.raises(pa.SnapshotError, match="policy="):
        pa.Agent.load(saved)
    with pytest.raises(pa.SnapshotError, match="was saved with"):
        pa.Agent.load(saved, "ucb")
    assert pa.Agent.load(saved, optimist).values() == {0: 0, 1: 3}
