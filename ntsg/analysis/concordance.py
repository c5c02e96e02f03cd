"""Every use of a word in a corpus, with its sense: `ntsg.concordance` and `ntsg.index`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple, Self, overload

import numpy as np

from ntsg.analysis.collocates import Collocates, find_collocates
from ntsg.analysis.constants import LISTED_COLLOCATES
from ntsg.analysis.groups import By, keys_of
from ntsg.analysis.selection import group_documents, named_fields, satisfying
from ntsg.analysis.tables import Row, write_csv
from ntsg.analysis.uses import sense_probabilities, subsense_uses
from ntsg.arrays import Floats, Offsets, blocks
from ntsg.backends.interner import Interner
from ntsg.corpus.excerpts import SHOWN_WORDS
from ntsg.corpus.index import Index, are_in_phrases
from ntsg.corpus.indexing import CorpusOrIndex, index_of
from ntsg.errors import InputError
from ntsg.io.outputs import check_output
from ntsg.io.replacement import PathLike
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.lookup import Lookup
from ntsg.queries.senses import Sense, branches
from ntsg.runtime.progress import Progress
from ntsg.senses.inventory import UNMATCHED_NAME
from ntsg.settings import DEFAULT_READING, Reading
from ntsg.sources import Document
from ntsg.text.tokenizer import as_line

if TYPE_CHECKING:
    from pandas import DataFrame

COLUMNS = ("before", "word", "after", "sense", "probability", "origin", "phrase")
SORTED_WORDS = 5  # of a context, that decide its place when uses are sorted
_USES_AT_ONCE = 1 << 11


class _UseTuple(NamedTuple):
    before: str
    word: str
    after: str
    sense: int | None
    probability: float | None
    origin: str
    fields: Mapping[str, Any]


class Use(_UseTuple):
    """One row of a concordance.

    Attributes:
        before, word, after: The text as it stands in the document.
        sense: An index in `model.senses(word)`, as `tag` gives it. None is "none of these".
        probability: That sense's probability, or None if the vocabulary lacks the word or phrase.
        origin: The word's file and line.
        fields: The document's fields. Any can be looked up by name, but only those that the query
            named are listed, so that the others reach no table by accident.
        name: What a user has called the sense, or None.
        phrase: The model's phrase within which the word stands, or None.

    Example:
        >>> before, word, after, *_ = ntsg.concordance(model, "corpus.txt", "bank")[0]
    """

    name: str | None = None
    phrase: str | None = None

    @property
    def label(self) -> str:
        """Its sense's name or number, as tables show it."""
        if self.sense is None:
            return "" if self.probability is None else UNMATCHED_NAME
        return self.name or str(self.sense)


