"""Any regressor with `fit` and `predict` as the model of the reward."""

import copy
import math
import re
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np

from polyarm.errors import InputError, LimitError
from polyarm.kernels.apart import with_steps_apart
from polyarm.kernels.compile import call, kernel
from polyarm.kernels.machine import InPython, then
from polyarm.kernels.record import PER_ARM, PER_LANE, Array, Fields, Lanes, Record
from polyarm.kernels.record_type import scratch
from polyarm.policies.contract import ARM_NUMBER, Policy, Program, Setting
from polyarm.policies.models.encoder import encode_arm, encode_context, encoder, learn_row, width
from polyarm.policies.models.sums import MOST_BYTES
from polyarm.policies.selection import find_top, on_offer, tries
from polyarm.policies.square_cb import pick_by_gap
from polyarm.specs.rules import MismatchError, Rule, number, whole

LEAST_ROWS = 10  # that a regressor is fitted to
GROWTH = 4  # it is refitted when one row in so many is new


def _as_regressor(given: Any) -> Any:
    if isinstance(given, type) or not (hasattr(given, "fit") and hasattr(given, "predict")):
        raise MismatchError
    return given


class Regressor(Policy, name=None):
    """SquareCB on the predictions of a regressor of yours, such as trees or a neural network.

    A copy is fitted for each arm, or one for all if they have features, to z-scores and one-hots.
    The latest rows are kept, and the copies are fitted anew whenever a fifth of those are new.
    They are made again from those rows, so a snapshot holds no pickle.

    Args:
        model: An unfitted regressor in the style of scikit-learn.
        gamma: As in `square_cb`. More explores less.
        memory: How many of the latest rewards it learns from. It forgets the rest.
    """

    model: Annotated[Any, Rule("an object with fit(X, y) and predict(X)", _as_regressor)]
    gamma: Annotated[float, number(0, 1e12)] = 3.0
    _: KW_ONLY
    memory: Annotated[int, whole(2 * LEAST_ROWS, 10**8)] = 10_000

    needs_context = True

    def __repr__(self) -> str:
        """With no line breaks or addresses, since a snapshot is matched to its policy by this."""
        written = " ".join(super().__repr__().split())
        return re.sub(r" at 0x[0-9a-fA-F]+", "", written)

    def program(self, setting: Setting) -> Program:
        setting.require_context(self)
        fields = with_steps_apart(encoder(setting), learn_row=learn_row)
        sides = 1 + bool(setting.arm_columns)
        row, slots = (sides, fields["room"]), self.memory + self.memory // GROWTH
        if 8 * slots * math.prod(row) > MOST_BYTES:
            raise LimitError(f"{self}: its rows would pass {MOST_BYTES >> 30} GB. Lower memory=.")
        own: Fields = {
            **{"gamma": self.gamma, "memory": self.memory, "slots": slots, "sides": sides},
            "row_x": Lanes(rows=slots, each=row),
            "row_arm": Lanes(ARM_NUMBER, slots),
            "row_reward": Lanes(rows=slots),
            # The rows learned, and the features' number and scale, when a fit last fell due.
            "fit_rows": Lanes("int64"),
            "fit_width": Lanes("int64", sides),
            **dict.fromkeys(["fit_centre", "fit_spread"], Lanes(rows=1, each=row)),
            "asked": Lanes(rows="arms" if sides > 1 else 1, each=row),
            "reward_sd": PER_LANE,
            **dict.fromkeys(["value", "score", "count", "recent"], PER_ARM),
        }
        fits = Fits(self.model)
        choose = then(encode_offers, InPython(fits.predict), pick)
        start = InPython(lambda s, turn: fits.forget())
        return Program(
            {**fields, **own}, choose, update, start, reads="features", one_lane=True, work=1e6
        )


