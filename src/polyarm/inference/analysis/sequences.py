"""Confidence sequences for a mean from 0 to 1: bounds that hold at every count at once.

Each rules a mean out when a bet against it has grown by 1/α. If the mean is true, the bet is a
nonnegative supermartingale whoever chose when to sample, so by Ville's inequality that ever
happens with chance at most α.
"""

import numpy as np

# The best stake λ is about 3.5/√(n·variance). Most weight goes to n·variance from 10 to 100,000.
_OCTAVES = np.arange(-2.0, 15.0)
_STAKES = 2**-_OCTAVES
_WEIGHTS = 1 / (1 + ((_OCTAVES - 4) / 4.5) ** 4)
_LOG_WEIGHTS = np.log(_WEIGHTS / _WEIGHTS.sum())
_NEWTON_STEPS = 3
_CACHED = 512  # bounds at a time, so that their bets stay in the processor's cache


def binomial_low(
    mean: np.ndarray, count: np.ndarray, alpha: float, boldness: np.ndarray | float = 1.0
) -> np.ndarray:
    """The lower bound, exact for any rewards from 0 to 1 and tight for clicks.

    The bet against p is the mixture over λ of exp(λ·successes) / (1 − p + p·e^λ)^count.
    `boldness` scales every λ.

    >>> binomial_low(np.array(0.1), np.array(10_000), 0.025).round(4).item()
    0.0902
    """
    given = np.broadcast_arrays(mean, count, boldness)
    # Among many arms, or pairs of them, most cases recur.
    rows = np.column_stack([each.ravel() for each in given]).astype(float)
    cases, places = np.unique(rows.view("V24"), return_inverse=True)
    rows = cases.view(float).reshape(-1, 3)
    parts = np.split(rows, range(_CACHED, len(rows), _CACHED))
    lows = np.concatenate([_binomial_low(part, alpha) for part in parts])
    return lows[places].reshape(given[0].shape)


def _binomial_low(rows: np.ndarray, alpha: float) -> np.ndarray:
    mean, count, boldness = rows.T[..., None]
    stake = _STAKES * boldness
    gain, head_start = np.expm1(stake), _LOG_WEIGHTS + np.log(alpha)

    # Start where some λ wins by itself. The log of the bet is convex in p, so Newton's steps
    # approach the bound from below and are valid wherever they stop.
    alone = np.expm1(stake * mean + head_start / count) / gain
    low = alone.max(axis=-1, keepdims=True).clip(0)
    for _ in range(_NEWTON_STEPS):
        bets = np.exp(head_start + count * (stake * mean - np.log1p(low * gain)))
        wealth = bets.sum(axis=-1, keepdims=True)
        slope = (bets * count * gain / (1 + low * gain)).sum(axis=-1, keepdims=True)
        low = (low + np.log(wealth) * wealth / slope).clip(0)
    return low[..., 0]


def bernstein_low(
    mean: np.ndarray, variance: np.ndarray, count: np.ndarray, alpha: float
) -> np.ndarray:
    """The lower bound, exact for any rewards from 0 to 1 and tight where their variance is small.

    The bet against μ is exp(λ·Σ(x − μ) − ψ·Σ(x − μ)²), with ψ = −ln(1 − λ) − λ (Fan, Grama and
    Liu, 2015). Each λ gets its share of α, and wins where λd − ψ·(variance + d²) ≥ bar, for
    d = mean − μ.
    """
    stake = _STAKES / (1 + _STAKES)
    psi = -np.log1p(-stake) - stake
    bar = psi * variance[..., None] - (_LOG_WEIGHTS + np.log(alpha)) / count[..., None]
    room = stake**2 - 4 * psi * bar
    margin = np.where(room >= 0, 2 * bar / (stake + np.sqrt(room.clip(0))), 1)
    return (mean - margin.min(axis=-1)).clip(0)
