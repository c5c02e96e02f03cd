"""A hundred Wikipedia articles, for the demo and the manual. wikipedia.NOTICE has their terms."""

import bz2
from collections.abc import Iterator
from importlib.resources import files


def wikipedia_articles() -> Iterator[str]:
    """Each article as one line of plain text."""
    packed = files("ntsg.cli").joinpath("wikipedia.tsv.bz2").read_bytes()
    for line in bz2.decompress(packed).decode("utf-8").splitlines():
        _title, _, text = line.partition("\t")
        yield text
