"""Analysing, evaluating and training on logs of each layout; reports; and sweeps."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import polyarm as pa
from benchmarks.features import Job, command

Call = Callable[[], object]
COLUMNS = {"arm": "ad", "reward": "click", "probability": "p"}
OPTIONS = ["--arm", "ad", "--reward", "click", "--probability", "p"]
OFFERED = 6


def log(rows: int, arms: int = 7, features: int = 0) -> pl.DataFrame:
    """An uneven split. Every fourth feature is a category."""
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.full(arms, 5.0))
    arm = rng.choice(arms, rows, p=chances)
    columns = {
        "ad": pl.Series([f"banner {at}" for at in range(arms)]).gather(arm),
        "click": (rng.random(rows) < 0.03 + 0.03 * arm / arms).astype(int),
        "p": chances[arm],
    }
    for at in range(features):
        numbers = rng.normal(size=rows).round(4)
        columns[f"x_{at}"] = numbers if at % 4 else np.where(numbers > 0, "free", "paid")
    return pl.DataFrame(columns)


def csv(rows: int, folder: Path) -> Path:
    log(rows).write_csv(path := folder / "log.csv")
    return path


def analyze_csv(rows: int, folder: Path) -> Call:
    path = csv(rows, folder)
    return lambda: pa.analyze(path, **COLUMNS).summary()


def analyze_by_hand(rows: int, folder: Path) -> Call:
    """Only each arm's mean and its ordinary interval, which holds for one look."""
    import pandas as pd

    path = csv(rows, folder)
    return lambda: pd.read_csv(path).groupby("ad")["click"].agg(["mean", "sem"])


def analyze_many_arms(arms: int, folder: Path) -> Call:
    log(200 * arms, arms).write_parquet(path := folder / "log.parquet")
    return lambda: repr(pa.analyze(path, **COLUMNS))


def evaluate_csv(rows: int, folder: Path) -> Call:
    path = csv(rows, folder)
    return lambda: pa.evaluate(path, "uniform", **COLUMNS).summary()


def evaluate_with_estimators(rows: int, folder: Path) -> Call:
    """IPS and its interval alone."""
    import pandas as pd
    from estimators.bandits import gaussian

    path = csv(rows, folder)

    def evaluate() -> object:
        read, interval = pd.read_csv(path), gaussian.Interval()
        even = 1 / read["ad"].nunique()
        for probability, reward in zip(read["p"].tolist(), read["click"].tolist(), strict=True):
            interval.add_example(probability, reward, even)
        return interval.get()

    return evaluate


def evaluate_in_context(features: int, folder: Path) -> Call:
    return partial(pa.evaluate, log(10_000, 7, features), "uniform", **COLUMNS, context="x_*")


def replay_recorded(rows: int, folder: Path) -> Call:
    made = log(rows, OFFERED, 8)
    made.select(
        id=pl.int_range(rows),
        time=pl.int_range(rows).cast(pl.Datetime("ms", "UTC")),
        arm="ad",
        probability="p",
        reward="click",
        among=pl.lit(json.dumps(made["ad"].unique().sort().to_list())),
    ).hstack(made.select("^x_.*$")).write_csv(path := folder / "log.csv")
    return partial(pa.evaluate, path, ["thompson", "lin_ucb"])


