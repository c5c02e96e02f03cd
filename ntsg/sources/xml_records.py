"""XML in a format that ntsg does not know: records with a named element, or else plain prose."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ntsg.errors import InputError
from ntsg.sources.html_pages import INLINE_TAGS, text_without_html
from ntsg.sources.records import TEXT_FIELD, Document, document_of, folded_name, match_name
from ntsg.sources.running_text import RunningText
from ntsg.sources.streams import Stream
from ntsg.sources.xml_elements import Element, Text, local_name, read_elements

_INLINE = {*INLINE_TAGS, "hi", "emph", "italic", "bold"} - {"s"}  # in XML, <s> is a sentence
_PARAGRAPHS = {"p", "para", "paragraph"}
# Elements whose names say that they hold prose, and no data about it.
_PROSE = {
    *_PARAGRAPHS,
    *("s", "sentence", "l", "line", "li", "body", "content", "title", "head", "heading"),
    *(f"h{level}" for level in range(1, 7)),
}
# A text waits for the fields that follow it, but only until about this many more texts have come.
_MAX_WAITING = 1000


class _Record(NamedTuple):
    document: Document  # as yet without its fields
    fields: dict[str, str]
    offset: int


def read_xml(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    return read_elements(stream, encoding, _RecordFinder(stream.label, text_field).take)


def read_xml_text(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """All the text, whatever its elements mean, as one document."""
    return read_elements(stream, encoding, lambda e: None if e.parent else [_as_document(e)])


class _RecordFinder:
    """Each element or attribute with the text field's name is a document.

    Its fields are the attributes and the other children of the elements around it. Where two have
    the same name, the nearer one counts.
    """

    def __init__(self, label: str, text_field: str | None) -> None:
        self._label, self._is_named = label, text_field is not None
        self._field = text_field or TEXT_FIELD
        self._name = folded_name(local_name(self._field))
        self._waiting: list[_Record] = []
        self._first_offsets: dict[Element, int] = {}  # of the first text in each open element
        self._record_names: set[str] = set()  # of the elements that have held texts

    def take(self, element: Element) -> list[Document] | None:
        if any(ancestor.name.casefold() == self._name for ancestor in element.ancestors()):
            return None
        if element.name.casefold() == self._name:
            self._wait(_as_document(element), element)
            element.children.clear()
        elif attribute := match_name(self._name, element.attributes):
            text = text_without_html(element.attributes.pop(attribute))
            self._wait(document_of(text, {}, element.line), element)
        if element not in self._first_offsets:
            return None if element.parent else [self._prose(element)]
        self._give_fields(element, self._waiting)
        first_offset = self._first_offsets.pop(element)
        self._record_names.add(element.name)
        ready_count = len(self._waiting)
        if element.parent:
            self._first_offsets.setdefault(element.parent, first_offset)
            if ready_count < 2 * _MAX_WAITING:
                return []
            ready_count -= _MAX_WAITING
        ready, self._waiting = self._waiting[:ready_count], self._waiting[ready_count:]
        for ancestor in element.ancestors():
            self._give_fields(ancestor, ready)
        return [document_of(d.text, fields, d.line, d.spans_lines) for d, fields, _ in ready]

    def _wait(self, document: Document, element: Element) -> None:
        self._waiting.append(_Record(document, {}, element.offset))
        self._first_offsets.setdefault(element, element.offset)

    def _give_fields(self, element: Element, waiting: list[_Record]) -> None:
        """Give an element's fields to the waiting texts that lie within it."""
        first = bisect(waiting, element.offset - 1, key=lambda record: record.offset)
        if not (records := waiting[first:]):
            return
        for name, occurrences in self._fields_in(element).items():
            offsets, values = zip(*occurrences, strict=True)
            first_text = self._first_offsets.get(element, offsets[0])
            # Fields and texts may alternate, as speakers and speeches do.
            alternates = len(values) > 1 and offsets[0] < records[-1].offset
            alternates = alternates and offsets[-1] > first_text
            joined = "" if alternates else "; ".join(values)
            for record in records:
                own = bisect(offsets, record.offset) - (offsets[0] < first_text)
                record.fields.setdefault(name, joined or values[min(own, len(values) - 1)])

    def _fields_in(self, element: Element) -> dict[str, list[tuple[int, str]]]:
        """For each field's name, the offset and the value of each of its occurrences."""
        fields = defaultdict(list)
        for name, value in _attributes(element):
            fields[name].append((element.offset, value))
        # A child that is named like a record is one that lacks its text.
        element.children = [c for c in element.elements() if c.name not in self._record_names]
        for child in element.elements():
            for name, value in self._leaves(child):
                fields[name].append((child.offset, value))
        return fields

    def _leaves(self, element: Element) -> Iterator[tuple[str, str]]:
        """The values in an element. Its attribute `when` is the field "date.when", for example."""
        if element.name.casefold() in _PARAGRAPHS and not self._is_named:
            raise self._unknown_format(element, f"has text both in <text> and in <{element.name}>")
        yield from ((f"{element.name}.{name}", value) for name, value in _attributes(element))
        if element.has_own_text():
            yield element.name, " ".join(element.text().split())
        else:
            for child in element.elements():
                yield from self._leaves(child)

    def _prose(self, root: Element) -> Document:
        """The text of a file without the text field, if nothing in it can be other than prose."""
        names = list(dict.fromkeys(_names_with_text(root, frozenset())))[:12]
        found = ", ".join(f"<{name}>" for name in names)
        if self._is_named:
            raise InputError(
                f"{self._label}: no element or attribute is named {self._field!r} (text is in: "
                f"{found or 'attributes'}); name the right one with text_field= (--text-field), "
                "or pass over the file with exclude= (--exclude)"
            )
        document = _as_document(root)
        if not document.text:
            raise self._unknown_format(root, "has no text outside its attributes")
        if set(_names_with_text(root, _PROSE)) - {root.name, *_INLINE}:
            raise self._unknown_format(root, f"has text in {found}")
        return document

    def _unknown_format(self, element: Element, problem: str) -> InputError:
        *_, root = element, *element.ancestors()
        return InputError(
            f"{self._label} is XML with the root <{root.name}>, which ntsg does not know, and "
            f"{problem}; name the element or attribute to read with text_field= (--text-field), "
            "take all its text with --format xml-text, or pass over it with --exclude"
        )


def _attributes(element: Element) -> Iterator[tuple[str, str]]:
    for name, value in element.attributes.items():
        if not name.startswith(("xmlns", "xsi:")):
            yield local_name(name), value


def _names_with_text(element: Element, skipped: set[str] | frozenset[str]) -> Iterator[str]:
    if element.name.casefold() not in skipped:
        if element.has_own_text():
            yield element.name
        for child in element.elements():
            yield from _names_with_text(child, skipped)


def _as_document(element: Element) -> Document:
    _add_content(element, running := RunningText())
    text = text_without_html(written := str(running))
    return document_of(text, {}, running.first_line or element.line, text == written)


def _add_content(element: Element, running: RunningText) -> None:
    for child in element.children:
        if isinstance(child, Text):
            running.add(child)
        elif child.name in _INLINE:
            _add_content(child, running)
        else:
            running.separate()
            _add_content(child, running)
            running.separate()
