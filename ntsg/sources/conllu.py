"""CoNLL-U, the format of Universal Dependencies, with CoNLL-U Plus and its ancestor CoNLL-X."""

import re
from collections.abc import Iterator

from ntsg.errors import InputError
from ntsg.sources.annotated import AnnotatedTokens
from ntsg.sources.decoding import read_lines, read_utf8
from ntsg.sources.records import Document
from ntsg.sources.streams import Stream

_COLUMNS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_SENTENCE_COMMENTS = ("text", "translit", "newpar", "global.")  # how their names begin
# An empty node, which stands for an omitted word, has a number such as 5.1. A multiword token, such
# as the Spanish "del", has a range such as 5-6, and the words that it stands for follow it.
_TOKEN_ID = re.compile(r"(?P<first>\d{1,18})(?:\.\d*)*(?:-(?P<last>\d{,18})(?:\.\d*)*)?")


def read_conllu(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """A document runs from one `# newdoc` to the next. Before the first, each sentence is one.

    Its fields are the comments before its first token, such as `# genre = news`.
    """
    columns: list[str] = list(_COLUMNS)
    tokens = AnnotatedTokens(stream.label)
    fields: dict[str, str] = {}
    has_documents = False
    covered_until = 0  # the number of the last word that a multiword token stands for
    for number, line in enumerate(read_lines(read_utf8(stream, encoding), stream.label), 1):
        if not line.strip():
            covered_until = 0
            if tokens and not has_documents:
                yield tokens.finish(fields)
                fields = {}
        elif line.lstrip("\ufeff").startswith("#"):
            name, _, value = (part.strip() for part in line.lstrip("\ufeff#").partition("="))
            if name == "global.columns":
                columns = value.split()
            elif name in ("newdoc", "newdoc id", "newdoc_id"):
                if tokens:
                    yield tokens.finish(fields)
                    fields = {}
                fields["id"], has_documents = value, True
            elif has_documents and name == "sent_id":
                continue
            elif not tokens and not name.startswith(_SENTENCE_COMMENTS):
                fields[name.removeprefix("meta::").removeprefix("newdoc ")] = value
        else:
            cells = dict(zip(columns, line.split("\t"), strict=False))
            token_id = _TOKEN_ID.fullmatch(cells.get("ID", "1"))
            if "FORM" not in cells or not token_id:
                raise InputError(
                    f"{stream.label}:{number}: not a line of CoNLL-U, which has a number, a tab "
                    "and a word; if the word comes first, read the file with --format vertical"
                )
            if "." in token_id[0] or int(token_id["first"]) <= covered_until:
                continue
            covered_until = int(token_id["last"] or 0)
            tokens.add(cells["FORM"], cells.get("LEMMA", ""), number)
    if tokens:
        yield tokens.finish(fields)
