"""LinUCB against the fastest peers: live, in simulation, in bulk, and at large sizes."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import gittins
import numpy as np
from contextualbandits.online import LinUCB as BulkLinUCB
from mabwiser.mab import MAB, LearningPolicy
from pymab.policies import LinUCBPolicy
from river.bandit import LinUCBDisjoint

import polyarm as pa
from benchmarks.timing import fastest, print_table

ARMS, FEATURES = 10, 20

Round = Callable[[], object]


def world(count: int, features: int = FEATURES, arms: int = ARMS) -> tuple[np.ndarray, np.ndarray]:
    """Contexts, and every arm's reward in each."""
    rng = np.random.default_rng(0)
    contexts, weights = rng.normal(size=(count, features)), rng.normal(size=(features, arms))
    return contexts, contexts @ weights / features**0.5 + rng.normal(size=(count, arms))


def as_dicts(contexts: np.ndarray) -> list[dict[str, float]]:
    names = [f"x{at}" for at in range(contexts.shape[1])]
    return [dict(zip(names, row, strict=True)) for row in contexts.tolist()]


def with_agent(agent: pa.Agent, contexts: list, rewards: list) -> Round:
    def play() -> None:
        for context, paid in zip(contexts, rewards, strict=True):
            decision = agent.choose(context)
            agent.update(decision, paid[decision.arm])

    return play


def with_pymab(contexts: np.ndarray, rewards: list) -> Round:
    learner = LinUCBPolicy(n_arms=ARMS, n_features=contexts.shape[1])
    rng, tiled = np.random.default_rng(0), [np.tile(row, (ARMS, 1)) for row in contexts]

    def play() -> None:
        for context, paid in zip(tiled, rewards, strict=True):
            arm = learner.select_action(rng=rng, context=context)
            learner.update(action=arm, reward=paid[arm], context=context)

    return play


def with_gittins(contexts: list, rewards: list, features: list[dict]) -> Round:
    state = gittins.create(bits=12, horizon=3600.0)
    candidates = [(str(arm), own) for arm, own in enumerate(features)]

    def play() -> None:
        for context, paid in zip(contexts, rewards, strict=True):
            record = gittins.decide(state, context, candidates, 0.0, "benchmark")
            gittins.learn(state, record.decision_id, paid[record.chosen], 0.0)

    return play


def with_river(contexts: list, rewards: list) -> Round:
    learner, arms = LinUCBDisjoint(seed=0), list(range(ARMS))

    def play() -> None:
        for context, paid in zip(contexts, rewards, strict=True):
            arm = learner.pull(arms, context=context)
            learner.update(arm, context, paid[arm])

    return play


def row(label: str, own: float, peers: dict[str, float]) -> list[str]:
    peer = min(peers, key=peers.__getitem__)
    return [label, f"{own:,.2f}", f"{peers[peer]:,.2f} ({peer})", f"**{peers[peer] / own:.1f}×**"]


def race(count: int, own: dict[str, Round], peers: dict[str, Round]) -> Iterator[list[str]]:
    times = [1e6 * seconds / count for seconds in fastest(*own.values(), *peers.values())]
    others = dict(zip(peers, times[len(own) :], strict=True))
    for label, time in zip(own, times, strict=False):
        yield row(label, time, others)


def live(features: int, count: int) -> Iterator[list[str]]:
    contexts, table = world(count, features)
    dicts, rewards = as_dicts(contexts), table.tolist()
    own = {
        f"{features} features, {kind}": with_agent(pa.Agent(ARMS, "lin_ucb"), given, rewards)
        for kind, given in {"arrays": list(contexts), "dicts": dicts}.items()
    }
    peers = {"gittins": with_gittins(dicts, rewards, [{}] * ARMS)}
    peers["pymab"] = with_pymab(contexts, rewards)
    if features == FEATURES:
        peers["river"] = with_river(dicts, rewards)
    return race(count, own, peers)


def catalogue(arms: int = 1000, count: int = 200) -> Iterator[list[str]]:
    contexts, table = world(count, 10, arms)
    dicts, rewards, features = as_dicts(contexts), table.tolist(), as_dicts(world(arms, 10)[0])
    own = with_agent(pa.Agent(dict(enumerate(features)), "lin_ucb"), dicts, rewards)
    peers = {"gittins": with_gittins(dicts, rewards, features)}
    return race(count, {f"{arms:,} arms with 10 features, 10 of context": own}, peers)


