"""Sources that name their own columns: data frames, Parquet and JSON Lines."""

import io
from collections.abc import Sequence
from typing import Any

import msgspec
import polars as pl

from polyarm.errors import TableError
from polyarm.tables.grid import ROW, Grid
from polyarm.tables.numerals import Dialect


def frame_grid(frame: pl.LazyFrame) -> Grid:
    """A Polars frame, or a Parquet file that is yet to be read."""

    def below(header: int, positions: Sequence[int]) -> pl.DataFrame:
        cells = frame.select(pl.nth(at).alias(str(at)) for at in positions).collect()
        cells = cells.with_columns(pl.col(pl.Categorical, pl.Enum, pl.Null).cast(pl.String))
        return cells.with_row_index(ROW, 1)

    height = frame.select(pl.len()).collect().item()
    return Grid([frame.collect_schema().names()], height, below, has_schema=True)


def pandas_grid(frame: Any) -> Grid:
    """A pandas frame, a named index included. Polars' own conversion needs pyarrow."""
    if any(level is not None and level not in frame.columns for level in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def convert(column: Any) -> pl.Series:
        if column.dtype.kind in "biuf" and (values := column.to_numpy()).dtype != object:
            return pl.Series(values)
        text = column.astype("string").to_numpy(object, na_value=None)
        return pl.Series(text.tolist(), dtype=pl.String)

    def below(header: int, positions: Sequence[int]) -> pl.DataFrame:
        cells = pl.DataFrame({str(at): convert(frame.iloc[:, at]) for at in positions})
        return cells.with_row_index(ROW, 1)

    return Grid([[str(label) for label in frame.columns]], len(frame), below, has_schema=True)


def json_lines_grid(name: str, data: bytes) -> Grid:
    """One object a line. Values are read as text, since a key's type can vary by line."""
    keys, rows = _keys_and_rows(name, data)

    def below(header: int, positions: Sequence[int]) -> pl.DataFrame:
        cells = pl.read_ndjson(data, schema={keys[at]: pl.String for at in positions})
        cells.columns = [*map(str, positions)]
        return cells.with_columns(pl.Series(ROW, rows, pl.UInt32))

    return Grid([keys], len(rows), below, Dialect.TYPED, has_schema=True)


def _keys_and_rows(name: str, data: bytes) -> tuple[list[str], list[int]]:
    """Polars' own search for keys is slow if there are many, and does not say which line is bad."""
    decode = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
    keys: dict[str, object] = {}
    rows = []
    for row, line in enumerate(io.BytesIO(data), 1):
        if line.isspace():
            continue
        try:
            keys |= decode(line)
        except (msgspec.DecodeError, RecursionError) as error:
            fault = "a JSON object" if isinstance(error, msgspec.ValidationError) else "valid JSON"
            raise TableError(
                f"{name}, row {row}: not {fault}. JSON Lines has one whole object on each line, "
                "with null for a missing number."
            ) from None
        rows.append(row)
    return [*keys], rows
