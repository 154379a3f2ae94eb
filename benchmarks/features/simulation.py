"""`simulate`, at sizes and settings that the simulator was not tuned to."""

import math

import numpy as np

import polyarm as pa
from benchmarks import cases
from benchmarks.features import Job, Prepare

STEPS = 1500
RATES = pa.Bernoulli(np.linspace(0.02, 0.2, 7))
RUNS = 30, 20_000


def against_numpy(policy: str, arms: int, runs: tuple[int, int] = RUNS) -> Job:
    def ours(runs, _folder):
        return cases.ours(policy, arms, runs, STEPS)

    def by_hand(runs, _folder):
        return cases.by_hand(policy, arms, runs, STEPS)

    return Job(f"`{policy}`, {arms} arms", "Python", "runs", runs, ours, ("NumPy", by_hand))


def simulating(problem: object, policy: object, **options: object) -> Prepare:
    settings = {"steps": STEPS, "seed": 0, "threads": 1, "progress": False, **options}
    return lambda runs, _: lambda: pa.simulate(problem, [policy], runs=runs, **settings).summary()


def bound(mean, count, t):
    return mean + 2 * math.sqrt(math.log(t) / count)


class Leader:
    def __init__(self, arms, rng):
        self.total, self.count = np.ones(arms), np.ones(arms)

    def choose(self):
        return int((self.total / self.count).argmax())

    def update(self, arm, reward):
        self.total[arm] += reward
        self.count[arm] += 1


JOBS = [
    against_numpy("epsilon_greedy", 7),
    against_numpy("thompson", 7, (30, 5000)),
    against_numpy("ucb", 60, (30, 5000)),
    Job(
        "Your own index function",
        "Python",
        "runs",
        RUNS,
        simulating("testbed(7)", bound),
        ("NumPy", lambda runs, _: cases.by_hand("ucb", 7, runs, STEPS)),
    ),
    Job("Your own class", "Python", "runs", (3, 200), simulating(RATES, Leader)),
    Job("Late rewards", "Python", "runs", RUNS, simulating(RATES, "auto", delay="exponential(40)")),
    Job("Drifting arms", "Python", "runs", RUNS, simulating("random_walk(7)", "discounted_ucb")),
    Job("`best_arm`", "Python", "runs", (3, 200), simulating(RATES, "best_arm", steps=10**6)),
]
