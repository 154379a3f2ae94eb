"""Blank rewards: a few are skipped, and where they could change the answer the user is asked."""

import math
from typing import Literal

import polars as pl

from polyarm.errors import TableError

Blank = Literal["skip", "zero"]

_FEW = 2
_MANY = 0.05


def check_blank(blank: Blank | None) -> None:
    """Refuse a meaning that is not on offer."""
    if blank not in (None, "skip", "zero"):
        raise TableError(f'blank (--blank) must be "skip" or "zero", not {blank!r}.')


def settle_blanks(
    name: str, trials: pl.DataFrame, blank: Blank | None, column: str | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """Resolve the nulls in `reward`, in a frame that also has `group`, `arm` and `row`.

    `column` is where the rewards came from; in a wide table, that is the arm.
    """
    if not (count := trials["reward"].null_count()):
        return trials, []
    first = trials.filter(pl.col("reward").is_null()).row(0, named=True)
    place = f"row {first['row']}, column {column or first['arm']!r}"
    cells = f"1 blank cell ({place})" if count == 1 else f"{count:,} blank cells (first: {place})"
    if blank == "zero":
        return trials.with_columns(pl.col("reward").fill_null(0)), [f"Read {cells} as 0."]
    if blank is None and (doubt := _doubt(trials)):
        raise TableError(
            f"{name} has {cells}, and {doubt}. If a blank means 0, say "
            'blank="zero" (--blank zero); if it means not known, say blank="skip" (--blank skip).'
        )
    if count == len(trials):
        raise TableError(f"{name} has no rewards: {cells} and nothing else.")
    return trials.drop_nulls("reward"), [f"Skipped {cells}."]


def _doubt(trials: pl.DataFrame) -> str | None:
    """Why skipping the blanks might change the answer, if it might."""
    rewards = trials["reward"]
    count = rewards.null_count()
    share = count / len(rewards)
    if share == 1:
        return "no reward at all"
    if (rewards == 1).all():
        return "every other value is 1"
    if share > 0.01 and not (rewards == 0).any():
        return "no value is 0"
    if count > _FEW and share > _MANY:
        return f"they are {share:.0%} of all"

    arms = trials.group_by("group", "arm", maintain_order=True).agg(
        blanks=pl.col("reward").null_count(), rows=pl.len()
    )
    blanks, rows = pl.col("blanks"), pl.col("rows")
    # Blanks that fall at random are hypergeometric in each arm. The bar rises with the arms.
    spread = (rows * share * (1 - share) * (1 - rows / len(rewards))).sqrt()
    bar = 1.5 + math.sqrt(2 * math.log(len(arms)))
    uneven = (blanks > _FEW) & (rows < len(rewards)) & (blanks - rows * share > bar * spread)
    if len(suspects := arms.filter(uneven | (blanks == rows))):
        return f"the arm {suspects['arm'][0]!r} has more than its share"
    return None