class _NamedFields(dict[str, Any]):
    """The fields that a query has named. Looking up another one names it too."""

    def __init__(self, record: Document, keys: Iterable[str]) -> None:
        super().__init__(named_fields(record, keys))
        self._all = record.fields

    def __missing__(self, name: str) -> Any:
        return self._all[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self._all.get(name, default)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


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

    def __repr__(self) -> str:
        return f"<ntsg.Concordance: {len(self):,} uses of {self.word!r}>"

    def __len__(self) -> int:
        return len(self.places)

    @overload
    def __getitem__(self, which: int) -> Use: ...
    @overload
    def __getitem__(self, which: slice) -> Self: ...
    def __getitem__(self, which: int | slice) -> Use | Self:
        if isinstance(which, slice):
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
        number, subsense = _sense_number(self.model, self.word, sense)
        uses = self._take(self._senses == number)
        if subsense is None:
            return uses
        with self._unchanged():
            found = subsense_uses(self.model, self.corpus, self.word_id, uses.places, uses._senses)
        return uses._take(found[subsense].has_branch)

    def where(self, where: Mapping[str, Any]) -> Self:
        """The uses whose documents have these values or ranges, as in `compare`."""
        with self._unchanged():
            return self._take(satisfying(self.corpus, where, self._documents))._naming(where)

    def sample(self, count: int, seed: int = 0) -> Self:
        """A simple random sample of at most `count` uses, in their present order."""
        count, seed = _whole_number("sample", count), _whole_number("seed", seed)
        return self._take(self.corpus.sample(self.places, count, seed))

    def sorted(self, by: str) -> Self:
        """By the words to the "left" or the "right", going outward, or by a field."""
        with self._unchanged():
            if by not in ("left", "right"):
                groups, _ = group_documents(self.corpus, by, self._documents)
                return self._take(np.argsort(groups, kind="stable"))._naming([by])
            places, direction = (self.places, -1) if by == "left" else (self.last_places, 1)
            return self._take(_alphabetical_order(self.corpus, places, direction))

    def with_fields(self, fields: By) -> Self:
        """With these fields listed in each use, and as columns of its tables."""
        with self._unchanged():
            for key in keys_of(fields):  # which refuses a field that no document has
                group_documents(self.corpus, key, self._documents[:0])
        return self._naming(keys_of(fields))

    def with_context(self, words: int | None) -> Self:
        """Show this many words on each side of each use, or its whole document if None."""
        return replace(self, context=None if words is None else _whole_number("context", words))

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
            fields = [_NamedFields(record, self.keys) for record in corpus.records(records)]
            tokens, spellings = corpus.tokens_holding(self.places), parts.vocabulary.words
        names, unmatched = parts.inventory.names.get(self.word_id), self._probabilities.shape[1] - 1
        columns = self._senses, self._probabilities.max(axis=1), own_record, tokens
        rows = zip(excerpts, *(column.tolist() for column in columns), strict=True)
        uses = []
        for (before, word, after, origin, *_), sense, probability, record, token in rows:
            sense = None if sense == unmatched else sense
            probability = None if self.word_id < 0 else probability
            use = Use(before, word, after, sense, probability, origin, fields[record])
            if names and sense is not None:
                use.name = names[sense]
            if 0 <= self.word_id != token:
                use.phrase = spellings[token]
            uses.append(use)
        return uses

    def _take(self, which: np.ndarray | slice) -> Self:
        taken = replace(self, places=self.places[which], last_places=self.last_places[which])
        if "_probabilities" in vars(self):  # so that they are not worked out again
            vars(taken)["_probabilities"] = self._probabilities[which]
        return taken

    def _naming(self, keys: Iterable[str]) -> Self:
        named = replace(self, keys=tuple(dict.fromkeys([*self.keys, *keys])))
        if "_probabilities" in vars(self):
            vars(named)["_probabilities"] = self._probabilities
        return named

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


def index(
    model: Model,
    corpus: CorpusOrIndex,
    *,
    reading: Reading = DEFAULT_READING,
    progress: bool = False,
) -> Index:
    """Read a corpus once, so that later queries need not. An index holds the corpus's whole text.

    Args:
        model: The index serves this model, and any other with the same vocabulary and word rule.
        corpus: Any corpus that `train` takes. The path of a saved index opens that index.
        reading: How the corpus's files are read.
        progress: Show progress on standard error.

    Example:
        >>> ntsg.index(model, "corpus.txt").save("corpus.index")
    """
    encoder = _lookup(model).encoder
    with model.parts.unchanged(), Progress(shown=progress).stage("index", None) as meter:
        return index_of(corpus, encoder, reading, model.threads, advance=meter.advance)


def concordance(
    model: Model,
    corpus: CorpusOrIndex,
    word: str,
    sense: int | str | Sense | None = None,
    where: Mapping[str, Any] | None = None,
    sample: int | None = None,
    *,
    seed: int = 0,
    sort: str | None = None,
    fields: By = None,
    context: int | None = SHOWN_WORDS,
    reading: Reading = DEFAULT_READING,
) -> Concordance:
    """Every use of a word or phrase, within longer phrases too, with the sense that `tag` gives.

    Args:
        model: The model whose senses the uses get.
        corpus: Any corpus that `train` takes, an index, or the path of one.
        word: A word that the model knows, or several in a row.
        sense: Keep only this one: a `Sense`, its number, its name or "none of these". A
            sub-sense's number is a string, such as "0.1".
        where: The values or ranges that a document's fields must have, as in {"bloc": "East"}.
        sample: Keep a random sample of this many of the uses that remain.
        seed: The seed of that sample.
        sort: "left", "right" or a field. By default, the uses are in the corpus's order.
        fields: Fields to list with each use, besides those of `where` and `sort`.
        context: How many words to show on each side. None shows the whole document.
        reading: How the corpus's files are read.

    Example:
        >>> for use in ntsg.concordance(model, "corpus.txt", "bank", sample=5, sort="left"):
        ...     print(use.before, use.word, use.after, use.sense, use.origin)
    """
    lookup = _lookup(model)
    with model.parts.unchanged():
        form, ids = _words_sought(lookup, word)
        # Mistakes are refused before any reading.
        if sense is not None:
            _sense_number(model, form, sense)
        for name, value in [("sample", sample), ("seed", seed), ("context", context)]:
            _whole_number(name, value or 0)
        found = index_of(corpus, lookup.encoder, reading, model.threads, only=ids[:1])
        with found.unchanged():
            if len(ids) > 1:
                places, lasts = found.places_of_sequence(ids)
            else:
                places = lasts = (
                    found.places_of(*ids) if ids[0] >= 0 else found.places_of_unknown(form)
                )
    uses = Concordance(model, found, form, ids[0] if len(ids) == 1 else -1, places, lasts)
    uses = uses.with_context(context).with_fields(fields)
    uses = uses if where is None else uses.where(where)
    uses = uses if sense is None else uses.with_sense(sense)
    uses = uses if sample is None else uses.sample(sample, seed)
    return uses if sort is None else uses.sorted(sort)


def _lookup(model: Model) -> Lookup:
    if not isinstance(model, Model):
        raise InputError(f"model must be a Model, from `train` or `load`, not {model!r:.60}")
    return Lookup(model.parts)


def _words_sought(lookup: Lookup, word: str) -> tuple[str, list[int]]:
    """The word in the model's form and its id or, if it is several words, each one's."""
    if lookup.knows(word) or len(words := lookup.parts.tokenizer.words(word)) < 2:
        return lookup.form(word) or word, lookup.ids([word]).tolist()
    ids = list(map(lookup.find, words))
    if -1 in ids:
        raise lookup.unknown(words[ids.index(-1)])
    return " ".join(words), ids


def _sense_number(model: Model, word: str, sense: int | str | Sense) -> tuple[int, str | None]:
    """The sense's place in the word's list, after which comes "none of these". For a sub-sense,
    the place is that of the sense above it, and its own label follows."""
    if word not in model:
        raise InputError(f"the model has no senses of {word!r:.60}; leave sense= (--sense) out")
    inventory, id_ = model.parts.inventory, Lookup(model.parts).find(word)
    count, names = int(inventory.sense_counts[id_]), inventory.names.get(id_, [])
    numbers: dict[object, int] = {UNMATCHED_NAME: count, "none": count, "?": count}
    numbers |= {str(number): number for number in range(count)}
    numbers |= {name: number for number, name in enumerate(names)}
    label = sense.label if isinstance(sense, Sense) else str(sense)
    subsenses = [] if names else [each for each in branches(inventory, id_) if "." in each]
    if label in subsenses:
        if isinstance(sense, float):  # which cannot tell 0.1 from 0.10
            raise InputError(f"give the sub-sense's number as a string: {label!r}")
        return numbers[label.partition(".")[0]], label
    if label not in numbers:
        choices = ", ".join(map(repr, [*(names or range(count)), *subsenses, UNMATCHED_NAME]))
        raise InputError(f"{word!r:.60} has no sense {label!r:.60}; it has {choices}")
    return numbers[label], None


def _whole_number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 0:
        raise InputError(f"{name} must be a whole number of at least 0, not {value!r:.60}")
    return int(value)


def _alphabetical_order(corpus: Index, places: Offsets, direction: int) -> Offsets:
    """The order of these uses by the words on one side of each, as they are spelt in the text."""
    spellings, outward = Interner(), np.arange(SORTED_WORDS)
    words = np.empty((len(places), SORTED_WORDS), np.int32)
    for block in blocks(len(places), _USES_AT_ONCE):
        lines = b"".join(map(as_line, corpus.text_beside(places[block], SORTED_WORDS, direction)))
        ids, _, starts, _ = corpus.encoder.tokenizer.split(spellings, lines, False)
        nearest = starts[:-1] if direction > 0 else starts[1:] - 1
        found = np.append(ids, -1).take(nearest[:, None] + direction * outward, mode="clip")
        words[block] = np.where(outward < np.diff(starts)[:, None], found, -1)
    # The empty word comes last in the list, where -1 finds it, and first in the alphabet.
    folded = [*map(str.casefold, spellings.keys(np.arange(len(spellings)))), ""]
    ranks = np.unique(np.array(folded, object), return_inverse=True)[1]
    return np.lexsort(ranks[words].T[::-1])
