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
from ntsg.io.descriptions import JsonObject, check_description
from ntsg.io.open_files import lasting_descriptor
from ntsg.io.replacement import PathLike, replacing

LENGTH_BYTES = 8  # a file begins with the length of its header, in this many bytes
MAX_HEADER_BYTES = 100_000_000  # the safetensors library has the same limit
CHECKSUM_PLACEHOLDER = "--------"  # keeps a checksum's place in the header until it is known
CHECKSUM_BLOCK_BYTES = 1 << 26  # Ctrl-C is noticed only between blocks
DTYPES = {
    "F16": "<f2",
    "F32": "<f4",
    "F64": "<f8",
    "I16": "<i2",
    "I32": "<i4",
    "I64": "<i8",
    "I8": "i1",
    "U8": "u1",
    "U16": "<u2",
}


# The status of each file that is mapped now, by its descriptor.
_loaded_files: dict[int, os.stat_result] = {}


class MappedFile:
    """An open file, which stays readable when a new file takes its name.

    `entry` is ntsg's part of the header. `unchecked` has the arrays, whose bytes have not been
    compared with their checksums.
    """

    def __init__(self, path: PathLike) -> None:
        self.path = path
        with Path(path).open("rb") as file:
            self._descriptor = lasting_descriptor(file.fileno())
            _loaded_files[self._descriptor] = os.fstat(self._descriptor)
            weakref.finalize(self, _close, self._descriptor)
            self._size_and_time = self._current_size_and_time()
            self._header = _read_header(path, file)
            self._memory = map_file(self._descriptor)
        self.entry, layouts = _parse_header(path, self._header)
        if self.entry["version"] < 1 or not isinstance(self.entry.get("description"), dict):
            raise damaged(path, "its header is malformed")
        data = memoryview(self._memory)[LENGTH_BYTES + len(self._header) :]
        self.unchecked = {name: self._view(data, name, layout) for name, layout in layouts.items()}

    def checked(self, name: str) -> np.ndarray:
        """An array, once its bytes have matched their checksum. This reads all of it."""
        if f"{crc32(self.unchecked[name]):08x}" != self.entry["checksums"].get(name):
            raise damaged(self.path, f"the checksum of {name!r} is wrong")
        return self.unchecked[name]

    def check_header(self) -> None:
        """Refuse a header that has changed since it was written, or was written wrongly."""
        entry = self.entry
        if _entry_checksum(entry, self.unchecked) != entry.get("checksum"):
            raise damaged(self.path, "the checksum of its header is wrong")
        if not isinstance(entry.get("checksums"), dict):
            raise damaged(self.path, "its arrays have no checksums")
        with interpreting(self.path):
            check_description(entry["kind"], entry["version"], entry["description"], self.unchecked)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise OSError if the file is overwritten in place, before or during the block."""
        self._memory.renew_guard()
        self._check_unchanged()
        try:
            yield
        finally:
            self._check_unchanged()

    def _check_unchanged(self) -> None:
        # A copy can keep the size and the time. The header holds every checksum, so it will differ.
        header = slice(LENGTH_BYTES, LENGTH_BYTES + len(self._header))
        if (
            self._current_size_and_time() != self._size_and_time
            or self._memory[header] != self._header
            or self._memory.damaged
        ):
            raise OSError(
                f"{self.path} was overwritten or lost after it was loaded; load it again. To swap "
                "a file that is in use, copy the new one beside it and rename that"
            )

    def _current_size_and_time(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def _view(self, data: memoryview, name: str, layout: Any) -> np.ndarray:
        """The array that the header describes with `layout`, without a copy."""
        malformed = damaged(self.path, f"its array {name!r:.60} is described wrongly")
        match layout:
            case {"dtype": str(code), "shape": list(shape), "data_offsets": [begin, end]}:
                are_sizes = all(type(size) is int and size >= 0 for size in (*shape, begin, end))
                if code not in DTYPES or not are_sizes:
                    raise malformed
            case _:
                raise malformed
        if end > len(data):
            raise _cut_short(self.path)
        dtype = np.dtype(DTYPES[code])
        if end - begin != math.prod(shape) * dtype.itemsize:
            raise malformed
        try:
            array = np.frombuffer(data[begin:end], dtype).reshape(shape)
        except ValueError:  # more axes than NumPy allows, or an empty array with an enormous one
            raise malformed from None
        if not array.flags.aligned:
            raise malformed
        return array


def _close(descriptor: int) -> None:
    del _loaded_files[descriptor]
    os.close(descriptor)


def is_loaded(path: Path) -> bool:
    """Whether this process holds a model, or another of ntsg's files, mapped from `path`."""
    status = path.stat()
    return any(os.path.samestat(status, loaded) for loaded in _loaded_files.copy().values())


