"""Writing measured tables into the docs, between the comments <!-- name --> and <!-- /name -->."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from bench.data import cached
from ntsg.evaluation import Score

DOCS = Path(__file__).parent.parent / "docs"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def publish(page: str, name: str, text: str) -> None:
    print(f"\n{name}\n{text}", flush=True)
    path, opening, closing = DOCS / page, f"<!-- {name} -->", f"<!-- /{name} -->"
    pattern = f"{re.escape(opening)}.*?{re.escape(closing)}"
    old = path.read_text(encoding="utf-8")
    new, found = re.subn(pattern, lambda _: f"{opening}\n{text}\n{closing}", old, flags=re.DOTALL)
    if found != 1:
        raise ValueError(f"{path} must have one place for {name!r}")
    path.write_text(new, encoding="utf-8")


def remembered(name: str, measure: Callable[[], Any]) -> Any:
    """A long measurement, kept in the cache so that an interrupted run goes on from there."""
    path = cached(f"{name}.json", lambda path: path.write_text(json.dumps(measure())))
    return json.loads(path.read_text())


def values(scores: Iterable[Score]) -> dict[str, float]:
    return {f"{score.set}, {score.measure}": score.value for score in scores}


def _cell(value: object) -> str:
    return "" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)
