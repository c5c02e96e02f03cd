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

PathLike = str | os.PathLike[str]

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PARTIAL = ".partial"


def check_writable(path: PathLike) -> None:
    """Raise now the error that `replacing(path)` would raise after the work."""
    with _workspace(path):
        pass


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, whose file takes the place of `path` once it is on the disk."""
    with _workspace(path) as (target, folder):
        partial = folder / "partial"
        partial.touch()
        mode = (target if target.exists() else partial).stat().st_mode
        try:
            yield partial
            with partial.open("rb+") as written:
                os.fsync(written.fileno())
        except OSError as error:
            if error.errno not in _NO_ROOM:
                raise
            cause = f"cannot write {path}: {os.strerror(error.errno or 0)}"
            raise OSError(error.errno, f"{cause}; free some space, or use another disk") from error
        partial.chmod(mode)
        try:
            partial.replace(target)
        except OSError as error:  # Windows refuses while any process has the old file open
            kept = _keep_beside(partial, target)
            raise type(error)(
                f"cannot replace {path}: {error.strerror}. The new file is safe in {kept}; "
                "close whatever uses the old one, and rename it"
            ) from error
        # The new name survives a power cut only once its folder is on the disk too.
        with suppress(OSError), _opened(target.parent) as descriptor:
            os.fsync(descriptor)


def _keep_beside(partial: Path, target: Path) -> Path:
    descriptor, name = tempfile.mkstemp(target.suffix, f"{target.stem[:48]}-new-", target.parent)
    os.close(descriptor)
    return partial.replace(name)


@contextmanager
def _workspace(path: PathLike) -> Iterator[tuple[Path, Path]]:
    """The real path, and a hidden folder beside it. A folder also catches the temporary files that
    a library makes next to what it writes."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device; name a file")
    prefix = f".{target.name[:48]}."
    for abandoned in target.parent.glob(f"{glob.escape(prefix)}{'?' * 8}{_PARTIAL}"):
        with suppress(OSError), _locked(abandoned):  # a living writer holds the lock
            shutil.rmtree(abandoned)
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(
                tempfile.TemporaryDirectory(_PARTIAL, prefix, target.parent)
            )
        except OSError as error:
            raise type(error)(f"cannot write in {target.parent}: {error.strerror}") from error
        with suppress(OSError):  # where there are no locks, nothing is taken for abandoned
            stack.enter_context(_locked(Path(folder)))
        yield target, Path(folder)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with _opened(folder) as descriptor:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


@contextmanager
def _opened(folder: Path) -> Iterator[int]:
    """A folder's descriptor. Windows has none, and raises OSError."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