def numpy_by_hand(runs: int, steps: int, arms: int = ARMS, features: int = FEATURES) -> None:
    """LinUCB on the `linear` problem, vectorised across runs, with rank-one updates."""
    rng, size, run = np.random.default_rng(0), features + 1, np.arange(runs)
    truth = rng.normal(size=(runs, arms, features)) / features**0.5
    inverse = np.tile(np.eye(size), (runs, arms, 1, 1))
    weight, x = np.zeros((runs, arms, size)), np.ones((runs, size, 1))
    for _ in range(steps):
        x[:, 1:, 0] = rng.standard_normal((runs, features))
        gains = (inverse.reshape(runs, -1, size) @ x).reshape(runs, arms, size)
        value, variance = (weight @ x)[..., 0], (gains @ x)[..., 0]
        arm = (value + np.sqrt(variance)).argmax(1)
        reward = (truth @ x[:, 1:])[run, arm, 0] + rng.standard_normal(runs)
        gain = gains[run, arm]
        step = gain / (1 + variance[run, arm, None])
        weight[run, arm] += step * (reward - value[run, arm])[:, None]
        inverse[run, arm] -= step[:, :, None] * gain[:, None, :]


def simulation(runs: int = 100, steps: int = 1000) -> Iterator[list[str]]:
    def own() -> None:
        pa.simulate(pa.Linear(ARMS, FEATURES), "lin_ucb", steps=steps, runs=runs, threads=1)

    peers = {"NumPy by hand": lambda: numpy_by_hand(runs, steps)}
    return race(runs * steps, {f"Simulation, {runs} × {steps:,} steps": own}, peers)


def bulk(count: int = 200_000) -> Iterator[list[str]]:
    contexts, table = world(count)
    arms = np.random.default_rng(1).integers(ARMS, size=count)
    rewards = (table[np.arange(count), arms] > 0).astype(float)

    def fitted_agent() -> pa.Agent:
        agent = pa.Agent(ARMS, "lin_ucb")
        agent.observe_many(arms, rewards, contexts)
        agent.choose(contexts[0])  # which solves the models
        return agent

    def fitted_mabwiser() -> MAB:
        learner = MAB(list(range(ARMS)), LearningPolicy.LinUCB(alpha=1))
        learner.fit(arms, rewards, contexts)
        return learner

    def fitted_contextualbandits() -> BulkLinUCB:
        return BulkLinUCB(ARMS, njobs=1).fit(contexts, arms, rewards)

    fits = {"MABWiser": fitted_mabwiser, "contextualbandits": fitted_contextualbandits}
    yield from race(count, {"Bulk fit": fitted_agent}, fits)

    def choose(agent: pa.Agent = fitted_agent()) -> None:  # noqa: B008
        agent.resume(0, [0] * ARMS)  # or else each round would add to the decisions awaited
        assert agent.choose_many(contexts).arms

    choices = {name: partial(fit().predict, contexts) for name, fit in fits.items()}
    yield from race(count, {"Bulk choice": choose}, choices)


def under_load(count: int = 5000) -> list[str]:
    _, old, owed = agents = [pa.Agent(ARMS, "lin_ucb", seed=0) for _ in range(3)]
    contexts, table = world(10**6)
    arms = np.arange(len(table)) % ARMS
    old.observe_many(arms, table[np.arange(len(table)), arms], contexts)
    owed.choose_many(contexts[:100_000])
    rows, rewards = list(contexts[:count]), table[:count].tolist()
    times = fastest(*(with_agent(agent, rows, rewards) for agent in agents))
    return [f"{1e6 * seconds / count:.2f}" for seconds in times]


def main() -> None:
    header = ["Job", "polyarm", "Fastest peer", "Ratio"]
    rows = chain(live(FEATURES, 2000), live(200, 500), catalogue())
    print_table("LinUCB live, 10 arms: µs for one choice and one update", header, rows)
    header_under_load = ["New", "After 10⁶ rewards", "With 100,000 pending"]
    print_table("LinUCB live, 20 features: µs", header_under_load, [under_load()])
    simulations = simulation(1, 20_000), simulation(20, 10_000), simulation(100, 1000)
    print_table("LinUCB, 20 features, 10 arms: µs a row", header, chain(*simulations, bulk()))
