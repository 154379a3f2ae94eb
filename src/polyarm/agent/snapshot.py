"""The snapshot format: a header with a checksum, a line of JSON, and raw arrays."""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from polyarm.agent.arms import MAX_ARMS
from polyarm.errors import FileError, SnapshotError
from polyarm.specs.parser import brief

FORMAT = 1
HEADER = re.compile(rb"polyarm-agent (\d{1,9}) ([0-9a-f]{64})\n")

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]


class Manifest(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """All of an agent that is not an array. docs/snapshots.md describes each field."""

    policy: str
    arms: Annotated[list[str | bool | int | float], msgspec.Meta(max_length=MAX_ARMS)]
    founders: list[str] | None
    probabilities: bool
    max_outstanding: Count
    step: Count
    decisions: Count
    serials: Count
    prefixes: dict[str, tuple[Count, Count]]
    columns: dict[str, list[float]] = {}
    arm_columns: dict[str, list[float]] = {}
    states: Annotated[int, msgspec.Meta(ge=1)] | None = None
    costs: Literal["known", "limited"] | None = None
    box: list[tuple[float, float]] = []
    arrays: dict[str, tuple[Literal["<f8", "<i8", "<u8", "<u4"], Count]] = {}


class Snapshot(NamedTuple):
    manifest: Manifest
    arrays: dict[str, np.ndarray]  # flat


def encode(snapshot: Snapshot) -> bytes:
    arrays = {
        name: array.astype(array.dtype.newbyteorder("<"), copy=False)
        for name, array in snapshot.arrays.items()
    }
    listed = {name: (array.dtype.str, array.size) for name, array in arrays.items()}
    manifest = msgspec.json.encode(msgspec.structs.replace(snapshot.manifest, arrays=listed))
    body: list[bytes | memoryview] = [manifest, b"\n", *(array.data for array in arrays.values())]
    digest = hashlib.sha256()
    for piece in body:
        digest.update(piece)
    return b"".join([f"polyarm-agent {FORMAT} {digest.hexdigest()}\n".encode(), *body])


def read(path: str | os.PathLike[str]) -> bytes:
    """A file's bytes; or, if it is no snapshot, just enough of them for `decode` to refuse."""
    try:
        with Path(path).open("rb") as file:
            first = file.readline(100)
            return first + file.read() if HEADER.match(first) else first
    except OSError as error:
        raise FileError(f"Cannot open {path}: {error.strerror}.") from None
    except (TypeError, ValueError):
        raise FileError(f"{brief(path)} is not the name of a file.") from None


def decode(data: bytes, source: str) -> Snapshot:
    if not isinstance(data, bytes | bytearray | memoryview):
        raise SnapshotError(f"A snapshot is bytes, not {brief(data)}. Agent.load takes a path.")
    data = bytes(data)
    header = HEADER.match(data)
    if not header:
        raise SnapshotError(f"{source} is not a saved agent, or its first line is damaged.")
    if int(header[1]) > FORMAT:
        raise SnapshotError(
            f"{source} is in format {int(header[1])}, which is newer than this release's {FORMAT}. "
            "Upgrade polyarm to load it."
        )
    body = memoryview(data)[header.end() :]
    if hashlib.sha256(body).hexdigest().encode() != header[2] or not int(header[1]):
        raise SnapshotError(f"{source} is damaged: it has been cut short or changed.")
    try:
        offset = data.index(b"\n", header.end()) + 1 - header.end()
        manifest, arrays = msgspec.json.decode(body[:offset], type=Manifest), {}
        for name, (dtype, size) in manifest.arrays.items():
            arrays[name] = np.frombuffer(body, dtype, size, offset)
            offset += arrays[name].nbytes
    except (msgspec.DecodeError, ValueError) as error:
        raise SnapshotError(f"{source} is damaged: {error}.") from None
    return Snapshot(manifest, arrays)
