"""Python objects for every token of a text: in Cython if it was built, else the stand-ins here."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

from ntsg.arrays import Ids, Offsets


def plain_stretches(text: str | Sequence[str], spans: Offsets) -> list[str]:
    """The text at each (start, end). Tokens are joined by spaces."""
    found: Any = map(text.__getitem__, map(slice, *spans.T.tolist()))
    return list(found if isinstance(text, str) else map(" ".join, found))


def plain_records(kind: type, texts: list[str], spans: Offsets, labels: Ids) -> list[Any]:
    """Named tuples of a text, its start and end, and its two labels, each None if negative."""
    fields = labels.astype(object)
    fields[labels < 0] = None
    rows = zip(texts, *spans.T.tolist(), *fields.T.tolist(), strict=True)
    return list(map(tuple.__new__, repeat(kind), rows))


try:
    from ntsg.backends._objects import records as records
    from ntsg.backends._objects import stretches as stretches
except ImportError:
    records, stretches = plain_records, plain_stretches
