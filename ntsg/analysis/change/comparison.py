"""Which words differ between groups of documents, when, and how surely."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from ntsg.analysis.arguments import whole_number
from ntsg.analysis.change.accounts import Account, account
from ntsg.analysis.change.constants import ARRIVAL_RATIO, MIN_DOCUMENTS
from ntsg.analysis.change.design import Design, choose_documents, read_groups, too_little_evidence
from ntsg.analysis.change.frequency import RateFinding
from ntsg.analysis.change.kinds import MEANING
from ntsg.analysis.change.splits import Finding
from ntsg.analysis.change.topics import measure_topics
from ntsg.analysis.change.words import WordFindings, WordMeasurer
from ntsg.analysis.groups import By, keys_of, labels_of
from ntsg.analysis.shares import Estimate
from ntsg.arrays import Ids
from ntsg.corpus.indexing import CorpusOrIndex
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.arguments import several
from ntsg.queries.lookup import Lookup
from ntsg.runtime import Runtime
from ntsg.settings import DEFAULT_READING, Reading, Settings


class Change(NamedTuple):
    """How much a word's use, or its rate, differs between two sides of the groups.

    Attributes:
        word: The word, as the model spells it.
        score: For a change of use, about 0 if there is none and about 1 if the two sides' contexts
            are unrelated. For a change of rate, the base-2 logarithm of the higher rate over the
            lower.
        low, high: The score's 95% interval. `low` is above zero exactly if the change is
            significant.
        significant: Whether the change passes the false discovery rate, among the words compared.
        when: Over time, the first group after the turning point. It is None if the change is
            gradual, or too weak to date.
        when_low, when_high: The 95% interval for `when`.
        where: Among groups in no order, the one that stands out.
        q: The lowest false discovery rate at which the change would be significant.
        documents: How many documents the score rests on. It is 0 if too few have the word.
        kind: For a significant change of use, "meaning", "set phrase", "name" or "spelling". For
            one of rate, "arrives", "fades", "rises" or "falls" over time, and otherwise "commoner"
            or "rarer" in the group `where`.

    Example:
        >>> texts = open("corpus.txt", encoding="utf-8").readlines()
        >>> ntsg.compare(model, {"first": texts[:50], "last": texts[50:]}).changes[0].word
    """

    word: str
    score: float
    low: float
    high: float
    significant: bool
    when: str | None
    where: str | None
    q: float
    documents: int
    when_low: str | None = None
    when_high: str | None = None
    kind: str | None = None


class TopicChange(NamedTuple):
    """How much a topic's share of the text differs between the groups.

    Attributes:
        topic: The topic's number.
        change: The measured change, whose `word` lists the topic's likeliest words.
        shares: The topic's share of the text in each group.
    """

    topic: int
    change: Change
    shares: list[Estimate | None]


class GroupSize(NamedTuple):
    label: str
    documents: int
    words: int


class Comparison:
    """What `compare` found. It keeps an index of the corpus, to answer about any word.

    Each ranking is sorted by the lower end of the interval, so that a large score that rests on
    little evidence does not come first.

    Attributes:
        changes: The words, by change of use. Significant changes of meaning come first, then
            those of the other kinds, and then the rest.
        names: Names and numerals, ranked apart, since they follow events more than language.
        frequency_changes: The words by their change of rate. A score of 3 is a ratio of 2 ** 3.
            Those that arrive or fade come first, by the number of their documents.
        name_frequency_changes: The same for names and numerals.
        groups: Each group's label and size, in their order.
        ordered: Whether the groups are a line of time.
        left_out: How many documents were in no group.
        lacking: How many of those had no clear value for `by` or `within`.
        copies: How many further documents were not counted, since they repeat another.
        settings: What was asked for.

    Example:
        >>> texts = open("corpus.txt", encoding="utf-8").readlines()
        >>> found = ntsg.compare(model, {"first": texts[:50], "last": texts[50:]})
        >>> found.explain("war").periods[0].collocates
    """

    def __init__(
        self,
        model: Model,
        design: Design,
        words: Ids | None,
        runtime: Runtime,
        settings: dict[str, Any],
    ) -> None:
        self.model, self.settings, self.ordered = model, settings, design.ordered
        self.left_out, self.lacking, self.copies = design.left_out, design.lacking, design.copies
        self._design, self._runtime = design, runtime
        selection = design.selection
        documents = np.bincount(selection.groups, minlength=len(design.labels)).tolist()
        tokens = np.bincount(selection.groups, selection.sizes, len(design.labels)).astype(int)
        self.groups = list(map(GroupSize, design.labels, documents, tokens.tolist()))

        every_word = words is None
        if words is None:
            words = np.flatnonzero(selection.index.counts >= MIN_DOCUMENTS).astype(np.int32)
        self._measurer = WordMeasurer(model, design)
        found = list(self._measurer.measure_all(words, runtime))
        apart = {self._spelling(each) for each in found if each.is_name and every_word}
        changes = self._use_changes([each for each in found if each.use or not every_word])
        self.changes = _ranked(change for change in changes if change.word not in apart)
        self.changes.sort(
            key=lambda change: (not change.significant, change.kind not in (MEANING, None))
        )
        self.names = _ranked(change for change in changes if change.word in apart)
        rates = self._rate_changes(found)
        self.frequency_changes = [change for change in rates if change.word not in apart]
        self.name_frequency_changes = [change for change in rates if change.word in apart]
        self._findings = {each.word: each for each in found}
        self._significant = {change.word for change in changes if change.significant}

    def __repr__(self) -> str:
        return f"<ntsg.Comparison: {len(self.changes):,} words in {len(self.groups):,} groups>"

    def explain(self, word: str, passages: int = 2) -> Account:
        """Describe how a word's use differs, with `passages` quotations for each period."""
        passages = whole_number("passages", passages)
        with self._reading():
            (id_,) = ids = Lookup(self.model.parts).chosen([word])
            if found := self._findings.get(id_):
                is_significant = self._spelling(found) in self._significant
            else:
                (found,) = self._measurer.measure(ids)
                is_significant = self._use_changes([found])[0].significant
            split = found.use or (found.rate and found.rate.finding)
            pivot = split.pivot if split else len(self.groups) // 2
            return account(self._measurer.usage, id_, pivot, is_significant, passages)

    @cached_property
    def topics(self) -> list[TopicChange]:
        """The topics, by how much their shares of the text differ, relative to their size."""
        if not self.model.parts.topics:
            return []
        with self._reading():
            found = list(measure_topics(self.model.parts.topics, self._design, self._runtime))
        found.sort(key=lambda each: _by_lower_end(each[1]))
        names = [", ".join(word for word, _ in self.model.topic_words(t, 6)) for t, _, _ in found]
        changes = self._changes(names, [finding for _, finding, _ in found], [None] * len(found))
        topics = [
            TopicChange(t, c, shares) for (t, _, shares), c in zip(found, changes, strict=True)
        ]
        return sorted(topics, key=lambda topic: _rank(topic.change))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        index = self._design.selection.index
        with self.model.parts.unchanged(), index.unchanged(), self._runtime.running():
            yield

    def _spelling(self, found: WordFindings) -> str:
        return self.model.parts.vocabulary.words[found.word]

    def _use_changes(self, found: list[WordFindings]) -> list[Change]:
        measured = [each for each in found if each.use]
        measured.sort(key=lambda each: _by_lower_end(each.use))
        words, kinds = list(map(self._spelling, measured)), [each.kind for each in measured]
        too_rare = [self._spelling(each) for each in found if not each.use]
        return [
            *self._changes(words, [each.use for each in measured if each.use], kinds),
            *(Change(word, 0.0, 0.0, 1.0, False, None, None, 1.0, 0) for word in too_rare),
        ]

    def _rate_changes(self, found: list[WordFindings]) -> list[Change]:
        found = sorted(found, key=lambda each: _by_lower_end(each.rate and each.rate.finding))
        words = [self._spelling(each) for each in found if each.rate]
        rates = [each.rate for each in found if each.rate]
        kinds = list(map(self._direction, rates))
        changes = self._changes(words, [rate.finding for rate in rates], kinds, names_second=True)
        # The very largest ratios belong to the passing words of one year, so among the words that
        # arrive or fade, the most widely used come first.
        return sorted(
            _ranked(changes), key=lambda c: -c.documents * (c.significant and _is_arrival(c.score))
        )

    def _direction(self, rate: RateFinding) -> str:
        if not self.ordered:
            return "commoner" if rate.is_rise else "rarer"
        if _is_arrival(rate.finding.distance.score):
            return "arrives" if rate.is_rise else "fades"
        return "rises" if rate.is_rise else "falls"

    def _changes(
        self,
        words: list[str],
        findings: list[Finding],
        kinds: Sequence[str | None],
        names_second: bool = False,
    ) -> list[Change]:
        """One family of tests, under Benjamini and Hochberg's rule.

        That rule is stricter than a single interval of 95%, so the interval of a change that fails
        it is extended to zero. With `names_second`, even the second of two groups stands out.
        """
        p = [found.distance.p if found.distance.low > 0 else 1.0 for found in findings]
        q_values = benjamini_hochberg(np.array(p)).tolist()
        labels, changes = self._design.labels, []
        for word, (distance, pivot, bounds), kind, q in zip(
            words, findings, kinds, q_values, strict=True
        ):
            score, low, high, _, documents = distance
            change = Change(word, score, min(low, 0.0), high, False, None, None, q, documents)
            if q <= self.settings["fdr"]:
                change = change._replace(low=low, significant=True, kind=kind)
            if bounds and self.ordered:
                first, last = labels[bounds[0]], labels[bounds[1]]
                change = change._replace(when=labels[pivot], when_low=first, when_high=last)
            elif not self.ordered and (len(labels) > 2 or names_second):
                change = change._replace(where=labels[pivot] if bounds or low > 0 else None)
            changes.append(change)
        return changes