def vowpal_log(kind: str, digits: int, rows: int, folder: Path) -> Path:
    """A dozen features of the user, and two of each arm. With few `digits`, the arms' recur."""
    rng = np.random.default_rng(0)
    with (path := folder / "log").open("w") as file:
        for values in rng.random((rows, 12)).round(digits).tolist():
            user = {f"f{at}": value for at, value in enumerate(values)}
            arms = [{"price": values[at], "size": at} for at in range(OFFERED)]
            chosen, cost = int(rng.integers(OFFERED)), -int(rng.random() < 0.1)
            if kind == "dsjson":
                event = {
                    **{"_label_cost": cost, "_label_probability": 1 / OFFERED},
                    **{"_label_Action": chosen + 1, "_labelIndex": chosen},
                    "a": [(chosen + at) % OFFERED + 1 for at in range(OFFERED)],
                    "c": {"u": user, "_multi": [{"a": arm} for arm in arms]},
                    "p": [1 / OFFERED] * OFFERED,
                }
                print(json.dumps(event), file=file)
                continue
            print("shared |u", *(f"{name}:{value}" for name, value in user.items()), file=file)
            for at, arm in enumerate(arms):
                label = f"0:{cost}:{1 / OFFERED:.4f} " * (at == chosen)
                print(f"{label}|a price:{arm['price']} size:{arm['size']}", file=file)
            print(file=file)
    return path


def train(kind: str, digits: int, rows: int, folder: Path) -> Call:
    return partial(pa.train, vowpal_log(kind, digits, rows, folder), "lin_ucb")


def train_with_vowpal(kind: str, digits: int, rows: int, folder: Path) -> Call:
    from vowpalwabbit import Workspace

    options = ["--cb_explore_adf", "-q", "ua", "--quiet", *["--dsjson"] * (kind == "dsjson")]
    options += ["-d", str(vowpal_log(kind, digits, rows, folder))]
    return lambda: Workspace(arg_list=options).finish()


def log_command(name: str, out: str, rows: int, folder: Path) -> Call:
    return command(name, csv(rows, folder), *OPTIONS, "--out", folder / out)


def save_comparison(policies: int, folder: Path) -> Call:
    specs = [pa.UCB(c=(at + 1) / 10) for at in range(policies)]
    result = pa.simulate("testbed", specs, runs=64, seed=0, threads=1)
    files = {"a.html": "summary", "a.png": "summary", "a.csv": "curves"}
    return lambda: [result.save(folder / name, table) for name, table in files.items()]


def sweep_twice(settings: int, folder: Path) -> Call:
    """From nothing, and then again with every piece kept."""
    grid = {"spec": "ucb", "c": {"from": 0.05, "to": 4, "count": settings, "log": True}}
    study = {"problems": ["testbed"], "policies": [grid], "runs": 64, "steps": 200}

    def sweep() -> None:
        for piece in folder.glob("pieces/*"):
            piece.unlink()
        for _ in range(2):
            pa.sweep(study, folder, progress=False)

    return sweep


ROWS, EVENTS = (10_000, 1_000_000), (1000, 50_000)
JOBS = [
    Job("Analyze a CSV", "Python", "rows", ROWS, analyze_csv, ("pandas", analyze_by_hand)),
    Job("Analyze many arms, from Parquet", "Python", "arms", (50, 5000), analyze_many_arms),
    Job("Analyze, with a page", "Command", "rows", ROWS, partial(log_command, "analyze", "a.html")),
    Job(
        "Evaluate on a CSV",
        "Python",
        "rows",
        ROWS,
        evaluate_csv,
        ("vw-estimators", evaluate_with_estimators),
    ),
    Job("Evaluate in context", "Python", "columns", (10, 200), evaluate_in_context),
    Job("Replay on a recorded log", "Python", "rows", (5000, 200_000), replay_recorded),
    Job("Evaluate each arm", "Command", "rows", ROWS, partial(log_command, "evaluate", "a.csv")),
    *(
        Job(
            f"Train on --{kind}, {digits} digits",
            "Python",
            "decisions",
            EVENTS,
            partial(train, kind, digits),
            ("Vowpal Wabbit", partial(train_with_vowpal, kind, digits)),
        )
        for kind in ("cb_adf", "dsjson")
        for digits in (3, 9)
    ),
    Job("Train on a CSV", "Command", "rows", ROWS, partial(log_command, "train", "a.polyarm")),
    Job("Save a page, a picture and curves", "Python", "policies", (3, 40), save_comparison),
    Job("Sweep, and resume", "Python", "settings", (20, 2000), sweep_twice),
]
