"""A measured time, and a table that sets times beside their peers'."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bench.tables import table


class Timing(NamedTuple):
    table: str
    job: str  # times of one job are compared
    who: str
    seconds: float
    note: str = ""  # quality, or whatever else was measured
    peer: bool = False


def speedup(timing: Timing, timings: Sequence[Timing]) -> float | None:
    """How many times as fast as the fastest peer at the same job."""
    peers = [t.seconds for t in timings if t.peer and t[:2] == timing[:2]]
    return min(peers) / timing.seconds if peers and not timing.peer else None


def comparison(timings: Sequence[Timing], name: str) -> str:
    chosen = [timing for timing in timings if timing.table == name]
    rows = []
    for job in dict.fromkeys(timing.job for timing in chosen):
        same = sorted((t for t in chosen if t.job == job), key=lambda t: not t.peer)
        for place, timing in enumerate(same):
            ratio = speedup(timing, chosen)
            shown = f"**{ratio:.1f}×**" if ratio else ""
            rows.append(
                [job * (not place), timing.who, duration(timing.seconds), shown, timing.note]
            )
    header = ["job", "", "time", "against the peer", "result"]
    kept = [i for i in range(len(header)) if any(row[i] for row in rows)]
    return table([header[i] for i in kept], ([row[i] for i in kept] for row in rows))


def stages(seconds: Mapping[str, float]) -> str:
    return ", ".join(f"{stage} {took:.1f} s" for stage, took in seconds.items())


def duration(seconds: float) -> str:
    for size, unit in ((1, "s"), (1e-3, "ms")):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"
