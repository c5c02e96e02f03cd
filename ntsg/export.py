"""A model's vectors in the formats that other tools read."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ntsg.arrays import Floats
from ntsg.context.absent import check_has_contexts
from ntsg.definitions.examples import key_of
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike, replacing
from ntsg.model import Model
from ntsg.queries.senses import list_senses

ROWS_AT_ONCE = 1024


class KeyedRows(NamedTuple):
    keys: list[str]
    vectors: Floats  # a row for each key


class Format(NamedTuple):
    suffix: str
    write: Callable[..., None]  # takes the `KeyedRows`, and then each of `files`, open for writing
    separators: str  # a pattern for what the format's readers would take as the end of a key
    keys_suffix: str | None = None  # the suffix of a second file, if the keys have their own

    def files(self, path: Path) -> list[Path]:
        return [path, path.with_suffix(self.keys_suffix)] if self.keys_suffix else [path]


def export(
    model: Model,
    path: PathLike,
    format: str | None = None,
    senses: bool = False,
    *,
    force: bool = False,
) -> list[Path]:
    """Write the static vectors, or with `senses` one vector a sense, and return the files' paths.

    `format` is "text", "binary", "projector" or "numpy", and by default follows the path's suffix.
    A sense's key is "bank#0" or "bank#river"; the "#" is repeated until no key is also a word. None
    of these formats can show that ntsg wrote a file, so one is replaced only with `force`.
    """
    chosen = _format_of(path, format)
    files = chosen.files(Path(path))
    for file in files:
        check_output(file, "export", force)
    with model.parts.unchanged():
        forbids_spaces = re.search(chosen.separators, "two words")
        words = _without_spaces(model) if forbids_spaces else model.parts.vocabulary.words
        _check_words(words, chosen)
        table = _sense_table(model, words) if senses else KeyedRows(words, model.vectors)
    # Every file is written and closed before any of them replaces an earlier one.
    with ExitStack() as renames, ExitStack() as closes:
        partials = [renames.enter_context(replacing(file)) for file in files]
        chosen.write(table, *(closes.enter_context(file.open("wb")) for file in partials))
    return files


def files_for(path: PathLike, format: str | None) -> list[Path]:
    """The files that `export` would write."""
    return _format_of(path, format).files(Path(path))


def _format_of(path: PathLike, name: str | None) -> Format:
    if name is not None:
        if name not in FORMATS:
            raise InputError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
        return FORMATS[name]
    by_suffix = {format.suffix: format for format in FORMATS.values()}
    if (suffix := Path(path).suffix.lower()) not in by_suffix:
        raise InputError(
            f"the suffix of {path} names no format; use {', '.join(by_suffix)}, "
            f"or give format= (--format) one of {', '.join(FORMATS)}"
        )
    return by_suffix[suffix]


def _check_words(words: list[str], format: Format) -> None:
    # Lone surrogates have no UTF-8 form, and an empty word would leave its row without a key.
    unwritable = re.compile(rf"{format.separators}|[\ud800-\udfff]|\A\Z")
    if refused := [word for word in words if unwritable.search(word)]:
        raise InputError(
            f"this format cannot hold {len(refused):,} of the words, such as {refused[0]!r:.60}; "
            "try the format numpy, use to_gensim(), or train with those characters replaced"
        )


def _without_spaces(model: Model) -> list[str]:
    """The words, with "_" for each space in a phrase, or "__" and so on if that key is taken."""
    words = list(model.parts.vocabulary.words)
    taken = set(words)
    for phrase_id in model.parts.vocabulary.phrases[:, 0].tolist():
        if " " not in words[phrase_id]:  # only punctuation lies between its words, as in "at&t"
            continue
        joiner = "_"
        while (key := words[phrase_id].replace(" ", joiner)) in taken:
            joiner += "_"
        words[phrase_id] = key
        taken.add(key)
    return words


def _sense_table(model: Model, words: list[str]) -> KeyedRows:
    check_has_contexts(model.parts.space)
    names = model.parts.inventory.names
    ids = np.arange(len(words), dtype=np.int32)
    starts, *_, vectors = list_senses(model.parts, model.backend, ids, model.parts.words.rows())
    senses: list[tuple[str, str | int]] = []
    for word_id, count in enumerate(np.diff(starts).tolist()):
        labels = map(key_of, names[word_id]) if word_id in names else range(count)
        senses += [(words[word_id], label) for label in labels]

    separator = "#"
    while True:
        keys = [f"{word}{separator}{label}" for word, label in senses]
        if len({*keys, *words}) == len(keys) + len(words):  # no two are the same
            return KeyedRows(keys, vectors[:, : model.settings.dim])
        separator += "#"


def _decimal_rows(vectors: Floats, separator: str) -> Iterator[str]:
    template = separator.join(["%.9g"] * vectors.shape[1])  # nine digits restore a float32
    for first in range(0, len(vectors), ROWS_AT_ONCE):
        yield from (template % tuple(row) for row in vectors[first : first + ROWS_AT_ONCE].tolist())


def _write_keys(table: KeyedRows, file: BinaryIO) -> None:
    file.writelines(f"{key}\n".encode() for key in table.keys)


def _write_text(table: KeyedRows, file: BinaryIO) -> None:
    file.write(b"%d %d\n" % table.vectors.shape)
    rows = zip(table.keys, _decimal_rows(table.vectors, " "), strict=True)
    file.writelines(f"{key} {row}\n".encode() for key, row in rows)


def _write_binary(table: KeyedRows, file: BinaryIO) -> None:
    file.write(b"%d %d\n" % table.vectors.shape)
    rows = zip(table.keys, table.vectors.astype("<f4", copy=False), strict=True)
    file.writelines(b"%b %b\n" % (key.encode(), row.tobytes()) for key, row in rows)


def _write_projector(table: KeyedRows, file: BinaryIO, metadata: BinaryIO) -> None:
    file.writelines(f"{row}\n".encode() for row in _decimal_rows(table.vectors, "\t"))
    _write_keys(table, metadata)  # the projector wants no header over a single column


def _write_numpy(table: KeyedRows, file: BinaryIO, vocabulary: BinaryIO) -> None:
    vectors = np.ascontiguousarray(table.vectors)
    np.lib.format.write_array_header_1_0(file, np.lib.format.header_data_from_array_1_0(vectors))
    file.write(vectors.data)  # `np.save` would not say why a write failed
    _write_keys(table, vocabulary)


_LINE_BREAKS = r"\n-\r\x1c-\x1e\x85\u2028\u2029"  # all that `str.splitlines` knows
FORMATS = {
    "text": Format(".vec", _write_text, r"\s"),
    "binary": Format(".bin", _write_binary, r"\s"),
    # The projector passes over a blank line, which would shift all later labels.
    "projector": Format(".tsv", _write_projector, rf"[\t{_LINE_BREAKS}]|\A\s+\Z", ".labels.tsv"),
    "numpy": Format(".npy", _write_numpy, f"[{_LINE_BREAKS}]", ".vocab.txt"),
}
