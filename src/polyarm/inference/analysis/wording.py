"""A contest in plain sentences: its verdict, what to beware of, and what it assumes."""

from collections.abc import Iterator

import numpy as np

from polyarm.inference.analysis.contest import Contest
from polyarm.inference.analysis.intervals import FEWEST_EVENTS
from polyarm.reports.text import listed, printable

_MOST_NAMED = 3
_STARVED = 0.05  # of an even share
_FEWEST_DUE = 100


def verdict(contest: Contest) -> str:
    """It claims no more than the verdicts do."""
    played = contest.totals.trials > 0
    if not played.any():
        return "Undecided: there are no rewards yet."
    if contest.misallocated is not None:
        return "Undecided: the traffic does not match the logged probabilities."
    if contest.heavy_tailed:
        return "Undecided: a few rewards are so large that the means cannot be trusted."

    first, others = contest.ranking[:1], contest.ranking[1:]
    leader = _named(contest, first)
    if played.sum() == 1:
        return f"Undecided: only {leader} has been tried, so there is nothing to compare."
    if contest.verdicts[first] == "best":
        return f"{leader} is best, and you can stop."
    if np.nanmin(contest.means.value) == np.nanmax(contest.means.value):
        return "Undecided: the arms are level so far."
    beaten = contest.verdicts[others] == "worse"
    close, worse = others[~beaten], others[beaten]
    sentence = f"Undecided: {leader} leads, but"
    sentence += (
        f" {_named(contest, close)} may be as good."
        if len(close)
        else " it is not shown to beat every arm."
    )
    return sentence + (f" You can drop {_named(contest, worse)}." if len(worse) else "")


def cautions(contest: Contest) -> Iterator[str]:
    log, scale = contest.log, contest.scale
    if contest.misallocated is not None:
        arm, too_much = contest.misallocated
        yield (
            f"{_named(contest, np.array([arm]))} has far {'more' if too_much else 'fewer'} rows "
            "than the probabilities imply. Rows were lost or repeated, or the probabilities are "
            "not those that were used."
        )
    if contest.heavy_tailed:
        yield (
            "The rewards' tail is too heavy for this much data, so the intervals may be too "
            "narrow. Give a cap (--cap) to compare the arms on rewards up to that size."
        )
    if scale.kind == "open" and len(log) and contest.totals.events.sum() < FEWEST_EVENTS:
        yield f"There are no intervals until {FEWEST_EVENTS} rewards differ from {scale.typical:g}."
    if scale.kind == "capped" and (cut := np.count_nonzero(np.abs(log.reward) > scale.high)):
        yield f"Capped {cut:,} of {len(log):,} rewards at {scale.high:g}."
    if contest.sorted_by and contest.matching == "probability":
        yield f"The rows are sorted by {contest.sorted_by}. Name a time (--time) to follow a drift."
    means = contest.means.value * (-1 if contest.minimize else 1)
    if "best" in contest.verdicts and means[contest.ranking[0]] < np.nanmax(means):
        yield (
            "The best arm does not have the best mean, because the arms had their traffic at "
            "different times. The verdict compares them over the same times."
        )
    yield from _obstacles(contest)


def _obstacles(contest: Contest) -> Iterator[str]:
    """Why more of the same traffic would not decide between the leader and the rest."""
    trials, leader = contest.stretches.trials, contest.ranking[0]
    open_arms = (contest.verdicts == "undecided") & (contest.totals.trials > 0)
    open_arms[leader] = False
    if contest.withheld or trials.sum() < _FEWEST_DUE * trials.shape[1] or not open_arms.any():
        return
    if leader in contest.rivals:
        fair = contest.pairs[2][np.searchsorted(contest.rivals, leader)]
        if len(apart := np.flatnonzero(open_arms & ~fair)):
            yield (
                f"The log does not give {_named(contest, apart)} a chance at the same trials as "
                f"{_named(contest, contest.ranking[:1])}, so a difference cannot be told from a "
                "change over time."
            )
            open_arms &= fair
    recent = trials[len(trials) * 3 // 4 :].sum(axis=0)
    if len(starved := np.flatnonzero(open_arms & (recent < _STARVED * recent.mean()))):
        yield (
            f"Almost no traffic now goes to {_named(contest, starved)}, so a verdict may never "
            "come. To get one, split the traffic more evenly."
        )


def assumptions(contest: Contest) -> tuple[str, ...]:
    rewards = {
        "binary": "Rewards are 0 or 1.",
        "capped": f"The means are those of rewards capped at {contest.scale.high:g}.",
        "open": "Rewards have no cap, so the intervals are approximate: they take the largest "
        "rewards yet to come to be like those seen.",
    }
    order = "rows, taken to be in order of time" if contest.log.time is None else "time"
    drift = {
        "probability": "Each trial is weighted by 1/probability, so a drift that all arms share "
        "cannot make a winner. The probabilities must be those that were used.",
        "time": f"Arms are compared over the same stretches of {order}, which cancels a drift that "
        "they share unless it moves with the traffic within a stretch.",
        "nothing": "Either each arm's true mean or the split of the traffic stayed the same. If "
        "both moved, name the probabilities or the time.",
    }
    return (
        "The intervals and the verdict hold however often you look, and whenever you stop.",
        "Trials are independent, and every outcome is in the log, the zeros too.",
        rewards[contest.scale.kind],
        drift[contest.matching],
    )


def _named(contest: Contest, arms: np.ndarray) -> str:
    shown = arms if len(arms) <= _MOST_NAMED else arms[: _MOST_NAMED - 1]
    names = [printable(contest.log.arms[arm]) for arm in shown]
    names = [name if name.isidentifier() else f'"{name}"' for name in names]
    return listed(names if shown is arms else [*names, f"{len(arms) - len(shown):,} other arms"])
