"""What only a real process shows: its streams, its signals and its imports."""

import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE, Popen

import pytest

import ntsg

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def start(*arguments, **variables):
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | variables
    command = [sys.executable, "-m", "ntsg", *map(str, arguments)]
    home = Path(ntsg.__file__).parents[1]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, cwd=home)


def test_standard_input_to_an_ascii_terminal(model_file):
    process = start("tag", model_file, "-", PYTHONIOENCODING="ascii")
    out, err = process.communicate("\n銀\n".encode())
    assert (process.returncode, out.splitlines(), err) == (0, [b"", rb"\u9280/-/-"], b"")


@posix_only
@pytest.mark.parametrize("lines", [1, 10_000])
def test_a_closed_pipe_is_quiet(model_file, lines):
    process = start("tag", model_file, "-")
    process.stdout.close()
    assert process.communicate(b"the bank\n" * lines)[1] == b""
    assert process.returncode == 1


@posix_only
def test_ctrl_c_leaves_nothing(corpus_file, tmp_path):
    output = tmp_path / "m.ntsg"
    process = start("train", corpus_file, "-o", output, "--epochs", 10**6, TMPDIR=str(tmp_path))
    try:
        next(line for line in process.stderr if line.startswith(b"topics"))
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    finally:
        process.kill()
    assert process.returncode == 130 and b"Traceback" not in err
    assert not list(tmp_path.iterdir())


def test_a_query_loads_no_large_library(model, model_file):
    if model.backend.name == "numba":
        pytest.skip("Numba loads SciPy")
    process = start("similar", model_file, "bank", "-c", "river1", PYTHONPROFILEIMPORTTIME="1")
    _, err = process.communicate()
    loaded = {line.rpartition("|")[2].strip() for line in err.decode().splitlines()}
    assert process.returncode == 0 and "numpy" in loaded
    assert not loaded & {"scipy", "sklearn", "matplotlib", "jinja2", "gensim", "numba", "joblib"}
