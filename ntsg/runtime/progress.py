"""Progress of a long stage: a live bar on a terminal, and a line now and then anywhere else."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta

logger = logging.getLogger("ntsg")

SECONDS_BETWEEN_FRAMES = 0.1
SECONDS_BETWEEN_LINES = 15
LOSS_SMOOTHING = 0.1  # the weight of the newest loss in the moving average that is shown


class Meter:
    """Counts a stage's work. Only the thread that runs the stage advances it."""

    def __init__(self, total: int | None, unit: str, done: int) -> None:
        self.total, self.unit, self.done, self.resumed_at = total, unit, done, done
        self.loss: float | None = None
        self.started = time.perf_counter()
        self.listeners: list[Callable[[], None]] = []

    def advance(self, amount: int, loss: float | None = None) -> None:
        self.done += amount
        if loss is not None:
            previous = loss if self.loss is None else self.loss
            self.loss = previous + LOSS_SMOOTHING * (loss - previous)
        for listener in self.listeners:
            listener()

    def status(self, finished: bool = False) -> str:
        elapsed = max(time.perf_counter() - self.started, 1e-9)
        speed = (self.done - self.resumed_at) / elapsed
        parts = [f"{_short(speed)} {self.unit}/s"]
        if self.loss is not None:
            parts.append(f"loss {self.loss:.3f}")
        if finished:
            parts.append(f"took {elapsed:.1f} s")
        elif self.total and speed:
            left = timedelta(seconds=round((self.total - self.done) / speed))
            parts.append(f"{self.done / self.total:.0%}, {left} left")
        else:
            parts.append(f"{_short(self.done)} so far")
        return ", ".join(parts)


class Progress:
    """Reports to the `ntsg` logger always, and to standard error if `shown`."""

    def __init__(self, shown: bool) -> None:
        self.shown = shown

    def log(self, message: str) -> None:
        logger.info(message)
        if self.shown:
            print(message, file=sys.stderr, flush=True)

    @contextmanager
    def stage(
        self, name: str, total: int | None, unit: str = "tokens", done: int = 0
    ) -> Iterator[Meter]:
        meter = Meter(total, unit, done)
        last_line = meter.started

        def write_line() -> None:
            nonlocal last_line
            if time.perf_counter() - last_line > SECONDS_BETWEEN_LINES:
                last_line = time.perf_counter()
                self.log(f"{name:7}{meter.status()}")

        with ExitStack() as stack:
            live = self.shown and sys.stderr is not None and sys.stderr.isatty()
            meter.listeners.append(stack.enter_context(_bar(name, meter)) if live else write_line)
            yield meter
        if meter.done or total is not None:  # an index, for one, leaves nothing to read
            self.log(f"{name:7}{meter.status(finished=True)}")


class Stopwatch:
    def __init__(self) -> None:
        self.laps: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.laps[stage], self._last = now - self._last, now


@contextmanager
def _bar(name: str, meter: Meter) -> Iterator[Callable[[], None]]:
    from rich import progress
    from rich.console import Console

    columns = f"{name:6}", progress.BarColumn(24), "{task.description}"
    with progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        auto_refresh=False,  # which would take a thread
    ) as bar:
        task, drawn = bar.add_task("", total=meter.total), 0.0

        def draw() -> None:
            nonlocal drawn
            if time.perf_counter() - drawn > SECONDS_BETWEEN_FRAMES:
                drawn = time.perf_counter()
                bar.update(task, completed=meter.done, description=meter.status(), refresh=True)

        yield draw


def _short(number: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.1f}{suffix}"
    return f"{number:.0f}"