def write(
    path: PathLike,
    entry: dict[str, Any],
    arrays: Mapping[str, np.ndarray],
    check_source: Callable[[], None],
) -> None:
    """Write atomically. `entry` has the kind, version and description.

    `check_source` is called once the arrays have been copied, and may raise to abandon the file.
    Other threads may go on changing the arrays, as they do in training.
    """
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    placeholders = dict.fromkeys(sorted(arrays), CHECKSUM_PLACEHOLDER)
    entry = entry | {"checksums": placeholders, "checksum": CHECKSUM_PLACEHOLDER}
    with replacing(path) as partial:
        try:
            _write_arrays(partial, json.dumps(entry), contiguous)
        except OSError as error:
            raise OSError(error.errno, f"cannot write {path}: {error.strerror}") from error
        check_source()
        _add_checksums(partial)


def _write_arrays(path: Path, entry: str, arrays: Mapping[str, np.ndarray]) -> None:
    """Write safetensors' format here, since its library has no wheel for free-threaded Python."""
    codes = {np.dtype(dtype): code for code, dtype in DTYPES.items()}
    # With the widest types first, every array is aligned without any padding.
    names = sorted(arrays, key=lambda name: (-arrays[name].itemsize, name))
    layouts: dict[str, Any] = {"__metadata__": {"ntsg": entry}}
    end = 0
    for name in names:
        array = arrays[name]
        begin, end = end, end + array.nbytes
        layouts[name] = {
            "dtype": codes[array.dtype],
            "shape": array.shape,
            "data_offsets": [begin, end],
        }
    header = json.dumps(layouts, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(LENGTH_BYTES, "little") + header)
        for name in names:
            file.write(arrays[name].reshape(-1).view(np.uint8).data)


def _add_checksums(path: Path) -> None:
    """Check what was really written, and put its checksums in the header."""
    written = MappedFile(path)
    entry, arrays = written.entry, written.unchecked
    for name, array in arrays.items():
        is_float = array.dtype.kind == "f"
        if is_float and not np.isfinite([array.min(initial=0), array.max(initial=0)]).all():
            raise InputError(f"training diverged, so {name!r} is not finite; try a lower lr")
        entry["checksums"][name] = f"{crc32(array):08x}"
    entry["checksum"] = _entry_checksum(entry, arrays)
    with path.open("rb+") as file:
        provisional = _read_header(path, file)
        header = json.loads(provisional) | {"__metadata__": {"ntsg": json.dumps(entry)}}
        file.seek(LENGTH_BYTES)
        file.write(json.dumps(header, separators=(",", ":")).encode().ljust(len(provisional)))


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
    """Blame the file for an InputError from checking its contents. Other errors are our bugs."""
    try:
        yield
    except BadFileError:
        raise
    except InputError as error:
        raise damaged(path, str(error)[:200]) from error


def damaged(path: PathLike, symptom: str) -> BadFileError:
    return BadFileError(f"{path} is damaged: {symptom}; restore or remake it")


def crc32(array: np.ndarray, value: int = 0) -> int:
    data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    for begin in range(0, len(data), CHECKSUM_BLOCK_BYTES):
        value = zlib_ng.crc32(data[begin : begin + CHECKSUM_BLOCK_BYTES].data, value)
    return value


def layout_crc32(description: Any, arrays: Mapping[str, np.ndarray]) -> int:
    """The CRC-32 of some JSON together with the arrays' types and shapes."""
    layout = {name: [array.dtype.str, array.shape] for name, array in arrays.items()}
    return zlib_ng.crc32(json.dumps([description, layout], sort_keys=True).encode())


def _entry_checksum(entry: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> str:
    return f"{layout_crc32(entry | {'checksum': None}, arrays):08x}"


def _read_header(path: PathLike, file: BinaryIO) -> bytes:
    start = file.read(LENGTH_BYTES + 1)
    size = int.from_bytes(start[:LENGTH_BYTES], "little")
    if start[LENGTH_BYTES:] != b"{" or not 0 < size <= MAX_HEADER_BYTES:
        raise BadFileError(f"{path} is not an ntsg file")
    header = b"{" + file.read(size - 1)
    if len(header) < size:
        raise _cut_short(path)
    return header


def _parse_header(path: PathLike, header: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    """ntsg's own entry, and each array's type, shape and offsets."""
    try:
        layouts = json.loads(header)
        match layouts.pop("__metadata__", None):
            case {"ntsg": str(text)}:
                entry = json.loads(text, object_pairs_hook=JsonObject)
            case _:
                entry = None
    except (ValueError, RecursionError):  # it is not JSON, or is nested too deeply
        entry = None
    match entry:
        case {"kind": str(), "version": int()}:
            return entry, layouts
    raise BadFileError(f"{path} is not an ntsg file, or its header is damaged")


def _cut_short(path: PathLike) -> BadFileError:
    return BadFileError(f"{path} is cut short; copy or download it again")
