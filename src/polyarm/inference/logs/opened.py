"""A log of any format, once it is a table whose columns have their roles."""

from typing import NamedTuple

import polars as pl

from polyarm.inference.logs.layouts import Layout
from polyarm.inference.logs.log import Log, log_in
from polyarm.tables import Table
from polyarm.tables.blanks import Blank

FIRST_OFFER = "first offer"  # the column that says where a row's arms are in `Opened.features`


class Opened(NamedTuple):
    """A log's table and layout, with a row of `features` for each arm on offer in each row.

    The table is `parsed` if the log was in another format. If it has `points`, the arm's column
    holds those, and the probability's their densities.
    """

    table: Table
    layout: Layout
    parsed: bool = False
    features: pl.DataFrame | None = None
    points: bool = False

    def log(self, blank: Blank | None) -> tuple[Log, Table]:
        """Its checked rows, and the table cut down to them."""
        roles = {k: getattr(self.layout, k) for k in ("arm", "reward", "probability", "time")}
        return log_in(self.table, **roles, blank=blank, parsed=self.parsed)
