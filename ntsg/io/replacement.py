"""Writing a file so that a crash leaves either the old one or the new one."""

import errno
import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ntsg.io import open_files

PathLike = str | os.PathLike[str]

_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_WORKSPACE_SUFFIX = ".partial"
_UNFINISHED = "partial"  # the name of the file within its workspace


def check_writable(path: PathLike) -> None:
    """Raise now the error that `replacing(path)` would raise after the work."""
    with _workspace(path):
        pass


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, whose file takes the place of `path` once it is on the disk."""
    with _workspace(path) as (target, folder):
        partial = folder / _UNFINISHED
        partial.touch()
        mode = (target if target.exists() else partial).stat().st_mode
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        except OSError as error:
            if error.errno not in _DISK_FULL:
                raise
            cause = f"cannot write {path}: {os.strerror(error.errno or 0)}"
            raise OSError(error.errno, f"{cause}; free some space, or use another disk") from error
        partial.chmod(mode)
        try:
            open_files.replace(partial, target)
        except OSError as error:  # Windows refuses while another program has the old file open
            kept = _keep_beside(partial, target)
            raise type(error)(
                f"cannot replace {path}: {error.strerror}. The new file is safe in {kept}; "
                "close whatever uses the old one, and rename it"
            ) from error
        # The new name survives a power cut only once its folder is on the disk too.
        with suppress(OSError), _folder_descriptor(target.parent) as descriptor:
            os.fsync(descriptor)


def _keep_beside(partial: Path, target: Path) -> Path:
    """Move a finished file out of its workspace, to an unused name beside `target`."""
    descriptor, name = tempfile.mkstemp(target.suffix, f"{target.stem[:48]}-new-", target.parent)
    os.close(descriptor)
    return partial.replace(name)


@contextmanager
def _workspace(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """Yield `path` with its links resolved, and a hidden temporary folder beside it.

    A folder, unlike a temporary file, also catches the files that a library makes next to its own.
    """
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device; name a file")
    prefix = f".{target.name[:48]}."
    _remove_abandoned_workspaces(target.parent, prefix)
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(_WORKSPACE_SUFFIX, prefix, target.parent)
            )
        except OSError as error:
            raise type(error)(f"cannot write in {target.parent}: {error.strerror}") from error
        with suppress(OSError):  # on a file system without locks, no workspace is ever removed
            stack.enter_context(_locked(Path(folder)))
        try:
            yield target, Path(folder)
        finally:  # after a failure, the traceback may hold a map of the unfinished file
            with suppress(OSError):
                open_files.discard(Path(folder, _UNFINISHED), target.parent)


def _remove_abandoned_workspaces(folder: Path, prefix: str) -> None:
    """Remove what killed writers have left. A writer that is still running holds its lock."""
    random_part = "?" * 8  # as `tempfile` makes it
    for workspace in folder.glob(f"{glob.escape(prefix)}{random_part}{_WORKSPACE_SUFFIX}"):
        with suppress(OSError), _locked(workspace):
            shutil.rmtree(workspace)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with _folder_descriptor(folder) as descriptor:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def _folder_descriptor(folder: Path) -> Iterator[int]:
    """Open a folder. Windows cannot, and raises OSError."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
