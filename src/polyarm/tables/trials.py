"""One row a trial."""

from dataclasses import replace

import polars as pl

from polyarm.errors import TableError
from polyarm.tables.blanks import Blank, check_blank, settle_blanks
from polyarm.tables.cells import categories
from polyarm.tables.numerals import DecimalMark
from polyarm.tables.observations import Observations, label_rows, observe
from polyarm.tables.reading import read_table
from polyarm.tables.sources import Source
from polyarm.tables.table import Table
from polyarm.tables.totals import without_totals


def read_trials(
    source: Source,
    *,
    arm: str,
    reward: str,
    group: str | None = None,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Observations:
    """Read a table of trials into `group`, `arm` and `reward`, in the order of the file.

    >>> log = pl.DataFrame({"Version": ["A", "B"], "Bought": ["yes", "no"]})
    >>> read_trials(log, arm="version", reward="bought").frame.rows()
    [('', 'A', 1.0), ('', 'B', 0.0)]
    """
    names = [arm, reward] if group is None else [arm, reward, group]
    table = read_table(source, names, decimal=decimal, sheet=sheet)
    trials, _ = trials_in(table, arm=arm, reward=reward, group=group, blank=blank)
    return replace(trials, frame=trials.frame.cast({"arm": pl.String}))


def trials_in(
    table: Table, *, arm: str, reward: str, group: str | None = None, blank: Blank | None = None
) -> tuple[Observations, Table]:
    """A table's trials, with their arms as an Enum, and the table cut down to just their rows."""
    check_blank(blank)
    table = table.without(
        table.column(arm).is_null() & table.column(reward).is_null(), "no arm and no reward"
    )
    table, values = without_totals(table, table.numbers_together([reward]), arm=arm, group=group)
    if not len(table):
        raise TableError(f"{table.name} has no trials.")
    trials = label_rows(table, group=group, arm=arm).with_columns(reward=values.to_series())
    _refuse_postscript(table, trials["arm"], arm)
    trials, notes = settle_blanks(table.name, trials, blank, values.columns[0])
    if len(trials) < len(table):
        table = table.without(values.to_series().is_null())
    ungrouped = pl.DataFrame({"group": "", "arm": categories(table.labels(arm))})
    found = observe(table, trials if group else ungrouped, notes)
    return replace(found, frame=trials.drop("row")), table


def _refuse_postscript(table: Table, arms: pl.Series, column: str) -> None:
    """A line such as "Sample size, 5000", set apart under the table, would pass for an arm."""
    if table.rows[-1] - table.rows[0] < len(table) or 2 * arms.n_unique() > len(arms):
        return
    apart = pl.int_range(len(arms), eager=True) >= (table.rows.diff() > 1).arg_true()[-1]
    if arms.is_unique().filter(apart).all():
        reason = "stands apart under the table. Delete the row or, if it is a trial, move it up."
        table.refuse(apart, column, reason)
