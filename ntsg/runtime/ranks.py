"""The processes of one job, and all that passes between them. A job of one exchanges nothing."""

import pickle
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from ntsg.arrays import blocks
from ntsg.runtime.threads import available_cores

Value = TypeVar("Value")

SUMMED_AT_ONCE = 1 << 24  # numbers


class Ranks:
    """A job of one process. In a job of several, all must make the same calls in the same order.

    Every exchange is built on `send`, in such a way that a rank sends about as many bytes in a job
    of any size.
    """

    rank, size = 0, 1
    bytes_sent = 0
    _steps: Iterator[None] = iter(())

    def send(self, parcels: list[Value]) -> list[Value]:
        """Send `parcels[r]` to each rank r, and return what each has sent to this one."""
        return parcels

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value."""
        return self.send([value] * self.size)

    def combine(self, parcels: list[Any], function: Callable[[list[Any]], Value]) -> list[Value]:
        """Each rank calls `function` on the parcels for it, and all ranks get all the results."""
        return self.gather(function(self.send(parcels)))

    def add(self, array: np.ndarray) -> np.ndarray:
        """Replace a contiguous array by its sum over the ranks, and return it."""
        assert array.flags.c_contiguous
        for block in blocks(array.size, SUMMED_AT_ONCE) if self.size > 1 else ():
            numbers = array.ravel()[block]
            np.concatenate(self.combine(np.array_split(numbers, self.size), sum), out=numbers)
        return array

    def settle(self, value: Any, decide: Callable[[list[Any]], Value]) -> Value:
        """The first rank calls `decide` on every rank's value, and all ranks get the result."""
        values = self.send([value, *[None] * (self.size - 1)])
        if self.size == 1:
            return decide(values)
        # Each rank is sent one piece of the result, which it passes on to the others.
        decided = decide(values) if self.rank == 0 else None
        pickled = np.frombuffer(pickle.dumps(decided, pickle.HIGHEST_PROTOCOL), np.uint8)
        pieces = self.combine(np.array_split(pickled, self.size), lambda pieces: pieces[0])
        return pickle.loads(b"".join(pieces)) if decided is None else decided

    def agreed(self, value: Value) -> Value:
        """The first rank's value, for one that every rank has worked out for itself.

        It is sent only if they differ, as they may where the processors do.
        """
        if len(set(self.gather(zlib.crc32(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))))) == 1:
            return value
        return self.settle(None, lambda _: value)

    def begin(self, exchange: Callable[[], Value]) -> Callable[[], Value]:
        """Start an exchange that goes on beside the work. Call the result to wait for its value.

        Exchanges run in the order in which they were begun, and all must end before a direct call.
        """

        def run(steps: Iterator[None] = self._steps) -> Value:
            next(steps, None)
            return exchange()

        return self._start(run)

    def take_along(self, steps: Iterator[None]) -> Callable[[], object]:
        """Spread a long exchange over later ones: each call of `begin` first runs one of `steps`.

        Call the result to take the steps that are left.
        """
        self._steps = steps
        return lambda: deque(steps, maxlen=0)

    def threads(self, wanted: int | None) -> int:
        """How many threads to use. `wanted` is the user's setting."""
        return wanted or available_cores()

    @contextmanager
    def together(self) -> Iterator[None]:
        """An error in this block ends all the ranks, once it has been reported."""
        yield

    def _start(self, exchange: Callable[[], Value]) -> Callable[[], Value]:
        value = exchange()
        return lambda: value


ALONE = Ranks()
