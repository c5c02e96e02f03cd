"""Word's .docx: the paragraphs and tables of the body, with tracked changes accepted."""

from collections.abc import Iterator

from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream, naming_errors
from ntsg.sources.xml_elements import Element, read_elements

# Deleted or moved text, a paragraph's format, a gloss over a word, and the copy of a text box
# that Word keeps for its older versions.
_LEFT_OUT = ("del", "moveFrom", "pPr", "rt", "Fallback")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_PROPERTIES = {"title": "title", "creator": "author"}


def read_docx(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    from zipfile import ZipFile

    with stream.seekable_file() as file, naming_errors(stream.label), ZipFile(file) as package:

        def root_of(part: str) -> Element:
            with package.open(part) as content:
                xml = Stream(content, stream.label)
                (root,) = read_elements(xml, "utf-8", lambda e: None if e.parent else [e])
            return root

        parts = {
            relationship.get("Type").rpartition("/")[2]: relationship.get("Target").lstrip("/")
            for relationship in root_of("_rels/.rels").elements()
        }
        (body,) = root_of(parts["officeDocument"]).elements("body")
        properties = root_of(parts["core-properties"]) if "core-properties" in parts else body
    fields = {field: properties.text_of(name) for name, field in _PROPERTIES.items()}
    yield document_of("".join(_pieces(body)).strip(), fields)


def _pieces(element: Element) -> Iterator[str]:
    for child in element.elements():
        if child.name == "t":
            yield child.text()
        elif child.name in _CHARACTERS:
            yield _CHARACTERS[child.name]
        elif child.name not in _LEFT_OUT:
            if child.name == "txbxContent":  # a text box, which begins within a paragraph
                yield "\n"
            yield from _pieces(child)
            if child.name == "p":
                yield "\n"
