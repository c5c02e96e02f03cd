from collections.abc import Sequence
from typing import Any

from ntsg.arrays import Ids, Offsets

def stretches(text: str | Sequence[str], spans: Offsets) -> list[str]: ...
def records(kind: type, texts: list[str], spans: Offsets, labels: Ids) -> list[Any]: ...
