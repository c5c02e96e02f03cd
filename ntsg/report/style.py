"""What the pictures, the page and the tables share: colours, and how text and shares are shown."""

import re

# Each is dark enough to be read as text on white, and to carry white text.
PALETTE = (
    "#1f62b5",
    "#c4500a",
    "#147d52",
    "#a3349b",
    "#8a6d00",
    "#0a7c91",
    "#c22749",
    "#5b47c2",
    "#5a7516",
    "#5d6672",
)

# Controls, overrides of the writing direction, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def color(number: int) -> str:
    return PALETTE[number % len(PALETTE)]


def printable(text: str) -> str:
    """One line, with a mark for each character that would act instead of showing."""
    return _UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else "\ufffd", text)


def shortened(text: str, most: int) -> str:
    return printable(text if len(text) <= most else text[: most - 1] + "…")


def percent(share: float) -> str:
    """A share that never rounds to none or to all."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
