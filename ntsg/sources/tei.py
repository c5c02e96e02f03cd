"""TEI P5 and P4: the reading text of an edition, with its title, author and date."""

import logging
from collections.abc import Iterable, Iterator

from ntsg.sources.records import Document, document_of
from ntsg.sources.running_text import RunningText
from ntsg.sources.streams import Stream
from ntsg.sources.xml_elements import Element, Text, read_elements

_DOCUMENTS = ("TEI", "TEI.2", "tei.2", "bncDoc")
ROOTS = (*_DOCUMENTS, "teiCorpus", "teiCorpus.2")

# What an editor or annotator added, what the author struck out, and what the printer repeated.
_LEFT_OUT = {
    *("teiHeader", "facsimile", "standOff", "note", "noteGrp", "figDesc", "desc", "gap", "formula"),
    *("del", "surplus", "metamark", "fw", "listWit", "wit", "witDetail", "index", "binaryObject"),
    *("interp", "interpGrp", "spanGrp", "linkGrp", "fs", "incident", "kinesic", "vocal", "am"),
}
# These never share a word with the text around them.
_BLOCKS = {
    *("p", "ab", "head", "l", "lg", "div", "sp", "speaker", "stage", "u", "s", "w", "ref", "space"),
    *("list", "item", "label", "table", "row", "cell", "figure", "quote", "cit", "bibl", "line"),
    *("opener", "closer", "dateline", "salute", "signed", "byline", "trailer", "epigraph"),
}
# These may begin or end in the middle of a word. Any element that is in neither set is apart from a
# neighbouring element, as a forename is from a surname, but not from the text that touches it.
_WITHIN_WORDS = {
    *("hi", "emph", "c", "g", "m", "pc", "add", "subst", "supplied", "unclear", "damage", "ex"),
    *("choice", "orig", "reg", "sic", "corr", "abbr", "expan", "app", "anchor", "milestone"),
}
_LINE_BREAKS = ("lb", "pb", "cb")
# P4 has no <choice>. It puts the editor's form in an attribute, as in <sic corr="town">.
_P4_EDITED_FORM = {"orig": "reg", "sic": "corr", "abbr": "expan"}
# The date of the text itself comes before that of its source, and that before the digital file's.
_DATED_PARTS = ("creation", "correspAction", "settingDesc", "sourceDesc", "fileDesc")
_DATE_ATTRIBUTES = ("when", "when-iso", "value", "from", "notBefore")


def read_tei(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    included: list[str] = []

    def take(element: Element) -> Iterable[Document] | None:
        if element.name == "include" and all(a.name != "teiHeader" for a in element.ancestors()):
            included.append(element.get("href"))
        if element.name not in _DOCUMENTS:
            return None
        running = RunningText()
        for part in element.elements("text", "wtext", "stext") or [element]:
            _add_content(part, running)
        fields = _header_fields(element)
        return [document_of(str(running), fields, running.first_line or element.line, True)]

    yield from read_elements(stream, encoding, take, ROOTS)
    if included:
        logging.getLogger("ntsg").warning(
            "%s includes other files, such as %r, which are read only if the corpus names them too",
            *(stream.label, included[0]),
        )


def _add_content(element: Element, running: RunningText) -> None:
    follows_element = False
    for child in _reading_of(element):
        if isinstance(child, Text):
            running.add(child)
            follows_element = False
        elif child.name not in _LEFT_OUT:
            is_apart = child.name not in _WITHIN_WORDS
            if is_apart and follows_element:
                running.separate()
            _add_element(child, running)
            follows_element = is_apart


def _add_element(element: Element, running: RunningText) -> None:
    name, joins = element.name, element.get("join")
    if element.get("break") == "no" or element.get("ref").startswith("char:EOL"):
        running.continue_word()
        return
    if name in _LINE_BREAKS:
        running.break_line()
        return
    if name in _BLOCKS:
        running.separate()
    if joins in ("left", "both"):
        running.join()
    if name in _P4_EDITED_FORM and (edited := element.get(_P4_EDITED_FORM[name])):
        running.add(Text(edited, element.line))
    else:
        _add_content(element, running)
    if name in _BLOCKS:
        running.separate()
    if joins in ("right", "both") or (name == "w" and element.get("part") in ("I", "M")):
        running.join()


def _reading_of(element: Element) -> Iterable[Element | Text]:
    """An element's children or, where they are alternatives, the one that the editor prefers."""
    if element.name == "choice":
        edited = [form for form in element.elements("reg", "corr", "expan") if form.children]
        return (edited or element.elements())[:1]
    if element.name in ("app", "rdgGrp"):
        lemma = next(element.descendants("lem"), None)
        return [lemma] if lemma else element.elements("rdg", "rdgGrp")[:1]
    return element.elements() if element.name == "subst" else element.children


def _header_fields(document: Element) -> dict[str, str]:
    fields = {"id": document.get("xml:id") or document.get("id")}
    for header in document.elements("teiHeader"):
        if statement := next(header.descendants("titleStmt"), None):
            titles = statement.elements("title")
            main_titles = [title for title in titles if title.get("type") == "main"]
            fields["title"] = next(map(_plain_text, main_titles or titles), "")
            authors = statement.elements("author") or list(header.descendants("author"))[:1]
            fields["author"] = "; ".join(map(_plain_text, authors))
        parts = (part for name in _DATED_PARTS for part in header.descendants(name))
        dates = (date for part in parts for date in part.descendants("date"))
        fields["date"] = next(filter(None, map(_date_value, dates)), "")
    return fields


def _date_value(date: Element) -> str:
    return next(filter(None, map(date.get, _DATE_ATTRIBUTES)), "") or _plain_text(date)


def _plain_text(element: Element) -> str:
    _add_content(element, running := RunningText())
    return " ".join(str(running).split())
