"""The speech of SubRip, WebVTT and SubStation Alpha subtitles. A file is one document."""

import re
from collections.abc import Iterator
from html import unescape

from ntsg.errors import InputError
from ntsg.sources.decoding import read_utf8, read_whole
from ntsg.sources.records import Document, document_of
from ntsg.sources.streams import Stream

_TIME = r"(?:\d++:)?\d++:\d++(?:[.,:]\d++)?"
_TIMING = re.compile(rf"\s*-?{_TIME} *-+> *-?{_TIME}")
_TIMED_WORD = re.compile(rf"<{_TIME}>")
_DIALOGUE = re.compile(r"Dialogue:(?:[^,]*+,){9}")  # the text is the last of ten fields
# A gloss over a word, a drawing, a tag, and the codes for position and style.
_MARKUP = re.compile(
    r"<rt>[^<]*+|\{[^{}]*\\p[1-9][^{}]*+\}[^{]*+|</?[a-zA-Z\d][^<>]*+>|\{[^{}]*+\}"
)


def read_subtitles(stream: Stream, encoding: str, text_field: str | None) -> Iterator[Document]:
    source = read_whole(read_utf8(stream, encoding), stream.label)
    lines = source.split("\n")
    is_substation = re.search(r"(?m)^\[Events\]", source)
    speech = dict(_dialogue_lines(lines) if is_substation else _cue_lines(lines))
    if not speech and not is_substation and source.strip() and not source.startswith("WEBVTT"):
        raise InputError(
            f"{stream.label} has no subtitle with a line such as '00:00:01,000 --> 00:00:02,000'; "
            "name its format with format= (--format)"
        )
    # Captions that are timed word by word scroll, so each line comes again in the next cues.
    scrolls, previous = _TIMED_WORD.search(source), ""
    for number, written in speech.items():
        line = unescape(re.sub(r"\\[Nnh]", " ", _MARKUP.sub("", written))).strip()
        is_repeated = scrolls and line == previous and not _TIMED_WORD.search(written)
        speech[number], previous = "" if is_repeated else line, line or previous
    first, last = min(speech, default=1), max(speech, default=0)
    text = "\n".join(speech.get(number, "") for number in range(first, last + 1))
    yield document_of(text, {}, first, True)


def _cue_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines of speech, with their numbers. A cue's number or name stands before its timing."""
    is_webvtt, in_cue = lines[0].startswith("WEBVTT"), False
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if _TIMING.match(line):
            in_cue = True
        elif not line:
            # WebVTT has notes between its cues. In SubRip, speech may go on after a blank line.
            in_cue = in_cue and not is_webvtt
        elif in_cue and not (line.strip("\ufeff \t").isdecimal() and _TIMING.match(following)):
            yield number, line


def _dialogue_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if fields := _DIALOGUE.match(line):
            yield number, line[fields.end() :]
