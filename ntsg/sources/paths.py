"""Which files a source names."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import chain, combinations, islice
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from ntsg.errors import InputError
from ntsg.io.marks import marked_kind
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources.objects import is_frame, rows_of
from ntsg.sources.summary import Reason, Summary

# The items of an iterable are texts, records or paths. A data frame counts as one of records.
Source = str | os.PathLike[str] | Iterable[Any]

STDIN = Path("-")
_HOUSEKEEPING = (
    "__MACOSX",
    "desktop.ini",
    "Thumbs.db",
    "_metadata",
    "_common_metadata",
    "_SUCCESS",
)


class File(NamedTuple):
    path: Path  # for a member of an archive, the archive's path
    name: str  # relative to the corpus
    label: str  # for messages
    in_folder: bool  # or in an archive: found, rather than named by the user


def list_files(source: Source, reading: Reading = DEFAULT_READING) -> list[Path]:
    """What outputs must keep clear of: the folders that a source names, and all the files to read.

    An iterator is left unread, and so names none.
    """
    if not isinstance(source, str | os.PathLike | Sequence):
        return []
    files = [file for file in resolve(source, reading, Summary())[0] if file.path != STDIN]
    if len(files) == 1 and not files[0].in_folder:
        return [files[0].path]
    folders = list(filter(Path.is_dir, _named_paths(source)))
    return folders + [file.path for file in files if is_read(file, marked_kind(file.path))]


def is_read(file: File, mark: str | None) -> bool:
    """Whether a file with this mark is read. Of ntsg's own files only an index is, and only if
    the user named it: a folder that holds an index may also hold the same text as files."""
    return mark is None or (mark == "index" and not file.in_folder)


def corpus_name(source: Source) -> str:
    """The name of the folder that origins count from."""
    paths = _named_paths(source)
    return _common_folder(paths).name if paths else ""


def _named_paths(source: Source) -> list[Path]:
    """The paths that a source consists of. An iterator is left unread, and so has none."""
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if isinstance(source, Sequence) and source and isinstance(source[0], os.PathLike):
        return list(map(Path, source))
    return []


def resolve(source: Source, reading: Reading, summary: Summary) -> tuple[list[File], Iterator[Any]]:
    """A source's files, all known to be readable, or else the texts that it holds itself.

    `summary` records the files that are passed over.
    """
    if isinstance(source, str | os.PathLike):
        return _find_files([source], reading, summary), iter(())
    source = rows_of(source, reading.text_field)
    # A table or a mapping would yield its column names, and bytes their values.
    if not isinstance(source, Iterable) or isinstance(source, bytes | Mapping) or is_frame(source):
        raise InputError(
            f"a corpus cannot be a {type(source).__name__}; pass a path, a list of Paths, "
            "a data frame, or an iterable of strings, token lists or records"
        )
    rest: Iterator[Any] = iter(source)
    head = list(islice(rest, 1))
    if head and isinstance(head[0], str):  # reading past a list could let its generator change it
        head += islice(rest, 2)
    items = chain(head, rest)
    if head and isinstance(head[0], os.PathLike):
        return _find_files(list(items), reading, summary), iter(())
    if head and all(map(_names_a_file, head)):
        raise InputError(
            f"the corpus looks like file names ({head[0]!r}), but strings in a list are "
            "documents; pass Paths: [Path(name) for name in names]"
        )
    if reading.metadata or reading.fields:
        raise InputError("metadata= and fields= describe files; give other texts as records")
    return [], items


def is_chosen(name: str, reading: Reading, in_folder: bool, label: str) -> bool:
    """Whether the patterns let a file in. They may match any consecutive parts of its path."""
    if not reading.include and not reading.exclude:
        return True
    parts = name.lower().split("/")
    subpaths = ["/".join(parts[i:j]) for i, j in combinations(range(len(parts) + 1), 2)]

    def matches(patterns: Iterable[str]) -> bool:
        if label in map(os.path.normpath, patterns):  # as a message has named it
            return True
        cleaned = [Path(pattern.lower()).as_posix() for pattern in patterns]
        cleaned += [pattern.replace("**/", "") for pattern in cleaned]
        return any(
            subpath == pattern or fnmatchcase(subpath, pattern)
            for pattern in cleaned
            for subpath in subpaths
        )

    is_included = not in_folder or not reading.include or matches(reading.include)
    return is_included and not matches(reading.exclude or ())


def _find_files(names: list[Any], reading: Reading, summary: Summary) -> list[File]:
    files = []
    outputs, seen, excluded = _own_outputs(), set(), 0
    metadata = _identity(_existing(reading.metadata)) if reading.metadata else None
    for file in _candidates(list(map(_existing, names)), summary):
        if file.path == STDIN:
            files.append(file)
        elif not is_chosen(file.name, reading, file.in_folder, file.label):
            summary.pass_over(Reason.EXCLUDED, file.label)
            excluded += 1
        elif (identity := _identity(file.path)) in outputs:
            summary.pass_over(Reason.OWN_OUTPUT, file.label)
        elif identity in seen:
            summary.pass_over(Reason.ALREADY_READ, file.label)
        elif identity != metadata:
            seen.add(identity)
            files.append(file)
    if excluded and not files:
        raise InputError(
            f"include= and exclude= (--include, --exclude) leave none of the {excluded:,} files; "
            "a pattern is such as '*.txt'"
        )
    return files


def _candidates(paths: list[Path], summary: Summary) -> Iterator[File]:
    """The files that the user named, and those in the folders that the user named."""
    root = _common_folder(paths)
    for named in paths:
        if named == STDIN:
            yield File(named, "<stdin>", "<stdin>", in_folder=False)
            continue
        absolute = Path(os.path.abspath(named))  # noqa: PTH100 - `resolve` would follow links
        relative = absolute.relative_to(root) if absolute.is_relative_to(root) else absolute
        name = relative.as_posix()
        if named.is_dir():
            yield from _walk(named, "" if name == "." else f"{name}/", frozenset(), summary)
        else:
            yield File(named, name, str(named), in_folder=False)


def _common_folder(paths: list[Path]) -> Path:
    folders = [path if path.is_dir() else path.parent for path in paths if path != STDIN]
    try:
        return Path(os.path.commonpath(list(map(os.path.abspath, folders))))
    except ValueError:  # none, or on several drives
        return Path.cwd()


def _own_outputs() -> set[object]:
    """The identities of the files to which this process is printing."""
    found: set[object] = set()
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError, OSError, ValueError):
            status = os.fstat(stream.fileno())
            found.add((status.st_dev, status.st_ino))
    return found


def _identity(path: Path) -> object:
    """A value that is equal for all the paths that lead to one file."""
    if not os.access(path, os.R_OK):
        raise OSError(f"cannot read {path}; check that it exists and that you have permission")
    status = path.stat()
    # Not every file system numbers its files, and a terminal is both input and output.
    return (status.st_dev, status.st_ino) if status.st_ino and S_ISREG(status.st_mode) else path


def _names_a_file(item: object) -> bool:
    if not isinstance(item, str) or len(item) > 1000:
        return False
    from ntsg.sources.formats import COMPRESSION_SUFFIXES, FORMAT_OF_SUFFIX  # with every reader

    path = Path(item)
    suffixes = {".txt", ".zip", *COMPRESSION_SUFFIXES, *FORMAT_OF_SUFFIX}
    if path.suffix.lower() in suffixes and len(item.split()) == 1:
        return True
    # Unlike Path's, these tests take any string. A lone word may match a folder by chance.
    return os.path.isfile(item) or (len(path.parts) > 1 and os.path.isdir(item))  # noqa: PTH112, PTH113


def _existing(name: object) -> Path:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"the corpus mixes Paths with a {type(name).__name__}; pass only Paths")
    path = Path(name)
    if path != STDIN and (name == "" or not os.path.exists(path)):  # noqa: PTH110
        raise FileNotFoundError(
            f"no such file or folder: {os.fspath(name)[:300]!r}; "
            "check the path, or pass text itself as a list of documents"
        )
    return path


def _walk(folder: Path, prefix: str, parents: frozenset[Path], summary: Summary) -> Iterator[File]:
    real = folder.resolve()
    if real in parents:  # a link that leads back up
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = folder / entry.name
        if is_hidden(entry.name):
            summary.pass_over(Reason.HIDDEN, str(path))
        elif entry.is_dir():
            yield from _walk(path, f"{prefix}{entry.name}/", parents | {real}, summary)
        elif entry.is_file() or entry.is_symlink():  # a broken link is a missing file
            yield File(path, prefix + entry.name, str(path), in_folder=True)
        else:
            summary.pass_over(Reason.NOT_A_FILE, str(path))


def is_pipe(path: Path) -> bool:
    """Whether a file can be read only once."""
    return path == STDIN or not path.is_file()


def is_hidden(name: str) -> bool:
    """Dot files, and what macOS, Windows, Office and the writers of data sets leave in folders."""
    return name.startswith((".", "~$", "_committed_", "_started_")) or name in _HOUSEKEEPING
