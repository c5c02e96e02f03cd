"""The commands that compare words."""

from pathlib import Path
from tokenize import TokenError
from typing import Annotated

import numpy as np
from typer import Argument, Option

import ntsg
from ntsg.cli.flags import VectorsEncoding, VectorsPath, listed_words
from ntsg.cli.options import Json, Topn
from ntsg.cli.output import print_json, print_line, print_table
from ntsg.errors import InputError


def similar(
    path: VectorsPath,
    word: Annotated[str | None, Argument(metavar="WORD", help="The word to start from.")] = None,
    context: Annotated[
        str | None, Option("--context", "-c", metavar="TEXT", help="The text around the word.")
    ] = None,
    topic: Annotated[
        int | None, Option(metavar="N", help="Take the word under one of `ntsg topics`.")
    ] = None,
    positive: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word to add; repeat it for more.")
    ] = None,
    negative: Annotated[
        list[str] | None, Option(metavar="WORD", help="A word to subtract; repeat it for more.")
    ] = None,
    vector: Annotated[
        Path | None, Option(metavar="FILE.npy", help="A vector to start from, or to add.")
    ] = None,
    among: Annotated[
        Path | None,
        Option(metavar="FILE", help="The only words to search, one a line; - is standard input."),
    ] = None,
    topn: Topn = 10,
    encoding: VectorsEncoding = "utf-8",
    json: Json = False,
) -> None:
    """List a word's nearest words: alone, in a context, under a topic or in an analogy."""
    added: list[str | np.ndarray] = list(positive or ())
    if vector:
        added.append(_read_vector(vector))
    neighbors = ntsg.load(path, encoding=encoding).most_similar(
        word,
        context,
        topn,
        topic=topic,
        positive=added,
        negative=negative or (),
        among=listed_words(among, encoding) if among else None,
    )
    if json:
        return print_json([{"word": str(near), "cosine": cosine} for near, cosine in neighbors])
    print_table(("word", "cosine"), [(near, f"{cosine:.3f}") for near, cosine in neighbors], "<>")


def similarity(
    path: VectorsPath,
    first: Annotated[str, Argument(metavar="A", help="A word.")],
    second: Annotated[str, Argument(metavar="B", help="Another word.")],
    encoding: VectorsEncoding = "utf-8",
    json: Json = False,
) -> None:
    """Print the cosine of two words' static vectors."""
    cosine = ntsg.load(path, encoding=encoding).similarity(first, second)
    if json:
        return print_json({"words": [first, second], "cosine": cosine})
    print_line(f"{cosine:.3f}")


def _read_vector(path: Path) -> np.ndarray:
    """A matrix of one row counts, since that is what `ntsg embed` writes for one text."""
    try:
        with path.open("rb") as file:
            array = np.lib.format.read_array(file)
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        # NumPy reads the header as a Python literal, and lets some of the parser's errors through.
        raise InputError(f"{path} is not a .npy file of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{path} is not a .npy file of numbers: its type is {array.dtype}")
    return array.astype(np.float64).squeeze()
