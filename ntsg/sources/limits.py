"""The longest word and the longest record that are read."""

from ntsg.errors import InputError

LONGEST_WORD = 100_000  # bytes
LONGEST_RECORD = 1 << 28  # bytes; also of any other text that must be held whole


def check_word_size(size: int, excerpt: str, place: str) -> None:
    if size > LONGEST_WORD:
        raise InputError(
            f"{place} has a word of more than {LONGEST_WORD:,} bytes, the limit "
            f"(it holds {excerpt[:20]!r}); remove it, or put spaces between the words"
        )


def check_record_size(size: int, label: str) -> None:
    if size > LONGEST_RECORD:
        raise InputError(
            f"{label} has a line, record or document of more than {LONGEST_RECORD >> 20} MiB, "
            "the limit; cut it into smaller ones"
        )
