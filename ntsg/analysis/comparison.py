"""Which words differ between groups of documents, when, and how surely."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import compress
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np

from ntsg.analysis.accounts import Account, account, mean_estimates
from ntsg.analysis.contrast import MIN_DOCUMENTS, Contrasts, Table, contrast
from ntsg.analysis.dates import time_of
from ntsg.analysis.groups import (
    By,
    Grouping,
    covering,
    group_order,
    is_lacking,
    keys_of,
    labels_of,
)
from ntsg.analysis.ranking import measure_words
from ntsg.analysis.selection import Selection
from ntsg.analysis.shares import Estimate, quantile
from ntsg.analysis.uses import WordUses
from ntsg.arrays import LANES, Floats, Offsets, offsets_of
from ntsg.corpus.indexing import Advance, CorpusOrIndex, build_index, documents_of, index_of
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.arguments import several
from ntsg.queries.lookup import Lookup
from ntsg.runtime import Runtime
from ntsg.settings import DEFAULT_READING, Reading, Settings
from ntsg.sources import Document

MAX_GROUPS = 5000
NAME_SHARE = 0.75  # of a word's uses within sentences that have a capital, if it is a name
CAPITALISED_NOUNS = 0.22  # the share of all such uses from which capitals mark more than names
# Among thousands of rare words, some have a great change that is one episode in a few documents.
# So a score is held below the root of its documents over this, which leaves small ones as they are.
CAUTION = 200
TOPIC_DOCUMENTS = 30_000  # that are sampled, evenly from the groups


class Change(NamedTuple):
    """How much a word differs between the groups.

    Example:
        >>> texts = open("corpus.txt", encoding="utf-8").readlines()
        >>> ntsg.compare(model, {"first": texts[:50], "last": texts[50:]}).changes[0].word
    """

    word: str
    score: float  # 0 for no change, about which chance scatters it, and near 1 for a new meaning
    low: float  # its interval of 95%
    high: float
    significant: bool  # under the false discovery rate
    when: str | None  # over time, the first group after its turning point
    where: str | None  # of several groups in no order, the one that stands out
    q: float  # the least false discovery rate at which it is significant
    documents: int  # that the score rests on; 0 if too few have the word


class TopicChange(NamedTuple):
    topic: int
    change: Change  # whose `word` has the topic's likeliest words
    shares: list[Estimate | None]  # its mean share of a document, in each group


class GroupSize(NamedTuple):
    label: str
    documents: int
    words: int


class Comparison:
    """What `compare` found. It keeps an index of the corpus, to answer about any word.

    Attributes:
        changes: The words, most changed first.
        names: Names and numerals, ranked apart, since they follow events more than language.
        groups: Each group's label and size, in their order.
        ordered: Whether the groups are a line of time.
        left_out: How many documents were in no group.
        settings: What was asked for.

    Example:
        >>> texts = open("corpus.txt", encoding="utf-8").readlines()
        >>> found = ntsg.compare(model, {"first": texts[:50], "last": texts[50:]})
        >>> found.explain("war").periods[0].collocates
    """

    def __init__(
        self,
        model: Model,
        selection: Selection,
        words: np.ndarray | None,
        runtime: Runtime,
        settings: dict[str, Any],
        left_out: int,
    ) -> None:
        self.model, self.settings, self.left_out = model, settings, left_out
        self._selection, self._runtime, self.ordered = selection, runtime, bool(settings["ordered"])
        sizes = [
            np.bincount(selection.groups, each, len(selection.labels))
            for each in (None, selection.sizes)
        ]
        self.groups = list(
            map(GroupSize, selection.labels, *(s.astype(int).tolist() for s in sizes))
        )

        sought = np.flatnonzero(selection.document_frequencies >= 2 * MIN_DOCUMENTS).astype(
            np.int32
        )
        sought = sought if words is None else words
        found = measure_words(model.parts, selection, sought, self.ordered, runtime)
        ids, spellings = found.subjects.tolist(), model.parts.vocabulary.words
        self._pivots = dict(zip(ids, found.groups.tolist(), strict=True))
        changes = self._changes(found, [spellings[word] for word in ids])
        is_apart = (
            _are_names(selection)[found.subjects] if words is None else np.zeros(len(ids), bool)
        )
        rare = sought[:0] if words is None else np.setdiff1d(words, found.subjects)
        unknown = [
            Change(spellings[word], 0.0, 0.0, 1.0, False, None, None, 1.0, 0) for word in rare
        ]
        self.changes = _ranked([*compress(changes, ~is_apart), *unknown])
        self.names = _ranked(compress(changes, is_apart))

    def __repr__(self) -> str:
        return f"<ntsg.Comparison: {len(self.changes):,} words in {len(self.groups):,} groups>"

    def explain(self, word: str, passages: int = 2) -> Account:
        """A word's senses, rates, neighbours, collocates and so many `passages` on each side."""
        model, selection = self.model, self._selection
        with model.parts.unchanged(), selection.index.unchanged(), self._runtime.running():
            (id_,) = ids = Lookup(model.parts).chosen([word])
            pivot = 1 if len(self.groups) == 2 else self._pivots.get(id_)
            if pivot is None:
                quiet = Runtime.of(Settings(threads=1, progress=False))
                found = measure_words(model.parts, selection, ids, self.ordered, quiet)
                pivot = int(found.groups[0]) if len(found.groups) else len(self.groups) // 2
            spelt = model.parts.vocabulary.words[id_]
            return account(spelt, WordUses(model, selection, id_), pivot, self.ordered, passages)

    @cached_property
    def topics(self) -> list[TopicChange]:
        """The topics, by how much their shares of a document differ, relative to their size."""
        if not self.model.has_topics:
            return []
        with (
            self.model.parts.unchanged(),
            self._selection.index.unchanged(),
            self._runtime.running(),
        ):
            shares, bounds = self._topic_shares()
        groups = np.arange(len(self.groups)).repeat(np.diff(bounds))

        def measure(topic: int) -> Contrasts:
            rows = np.pad(shares[:, topic, None], ((0, 0), (0, LANES - 1)))
            table = Table(rows, np.full(len(rows), topic), groups)
            # So that a topic which only one side has scores one.
            return contrast(
                table, lambda means: 1 / (2 * means + 1e-9), self.ordered, self._runtime.backend
            )

        found = Contrasts.joined(list(map(measure, range(shares.shape[1]))))
        numbers = found.subjects.tolist()
        names = [", ".join(word for word, _ in self.model.topic_words(t, 6)) for t in numbers]
        topics = [
            TopicChange(topic, change, mean_estimates(shares[:, topic], bounds))
            for topic, change in zip(numbers, self._changes(found, names), strict=True)
        ]
        return sorted(topics, key=lambda topic: -topic.change.score)

    def _changes(self, found: Contrasts, names: list[str]) -> list[Change]:
        from scipy.stats import false_discovery_control

        q = false_discovery_control(found.p) if len(found.p) > 1 else found.p
        raw = found.scores + np.outer([0, -1, 1], quantile(found.documents - 2) * found.errors)
        scores, low, high = raw / np.sqrt(1 + raw**2 * CAUTION / found.support)
        labels, none = np.array(self._selection.labels, object)[found.groups], np.full(len(q), None)
        when = labels if self.ordered else none
        where = labels if not self.ordered and len(self.groups) > 2 else none
        columns = scores, low, high, q <= self.settings["fdr"], when, where, q, found.documents
        return list(map(Change, names, *(column.tolist() for column in columns)))

    def _topic_shares(self) -> tuple[Floats, Offsets]:
        selection, topics, runtime = self._selection, self.model.parts.topics, self._runtime
        assert topics is not None
        chances = TOPIC_DOCUMENTS / len(self.groups) / np.bincount(selection.groups)
        chosen = (
            runtime.random("documents").random(len(selection.groups)) < chances[selection.groups]
        )

        def shares_of(block: slice) -> Floats:
            documents = block.start + np.flatnonzero(chosen[block])
            ids, _ = selection.index.tokens_at(selection.positions_in(documents))
            return topics.document_shares(
                runtime.backend, ids, offsets_of(selection.sizes[documents])
            )

        shares = np.concatenate(list(runtime.map(shares_of, selection.blocks())))
        groups = selection.groups[chosen][filled := shares.any(axis=1)]
        sizes = np.bincount(groups, minlength=len(self.groups))
        return shares[filled][np.argsort(groups, kind="stable")], offsets_of(sizes)


