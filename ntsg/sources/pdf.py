"""The text layer of a PDF file."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing

from ntsg.errors import InputError, needing_extra
from ntsg.sources.limits import check_record_size
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream, naming_errors

_PDFIUM_LOCK = threading.Lock()  # PDFium may not run in two threads, even on different files
# PDFium joins the lines around a hyphen, and puts one of these characters in the hyphen's place.
_LINE_END_HYPHEN = re.compile(r"[\x02\ufffe]\s*+|(?<=\w)-[ ]*+\r\n")


class NoTextLayerError(InputError):
    """A PDF file whose pages are only pictures."""


def read_pdf(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    """One document with a line for each page, so that a passage's origin gives its page."""
    with needing_extra("pdf", f"reading {stream.label}"):
        from pypdfium2 import PdfDocument

    pages, size = [], 0
    with (
        stream.seekable_file() as file,
        _PDFIUM_LOCK,
        naming_errors(stream.label),
        closing(PdfDocument(file)) as pdf,
    ):
        fields = {name.lower(): pdf.get_metadata_value(name) for name in ("Title", "Author")}
        for page in pdf:
            with closing(page), closing(page.get_textpage()) as layer:
                pages.append(_as_one_line(layer.get_text_range()))
            check_record_size(size := size + len(pages[-1]), stream.label)
    if not size:
        raise NoTextLayerError(
            f"{stream.label} has no text layer, only pictures of its pages; run OCR on it first"
        )
    yield document_of("\n".join(pages), fields, 1, True)


def _as_one_line(page: str) -> str:
    """Only a carriage return after a hyphen stays, where the word rule may join a broken word."""
    return "-\r".join(" ".join(part.split()) for part in _LINE_END_HYPHEN.split(page))
