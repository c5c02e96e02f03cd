"""What only a real process shows: its streams, its signals and its imports."""

import os
import signal
import sys
from pathlib import Path
from subprocess import PIPE, Popen, run

import pytest

import ntsg

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def start(*arguments, **variables):
    environment = os.environ | {"PYTHONUNBUFFERED": ""} | variables
    command = [sys.executable, "-m", "ntsg", *map(str, arguments)]
    home = Path(ntsg.__file__).parents[1]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment, cwd=home)


def test_a_pipe_gets_utf8_in_any_locale(model_file):
    process = start("tag", model_file, "-", PYTHONIOENCODING="cp1252")
    out, err = process.communicate("\n銀\n".encode())
    assert (process.returncode, out.splitlines(), err) == (0, [b"", "銀/-/-".encode()], b"")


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


def test_tag_does_not_read_the_file_that_it_prints_to(model_file, tmp_path):
    (tmp_path / "a.txt").write_text("bank\n")
    (tmp_path / "out.txt").write_text("earlier\n")
    with (tmp_path / "out.txt").open("a") as out:
        run([sys.executable, "-m", "ntsg", "tag", model_file, tmp_path], stdout=out, check=True)
    assert len((tmp_path / "out.txt").read_text().splitlines()) == 2


@posix_only
@pytest.mark.parametrize(
    "command", ["export MODEL -o v.npy", "train CORPUS -o m --epochs 1 --dim 1024"]
)
def test_a_full_disk_is_one_line_with_a_cure(command, model_file, corpus_file, tmp_path):
    import resource

    size = 2000 if "export" in command else 400_000
    names = {"MODEL": model_file, "CORPUS": corpus_file}
    paths = [names.get(word, word) for word in command.split()]
    paths[3] = tmp_path / paths[3]
    done = run(
        [sys.executable, "-m", "ntsg", *paths],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].endswith("free some space, or use another disk")


@posix_only
def test_ctrl_c_at_start_up_is_quiet():
    code = (
        "import os, runpy, signal, sys;"
        "sys.addaudithook(lambda event, about: event == 'import' and about[0] == 'numpy'"
        " and os.kill(os.getpid(), signal.SIGINT));"
        "runpy.run_module('ntsg', run_name='__main__')"
    )
    done = run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")
