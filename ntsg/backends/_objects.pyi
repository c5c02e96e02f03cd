from collections.abc import Iterator, Sequence
from typing import Any

from ntsg.arrays import Ids, Offsets

def stretches(
    texts: Sequence[str | Sequence[str]], starts: Offsets, spans: Offsets
) -> list[str]: ...
def records(
    kind: type, texts: Sequence[str | Sequence[str]], starts: Offsets, spans: Offsets, labels: Ids
) -> Iterator[list[Any]]: ...
def spliced(text: str, spans: Offsets) -> str: ...
