"""A file is cut short under its map. Each case has a process of its own, since it might die."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from ntsg.backends import mapping

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows forbids the truncation")
needs_c = pytest.mark.skipif(mapping.Guard is None, reason="needs the C extension")

PRELUDE = """
import faulthandler, mmap, os, resource, signal, sys, tempfile
import numpy as np
from ntsg.backends import mapping

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
signal.signal(signal.SIGBUS, signal.SIG_DFL)  # a sanitizer has a handler of its own
PAGE = mmap.PAGESIZE

def plain_map(descriptor):
    return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)

def ones(pages=4, keep=None, map_file=mapping.map_file):
    with tempfile.TemporaryFile(buffering=0) as file:
        file.write(b"\\1" * PAGE * pages)
        mapped = map_file(file.fileno())
        if keep is not None:
            file.truncate(keep * PAGE)
    return mapped

def view(mapped):
    return np.frombuffer(mapped, np.uint8)
"""


def run(script, status=0):
    command = [sys.executable, "-c", PRELUDE + dedent(script)]
    root = Path(mapping.__file__).parents[2]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=root)
    assert done.returncode == status, done.stderr
    return done


@needs_c
def test_lost_pages_read_as_zeros():
    run("""
        whole, cut = ones(), ones(keep=1)
        assert not cut.damaged and not view(cut).flags.writeable
        assert cut[-1] == 0 and view(cut).sum() == PAGE and cut.damaged
        assert view(whole).all() and not whole.damaged
    """)


@needs_c
def test_a_view_keeps_the_guard():
    run("""
        mapped = ones(keep=0)
        array = view(mapped)
        try:
            mapped.close()
        except BufferError:
            del mapped
        assert not array.any()
    """)


@needs_c
def test_many_maps_in_threads_and_after_a_fork():
    run("""
        from concurrent.futures import ThreadPoolExecutor

        def total(_):
            array = view(ones(keep=1))
            return list(pool_of_readers.map(np.sum, [array] * 3))

        held = [ones(keep=2) for _ in range(200)]
        with ThreadPoolExecutor(4) as pool_of_readers, ThreadPoolExecutor(4) as pool:
            assert list(pool.map(total, range(300))) == [[PAGE] * 3] * 300
        child = os.fork()
        assert all(view(mapped).sum() == 2 * PAGE for mapped in [*held, ones(keep=2)])
        assert not child or os.wait() == (child, 0)
    """)


@needs_c
@pytest.mark.parametrize(
    "fault", ["ones(keep=0, map_file=plain_map)[0]", "os.kill(os.getpid(), signal.SIGBUS)"]
)
def test_other_faults_still_kill(fault):
    run(f"ours = ones(); {fault}", -signal.SIGBUS)


@needs_c
@pytest.mark.skipif(sys.platform != "linux", reason="counts on getting the address it asks for")
@pytest.mark.parametrize("release", ["del ours", "ours.close()", "with ours: pass"])
def test_a_released_range_is_forgotten(release):
    script = f"""
        from ctypes import CDLL, c_int, c_size_t, c_void_p, string_at

        map_at = CDLL(None).mmap
        map_at.restype, map_at.argtypes = c_void_p, [c_void_p, c_size_t, *[c_int] * 3, c_size_t]
        empty, ours = tempfile.TemporaryFile(), ones()
        address = view(ours).ctypes.data
        {release}
        assert map_at(address, PAGE, mmap.PROT_READ, mmap.MAP_SHARED, empty.fileno(), 0) == address
        string_at(address, 1)
    """
    run(script, -signal.SIGBUS)


@needs_c
def test_the_previous_handler_gets_other_faults():
    script = """
        faulthandler.enable()
        ours = ones(keep=0)
        print(ours[0], flush=True)
        ones(keep=0, map_file=plain_map)[0]
    """
    done = run(script, -signal.SIGBUS)
    assert done.stdout == "0\n" and done.stderr.count("Bus error") == 1


@needs_c
def test_the_guard_outlasts_a_signal_that_was_handled():
    run("""
        caught = []
        signal.signal(signal.SIGBUS, lambda *_: caught.append(1))
        ours = ones(keep=0)
        signal.raise_signal(signal.SIGBUS)
        assert caught and ours[0] == 0
    """)


@needs_c
def test_a_removed_handler_is_put_back():
    run("faulthandler.enable(); ones(); faulthandler.disable(); assert ones(keep=0)[0] == 0")


@needs_c
def test_a_renewed_guard_goes_before_a_later_handler():
    done = run("ours = ones(keep=0); faulthandler.enable(); ours.renew_guard(); print(ours[0])")
    assert (done.stdout, done.stderr) == ("0\n", "")


@needs_c
@pytest.mark.parametrize(("then", "reports"), [("pass", 1), ("faulthandler.disable()", 0)])
def test_a_later_handler_gets_other_faults_once(then, reports):
    script = f"""
        ours = ones()
        faulthandler.enable()
        ours.renew_guard()
        {then}
        ones(keep=0, map_file=plain_map)[0]
    """
    assert run(script, -signal.SIGBUS).stderr.count("Bus error") == reports


@needs_c
def test_a_model_cut_short_during_a_query_raises_despite_faulthandler(model_file, tmp_path):
    path = shutil.copy(model_file, tmp_path)
    done = run(f"""
        import ntsg

        model = ntsg.load({path!r})
        model.most_similar("bank")
        faulthandler.enable()

        def words():
            os.truncate({path!r}, 0)
            yield "bank"

        try:
            model.most_similar_batch(words())
        except OSError as error:
            print(error)
    """)
    assert "overwritten" in done.stdout and not done.stderr


def test_without_the_c_the_old_bytes_stay():
    run("""
        mapping.Guard = None
        mapped = ones(300, keep=0)
        assert view(mapped).sum() == 300 * PAGE
        assert not view(mapped).flags.writeable and not mapped.damaged
    """)
