"""Loops that make a Python object for every token of a text. They come from Cython if it was built.
The Python versions here do the same."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, repeat
from typing import Any

import numpy as np

from ntsg.arrays import Ids, Offsets


def plain_stretches(
    texts: Sequence[str | Sequence[str]], starts: Offsets, spans: Offsets
) -> list[str]:
    """The text of each (start, end) span. `starts` says where each text's spans begin.

    If a text is a list of tokens, a span's tokens are joined by spaces.
    """
    found: list[str] = []
    slices = list(map(slice, *spans.T.tolist()))
    for text, (first, last) in zip(texts, pairwise(starts.tolist()), strict=True):
        own: Any = map(text.__getitem__, slices[first:last])
        found += own if isinstance(text, str) else map(" ".join, own)
    return found


def plain_records(
    kind: type, texts: Sequence[str | Sequence[str]], starts: Offsets, spans: Offsets, labels: Ids
) -> Iterator[list[Any]]:
    """For each text, named tuples of a stretch, its span and its two labels, None if negative."""
    fields = labels.astype(object)
    fields[labels < 0] = None
    rows = zip(
        plain_stretches(texts, starts, spans), *spans.T.tolist(), *fields.T.tolist(), strict=True
    )
    every: Iterator[Any] = map(tuple.__new__, repeat(kind), rows)
    return (list(islice(every, length)) for length in np.diff(starts).tolist())


def plain_spliced(text: str, spans: Offsets) -> str:
    """The stretches of one text, end to end."""
    return "".join(map(text.__getitem__, map(slice, *spans.T.tolist())))


try:
    from ntsg.backends._objects import records as records
    from ntsg.backends._objects import spliced as spliced
    from ntsg.backends._objects import stretches as stretches
except ImportError:
    records, spliced, stretches = plain_records, plain_spliced, plain_stretches