class Fits:
    """The fitted copies of a regressor. They follow from the state, and so are no part of it."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.forget()

    def forget(self) -> None:
        self._rows, self._mean, self._sd = 0, 0.0, 0.0
        self._fitted: dict[int, Any] = {}

    def predict(self, s: Record, turn: Record) -> None:
        """Write `value`. An arm with too few rows for a fit has the mean of its latest rewards."""
        if self._rows != s.fit_rows[0]:
            self._fit(s)
        offered = turn.offered[:, 0] != 0 if turn.restricted else np.ones(s.arms, bool)
        values = s.recent[:, 0].copy() if s.sides == 1 else np.full(s.arms, self._mean)
        asked = _scaled(s, s.asked, offered if s.sides > 1 else np.array([0]))
        for arm, fitted in self._fitted.items():
            if s.sides > 1:
                values[offered] = self._ask(fitted, asked)
            elif offered[arm]:
                values[arm] = self._ask(fitted, asked.copy())[0]  # a model may scale in place
        s.value[:, 0], s.reward_sd[0] = values, self._sd

    def _ask(self, fitted: Any, rows: np.ndarray) -> np.ndarray:
        answers = np.ravel(fitted.predict(rows))
        if len(answers) != len(rows) or not np.isfinite(answers).all():
            raise InputError(f"{type(fitted).__name__} must predict one finite number a row.")
        return self._mean + self._sd * answers

    def _fit(self, s: Record) -> None:
        rows = int(s.fit_rows[0])
        slots = np.arange(max(rows - s.memory, 0), rows) % s.slots
        x, rewards = _scaled(s, s.row_x, slots), s.row_reward[slots, 0]
        arms = s.row_arm[slots, 0] if s.sides == 1 else np.zeros(len(slots), int)
        mean, sd = rewards.mean(), rewards.std()
        targets, fitted = (rewards - mean) / (sd or 1.0), {}
        for arm, count in zip(*np.unique(arms, return_counts=True), strict=True):
            if arm < s.arms and count >= LEAST_ROWS:
                fitted[int(arm)] = model = _seeded_copy(self._model)
                model.fit(x[arms == arm], targets[arms == arm])
        self._rows, self._mean, self._sd, self._fitted = rows, mean, sd, fitted


def _scaled(s: Record, encoded: np.ndarray, which: np.ndarray) -> np.ndarray:
    """Some encoded rows as z-scores, in the features of the last fit, or else as one constant."""
    place = np.tile(np.arange(s.room), s.sides)
    used = np.flatnonzero((place > 0) & (place < s.fit_width.repeat(s.room)))
    rows = encoded.reshape(-1, len(place))[which]
    if not len(used):
        return np.ones((len(rows), 1))
    return (rows[:, used] - s.fit_centre[used, 0]) / s.fit_spread[used, 0]


def _seeded_copy(model: Any) -> Any:
    """A copy that the same rows will always fit alike."""
    model = copy.deepcopy(model)
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    unseeded = [k for k, v in parameters.items() if k.endswith("random_state") and v is None]
    return model.set_params(**dict.fromkeys(unseeded, 0)) if unseeded else model


@kernel
def _keep(s: Record, out: Array, row: int) -> None:
    for feature in range(s.sides * s.room):
        out[row * s.sides * s.room + feature, 0] = s.x[feature, 0]


@kernel
def encode_offers(s: Record, turn: Record) -> None:
    encode_context(s, turn)
    if s.sides == 1:
        _keep(s, s.asked, 0)
        return
    for arm in range(s.arms):
        if on_offer(turn, arm, 0):
            encode_arm(s, turn, arm)
            _keep(s, s.asked, arm)


@kernel
def pick(s: Record, turn: Record) -> None:
    """An arm that needs a model of its own is among the leaders until it has the rows for one."""
    top = scratch(turn, -math.inf)
    find_top(top, s.value, turn)
    for arm in range(s.arms):
        untried = s.sides == 1 and tries(s.count, turn, arm, 0) < LEAST_ROWS
        s.score[arm, 0] = top[0] if untried else s.value[arm, 0]
    remembered = min(s.rows_learned[0], s.memory)
    pick_by_gap(s.score, s.gamma * math.sqrt(remembered), s.reward_sd[0], turn)


@kernel
def update(s: Record, turn: Record) -> None:
    if not turn.due[0]:
        return
    slot, arm, reward = int(s.rows_learned[0]) % s.slots, turn.arm[0], turn.reward[0]
    call(s.learn_row, s, turn)
    _keep(s, s.row_x, slot)
    s.row_arm[slot, 0], s.row_reward[slot, 0] = arm, reward
    s.count[arm, 0] += 1
    s.recent[arm, 0] += (reward - s.recent[arm, 0]) / min(s.count[arm, 0], 2 * LEAST_ROWS)
    # The spare slots hold the rows that come before the next fit, so the last one's are all there.
    wait = min(max(s.fit_rows[0] // GROWTH, LEAST_ROWS), s.slots - s.memory)
    if s.rows_learned[0] >= s.fit_rows[0] + wait:
        s.fit_rows[0] = int(s.rows_learned[0])
        for side in range(s.sides):
            s.fit_width[side, 0] = width(s, side)
        for row in range(s.sides * s.room):
            s.fit_centre[row, 0], s.fit_spread[row, 0] = s.centre[row, 0], s.spread[row, 0]
