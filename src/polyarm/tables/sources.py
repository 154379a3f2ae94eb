"""A path or a data frame as grids. A file's content tells its format, not its extension."""

import io
import math
import os
import re
from codecs import BOM_UTF8
from contextlib import suppress
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import charset_normalizer
import polars as pl

from polyarm.errors import FileError, TableError
from polyarm.tables import limits
from polyarm.tables.delimited import delimited_grids
from polyarm.tables.frames import frame_grid, json_lines_grid, pandas_grid
from polyarm.tables.grid import Grid
from polyarm.tables.workbook import workbook_grids

# What spreadsheets save. Offered every codec, the detector picks exotic ones for short files.
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "gb18030", "cp949", "cp950"),
]
_LONG, _SAMPLE = 2**20, 5000  # past so many bytes, so many lines tell the code page
_BINARY = re.compile(r"[\x01-\x08]")
_COLOUR = re.compile(rb"\x1b\[[0-9;]*[mK]")  # in what was captured from a terminal


class PandasFrame(Protocol):
    """A pandas data frame, described without importing pandas."""

    @property
    def iloc(self) -> Any: ...


Source: TypeAlias = str | os.PathLike[str] | pl.DataFrame | PandasFrame


def source_name(source: Source) -> str:
    """What messages call the source."""
    return Path(source).name if isinstance(source, str | os.PathLike) else "data frame"


def open_grids(source: Source, sheet: str | None) -> tuple[list[Grid], list[str]]:
    """Every grid in which the table might be, and notes on how the source was read."""
    name = source_name(source)
    data = _read_bytes(source, limits.FILE_BYTES) if isinstance(source, str | os.PathLike) else b""
    if data.startswith(b"PK\x03\x04"):
        return workbook_grids(name, data, sheet), []
    if sheet is not None:
        raise TableError(f"{name} is not a workbook, so it has no sheet {sheet!r}.")
    if isinstance(source, pl.DataFrame):
        return [frame_grid(source.lazy())], []
    if not isinstance(source, str | os.PathLike):
        if not (hasattr(source, "iloc") and hasattr(source, "columns")):
            raise TableError(f"A table is a path or a data frame, not a {type(source).__name__}.")
        return [pandas_grid(source)], []
    if data.startswith(b"PAR1\x15"):
        return [frame_grid(pl.scan_parquet(data))], []

    data, notes = _as_utf8(name, data)
    if re.match(rb'([#/`].*\n)?\s*(\[\s*)?\{\s*"', data):
        return [json_lines_grid(name, data)], notes
    return delimited_grids(name, data), notes


def read_text(path: Path, most_bytes: int) -> str:
    """A file that is not a table, however it was saved."""
    return _as_utf8(path.name, _read_bytes(path, most_bytes))[0].decode()


def _read_bytes(source: str | os.PathLike[str], most: int) -> bytes:
    # Polars is given bytes, never the path, which it would take for a pattern or an address.
    path, shown = Path(os.path.expanduser(source)), os.fspath(source)  # noqa: PTH111
    if not shown or "\0" in shown:
        raise FileError(f"{shown!r} is not the name of a file.")
    if "://" in shown:
        raise FileError(f"{shown} is an address, not a file. Download it first.")
    try:
        limits.check_limit(path.name, path.stat().st_size, most, "bytes")
        if path.is_file():
            return path.read_bytes()
        if path.is_fifo():
            return _read_pipe(path, most)
    except OSError as error:
        raise FileError(f"Cannot open {shown}: {error.strerror}.") from None
    raise FileError(f"{shown} is a {'folder' if path.is_dir() else 'device'}, not a file.")


def _read_pipe(path: Path, most: int) -> bytes:
    """A pipe has no size, and may have no end."""
    data = io.BytesIO()
    with path.open("rb") as pipe:
        while data.write(pipe.read(2**20)):
            limits.check_limit(path.name, data.tell(), most, "bytes or more")
    return data.getvalue()


def _as_utf8(name: str, data: bytes) -> tuple[bytes, list[str]]:
    """The text in UTF-8, with one kind of line end, and no byte-order mark or colour codes."""
    data, encoding = _transcoded(data)
    if encoding is None or _BINARY.search(data[:4000].decode(errors="ignore"), endpos=1000):
        raise TableError(f"{name} is not text, xlsx or Parquet. Save it as CSV in UTF-8.")
    data = data.removeprefix(BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\x1b" in data:
        data = _COLOUR.sub(b"", data)
    if encoding.startswith(("ascii", "utf")):
        return data, []
    return data, [f"Read the text as {encoding}. If names look wrong, save it as UTF-8."]


def _transcoded(data: bytes) -> tuple[bytes, str | None]:
    """The text in UTF-8, and the encoding that it had, if any fits."""
    samples = [data]
    # Valid UTF-8 is no accident, however untidy its emoji look.
    # UTF-16 with no mark can be valid UTF-8 too, but then it is full of zeros.
    if b"\0" not in data[:1000].rstrip(b"\0"):
        with suppress(UnicodeDecodeError):
            if data.isascii() or data.decode():
                return data, "utf_8"
        if len(data) > _LONG:  # the detector decodes all that it is given in every code page
            telling = filterfalse(bytes.isascii, io.BytesIO(data))
            samples.insert(0, b"".join(islice(telling, _SAMPLE)))
    for sample in samples:
        if guess := charset_normalizer.from_bytes(
            sample, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
        ).best():
            with suppress(UnicodeDecodeError):
                return data.decode(guess.encoding).encode(), guess.encoding
    return data, None
