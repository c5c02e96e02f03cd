"""Which files a source names, and how each is laid out."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from ntsg.corpus.given import rows_of
from ntsg.corpus.reading import DEFAULT_READING, Reading

Text = str | Sequence[str]
Source = str | os.PathLike[str] | Iterable[os.PathLike[str]] | Iterable[Text]
Layout = Literal["lines", "whole", "json", "table"]

STDIN = Path("-")
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}
_RECORDS: dict[str, Layout] = {
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".csv": "table",
    ".tsv": "table",
}


@dataclass(frozen=True)
class File:
    path: Path
    in_folder: bool
    name: str = ""  # relative to the corpus

    def layout(self, reading: Reading) -> Layout:
        compressed = self.path.suffix.lower() in _COMPRESSED
        suffix = Path(self.path.stem if compressed else self.path).suffix.lower()
        if suffix in _RECORDS:
            return _RECORDS[suffix]
        return "whole" if self.in_folder and not compressed and not reading.shards else "lines"


def list_files(source: Source, reading: Reading = DEFAULT_READING) -> list[Path]:
    """The files that a source names. An iterator is left unread, and so names none."""
    if not isinstance(source, str | os.PathLike | Sequence):
        return []
    files, _ = resolve(source)
    return [file.path for file in files if file.path != STDIN]


def corpus_name(source: Source) -> str:
    """The name of the folder that origins count from."""
    files = list_files(source)
    return (
        Path(os.path.commonpath([file.absolute().parent for file in files])).name if files else ""
    )


def resolve(source: Source, text_field: str | None = None) -> tuple[list[File], Iterator[Any]]:
    """A source's files, all known to be readable, or else its documents."""
    if isinstance(source, str | os.PathLike):
        return _named([*_expand(source)], [source]), iter(())
    source = rows_of(source, text_field)
    # A table or a mapping would yield its column names, and bytes their values.
    if (
        not isinstance(source, Iterable)
        or isinstance(source, bytes | Mapping)
        or hasattr(type(source), "columns")
    ):
        raise ValueError(
            f"a corpus cannot be a {type(source).__name__}; "
            "pass a path, a list of Paths, or an iterable of strings or of token lists"
        )
    rest: Iterator[Any] = iter(source)
    head = list(islice(rest, 1))
    if head and isinstance(head[0], str):  # reading past a list could let its generator change it
        head += islice(rest, 2)
    items = chain(head, rest)
    if head and isinstance(head[0], os.PathLike):
        paths = list(items)
        return _named([file for path in paths for file in _expand(path)], paths), iter(())
    if head and all(map(_names_a_file, head)):
        raise ValueError(
            f"the corpus looks like file names ({head[0]!r}), but strings in a list are "
            "documents; pass Paths: [Path(name) for name in names]"
        )
    return [], items


def _named(files: list[File], paths: list[Any]) -> list[File]:
    named = [Path(path).absolute() for path in paths]
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in named])
    return [replace(f, name=Path(os.path.relpath(f.path, root)).as_posix()) for f in files]


def _names_a_file(item: object) -> bool:
    if not isinstance(item, str) or len(item) > 1000:
        return False
    path = Path(item)
    has_text_suffix = path.suffix.lower() in {".txt", *_COMPRESSED, *_RECORDS}
    if has_text_suffix and len(item.split()) == 1:
        return True
    # Unlike Path's, these tests take any string. A lone word may match a folder by chance.
    return os.path.isfile(item) or (len(path.parts) > 1 and os.path.isdir(item))  # noqa: PTH112, PTH113


def _expand(name: str | os.PathLike[str]) -> Iterator[File]:
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"the corpus mixes Paths with a {type(name).__name__}; pass only Paths")
    path = Path(name)
    if path == STDIN:
        yield File(path, in_folder=False)
    elif name == "" or not os.path.exists(path):  # noqa: PTH110
        raise FileNotFoundError(
            f"no such file or folder: {os.fspath(name)[:300]!r}; "
            "check the path, or pass text itself as a list of documents"
        )
    elif path.is_dir():
        yield from (File(_readable(found), in_folder=True) for found in _walk(path, frozenset()))
    else:
        yield File(_readable(path), in_folder=False)


def _walk(folder: Path, parents: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in parents:  # a link that leads back up
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, parents | {real})
        elif entry.is_file() or entry.is_symlink():  # a broken link is a missing file
            yield folder / entry.name


def _readable(path: Path) -> Path:
    if not os.access(path, os.R_OK):
        raise OSError(f"cannot read {path}; check that it exists and that you have permission")
    return path
