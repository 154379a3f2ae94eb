"""Signs that a log is not what its intervals assume."""

import numpy as np
import polars as pl

from polyarm.inference.analysis.scale import Scale
from polyarm.inference.analysis.sums import ratio
from polyarm.inference.logs.log import Log

FALSE_ALARMS = 0.001  # of the check on traffic, over all looks at a sound log
_ROUNDING = 1.002  # 0.333 passes for a third
_STAKES = 2 ** -np.arange(1.0, 13.0)
_HEAVIEST_TAIL = 1.4  # a Pareto index; under 2 there is no variance, and under 1 no mean
_FEWEST_LARGE = 10
_MOVED = 4  # standard errors


def sorted_by(log: Log, trials: np.ndarray) -> str | None:
    """Either "arm" or "reward", if the rows' order follows that rather than time.

    Rows are by arm, perhaps day by day, if the arm changes far less often than it would with the
    `trials` of each [stretch, arm] shuffled.
    """
    lengths = trials.sum(axis=1)
    shuffled = (lengths - ratio((trials**2).sum(axis=1), lengths)).sum()
    played = np.count_nonzero(trials.sum(axis=0))
    if played > 1 and np.count_nonzero(np.diff(log.arm)) < max(played, shuffled / 4):
        return "arm"
    rises, falls = log.reward[1:] > log.reward[:-1], log.reward[1:] < log.reward[:-1]
    return "reward" if rises.any() != falls.any() else None


def split_moves(trials: np.ndarray) -> bool:
    """Whether the arms' shares differ from stretch to stretch by more than luck (Pearson's χ²)."""
    lengths, counts = trials.sum(axis=1), trials.sum(axis=0)
    freedom = (len(lengths) - 1) * (np.count_nonzero(counts) - 1)
    if freedom <= 0:
        return False
    expected = np.outer(lengths, counts) / counts.sum()
    excess = ratio((trials - expected) ** 2, expected).sum() - freedom
    return bool(excess > _MOVED * np.sqrt(2 * freedom))


def heavy_tailed(log: Log, scale: Scale) -> bool:
    """Whether the largest rewards fall off so slowly that far larger ones must be yet to come.

    This is Hill's estimate of the tail's index, from the √n largest of n departures from the
    typical reward.
    """
    if scale.kind != "open":
        return False
    sizes = np.abs(log.reward[log.reward != scale.typical] - scale.typical)
    if len(sizes) < 2 * _FEWEST_LARGE:
        return False
    large = max(_FEWEST_LARGE, int(np.sqrt(len(sizes))))
    sizes.partition(-large - 1)
    return bool(np.log(sizes[-large:] / sizes[-large - 1]).mean() > 1 / _HEAVIEST_TAIL)


def misallocated(log: Log) -> tuple[int, bool] | None:
    """An arm whose traffic belies the probabilities, and whether it had too much.

    At each trial, X = [the arm was chosen]/probability has mean 1, or 0 if the arm is not on
    offer. So ∏(1 + λ(X − 1)) is a supermartingale, in any order of the rows and whichever arms
    come and go. The same bet on the average X of all other arms finds an arm with too little.
    """
    arms = len(log.arms)
    if log.probability is None or arms < 2:
        return None
    arm, worth, count = _grouped(log.arm, log.probability)
    # An arm is tested because it was seen, so one sighting of it is no evidence.
    count[np.unique(arm, return_index=True)[1]] -= 1

    def gains(worth: np.ndarray) -> np.ndarray:
        bets = (count * np.log1p(worth * stake / (1 - stake)) for stake in _STAKES)
        return np.array([np.bincount(arm, bet, arms) for bet in bets])

    shared = gains(worth / (arms - 1))
    won = np.stack([gains(worth), shared.sum(axis=1, keepdims=True) - shared])
    wealth = np.logaddexp.reduce(won + len(log) * np.log1p(-_STAKES)[:, None], axis=1)
    if wealth.max() < np.log(wealth.size * len(_STAKES) / FALSE_ALARMS):
        return None
    side, culprit = np.unravel_index(wealth.argmax(), wealth.shape)
    return int(culprit), bool(side == 0)


def _grouped(arm: np.ndarray, probability: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each distinct arm and 1/probability, the largest first in each arm, and its count."""
    rows = pl.LazyFrame({"arm": arm, "chance": probability})
    groups = rows.group_by("arm", pl.col("chance").round_sig_figs(4)).len().sort("arm", "chance")
    arms, chances, counts = (column.to_numpy() for column in groups.collect(engine="streaming"))
    return arms, 1 / (chances * _ROUNDING), counts.astype(float)
