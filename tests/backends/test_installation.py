"""Installs that have aged, been locked or been damaged, and the build for another compiler."""

import os
import runpy
import shutil
import subprocess
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import pytest
import setuptools

import ntsg

needs_numba = pytest.mark.skipif(not find_spec("numba"), reason="needs Numba")

SCAN = """
import numpy as np
from ntsg.backends import get_backend
from ntsg.backends.numba_kernels import scan

print(get_backend().scan(np.ones((1, 16), "i1"), np.array([[0, 1]]), np.ones((1, 16), "f4"))[0])
print("cached" if scan.scan.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    """A copy of the package, without the C and without caches."""
    unwanted = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
    return shutil.copytree(Path(ntsg.__file__).parent, tmp_path / "ntsg", ignore=unwanted)


def run(package, script, **variables):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    # An editable install's finder would supply the C that the copy lacks.
    prelude = "import sys; sys.meta_path = [f for f in sys.meta_path if 'editable' not in str(f)]\n"
    command = [sys.executable, "-B", "-c", prelude + script]
    done = subprocess.run(
        command, cwd=package.parent, env=environment | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_numba
def test_numba_notices_a_change_in_a_file_that_a_kernel_imports(package):
    assert run(package, SCAN).split() == ["16.0", "compiled"]
    assert run(package, SCAN).split() == ["16.0", "cached"]
    rows = package / "backends" / "numba_kernels" / "rows.py"
    rows.write_text(rows.read_text().replace("total = ZERO", "total = ONE"))
    assert run(package, SCAN).split() == ["17.0", "compiled"]


@needs_numba
@pytest.mark.skipif(sys.platform == "win32", reason="its cache folder ignores the environment")
def test_numba_runs_with_nowhere_to_write(package):
    # A file in a folder's place stops even root.
    blocked = package / "backends" / "numba_kernels" / "__pycache__"
    blocked.touch()
    output = run(package, SCAN, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))
    assert output.split() == ["16.0", "compiled"]


@needs_numba
def test_numba_stands_in_for_c_that_cannot_load(package):
    for name in ("_kernels", "_interner", "_mapping", "_objects"):
        (package / "backends" / f"{name}{EXTENSION_SUFFIXES[-1]}").write_text("not a library")
    script = """
import ntsg.backends.interner, ntsg.backends.mapping
try:
    get_backend("c")
except ValueError as error:
    print(error)
"""
    total, _, message = run(package, SCAN + script).split("\n", 2)
    assert total == "16.0" and "the C kernels cannot load" in message


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("win-amd64", {"isa_avx2": "/arch:AVX2", "isa_avx512": "/arch:AVX512"}), ("win-arm64", {})],
)
def test_msvc_gets_an_instruction_set_for_the_vector_files_alone(monkeypatch, platform, expected):
    monkeypatch.setenv("NTSG_NO_EXTENSION", "1")
    monkeypatch.setattr(setuptools, "setup", Mock())
    script = runpy.run_path(str(Path(__file__).parents[2] / "setup.py"))
    sources = [f"csrc/{name}" for name in script["SOURCES"]["_kernels"]]
    extension = setuptools.Extension("kernels", sources)
    build = script["BuildKernels"](setuptools.Distribution({"ext_modules": [extension]}))
    build.ensure_finalized()
    build.build_extensions = Mock()
    build.run()  # which only sets up the compiler
    build.plat_name, build.force, build.compiler.compiler_type = platform, True, "msvc"
    build.compiler.compile = Mock(side_effect=lambda files, **_: [f"{file}.obj" for file in files])
    build.compiler.link_shared_object = Mock()
    build.build_extension(extension)

    flags = {
        Path(file).stem: flag
        for call in build.compiler.compile.call_args_list
        for file in call.args[0]
        for flag in call.kwargs["extra_postargs"]
        if flag.startswith("/arch")
    }
    assert flags == expected
    linked = build.compiler.link_shared_object.call_args.args[0]
    assert sorted(linked) == sorted(f"{file}.obj" for file in sources)
