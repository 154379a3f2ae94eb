"""Policies that read a context, and those for sets, budgets and points."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from mabwiser.mab import MAB, LearningPolicy
from PyXAB.algos.Zooming import Zooming
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

import polyarm as pa
from benchmarks import continuous
from benchmarks.contextual import as_dicts, numpy_by_hand, with_agent, with_gittins, world
from benchmarks.features import Job, command, live
from benchmarks.labelled import Visits

ARMS, FEATURES, ROUNDS = 7, 13, 300


def people(count: int) -> tuple[pl.DataFrame, np.ndarray]:
    """Numbers and categories, and the arm that suits each row."""
    contexts, rewards = world(count, FEATURES, ARMS)
    towns = pl.Series(np.arange(count) * 7 % 23).cast(str)
    return pl.DataFrame(contexts).with_columns(town="town " + towns), rewards.argmax(axis=1)


def with_auto(count: int, _: Path):
    visits = Visits(ARMS, FEATURES, 0, count)
    return lambda: visits.with_auto()()


def with_vw(count: int, _: Path):
    return Visits(ARMS, FEATURES, 0, count).with_vw()


def simulated(steps: int, _: Path):
    problem = pa.Linear(ARMS, FEATURES)
    return lambda: pa.simulate(problem, "lin_ucb", steps=steps, runs=30, threads=1, progress=False)


def simulated_by_hand(steps: int, _: Path):
    return lambda: numpy_by_hand(30, steps, ARMS, FEATURES)


def fitted(count: int, _: Path):
    (rows, suited), arms = people(count), np.arange(count) % ARMS

    def fit() -> None:
        agent = pa.Agent(ARMS, "lin_ucb")
        agent.observe_many(arms, 1.0 * (arms == suited), rows)
        agent.choose(rows[0])

    return fit


def fitted_by_mabwiser(count: int, _: Path):
    (rows, suited), arms = people(count), np.arange(count) % ARMS
    learner = MAB(list(range(ARMS)), LearningPolicy.LinUCB(alpha=1))
    return lambda: learner.fit(arms, 1.0 * (arms == suited), rows.to_dummies("town").to_numpy())


def shop(items: int) -> tuple[list, list, list]:
    contexts, rewards = world(ROUNDS // 10, 4, items)
    return as_dicts(contexts), rewards.tolist(), as_dicts(world(items, 6)[0])


def catalogue(items: int, _: Path):
    contexts, rewards, features = shop(items)
    return with_agent(pa.Agent(dict(enumerate(features)), seed=0), contexts, rewards)


def catalogue_by_gittins(items: int, _: Path):
    return with_gittins(*shop(items))


def compared(count: int, folder: Path):
    rows, suited = people(count)
    rows.with_columns(label=suited).write_csv(table := folder / "people.csv")
    return command("compare", table, "--label", "label", "--runs", 2, "--seed", 0)


def served(count: int, _: Path):
    (name, http), contexts = live.new_bandit(ARMS, "auto"), people(count)[0].to_dicts()
    return lambda: live.send(http, name, contexts)


def in_states(count: int, _: Path):
    """With no probabilities, as the version by hand has none."""
    agent = pa.Agent(ARMS, "per_state(thompson)", seed=0, probabilities=False)
    visitors = live.visitors(count)
    return lambda: [agent.update(agent.choose(each), each["new"]) for each in visitors]


def in_states_by_hand(count: int, _: Path):
    rng, visitors = np.random.default_rng(0), live.visitors(count)
    tallies: dict[tuple, np.ndarray] = defaultdict(lambda: np.ones((2, ARMS)))

    def play() -> None:
        for each in visitors:
            losses, wins = tally = tallies[tuple(each.values())]
            tally[int(each["new"]), rng.beta(wins, losses).argmax()] += 1

    return play


def market(arms: int) -> tuple[np.ndarray, np.ndarray]:
    """Each arm's rate and cost."""
    rng = np.random.default_rng(0)
    return rng.random(arms), rng.uniform(0.1, 1, arms)


def one_run(problem: pa.Problem, policy: str):
    return lambda: pa.simulate(problem, policy, steps=ROUNDS, runs=1, threads=1, progress=False)


