"""Checking the counts that the analyses take as arguments."""

from numbers import Integral
from typing import Any

from ntsg.errors import InputError


def whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise InputError(f"{name} must be a whole number of at least 0, not {value!r:.60}")
    return int(value)
