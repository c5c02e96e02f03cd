"""The sense inventory: which prototypes each sense has, and how well a context fits them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Codes, Floats, Ids, Offsets, indices_in_ranges, offsets_of
from ntsg.backends import Backend
from ntsg.backends.checked import SenseKernels
from ntsg.backends.jobs import Meanings, Posteriors, SenseTables
from ntsg.context.space import ContextSpace
from ntsg.corpus.targets import Targets
from ntsg.errors import InputError
from ntsg.lazy import cached_property
from ntsg.senses.classifiers import NO_CLASSIFIER, Classifier, Classifiers, features_of
from ntsg.senses.prototypes import GRANULARITIES, Prototypes
from ntsg.settings import Constants

UNMATCHED = -1  # in place of a sense's number, for a use that fits no sense
UNMATCHED_NAME = "none of these"
NO_CASES = np.empty(0, np.int8)
# A row's origin: found by training, learnt from uses like a user's examples, or one such example.
FOUND, GROWN, EXAMPLE = 0, 1, 2


class Entry(NamedTuple):
    """Some rows of an inventory, usually one word's. `Inventory` describes the fields."""

    prototypes: Prototypes
    senses: NDArray[np.int8]
    priors: Floats
    residual_weights: Floats
    origins: NDArray[np.int8]

    @classmethod
    def of(cls, prototypes: Prototypes, origin: int = FOUND) -> "Entry":
        """All the prototypes as sense 0, each with its share as its prior."""
        shares, senses = prototypes.shares, np.zeros(len(prototypes.shares), np.int8)
        return cls(prototypes, senses, shares, shares, np.full_like(senses, origin))

    @classmethod
    def concatenate(cls, entries: Iterable["Entry"]) -> "Entry":
        prototypes, *columns = zip(*entries, strict=True)
        return cls(Prototypes.concatenate(prototypes), *map(np.concatenate, columns))

    def take(self, rows: np.ndarray | slice) -> "Entry":
        columns = self.senses[rows], self.priors[rows], self.residual_weights[rows]
        return Entry(self.prototypes.take(rows), *columns, self.origins[rows])

    def with_shares(self, shares: Floats) -> "Entry":
        return self._replace(prototypes=replace(self.prototypes, shares=shares))

    def relabelled(self, sense: int) -> "Entry":
        """With every row in this sense. Shares count only uses that have a sense, so rows that
        become UNMATCHED lose theirs."""
        entry = self.with_shares(self.prototypes.shares * (sense != UNMATCHED))
        return entry._replace(senses=np.full_like(self.senses, sense))


class Definition(NamedTuple):
    """The senses that a user has given one word."""

    names: list[str]
    entry: Entry
    classifier: Classifier = NO_CLASSIFIER


