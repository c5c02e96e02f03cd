"""ALTO and PAGE, the two formats in which OCR describes a scanned page. A file is one document."""

from collections.abc import Iterable, Iterator

from ntsg.sources.records import Document, document_of
from ntsg.sources.running_text import HYPHENS
from ntsg.sources.streams import Stream
from ntsg.sources.xml_elements import Element, read_elements

ALTO_ROOTS, PAGE_ROOTS = ("alto",), ("PcGts",)
_PRINTERS_MARKS = ("page-number", "catch-word", "signature-mark")  # PAGE's types of region


def read_alto(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    def take(element: Element) -> list[Document] | None:
        if element.name == "TextLine":
            element.attributes, element.children = {"CONTENT": _alto_line(element)}, []
        if element.parent:
            return None
        blocks = _in_reading_order(element, element.descendants("TextBlock"), "ID", "REF")
        lines = [line for block in blocks for line in block.elements("TextLine")]
        lines = lines or list(element.descendants("TextLine"))
        text = "\n".join(line.get("CONTENT") for line in lines) or _alto_line(element)
        image = next(element.descendants("fileName"), None)
        return [document_of(text, {"image": image.text().strip() if image else ""})]

    return read_elements(stream, encoding, take, ALTO_ROOTS)


def _alto_line(line: Element) -> str:
    """A hyphenated word stands whole on its first line, if the file says what the whole word is.

    Otherwise its first half ends in a hyphen, and the word rule joins the halves.
    """
    words: list[str] = []
    is_whole = False  # whether the last word is a hyphenated one that was given whole
    for item in line.descendants("String", "HYP"):
        half = item.get("SUBS_TYPE")
        if item.name == "String":
            is_whole = half.startswith("HypPart") and bool(item.get("SUBS_CONTENT"))
            if not (is_whole and half == "HypPart2"):
                words.append(item.get("SUBS_CONTENT" if is_whole else "CONTENT"))
        if words and not is_whole and (item.name == "HYP" or half == "HypPart1"):
            words[-1] = words[-1].rstrip(HYPHENS) + "-"
    return " ".join(words)


def read_page(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    def take(element: Element) -> list[Document] | None:
        if element.name != "Page":
            return None
        regions = _in_reading_order(element, _text_regions(element), "id", "regionRef")
        text = "\n".join(filter(None, map(_page_text, regions)))
        return [document_of(text, {"image": element.get("imageFilename")})]

    return read_elements(stream, encoding, take, PAGE_ROOTS)


def _text_regions(element: Element) -> Iterator[Element]:
    """The innermost regions that have text, since an outer one may repeat it."""
    for child in element.elements():
        is_region = child.name.endswith("Region") or child.name == "TableCell"
        if is_region and child.get("type") not in _PRINTERS_MARKS:
            inner = [region for region in _text_regions(child) if _page_text(region)]
            if child.elements("TextLine") or not inner:
                yield child
            yield from inner


def _page_text(element: Element) -> str:
    """PAGE may give the same text for a region, its lines, their words and their glyphs."""
    transcriptions = _by_index(element.elements("TextEquiv"))  # the first is the main one
    own = next((t.text_of("Unicode") or t.text_of("PlainText") for t in transcriptions), "").strip()
    if lines := _by_index(element.elements("TextLine")):
        return "\n".join(filter(None, map(_page_text, lines))) or own
    separator = " " if element.name == "TextLine" else ""
    return own or separator.join(map(_page_text, element.elements("Word", "Glyph"))).strip()


def _in_reading_order(
    page: Element, regions: Iterable[Element], id_attribute: str, reference_attribute: str
) -> list[Element]:
    """The regions in the order that the page gives, and then any that it does not mention."""

    def references(group: Element) -> Iterator[str]:
        yield from group.get(reference_attribute).split()
        for member in _by_index(group.elements()):
            yield from references(member)

    ids = [name for order in page.descendants("ReadingOrder") for name in references(order)]
    place_of = {name: place for place, name in enumerate(ids)}

    def place(region: Element) -> int:
        names = (element.get(id_attribute) for element in (region, *region.ancestors()))
        return next((place_of[name] for name in names if name in place_of), len(ids))

    return sorted(regions, key=place)


def _by_index(elements: list[Element]) -> list[Element]:
    if all(element.get("index").isdecimal() for element in elements):
        return sorted(elements, key=lambda element: float(element.get("index")))
    return elements
