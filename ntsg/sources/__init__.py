"""From files, archives and frames to documents with fields. Each format has one reader."""

from typing import TYPE_CHECKING

from ntsg.lazy import exports

if TYPE_CHECKING:
    from ntsg.sources.documents import read_documents, read_texts
    from ntsg.sources.paths import list_files
    from ntsg.sources.records import Document
else:
    __getattr__ = exports(
        __name__, documents="read_documents read_texts", paths="list_files", records="Document"
    )

__all__ = ["Document", "list_files", "read_documents", "read_texts"]
