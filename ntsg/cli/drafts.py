"""The TOML file in which a user edits senses: written from a model, and read as definitions."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import tomlkit

import ntsg
from ntsg.analysis.passages import Passage
from ntsg.cli.output import printable
from ntsg.definitions.examples import Cues, DefinitionError, Example
from ntsg.errors import InputError, UnknownWordError
from ntsg.io.container import crc32
from ntsg.io.marks import DRAFT_HEADING
from ntsg.report.passages import WordSurvey
from ntsg.report.style import percent
from ntsg.senses.prototypes import GRANULARITIES

KEYS = ("from", "examples", "cues")
HELP = """
# Edit it, then: ntsg define MODEL THIS-FILE --corpus CORPUS -o NEW
#
# Each [word.name] is a sense. Words that are not here keep theirs.
#   rename   change the name after the dot; put it in "quotes" if it has spaces
#   merge    keep one table, and list all the senses in it: from = [0, 2]
#   drop     delete the table, and its uses become "none of these"
#   add      write a table with examples = ["..."], or cues = ["a", "few", "words"]
#   split    write a table for each part, with examples and no `from`
# In an example, [[brackets]] mark the word. Remove the # from a passage to use it as one.
"""
_MARKED = re.compile(r"\[\[(.+?)\]\]")
_LINE = re.compile(r"at line (\d+)")


def draft_of(model: ntsg.Model, surveys: Sequence[WordSurvey]) -> str:
    lines = [
        DRAFT_HEADING + HELP,
        "# The numbers in `from` are those of this model, cut this way.",
        f'_model = "{fingerprint(model)}"',
        f'_granularity = "{model.granularity}"',
    ]
    for survey in surveys:
        taken: set[str] = set()
        for sense, _, share, passages, *_ in survey.senses:
            name = sense.name or _new_name(sense, taken)
            taken.add(name)
            here = f", {percent(share)} in the corpus" if survey.occurrences else ""
            lines += [
                f"\n[{tomlkit.key([survey.word, name]).as_string()}]",
                _comment(
                    f"{percent(sense.share)} in the model{here}: {', '.join(sense.neighbors)}"
                ),
                f"from = [{_quoted(sense.name) if sense.name else sense.id}]"
                if sense.examined
                else "# The word was not examined for senses, so this one needs examples or cues.",
                "examples = [",
                *(f"  {_comment(as_example(passage))}" for passage in passages),
                "]",
            ]
        if survey.unmatched_passages:
            lines.append(f"\n# None of these: {percent(survey.unmatched / survey.occurrences)}")
            lines += [_comment(as_example(passage)) for passage in survey.unmatched_passages]
    return "\n".join(lines) + "\n"


def as_example(passage: Passage) -> str:
    """A line for a list of examples, with the passage's origin as its comment."""
    before, after = (re.sub(r"\[\[|\]\]|…", "", side) for side in (passage.before, passage.after))
    return f"{_quoted(f'{before}[[{passage.word}]]{after}'.strip())},  # {passage.origin}"


def fingerprint(model: ntsg.Model) -> str:
    """Of the found senses, which definitions and cuts leave as they are."""
    inventory = model.parts.inventory
    return f"{crc32(inventory.prototypes.shares[: inventory.starts[-1]]):08x}"


