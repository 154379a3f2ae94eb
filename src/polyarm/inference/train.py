"""An agent that has learned from a log."""

from collections.abc import Callable, Iterable

from polyarm.agent.agent import Agent
from polyarm.agent.arms import Arm, as_names
from polyarm.inference.logs.cases import read_cases
from polyarm.inference.logs.layouts import Layout, column_names
from polyarm.inference.logs.opening import open_log
from polyarm.inference.offpolicy.contexts import Contexts
from polyarm.inference.offpolicy.player import Player, reads_context
from polyarm.inference.offpolicy.replay import as_learned
from polyarm.policies.given import PolicyLike, as_policy
from polyarm.tables import Source
from polyarm.tables.blanks import Blank
from polyarm.tables.numerals import DecimalMark


def train(
    log: Source,
    policy: PolicyLike = "auto",
    *,
    arm: str | None = None,
    reward: str | None = None,
    probability: str | None = None,
    context: str | Iterable[str] | None = None,
    position: str | None = None,
    among: str | None = None,
    time: str | None = None,
    arms: Iterable[Arm] | int | None = None,
    seed: int | None = None,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    tell: Callable[[str], object] | None = None,
) -> Agent:
    """A new agent that has observed every row of a log, which is read as `evaluate` reads it.

    Its arms are the log's, as texts, unless `arms` lists them. Notes on anything that was skipped
    or is doubtful go to `tell`, such as `print`.

    >>> import polars as pl
    >>> log = pl.DataFrame({"ad": ["A", "B", "A", "B"], "click": [1, 0, 0, 0]})
    >>> train(log, "greedy", arm="ad", reward="click").values()
    {'A': 0.5, 'B': 0.0}
    """
    policy = as_policy(policy)
    layout = Layout(
        arm, reward, probability, time, position, among, column_names(context, "context")
    )
    described, arms = reads_context(policy), None if arms is None else as_names(arms)
    opened = open_log(log, layout, described=described, decimal=decimal, sheet=sheet)
    cases = read_cases(opened, described=described, arms=arms, blank=blank)
    rewards, contexts = as_learned(policy, cases.log.reward), Contexts(cases, arms)
    player = Player.fresh(policy, contexts, seed=seed)
    player.learn(rewards)

    notes = [*cases.log.notes, *contexts.doubts]
    if rewards is not cases.log.reward:
        notes.append(
            f"{policy} takes rewards from 0 to 1, so it learned 1 − cost. Keep giving it that."
        )
    if layout.context and not described:
        notes.append(f"{policy} does not choose by the context, so that was left out.")
    if tell:
        for note in notes:
            tell(note)
    return player.agent
