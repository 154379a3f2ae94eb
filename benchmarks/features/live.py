"""The agent from Python, and the service over HTTP."""

import atexit
import pickle
import secrets
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import polars as pl
from river import bandit

import polyarm as pa
from benchmarks.features import Job, command
from polyarm.files import replacing
from tests.service.servers import Service

ARMS, SLOTS = 23, 4
PLANS = ["free", "family", "team", "trial"]


def clicks(*shape: int) -> np.ndarray:
    return (np.random.default_rng(0).random(shape) < 0.2).astype(float)


def visitors(count: int) -> list[dict[str, object]]:
    return [{"age": 18 + n % 61, "plan": PLANS[n % 4], "new": n % 7 == 0} for n in range(count)]


class Beta:
    """Thompson sampling by hand."""

    def __init__(self) -> None:
        self.wins, self.losses, self.rng = np.ones(ARMS), np.ones(ARMS), np.random.default_rng(0)

    def draw(self, *rows: int) -> np.ndarray:
        return self.rng.beta(self.wins, self.losses, (*rows, ARMS))

    def learn(self, arms: np.ndarray, rewards: np.ndarray) -> None:
        np.add.at(self.wins, arms, rewards)
        np.add.at(self.losses, arms, 1 - rewards)


def in_bulk(count: int, _: Path):
    agent, rewards = pa.Agent(ARMS, "thompson", seed=0), clicks(count)
    return lambda: agent.update_many(agent.choose_many(count), rewards)


def in_bulk_by_hand(count: int, _: Path):
    beta, rewards = Beta(), clicks(count)
    return lambda: beta.learn(beta.draw(count).argmax(axis=1), rewards)


def sets(count: int, _: Path):
    agent = pa.Agent(ARMS, f"top(thompson, size={SLOTS})", seed=0)
    pages = clicks(count, SLOTS).tolist()
    return lambda: [agent.update(agent.choose(), rewards) for rewards in pages]


def sets_by_hand(count: int, _: Path):
    beta, pages = Beta(), clicks(count, SLOTS)
    return lambda: [beta.learn(beta.draw().argsort()[-SLOTS:], rewards) for rewards in pages]


def points(count: int, _: Path):
    def play() -> None:
        agent = pa.Agent([(0, 3), (1, 2)], "hoo", seed=0)
        for _ in range(count):
            decision = agent.choose()
            agent.update(decision, 1 - abs(decision.point[0] - decision.point[1]) / 2)

    return play


def recorded(count: int, folder: Path):
    visits = [*zip(visitors(count), clicks(count).tolist(), strict=True)]

    def play() -> None:
        agent = pa.Recorder(pa.Agent(ARMS, "thompson", seed=0))
        for visitor, reward in visits:
            agent.update(agent.choose(visitor), reward)
        agent.save_log(folder / "log.csv")

    return play


def recorded_by_hand(count: int, folder: Path):
    """Its probabilities come from only 100 draws, so they are far rougher."""
    visits = [*zip(visitors(count), clicks(count).tolist(), strict=True)]

    def play() -> None:
        beta, rows = Beta(), []
        for visitor, reward in visits:
            best = beta.draw(100).argmax(axis=1)
            beta.learn(arm := best[0], reward)
            chance = (best == arm).mean()
            rows.append({"arm": arm, "probability": chance, "reward": reward, **visitor})
        pl.DataFrame(rows).write_csv(folder / "log.csv")

    return play


def saved(arms: int, folder: Path):
    names = [f"item {number}" for number in range(arms)]
    agent = pa.Agent(names, "ucb", seed=0)
    agent.observe_many(names, clicks(arms))

    def play() -> None:
        agent.save(folder / "agent")
        pa.Agent.load(folder / "agent")

    return play


def saved_by_river(arms: int, folder: Path):
    learner = bandit.UCB(delta=1)
    for number, reward in enumerate(clicks(arms).tolist()):
        learner.update(f"item {number}", reward)

    def play() -> None:
        with replacing(folder / "agent") as draft:  # as safely as `save` does
            draft.write_bytes(pickle.dumps(learner))
        pickle.loads((folder / "agent").read_bytes())

    return play


