"""What only a real process can show: signals, forks and a fresh interpreter."""

import multiprocessing
import os
import signal
import sys
import threading
import time

import numpy as np
import pytest
from interface_helpers import ask_everything, assert_same_parameters, output_of, python, train
from threadpoolctl import threadpool_info, threadpool_limits

import ntsg
from ntsg.queries import similar
from ntsg.runtime.progress import Meter

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and fork")

SAVING_ALL_THE_TIME = """
import sys
from interface_helpers import train
from ntsg.io import checkpoints

checkpoints.SECONDS_BETWEEN_SAVES, checkpoints.GREATEST_SHARE_OF_TIME = 0, 1
print(flush=True)
model = train(epochs=10, checkpoint=sys.argv[1])
while True:
    model.save(sys.argv[2])
"""
KILLED_WHILE_SAVING = """
import os, signal, sys
from interface_helpers import train

os.fsync = lambda descriptor: os.kill(os.getpid(), signal.SIGKILL)
train(seed=1, checkpoint=sys.argv[2] or None).save(sys.argv[1])
"""
ENDLESS = """
import sys
from interface_helpers import train

train(epochs=10**6, threads=2, callback=lambda e: e.number == 1 and print(flush=True))
"""


def test_a_new_process_gives_the_same_bits(tmp_path):
    kinds = ["ntsg", "ntsg-3", "ppmi-svd"]
    output_of(
        "import sys; from interface_helpers import train\n"
        "for kind in sys.argv[2:]: train(model=kind).save(f'{sys.argv[1]}/{kind}')",
        tmp_path,
        *kinds,
    )
    for kind in kinds:
        assert_same_parameters(ntsg.load(tmp_path / kind), train(model=kind))


def test_kills_at_random_moments_lose_nothing(tmp_path):
    folder, path, unbroken = tmp_path / "checkpoints", tmp_path / "model", train(epochs=10)
    unbroken.save(path)
    for delay in np.random.default_rng(0).uniform(0, 0.3, 3):
        with python(SAVING_ALL_THE_TIME, folder, path) as process:
            process.stdout.readline()
            time.sleep(delay)
            assert process.poll() is None
            process.kill()
        assert_same_parameters(ntsg.load(path, verify=True), unbroken)
    assert_same_parameters(train(epochs=10, checkpoint=folder), unbroken)


@posix_only
@pytest.mark.parametrize("checkpointed", [False, True])
def test_what_a_kill_leaves_is_cleared_by_the_next_run(checkpointed, tmp_path):
    path, folder = tmp_path / "model [1]", tmp_path / "checkpoints" if checkpointed else None
    with python(KILLED_WHILE_SAVING, path, folder or "") as process:
        assert process.wait() == -signal.SIGKILL
    assert list(tmp_path.rglob(".*.partial"))
    train(seed=1, checkpoint=folder).save(path)
    assert not list(tmp_path.rglob(".*.partial"))


@posix_only
def test_ctrl_c_ends_a_run(tmp_path):
    with python(ENDLESS, cwd=tmp_path) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == -signal.SIGINT  # which a shell shows as 130
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())


@posix_only
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_queries_and_trains(model_file, texts):
    models = [train(threads=2), ntsg.load(model_file, threads=2)]
    expected = [ask_everything(model, "bank", texts[1]) for model in models]
    vectors = models[1].document_vectors(texts)

    def child():
        assert [ask_everything(model, "bank", texts[1]) for model in models] == expected
        assert np.array_equal(models[1].document_vectors(texts), vectors)
        assert "bank" in train(threads=2)

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(60)
    assert process.exitcode == 0


@pytest.mark.parametrize("name", ["ntsg", "ppmi-svd"])
def test_one_thread_means_no_other_thread_and_a_serial_blas(name, monkeypatch):
    in_training, in_queries, search = [], [], similar.search

    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    def watched_search(*arguments):
        in_queries.append(blas_threads())
        return search(*arguments)

    monkeypatch.setattr(os, "cpu_count", lambda: 2)  # on one core, BLAS would need no limit
    monkeypatch.setattr(threading.Thread, "start", lambda self: pytest.fail("started a thread"))
    monkeypatch.setattr(Meter, "advance", lambda *_: in_training.append(blas_threads()))
    monkeypatch.setattr(similar, "search", watched_search)
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        model = train(model=name, threads=1)
        model.most_similar_batch(["bank"] * 600)
        assert blas_threads() == before
    assert in_training and in_queries
    assert set().union(*in_training, *in_queries) <= {1}
