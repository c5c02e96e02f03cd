"""Arrays on disk, in temporary files that have no name and so cannot be left behind."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

_ZEROS_AT_ONCE = 1 << 24  # items


class ScratchFile:
    """A growing vector. It is filled by writes, because those raise an error on a full disk,
    where storing through a memory map would crash the process."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._file = tempfile.TemporaryFile(prefix="ntsg-")  # noqa: SIM115
        self.length = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        # Close the file without flushing its buffer, which on a full disk would fail a second time.
        self._file.raw.close()

    def append(self, values: np.ndarray) -> None:
        with _explain_failure():
            self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self.length += len(values)

    def append_zeros(self, count: int) -> None:
        end = self.length + count
        while self.length < end:
            step = min(_ZEROS_AT_ONCE, end - self.length)
            if hasattr(os, "posix_fallocate"):
                size = self._dtype.itemsize
                with _explain_failure():
                    os.posix_fallocate(self._file.fileno(), self.length * size, step * size)
                self.length += step
                self._file.seek(self.length * size)
            else:
                self.append(np.zeros(step, self._dtype))

    def rewind(self) -> None:
        """Append from the beginning again, over what is there."""
        self._file.seek(0)
        self.length = 0

    def mapped(self) -> np.ndarray:
        """What has been appended, as a writable array that outlives this object."""
        if self.length == 0:
            return np.empty(0, self._dtype)
        with _explain_failure():
            self._file.flush()
        memory = mmap.mmap(self._file.fileno(), self.length * self._dtype.itemsize)
        return np.frombuffer(memory, self._dtype)


def scratch_array(length: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros backed by disk space that is already reserved."""
    with ScratchFile(dtype) as file:
        file.append_zeros(length)
        return file.mapped()


def scratch_copy(array: np.ndarray) -> np.ndarray:
    with ScratchFile(array.dtype) as file:
        file.append(array.reshape(-1))
        return file.mapped().reshape(array.shape)


@contextmanager
def _explain_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            error.errno,
            f"cannot write temporary data in {tempfile.gettempdir()}: {error.strerror}; "
            "free some space, or set TMPDIR to a folder on a larger disk",
        ) from error
