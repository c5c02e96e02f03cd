"""The draft on the disk, which is the only record of the corrections.

Its owner may edit it at any time, so it is read anew for each request and before each change.
"""

from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from threading import RLock
from typing import NamedTuple

from ntsg.definitions.drafts import Draft
from ntsg.errors import InputError
from ntsg.io.marks import DRAFT_HEADING, marked_kind
from ntsg.io.replacement import replacing


class Step(NamedTuple):
    description: str
    before: bytes
    after: bytes


class DraftFile:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, RLock()
        self._steps: list[Step] = []
        self._parsed: tuple[bytes, Draft | None] = b"", None
        self.read()  # a file that cannot be used is refused at the start

    @property
    def last_step(self) -> str | None:
        """What `undo` would take back."""
        return self._steps[-1].description if self._steps else None

    def read(self) -> Draft | None:
        """The draft as it is now, or None if there is none yet."""
        with self._lock:
            if (content := self._content()) != self._parsed[0]:
                self._parsed = content, Draft(self.path) if content else None
            return self._parsed[1]

    def change(
        self, description: str, edit: Callable[[str], str], check: Callable[[Draft], object]
    ) -> None:
        """Save the edited text, unless `check` raises on it. A missing file is an empty text."""
        with self._lock:
            self.read()
            before = self._parsed[0]
            text = edit(before.decode("utf-8-sig").replace("\r\n", "\n"))
            # The file keeps the line ends and the byte order mark that an editor has given it.
            text = text.replace("\n", "\r\n") if b"\r\n" in before else text
            after = BOM_UTF8 * before.startswith(BOM_UTF8) + text.encode()
            if after != before:
                self._replace(before, after, check)
                self._steps.append(Step(description, before, after))

    def undo(self) -> None:
        with self._lock:
            if not self._steps:
                raise InputError("there is nothing to undo")
            _, before, after = self._steps[-1]
            if self._content() != after:
                self._steps.clear()
                raise InputError(
                    f"{self.path} has been edited elsewhere since that step, and undoing it "
                    "would lose those edits; change the file itself"
                )
            if before:
                self._replace(after, before, lambda draft: None)
            else:
                self.path.resolve().unlink()
            self._steps.pop()

    def _replace(self, old: bytes, new: bytes, check: Callable[[Draft], object]) -> None:
        with replacing(self.path) as partial:
            partial.write_bytes(new)
            draft = Draft(partial)
            draft.path = self.path  # for its messages
            check(draft)
            if self._content() != old:
                raise InputError(f"{self.path} was saved elsewhere just now; try again")

    def _content(self) -> bytes:
        if not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size):
            return b""
        if marked_kind(self.path) != "draft":
            raise FileExistsError(
                f"{self.path} is not a draft of ntsg's, so corrections will not be saved in it; "
                f"name another file with --draft, or give it the first line {DRAFT_HEADING!r}"
            )
        return self.path.read_bytes()
