"""The list of words that a model hands out."""

from collections.abc import Callable
from typing import Any

from ntsg.parts import Parts


def words_of(parts: Parts) -> list[Any]:
    """The words by id, as the user gave them: integers in a model of ids, and else strings."""
    return parts.vocabulary.integers if parts.settings.ids else parts.vocabulary.words


class WordList(list[Any]):
    """A list that tells when it has been edited, so that the next caller can be given a new one.

    A new list for every caller would make `model.words[i]` in a loop take quadratic time.
    """

    is_edited = False


def _noting_edit(edit: Callable) -> Callable:
    def noted(words: WordList, *arguments: Any, **keywords: Any) -> Any:
        words.is_edited = True
        return edit(words, *arguments, **keywords)

    return noted


for _name in (
    *("append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"),
    *("__delitem__", "__iadd__", "__imul__", "__setitem__"),
):
    setattr(WordList, _name, _noting_edit(getattr(list, _name)))
