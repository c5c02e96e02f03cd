"""Putting together the running text of marked-up prose."""

import re

from ntsg.sources.xml_elements import Text

HYPHENS = "-\u2010\u00ad\u00ac\u2e17"  # the last two are those of OCR and of Fraktur type
_OPENING, _CLOSING = "([“", ".,;:!?)]”’'"


class RunningText:
    """Joins stretches of text so that each word is as many line feeds down as it is in the file.

    That is how a passage can cite its own line. All other white space between stretches is one
    space, or nothing where the markup says that a word continues.
    """

    def __init__(self) -> None:
        self.first_line = 0
        self._line = 0  # of the file, that the pieces so far have reached
        self._pieces: list[str] = []
        self._has_space = self._is_separated = self._is_joined = False  # before the next stretch

    def __str__(self) -> str:
        return "".join(self._pieces)

    def add(self, text: Text) -> None:
        content = text.content.lstrip()
        leading = text.content[: len(text.content) - len(content)]
        self._has_space |= bool(leading)
        if not content:
            return
        line, gap = text.line + leading.count("\n"), self._gap_before(content[0])
        if not self._pieces:
            self.first_line = self._line = line
        elif line > self._line and gap:
            gap, self._line = "\n" * (line - self._line), line
        elif line > self._line and (space := re.search(r"\s", content)):
            # A word is broken across lines, so the line feeds wait until it is complete.
            self.add(Text(content[: space.start()], line))
            self.add(Text(content[space.start() :], line))
            return
        self._pieces.append(gap + content.rstrip())
        self._line += self._pieces[-1].count("\n", len(gap))
        self._has_space, self._is_separated, self._is_joined = content[-1].isspace(), False, False

    def separate(self) -> None:
        """Keep the words on either side apart, without putting a space before a comma."""
        self._is_separated = True

    def join(self) -> None:
        """Let the last word continue with the next text, whatever white space comes between."""
        self._is_joined = True

    def continue_word(self) -> None:
        """Like `join`, at a line's end, where a hyphen is only the printer's."""
        if self._pieces:
            self._pieces[-1] = self._pieces[-1].rstrip(HYPHENS)
        self.join()

    def break_line(self) -> None:
        """End a printed line. After a hyphen, the word rule decides whether a word continues."""
        if self._pieces and not self._is_joined and self._pieces[-1].endswith(tuple(HYPHENS)):
            self._pieces.append("\r")  # a line break to the word rule, but no line of the file
        self._has_space = True

    def _gap_before(self, character: str) -> str:
        if self._is_joined or not self._pieces:
            return ""
        if self._has_space:
            return " "
        is_punctuation = character in _CLOSING or self._pieces[-1].endswith(tuple(_OPENING))
        return " " if self._is_separated and not is_punctuation else ""
