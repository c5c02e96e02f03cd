"""The one guard for every file that ntsg writes."""

from collections.abc import Iterable
from pathlib import Path

from ntsg.errors import InputError
from ntsg.io.marks import marked_kind
from ntsg.io.replacement import PathLike, check_writable


def check_output(
    path: PathLike, format: str, force: bool = False, inputs: Iterable[Path] = ()
) -> None:
    """Refuse a path that cannot be written, or whose file someone would miss.

    An earlier output of the same `format`, as `marked_kind` names it, may be replaced. With `force`
    so may any other file, except the `inputs`.
    """
    if path == Path("-"):
        raise InputError("-o cannot be standard output; name a file")
    check_writable(path)
    file = Path(path)
    if not file.exists():
        return
    if any(map(file.samefile, inputs)):
        raise FileExistsError(f"{path} is one of the inputs; write somewhere else")
    if not force and file.stat().st_size and (found := marked_kind(file)) != format:
        state = f"holds an ntsg {found}, and so" if found else "exists and"
        raise FileExistsError(
            f"{path} {state} is not an ntsg {format}; "
            "choose another path, or replace it with force=True (--force)"
        )