def compare(
    model: Model,
    corpus: CorpusOrIndex | Mapping[Any, CorpusOrIndex],
    by: By = None,
    words: Iterable[str] | None = None,
    *,
    between: Iterable[Any] | None = None,
    where: Mapping[str, Any] | None = None,
    ordered: bool | None = None,
    fdr: float = 0.05,
    reading: Reading = DEFAULT_READING,
    progress: bool = True,
) -> Comparison:
    """Rank words by how much their meaning differs between groups of documents, or over time.

    Args:
        model: One model for all the groups, usually trained on this corpus.
        corpus: Any corpus that `train` takes, an index, or a dict with one for each group.
        by: A field, "file" or "folder", with ":month", ":year" or ":decade" after it for dates. A
            list of them crosses their groups.
        words: The only words to compare. By default, all that enough documents have.
        between: The only groups to compare, in their order. A range, "1946..1989", is one group.
        where: The values or ranges that a document's fields must have, as in {"bloc": "East"}.
        ordered: Whether the groups are a line of time. By default, if their labels are dates.
        fdr: The false discovery rate: the expected share of flukes among the significant words.
        reading: How the corpus's files are read.
        progress: Show progress on standard error.

    Example:
        >>> texts = open("corpus.txt", encoding="utf-8").readlines()
        >>> ntsg.compare(model, {"first": texts[:50], "last": texts[50:]}).changes[:10]
    """
    if not isinstance(model, Model):
        raise InputError(f"model must be a Model, from `train` or `load`, not {model!r:.60}")
    if not isinstance(fdr, float) or not 0 < fdr < 1:
        raise InputError(f"fdr must be a number between 0 and 1, not {fdr!r}")
    if not isinstance(corpus, Mapping) and not keys_of(by):
        raise InputError("name the groups: give by= (--by) a field, 'file' or 'folder'")
    wanted = None if between is None else list(dict.fromkeys(labels_of(between)))
    runtime = Runtime.of(
        Settings(threads=model.threads, backend=model.backend.name, progress=progress)
    )
    with model.parts.unchanged(), runtime.running():
        lookup = Lookup(model.parts)
        ids = None if words is None else lookup.chosen(several("words", words))
        with runtime.progress.stage("read", None) as meter:
            everything = _grouped(model, corpus, by, reading, meter.advance)
        with everything.index.unchanged():
            selection = everything.where(where).regrouped(partial(_group_of, wanted))
        if len(selection.labels) > MAX_GROUPS:
            raise InputError(
                f"there are over {MAX_GROUPS:,} groups, such as {selection.labels[-1]!r:.60}; for "
                "dates, add :month, :year or :decade to by= (--by)"
            )
        left_out = len(everything.documents) - len(selection.documents)
        named = list(map(str, corpus)) if isinstance(corpus, Mapping) and not keys_of(by) else None
        selection = selection.sorted_as(
            _in_order(selection.labels, wanted or named, everything.labels, left_out)
        )
        if ordered is None:
            times = [time_of(label) for label in selection.labels]
            ordered = None not in times and times == sorted(times)  # type: ignore[type-var]
        settings = {
            "by": keys_of(by),
            "between": wanted,
            "where": where,
            "ordered": ordered,
            "fdr": fdr,
        }
        with selection.index.unchanged():
            found = Comparison(model, selection, ids, runtime, settings, left_out)
    if words is None and not found.changes + found.names:
        raise InputError(
            f"no word is in {MIN_DOCUMENTS} documents on each side, and there are "
            f"{len(selection.groups):,} in all; give shorter ones. If a folder's files have one a "
            "line, add shards=True (--shards)"
        )
    return found


