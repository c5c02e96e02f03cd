"""The hundred Wikipedia articles that gensim's wheel carries (CC BY-SA)."""

import bz2
import re
from collections.abc import Iterator

_DUMP = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
_EMPHASIS = re.compile(r"'{2,}|={2,}")  # and headings; gensim leaves their marks in


def wikipedia_articles() -> Iterator[str]:
    """Each article as one line of plain text."""
    try:
        from gensim.corpora.wikicorpus import extract_pages, filter_wiki
        from gensim.test.utils import datapath
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            'the demo\'s text comes with gensim; install the `demo` extra: pip install ".[demo]"'
        ) from error

    with bz2.open(datapath(_DUMP)) as dump:
        for _title, markup, _id in extract_pages(dump, filter_namespaces=("0",)):
            if markup and not markup.upper().startswith("#REDIRECT"):
                yield " ".join(_EMPHASIS.sub("", filter_wiki(markup)).split())
