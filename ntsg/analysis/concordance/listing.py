"""The `Concordance`: a word's uses, to be filtered, ordered, counted and written as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, overload

import numpy as np

from ntsg.analysis.arguments import whole_number
from ntsg.analysis.collocates import Collocates, find_collocates
from ntsg.analysis.concordance.rows import NamedFields, Use
from ntsg.analysis.concordance.sense_labels import find_sense
from ntsg.analysis.concordance.sorting import alphabetical_order
from ntsg.analysis.constants import LISTED_COLLOCATES
from ntsg.analysis.groups import By, keys_of
from ntsg.analysis.selection import group_documents, satisfying
from ntsg.analysis.tables import Row, write_csv
from ntsg.analysis.uses import BranchUses, sense_probabilities, subsense_uses
from ntsg.arrays import Floats, Offsets, blocks
from ntsg.corpus.excerpts import SHOWN_WORDS
from ntsg.corpus.index import Index, are_in_phrases
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.senses import Sense

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = ("before", "word", "after", "sense", "probability", "origin", "phrase")
_USES_AT_ONCE = 1 << 11


@dataclass(frozen=True, eq=False, repr=False)
class Concordance(Sequence[Use]):
    """The uses of a word. It holds only their places, and reads each text when it is asked for.

    It can be counted, indexed, sliced and iterated over, and `pandas.DataFrame` takes it. The
    methods that choose or reorder uses return a new concordance.

    Example:
        >>> uses = ntsg.concordance(model, "corpus.txt", "bank")
        >>> len(uses), uses.with_sense(0).sorted("right")[:10], uses.counts()
    """

    model: Model
    corpus: Index
    word: str  # in the model's form
    word_id: int  # -1 if the vocabulary lacks the word or phrase, which then has no senses
    places: Offsets
    last_places: Offsets  # of each use's last word, which differs only for a sequence of words
    keys: tuple[str, ...] = ()  # the fields that the user has named
    context: int | None = SHOWN_WORDS
    subsense: str | None = None  # the label of the sub-sense to which the uses were narrowed

    def __repr__(self) -> str:
        return f"<ntsg.Concordance: {len(self):,} uses of {self.word!r}>"

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, which: int) -> Use: ...
    @overload
    def __getitem__(self, which: slice | np.ndarray) -> Self: ...
    def __getitem__(self, which: int | slice | np.ndarray) -> Use | Self:
        if isinstance(which, slice | np.ndarray):
            return self._take(which)
        return self._take(np.array([range(len(self))[which]]))._read()[0]

    def __iter__(self) -> Iterator[Use]:
        for block in blocks(len(self), _USES_AT_ONCE):
            yield from self._take(block)._read()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Concordance | list):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    # Choosing and ordering

    def with_sense(self, sense: int | str | Sense) -> Self:
        """The uses of one sense: a `Sense`, its number, its name or "none of these".

        A sub-sense, such as "0.1", has those of its parent's uses that fit it best.
        """
        number, subsense = find_sense(self.model, self.word, sense)
        uses = self._take(self._senses == number)
        if subsense is None:
            return uses
        return uses._take(uses._in_subsense(subsense).has_branch)._changed(subsense=subsense)

    def where(self, where: Mapping[str, Any]) -> Self:
        """The uses whose documents have these values or ranges, as in `compare`."""
        with self._unchanged():
            return self._take(satisfying(self.corpus, where, self._documents))._with_keys(where)

    def sample(self, count: int, seed: int = 0) -> Self:
        """A simple random sample of at most `count` uses, in their present order."""
        count, seed = whole_number("sample", count), whole_number("seed", seed)
        return self._take(self.corpus.sample(self.places, count, seed))

    def sorted(self, by: str) -> Self:
        """By the words to the "left" or the "right", going outward, or by a field."""
        with self._unchanged():
            if by not in ("left", "right"):
                groups, _ = group_documents(self.corpus, by, self._documents)
                return self._take(np.argsort(groups, kind="stable"))._with_keys([by])
            places, direction = (self.places, -1) if by == "left" else (self.last_places, 1)
            return self._take(alphabetical_order(self.corpus, places, direction))

    def with_fields(self, fields: By) -> Self:
        """With these fields listed in each use, and as columns of its tables."""
        with self._unchanged():
            for key in keys_of(fields):  # grouping refuses a field that no document has
                group_documents(self.corpus, key, self._documents[:0])
        return self._with_keys(keys_of(fields))

    def with_context(self, words: int | None) -> Self:
        """Show this many words on each side of each use, or its whole document if None."""
        return self._changed(context=None if words is None else whole_number("context", words))

    # Figures

    @property
    def in_phrases(self) -> int:
        """How many of the uses stand within one of the model's phrases."""
        return int(np.count_nonzero(are_in_phrases(self.places))) if self.word_id >= 0 else 0

    def counts(self, by: By = None) -> dict[str, list[int]]:
        """For each group that has uses, the count of each sense and, last, of "none of these".

        `by` is as in `compare`. Without it, there is one group, whose label is "".
        """
        senses, columns = self._senses, self._probabilities.shape[1]
        with self._unchanged():
            groups, labels = group_documents(self.corpus, by, self._documents)
        counts = np.bincount(groups * columns + senses, minlength=len(labels) * columns)
        return dict(zip(labels, counts.reshape(-1, columns).tolist(), strict=True))

    def collocates(self, topn: int = LISTED_COLLOCATES) -> Collocates:
        """The `topn` most typical words on each side of these uses, by logDice."""
        topn = whole_number("topn", topn)
        with self._unchanged():
            left, right = find_collocates(self.corpus, self.word, self.places, topn)
            if not np.array_equal(self.places, self.last_places):
                right = find_collocates(self.corpus, self.word, self.last_places, topn).right
        return Collocates(left, right)

    # Tables

    @property
    def columns(self) -> list[str]:
        """The header of `rows`. A field with the name of another column gets "field " in front."""
        return [*COLUMNS, *(f"field {key}" if key in COLUMNS else key for key in self.keys)]

    def rows(self) -> Iterator[Row]:
        """The uses as a table's rows, with each named field's value as `by` would label it."""
        for block in blocks(len(self), _USES_AT_ONCE):
            part = self._take(block)
            with self._unchanged():
                grouped = [group_documents(self.corpus, key, part._documents) for key in self.keys]
            values = ([labels[group] for group in groups] for groups, labels in grouped)
            for use, *fields in zip(part._read(), *values, strict=True):
                yield *use[:3], use.label, use.probability, use.origin, use.phrase, *fields

    def to_frame(self) -> "DataFrame":
        """`rows` as a pandas frame."""
        from pandas import DataFrame

        return DataFrame(self.rows(), columns=self.columns)

    def to_csv(self, path: PathLike, *, force: bool = False) -> None:
        """Write `rows` for a spreadsheet. An existing file is replaced only with `force`."""
        check_output(path, "table", force)
        write_csv(path, self.columns, self.rows())

    def _read(self) -> list[Use]:
        corpus, parts = self.corpus, self.model.parts
        with self._unchanged():
            excerpts = corpus.excerpts(self.places, self.context, self.last_places)
            records, own_record = np.unique(corpus.record_ids[self._documents], return_inverse=True)
            fields = [NamedFields(record, self.keys) for record in corpus.records(records)]
            tokens, spellings = corpus.tokens_holding(self.places), parts.vocabulary.words
        names, unmatched = parts.inventory.names.get(self.word_id), self._probabilities.shape[1] - 1
        columns = self._senses, self._shown_probabilities(), own_record, tokens
        rows = zip(excerpts, *(column.tolist() for column in columns), strict=True)
        uses = []
        for (before, word, after, origin, *_), sense, probability, record, token in rows:
            sense = None if sense == unmatched else sense
            probability = None if self.word_id < 0 else probability
            use = Use(before, word, after, sense, probability, origin, fields[record])
            use.subsense = self.subsense
            if names and sense is not None:
                use.name = names[sense]
            if self.word_id >= 0 and token != self.word_id:
                use.phrase = spellings[token]
            uses.append(use)
        return uses

    def _shown_probabilities(self) -> Floats:
        if self.subsense:
            return self._in_subsense(self.subsense).probabilities
        return self._probabilities.max(axis=1)

    def _in_subsense(self, label: str) -> BranchUses:
        with self._unchanged():
            found = subsense_uses(self.model, self.corpus, self.word_id, self.places, self._senses)
        return found[label]

    def _take(self, which: np.ndarray | slice) -> Self:
        taken = replace(self, places=self.places[which], last_places=self.last_places[which])
        if "_probabilities" in vars(self):  # so that they are not computed again
            vars(taken)["_probabilities"] = self._probabilities[which]
        return taken

    def _changed(self, **changes: Any) -> Self:
        """The same uses, shown in another way."""
        changed = replace(self, **changes)
        if "_probabilities" in vars(self):
            vars(changed)["_probabilities"] = self._probabilities
        return changed

    def _with_keys(self, keys: Iterable[str]) -> Self:
        return self._changed(keys=tuple(dict.fromkeys([*self.keys, *keys])))

    @cached_property
    def _probabilities(self) -> Floats:
        if self.word_id < 0:
            return np.ones((len(self), 1), np.float32)
        with self._unchanged():
            return sense_probabilities(self.model, self.corpus, self.word_id, self.places)

    @property
    def _senses(self) -> Offsets:
        return self._probabilities.argmax(axis=1)

    @cached_property
    def _documents(self) -> Offsets:
        return self.corpus.documents_at(self.places)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        with self.model.parts.unchanged(), self.corpus.unchanged():
            yield
