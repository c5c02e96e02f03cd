"""XML as a stream of elements, for the readers of all the formats that are written in it.

The parser is expat, which opens no file and no address, and stops a file whose entities multiply
its size. Unlike libxml2, it lets us supply the entities of a DTD that is not read, such as
`&eacute;`, and it tells the line of every stretch of text.
"""

import logging
import re
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TypeVar
from xml.parsers import expat

from ntsg.errors import InputError
from ntsg.sources.decoding import named_codec, read_utf8
from ntsg.sources.limits import MAX_XML_DEPTH, check_record_size
from ntsg.sources.streams import Stream

Item = TypeVar("Item")

_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")


class Text(NamedTuple):
    """A stretch of text between two tags."""

    content: str
    line: int  # on which it begins


class Element:
    """An element of XML. Its name has no namespace prefix, since real files often omit those."""

    __slots__ = ("attributes", "children", "line", "name", "offset", "parent")

    def __init__(
        self,
        name: str,
        attributes: dict[str, str],
        parent: "Element | None",
        line: int,
        offset: int,
    ) -> None:
        self.name, self.attributes, self.parent = name, attributes, parent
        self.line, self.offset = line, offset  # of its start tag; the offset counts bytes
        self.children: list[Element | Text] = []

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def elements(self, *names: str) -> list["Element"]:
        """The children that have one of these names, or all the children that are elements."""
        found = (child for child in self.children if isinstance(child, Element))
        return [child for child in found if not names or child.name in names]

    def descendants(self, *names: str) -> Iterator["Element"]:
        """The elements within this one that have one of these names, in the file's order."""
        for child in self.elements():
            if child.name in names:
                yield child
            yield from child.descendants(*names)

    def ancestors(self) -> Iterator["Element"]:
        """From the parent up to the root."""
        element = self
        while element.parent:
            yield (element := element.parent)

    def text(self) -> str:
        """All the text within this element, exactly as it stands."""
        return "".join(c.content if isinstance(c, Text) else c.text() for c in self.children)

    def text_of(self, name: str) -> str:
        """The text of the first child with this name; empty if there is none."""
        return next((child.text() for child in self.elements(name)), "")

    def has_own_text(self) -> bool:
        """Whether any text stands directly in this element, and not in one of its children."""
        return any(isinstance(c, Text) and not c.content.isspace() for c in self.children)


def _is_space(child: Element | Text) -> bool:
    return isinstance(child, Text) and child.content.isspace()


def local_name(name: str) -> str:
    return name.rpartition(":")[2]


def root_name(beginning: str) -> str | None:
    """The name of the root element, if a text begins as XML does."""
    names: list[str] = []
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD()

    def stop_at_root(name: str, attributes: object) -> None:
        names.append(local_name(name))
        raise StopIteration

    parser.StartElementHandler = stop_at_root
    with suppress(StopIteration, expat.ExpatError):
        parser.Parse(beginning.lstrip().encode(errors="replace"), False)
    return names[0] if names else None


def read_declared_utf8(stream: Stream, encoding: str) -> Iterator[bytes]:
    """As `read_utf8`, but an encoding that the file declares counts before the user's."""
    if declared := _DECLARED_ENCODING.match(stream.head):
        codec = named_codec(declared[1].decode())
        encoding = codec if codec and not codec.startswith("utf") else encoding
    return read_utf8(stream, encoding)


def read_elements(
    stream: Stream,
    encoding: str,
    take: Callable[[Element], Iterable[Item] | None],
    roots: Container[str] | None = None,
) -> Iterator[Item]:
    """Call `take` with each element as it ends, and yield the items that it returns.

    The element is then forgotten, which keeps memory small. If `take` returns None, the element
    stays among its parent's children. A root element that is not among `roots` is an error.
    """
    builder = _TreeBuilder(stream.label, take, roots)
    for part in chain(read_declared_utf8(stream, encoding), [None]):
        yield from builder.feed(part)
    if builder.unknown_entities:
        logging.getLogger("ntsg").warning(
            "%s uses entities that it does not define, such as &%s;, which are left out",
            *(stream.label, min(builder.unknown_entities)),
        )


class _TreeBuilder:
    def __init__(
        self, label: str, take: Callable[[Element], Iterable | None], roots: Container[str] | None
    ) -> None:
        self._label, self._take, self._roots = label, take, roots
        self._open: list[Element] = []
        self._items: list = []
        self._bytes_fed = self._last_taken_at = 0
        self._blank_lines = 0  # before the first tag, where XML allows none but scripts write them
        self.unknown_entities: set[str] = set()
        self._parser = parser = expat.ParserCreate("utf-8")
        parser.buffer_text, parser.buffer_size = True, 1 << 16
        parser.UseForeignDTD()  # so that an entity that the file does not define is no error
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._add_text
        parser.SkippedEntityHandler = self._add_entity
        parser.ExternalEntityRefHandler = self._refuse_external_entity
        parser.CommentHandler = lambda comment: None  # ends a stretch of text, so its line is right

    def feed(self, part: bytes | None) -> list:
        """Parse the next part of the file, or None at its end. Returns the new items."""
        if part and not self._bytes_fed:
            self._blank_lines += part.count(b"\n") - (part := part.lstrip()).count(b"\n")
        self._bytes_fed += len(part or b"")
        if not self._bytes_fed:
            return []
        try:
            self._parser.Parse(part or b"", part is None)
        except expat.ExpatError as error:
            raise InputError(
                f"{self._place()}: not valid XML ({expat.ErrorString(error.code)}); "
                "mend it, or read it leniently with format='html' (--format html)"
            ) from None
        check_record_size(self._bytes_fed - self._last_taken_at, self._label)
        items, self._items = self._items, []
        return items

    def _place(self) -> str:
        return f"{self._label}:{self._parser.CurrentLineNumber + self._blank_lines}"

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        name, parser = local_name(name), self._parser
        parent = self._open[-1] if self._open else None
        if parent is None and self._roots is not None and name not in self._roots:
            raise InputError(
                f"{self._place()}: the root element <{name}> is not that of the format; "
                "name another with format= (--format)"
            )
        if len(self._open) == MAX_XML_DEPTH:
            raise InputError(
                f"{self._place()}: elements are nested more than {MAX_XML_DEPTH} deep, the limit"
            )
        line = parser.CurrentLineNumber + self._blank_lines
        self._open.append(Element(name, attributes, parent, line, parser.CurrentByteIndex))

    def _end(self, name: str) -> None:
        element = self._open.pop()
        items = self._take(element)
        if items is not None:
            self._items += items
            self._last_taken_at = self._parser.CurrentByteIndex
        if parent := element.parent:
            if items is None:
                parent.children.append(element)
            elif parent.children and _is_space(parent.children[-1]):
                parent.children.pop()  # or the line breaks between records would pile up

    def _add_text(self, content: str) -> None:
        # The parser holds text back until what follows it, so its current line is the text's last.
        last_line = self._parser.CurrentLineNumber + self._blank_lines
        self._open[-1].children.append(Text(content, last_line - content.count("\n")))

    def _add_entity(self, name: str, is_parameter: bool) -> None:
        """HTML's entities are those of the ISO sets, which nearly every DTD takes over."""
        from html.entities import html5

        if characters := html5.get(f"{name};"):
            self._add_text(characters)
        elif not is_parameter:
            self.unknown_entities.add(name)

    def _refuse_external_entity(self, context: str, base: object, file: object, _: object) -> int:
        raise InputError(
            f"{self._place()}: an entity stands for the file {file!r}, and ntsg never opens a file "
            "that XML names; put its text in place of the entity"
        )
