import multiprocessing
import os
import sys
import threading
from functools import cache

import pytest
import sklearn.svm  # noqa: F401 - brings an OpenMP library with it
from threadpoolctl import threadpool_info, threadpool_limits

import ntsg
from ntsg.runtime import cgroups, threads
from ntsg.runtime.batches import in_batches


def limits(kind):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == kind}


@pytest.fixture
def two_blas_threads():
    threads._libraries.cache_clear()
    with threadpool_limits(2):
        if limits("blas") != {2}:
            pytest.skip("this BLAS has no threads to set")
        yield


@pytest.mark.parametrize("kind", ["blas", "openmp"])
def test_limits_hold_in_the_workers(two_blas_threads, kind):
    def seen(_):
        return limits(kind)

    with threadpool_limits(1):
        if not limits(kind) <= {1}:
            pytest.skip("this library does not report its limit, as under Wine")
    assert set().union(*in_batches(seen, range(1000), int, 2)) <= {1}
    assert limits(kind) <= {2}


@pytest.mark.parametrize("count", [1, 2])
def test_an_unfinished_stream_leaves_no_limit(two_blas_threads, model_file, count):
    stream = ntsg.load(model_file, threads=count).tag_batch(["bank"] * 2000)
    next(stream)
    assert limits("blas") == {2}
    assert not any(thread.name.startswith("ntsg") for thread in threading.enumerate())


def test_the_limit_ends_whichever_of_two_threads_leaves_first(two_blas_threads):
    entered, may_leave = threading.Event(), threading.Event()

    def later():
        with threads.single_threaded_blas():
            entered.set()
            may_leave.wait()

    with threads.single_threaded_blas():
        (other := threading.Thread(target=later)).start()
        entered.wait()
    # If BLAS woke its own threads now, a fork could hang while the other thread uses them.
    meanwhile = limits("blas")
    may_leave.set()
    other.join()
    assert meanwhile == {1}
    assert limits("blas") == {2}


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_is_free_of_the_limits_of_its_parents_other_threads(two_blas_threads):
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(limits("blas") != {2}), daemon=True
    )
    with threads.single_threaded_blas():
        (forking := threading.Thread(target=child.start)).start()
        forking.join()
    child.join(30)
    assert child.exitcode == 0


def test_no_thread_can_start(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    with pytest.raises(OSError, match="--threads 1"):
        list(threads.ordered_map(abs, range(4), 2))


@pytest.mark.parametrize(
    "files",
    [
        {"jobs/cpu.max": "50000 100000", "jobs/mine/cpu.max": "max 100000"},
        {"cpu/jobs/mine/cpu.cfs_quota_us": "100000", "cpu/jobs/mine/cpu.cfs_period_us": "100000"},
    ],
)
def test_a_quota_on_a_nested_group_counts(files, tmp_path, monkeypatch):
    for name, content in (files | {"membership": "0::/jobs/mine"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    assert threads.available_cores.__wrapped__() == 1


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("failing", [0, 1])
def test_a_pipe_keeps_the_order_and_a_failure_leaves_no_thread(count, failing):
    before, steps = threading.active_count(), [lambda n: n + 1, lambda n: 2 * n]
    assert list(threads.piped_map(*steps, range(50), count)) == list(range(2, 102, 2))
    steps[failing] = lambda n: 1 // (n - 20) + n
    with pytest.raises(ZeroDivisionError) as caught:  # which keeps the frames alive
        list(threads.piped_map(*steps, range(50), count))
    assert caught.traceback and threading.active_count() == before


def test_no_worker_searches_the_loaded_libraries(monkeypatch):
    """That deadlocks with another worker's import."""
    searchers, search = set(), threads._libraries

    def watched(kind):
        searchers.add(threading.current_thread())
        return search(kind)

    monkeypatch.setattr(threads, "_libraries", cache(watched))
    assert list(threads.ordered_map(abs, range(9), 3)) == list(range(9))
    assert searchers == {threading.current_thread()}
