"""The vertical files of the Corpus Workbench and Sketch Engine: a token or a tag on each line."""

import re
from collections.abc import Iterable, Iterator
from html import unescape
from itertools import chain, islice
from typing import NamedTuple

from ntsg.sources.annotated import AnnotatedTokens
from ntsg.sources.decoding import read_lines
from ntsg.sources.records import Document
from ntsg.sources.streams import Stream
from ntsg.sources.xml_elements import read_declared_utf8

_TAG = re.compile(r"\s*<(?:(/?)([^\W\d][\w:.-]*+)(?:\s[^\n]*?)??(/?)|[!?].*)>\s*")
# A value ends only at a quote that the next attribute or the tag's end follows.
_ATTRIBUTE = re.compile(
    r"""(?<!\S)([\w:.-]++)=(?:"(.*?)(?:"(?=\s++[\w:.-]++=|\s*+/?>)|\Z)|'([^']*+)')"""
)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);")
_NAMED_COLUMNS = re.compile(r"<!-- *#vrt positional-attributes: *(.*?)-->")
_PART_OF_SPEECH = re.compile(r"-[a-z]$")
_DOCUMENT_TAGS = {"doc", "document", "text", "article", "story", "speech", "post", "file"}
_SENTENCE_TAGS = {"s", "sentence", "p", "paragraph"}
_SAMPLED_LINES = 2000  # in which to look for the column of lemmas


class _Columns(NamedTuple):
    form: int
    lemma: int | None
    lemma_has_suffix: bool = False  # Sketch Engine may add the part of speech, as in "river-n"

    def form_and_lemma(self, cells: list[str]) -> tuple[str, str]:
        lemma = cells[self.lemma] if self.lemma is not None and self.lemma < len(cells) else ""
        if self.lemma_has_suffix:
            lemma = _PART_OF_SPEECH.sub("", lemma)
        # Where a tagger gives several lemmas, as in "|lie|lay|", the first is taken.
        return cells[min(self.form, len(cells) - 1)].strip(), lemma.strip("| ").partition("|")[0]


def tag_attributes(tag: str) -> dict[str, str]:
    """The attributes of a tag in a file that is not quite XML, and may leave quotes unescaped."""
    found = _ATTRIBUTE.findall(tag)
    return {name: _unescaped(double or single) for name, double, single in found}


def read_vertical(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """A document is an element such as <doc> or <text>. Outside those, each sentence is one.

    Its fields are the attributes of the elements that are open around the whole of it.
    """
    lines = read_lines(read_declared_utf8(stream, encoding), stream.label)
    head = list(islice(lines, _SAMPLED_LINES))
    columns, tokens = _find_columns(head), AnnotatedTokens(stream.label)
    open_tags: dict[str, dict[str, str]] = {}  # each one's attributes, from the outermost
    around: dict[str, dict[str, str]] = {}  # those that have been open for all the tokens so far
    has_closed: set[str] = set()  # those of them that have closed since the last token
    for number, line in enumerate(chain(head, lines, ["</doc>"]), 1):
        tag = _TAG.fullmatch(line) if "<" in line else None
        if not tag and line.strip():
            if not tokens:
                around = dict(open_tags)
            elif has_closed:
                around = {name: around[name] for name in around if name not in has_closed}
            has_closed.clear()
            tokens.add(*columns.form_and_lemma(_unescaped(line).split("\t")), number)
            continue
        is_end, name, is_empty = tag.groups() if tag else ("/", "s", "")  # a blank line
        if is_empty or not name:
            continue
        ends_sentence = name in _SENTENCE_TAGS and not _DOCUMENT_TAGS & open_tags.keys()
        if tokens and (name in _DOCUMENT_TAGS or ends_sentence):
            yield tokens.finish(_fields(around))
        open_tags.pop(name, None)
        has_closed.add(name)
        if not is_end:
            open_tags[name] = tag_attributes(line)


def _fields(tags: dict[str, dict[str, str]]) -> dict[str, str]:
    """An inner element's attribute overrules an outer one's, but a sentence's overrules none."""
    names = [name for name in tags if name not in _SENTENCE_TAGS]
    if _DOCUMENT_TAGS & tags.keys():
        names.sort(key=_DOCUMENT_TAGS.__contains__)
    else:
        names = [*(name for name in tags if name in _SENTENCE_TAGS), *names]
    return {field: value for name in names for field, value in tags[name].items()}


def _find_columns(lines: Iterable[str]) -> _Columns:
    """The columns that the file names. Otherwise the word is first, and the lemma is in the column
    that most often begins like the word, since corpora differ in whether it precedes the tag."""
    rows = []
    for line in lines:
        if declared := _NAMED_COLUMNS.search(line):
            place_of = {name: place for place, name in enumerate(declared[1].split())}
            return _Columns(place_of.get("word", 0), place_of.get("lemma"))
        if "\t" in line and not _TAG.fullmatch(line) and line[0].isalpha():
            rows.append(line.split("\t"))

    def likeness(column: int) -> tuple[bool, bool, int]:
        pairs = [(row[0].lower(), row[column]) for row in rows if column < len(row)]
        alike = sum(word[:2] == cell.lstrip("|")[:2].lower() for word, cell in pairs)
        # A column with the word in lower case is no column of lemmas.
        is_copy = all(word == cell.lower() for word, cell in pairs)
        return 2 * alike >= len(rows), not is_copy, alike

    best = max(range(1, max(map(len, rows), default=0)), key=likeness, default=None)
    if best is None or not likeness(best)[0]:
        return _Columns(0, None)
    lemmas = [row[best] for row in rows if best < len(row)]
    return _Columns(0, best, 2 * sum(map(bool, map(_PART_OF_SPEECH.search, lemmas))) > len(lemmas))


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
