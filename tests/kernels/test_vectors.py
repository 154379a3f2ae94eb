import numpy as np
import pytest
from numba.core.errors import TypingError

from polyarm.kernels.compile import kernel
from polyarm.kernels.machine import run
from polyarm.kernels.record import PER_LANE, Lanes, Record
from polyarm.kernels.vectors import add_product, count_below, load, repeated, store, total

FIELDS = {"x": Lanes(rows=2, each=(2, 4)), "out": Lanes(rows=10), "sum": PER_LANE, "low": PER_LANE}


@kernel
def arithmetic(s, _):
    a, b = load(s.x, 0), load(s.x, 7)
    store(s.out, 1, add_product(a - b, a * b, a + repeated(2.0)))
    s.sum[0] = total(b) + s.out[1, 0]
    s.low[0] = count_below(b, repeated(100.0))


def test_vectors_compute_what_numpy_does():
    record = Record(FIELDS, 1, 1)
    record.x[:, 0] = x = np.arange(16.0) ** 2
    run(arithmetic, record, record)
    a, b = x[:8], x[7:15]
    expected = a - b + a * b * (a + 2)
    assert record.out[:, 0].tolist() == [0, *expected, 0]
    assert record.sum[0] == b.sum() + expected[0]
    assert record.low[0] == (b < 100).sum()


def test_state_in_several_lanes_is_not_read_as_a_vector():
    record = Record(FIELDS, 1, 2)
    with pytest.raises(TypingError):
        run(arithmetic, record, record)
