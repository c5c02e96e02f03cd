"""Replacing a file that is still being read, which POSIX allows and Windows has to be asked for.

Windows never overwrites or deletes a mapped file by name. But if every reader agreed to it when
opening the file, Windows will rename it, and will delete it when the last of them has closed it.
"""

import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":

    def lasting_descriptor(descriptor: int) -> int:
        """A second descriptor for reading an open file, which does not hinder `replace`."""
        return os.dup(descriptor)

    def replace(source: Path, target: Path) -> None:
        """Give `source` the name of `target`, whose readers keep the old contents."""
        source.replace(target)

    def discard(path: Path, hiding_place: Path) -> None:
        """Remove a file from its folder. Windows keeps it in `hiding_place` while it is mapped."""
        path.unlink()

else:
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _GENERIC_READ = 0x80000000
    _SHARE_READ_WRITE_DELETE = 0x7
    _INVALID_HANDLE = wintypes.HANDLE(-1).value

    _reopen = ctypes.WinDLL("kernel32", use_last_error=True).ReOpenFile
    _reopen.argtypes = [wintypes.HANDLE, wintypes.DWORD, wintypes.DWORD, wintypes.DWORD]
    _reopen.restype = wintypes.HANDLE

    def lasting_descriptor(descriptor: int) -> int:
        original = msvcrt.get_osfhandle(descriptor)
        handle = _reopen(original, _GENERIC_READ, _SHARE_READ_WRITE_DELETE, 0)
        if handle == _INVALID_HANDLE:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

    def replace(source: Path, target: Path) -> None:
        try:
            source.replace(target)
        except PermissionError:
            if not os.access(target, os.W_OK):  # it is absent or read-only, rather than in use
                raise
            old = _hide(target, target.parent)
            try:
                source.rename(target)
            except BaseException:
                old.rename(target)
                raise
            _delete_when_closed(old)

    def discard(path: Path, hiding_place: Path) -> None:
        _delete_when_closed(_hide(path, hiding_place))

    def _hide(path: Path, folder: Path) -> Path:
        return path.rename(folder / f".{path.name[:48]}.{uuid.uuid4().hex[:8]}.old")

    def _delete_when_closed(path: Path) -> None:
        with suppress(OSError):  # a leftover file is no reason to call the save a failure
            os.close(os.open(path, os.O_RDONLY | os.O_TEMPORARY))
