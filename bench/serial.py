"""How much of each stage only one thread can do at a time: `python -m bench.serial`.

A default run is divided into tasks as for many threads, but each task runs in the calling thread.
py-spy then samples it twice, once at all times and once only while it holds the GIL. Time outside
the pools' tasks is serial, and so is time in a pool of one thread or under the lock of the shared
table of words. Time within the other tasks counts if it holds the GIL. py-spy needs a core of
its own, or the times come out too long.
"""

import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

import ntsg
from bench import data
from bench.tables import publish, table
from ntsg.runtime import threads

THREADS, RUNS = 16, 3
SAMPLES_PER_SECOND = 250
STAGES = {
    "prepare": "read",
    "tag_corpus": "topics",
    "embed": "embed",
    "fit_space": "senses",
    "find_senses": "senses",
}
LOCKED = "_merge"  # the method of `WordCounter` that holds its lock


class InlinePool(Executor):
    def __init__(self, workers: int, **names: str) -> None:
        self.workers = workers

    def submit(self, work: Callable, /, *task: Any) -> Future:  # type: ignore[override]
        future: Future = Future()
        future.set_result(parallel_task(work, *task) if self.workers > 1 else work(*task))
        return future


def parallel_task(work: Callable, *task: Any) -> Any:
    """Its name in a sampled stack shows that other threads could be at work too."""
    return work(*task)


def train_inline(corpus: str) -> None:
    with patch.object(threads, "ThreadPoolExecutor", InlinePool):
        ntsg.train(corpus, threads=THREADS, progress=False)


def sampled_stacks(corpus: Path, *options: str) -> Iterator[tuple[list[str], int]]:
    """The frames of each stack, outermost first, and how many samples had it."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "stacks")
        spy = ["py-spy", "record", "--format=raw", f"--rate={SAMPLES_PER_SECOND}", *options]
        run = [sys.executable, "-m", "bench.serial", "--train", corpus]
        subprocess.run([*spy, "--output", output, "--", *run], check=True, capture_output=True)
        for line in output.read_text(encoding="utf-8").splitlines():
            stack, _, count = line.rpartition(" ")
            yield stack.split(";"), int(count)


def classify(frames: list[str]) -> tuple[str | None, bool]:
    """A stack's stage, and whether it lies in a task that runs beside others."""
    functions = [frame.partition(" ")[0].rpartition(".")[2] for frame in frames]
    stage = next((STAGES[function] for function in functions if function in STAGES), None)
    return stage, parallel_task.__name__ in functions and LOCKED not in functions


def measure(corpus: Path) -> list[list[str]]:
    """A row for each stage and one for all, in shares of the whole run."""
    always: Counter = Counter()
    with_gil: Counter = Counter()
    for counts, option in [(always, "--idle"), (with_gil, "--gil")] * RUNS:
        for frames, count in sampled_stacks(corpus, option):
            counts[classify(frames)] += count
    samples = {}
    for stage in STAGES.values():
        serial, gil = always[stage, False], with_gil[stage, True]
        samples[stage] = np.array([serial + always[stage, True], serial, gil, serial + gil])
    samples["all"] = total = np.sum(list(samples.values()), axis=0)
    return [[stage, *(f"{n / total[0]:.1%}" for n in row)] for stage, row in samples.items()]


def main() -> None:
    header = ["stage", "its time", "serial", "holding the GIL in a task", "both"]
    publish("performance.md", "serial", table(header, measure(data.wikipedia_part(1))))


if __name__ == "__main__":
    train_inline(sys.argv[2]) if sys.argv[1:2] == ["--train"] else main()
