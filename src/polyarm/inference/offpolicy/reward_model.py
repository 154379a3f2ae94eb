"""Predicts every arm's reward in each row, from other rows alone.

The rows are dealt into folds, and each fold is predicted by a model of the others.
"""

from collections.abc import Iterator

import numpy as np

from polyarm.inference.logs.cases import Cases
from polyarm.inference.offpolicy.chances import ByArm
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.player import Player
from polyarm.policies.lin_epsilon_greedy import LinEpsilonGreedy
from polyarm.tables.limits import check_limit

FOLDS = 4
MOST_CELLS = 5_000_000
# Shuffled, and of a length with a large prime factor, so that no cycle in a log keeps in step.
_DEAL = np.random.default_rng(0).permuted(np.tile(np.arange(FOLDS), (8209, 1)), axis=1).ravel()
_DEALS = np.tile(_DEAL, 2)


def folds_of(rows: slice) -> np.ndarray:
    first = rows.start % len(_DEAL)
    return _DEALS[first : first + rows.stop - rows.start]


class Averages:
    """The mean of a row's position, plus how far each arm lies from that on average."""

    width = 1.0

    def __init__(self, cases: Cases) -> None:
        log, arms, self._position = cases.log, len(cases.log.arms), cases.position
        places = 1 if self._position is None else int(self._position.max()) + 1
        check_limit(log.name, places * arms, MOST_CELLS, "positions × arms")
        totals = np.zeros((2, FOLDS * places * arms))
        for rows in cases.stretches():
            cell = self._lines(rows) * arms + log.arm[rows]
            np.add.at(totals[0], cell, 1.0)
            np.add.at(totals[1], cell, log.reward[rows])
        own = totals.reshape(2, places, FOLDS, arms)
        count, earned = np.einsum("spfa,fg->spga", own, 1 - np.eye(FOLDS))  # of the other folds

        # One imagined row at the mean above it steadies each mean.
        overall = earned.sum(axis=(0, 2)) / count.sum(axis=(0, 2)).clip(1)
        by_place = ((earned.sum(axis=2) + overall) / (count.sum(axis=2) + 1))[..., None]
        by_arm = (earned - count * by_place).sum(axis=0) / (count.sum(axis=0) + 1)
        self._table = (by_place + by_arm).reshape(-1, arms)

    def _lines(self, rows: slice) -> np.ndarray:
        fold = folds_of(rows)
        return fold if self._position is None else self._position[rows] * FOLDS + fold

    def __call__(self, rows: slice) -> ByArm:
        return ByArm(self._table, self._lines(rows))

    def without(self, fold: int, rows: np.ndarray) -> ByArm:
        """What the model that never saw this fold says of any rows."""
        place = np.zeros_like(rows) if self._position is None else self._position[rows]
        return ByArm(self._table, place * FOLDS + fold)


class Regression:
    """The averages, drawn toward the linear policies' ridge regression as far as that has helped.

    So a context that says nothing adds next to no noise.
    """

    def __init__(self, contexts: Contexts) -> None:
        self._cases, self._averages = contexts.cases, Averages(contexts.cases)
        policy = LinEpsilonGreedy(epsilon=0)
        self._players = [Player.fresh(policy, contexts, probabilities=False) for _ in range(FOLDS)]
        self.width = self._players[0].width
        self._trust = [*map(self._fit, range(FOLDS))]

    def _fit(self, fold: int) -> float:
        """Teach a fold's model all the others. The last of them first shows how far to trust it."""
        log, player, trial = self._cases.log, self._players[fold], (fold + 1) % FOLDS
        agreement = spread = 0.0
        for rows in self._rows_in(set(range(FOLDS)) - {fold, trial}):
            player.learn_rows(rows)
        for rows in self._rows_in({trial}):
            arm = log.arm[rows]
            base = self._averages.without(fold, rows).of(arm)
            shift = ByArm.in_full(player.values(rows)).of(arm) - base
            agreement += float((shift * (log.reward[rows] - base)).sum())
            spread += float((shift * shift).sum())
        for rows in self._rows_in({trial}):
            player.learn_rows(rows)
        return float(np.clip(agreement / spread, 0, 1)) if spread else 0.0

    def _rows_in(self, folds: set[int]) -> Iterator[np.ndarray]:
        for rows in self._cases.stretches(self.width):
            yield rows.start + np.flatnonzero(np.isin(folds_of(rows), [*folds]))

    def __call__(self, rows: slice) -> ByArm:
        table, line = self._averages(rows)
        predicted = table[line]
        for fold, (player, trust) in enumerate(zip(self._players, self._trust, strict=True)):
            own = np.flatnonzero(folds_of(rows) == fold)
            predicted[own] += trust * (player.values(rows.start + own) - predicted[own])
        return ByArm.in_full(predicted)


RewardModel = Averages | Regression


def reward_model(contexts: Contexts) -> RewardModel:
    cases = contexts.cases
    described = cases.context or cases.arm_features is not None
    return Regression(contexts) if described else Averages(cases)
