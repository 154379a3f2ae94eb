"""One column an arm."""

from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from polyarm.errors import TableError
from polyarm.tables.arm_columns import numeric_columns, query_counters, without_total_columns
from polyarm.tables.blanks import Blank, check_blank, settle_blanks
from polyarm.tables.numerals import DecimalMark
from polyarm.tables.observations import Observations, label_rows, observe
from polyarm.tables.reading import read_table
from polyarm.tables.sources import Source
from polyarm.tables.table import Table
from polyarm.tables.totals import says_total, without_totals


def read_wide(
    source: Source,
    *,
    columns: Sequence[str] | None = None,
    group: str | None = None,
    blank: Blank | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
) -> Observations:
    """Read one column an arm into `group`, `arm` and `reward`, one column after another.

    >>> table = pl.DataFrame({"user_id": [7, 8], "A": [1, 0], "B": [0, None]})
    >>> read_wide(table).frame.rows()
    [('', 'A', 1.0), ('', 'A', 0.0), ('', 'B', 0.0)]
    """
    check_blank(blank)
    if isinstance(columns, str) or (columns is not None and not len(columns)):
        raise TableError(f"columns (--columns) must list one or more names, not {columns!r}.")
    table = read_table(
        source,
        [*(() if columns is None else columns), *(() if group is None else [group])],
        every_column=columns is None,
        # Where a blank is 0, an empty row is a trial in which no arm paid.
        empty_rows=blank == "zero" and group is None,
        decimal=decimal,
        sheet=sheet,
    )
    table = _without_labelled_totals(table)
    if not len(table):
        raise TableError(f"{table.name} has no trials.")
    if columns is None:
        table, values = _find_arms(table, group)
    else:
        values = table.numbers_together(columns)
        table, values = without_totals(table, values, arm=None, group=group)

    trials = _lengthen(label_rows(table, group=group), values, blank)
    trials, notes = settle_blanks(table.name, trials, blank)
    observed = set(trials["arm"].unique())
    notes += [f"Dropped the arm {a!r}: no trials." for a in values.columns if a not in observed]
    if not observed:
        raise TableError(f"{table.name} has no trials.")
    return observe(table, trials.drop("row"), notes)


def _without_labelled_totals(table: Table) -> Table:
    """Drop a row headed "Total" or "Average", unless that is what many rows are headed."""
    labels = table.cells.select(cs.first() & cs.string())
    if not labels.width:
        return table
    labelled = says_total(labels.to_series())
    rare = labelled.sum() <= max(2, len(table) / 10)
    return table.without(labelled & rare, "a summary of other rows")


def _find_arms(table: Table, group: str | None) -> tuple[Table, pl.DataFrame]:
    values, skipped = numeric_columns(table, group)
    table, values = without_totals(table, values, arm=None, group=group)
    doubts = query_counters(table, values)
    values, totals = without_total_columns(table, values)
    return table.noting(*skipped, *doubts, *totals), values


def _lengthen(labels: pl.DataFrame, values: pl.DataFrame, blank: Blank | None) -> pl.DataFrame:
    """One row a cell, less the blanks that only pad a short column."""
    rewards = pl.concat(values.get_columns())
    column = pl.int_range(len(rewards), eager=True) // len(values)
    trials = pl.concat([labels] * values.width).with_columns(
        arm=pl.Series(values.columns).gather(column), reward=rewards
    )
    if blank == "zero" or not rewards.has_nulls() or (blank is None and (rewards == 1).all()):
        return trials
    last = pl.col("row").filter(pl.col("reward").is_not_null()).max().over("group", "arm")
    return trials.filter(pl.col("row") <= last)
