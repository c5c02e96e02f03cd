"""Maps of files that may be cut short while they are read, as `cp` over one does."""

import mmap
import os
import sys
from tempfile import TemporaryFile

try:
    from ntsg.backends._mapping import Guard
except ImportError:
    Guard = None  # type: ignore[assignment, misc]

_BLOCK = 1 << 20  # bytes


class FileMap(mmap.mmap):
    """A read-only map that never raises SIGBUS."""

    # Python drops an object's attributes before it frees the object, so the guard goes first.
    _guard: "Guard | None" = None
    _was_damaged = False

    @property
    def damaged(self) -> bool:
        """Whether a page was lost, to truncation or a disk error, and now reads as zeros.

        That lasts even if the file gets its bytes, size and time back.
        """
        return self._was_damaged or (self._guard is not None and self._guard.tripped)

    def renew_guard(self) -> None:
        """Call this before reading, in case other code has since taken over SIGBUS."""
        if self._guard is not None:
            self._guard.renew()

    def close(self) -> None:
        # The guard must not outlive the range, which the system may give to another map.
        guarded = self._guard is not None
        self._was_damaged, self._guard = self.damaged, None
        try:
            super().close()
        except BufferError:  # it has views, so it stays mapped
            self._guard = Guard(self) if guarded else None
            raise

    def __exit__(self, *_: object) -> None:
        self.close()


def map_file(descriptor: int) -> FileMap:
    """The whole of an open file, read-only. Pages that the file loses read as zeros.

    Without the C extension this maps a private copy in the temporary folder, which takes time and
    room, and which later changes to the file do not reach.
    """
    if sys.platform == "win32":  # which refuses to truncate a mapped file
        return FileMap(descriptor, 0, access=mmap.ACCESS_READ)
    if Guard is None:
        return _map_copy(descriptor)
    mapped = FileMap(descriptor, 0, access=mmap.ACCESS_READ)
    mapped._guard = Guard(mapped)
    return mapped


def _map_copy(descriptor: int) -> FileMap:
    size = os.fstat(descriptor).st_size
    with TemporaryFile() as copy:
        while block := os.pread(descriptor, _BLOCK, copy.tell()):
            copy.write(block)
        copy.truncate(size)  # the file may have changed meanwhile
        return FileMap(copy.fileno(), 0, access=mmap.ACCESS_READ)
