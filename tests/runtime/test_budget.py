import ctypes
import shutil
import struct
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from interface_helpers import SHORT, output_of, train

from ntsg.backends import get_backend
from ntsg.corpus import read_corpus
from ntsg.embedding.state import table_shapes
from ntsg.runtime import budget, cgroups
from ntsg.settings import Resolved, Settings
from ntsg.training import memory, pipeline

MANY_WORDS = [" ".join(f"w{i}" for i in range(100_000))]
CAPPED = """
import resource
from interface_helpers import train
from ntsg.runtime.budget import _in_use

resource.setrlimit(resource.RLIMIT_AS, (_in_use()[0] + 10**9,) * 2)
train()
try:
    train([" ".join(f"w{i}" for i in range(50_000))], min_count=1, dim=2048)
except ValueError as error:
    print(error)
"""


@pytest.fixture
def no_long_work(monkeypatch):
    for stage in ("tag_corpus", "embed"):
        monkeypatch.setattr(pipeline, stage, lambda *_: pytest.fail("the long work began"))


@pytest.mark.parametrize("file", ["memory.max", "memory/memory.limit_in_bytes"])
@pytest.mark.parametrize("setting", ["dim", "topics"])
def test_a_run_past_the_containers_memory_names_the_setting(
    file, setting, no_long_work, monkeypatch, tmp_path
):
    (tmp_path / "memory").mkdir()
    (tmp_path / file).write_text("1000000000\n")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    with pytest.raises(ValueError, match=rf"about [\d.]+ GB .* allows 1.0 GB; lower {setting},"):
        train(MANY_WORDS, min_count=1, **{setting: 4096})


def test_a_container_without_a_limit_sets_none(monkeypatch, tmp_path):
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    ((limit, source),) = budget.memory_limits()
    assert source == "this machine has" and 1e8 < limit < 1e15


@pytest.mark.parametrize(("succeeds", "expected"), [(True, 8 << 30), (False, 0)])
def test_windows_is_asked_for_its_memory_as_it_documents(succeeds, expected, monkeypatch):
    def global_memory_status_ex(pointer):
        """MEMORYSTATUSEX has two numbers of 32 bits and seven of 64. The caller sets the first to
        its size, and the third is the physical memory."""
        assert ctypes.string_at(pointer, 4) == struct.pack("=I", 64)
        ctypes.memmove(pointer, struct.pack("=2I7Q", 64, 50, 8 << 30, *range(6)), 64)
        return succeeds

    kernel32 = SimpleNamespace(GlobalMemoryStatusEx=global_memory_status_ex)
    monkeypatch.setattr(ctypes, "WinDLL", {"kernel32": kernel32}.get, raising=False)
    monkeypatch.setattr(budget, "sys", SimpleNamespace(platform="win32"))
    assert budget._physical_memory() == expected


def test_a_run_past_the_machines_memory_is_refused(no_long_work, monkeypatch):
    monkeypatch.setattr(budget, "_physical_memory", lambda: 10**6)
    with pytest.raises(ValueError, match="this machine has 1 MB"):
        train()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_cap_on_addresses_passes_a_small_run_and_refuses_a_large_one():
    assert "ulimit -v allows" in output_of(CAPPED)


@pytest.mark.parametrize(
    ("free", "name", "cure"),
    [(100, "ntsg", "TMPDIR"), (100, "ppmi-svd", "TMPDIR"), (30_000, "ntsg", "put checkpoint")],
)
def test_a_run_past_the_disk_is_refused(free, name, cure, no_long_work, monkeypatch, tmp_path):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=free))
    with pytest.raises(OSError, match=cure):
        train(model=name, checkpoint=tmp_path)


def test_the_estimate_covers_the_parameters_and_the_tags():
    corpus = read_corpus(SHORT)
    settings = Resolved.of(
        Settings(model="ntsg-4", dim=1024, checkpoint="folder"), len(corpus.tokens)
    )
    need = memory.estimate(corpus, None, settings, threads=1, backend=get_backend())
    shapes = table_shapes(len(corpus.vocabulary), settings, np.dtype(np.float32))
    parameters = sum(4 * rows * width for rows, width in shapes)
    assert parameters < need.memory["dim"] < 3 * parameters
    assert need.scratch == 2 * len(corpus.tokens)
    assert need.checkpoints > 2 * parameters
