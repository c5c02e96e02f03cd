"""How this package's functions are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Nothing here allocates, so reference counting (_nrt) is off. It would cost atomic operations for
# every array that is passed to a function.
_jit: Callable[..., Decorator] = partial(
    numba.njit, _nrt=False, error_model="numpy", no_cfunc_wrapper=True
)

entry = _jit(nogil=True, cache=True)  # called from Python
inner = _jit(no_cpython_wrapper=True, forceinline=True)
