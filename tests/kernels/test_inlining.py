"""A kernel is called as the function would be in Python."""

import numba

from polyarm.kernels.compile import kernel


@kernel
def digits(hundreds, tens=2, units=3.5):
    return 100 * hundreds + 10 * tens + units


@kernel
def last(*numbers):
    return numbers[-1]


def calls(x):
    return digits(x), digits(x, 7), digits(x, units=1), digits(tens=x, hundreds=4), last(x, 2 * x)


def test_defaults_keywords_and_starred_arguments():
    assert numba.njit(calls)(5) == calls(5) == (523.5, 573.5, 521, 453.5, 10)