class Draft:
    """A file's definitions. Every error names its line."""

    def __init__(self, path: Path) -> None:
        try:
            self.path, self.lines = path, path.read_text("utf-8-sig").split("\n")
            self.tables = tomllib.loads("\n".join(self.lines))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise InputError(f"{path}:{line}: TOML is UTF-8, and this is not; save it so") from None
        except tomllib.TOMLDecodeError as error:
            line = int(found[1]) if (found := _LINE.search(str(error))) else len(self.lines)
            raise InputError(
                f"{path}:{line}: {str(error).partition(' (at ')[0]}. Texts and names with spaces "
                'need "straight quotes", the items of a list need commas between them, '
                "and each sense needs a name of its own"
            ) from None
        self.model: str | None = self.tables.pop("_model", None)
        self.granularity: str | None = self.tables.pop("_granularity", None)
        if self.granularity not in (None, *GRANULARITIES):
            line = next(i for i, text in enumerate(self.lines, 1) if "_granularity" in text)
            raise InputError(
                f"{path}:{line}: _granularity must be one of {', '.join(GRANULARITIES)}"
            )

    def definitions(self, model: ntsg.Model) -> dict[str, dict[str, list[Example]]]:
        definitions: dict[str, dict[str, list[Example]]] = {}
        for word, senses in self.tables.items():
            with self.blamed():
                try:
                    model.count(word)
                except UnknownWordError as error:
                    raise DefinitionError(str(error).partition("' ")[2], word) from None
                if not isinstance(senses, dict) or not all(
                    isinstance(s, dict) for s in senses.values()
                ):
                    raise DefinitionError(f"each sense needs a heading such as [{word}.name]", word)
                definitions[word] = {n: self._items(model, word, n, t) for n, t in senses.items()}
        return definitions

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except DefinitionError as error:
            raise InputError(f"{self.path}:{self._line_of(error)}: {error}") from None

    def _items(
        self, model: ntsg.Model, word: str, name: str, table: dict[str, Any]
    ) -> list[Example]:
        for key, value in table.items():
            if key not in KEYS:
                cure = (
                    "quote a name that has a dot"
                    if isinstance(value, dict)
                    else f"use {', '.join(KEYS)}"
                )
                raise _KeyError(f"unknown key {key!r}; {cure}", word, name, key)
            kinds = (int, str) if key == "from" else (str,)
            if not all(type(item) in kinds for item in _listed(value)):
                wanted = "senses' numbers" if key == "from" else "texts in quotes"
                raise _KeyError(f"{key} must be a list of {wanted}", word, name, key)
        kept, examples, cues = (_listed(table.get(key, [])) for key in KEYS)
        if kept and self.model not in (None, fingerprint(model)):
            cause = "`from` names the senses of another model; draft again from this one"
            raise _KeyError(cause, word, name, "from")
        by_name = [
            ntsg.Sense(0, 0, [], [], item) if isinstance(item, str) else item for item in kept
        ]
        # Cues stand around the word in no order, so they are a text that lacks it.
        around = " ".join(cue for cue in cues if model.tokenizer.words(cue) != [word.lower()])
        return [*by_name, *map(_unmarked, examples), *[Cues(around)] * bool(cues)]

    def _line_of(self, error: DefinitionError) -> int:
        """The line of the faulty item or key if it can be told, or else of the table's heading."""
        start = next((i for i, line in enumerate(self.lines) if _heads(line, error)), 0)
        key, text = getattr(error, "key", None), None
        if error.item is not None:
            table = self.tables[error.word][error.name]
            items = [(key, item) for key in KEYS[:2] for item in _listed(table.get(key, []))]
            key, text = [*items, ("cues", None)][error.item]
        code = [
            (i, line) for i, line in enumerate(self.lines) if i > start and line.strip()[:1] != "#"
        ]
        if key == "examples" and text:
            start = next((i for i, line in code if text[:30] in line), start)
        elif key:
            start = next((i for i, line in code if line.strip(" \t\"'").startswith(key)), start)
        return start + 1


class _KeyError(DefinitionError):
    def __init__(self, cause: str, word: str, name: str, key: str) -> None:
        super().__init__(cause, word, name)
        self.key = key


def _heads(line: str, error: DefinitionError) -> bool:
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError):
        senses = tomllib.loads(line)[error.word]
        return error.name is None or error.name in senses
    return False


def _unmarked(example: str) -> Example:
    if not (found := _MARKED.search(example)):
        return example
    text = example[: found.start()] + found[1] + _MARKED.sub(r"\1", example[found.end() :])
    return text, (found.start(), found.start() + len(found[1]))


def _new_name(sense: ntsg.Sense, taken: set[str]) -> str:
    words = (word for word in sense.neighbors if word.isalpha() and word not in taken)
    return next(words, f"sense_{sense.id}")


def _listed(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _quoted(text: str) -> str:
    return tomlkit.string(printable(text)).as_string()


def _comment(text: str) -> str:
    return f"# {printable(text)}"
