"""Named arrays and a JSON description in one safetensors file, mapped rather than read."""

import json
import math
import os
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from zlib_ng import zlib_ng

from ntsg.backends.mapping import map_file
from ntsg.errors import BadFileError, InputError
from ntsg.io.replacement import PathLike, replacing

MAX_HEADER = 100_000_000  # bytes; safetensors' own limit
PENDING = "--------"  # stands in the header until a checksum is known
SUMMED_AT_ONCE = 1 << 26  # bytes; Ctrl-C is noticed between steps
DTYPES = {
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
    "I32": "<i4",
    "I64": "<i8",
    "I8": "i1",
    "U8": "u1",
    "U16": "<u2",
}


class MappedFile:
    """An open file. It outlives a new one that takes its name, and notices being overwritten."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        with Path(path).open("rb") as file:
            self._descriptor = os.dup(file.fileno())
            weakref.finalize(self, os.close, self._descriptor)
            self._stamp = self._current_stamp()
            self._header = _read_header(path, file)
            self._memory = map_file(file.fileno())
        self.entry, places = _parse_header(path, self._header)
        data = memoryview(self._memory)[8 + len(self._header) :]
        with interpreting(path):
            self.unchecked = {name: self._view(data, **place) for name, place in places.items()}

    def checked(self, name: str) -> np.ndarray:
        """An array, once its bytes have matched their checksum. This reads all of it."""
        if f"{crc32(self.unchecked[name]):08x}" != self.entry["checksums"][name]:
            raise damaged(self.path, f"the checksum of {name!r} is wrong")
        return self.unchecked[name]

    def check_header(self) -> None:
        if _entry_checksum(self.entry, self.unchecked) != self.entry["checksum"]:
            raise damaged(self.path, "the checksum of its header is wrong")

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Let nothing out that was read from the file after it was overwritten in place."""
        self._check_unchanged()
        try:
            yield
        finally:
            self._check_unchanged()

    def _check_unchanged(self) -> None:
        # A copy can keep the size and the time. The header holds every checksum, so it will differ.
        header = slice(8, 8 + len(self._header))
        is_same = self._current_stamp() == self._stamp and self._memory[header] == self._header
        if not is_same or self._memory.damaged:
            raise OSError(
                f"{self.path} was overwritten or lost after it was loaded; load it again. To swap "
                "a file that is in use, copy the new one beside it and rename that"
            )

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _view(
        self, data: memoryview, dtype: str, shape: list[int], data_offsets: list[int]
    ) -> np.ndarray:
        begin, end = data_offsets
        if end > len(data):
            raise _cut_short(self.path)
        array = np.frombuffer(data[begin:end], DTYPES[dtype])
        if begin < 0 or array.size != math.prod(shape) or not array.flags.aligned:
            raise InputError("an array is misplaced")
        return array.reshape(shape)


def write(
    path: PathLike,
    entry: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    approve: Callable[[MappedFile], object] = lambda written: None,
) -> None:
    """Write atomically, unless `approve` raises. `entry` has the kind, version and description.

    Other threads may go on changing the arrays, as they do in training.
    """
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    entry = entry | {"checksums": dict.fromkeys(sorted(arrays), PENDING), "checksum": PENDING}
    with replacing(path) as partial:
        try:
            _write_arrays(partial, json.dumps(entry), contiguous)
        except OSError as error:
            raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from error
        _seal(partial, approve)


def _write_arrays(path: Path, entry: str, arrays: Mapping[str, np.ndarray]) -> None:
    """Not by the safetensors library, which has no wheel for free-threaded Python."""
    codes = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))  # keeps each aligned
    places: dict[str, Any] = {"__metadata__": {"ntsg": entry}}
    end = 0
    for name in names:
        array = arrays[name]
        span = [end, end := end + array.nbytes]
        places[name] = {"dtype": codes[array.dtype], "shape": array.shape, "data_offsets": span}
    header = json.dumps(places, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for name in names:
            file.write(arrays[name].reshape(-1).view(np.uint8).data)


def _seal(path: Path, approve: Callable[[MappedFile], object]) -> None:
    """Check what was really written, and put its checksums in the header."""
    written = MappedFile(path)
    approve(written)
    entry, arrays = written.entry, written.unchecked
    for name, array in arrays.items():
        is_float = array.dtype.kind == "f"
        if is_float and not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
            raise InputError(f"training diverged, so {name!r} is not finite; try a lower lr")
        entry["checksums"][name] = f"{crc32(array):08x}"
    entry["checksum"] = _entry_checksum(entry, arrays)
    with path.open("rb+") as file:
        pending = _read_header(path, file)
        header = json.loads(pending) | {"__metadata__": {"ntsg": json.dumps(entry)}}
        file.seek(8)
        file.write(json.dumps(header, separators=(",", ":")).encode().ljust(len(pending)))


def kind_of(path: PathLike) -> str | None:
    """What an ntsg file holds, or None for any other path."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path raises for a name that is too long
        return None
    try:
        with Path(path).open("rb") as file:
            return _parse_header(path, _read_header(path, file))[0]["kind"]
    except BadFileError:
        return None


@contextmanager
def interpreting(path: PathLike) -> Iterator[None]:
    """Report as damage whatever goes wrong in making sense of a file's contents."""
    try:
        yield
    except BadFileError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        symptom = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise damaged(path, symptom[:200]) from error


def damaged(path: PathLike, symptom: str) -> BadFileError:
    return BadFileError(f"{path} is damaged: {symptom}; restore or remake it")


def crc32(array: np.ndarray, value: int = 0) -> int:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for begin in range(0, len(data), SUMMED_AT_ONCE):
        value = zlib_ng.crc32(data[begin : begin + SUMMED_AT_ONCE].data, value)
    return value


def layout_crc32(description: Any, arrays: Mapping[str, np.ndarray]) -> int:
    """The CRC-32 of some JSON together with the arrays' types and shapes."""
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    return zlib_ng.crc32(json.dumps([description, layout], sort_keys=True).encode())


def _entry_checksum(entry: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    return f"{layout_crc32(entry | {'checksum': None}, arrays):08x}"


def _read_header(path: PathLike, file: BinaryIO) -> bytes:
    start = file.read(9)
    size = int.from_bytes(start[:8], "little")
    if start[8:] != b"{" or not 0 < size <= MAX_HEADER:
        raise BadFileError(f"{path} is not an ntsg file")
    if len(header := b"{" + file.read(size - 1)) < size:
        raise _cut_short(path)
    return header


def _parse_header(path: PathLike, header: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """ntsg's own entry, and each array's place."""
    try:
        places = json.loads(header)
        entry = json.loads(places.pop("__metadata__")["ntsg"])
        entry["version"], entry["kind"] = int(entry["version"]), str(entry["kind"])
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BadFileError(f"{path} is not an ntsg file, or its header is damaged") from error
    return entry, places


def _cut_short(path: PathLike) -> BadFileError:
    return BadFileError(f"{path} is cut short; copy or download it again")
