"""The one message that says which of a corpus's files were passed over, and why."""

import logging
from collections import Counter, defaultdict
from enum import StrEnum

EXAMPLES_PER_REASON = 2
_LIKE_A_TABLE = "beginning like a table"

logger = logging.getLogger("ntsg")


class Reason(StrEnum):
    """Why a file is passed over. Each value follows a number of files in the message."""

    SUFFIX = "with a suffix that ntsg does not read"
    NO_TEXT_LAYER = "being a PDF without a text layer"
    MARKED = "written by ntsg"
    EXCLUDED = "left out by --include or --exclude"
    HIDDEN = "hidden"
    OWN_OUTPUT = "holding this run's output"
    ALREADY_READ = "already read by another path"
    NOT_A_FILE = "being a link in an archive, a pipe or a device"


class Summary:
    """Counts of files, with the first few examples of each kind."""

    def __init__(self) -> None:
        # A kind is a `Reason`, `_LIKE_A_TABLE`, or "as" and the name of a detected format.
        self._counts: Counter[str] = Counter()
        self._examples: defaultdict[str, list[str]] = defaultdict(list)

    def pass_over(self, reason: Reason, example: str) -> None:
        self._add(reason, 1, [example])

    def note_detected_format(self, format: str, label: str) -> None:
        """Record a file whose format was told from its beginning, and not from its name."""
        self._add(f"as {format}", 1, [label])

    def note_unread_table(self, label: str) -> None:
        """Record a file that is read as plain text, as its name says, but begins like a table."""
        self._add(_LIKE_A_TABLE, 1, [label])

    def merge(self, other: "Summary") -> None:
        for kind, count in other._counts.items():
            self._add(kind, count, other._examples[kind])

    def passed_over(self) -> str:
        """The files that were passed over, in a sentence; empty if there were none."""
        return self._sentence("passed over", [kind for kind in Reason if kind in self._counts])

    def log(self) -> None:
        formats = [kind for kind in self._counts if kind not in (*Reason, _LIKE_A_TABLE)]
        sentences = [self.passed_over()]
        if formats:
            verb = "told the format from the first lines (--format overrules this) of"
            sentences.append(self._sentence(verb, formats))
        if _LIKE_A_TABLE in self._counts:
            verb = "read as plain text (--format csv or --text-field reads a table)"
            sentences.append(self._sentence(verb, [_LIKE_A_TABLE]))
        if any(sentences):
            logger.warning("%s", "; ".join(filter(None, sentences)))

    def _add(self, kind: str, count: int, examples: list[str]) -> None:
        self._counts[kind] += count
        self._examples[kind] = (self._examples[kind] + examples)[:EXAMPLES_PER_REASON]

    def _sentence(self, verb: str, kinds: list[str]) -> str:
        if not kinds:
            return ""
        total = sum(self._counts[kind] for kind in kinds)
        details = ", ".join(map(self._detail, kinds))
        return f"{verb} {total:,} {'file' if total == 1 else 'files'}: {details}"

    def _detail(self, kind: str) -> str:
        count, examples = self._counts[kind], ", ".join(self._examples[kind])
        # A file's name may hold a line break, or an escape code that a terminal would obey.
        examples = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in examples)
        return f"{count:,} {kind} ({examples}{', ...' if count > EXAMPLES_PER_REASON else ''})"
