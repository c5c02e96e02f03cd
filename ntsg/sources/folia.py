"""FoLiA, which may give the same text for a paragraph, its sentences and their words."""

from collections.abc import Iterator

from ntsg.sources.records import Document, document_of
from ntsg.sources.running_text import RunningText
from ntsg.sources.streams import Stream
from ntsg.sources.xml_elements import Element, Text, read_elements

ROOTS = ("FoLiA",)
# Annotations that have a text of their own, and readings that are not the current one.
_LEFT_OUT = {
    *("metadata", "foreign-data", "desc", "comment", "note", "gap", "str", "hiddenw"),
    *("morphology", "phonology", "original", "suggestion", "alt", "altlayers"),
}


def read_folia(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    def take(element: Element) -> list[Document] | None:
        if element.parent:
            return None
        _add_structure(element, running := RunningText())
        fields = {"id": element.get("xml:id")}
        for metadata in element.elements("metadata"):
            fields |= {meta.get("id"): meta.text().strip() for meta in metadata.elements("meta")}
        return [document_of(str(running), fields, running.first_line or element.line, True)]

    return read_elements(stream, encoding, take, ROOTS)


def _add_structure(element: Element, running: RunningText) -> bool:
    """Add the text of the highest level that has the current one. Returns whether there was any."""
    layers = [layer for layer in element.elements("t") if layer.children]
    current = [layer for layer in layers if layer.get("class") in ("", "current")]
    parts = [] if current else [part for part in element.elements() if part.name not in _LEFT_OUT]
    parts_with_text = sum(_add_structure(part, running) for part in parts)
    if layers and not parts_with_text:
        running.separate()
        _add_text((current or layers)[0], running)
    if element.get("space") == "no":
        running.join()
    return bool(layers or parts_with_text)


def _add_text(element: Element, running: RunningText) -> None:
    for child in element.children:
        if isinstance(child, Text):
            running.add(child)
        elif child.name == "t-hbr":
            running.continue_word()
        elif child.name in ("br", "t-hspace", "t-whitespace"):
            running.break_line()
        elif child.name not in _LEFT_OUT:
            _add_text(child, running)
