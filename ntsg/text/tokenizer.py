"""The word rule, which says how a text becomes words. It has two steps.

First the interner, our hash table in C, finds the runs: the raw tokens, as they are written. It
goes by a table of the characters' classes, and puts A-Z in lower case. Then each run is normalised
to its word. In bulk, only the distinct runs with one of `BYTES_TO_NORMALIZE` need the second step.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ntsg.arrays import Ids, Marks, Offsets
from ntsg.backends.interner import BEYOND_ASCII, Interner
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.text import characters, elision, segmentation
from ntsg.text.constants import MAX_CLAUSE_CHARACTERS, MAX_GAP_CHARACTERS
from ntsg.text.normalization import fold_compatibility, fold_typography, normalize_runs
from ntsg.text.punctuation import marks_of_tokens
from ntsg.text.spellings import after_capitals
from ntsg.text.stray_markup import without_markup

# The word rules, by the number that a model stores. A model keeps the rule that it was trained
# with, so any change to the words that are found must be a new rule with a new number.
ALPHANUMERIC_RULE = 1
WORD_BOUNDARY_RULE = 2
SEGMENTING_RULE = 3

# A run needs normalising if it has any of these bytes. The interner leaves I and a double S in
# capitals, since they may stand for the Turkish ı and the German ß. An apostrophe may follow an
# elided article, as in l'eau.
# A carriage return is what `as_line` makes of a line break, as in a word that is hyphenated there.
BYTES_TO_NORMALIZE = BEYOND_ASCII + b"IS'\r"

Text = str | Sequence[str]  # a string, or its tokens
Span = tuple[int, int]


@dataclass(frozen=True)
class Tokenizer:
    """A word rule with its settings. docs/input.md describes the default rule by example.

    `version` is the rule's number. Under `WORD_BOUNDARY_RULE`, words follow Unicode's word
    boundaries, so "don't" and "3.14" are one word each. Under `ALPHANUMERIC_RULE`, a word is any
    stretch of letters, accents and digits, so "don't" is two words, and no marks are kept.
    `SEGMENTING_RULE` refines the boundaries, and has ICU find the words in scripts without spaces.
    `segmented` turns that off, for a model that was trained where ICU is not installed.

    The last two rules drop a possessive and an elided article: "John's" is "john", and "l'eau" is
    "eau".

    With `tokenized`, text is split at white space only, and tokens stay exactly as they are.

    `lemmas` has a line for each form that counts under another word: the form, a tab and its lemma.
    """

    lowercase: bool = True
    tokenized: bool = False
    version: int = SEGMENTING_RULE
    segmented: bool = True
    lemmas: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if self.version not in (ALPHANUMERIC_RULE, WORD_BOUNDARY_RULE, SEGMENTING_RULE):
            raise InputError(f"this ntsg has no word rule {self.version!r}; upgrade ntsg")

    @classmethod
    def from_stored(cls, description: Mapping[str, Any], lemma_bytes: np.ndarray | None) -> Self:
        try:
            lemmas = "" if lemma_bytes is None else str(lemma_bytes.data, "utf-8", "surrogatepass")
        except UnicodeDecodeError:
            raise InputError("its lemmas are not UTF-8") from None
        return cls(**description, lemmas=lemmas)

    @staticmethod
    def table_as_text(lemma_by_form: Mapping[str, str]) -> str:
        """A value for `lemmas`. It is sorted, so that it tells nothing of the corpus's order."""
        pairs = sorted(lemma_by_form.items())
        return "".join([f"{form}\t{lemma}\n" for form, lemma in pairs])

    def words(self, text: Text) -> list[str]:
        """The words of a text. A list of tokens is taken as it is, apart from lemmas."""
        return [word for word, _, _ in self.spans(text)]

    def spans(self, text: Text) -> list[tuple[str, int, int]]:
        """Each word with its start and end, in characters for a string and tokens for a list."""
        if not isinstance(text, str):
            return [(self.lemma(token), place, place + 1) for place, token in enumerate(text)]
        line = as_line(text)
        spans = self._run_spans(line)
        cleaned = self._without_markup(line).decode(errors="surrogatepass")
        words = self.normalize([cleaned[start:end] for start, end in spans])
        return [(word, start, end) for word, (start, end) in zip(words, spans, strict=True)]

    def split(
        self, table: Interner, lines: bytes, locate: bool = False
    ) -> tuple[Ids, Marks, Offsets, Offsets]:
        """Find the runs in some UTF-8 that has one document a line, and count them in `table`.

        Returns each token's id in the table, its marks, the place of each line's first token and,
        with `locate`, each token's span in characters from the start of its line.
        """
        lines = self._without_markup(lines)
        is_ascii = lines.isascii()
        separated = None if is_ascii or not self.uses_icu else segmentation.with_separators(lines)
        ids, marks, starts, spans = table.split(
            separated or lines, self.class_table(is_ascii), self.lowers_ascii, locate
        )
        if separated and locate:
            spans = segmentation.spans_without_separators(separated, starts, spans)
        if self.tokenized:
            marks = marks_of_tokens(table, ids)
        return ids, marks, starts, spans

    def normalize(self, runs: list[str]) -> list[str]:
        """The word that each run stands for."""
        forms = self._forms(runs)
        return list(map(self.lemma_by_form.get, forms, forms)) if self.lemmas else forms

    def lemma(self, form: str) -> str:
        return self.lemma_by_form.get(form, form)

    @cached_property
    def lemma_by_form(self) -> dict[str, str]:
        cells = self.lemmas.replace("\t", "\n").split("\n")
        return dict(zip(cells[::2], cells[1::2], strict=False))  # the last cell is empty

    @cached_property
    def lemma_by_capitals(self) -> dict[str, str]:
        """The same for the forms that capitals change: "strassen" gives "straße"."""
        pairs = self.lemma_by_form.items()
        return {after_capitals(form): lemma for form, lemma in pairs if not form.isascii()}

    def spaced(self, phrase: str) -> str:
        """A phrase with spaces in place of any hyphens or underscores between its words."""
        return re.sub(r"(?<=\S)[-_\u2010\u2011](?=\S)", " ", phrase)

    def safe_cut(self, text: str) -> int:
        """A place to cut an unfinished text, such that what follows cannot change a word before it.

        That is before the last run, which may yet continue, and before the punctuation that leads
        up to it. ICU's words depend on the rest of their clause, so a clause counts as one run
        here, unless it is too long to wait for. Stray markup is not considered: a tag or an entity
        that is cut in two is read as text. Callers cut here only within an enormous line.
        """
        spans = replace(self, segmented=False)._run_spans(as_line(text))
        if spans and spans[-1][1] - spans[-1][0] > MAX_CLAUSE_CHARACTERS:
            spans = self._run_spans(as_line(text))
        last_start, last_end = spans[-1] if spans else (0, 0)
        previous_end = spans[-2][1] if len(spans) > 1 else 0
        if len(text) - last_end > MAX_GAP_CHARACTERS:
            # No word is near the end. But a final "'s" is held back, as it may begin "'sword".
            return len(text) - len("'s")
        return max(previous_end, last_start - MAX_GAP_CHARACTERS)

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the fields that are settings of `train`."""
        return {"lowercase": self.lowercase, "tokenized": self.tokenized}

    @property
    def description(self) -> dict[str, Any]:
        """What a file's header holds. The lemmas are an array of the file, `lemma_bytes`."""
        return self.settings | {"version": self.version, "segmented": self.segmented}

    @property
    def lemma_bytes(self) -> np.ndarray | None:
        encoded = self.lemmas.encode("utf-8", "surrogatepass")
        return np.frombuffer(encoded, np.uint8) if encoded else None

    @property
    def lowers_ascii(self) -> bool:
        """Whether the interner puts A-Z in lower case as it finds the runs."""
        return self.lowercase and not self.tokenized

    @property
    def follows_word_boundaries(self) -> bool:
        """Whether text is split at Unicode's word boundaries.

        Only then is punctuation recorded, stray markup removed, and a word's spellings merged.
        """
        return self.version >= WORD_BOUNDARY_RULE and not self.tokenized

    @property
    def uses_icu(self) -> bool:
        return self.version >= SEGMENTING_RULE and self.segmented and not self.tokenized

    @property
    def searches_within_tokens(self) -> bool:
        """Whether an unknown token is searched for known ones, as "Apple," is for "apple"."""
        return self.version >= WORD_BOUNDARY_RULE and self.tokenized

    def class_table(self, only_ascii: bool = False) -> bytes:
        """The table of the characters' classes, by which the interner finds this rule's runs."""
        if self.tokenized:
            return characters.white_space_table()
        if self.version == SEGMENTING_RULE:
            return characters.segmenting_table(only_ascii)
        if self.version == ALPHANUMERIC_RULE:
            return characters.alphanumeric_table(only_ascii)
        return characters.word_boundary_table(only_ascii)

    def _forms(self, runs: list[str]) -> list[str]:
        if self.tokenized or not runs:
            return runs
        respell = fold_compatibility if self.version == ALPHANUMERIC_RULE else fold_typography
        words = normalize_runs(runs, self.lowercase, respell)
        is_latest = self.version == SEGMENTING_RULE
        elide = elision.without_elision if is_latest else elision.without_elision_in_earlier_rules
        return [elide(run, w) if "'" in w else w for run, w in zip(runs, words, strict=True)]

    def _run_spans(self, line: bytes) -> list[list[int]]:
        _, _, _, spans = self.split(Interner(), line, locate=True)
        return spans.tolist()

    def _without_markup(self, lines: bytes) -> bytes:
        return without_markup(lines) if self.follows_word_boundaries else lines


DEFAULT_TOKENIZER = Tokenizer()


def as_line(text: str) -> bytes:
    """A text as one line of UTF-8. Line feeds become carriage returns, which keeps the offsets."""
    return text.replace("\n", "\r").encode("utf-8", "surrogatepass") + b"\n"
