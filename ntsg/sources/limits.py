"""The limits on what is read, past which a file is refused."""

from typing import Any

from ntsg.errors import InputError

MAX_WORD_BYTES = 100_000
MAX_RECORD_BYTES = 1 << 28  # also of any other text that must be held whole
MAX_ARCHIVE_DEPTH = 3  # archives within archives
MAX_XML_DEPTH = 200  # elements within elements; the readers recurse through them


def check_word_size(size: int, excerpt: str, place: str) -> None:
    if size > MAX_WORD_BYTES:
        raise InputError(
            f"{place} has a word of more than {MAX_WORD_BYTES:,} bytes, the limit "
            f"(it holds {excerpt[:20]!r}); remove it, or put spaces between the words"
        )


def check_record_size(size: int, label: str) -> None:
    if size > MAX_RECORD_BYTES:
        raise InputError(
            f"{label} has a line, record or document of more than {MAX_RECORD_BYTES >> 20} MiB, "
            "the limit; cut it into smaller ones"
        )


def read_within_limit(file: Any, label: str) -> bytes:
    """All of a binary file that must be held whole."""
    whole = bytearray()
    while part := file.read(1 << 20):
        whole += part
        check_record_size(len(whole), label)
    return bytes(whole)
