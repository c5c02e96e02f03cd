"""The inner loops, in C or in Numba, behind one checked interface."""

from functools import cache
from importlib.util import find_spec

from ntsg.backends.checked import Backend, consecutive_bags
from ntsg.errors import InputError

__all__ = ["Backend", "available_backends", "consecutive_bags", "get_backend"]


def available_backends() -> list[str]:
    """The names that `get_backend` takes on this machine, fastest first."""
    return _c_builds()[0] + (["numba"] if find_spec("numba") else [])


def _c_builds() -> tuple[list[str], str]:
    """The builds of the C that run here, and a note on the cause if they fail to load."""
    try:
        from ntsg.backends._kernels import builds
    except ModuleNotFoundError:
        return [], ""
    except ImportError as error:  # such as a copy that was built for another system
        return [], f" (the C kernels cannot load: {error})"
    return builds(), ""


@cache
def get_backend(name: str = "auto") -> Backend:
    """A back end by name: "auto", "c", "numba", or one build of the C, such as "c-avx2"."""
    names = available_backends()
    matches = [full for full in names if name in ("auto", full, full.partition("-")[0])]
    if not matches:
        remedy = "install ntsg with a C compiler, or with its `numba` extra"
        raise InputError(
            f"the back end {name!r} is not available here{_c_builds()[1]}: "
            + (f"choose from {', '.join(names)}, or {remedy}" if names else remedy)
        )
    if matches[0] == "numba":
        from ntsg.backends.numba_kernels import run

        return Backend("numba", run)
    from ntsg.backends._kernels import CKernels

    return Backend(matches[0], CKernels(matches[0]).run)