@dataclass(frozen=True)
class Inventory:
    """Every word's senses, as one table with a row for each prototype.

    First come the prototypes that training found, word by word. After them come those of the words
    that a user has defined. Such a word is answered from its defined rows, but its found ones stay,
    so that it can be defined again.

    A word that was too rare to examine has no rows, and one sense that fits every context.
    """

    starts: Offsets  # (words + 1,): where each word's found rows begin
    defined: Ids  # the defined words, in rising order
    defined_starts: Offsets  # (defined words + 1,): where each one's defined rows begin
    prototypes: Prototypes
    senses: NDArray[np.int8]  # each row's place in its word's list of senses, or UNMATCHED
    priors: Floats  # each row's prior odds, which are usually its share
    residual_weights: Floats  # how much of the word's residual each row gets; see `meanings`
    origins: NDArray[np.int8]  # of each row: FOUND, GROWN or EXAMPLE
    names: Mapping[int, list[str]]  # of each defined word's senses
    classifiers: Classifiers  # of the defined words
    granularity: str
    has_trees: bool  # if not, the senses exist only at the present granularity
    capitals_mark_names: bool  # if not, as in German or in lower-case text, no sense is a name
    constants: Constants

    @classmethod
    def of(cls, prototypes: Prototypes, space: ContextSpace) -> Self:
        """From found prototypes in any order, at the normal granularity."""
        if (np.diff(prototypes.words) < 0).any():
            prototypes = prototypes.take(np.argsort(prototypes.words, kind="stable"))
        starts = offsets_of(np.bincount(prototypes.words, minlength=space.word_count))
        return cls.of_entry(Entry.of(prototypes), starts, space.constants).cut("normal")

    @classmethod
    def unexamined(cls, space: ContextSpace) -> Self:
        """In which every word has one sense."""
        return cls.of(Prototypes.empty(space.size), space)

    @classmethod
    def of_entry(cls, entry: Entry, starts: Offsets, constants: Constants) -> Self:
        """With these rows as the found ones, and no defined word."""
        return cls(
            starts,
            np.empty(0, np.int32),
            starts[-1:],
            *entry,
            names={},
            classifiers=Classifiers.of([]),
            granularity="normal",
            has_trees=True,
            capitals_mark_names=False,
            constants=constants,
        )

    @classmethod
    def of_word(cls, found: Entry, definition: Definition, constants: Constants) -> Self:
        """With only one word, whose id is 0."""
        starts = offsets_of([len(found.senses)])
        return cls.of_entry(found, starts, constants).with_words({0: definition})

    # Making other inventories

    def cut(self, granularity: str) -> Self:
        """The same trees at another granularity. Defined words stay as they are."""
        if granularity not in GRANULARITIES:
            raise InputError(
                f"granularity must be one of {', '.join(GRANULARITIES)}, not {granularity!r}"
            )
        if not self.has_trees and granularity != self.granularity:
            raise InputError(
                f"this model was saved without trees of senses, so it has no {granularity} cut; "
                "train it again"
            )
        found_rows = slice(self.starts[-1])
        found = self.prototypes.take(found_rows)
        senses, residual_weights = self.senses.copy(), self.residual_weights.copy()
        senses[found_rows] = found.cuts[:, GRANULARITIES.index(granularity)]
        sense_ids = self.starts[found.words] + senses[found_rows]  # distinct across all words
        sense_shares = np.bincount(sense_ids, found.shares)[sense_ids]
        # Copies of a passage shaped the word's vector but not its senses, so they explain some of
        # the residual, and the senses get only the rest.
        residual_weights[found_rows] = sense_shares * found.non_duplicate_share
        return replace(
            self, senses=senses, residual_weights=residual_weights, granularity=granularity
        )

    def subset(self, words: Ids) -> Self:
        """The found senses of only these words, which get the ids 0, 1, 2 and so on."""
        begin, end = self.ranges(words, found=True).T
        owners, rows = indices_in_ranges(begin, end - begin)
        prototypes = self.prototypes.take(rows)
        entry = Entry.of(replace(prototypes, words=owners.astype(np.int32)))
        subset = self.of_entry(entry, offsets_of(end - begin), self.constants)
        return replace(subset, capitals_mark_names=self.capitals_mark_names).cut(self.granularity)

    def with_words(self, words: Mapping[int, Definition]) -> Self:
        """With these words defined."""
        earlier = {word: self.definition(word) for word in self.names}
        defined = dict(sorted((earlier | dict(words)).items()))
        entries = [definition.entry for definition in defined.values()]
        rows = Entry.concatenate([self._rows(0, self.starts[-1]), *entries])
        return replace(
            self,
            defined=np.array(list(defined), np.int32),
            defined_starts=self.starts[-1] + offsets_of([len(entry.senses) for entry in entries]),
            names={word: definition.names for word, definition in defined.items()},
            classifiers=Classifiers.of([definition.classifier for definition in defined.values()]),
            **rows._asdict(),
        )

    # Looking up words. Wherever an array has an entry for each word, it has one more at the end,
    # so that the id -1 of an unknown word needs no special case.

    def ranges(self, words: Ids, found: bool = False) -> Offsets:
        """Where each word's rows begin and end. With `found`, a definition is disregarded."""
        return (self._found_ranges if found else self._current_ranges).take(words, axis=0)

    def entry(self, word: int, found: bool = False) -> Entry:
        return self._rows(*self.ranges(np.array([word]), found)[0])

    def definition(self, word: int) -> Definition:
        names, place = self.names[word], int(self.defined.searchsorted(word))
        return Definition(names, self.entry(word), self.classifiers.at(place, len(names)))

    def members(self, words: Ids) -> tuple[Offsets, NDArray[np.int8]]:
        """Each word's rows and their senses, as two matrices that are padded with UNMATCHED."""
        begin, end = self.ranges(words).T[..., None]
        rows = begin + np.arange((end - begin).max(initial=0))
        is_own = rows < end
        return rows * is_own, np.where(is_own, self.senses[rows * is_own], np.int8(UNMATCHED))

    @cached_property
    def sense_counts(self) -> Ids:
        counts = np.ones(len(self.starts), np.int32)
        examined = np.flatnonzero(np.diff(self.starts))
        found_senses = self.senses[: self.starts[-1]]
        counts[examined] += np.maximum.reduceat(found_senses, self.starts[examined])
        counts[list(self.names)] = list(map(len, self.names.values()))
        return counts

    # Words in contexts

    def posteriors(
        self,
        backend: Backend,
        words: Ids,
        contexts: Floats,
        cases: Codes = NO_CASES,
        sharpened: bool = False,
    ) -> Posteriors:
        """Pr(prototype | context) and Pr(sense | context), in proportion to these odds:

            a prototype:      prior * exp(logit_scale * (score - strictness * length * evidence))
            "none of these":  unmatched_prior * evidence

        The score is the dot product of the context with the prototype's direction, and the
        prototype's length is the mean score of its own uses. The evidence is the fourth power of
        the context's length, so with an empty context the probabilities equal the priors.

        Where `cases` knows whether the word has a capital, each prior is first updated by Bayes'
        rule, from the prototype's share of capitals. `Targets.cases` describes the values.

        If a defined word has a classifier, its senses' probabilities are then blended with the
        classifier's, and each sense's prototypes keep their proportions.

        With `sharpened`, the prototypes' probabilities are as if each sense's had been cubed.
        """
        max_rows, max_senses = np.maximum.reduce(self._sizes.take(words, 1), 1, initial=1).tolist()
        posteriors = self._kernels(backend).posteriors(
            words, contexts, cases, max_rows, max_senses, sharpened
        )
        if len(self._classified):
            cases = cases if len(cases) else np.zeros(len(words), np.int8)
            uses = np.flatnonzero(np.isin(words, self._classified))
            for word in set(words[uses].tolist()):
                own = uses[words[uses] == word]
                features = self.features(backend, word, contexts[own], cases[own])
                self._classify(word, features, posteriors, own, sharpened)
        return posteriors

    def likeliest(self, backend: Backend, space: ContextSpace, targets: Targets) -> Ids:
        """Each target's sense with the greatest of `posteriors`, or UNMATCHED."""
        tables, cases = space.kernel_tables(), targets.cases()
        best = self._kernels(backend).likeliest(tables, targets, cases, *self._max_sizes)
        if len(self._classified) and (uses := np.isin(targets.words, self._classified)).any():
            own = targets.take(uses)
            contexts = space.encode(backend, own)
            senses = self.posteriors(backend, own.words, contexts, cases[uses]).senses
            found = senses.argmax(axis=1)
            best[uses] = np.where(found < senses.shape[1] - 1, found, UNMATCHED)
        return best

    def features(self, backend: Backend, word: int, contexts: Floats, cases: Codes) -> Floats:
        """What a defined word's classifier sees of these uses."""
        place, found = self.defined.searchsorted(word), self._found_of_defined
        posteriors = found.posteriors(
            backend, np.full(len(cases), place, np.int32), contexts, cases
        )
        count = found.starts[place + 1] - found.starts[place]
        return features_of(contexts, cases, posteriors.prototypes[:, :count])

    def _classify(
        self, word: int, features: Floats, posteriors: Posteriors, uses: Offsets, sharpened: bool
    ) -> None:
        """Blend the word's classifier into these rows of `posteriors`."""
        names, entry, classifier = self.definition(word)
        rows = np.flatnonzero(entry.senses != UNMATCHED)
        senses, cells = entry.senses[rows], np.ix_(uses, rows)
        blended = classifier.blended(posteriors.senses[uses, : len(names)], features)
        posteriors.senses[uses, : len(names)] = blended
        if sharpened:
            blended = blended**3 / (posteriors.senses[uses] ** 3).sum(axis=1, keepdims=True)
        # If all of a sense's prototypes have underflowed to zero, the small term makes them equal.
        weights = posteriors.prototypes[cells] + np.float32(1e-30)
        totals = weights @ (senses[:, None] == np.arange(len(names)))
        posteriors.prototypes[cells] = weights / totals[:, senses] * blended[:, senses]

    def meanings(
        self,
        backend: Backend,
        space: ContextSpace,
        words: Ids,
        vectors: Floats,
        weights: Floats,
        contexts: Floats | None = None,
    ) -> Meanings:
        """For each word, the weighted mean of its prototypes' meanings, among the word vectors.

        `vectors` are the words' static vectors, and `weights` are on their `members`.

        A prototype's meaning is the word vector that the space's readout predicts from its mean
        context, plus a part of the word's residual: what the readout, from all the word's contexts,
        fails to predict of the word's own vector. A sense gets that residual in proportion to its
        share, so the only sense of a word has the word's own vector. If the weights add up to less
        than one, the rest goes to what the readout predicts from the word's entry in `contexts`.
        """
        contexts = space.whitening[:0] if contexts is None else contexts
        found = self._kernels(backend).meanings(space.readout, words, vectors, weights, contexts)
        if self.prototypes.corrections.size:
            rows = self.members(words)[0]
            corrections = self.prototypes.corrections[rows]
            found.meanings[:] += np.vecmat(weights[:, : rows.shape[1]], corrections)
        return found

    @cached_property
    def _kernels(self) -> Callable[[Backend], SenseKernels]:
        """The kernels check these tables once for each back end, and not on every query."""
        prototypes, constants = self.prototypes, self.constants
        tables = SenseTables(
            self._current_ranges,
            self._found_ranges,
            prototypes.codes,
            prototypes.scales,
            prototypes.lengths,
            prototypes.shares,
            self.senses,
            self.priors,
            self.residual_weights,
            prototypes.capital_shares,
            constants.logit_scale,
            constants.strictness,
            constants.unmatched_prior,
            constants.case_error_rate,
        )
        return cache(lambda backend: SenseKernels(backend, tables))

    @cached_property
    def _classified(self) -> Ids:
        """The words that have a classifier."""
        return self.defined[self.classifiers.trust > 0]

    @cached_property
    def _found_of_defined(self) -> Self:
        return self.subset(self.defined)

    @cached_property
    def _sizes(self) -> Offsets:
        """(2, words + 1): how many rows each word has, and how many senses."""
        return np.stack([np.diff(self._current_ranges)[:, 0], self.sense_counts])

    @cached_property
    def _max_sizes(self) -> list[int]:
        """The most rows that any word has, and the most senses."""
        return list(self._sizes.max(axis=1, initial=1).tolist())

    @cached_property
    def _found_ranges(self) -> Offsets:
        return np.c_[np.append(self.starts[:-1], 0), np.append(self.starts[1:], 0)]

    @cached_property
    def _current_ranges(self) -> Offsets:
        ranges = self._found_ranges.copy()
        ranges[self.defined] = np.c_[self.defined_starts[:-1], self.defined_starts[1:]]
        return ranges

    def _rows(self, begin: int, end: int) -> Entry:
        columns = self.senses, self.priors, self.residual_weights, self.origins
        return Entry(self.prototypes, *columns).take(slice(begin, end))
