"""Evaluation where the logged choices are points of an interval, each with its density.

No logged point is ever exactly the one that another policy would choose. So that policy is
smoothed: its point is spread evenly over a window, and a row weighs that density over the log's
(Kallus and Zhou, 2018). The estimate is unbiased for the smoothed policy.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from polyarm.agent.base import BaseAgent
from polyarm.agent.cells import Block
from polyarm.agent.points import PointAgent
from polyarm.errors import InputError, TableError
from polyarm.inference.logs.cases import Cases, most_uneven
from polyarm.inference.logs.log import SMALLEST_PROBABILITY, Log
from polyarm.inference.logs.opened import Opened
from polyarm.inference.offpolicy.chances import LoggedOnly
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.estimates import Assessment, Rewards
from polyarm.inference.offpolicy.evaluation import Evaluation
from polyarm.inference.offpolicy.reward_model import Averages
from polyarm.inference.offpolicy.targets import Target
from polyarm.inference.offpolicy.weighting import weigh
from polyarm.kernels.compile import do_nothing
from polyarm.policies.contract import Policy
from polyarm.policies.points import FixedPoint, UniformPoint
from polyarm.specs.actions import BOX, Box
from polyarm.specs.rules import number
from polyarm.tables.blanks import Blank

DRAWS = 16  # of a policy's point in each row; more would only lessen the variance a little
DEFAULT_POINTS = 5
BANDWIDTH = number(1e-6, 1)
_PARTS = 10  # of the interval, in each of which an even spread has as many points


def evaluate_points(
    opened: Opened,
    candidates: Sequence[tuple[str, Policy | BaseAgent[Any]]],
    choices: Sequence[str],
    between: Sequence[float] | None,
    bandwidth: float,
    uniform: bool,
    minimize: bool,
    seed: int,
    blank: Blank | None,
) -> Evaluation:
    """See `evaluate`."""
    bandwidth = BANDWIDTH.check("bandwidth", bandwidth)
    agents = [each for _, each in candidates if isinstance(each, PointAgent)]
    given = (
        BOX.check("between", between) if between is not None else agents[0].box if agents else None
    )
    cases, points, box = _read(opened, given, uniform, blank)
    judge = _Judge(cases, points, box, bandwidth, seed, minimize)
    if not (candidates or choices):
        spots = np.linspace(judge.low, judge.high, 2 * DEFAULT_POINTS + 1)[1::2]
        digits = 2 - int(np.floor(np.log10(judge.high - judge.low)))
        defaults = [UniformPoint(), *(FixedPoint(round(spot, digits)) for spot in spots.tolist())]
        candidates = [(str(policy), policy) for policy in defaults]
    found = [*(judge.assess(*named) for named in candidates), *map(judge.from_column, choices)]
    notes = [
        f"Points run from {judge.low:g} to {judge.high:g}"
        + (", as far as the log shows (see between=)" if given is None else "")
        + f". Each policy's are spread evenly over ±{judge.reach:g} (see bandwidth=).",
        *judge.contexts.doubts,
    ]
    return Evaluation(replace(cases.log, arms=()), judge.rewards, found, notes, minimize)


def _read(
    opened: Opened, box: Box | None, uniform: bool, blank: Blank | None
) -> tuple[Cases, np.ndarray, Box]:
    """The rows as if they all had one arm, their points, and the interval."""
    layout = opened.layout
    column = layout.arm or ""
    if box and len(box.low) > 1:
        raise InputError("A log can be evaluated on an interval, but not on a box.")
    log, table = opened._replace(layout=replace(layout, probability=None)).log(blank)
    points = table.numbers(column)
    table.refuse(points.is_null(), column, "leaves this row with no point.")
    box = box or BOX.check("The logged points' range", (points.min(), points.max()))
    (low,), (high,) = box
    table.refuse(~points.is_between(low, high), column, f"is not from {low:g} to {high:g}.")
    if layout.probability is not None:
        density = table.numbers(layout.probability)
        sound = (density * (high - low)).is_between(SMALLEST_PROBABILITY, 1e30).fill_null(False)
        table.refuse(~sound, layout.probability, "is not a density above 0.")
    elif uniform:
        _check_even(log.name, points.to_numpy(), low, high)
        density = pl.repeat(1 / (high - low), len(table), eager=True)
    else:
        raise InputError(
            f"{log.name}: name the column that holds each point's density, with probability= "
            "(--probability). If points were drawn evenly, say uniform=True (--uniform)."
        )
    relative = density.to_numpy() * (high - low)
    alike = Log(log.name, ["any"], np.zeros(len(log), int), log.reward, relative, None, log.notes)
    return Cases(alike, table, layout.context_in(table)), points.to_numpy(), box


def _check_even(name: str, points: np.ndarray, low: float, high: float) -> None:
    counts, _ = np.histogram(points, _PARTS, (low, high))
    if most_uneven(counts, np.full(_PARTS, len(points) / _PARTS)) is not None:
        raise TableError(
            f"{name}: the points were not drawn evenly from {low:g} to {high:g}. Give the "
            "densities that they were drawn with."
        )


class _Judge:
    """Densities are relative to an even one here."""

    def __init__(
        self,
        cases: Cases,
        points: np.ndarray,
        box: Box,
        bandwidth: float,
        seed: int,
        minimize: bool,
    ) -> None:
        self._cases, self._points, self._seed, self._minimize = cases, points, seed, minimize
        (self.low,), (self.high,) = self._box = box
        self.reach = bandwidth * (self.high - self.low)
        self.contexts, self.rewards = Contexts(cases), Rewards.of(cases.log.reward)
        self.rewards.check_weight(1 / cases.probability.min() / bandwidth)

    def from_column(self, column: str) -> Assessment:
        table = self._cases.table
        wanted = table.numbers(column)
        inside = wanted.is_between(self.low, self.high).fill_null(False)
        table.refuse(~inside, column, f"is not a point from {self.low:g} to {self.high:g}.")
        return self._weigh(f"choices in {column}", self._smoothed(wanted.to_numpy()))

    def assess(self, name: str, candidate: Policy | BaseAgent[Any]) -> Assessment:
        policy = candidate if isinstance(candidate, Policy) else candidate.policy
        policy.check_action("point", "a log of points")
        if isinstance(candidate, UniformPoint):
            return self._weigh(name, np.ones(len(self._points)))
        if isinstance(candidate, PointAgent):
            if candidate.box != self._box:
                raise InputError(f"{name} does not choose from {self.low:g} to {self.high:g}.")
            known = candidate._core.layout.context
            block = self.contexts.like(known, name) if known.names else None
            return self._weigh(name, self._density_of(candidate, block))
        agent = PointAgent((self.low, self.high), policy, seed=self._seed)
        block = self.contexts.own if self._cases.context else None
        if agent._core.program.update is do_nothing:
            return self._weigh(name, self._density_of(agent, None))
        return self._train_and_weigh(name, agent, block)

    def _train_and_weigh(self, name: str, agent: PointAgent, block: Block | None) -> Assessment:
        """A policy that learns is taught the first half of the log, and judged on the second."""
        log, half = self._cases.log, len(self._points) // 2
        taught = log.reward[:half]
        if self._minimize:
            taught = 1 - taught if agent.policy.unit_rewards else -taught
        early = block and block._replace(cells=block.cells[:half])
        agent.observe_many(self._points[:half], taught, early)
        note = f"{name} learned from the first {half:,} rows, and is judged on the rest."
        return self._weigh(name, self._density_of(agent, block), half)._replace(notes=(note,))

    def _density_of(self, agent: PointAgent, block: Block | None) -> np.ndarray:
        count, total = len(self._points), np.zeros(len(self._points))
        draws = 1 if isinstance(agent.policy, FixedPoint) else DRAWS
        for draw in range(draws):
            total += self._smoothed(agent.drawn(block, count, self._seed + draw)[:, 0])
        return total / draws

    def _smoothed(self, wanted: np.ndarray) -> np.ndarray:
        """The density at each logged point. A window is cut off at the interval's ends."""
        low = np.maximum(wanted - self.reach, self.low)
        high = np.minimum(wanted + self.reach, self.high)
        inside = (low <= self._points) & (self._points <= high)
        return np.asarray(inside * (self.high - self.low) / (high - low))

    def _weigh(self, name: str, density: np.ndarray, first: int = 0) -> Assessment:
        log, density = self._cases.log, density[first:]
        rest = {key: getattr(log, key)[first:] for key in ("arm", "reward", "probability")}
        cases = replace(self._cases, log=replace(log, **rest))
        target = Target(name, lambda rows: LoggedOnly(density[rows]))
        return weigh(cases, self.rewards, target, Averages(cases), densities=True)
