"""Cuts a comparison into tasks. The cut never depends on the threads, so neither do results."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import psutil

from polyarm.errors import InputError, LimitError
from polyarm.kernels.machine import InPython
from polyarm.kernels.record import Fields, record_size
from polyarm.policies.contract import Goal, Policy, Program, Setting
from polyarm.problems.contract import Dynamics, Numbered, Scenario
from polyarm.simulation.actions import parcel_size
from polyarm.simulation.mailbox import Feedback
from polyarm.specs.actions import Action, Box, action_in

LANES = 64  # a block's working state then fits the first-level cache at ten arms
WIDEST_STATE = 32 * 2**20  # bytes; a larger block is played one run at a time
TASK_WORK = 20_000_000  # arms × steps, a few milliseconds
MOST_TASKS = 64  # for each policy and number of arms
JOBS_A_THREAD = 3  # held in memory at once
MOST_BINS = 10_000
GROUP_BINS = 100
BYTES_A_ROW = 160  # of a result table, with the sums that it is made from
OVERHEAD_ARMS = 10  # a step's fixed cost, in arms
SEARCH_WORK = 100  # what a step costs besides, in a run that is played alone until it finishes
PYTHON_WORK = 500  # how many times more a step in Python counts


class Task(NamedTuple):
    """Some runs of one policy on groups with equally many arms, from `first_run` of the first."""

    policy: int
    groups: np.ndarray
    first_run: int
    runs: int
    lanes: int


@dataclass(frozen=True)
class Plan:
    """A comparison whose arguments have been checked. `lengths` has each group's steps."""

    scenario: Scenario
    policies: Sequence[Policy]
    lengths: np.ndarray
    runs: int
    seed: int
    feedback: Feedback
    minimize: bool
    play_on: bool

    def __post_init__(self) -> None:
        if self.minimize and self.scenario.space:
            raise InputError(f"minimize is for a choice of one arm, unlike {self.scenario.label}.")

    @property
    def bins(self) -> int:
        if self.searches:
            return 1
        return GROUP_BINS if len(self.lengths) > 1 else min(int(self.lengths[0]), MOST_BINS)

    @property
    def centre(self) -> float:
        """Taken from rewards far from 0, whose squares would otherwise drown their variance."""
        typical = self.scenario.typical_reward
        return typical if abs(typical) > 1e4 else 0.0

    @property
    def action(self) -> Action:
        return action_in(self.scenario.space)

    def setting(self, policy: int, group: int) -> Setting:
        scenario, space = self.scenario, self.scenario.space
        names = scenario.groups[group].arms
        if isinstance(space, Box):
            names = Numbered(self.policies[policy].bins(space))
        return Setting(names, None, scenario.columns or None, scenario.arm_columns, space=space)

    def mailbox(self, setting: Setting, steps: int) -> Fields:
        return self.feedback.mailbox(steps, parcel_size(setting.space, len(setting.cells)))

    def program(self, policy: int, group: int) -> Program:
        return self.policies[policy].program(self.setting(policy, group))

    @cached_property
    def goals(self) -> list[Goal | None]:
        return [self.program(policy, 0).goal for policy in range(len(self.policies))]

    @cached_property
    def searches(self) -> bool:
        """Whether each run ends when its policy has an answer, and `lengths` are only limits."""
        plain = not (self.scenario.contextual or self.scenario.space)
        return all(self.goals) and plain and not self.play_on

    @cached_property
    def in_python(self) -> list[bool]:
        """For each policy, whether it or the problem has a step in Python."""
        dynamics = self.scenario.dynamics([0])
        programs = (self.program(policy, 0) for policy in range(len(self.policies)))
        return [_has_python(dynamics) or _has_python(program) for program in programs]

    @cached_property
    def extra_work(self) -> list[float]:
        """For each policy, what it and the problem say that a step costs, in arms."""
        own = self.scenario.dynamics([0]).work + SEARCH_WORK * self.searches
        return [own + self.program(policy, 0).work for policy in range(len(self.policies))]

    def work(self) -> float:
        """What one run of every policy costs, in arms × steps."""
        arms = np.array([len(group.arms) + OVERHEAD_ARMS for group in self.scenario.groups], float)
        weight = sum(PYTHON_WORK if slow else 1 for slow in self.in_python)
        extra = self.lengths.sum(dtype=float) * sum(self.extra_work)
        return float(arms @ self.lengths * weight + extra)

    def tasks(self, threads: int) -> list[Task]:
        """Every task, in the order that results are added up. Refuses what cannot be played."""
        places = 0 if self.scenario.ranked else len(self.scenario.groups[0].arms)
        kept = (
            BYTES_A_ROW * len(self.policies) * (self.runs * len(self.lengths) + self.bins + places)
        )
        _check_memory(kept, f"The results of {self.runs:,} runs of {len(self.policies):,} policies")
        tasks: list[Task] = []
        for policy in range(len(self.policies)):
            for groups in self._alike_groups(policy):
                lanes = self._lanes(policy, groups, threads, kept)
                tasks += self._cut(policy, groups, lanes)
        return tasks

    def _alike_groups(self, policy: int) -> list[np.ndarray]:
        """Groups that one program can play side by side, longest first."""
        alike = defaultdict(list)
        by_name = self.policies[policy].reads_names and len(self.lengths) > 1
        for group in np.argsort(-self.lengths, kind="stable").tolist():
            arms = self.scenario.groups[group].arms
            alike[tuple(arms) if by_name else len(arms)].append(group)
        return [np.array(groups) for groups in alike.values()]

    def _lanes(self, policy: int, groups: np.ndarray, threads: int, kept: int) -> int:
        first = int(groups[0])
        arms, steps = len(self.scenario.groups[first].arms), int(self.lengths[first])
        setting, program = self.setting(policy, first), self.program(policy, first)
        dynamics, world = self.scenario.dynamics([first]), self.scenario.world
        mailbox = self.mailbox(setting, steps)
        parts = setting.turn, world, world, program.fields, dynamics.fields, mailbox
        narrow = sum(record_size(fields, arms, 1) for fields in parts)
        _check_memory(
            kept + min(JOBS_A_THREAD * threads, self.runs * len(self.policies)) * narrow,
            f"{arms:,} arms" + (f" with {self.feedback}" if self.feedback.late else ""),
        )
        # A block costs the same however few lanes are filled; one lane has more overhead a step.
        worth_it = self.runs * len(self.lengths) * (arms + 200) >= LANES * (arms + 15)
        fits = arms <= 500 and LANES * record_size(mailbox, arms, 1) <= WIDEST_STATE
        alone = self.in_python[policy] or program.one_lane or dynamics.one_lane
        alone |= self.action != "arm"
        return LANES if worth_it and fits and not (alone or self.searches) else 1

    def _cut(self, policy: int, groups: np.ndarray, lanes: int) -> Iterator[Task]:
        runs = len(groups) * self.runs
        blocks = -(-runs // lanes)
        arms = len(self.scenario.groups[groups[0]].arms)
        a_step = arms + OVERHEAD_ARMS + self.extra_work[policy]
        work = self.runs * self.lengths[groups].sum(dtype=float) * a_step
        # A power of two shares out evenly among the usual numbers of threads.
        pieces = min(2 ** int(np.log2(max(work / TASK_WORK, 1))), MOST_TASKS, blocks)
        for piece in range(pieces):
            start = piece * blocks // pieces * lanes
            end = min((piece + 1) * blocks // pieces * lanes, runs)
            own = groups[start // self.runs : (end - 1) // self.runs + 1]
            yield Task(policy, own, start % self.runs, end - start, lanes)


def _has_python(program: Program | Dynamics) -> bool:
    return any(isinstance(step, InPython) for step in program.steps.values())


def _check_memory(needed: int, what: str) -> None:
    if needed > 2**27 and needed > (free := psutil.virtual_memory().available):
        raise LimitError(
            f"{what} need {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free."
        )