def compare(
    model: Model,
    corpus: CorpusOrIndex | Mapping[Any, CorpusOrIndex],
    by: By = None,
    words: Iterable[str] | None = None,
    *,
    between: Iterable[Any] | None = None,
    where: Mapping[str, Any] | None = None,
    within: By = None,
    ordered: bool | None = None,
    fdr: float = 0.05,
    reading: Reading = DEFAULT_READING,
    progress: bool = True,
) -> Comparison:
    """Rank words by how much their use differs between groups of documents, or over time.

    Args:
        model: One model for all the groups, usually trained on this corpus.
        corpus: Any corpus that `train` takes, an index, or a dict with one for each group.
        by: A field, "file" or "folder", with ":month", ":year" or ":decade" after it for dates. A
            list of them crosses their groups.
        words: The only words to compare. By default, all that enough documents have.
        between: The only groups to compare, in their order. A range, "1946..1989", is one group.
        where: The values or ranges that a document's fields must have, as in {"bloc": "East"}.
        within: Fields, as for `by`. Documents are compared only with those that have the same
            values, so by="party", within="date:decade" compares the parties decade by decade.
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
    named = list(map(str, corpus)) if isinstance(corpus, Mapping) and not keys_of(by) else None
    runtime = Runtime.of(
        Settings(threads=model.threads, backend=model.backend.name, progress=progress)
    )
    with model.parts.unchanged(), runtime.running():
        ids = None if words is None else Lookup(model.parts).chosen(several("words", words))
        with runtime.progress.stage("read", None) as meter:
            everything = read_groups(model, corpus, by, reading, meter.advance)
        with everything.index.unchanged():
            design = choose_documents(everything, where, within, wanted, wanted or named, ordered)
            settings = {
                "by": keys_of(by),
                "between": wanted,
                "where": where,
                "within": keys_of(within),
                "ordered": design.ordered,
                "fdr": fdr,
            }
            found = Comparison(model, design, ids, runtime, settings)
    if words is None and not found.changes + found.names:
        raise too_little_evidence(design)
    return found


def benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    """Each test's q-value. SciPy has this too, but takes most of a second to import it."""
    falling, q = np.argsort(-p), np.empty(len(p))
    q[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return q


def _is_arrival(log_ratio: float) -> bool:
    return 2**log_ratio >= ARRIVAL_RATIO


def _by_lower_end(finding: Finding | None) -> float:
    """The order of the changes that are not significant. It is fixed before their intervals are
    extended to zero, which would leave only the noisy scores to tell them apart."""
    return -finding.distance.low if finding else 0.0


def _rank(change: Change) -> tuple[bool, float]:
    return not change.documents, -max(change.low, 0)


def _ranked(changes: Iterable[Change]) -> list[Change]:
    return sorted(changes, key=_rank)
