import errno
import gc
import threading
from itertools import count

import numpy as np
import pytest
from interface_helpers import KINDS, SHORT, assert_same_parameters, train

from ntsg.io import container
from ntsg.io.checkpoints import Checkpoints
from ntsg.runtime.progress import Meter


@pytest.fixture
def interrupted(monkeypatch):
    """Train until a stage has saved its state so many times, then press Ctrl-C."""

    def run(stage, saves, **settings):
        offer, offers = Checkpoints.offer, count(1)

        def save_and_stop(self, name, position, arrays, final=False):
            last = name == stage and next(offers) == saves
            offer(self, name, position, arrays, final or last)
            if last:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Checkpoints, "offer", save_and_stop)
            with pytest.raises(KeyboardInterrupt):
                train(**settings)

    return run


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "ppmi-svd"])
def test_a_resumed_run_equals_an_unbroken_one(kind, interrupted, tmp_path):
    unbroken, epochs = train(epochs=3, **KINDS[kind]), []
    settings = {"epochs": 3, "checkpoint": tmp_path, **KINDS[kind]}
    if unbroken.has_topics:
        interrupted("topics", 4, **settings)
    interrupted("embed", 1, **settings)
    interrupted("embed", 2, **settings)
    resumed = train(callback=lambda epoch: epochs.append(epoch.number), **settings)
    assert_same_parameters(resumed, unbroken)
    assert 1 not in epochs
    assert_same_parameters(train(callback=pytest.fail, **settings), unbroken)


def test_the_senses_stage_resumes(interrupted, texts, tmp_path, monkeypatch):
    def count_uses(meter, amount, *_):
        uses.append(amount * (meter.unit == "uses"))

    uses = []
    monkeypatch.setattr(Meter, "advance", count_uses)
    unbroken, in_all = train(texts), sum(uses)
    monkeypatch.setattr(Checkpoints, "is_due", lambda self: self.folder and uses[-1])
    interrupted("senses", 2, corpus=texts, checkpoint=tmp_path)
    assert_same_parameters(train(texts, checkpoint=tmp_path), unbroken)
    assert sum(uses) == 2 * in_all


def test_a_run_with_a_topic_corpus_resumes(interrupted, tmp_path):
    interrupted("topics", 4, topic_corpus=SHORT[:99], checkpoint=tmp_path)
    resumed = train(topic_corpus=SHORT[:99], checkpoint=tmp_path)
    assert_same_parameters(resumed, train(topic_corpus=SHORT[:99]))


def test_a_run_resumes_on_other_threads(interrupted, tmp_path):
    interrupted("embed", 1, threads=4, checkpoint=tmp_path, stopwords=["the"])
    assert "bank" in train(threads=2, checkpoint=tmp_path, stopwords=["the"])


def test_state_that_changes_while_it_is_saved_is_still_readable(monkeypatch, tmp_path):
    state, checksum = np.zeros(8), container.crc32

    def checksum_while_training_goes_on(*arguments):
        value = checksum(*arguments)
        state[:] += 1
        return value

    monkeypatch.setattr(container, "crc32", checksum_while_training_goes_on)
    checkpoints = Checkpoints(tmp_path)
    checkpoints.offer("embed", 5, {"state": state}, final=True)
    assert checkpoints.restore("embed", {"state": np.empty(8)}) == 5


@pytest.mark.parametrize(
    "change",
    [{"corpus": SHORT[::-1]}, {"dim": 8}, {"seed": 1}, {"epochs": 9}, {"topic_corpus": SHORT}],
    ids=lambda change: next(iter(change)),
)
def test_another_run_is_refused_and_changes_nothing(change, interrupted, tmp_path):
    interrupted("topics", 1, checkpoint=tmp_path)
    before = [path.read_bytes() for path in tmp_path.glob("*.checkpoint")]
    with pytest.raises(ValueError, match=f"differs in {next(iter(change))};"):
        train(checkpoint=tmp_path, **change)
    assert [path.read_bytes() for path in tmp_path.glob("*.checkpoint")] == before


def test_a_damaged_checkpoint_and_a_file_for_a_folder_are_refused(interrupted, tmp_path):
    interrupted("topics", 1, checkpoint=tmp_path)
    path = tmp_path / "topics.checkpoint"
    path.write_bytes(path.read_bytes()[:-2] + b"\xff\xff")
    with pytest.raises(ValueError, match="checksum"):
        train(checkpoint=tmp_path)
    with pytest.raises(OSError, match="must be a folder"):
        train(checkpoint=path)


@pytest.mark.parametrize("name", ["ntsg", "ppmi-svd"])
def test_ctrl_c_in_any_stage_leaves_no_threads(name, texts, monkeypatch):
    threads = threading.active_count()

    def stop_in_a_later_stage(meter, *arguments):
        if stages.setdefault(meter, len(stages)) == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(Meter, "advance", stop_in_a_later_stage)
    for stop in range(3 if name == "ppmi-svd" else 4):  # noqa: B007
        stages = {}
        with pytest.raises(KeyboardInterrupt):
            train(texts, model=name, threads=3)
        gc.collect()
        assert threading.active_count() == threads


def test_a_second_run_in_the_folder_is_refused_while_the_first_goes_on(tmp_path):
    def intrude(epoch):
        with pytest.raises(OSError, match="another run is using"):
            train(model="skipgram", window=2, checkpoint=tmp_path)
        refusals.append(epoch.number)

    refusals = []
    first = train(model="skipgram", checkpoint=tmp_path, callback=intrude)
    assert refusals == [1, 2]
    assert_same_parameters(first, train(model="skipgram"))


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK])
def test_a_killed_run_resumes_on_a_file_system_without_locks(tmp_path, monkeypatch, caplog, code):
    def refuse(*arguments):
        raise OSError(code, "no locks here")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", refuse)
    with Checkpoints(tmp_path).locked():  # which is never left by a run that is killed
        resumed = train(model="skipgram", checkpoint=tmp_path)
    assert_same_parameters(resumed, train(model="skipgram"))
    assert "has no locks" in caplog.text
