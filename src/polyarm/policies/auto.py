from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from polyarm.errors import InputError
from polyarm.policies.auto_context import with_context
from polyarm.policies.auto_index import RUN_LENGTH, index_program
from polyarm.policies.auto_prior import spread_in
from polyarm.policies.contract import Policy, Program, Setting
from polyarm.specs.rules import NOTHING, number, whole, word

if TYPE_CHECKING:
    from polyarm.tables import Source

LEAST_SPREAD, MOST_SPREAD = 0.01, 10.0


class Auto(Policy):
    """The default: it needs no tuning, and takes rewards of any scale and offset.

    Each arm's mean is drawn toward the mean of all rewards, and the arm with the highest mean,
    bonus and a little noise is played. At step t each of the K arms on offer has a chance of at
    least 0.1/(t + 2K), so that its logs can be evaluated.

    Args:
        horizon: The number of choices to plan for, or "run" for the length of a simulated run or
            an agent's own `horizon`. It explores more at first and less toward the end.
        spread: A prior: the standard deviation of the arms' true means, as a share of the way from
            their average to the nearer extreme reward. For clicks, that is a share of the click
            rate. `from_tests` learns it.
    """

    _: KW_ONLY
    horizon: Annotated[int | Literal["run"] | None, whole(1, 10**12) | word("run") | NOTHING] = None
    spread: Annotated[float | None, number(LEAST_SPREAD, MOST_SPREAD) | NOTHING] = None

    @classmethod
    def from_tests(
        cls,
        source: "Source",
        *,
        arm: str,
        group: str | None = None,
        reward: str | None = None,
        trials: str | None = None,
        successes: str | None = None,
        horizon: int | Literal["run"] | None = None,
        blank: Literal["skip", "zero"] | None = None,
        decimal: Literal[".", ","] | None = None,
        sheet: str | None = None,
    ) -> Self:
        """`auto` with the `spread` of your earlier tests, from a file or a data frame.

        Give `reward` for one row a trial, or `trials` and `successes` for counts. `group` is the
        column that tells the tests apart. The table is read as `Table` reads it.
        """
        from polyarm import tables  # here, since Polars is slow to load

        options: dict[str, Any] = {
            "group": group,
            "blank": blank,
            "decimal": decimal,
            "sheet": sheet,
        }
        if reward is not None and trials is None and successes is None:
            tests = tables.read_trials(source, arm=arm, reward=reward, **options)
        elif reward is None and trials is not None and successes is not None:
            tests = tables.read_counts(
                source, arm=arm, trials=trials, successes=successes, **options
            )
        else:
            raise InputError("Name the column reward=, or else both trials= and successes=.")
        spread = spread_in(tests)
        rounded = float(f"{min(max(spread, LEAST_SPREAD), MOST_SPREAD):.2g}")
        return cls(horizon=horizon, spread=rounded)

    def program(self, setting: Setting) -> Program:
        horizon = RUN_LENGTH if self.horizon == "run" else float(self.horizon or 0)
        plain = index_program(horizon, self.spread)._replace(work=6 * setting.arms)
        return with_context(plain, setting) if setting.cells else plain
