"""Excel workbooks."""

import io
import zipfile
from collections.abc import Sequence
from functools import partial

import fastexcel
import polars as pl

from polyarm.errors import TableError, suggest
from polyarm.tables import limits
from polyarm.tables.cells import fold
from polyarm.tables.grid import ROW, TOP_ROWS, Grid
from polyarm.tables.numerals import Dialect
from polyarm.tables.sheet_xml import sheet_paths, survey


def workbook_grids(name: str, data: bytes, sheet: str | None) -> list[Grid]:
    """The sheet that was asked for, or else every visible sheet."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(part.file_size for part in archive.infolist())
    limits.check_limit(name, unpacked, limits.WORKBOOK_BYTES, "bytes when unpacked")
    book, paths = fastexcel.read_excel(data), sheet_paths(archive)
    titles = [title for title in book.sheet_names if sheet is None or fold(title) == fold(sheet)]
    if sheet is not None and not titles:
        raise TableError(f"{name} has no sheet {sheet!r}. {suggest(sheet, book.sheet_names)}")

    grids = []
    for title in [sheet] if sheet in titles else titles:
        cells, errors = survey(archive.read(paths[title]) if title in paths else b"")
        unit = f"cells between the corners of the sheet {title!r}"
        limits.check_limit(name, cells, limits.SHEET_CELLS, unit)
        loaded = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
        if sheet is not None or loaded.visible == "visible":
            text = _with_errors(loaded, errors)
            top = [[cell or "" for cell in row] for row in text.head(TOP_ROWS).rows()]
            grids.append(
                Grid(top, len(text), partial(_below, book, title, text), Dialect.TYPED, title)
            )
    return grids


def _with_errors(sheet: fastexcel.ExcelSheet, errors: dict[int, dict[int, str]]) -> pl.DataFrame:
    """The sheet as text. fastexcel empties a cell such as #DIV/0!, which would pass for a blank."""
    text = sheet.to_polars()
    return text.with_columns(
        text[column.name].scatter([*found], [*found.values()])
        for column in sheet.selected_columns
        if (found := errors.get(column.absolute_index))
    )


def _below(
    book: fastexcel.ExcelReader,
    title: str,
    text: pl.DataFrame,
    header: int,
    positions: Sequence[int],
) -> pl.DataFrame:
    # A number read as text is rounded to nine places, so its digits come from a second reading.
    numbers = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for position in positions:
        shown, exact = text.to_series(position), numbers.to_series(position)
        rounded = (shown.cast(pl.Float64, strict=False) != exact).fill_null(False)
        columns[str(position)] = exact.cast(pl.String).zip_with(rounded, shown)
    return pl.DataFrame(columns).with_row_index(ROW, offset=1).slice(header + 1)
