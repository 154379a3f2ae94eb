"""Paths that users give: whether one is a file, and writing one whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from polyarm.errors import FileError


def is_file(text: str | os.PathLike[str]) -> bool:
    """Unlike `Path.is_file`, it takes a text too long for a name, such as a spec."""
    return os.path.isfile(text)  # noqa: PTH113


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a place where no file can be written, before any work is done for it."""
    folder = Path(path).parent
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        raise FileError(f"Cannot write {path}: it is a folder.")
    if not os.path.isdir(folder):  # noqa: PTH112
        raise FileError(f"Cannot write {path}: there is no folder {folder}.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise FileError(f"Cannot write {path}: the folder {folder} is not writable.")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty file beside `path`, which takes its place if the block succeeds.

    As with a plain write, a link is followed and an existing file keeps its permissions.
    """
    target = Path(os.path.realpath(path))
    draft = target.parent / f".polyarm-{secrets.token_hex(8)}{target.suffix}"
    try:
        draft.touch(exist_ok=False)  # tempfile would make it readable by its owner alone
        try:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror or error}.") from error
