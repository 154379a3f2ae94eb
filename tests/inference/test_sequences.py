import numpy as np
import pytest
from scipy import optimize, special, stats

from polyarm.inference.analysis import sequences
from polyarm.inference.analysis.intervals import Estimate, difference, lift


def estimate(value, low, high):
    return Estimate(*np.array([value, low, high], float))


@pytest.mark.parametrize(("wins", "count"), [(3, 10), (10, 10), (40, 4000), (5e8, 1e9), (90, 1e12)])
def test_the_binomial_bound_is_where_the_bet_pays_off(wins, count):
    def log_wealth(p):
        stakes = sequences._STAKES
        bets = stakes * wins - count * np.log1p(p * np.expm1(stakes))
        return special.logsumexp(bets + sequences._LOG_WEIGHTS) + np.log(0.025)

    mean = wins / count
    root = optimize.brentq(log_wealth, 0, mean, xtol=1e-30)
    low = sequences.binomial_low(np.array(mean), np.array(count), 0.025)
    assert mean - low == pytest.approx(mean - root, rel=1e-4)
    assert low <= root * (1 + 1e-9)


@pytest.mark.parametrize("rate", [0.01, 0.5, 0.97])
@pytest.mark.parametrize("bound", ["binomial", "bernstein"])
def test_the_exact_chance_of_ever_missing_is_within_alpha(bound, rate):
    surviving, missed = np.ones(1), 0.0
    for count in range(10, 1001, 10):
        surviving = np.convolve(surviving, stats.binom.pmf(range(11), 10, rate))
        mean, counts = np.arange(count + 1) / count, np.full(count + 1, count)
        if bound == "binomial":
            low = sequences.binomial_low(mean, counts, 0.1)
        else:
            low = sequences.bernstein_low(mean, mean * (1 - mean), counts, 0.1)
        missed += surviving[low > rate].sum()
        surviving[low > rate] = 0
    assert 0 < missed <= 0.1


def test_a_difference_adds_the_facing_margins_as_squares():
    assert difference(estimate(10, 7, 15), estimate(2, -10, 6)) == pytest.approx((8, 3, 21))


def test_lift_ends_where_the_scaled_difference_reaches_zero():
    first, second = estimate(10, 8, 13), estimate(5, 4.5, 7)
    value, low, high = lift(first, second)
    assert value == 1
    assert difference(first, Estimate(*(1 + low) * np.array(second))).low == pytest.approx(0)
    assert difference(first, Estimate(*(1 + high) * np.array(second))).high == pytest.approx(0)


def test_lift_has_no_top_if_the_control_may_be_zero():
    assert lift(estimate(10, 8, 13), estimate(1, 0, 3)).high == np.inf
