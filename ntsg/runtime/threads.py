"""The one place where threads are made. Kernels release the GIL, so threads are enough."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache
from typing import Any, TypeVar

from ntsg.runtime import cgroups

Task = TypeVar("Task")
Middle = TypeVar("Middle")
Result = TypeVar("Result")


@cache
def available_cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count

    return min([int(cpu_count()), *cgroups.cpu_quotas()])  # joblib sees only the topmost group


@cache
def _libraries(kind: str) -> Any:
    """NumPy's "blas", or its "openmp" if it has one. Finding them takes longer than a query."""
    from threadpoolctl import ThreadpoolController

    # Microsoft's OpenMP, vcomp, has one limit for the whole process, so it is handled like BLAS.
    if kind == "blas":
        return ThreadpoolController().select(user_api="blas", prefix="vcomp")
    return ThreadpoolController().select(prefix=["libgomp", "libiomp", "libomp"])


class _BlasLimit:
    """A context in which BLAS and OpenMP use one thread.

    BLAS's number of threads belongs to the whole process. So the first thread to enter sets the
    limit, and the last to leave lifts it. If it were lifted sooner, the others would wake BLAS's
    own threads, and OpenBLAS can hang if the process forks while those are at work.
    OpenMP's number belongs to each thread, so each sets its own.
    """

    def __init__(self) -> None:
        self._lock, self._limit = threading.RLock(), ExitStack()
        self._holders: list[int] = []
        if hasattr(os, "register_at_fork"):
            # Changing the limit can start BLAS's threads, so a fork must wait for that too.
            os.register_at_fork(
                before=lambda: self._lock.acquire(),
                after_in_parent=lambda: self._lock.release(),
                after_in_child=self._forget_other_threads,
            )

    @contextmanager
    def __call__(self) -> Iterator[None]:
        thread, blas = threading.get_ident(), _libraries("blas")
        with _libraries("openmp").limit(limits=1):
            try:
                with self._lock:
                    self._holders.append(thread)
                    if len(self._holders) == 1:
                        self._limit.enter_context(blas.limit(limits=1))
                        _let_any_thread_restore(blas)
                yield
            finally:
                with self._lock:
                    with suppress(ValueError):  # Ctrl-C came before it was listed
                        self._holders.remove(thread)
                    if not self._holders:
                        self._limit.close()

    def _forget_other_threads(self) -> None:
        """Only the forking thread lives on in a child, so no other can lift the limit there."""
        self._lock = threading.RLock()
        self._holders = [thread for thread in self._holders if thread == threading.get_ident()]
        if not self._holders:
            self._limit.close()


def _let_any_thread_restore(blas: Any) -> None:
    """Newer versions of threadpoolctl ignore every thread but the one that set OpenBLAS's limit."""
    for library in blas.lib_controllers:
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


single_threaded_blas = _BlasLimit()


def ordered_map(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Iterator[Result]:
    """Yield `work(task)` for each task in order, with a bounded number in flight.

    No thread outlives the iteration, so the process can fork afterwards, and Ctrl-C waits only
    for the tasks that have begun. The caller should be within `single_threaded_blas()`.
    """
    if threads == 1:
        yield from map(work, tasks)
    else:
        yield from _pooled(work, tasks, threads)


def piped_map(
    work: Callable[[Task], Middle],
    then: Callable[[Middle], Result],
    tasks: Iterable[Task],
    threads: int,
) -> Iterator[Result]:
    """`ordered_map`, with one more thread that passes each result through `then`, in order."""
    if threads == 1:
        yield from map(then, map(work, tasks))
    else:
        with closing(_pooled(work, tasks, threads)) as results:
            yield from _pooled(then, results, 1)


def _pooled(
    work: Callable[[Task], Result], tasks: Iterable[Task], threads: int
) -> Generator[Result, None, None]:
    # Finding the libraries holds the dynamic loader's lock and waits for the GIL. A worker that
    # imports a library does the reverse, which would deadlock. So they are found before any starts.
    for kind in ("openmp", "blas"):
        _libraries(kind)
    pool = ThreadPoolExecutor(threads, thread_name_prefix="ntsg")
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(_submitted(pool, single_threaded_blas()(work), task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _submitted(pool: ThreadPoolExecutor, work: Callable[[Task], Result], task: Task) -> Future:
    try:
        return pool.submit(work, task)
    except RuntimeError as error:
        raise OSError(
            f"the system allows no more threads ({error}); use threads=1 (--threads 1), "
            "or raise the limit on processes or memory"
        ) from error
