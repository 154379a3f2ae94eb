"""Gets one task ready for the driver, and reads what it wrote."""

from typing import NamedTuple

import numpy as np

from polyarm.errors import InputError
from polyarm.kernels.compile import compiled
from polyarm.kernels.machine import C_STEP, Machine
from polyarm.kernels.record import Fields, Record, Switch
from polyarm.policies.contract import FAULTS
from polyarm.simulation import actions, search
from polyarm.simulation.ledger import MEASURES, RANKS, ledger_fields
from polyarm.simulation.plan import Plan, Task


class Outcome(NamedTuple):
    """A task's sums."""

    curve: np.ndarray  # [group, bin, measure, power]
    totals: np.ndarray  # [run, measure]
    pulls: np.ndarray  # [place], where a place is an arm or a rank
    means: np.ndarray
    set_sums: np.ndarray | float = 0.0


class Job:
    """A task's records and compiled steps. `control` is shared: it has `stop` and `played`."""

    def __init__(self, plan: Plan, task: Task, control: Record, counter: int) -> None:
        self.plan, self.task = plan, task
        scenario, group = plan.scenario, int(task.groups[0])
        arms, lanes, lengths = (
            len(scenario.groups[group].arms),
            task.lanes,
            plan.lengths[task.groups],
        )
        places = min(arms, RANKS + 1) if scenario.ranked else arms

        program, setting = plan.program(task.policy, group), plan.setting(task.policy, group)
        sets = plan.action == "set"
        flags = {"explain": False, "integrate": False, "restricted": scenario.restricts or sets}
        flags["late"] = plan.feedback.late or program.overrules or sets
        # One lane gains little from compiling them in, and without that it shares an agent's code.
        switches = {name: on if lanes == 1 else Switch(on) for name, on in flags.items()}
        self.turn = Record({**setting.turn, **switches}, setting.arms, lanes)
        self.world = Record(scenario.world, arms, lanes)
        self.policy = program.load(self.turn)
        self.problem = scenario.dynamics(task.groups.tolist()).load(self.world)
        self.ledger = Record(
            ledger_fields(
                len(task.groups),
                task.runs,
                plan.bins,
                places,
                scenario.ranked,
                plan.centre,
                scenario.contextual,
            ),
            arms,
            lanes,
        )
        fields = {
            "control": control,
            "counter": counter,
            "world": self.world,
            "ledger": self.ledger,
            "mailbox": Record(plan.mailbox(setting, int(lengths[0])), arms, lanes),
            **_addresses("policy", self.policy),
            **_addresses("problem", self.problem),
            "contextual": Switch(scenario.contextual),
            "restricts": Switch(scenario.restricts),
            **actions.job_fields(scenario.space, arms, plan.bins),
            "columns": len(scenario.columns),
            "arm_columns": len(scenario.arm_columns),
            "seed": plan.seed,
            "groups": task.groups,
            "lengths": lengths,
            "runs_a_group": plan.runs,
            "first_run": task.first_run,
            "runs": task.runs,
            # A cost c is shown to the policy as −c, or as 1 − c where that keeps it from 0 to 1.
            "sign": -1.0 if plan.minimize else 1.0,
            "offset": float(plan.minimize and scenario.unit_rewards),
        }
        play, self._totals = actions.PLAY[plan.action], self.ledger.totals
        if plan.searches and program.goal:
            answers = Record(search.search_fields(program.goal, task.runs), arms, lanes)
            ask = compiled(search.ask, self.policy.record.type, answers.type)
            fields |= {"search": answers, "ask": ask.address}
            play, self._totals = search.play, answers.totals
        self.record = Record(fields, arms, lanes)
        self._driver = C_STEP(compiled(play, self.record.type, self.turn.type).address)

    def run(self) -> Outcome:
        """Play the task. The GIL is free meanwhile, but for steps in Python."""
        self._driver(self.record.address, self.turn.address)
        for error in (*self.problem.errors, *self.policy.errors):
            raise error
        if self.world.fault:
            raise InputError(
                f"{self.plan.scenario.label} raised an error, or gave a mean or a reward that is "
                f"not a finite number within its reward_range, at step {self.world.step}."
            )
        if self.turn.fault:
            policy = self.plan.policies[self.task.policy]
            raise InputError(f"{policy}: {FAULTS[self.turn.fault]} at step {self.turn.step}.")
        return Outcome(
            self.ledger.curve.reshape(len(self.task.groups), -1, len(MEASURES), 2),
            self._totals.reshape(self.task.runs, -1),
            self.ledger.place_pulls,
            self.ledger.place_means,
            getattr(self.record, "set_sums", 0.0),
        )


def _addresses(role: str, machine: Machine) -> Fields:
    steps = {f"{role}_{step}": address for step, address in machine.addresses.items()}
    return {role: machine.record.address, **steps}
