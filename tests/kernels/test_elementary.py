"""The polynomials against libm, to the accuracy that their docstrings state."""

import numba
import numpy as np
from numpy.testing import assert_allclose

from polyarm.kernels.elementary import exp, log


@numba.njit
def apply(xs):
    out = np.empty((2, len(xs)))
    for at, x in enumerate(xs):
        out[0, at], out[1, at] = log(x), exp(x)
    return out


def test_log():
    near_one = np.geomspace(1e-16, 0.5, 10_000)
    everywhere = np.geomspace(2.3e-308, 1e308, 100_000)
    xs = np.concatenate([everywhere, np.linspace(0.5, 2, 100_001), 1 + near_one, 1 - near_one])
    assert_allclose(apply(xs)[0], np.log(xs), rtol=2e-15, atol=0)


def test_exp():
    tiny = np.geomspace(1e-300, 1, 1000)
    xs = np.concatenate([np.linspace(-700, 709, 200_001), tiny, -tiny])
    assert_allclose(apply(xs)[1], np.exp(xs), rtol=2e-15, atol=0)


def test_exp_is_exact_at_zero_and_vanishes_far_below():
    assert apply(np.array([0, -700.1, -1e5, -1e300, -np.inf]))[1].tolist() == [1, 0, 0, 0, 0]