def by_upper_bounds(rates: np.ndarray, plan):
    """One run by hand, in which `plan(bounds, rounds left)` gives each round's arms."""

    def play() -> None:
        rng, wins, pulls = np.random.default_rng(0), 0 * rates, 0 * rates + 1e-9
        for left in range(ROUNDS, 0, -1):
            arms = plan(wins / pulls + 0.5 * np.sqrt(np.log(2 + pulls.sum()) / pulls), left)
            wins[arms] += rng.random(len(arms)) < rates[arms]
            pulls[arms] += 1

    return play


def best_tenth(arms: int, _: Path):
    return one_run(pa.Slots(pa.Bernoulli(market(arms)[0]), arms // 10), "best_set(ucb(c=0.5))")


def best_tenth_by_hand(arms: int, _: Path):
    return by_upper_bounds(market(arms)[0], lambda bounds, _: np.argsort(-bounds)[: arms // 10])


def budgeted(arms: int, _: Path):
    rates, costs = market(arms)
    problem = pa.Budgeted(pa.Bernoulli(rates), costs.tolist(), 0.3 * ROUNDS * costs.sum(), "any")
    return one_run(problem, "cbwk_greedy_ucb")


def budgeted_by_hand(arms: int, _: Path):
    rates, costs = market(arms)

    def plan(bounds: np.ndarray, _left: int) -> np.ndarray:
        order = np.argsort(-bounds / costs)
        return order[costs[order].cumsum() <= 0.3 * costs.sum()]

    return by_upper_bounds(rates, plan)


def on_a_curve(arms: int, _: Path):
    def play() -> None:
        agent = pa.Agent({arm: [arm / arms] for arm in range(arms)}, "gp_ucb", seed=0)
        for _ in range(ROUNDS // 3):
            decision = agent.choose()
            agent.update(decision, np.sin(9 * decision.arm / arms))

    return play


def on_a_curve_by_sklearn(arms: int, _: Path):
    """Its kernel is fixed, where ours is learned."""
    places = np.arange(arms)[:, None] / arms
    model = GaussianProcessRegressor(Matern(0.12, nu=2.5), alpha=0.01, optimizer=None)

    def play() -> None:
        tried = [0]
        for _ in range(ROUNDS // 3):
            model.fit(places[tried], np.sin(9 * places[tried, 0]))
            tried.append(np.add(*model.predict(places, return_std=True)).argmax())

    return play


def on_a_peak(make):
    def prepare(steps: int, _: Path):
        def play() -> None:
            choose, learn = make(steps)
            for step in range(steps):
                point, made = choose(step)
                learn(step, made, 1 - abs(point - 0.37) + step * 7 % 10 / 50)

        return play

    return prepare


HOO = on_a_peak(lambda steps: continuous.ours("hoo", [None] * steps, 0))
ZOOMING = on_a_peak(lambda _: continuous.pyxab(Zooming))
ROWS, ITEMS = (300, 30_000), (30, 10_000)
JOBS = [
    Job("`auto` with a context", "Python", "decisions", ROWS, with_auto, ("VW", with_vw)),
    Job("`auto` with a context", "HTTP", "decisions", (100, 10_000), served),
    Job("Compare on a labelled table", "Command", "rows", ROWS, compared),
    Job(
        "`auto` on a catalogue",
        "Python",
        "items",
        ITEMS,
        catalogue,
        ("gittins", catalogue_by_gittins),
    ),
    Job("Simulate `lin_ucb`", "Python", "steps", ROWS, simulated, ("NumPy", simulated_by_hand)),
    Job(
        "Fit `lin_ucb` to a data frame",
        "Python",
        "rows",
        (1000, 1_000_000),
        fitted,
        ("MABWiser", fitted_by_mabwiser),
    ),
    Job("`per_state`", "Python", "decisions", ROWS, in_states, ("NumPy", in_states_by_hand)),
    Job(
        "The best tenth as a set",
        "Python",
        "arms",
        ITEMS,
        best_tenth,
        ("NumPy", best_tenth_by_hand),
    ),
    Job(
        "Any set, on a budget", "Python", "arms", (30, 3000), budgeted, ("NumPy", budgeted_by_hand)
    ),
    Job(
        "`gp_ucb` on a curve",
        "Python",
        "arms",
        ITEMS,
        on_a_curve,
        ("scikit-learn", on_a_curve_by_sklearn),
    ),
    Job("`hoo`", "Python", "decisions", ROWS, HOO, ("PyXAB's Zooming", ZOOMING)),
]
