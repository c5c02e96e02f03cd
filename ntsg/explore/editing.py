"""Edits to the text of a draft, which leave every other line as its owner wrote it.

Nothing is deleted: a table or an example that goes is turned into comments, so that the notes
beside it stay.
"""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import tomlkit
from tomlkit.items import Array, Table

from ntsg.analysis.tables import legible
from ntsg.definitions.drafts import as_list
from ntsg.errors import InputError


@dataclass
class _Section:
    """A heading, and the lines below it as far as the next one."""

    keys: tuple[str, ...]
    heading: str
    body: str


class WordTables:
    """The tables of one word's senses, within the text of a draft."""

    def __init__(self, text: str, word: str) -> None:
        self.word, self._sections = word, _sections(text)
        if set(tomllib.loads(text).get(word, ())) != set(self.names):
            raise InputError(
                f"the draft has senses of {word!r} that lack a heading such as [{word}.name], "
                "so they can be edited only in the file itself"
            )

    @property
    def text(self) -> str:
        return "".join(section.heading + section.body for section in self._sections)

    @property
    def names(self) -> list[str]:
        return [section.keys[1] for section in self._own_sections()]

    def items(self, name: str, key: str) -> list[Any]:
        return as_list(tomllib.loads(self._section(name).body).get(key, []))

    def keys(self, name: str) -> list[str]:
        """Those of a sense's keys that have any items."""
        return [
            key for key, value in tomllib.loads(self._section(name).body).items() if value != []
        ]

    def add_sense(self, name: str, remark: str = "") -> None:
        """Put an empty table after the word's others."""
        self._check_unused(name)
        last = (self._own_sections() or self._sections)[-1]
        last.body += "\n" * (not last.body.endswith("\n\n"))
        body = f"# {legible(remark)}\n" if remark else ""
        place = next(i for i, section in enumerate(self._sections) if section is last) + 1
        self._sections.insert(place, _Section((self.word, name), self._heading(name) + "\n", body))

    def rename(self, name: str, new_name: str) -> None:
        section = self._section(name)
        if new_name != name:
            self._check_unused(new_name)
            trivia = _table_of(section.heading, section.keys).trivia
            section.heading = f"{self._heading(new_name)}{trivia.comment_ws}{trivia.comment}\n"
            section.keys = self.word, new_name

    def drop(self, name: str) -> None:
        section = self._section(name)
        lines = (section.heading + section.body).split("\n")
        section.keys, section.heading, section.body = (), "", "\n".join(map(_commented, lines))

    def merge(self, name: str, into: str) -> None:
        if name == into:
            raise InputError("choose another sense to merge it with")
        self._section(into)
        for key in self.keys(name):
            self.extend(into, key, self.items(name, key))
        self.drop(name)

    def extend(self, name: str, key: str, items: Iterable[Any], remark: str | None = None) -> None:
        """Add the items that the list lacks. Texts get a line each, with the remark beside it."""
        section, present = self._section(name), self.items(name, key)
        own, following = _split_off_last_comments(section.body)
        body = tomlkit.parse(own)
        array = _array(body, key)
        for item in items:
            if item in present:
                continue
            if key in ("from", "cues"):
                array.append(item)
            else:
                array.add_line(item, indent="  ", comment=remark and legible(remark))
        if "\n" in array.as_string() and not array.as_string()[:-1].rstrip(" ").endswith("\n"):
            array.add_line(indent="")  # so that the closing bracket is on a line of its own
        section.body = body.as_string() + following

    def remove(self, name: str, key: str, item: Any) -> None:
        section, items = self._section(name), self.items(name, key)
        remaining, lines = [each for each in items if each != item], section.body.split("\n")
        if remaining == items:
            return
        others = tomllib.loads(section.body) | {key: remaining}
        text = "\n".join(
            _commented(line) if _parsed(f"a = [{line}\n]") == {"a": [item]} else line
            for line in lines
        )
        if _parsed(text) != others:  # the item has no line of its own
            body = tomlkit.parse(section.body)
            array = _array(body, key)
            while item in array:
                array.remove(item)
            # tomlkit takes the comment at the end of a line away with the item before it.
            lost = [c for c in _comments(section.body) if c not in body.as_string()]
            text = "".join(f"{comment}\n" for comment in lost) + body.as_string()
        section.body = text

    def _own_sections(self) -> list[_Section]:
        return [s for s in self._sections if len(s.keys) == 2 and s.keys[0] == self.word]

    def _section(self, name: str) -> _Section:
        for section in self._own_sections():
            if section.keys[1] == name:
                return section
        raise InputError(f"{self.word!r} has no sense {name!r:.60} now; load the page again")

    def _heading(self, name: str) -> str:
        return f"[{tomlkit.key([self.word, name]).as_string()}]"

    def _check_unused(self, name: str) -> None:
        if name in self.names:
            raise InputError(f"{self.word!r} has a sense {name!r:.60} already; you can merge them")


def _sections(text: str) -> list[_Section]:
    sections = [_Section((), "", "")]
    for line in text.removesuffix("\n").split("\n"):
        nested = _parsed(line) if line.lstrip().startswith("[") else None
        # Within a list or a string of several lines, a line only looks like a heading.
        if nested and _parsed(sections[-1].body) is not None:
            sections.append(_Section(_keys_of(nested), line + "\n", ""))
        else:
            sections[-1].body += line + "\n"
    return sections


def _split_off_last_comments(body: str) -> tuple[str, str]:
    """A table's own lines, and the comments that follow them after a blank line.

    Those comments may be a dropped table, so a new key must come before them.
    """
    lines = body.split("\n")[:-1]
    end = len(lines)
    for number in reversed(range(len(lines))):
        if not lines[number].strip():
            end = number
        elif not lines[number].lstrip().startswith("#"):
            break
    own = "".join(f"{line}\n" for line in lines[:end])
    return own, body.removeprefix(own)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return None


def _keys_of(nested: Any) -> tuple[str, ...]:
    """The keys of a heading, from the nested tables that it makes."""
    if not nested or not isinstance(nested, dict):
        return ()
    ((key, inner),) = nested.items()
    return key, *_keys_of(inner)


def _table_of(heading: str, keys: Sequence[str]) -> Table:
    table: Any = tomlkit.parse(heading)
    for key in keys:
        table = table[key]
    return table


def _array(body: tomlkit.TOMLDocument, key: str) -> Array:
    """The key's list. It is made if the key is missing, or has a single item with no brackets."""
    if not isinstance(body.get(key), Array):
        body[key] = as_list(body.unwrap().get(key, []))
    return body[key]


def _comments(text: str) -> list[str]:
    """The end of each line from its first #, which takes in every comment."""
    return [line[line.index("#") :] for line in text.split("\n") if "#" in line]


def _commented(line: str) -> str:
    content = line.lstrip()
    return line if content[:1] in ("", "#") else f"{line.removesuffix(content)}# {content}"
