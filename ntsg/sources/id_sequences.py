"""Corpora whose tokens are integer ids, such as random walks and shopping baskets."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from itertools import chain
from numbers import Integral
from operator import index
from typing import Any

import numpy as np

from ntsg.errors import InputError
from ntsg.runtime.ranks import Ranks
from ntsg.settings import Reading
from ntsg.sources.documents import read_documents
from ntsg.sources.objects import is_frame, rows_of
from ntsg.sources.paths import Source
from ntsg.sources.rank_share import RankShare
from ntsg.sources.records import is_missing

PADDING = -1  # fills up a matrix's short rows, and is never an id
BLOCK_TOKENS = 1 << 20

IdBlock = np.ndarray | list[list[int]]  # some consecutive sequences, one in each row


def is_id(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def detect_ids(source: Any, reading: Reading) -> tuple[Any, bool]:
    """The source, to be read from its start again, and whether its first token is an integer."""
    if (matrix := _as_matrix(source)) is not None:
        return matrix, True
    if isinstance(source, str | bytes | os.PathLike | Mapping) or is_frame(source):
        return source, False
    if not isinstance(source := rows_of(source, reading.text_field), Iterable):
        return source, False
    rest, head, has_ids = iter(source), [], False
    for item in rest:
        if is_id(item):
            raise InputError(
                "the corpus is one flat sequence of integers; give a matrix with a sequence in "
                "each row, or a list of lists"
            )
        # A generator may reuse its list, and an item that is an iterator can be read only once.
        head.append(_listed(item) if _is_sequence(item) else item)
        if _is_sequence(item) and head[-1]:
            has_ids = is_id(head[-1][0])
            break
        if not (_is_sequence(item) or is_missing(item)):
            break
    is_untouched = isinstance(source, Sequence) and not any(
        isinstance(item, Iterator) for item, _ in zip(source, head, strict=False)
    )
    return source if is_untouched else chain(head, rest), has_ids


def read_id_blocks(source: Source, reading: Reading, ranks: Ranks) -> Iterator[IdBlock]:
    """This rank's sequences. In a file or a string, the ids are separated by white space."""
    if (matrix := _as_matrix(source)) is not None:
        matrix = matrix[ranks.rank :: ranks.size]
        rows = max(BLOCK_TOKENS // max(matrix.shape[1], 1), 1)
        yield from (matrix[first : first + rows] for first in range(0, len(matrix), rows))
        return
    block: list[list[int]] = []
    size = 0
    for place, sequence in RankShare(ranks).own_items(_sequences(source, reading)):
        block.append(_checked_ids(sequence, place))
        size += len(block[-1]) + 1
        if size >= BLOCK_TOKENS:
            yield block
            block, size = [], 0
    yield block


def _sequences(source: Source, reading: Reading) -> Iterator[tuple[str, Any]]:
    """Each sequence, after the name of what holds it."""
    source, has_ids = detect_ids(source, reading)
    if has_ids:
        return (("the corpus", item) for item in source)
    return ((document.origin, document.text) for document in read_documents(source, reading))


def _checked_ids(sequence: Any, place: str) -> list[int]:
    if is_missing(sequence):
        return []
    if not (isinstance(sequence, str) or _is_sequence(sequence)):
        raise InputError(f"{place} has {sequence!r:.40} where a sequence of ids should be")
    tokens: list[Any] = sequence.split() if isinstance(sequence, str) else _listed(sequence)
    with suppress(TypeError):  # the usual case, which is several times as fast
        return list(map(index, tokens))
    try:
        return [int(token) if isinstance(token, str) else index(token) for token in tokens]
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{place} has a token that is not an integer id ({error!s:.100}); "
            f"pad with {PADDING}, and for other tokens use strings throughout"
        ) from None


def _is_sequence(item: object) -> bool:
    is_other = isinstance(item, str | bytes | bytearray | Mapping) or is_frame(item)
    return isinstance(item, Iterable) and not is_other and getattr(item, "ndim", 1) == 1


def _listed(sequence: Any) -> list[Any]:
    if np.ma.isMaskedArray(sequence):
        sequence = sequence.compressed()
    return sequence.tolist() if hasattr(sequence, "tolist") else list(sequence)


def _as_matrix(source: Any) -> np.ndarray | None:
    """A matrix of integers, from any library whose arrays NumPy takes."""
    if getattr(source, "ndim", None) != 2 or is_frame(source) or not isinstance(source, Sized):
        return None
    matrix = source if np.ma.isMaskedArray(source) else np.asarray(source)
    if matrix.dtype.kind in "fcb":
        raise InputError(
            f"a matrix of ids must hold integers, not {matrix.dtype}; convert it with "
            f".astype(int), and pad short rows with {PADDING}"
        )
    return matrix if matrix.dtype.kind in "iu" else None
