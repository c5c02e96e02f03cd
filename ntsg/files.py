"""Writing a file so that a crash leaves either the old one or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


def check_writable(path: PathLike) -> None:
    """Raise now the error that `replacing(path)` would raise after the work."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it is a folder or a device; name a file")
    partial = _partial(target)
    try:
        partial.touch()
    except OSError as error:
        raise type(error)(f"cannot write in {target.parent}: {error.strerror}") from error
    partial.unlink()


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a path to write to, whose file takes the place of `path` once it is on the disk."""
    check_writable(path)
    target = Path(path).resolve()
    partial = _partial(target)
    try:
        partial.touch()
        mode = (target if target.exists() else partial).stat().st_mode
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.chmod(mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _partial(target: Path) -> Path:
    return target.with_name(f".{target.name[:64]}.{os.urandom(4).hex()}.partial")
