"""The processes of one job, and all that passes between them. A job of one exchanges nothing."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import numpy as np

from ntsg.errors import needing_extra

Value = TypeVar("Value")

SUMMED_AT_ONCE = 1 << 26  # numbers; MPI counts them in 32 bits
SECONDS_TO_REPORT = 1.0  # how long rank 1 waits after an error, so that rank 0 reports it first


class Ranks:
    """A job of one process. In a job of several, all must make the same calls in the same order."""

    rank, size, on_machine = 0, 1, 1

    def add(self, array: np.ndarray) -> np.ndarray:
        """Replace a contiguous array by its sum over the ranks, and return it."""
        return array

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value."""
        return [value]

    def send(self, parcels: list[Value]) -> list[Value]:
        """Give each rank its parcel, and return those for this one."""
        return parcels

    def settle(self, value: Any, decide: Callable[[list[Any]], Value]) -> Value:
        """The first rank calls `decide` on every rank's value, and all ranks get the result."""
        return decide([value])

    @contextmanager
    def together(self) -> Iterator[None]:
        """An error in this block ends all the ranks, once it has been reported."""
        yield


class MpiRanks(Ranks):
    def __init__(self) -> None:
        from mpi4py import MPI
        from mpi4py.util.pkl5 import Intracomm

        self._mpi, self._world = MPI, Intracomm(MPI.COMM_WORLD.Dup())  # pickles of any size
        self.rank, self.size = self._world.Get_rank(), self._world.Get_size()
        self.on_machine = self._world.Split_type(MPI.COMM_TYPE_SHARED).Get_size()
        self._has_failed = False

    def add(self, array: np.ndarray) -> np.ndarray:
        assert array.flags.c_contiguous
        self._wait_for_all()
        for begin in range(0, array.size, SUMMED_AT_ONCE):
            self._world.Allreduce(self._mpi.IN_PLACE, array.ravel()[begin : begin + SUMMED_AT_ONCE])
        return array

    def gather(self, value: Value) -> list[Value]:
        self._wait_for_all()
        return self._world.allgather(value)

    def send(self, parcels: list[Value]) -> list[Value]:
        self._wait_for_all()
        return self._world.alltoall(parcels)

    def settle(self, value: Any, decide: Callable[[list[Any]], Value]) -> Value:
        self._wait_for_all()
        values = self._world.gather(value)
        decided = None if values is None else decide(values)
        self._wait_for_all()
        return self._world.bcast(decided)

    @contextmanager
    def together(self) -> Iterator[None]:
        from mpi4py.run import set_abort_status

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

    def _wait_for_all(self) -> None:
        """A barrier that sleeps. MPI's own keeps a core busy, and ignores Ctrl-C."""
        barrier, started = self._world.Ibarrier(), time.perf_counter()
        while not barrier.Test():
            time.sleep(min((time.perf_counter() - started) / 10, 0.01))


ALONE = Ranks()


@cache
def get_ranks(mpi: bool) -> Ranks:
    if not mpi:
        return ALONE
    with needing_extra("mpi", "mpi=True (--mpi)"):
        import mpi4py  # noqa: F401
    try:
        return MpiRanks()
    except (ImportError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise OSError(
            f"mpi4py finds no MPI ({cause}); load your cluster's, or pip install mpich"
        ) from None
