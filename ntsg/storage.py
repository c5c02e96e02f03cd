"""Named arrays and a JSON description in one safetensors file, mapped rather than read."""

import json
import math
import mmap
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from ntsg.files import PathLike, check_writable, replacing

Part = TypeVar("Part")

FORMAT_VERSION = 1
MAX_HEADER = 100_000_000  # bytes; safetensors' own limit
PENDING = "--------"  # stands in the header until the checksum is known
SUMMED_AT_ONCE = 1 << 26  # bytes; Ctrl-C is noticed between steps
DTYPES = {
    "F32": "<f4",
    "F64": "<f8",
    "I32": "<i4",
    "I64": "<i8",
    "I8": "i1",
    "U8": "u1",
    "U16": "<u2",
}


class BadFileError(ValueError):
    """A file that is damaged, foreign, or from a newer ntsg."""


@dataclass(frozen=True)
class Stored:
    kind: str  # "model", "tagging" or "checkpoint"
    description: dict[str, Any]
    arrays: dict[str, np.ndarray]
    checksum: str

    def verify(self, path: PathLike) -> None:
        """Read all of the file, which `read` does not, and compare its checksum."""
        if checksum(self.description, self.arrays) != self.checksum:
            raise BadFileError(f"{path} is damaged: its checksum is wrong; restore or remake it")


def write(
    path: PathLike, kind: str, description: dict[str, Any], arrays: Mapping[str, np.ndarray]
) -> None:
    """Write atomically. Other threads may go on changing the arrays, as they do in training."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    check_replaceable(path, kind)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    # One key, because safetensors writes several in an order that changes from run to run.
    entry = {"kind": kind, "version": FORMAT_VERSION, "description": description}
    metadata = {"ntsg": json.dumps(entry | {"checksum": PENDING})}
    with replacing(path) as partial:
        try:
            save_file(contiguous, partial, metadata)
        except SafetensorError as error:
            raise OSError(f"cannot write {path}: {error}") from error
        _seal(partial, kind)


def _seal(path: Path, kind: str) -> None:
    """Check what was really written, and put its checksum in the header."""
    stored = read(path, kind)
    for name, array in stored.arrays.items():
        if (
            array.dtype.kind == "f"
            and not np.isfinite([array.min(initial=0), array.max(initial=0)]).all()
        ):
            raise ValueError(f"training diverged, so {name!r} is not finite; try a lower lr")
    value = checksum(stored.description, stored.arrays)
    with path.open("rb+") as file:
        header = file.read(int.from_bytes(file.read(8), "little"))
        file.seek(8 + header.rindex(PENDING.encode()))
        file.write(value.encode())


def read(path: PathLike, kind: str) -> Stored:
    """Map a file. Its arrays are read-only, and stay valid if the file is replaced."""
    with Path(path).open("rb") as file:
        entry, header, data_start = _read_header(path, file)
        if entry["version"] > FORMAT_VERSION:
            raise BadFileError(f"{path} is from a newer version of ntsg; upgrade ntsg to open it")
        if entry["kind"] != kind:
            raise BadFileError(f"{path} is an ntsg {entry['kind']!r} file, not a {kind}")
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[data_start:]
    arrays = {}
    with interpreting(path):
        for name, place in header.items():
            begin, end = place["data_offsets"]
            if end > len(data):
                raise BadFileError(f"{path} is cut short; copy or download it again")
            array = np.frombuffer(data[begin:end], DTYPES[place["dtype"]])
            if begin < 0 or array.size != math.prod(place["shape"]) or not array.flags.aligned:
                raise ValueError(f"array {name!r} is misplaced")
            arrays[name] = array.reshape(place["shape"])
        return Stored(kind, dict(entry["description"]), arrays, entry["checksum"])


@contextmanager
def interpreting(path: PathLike) -> Iterator[None]:
    """Report as damage whatever goes wrong in making sense of a file's contents."""
    try:
        yield
    except BadFileError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        symptom = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise BadFileError(f"{path} is damaged: {symptom[:200]}; restore or remake it") from error


def check_layout(arrays: Mapping[str, np.ndarray], layout: Mapping[str, tuple]) -> None:
    """`layout` has a (dtype, *shape) for each name."""
    for name, (dtype, *shape) in layout.items():
        if arrays[name].dtype != dtype or list(arrays[name].shape) != shape:
            raise ValueError(f"its array {name!r} has the wrong shape or type")


def flatten(prefix: str, part: Any) -> dict[str, np.ndarray]:
    """The fields of a dataclass of arrays, under names such as "topics.sizes"."""
    return {f"{prefix}.{field.name}": getattr(part, field.name) for field in fields(part)}


def unflatten(prefix: str, cls: type[Part], arrays: Mapping[str, np.ndarray]) -> Part:
    return cls(*(arrays[f"{prefix}.{field.name}"] for field in fields(cast(Any, cls))))


def kind_of(path: PathLike) -> str | None:
    """What an ntsg file holds, or None for any other path."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path raises for a name that is too long
        return None
    try:
        with Path(path).open("rb") as file:
            return _read_header(path, file)[0]["kind"]
    except BadFileError:
        return None


def check_replaceable(path: PathLike, kind: str) -> None:
    """Refuse a path that cannot be written, or that holds something else of the user's."""
    check_writable(path)
    if Path(path).exists() and Path(path).stat().st_size and kind_of(path) != kind:
        raise FileExistsError(f"{path} exists and is not an ntsg {kind}; choose another path")


def _read_header(path: PathLike, file: Any) -> tuple[dict[str, Any], dict[str, Any], int]:
    start = file.read(9)
    size = int.from_bytes(start[:8], "little")
    if start[8:] != b"{" or not 0 < size <= MAX_HEADER:
        raise BadFileError(f"{path} is not an ntsg file")
    text = b"{" + file.read(size - 1)
    if len(text) < size:
        raise BadFileError(f"{path} is cut short; copy or download it again")
    try:
        header = json.loads(text)
        entry = json.loads(header.pop("__metadata__")["ntsg"])
        entry["version"], entry["kind"] = int(entry["version"]), str(entry["kind"])
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadFileError(f"{path} is not an ntsg file, or its header is damaged") from error
    return entry, header, 8 + size


def checksum(description: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    value = zlib.crc32(json.dumps([description, layout], sort_keys=True).encode())
    for name in sorted(arrays):
        data = arrays[name].reshape(-1).view(np.uint8)
        for begin in range(0, len(data), SUMMED_AT_ONCE):
            value = zlib.crc32(data[begin : begin + SUMMED_AT_ONCE].data, value)
    return f"{value:08x}"
