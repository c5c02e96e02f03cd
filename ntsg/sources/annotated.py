"""The tokens of one document of a corpus that has a token on each line."""

from ntsg.sources.limits import check_record_size
from ntsg.sources.records import Document, document_of

_NO_LEMMA = ("", "_", "<unknown>", "@card@", "@ord@")  # the last three are TreeTagger's


class AnnotatedTokens:
    def __init__(self, label: str) -> None:
        self._label = label
        self._forms: list[str] = []
        self._lemmas: list[str] = []
        self._first_line = self._size = 0
        self._has_lemmas = False

    def __bool__(self) -> bool:
        return bool(self._forms)

    def add(self, form: str, lemma: str, line: int) -> None:
        """A token that has no lemma is its own."""
        if not self._forms:
            self._first_line, self._size, self._has_lemmas = line, 0, False
        self._forms.append(form.replace(" ", "\N{NO-BREAK SPACE}"))  # a space separates the tokens
        self._lemmas.append(form if lemma in _NO_LEMMA else lemma)
        self._has_lemmas |= lemma not in _NO_LEMMA
        self._size += len(form) + 1
        check_record_size(self._size, self._label)

    def finish(self, fields: dict[str, str]) -> Document:
        """The document so far. The next token begins another.

        Its text is a string, so that the word rule applies to it as to any other file's.
        """
        document = document_of(" ".join(self._forms), fields, self._first_line)
        lemmas, self._forms, self._lemmas = self._lemmas, [], []
        return document._replace(lemmas=lemmas if self._has_lemmas else None)
