"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

import numpy as np
import polars as pl

from polyarm.errors import TableError
from polyarm.tables.grid import ROW, SURPLUS, TOP_ROWS, Grid
from polyarm.tables.numerals import Dialect

_SEPARATORS = ",;\t|"
_TOP_BYTES = 2**21


def delimited_grids(name: str, data: bytes) -> list[Grid]:
    """UTF-8 text split at each likely separator, or at the one on Excel's `sep=` line."""
    declared = re.match(rb'"?sep=([\t -~])"?[,;\t]*\n', data, re.IGNORECASE)
    grids, lines = [], int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))) + 1
    for separator in declared[1].decode() if declared else _SEPARATORS:
        top: list[list[str]] = []
        with suppress(csv.Error):  # a broken quote is reported when the rows are read
            top.extend(islice(_records(data[:_TOP_BYTES], separator), TOP_ROWS))
        if declared:
            top[0] = []
        dialect = Dialect.SEMICOLON if separator == ";" else Dialect.PLAIN
        grids.append(Grid(top, lines, partial(_below, name, data, separator, top), dialect))
    return grids


def _below(
    name: str,
    data: bytes,
    separator: str,
    top: list[list[str]],
    header: int,
    positions: Sequence[int],
) -> pl.DataFrame:
    split = partial(_split, separator=separator, width=len(top[header]), positions=positions)
    if data.endswith(b"\n\n"):
        data = data.rstrip(b"\n")
    # Polars would take a quote that follows a space for text, and split inside it.
    if not (b'"' in data and re.search(re.escape(separator).encode() + rb' +"[^"]', data)):
        with suppress(pl.exceptions.ComputeError, OSError):
            return split(data).slice(header + 1)
    return split(_requote(name, data, separator)).slice(header + 1)


def _split(data: bytes, separator: str, width: int, positions: Sequence[int]) -> pl.DataFrame:
    fields = [str(position) for position in range(width + 2)]
    rows = pl.scan_csv(
        data,
        has_header=False,
        separator=separator,
        schema=dict.fromkeys(fields, pl.String),
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
        row_index_name=ROW,
        row_index_offset=1,
    )
    # An unclosed quote swallows rows unnoticed if its column is passed over.
    flags = pl.QueryOptFlags(projection_pushdown=b'"' not in data)
    wanted = rows.select(ROW, *map(str, positions), pl.coalesce(fields[width:]).alias(SURPLUS))
    return wanted.collect(engine="streaming", optimizations=flags)


def _requote(name: str, data: bytes, separator: str) -> bytes:
    """Text with loose quoting, such as `27" screen`, written again in the strict form."""
    data = re.sub(rb'" +(?=[\n%b])' % re.escape(separator).encode(), b'"', data)
    strict = io.StringIO()
    writer = csv.writer(strict, delimiter=separator, quoting=csv.QUOTE_ALL)
    written = 0
    try:
        for record in _records(data, separator, strict=True):
            writer.writerow(record)
            written += 1
    except csv.Error:
        raise TableError(
            f"{name}, row {written + 1}: a cell opens with a quote and does not close with one. "
            'Close it, and double any quote inside the cell ("").'
        ) from None
    return strict.getvalue().encode()


def _records(data: bytes, separator: str, strict: bool = False) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", errors="ignore", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
