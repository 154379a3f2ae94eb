"""Finished pieces, in memory and in a folder of Parquet files."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from polyarm.errors import FileError
from polyarm.reports.saving import write_table
from polyarm.studies.keys import digest, engine_key


class Shelf:
    """Holds a study's finished pieces. With no folder, nothing is kept for a later run."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder and folder / "pieces"
        self._frames: list[pl.DataFrame] = []
        self._prefix = engine_key()[:8]  # other versions' files need not even be opened
        if self._folder:
            try:
                self._folder.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise FileError(f"Cannot write in {folder}: {error.strerror}.") from None
            for file in self._folder.glob(f"{self._prefix}-*.parquet"):
                with suppress(pl.exceptions.PolarsError):  # its pieces are played again
                    self._frames.append(pl.read_parquet(file.read_bytes()))
        self.keys = {key for frame in self._frames for key in frame["key"]}

    def put(self, rows: pl.DataFrame) -> None:
        if self._folder:
            write_table(self._folder / f"{self._prefix}-{digest(*rows['key'])}.parquet", rows)
        self._frames.append(rows)
        self.keys.update(rows["key"])

    def rows(self) -> pl.DataFrame:
        return pl.concat(self._frames).unique("key")