@cache
def service() -> tuple[str, Path]:
    """The address and the store of one that runs until the end."""
    atexit.register((stack := ExitStack()).close)
    database = Path(stack.enter_context(TemporaryDirectory()), "polyarm.db")
    return stack.enter_context(Service(database)).address, database


def new_bandit(arms: int = ARMS, policy: str = "thompson") -> tuple[str, httpx.Client]:
    name = secrets.token_hex(4)
    http = httpx.Client(
        base_url=service()[0],
        timeout=120,
        event_hooks={"response": [httpx.Response.raise_for_status]},
    )
    http.put(f"/v1/bandits/{name}", json={"arms": [*range(arms)], "policy": policy})
    return name, http


def send(http: httpx.Client, name: str, contexts: list[dict[str, object]]) -> None:
    """Decisions in bulk, and a reward for every fifth."""
    for first in range(0, len(contexts), 1000):
        questions = [{"context": context} for context in contexts[first : first + 1000]]
        made = http.post(f"/v1/bandits/{name}/decisions/bulk", json={"decisions": questions})
        rewards = [{"id": each["id"], "reward": 1} for each in made.json()["decisions"][::5]]
        http.post(f"/v1/bandits/{name}/rewards/bulk", json={"rewards": rewards})


@cache
def with_log(count: int) -> tuple[str, httpx.Client]:
    name, http = new_bandit()
    send(http, name, visitors(count))
    http.patch(f"/v1/bandits/{name}", json={"reward_window_s": 1e-6})
    return name, http


def by_client(count: int, _: Path):
    client, contexts = pa.Client(service()[0], new_bandit()[0], timeout=120), visitors(count)
    return lambda: [client.update(client.choose(context), 1) for context in contexts]


def by_httpx(count: int, _: Path):
    (name, http), contexts = new_bandit(), visitors(count)

    def play() -> None:
        for context in contexts:
            question = {"id": secrets.token_hex(16), "context": context}
            made = http.post(f"/v1/bandits/{name}/decisions", json=question).json()
            http.post(f"/v1/bandits/{name}/rewards", json={"id": made["id"], "reward": 1})

    return play


def with_contexts(count: int, _: Path):
    (name, http), contexts = new_bandit(policy="lin_ucb"), visitors(count)
    return lambda: send(http, name, contexts)


def with_many_arms(arms: int, _: Path):
    def play() -> None:
        name, http = new_bandit(arms)
        send(http, name, [{}] * 1000)

    return play


def getting(path: str):
    def prepare(count: int, _: Path):
        name, http = with_log(count)
        return lambda: http.get(path.format(name))

    return prepare


def backed_up(count: int, folder: Path):
    with_log(count)
    back_up = command("backup", folder / "copy.db", "--db", service()[1])
    return lambda: (back_up(), (folder / "copy.db").unlink())


LOGS = (2000, 200_000)
JOBS = [
    Job(
        "Choose and update in bulk",
        "Python",
        "decisions",
        (1000, 500_000),
        in_bulk,
        ("NumPy", in_bulk_by_hand),
    ),
    Job("Choose and update sets", "Python", "sets", (500, 50_000), sets, ("NumPy", sets_by_hand)),
    Job("Choose and update points", "Python", "points", (1000, 100_000), points),
    Job(
        "Record a log with probabilities",
        "Python",
        "decisions",
        (300, 30_000),
        recorded,
        ("NumPy", recorded_by_hand),
    ),
    Job(
        "Save and load an agent", "Python", "arms", (100, 100_000), saved, ("river", saved_by_river)
    ),
    Job(
        "The client, one call at a time",
        "HTTP",
        "decisions",
        (50, 500),
        by_client,
        ("httpx", by_httpx),
    ),
    Job("Serve contexts in bulk", "HTTP", "decisions", (1000, 50_000), with_contexts),
    Job("Make a bandit, and 1,000 decisions", "HTTP", "arms", (30, 10_000), with_many_arms),
    Job("Export the log", "HTTP", "decisions", LOGS, getting("/v1/bandits/{}/log")),
    Job("A bandit's dashboard", "HTTP", "decisions", LOGS, getting("/bandits/{}")),
    Job("Back up the store", "Command", "more decisions", LOGS, backed_up),
]
