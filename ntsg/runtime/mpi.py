"""Ranks that exchange their data through MPI."""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from ntsg.arrays import blocks, offsets_of
from ntsg.errors import needing_extra
from ntsg.runtime import launchers
from ntsg.runtime.ranks import ALONE, Ranks, Value
from ntsg.runtime.threads import available_cores

MAX_MESSAGE = 1 << 30  # bytes; MPI counts them in 32 bits
PADDING = np.zeros(8, np.uint8)  # keeps the numbers of an array aligned within a message
SECONDS_TO_REPORT = 1.0  # how long rank 1 waits after an error, so that rank 0 reports it first
# A message moves only while MPI is being called. At 10 Gbit/s, a socket's buffer lasts about 3 ms.
LONGEST_PAUSE = 0.002


class MpiRanks(Ranks):
    def __init__(self) -> None:
        from mpi4py import MPI

        self._world = MPI.COMM_WORLD.Dup()
        self.rank, self.size = self._world.Get_rank(), self._world.Get_size()
        self._machine = self._world.Split_type(MPI.COMM_TYPE_SHARED)
        self._test_all = MPI.Request.Testall
        self._allows_threads = MPI.Query_thread() >= MPI.THREAD_SERIALIZED
        self._background: ThreadPoolExecutor | None = None
        self._has_failed = False
        self._abandoned: list[Any] = []

    def send(self, parcels: list[Value]) -> list[Value]:
        # Each rank sends to its successor first, so that they do not all send to one rank at once.
        others = [(self.rank + step) % self.size for step in range(1, self.size)]
        distinct = {id(parcels[other]): parcels[other] for other in others}
        pickles = {key: _packed(parcel) for key, parcel in distinct.items()}
        outgoing = {other: pickles[id(parcels[other])] for other in others}
        sizes = np.array([len(outgoing.get(rank, b"")) for rank in range(self.size)], np.int64)
        incoming_sizes = np.empty_like(sizes)
        self._wait([self._world.Ialltoall(sizes, incoming_sizes)], (sizes, incoming_sizes))
        incoming = [np.empty(size, np.uint8) for size in incoming_sizes]
        requests = [
            transfer(buffers[other][part], other)
            for transfer, buffers in ((self._world.Irecv, incoming), (self._world.Isend, outgoing))
            for other in others
            for part in blocks(len(buffers[other]), MAX_MESSAGE)
        ]
        self._wait(requests, (incoming, outgoing))
        self.bytes_sent += int(sizes.sum())
        return [
            parcels[rank] if rank == self.rank else _unpacked(message)
            for rank, message in enumerate(incoming)
        ]

    def threads(self, wanted: int | None) -> int:
        """The ranks on a machine divide its cores, unless the launcher has done that."""
        launchers.undo_narrow_binding(self._machine.Get_size(), wanted)
        own = launchers.allowed_cores()
        sharers = sum(not own.isdisjoint(cores) for cores in self._machine.allgather(own))
        return wanted or max(available_cores() // sharers, 1)

    @contextmanager
    def together(self) -> Iterator[None]:
        from mpi4py.run import set_abort_status

        if is_outermost := self._background is None and self._allows_threads:
            self._background = ThreadPoolExecutor(1, thread_name_prefix="ntsg")
            self._has_failed = False
        try:
            yield
        except BaseException:
            if not self._has_failed:
                self._has_failed = True
                set_abort_status(1)  # abort at exit, or the others would wait forever
                # All ranks may have met the same error. Later ranks wait longer, so that the first
                # reports it and ends the rest before they repeat the message.
                time.sleep(SECONDS_TO_REPORT * np.log2(1 + self.rank) ** 2)
            raise
        finally:
            if is_outermost and self._background:
                self._background.shutdown(cancel_futures=True)
                self._background = None

    def _start(self, exchange: Callable[[], Value]) -> Callable[[], Value]:
        if self._background is None:
            return super()._start(exchange)
        return self._background.submit(exchange).result

    def _wait(self, requests: list[Any], buffers: object) -> None:
        """Sleep until the requests are done. MPI's own wait spins, and ignores Ctrl-C."""
        started = time.perf_counter()
        try:
            while not self._test_all(requests):
                if self._has_failed:
                    raise OSError("the exchange was given up after an error")
                time.sleep(min((time.perf_counter() - started) / 4, LONGEST_PAUSE))
        except BaseException:
            self._abandoned.append(buffers)  # MPI may yet use them, so they must not be freed
            raise


def _packed(parcel: object) -> np.ndarray:
    """A pickle with its arrays after it, so that they can be used where they arrive.

    It begins with the number of those pieces and the size of each.
    """
    arrays: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(parcel, protocol=5, buffer_callback=arrays.append)
    pieces = [np.frombuffer(pickled, np.uint8), *(np.asarray(array.raw()) for array in arrays)]
    sizes = np.array([len(pieces), *map(len, pieces)], np.int64)
    padded = (part for piece in pieces for part in (piece, PADDING[: -len(piece) % len(PADDING)]))
    return np.concatenate([sizes.view(np.uint8), *padded])


def _unpacked(message: np.ndarray) -> Any:
    numbers = message.view(np.int64)
    sizes = numbers[1 : 1 + numbers[0]]
    starts = numbers.itemsize * (1 + len(sizes)) + offsets_of(sizes + -sizes % len(PADDING))
    pickled, *arrays = (
        message[at : at + size].data for at, size in zip(starts, sizes, strict=False)
    )
    return pickle.loads(pickled, buffers=arrays)


@cache
def get_ranks(mpi: bool) -> Ranks:
    if not mpi:
        return ALONE
    with needing_extra("mpi", "mpi=True (--mpi)"):
        import mpi4py  # noqa: F401
    try:
        ranks = MpiRanks()
    except (ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise OSError(
            f"mpi4py finds no MPI ({cause}); load your cluster's, or pip install mpich"
        ) from None
    launchers.check_joined(ranks.size)
    return ranks
