"""How this package's functions are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Nothing here allocates, so reference counting (_nrt) is off. It would cost atomic operations for
# every array that is passed to a function.
_SHARED = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

entry: Decorator = njit(**_SHARED, nogil=True, cache=True)  # called from Python
inner: Decorator = njit(**_SHARED, no_cpython_wrapper=True, forceinline=True)