def _grouped(
    model: Model,
    corpus: CorpusOrIndex | Mapping[Any, CorpusOrIndex],
    by: By,
    reading: Reading,
    advance: Advance,
) -> Selection:
    """All the documents. In a dict of corpora, a label begins with its corpus's name."""
    encoder = Lookup(model.parts).encoder
    if not isinstance(corpus, Mapping):
        index = index_of(corpus, encoder, reading, model.threads, advance=advance)
        with index.unchanged():
            return Selection.of(index, by)
    numbers: dict[str, int] = {}
    groups = array("i")

    def documents() -> Iterator[Document]:
        for name, source in corpus.items():
            found, folder = documents_of(source, encoder, reading)
            grouping = Grouping(by, folder)
            for document in grouping.checked(found):
                label = " / ".join(filter(None, [str(name), grouping.label(document)]))
                groups.append(numbers.setdefault(label, len(numbers)))
                yield document

    index = build_index(documents(), encoder, model.threads, advance=advance)
    kept = np.flatnonzero(~index.is_blank)
    return Selection(index, kept, np.array(groups, np.int32)[kept], list(numbers), keys_of(by))


def _group_of(wanted: list[str] | None, label: str) -> str | None:
    if wanted:
        return covering(wanted, label)
    return None if not label or is_lacking(label) else label


def _in_order(
    labels: list[str], wanted: list[str] | None, all_labels: list[str], left_out: int
) -> list[str]:
    others = ", ".join(map(repr, sorted(all_labels, key=group_order)[:12]))
    if absent := [label for label in wanted or () if label not in labels]:
        raise InputError(
            f"no document is in the group {absent[0]!r}; there are: {others or 'none'}"
        )
    if len(labels) < 2:
        raise InputError(
            f"it takes two groups to compare, and there is {repr(labels[0]) if labels else 'none'} "
            f"({left_out:,} documents were left out); check by= (--by) and where= (--where)"
        )
    return wanted or sorted(labels, key=group_order)


def _are_names(selection: Selection) -> np.ndarray:
    """Numerals, lone letters, and words with a capital within sentences, unless all nouns are."""
    counts = selection.capital_counts()
    capitals, uses = counts[1], counts.sum(axis=0)
    found = (capitals > NAME_SHARE * uses) & (capitals.sum() < CAPITALISED_NOUNS * uses.sum())
    vocabulary = selection.index.encoder.vocabulary
    letters = np.array(list(map(vocabulary.table.find, ascii_letters)))
    found[vocabulary.numerals] = found[letters[letters >= 0]] = True
    return found


def _ranked(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=lambda change: -change.score)
