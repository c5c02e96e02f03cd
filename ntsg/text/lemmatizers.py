"""Where lemmas come from: a language's dictionary, a user's table, or an annotated corpus.

A *form* is a word as the word rule gives it, such as "ran", and its *lemma* is the headword "run".
These classes only propose lemmas. corpus/lemmatizing.py decides among them.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from itertools import chain

from ntsg.errors import InputError, needing_extra
from ntsg.runtime.ranks import Ranks
from ntsg.sources.records import Document
from ntsg.text.tokenizer import Tokenizer

Pairs = Iterable[tuple[str, str]]  # of a form and its lemma

_SEPARATOR_IN_STORED_TABLE = re.compile("[\t\n\r]")
# A dictionary respells numerals, and has lemmas of several words, which no text would match.
_NOT_A_PLAIN_WORD = re.compile(r"[-\d\s\ud800-\udfff]")


class Lemmatizer(ABC):
    def note(self, document: Document) -> None:  # noqa: B027
        """Called with each document that is read, except those of plain text files."""

    def finish_reading(self, ranks: Ranks, has_earlier_lemmas: bool) -> None:  # noqa: B027
        """Called once on every rank, when all the documents have been noted."""

    @abstractmethod
    def propose(self, forms: Mapping[str, bool], tokenizer: Tokenizer) -> dict[str, str]:
        """The lemmas of those forms that have one.

        `forms` says of each whether it mostly has a capital within a sentence, which tells German
        "Essen" from "essen".
        """

    def public_forms(self, lemmas: Container[str], tokenizer: Tokenizer) -> dict[str, str]:
        """The forms of these lemmas that a model may store even if its corpus lacks them."""
        return {}


class DictionaryLemmatizer(Lemmatizer):
    def __init__(self, language: str) -> None:
        with needing_extra("lemmas", f"lemmas={language!r}"):
            import simplemma
            from simplemma.strategies import DefaultDictionaryFactory, DefaultStrategy
        factory = DefaultDictionaryFactory()
        try:
            self._dictionary = factory.get_dictionary(language)
        except ValueError:
            raise InputError(
                f"simplemma has no lemmas for the language {language!r}; give an ISO 639 code such "
                "as en, de or la, or a table of your own"
            ) from None
        strategy = DefaultStrategy(dictionary_factory=factory)
        self._lemmatize = simplemma.Lemmatizer(0, lemmatization_strategy=strategy).lemmatize
        self._language = language

    def propose(self, forms: Mapping[str, bool], tokenizer: Tokenizer) -> dict[str, str]:
        plain = list(filter(_is_plain_word, forms))
        written = (
            self._with_capital(f) if forms[f] and tokenizer.lowers_ascii else f for f in plain
        )
        lemmas = tokenizer.normalize([self._lemmatize(form, self._language) for form in written])
        return {
            form: lemma for form, lemma in zip(plain, lemmas, strict=True) if _is_plain_word(lemma)
        }

    def public_forms(self, lemmas: Container[str], tokenizer: Tokenizer) -> dict[str, str]:
        pairs = (
            (form, lemma)
            for form, lemma in self._dictionary.items()
            if (lemma in lemmas or lemma.lower() in lemmas) and _is_plain_word(form)
        )
        in_lower_case, with_capital = _by_case(pairs, tokenizer)
        return {f: lemma for f, lemma in (with_capital | in_lower_case).items() if lemma in lemmas}

    def _with_capital(self, form: str) -> str:
        """As an acronym if the dictionary has one, or else "US" would be the plural of "U"."""
        return form.upper() if form.upper() in self._dictionary else form.capitalize()


class TableLemmatizer(Lemmatizer):
    """Takes the lemmas from a list of pairs. If a form has several, the first counts."""

    def __init__(self, pairs: Pairs) -> None:
        self._pairs = pairs

    def propose(self, forms: Mapping[str, bool], tokenizer: Tokenizer) -> dict[str, str]:
        in_lower_case, with_capital = _by_case(self._pairs, tokenizer)
        by_case = with_capital | in_lower_case, in_lower_case | with_capital
        # Where the model keeps case, "Runs" at the start of a sentence is still a form of "run".
        found = (
            (form, by_case[has_capital].get(form) or in_lower_case.get(form.lower()))
            for form, has_capital in forms.items()
        )
        return {form: lemma for form, lemma in found if lemma}


class AnnotationLemmatizer(TableLemmatizer):
    """Each form takes its commonest lemma in the corpus, since queries are not annotated."""

    def __init__(self) -> None:
        super().__init__([])
        self._counts = Counter[tuple[str, str]]()

    def note(self, document: Document) -> None:
        if document.lemmas is not None and isinstance(document.text, str):
            self._counts.update(zip(document.text.split(" "), document.lemmas, strict=True))

    def finish_reading(self, ranks: Ranks, has_earlier_lemmas: bool) -> None:
        counts = sum(ranks.gather(self._counts), Counter[tuple[str, str]]())
        self._pairs = sorted(counts, key=lambda pair: (-counts[pair], pair))
        if not (counts or has_earlier_lemmas):
            raise InputError(
                "lemmas='corpus' needs a CoNLL-U or vertical file with a column of lemmas, and "
                "this corpus has none; give a language's code, such as lemmas='en' (--lemmas en)"
            )


def _is_plain_word(word: str) -> bool:
    return bool(word) and not _NOT_A_PLAIN_WORD.search(word)


def _by_case(pairs: Pairs, tokenizer: Tokenizer) -> tuple[dict[str, str], dict[str, str]]:
    """The pairs as the rule spells them: those whose form had no capital, and the others."""
    pairs = [pair for pair in pairs if not _SEPARATOR_IN_STORED_TABLE.search("".join(pair))]
    spelt = tokenizer.normalize(list(chain.from_iterable(pairs)))
    by_case: tuple[dict[str, str], dict[str, str]] = {}, {}
    for (written, _), form, lemma in zip(pairs, spelt[::2], spelt[1::2], strict=True):
        by_case[written[:1].isupper()].setdefault(form, lemma)
    return by_case
