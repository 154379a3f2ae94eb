"""The generator against its published outputs, and the samplers against SciPy."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import Machine
from polyarm.kernels.normal import fill_normal, normal_pair, student_t
from polyarm.kernels.random import fork, uniform
from polyarm.kernels.record import PER_ARM, Lanes, Record
from tests.by_hand import run_step
from tests.sampling import assert_follows, assert_independent

EXTREMES = np.array([0, 2**64 - 1], np.uint64)


@numba.njit
def outputs(seed, count):
    out = np.empty(count, np.uint64)
    for at in range(count):
        out[at] = fork(seed, at)
    return out


@numba.njit
def draw(bits, freedom=1.0):
    """Rows of uniform draws, the two normal draws, and Student's t."""
    out = np.empty((4, len(bits)))
    for at, each in enumerate(bits):
        out[0, at], out[3, at] = uniform(each), student_t(freedom, each)
        out[1, at], out[2, at] = normal_pair(each)
    return out


@pytest.fixture(scope="module")
def bits():
    return outputs(np.uint64(1), 1_000_000)


def test_fork_is_splitmix64():
    assert outputs(np.uint64(1234567), 5).tolist() == [
        6457827717110365317,
        3203168211198807973,
        9817491932198370423,
        4593380528125082431,
        16408922859458223821,
    ]
    assert outputs(np.uint64(0), 2).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


def test_uniform(bits):
    u = draw(bits, 1.0)[0]
    assert_follows(u, stats.uniform())
    assert_independent(u[:-1], u[1:])


def test_extreme_bits_give_finite_draws():
    u, x, y, t = draw(EXTREMES, 1.0)
    assert 0 < u[0] < 1e-15
    assert 1 - 1e-15 < u[1] < 1
    assert 7.5 < np.hypot(x[0], y[0]) < 8
    assert np.isfinite([x, y, t]).all()


def test_normal_pair_is_box_muller_to_single_precision(bits):
    bits = np.concatenate([bits, bits >> np.uint64(20), EXTREMES])  # with the far tails
    _, x, y, _ = draw(bits, 1.0)
    u = np.float32(((bits >> np.uint64(24)) + 0.5) / 2**40).astype(float)
    angle = ((((bits & np.uint64(0xFFFFFF)) >> np.uint64(2)) + 0.5) / 2**22 - 0.5) * np.pi / 2
    east = np.where(bits & np.uint64(1), -1, 1) * np.cos(angle)
    pair = np.where(bits & np.uint64(2), [np.sin(angle), east], [east, np.sin(angle)])
    assert_allclose([x, y], np.sqrt(-2 * np.log(u)) * pair, rtol=4e-7)


def test_normal_pair(bits):
    _, x, y, _ = draw(bits, 1.0)
    for each in (x, y, (x + y) / np.sqrt(2)):
        assert_follows(each, stats.norm())
    assert_follows(np.arctan2(y, x), stats.uniform(-np.pi, 2 * np.pi))
    assert_independent(x, y)


@pytest.mark.parametrize("freedom", [1.0, 2.0, 3.5, 30.0, 1e4, 1e9])
def test_student_t(bits, freedom):
    assert_follows(draw(bits, freedom)[3], stats.t(freedom))


@kernel
def fill(own, shared):
    fill_normal(own.out, shared, own.purpose)


def normals(arms, steps, purpose=0, streams=range(64)):
    """Draws as [step, arm, lane]. Neighbouring stream keys are the hardest case."""
    shared = Record({"step": 0, "stream": Lanes("uint64")}, arms, len(streams))
    shared.stream[:] = streams
    machine = Machine({"out": PER_ARM, "purpose": purpose}, {"fill": fill}, shared)
    out = np.empty((steps, arms, len(streams)))
    for step in range(steps):
        shared.step = step
        run_step(machine, "fill", shared)
        out[step] = machine.record.out
    return out


@pytest.mark.parametrize("arms", [1, 4, 5])
def test_every_arm_is_normal_and_independent_of_the_others(arms):
    z = normals(arms, 1000)
    for arm in range(arms):
        assert_follows(z[:, arm], stats.norm())
        for other in range(arm):
            assert_independent(z[:, arm], z[:, other])


def test_steps_lanes_and_purposes_are_independent():
    z, other_purpose = normals(4, 1000), normals(4, 1000, purpose=1)
    assert_independent(z[:-1], z[1:])
    assert_independent(z[..., :-1], z[..., 1:])
    assert_independent(z, other_purpose)
    pairs = [each[:, :2] + 1j * each[:, 2:] for each in (z, other_purpose)]
    assert len(np.unique(pairs)) == z.size  # no bits are used twice


def test_one_lane_draws_what_it_would_among_many():
    assert np.array_equal(normals(21, 50, streams=[37])[..., 0], normals(21, 50)[..., 37])
