"""Counts: so many successes in so many trials."""

import polars as pl

from polyarm.errors import TableError
from polyarm.tables import limits
from polyarm.tables.blanks import Blank, check_blank, settle_blanks
from polyarm.tables.numerals import DecimalMark
from polyarm.tables.observations import Observations, label_rows, observe
from polyarm.tables.reading import read_table
from polyarm.tables.sources import Source
from polyarm.tables.table import Table
from polyarm.tables.totals import without_totals


def read_counts(
    source: Source,
    *,
    arm: str,
    trials: str,
    successes: str,
    group: str | None = None,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Observations:
    """Read counts into `group`, `arm`, `trials` and `successes`, one row an arm.

    Rows that share an arm add up, and arms come in order of first appearance.

    >>> days = pl.DataFrame({"ad": ["A", "B", "A"], "views": [90, 50, 10], "clicks": [4, 3, 1]})
    >>> read_counts(days, arm="ad", trials="views", successes="clicks").frame.rows()
    [('', 'A', 100, 5), ('', 'B', 50, 3)]
    """
    check_blank(blank)
    names = [arm, trials, successes] if group is None else [arm, trials, successes, group]
    table = read_table(source, names, decimal=decimal, sheet=sheet)
    rows, arms, table = counts_in(
        table, arm=arm, trials=trials, successes=successes, group=group, blank=blank
    )
    sums = rows.group_by("group", "arm").agg(
        pl.col("trials").sum().cast(pl.Int64), successes=pl.col("reward").sum().cast(pl.Int64)
    )
    arms = arms.join(sums, on=["group", "arm"], how="left", maintain_order="left")
    notes = []
    if len(untried := arms.filter(pl.col("trials").is_null())["arm"]):
        more = f" and {len(untried) - 1:,} more" if len(untried) > 1 else ""
        notes.append(f"Dropped the arm {untried[0]!r}{more}: no trials.")
    return observe(table, arms.drop_nulls(), notes)


def counts_in(
    table: Table, *, arm: str, trials: str, successes: str, group: str | None, blank: Blank | None
) -> tuple[pl.DataFrame, pl.DataFrame, Table]:
    """Each row's `group`, `arm`, `trials` and `reward`; every group and arm that is named, tried
    or not; and the table cut down to the rows with trials."""
    values = table.numbers_together([trials, successes], whole=True)
    table, values = without_totals(table, values, arm=arm, group=group, counts=True)
    tried, won = values
    _check_counts(table, tried, won, blank)

    groups = table.text(group) if group else pl.repeat("", len(table), eager=True)
    # Idle rows still set the order of the arms, and name those that were never tried.
    arms = pl.DataFrame({"group": groups, "arm": table.text(arm)})
    arms = arms.drop_nulls().unique(maintain_order=True)
    idle = tried.fill_null(0) == 0
    table = table.without(tried.is_null(), f"{tried.name!r} is blank")
    table = table.without(tried.drop_nulls() == 0)
    if not len(table):
        raise TableError(f"{table.name} has no trials in the column {tried.name!r}.")

    rows = label_rows(table, group=group, arm=arm).cast({"arm": pl.String})
    rows = rows.with_columns(trials=tried.filter(~idle), reward=won.filter(~idle))
    rows, notes = settle_blanks(table.name, rows, blank, won.name)
    if len(rows) < len(table):
        table = table.without(won.filter(~idle).is_null())
    return rows, arms, table.noting(*notes)


def _check_counts(table: Table, tried: pl.Series, won: pl.Series, blank: Blank | None) -> None:
    for counts in (tried, won):
        table.refuse(counts < 0, counts.name, "is negative, and a count cannot be.")
    limits.check_limit(table.name, float(tried.sum()), limits.TRIALS, "trials")
    if (excess := won > tried).any():
        most = tried.filter(excess)[0]
        table.refuse(excess, won.name, f"is more than the {most:,.0f} in {tried.name!r}.")
    if blank != "skip":
        table.refuse(
            tried.is_null() & (won > 0),
            tried.name,
            "gives no trials for this row's successes. "
            'Fill it in, or say blank="skip" (--blank skip).',
        )
