"""The expansion of `*` and `?`, which Windows' shells leave to each program."""

import glob
from collections.abc import Sequence
from itertools import pairwise

# A program cannot tell on Windows whether an argument was quoted, so these are known by name.
_OPTIONS_THAT_TAKE_PATTERNS = ("--include", "--exclude")


def expand_wildcards(arguments: Sequence[str]) -> list[str]:
    """Put the sorted paths that match a pattern in its place. Without a match it stays as it is."""
    expanded = []
    for previous, argument in pairwise(["", *arguments]):
        matches = []
        if {"*", "?"} & set(argument) and previous not in _OPTIONS_THAT_TAKE_PATTERNS:
            matches = glob.glob(argument.replace("[", "[[]"))  # noqa: PTH207 - it may be absolute
        expanded += sorted(matches) or [argument]
    return expanded
