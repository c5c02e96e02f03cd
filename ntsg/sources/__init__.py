"""From files, archives and frames to documents with fields. Each format has one reader."""

from ntsg.sources.documents import read_documents, read_texts
from ntsg.sources.paths import list_files
from ntsg.sources.records import Document

__all__ = ["Document", "list_files", "read_documents", "read_texts"]
