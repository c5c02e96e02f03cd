"""The check that comes before every file that ntsg writes."""

from collections.abc import Sequence
from pathlib import Path

from ntsg.errors import InputError
from ntsg.io.container import is_loaded
from ntsg.io.marks import has_room_for_mark, marked_kind
from ntsg.io.replacement import PathLike, check_writable


def check_output(
    path: PathLike, format: str, force: bool = False, inputs: Sequence[Path] = ()
) -> None:
    """Refuse a path that cannot be written, or whose file someone would miss.

    An earlier output of the same `format`, as `marked_kind` names it, may be replaced. With `force`
    so may any other file, except the `inputs` and the models that this process has loaded.
    The folders among the `inputs` are those that are read as a corpus.
    """
    if path == Path("-"):
        raise InputError("-o cannot be standard output; name a file")
    check_writable(path)
    if format == "table" and not force:
        check_outside_corpus(path, inputs)
    file = Path(path)
    if not file.exists():
        return
    is_input = any(each.exists() and file.samefile(each) for each in inputs)
    is_in_use = is_input or is_loaded(file)
    if force and not is_in_use:
        return

    found = marked_kind(file)
    # A model may give way to its own next version, as in `ntsg train --init m.ntsg -o m.ntsg`.
    if found == format and (format == "model" or not is_input):
        return
    if is_in_use:
        raise FileExistsError(f"{path} is one of the inputs; write somewhere else")
    if not file.stat().st_size:  # an empty file, such as `mktemp` makes, has nothing to lose
        return

    if found:
        reason = f"holds an ntsg {found}, and so is not an ntsg {format}"
    elif has_room_for_mark(format, file):
        reason = f"exists and is not an ntsg {format}"
    else:
        reason = "exists, and its format has no room for a mark to show that ntsg wrote it"
    raise FileExistsError(
        f"{path} {reason}; choose another path, or replace it with force=True (--force)"
    )


def check_outside_corpus(path: PathLike, inputs: Sequence[Path]) -> None:
    """Refuse to put a table, or a folder of tables, within one of the folders among the `inputs`.

    A table has no mark, so no later run could tell it from the corpus's own files.
    """
    target = Path(path).resolve()
    for folder in filter(Path.is_dir, inputs):
        if target.is_relative_to(folder.resolve()):
            raise InputError(
                f"{path} is within the corpus folder {folder}, where a later run could take it for "
                "part of the corpus; write somewhere else, or give force=True (--force) now and "
                "skip it with exclude= (--exclude) from then on"
            )
