import os
import signal
from pathlib import Path

import planted
import pytest
from hypothesis import settings

import ntsg

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and would pass that on to the processes that tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and evaluation sets."""
    if "NTSG_DATA" not in os.environ:
        pytest.skip("NTSG_DATA is not set")
    return Path(os.environ["NTSG_DATA"])


@pytest.fixture(scope="session")
def texts():
    return planted.documents()


@pytest.fixture(scope="session")
def corpus_file(texts, tmp_path_factory):
    path = tmp_path_factory.mktemp("planted") / "corpus.txt"
    path.write_text("\n".join(texts), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def model(texts):
    """The default model of the planted corpus."""
    return ntsg.train(texts, dim=24, topics=4, epochs=5, threads=1, progress=False)


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "planted.ntsg"
    model.save(path)
    return path
