"""How this package's functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from ntsg import arrays
from ntsg.backends import calls, jobs

Function = Callable[..., Any]

# Sums may be reordered and fused, so that plain loops become vector code. NaN stays NaN, so that
# divergence shows.
_OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_SOURCES = [
    *sorted(Path(__file__).parent.glob("*.py")),
    Path(arrays.__file__),
    Path(calls.__file__),
    Path(jobs.__file__),
]
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]


def inline(function: Function) -> Function:
    """A function that only compiled code calls."""
    # Wrappers would only add to the time that compiling takes.
    unwrapped: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return numba.njit(function, forceinline=True, **unwrapped, **_OPTIONS)


def kernel(function: Function) -> Function:
    """A function that Python calls. It runs without the GIL, and is cached on disk."""
    # Numba's cache notices a change in the function's own file, but not in the files that it
    # imports. The cache is keyed by name, so a digest of all the sources is added to the name.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return numba.njit(function, nogil=True, cache=True, **_OPTIONS)
    except RuntimeError:  # no folder can be written, so each process compiles
        return numba.njit(function, nogil=True, **_OPTIONS)
