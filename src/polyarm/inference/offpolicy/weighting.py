"""The estimators for a policy that does not learn: IPS, SNIPS, direct and doubly robust."""

import math

import numpy as np

from polyarm.inference.logs.cases import Cases
from polyarm.inference.offpolicy.bounds import Moments
from polyarm.inference.offpolicy.estimates import Assessment, Estimate, Rewards
from polyarm.inference.offpolicy.reward_model import RewardModel
from polyarm.inference.offpolicy.support import Support
from polyarm.inference.offpolicy.targets import Target

_REACH = 3  # standard deviations of the rewards: how far the rarest choices' mean may lie


def weigh(
    cases: Cases, rewards: Rewards, target: Target, model: RewardModel, densities: bool = False
) -> Assessment:
    """IPS and SNIPS and, if every arm's chance is known, the direct and doubly robust estimates."""
    log, covered, direct, expected = cases.log, 0.0, 0.0, None
    weights, terms = np.empty(len(log)), np.empty(len(log))
    for rows in cases.stretches(max(target.width, model.width)):
        chances, arm, predicted = target.chances(rows), log.arm[rows].astype(np.intp), model(rows)
        weight = np.divide(chances.of(arm), cases.probability[rows], out=weights[rows])
        covered += chances.share(cases.plays > 0) * len(arm) / len(log)
        if (expected := chances.average(predicted)) is not None:
            direct += float(expected.sum()) / len(log)
            np.add(expected, weight * (log.reward[rows] - predicted.of(arm)), out=terms[rows])

    largest = float(weights.max())
    support = Support.of(
        Moments.of(weights), largest, _unplayed(cases, 1 - covered, weights, largest)
    )
    heaviest = (
        largest if support.gap or densities else _heaviest(weights, cases.probability, largest)
    )
    modelled = {}
    if expected is not None:
        robust = _estimate(Moments.of(terms), direct, support, heaviest, rewards)
        # Only the weights can show how wrong a model is, so it borrows their interval.
        modelled = {"direct": rewards.settled(direct, robust.low, robust.high, 0), "dr": robust}

    earned = Moments.of(np.multiply(weights, log.reward, out=terms))
    plain = _estimate(earned, 0.0, support, heaviest, rewards)
    normalised = Estimate(math.nan, math.nan, math.nan)
    if scale := support.mean_weight:
        value = earned.mean / scale
        np.multiply(np.subtract(log.reward, value, out=terms), weights, out=terms)
        size, _, squares, cubes = Moments.of(terms)
        linearised = Moments(size, value, squares / scale**2, cubes / scale**3)
        normalised = _estimate(linearised, value, support, heaviest, rewards, 1 / scale)
    estimates = {"ips": plain, "snips": normalised, **modelled}
    return Assessment(target.name, support, estimates, target.notes)


def _unplayed(cases: Cases, share: float, weights: np.ndarray, largest: float) -> float:
    """The `share` of a policy's choices that falls on arms never played, unless luck explains it.

    Among many arms some are missed by chance, about as much as others are met just once (Good and
    Turing), and the weights make up for that.
    """
    if share < 1e-6:
        return 0.0
    once = weights[cases.plays[cases.log.arm] == 1]
    luck = once.sum() + 3 * math.sqrt(np.square(once).sum() + largest**2)
    return share if share * len(weights) > luck else 0.0


def _heaviest(weights: np.ndarray, probability: np.ndarray, largest: float) -> float:
    """The largest weight that was met, or that the rows show could have been.

    The arms that a row did not play had 1 − p of the log's chance and 1 − wp of the policy's, so
    one of them weighs at least that ratio. It counts for no more than such rows have at stake.
    """
    rows = np.flatnonzero(probability > 1 - 1 / max(largest, 1))
    missed = 1 - weights[rows] * probability[rows]
    ratios = missed / np.maximum(1 - probability[rows], 1e-300)
    order = np.flatnonzero(ratios > largest)
    order = order[np.argsort(-ratios[order])]
    return float(np.minimum(ratios[order], missed[order].cumsum()).max(initial=largest))


def _estimate(
    terms: Moments,
    base: float,
    support: Support,
    largest: float,
    rewards: Rewards,
    scale: float = 1.0,
) -> Estimate:
    """The mean of terms of the form base + scale·weight·(reward − base).

    Skewed weights mislead by what is absent: the heavy row that did not happen to pay. So each
    bound imagines one more row: of typical weight with the most extreme reward, or else of the
    largest weight with a reward well out of the ordinary, whichever is worse.
    """
    typical = support.rows * support.mean_weight / (support.effective_size or 1)
    reach = _REACH * rewards.moments.sd
    unusual = np.clip(terms.mean + np.array([-reach, reach]), rewards.lowest, rewards.highest)
    extreme = np.array([rewards.lowest, rewards.highest])
    feared = base + scale * np.array([0, *typical * (extreme - base), *largest * (unusual - base)])
    return rewards.settled(terms.mean, *terms.interval(feared.min(), feared.max()), support.gap)
