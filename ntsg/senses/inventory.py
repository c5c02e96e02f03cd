"""Every word's senses: which prototypes each consists of, and how well a context fits them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ntsg.arrays import Floats, Ids, Offsets, offsets_of
from ntsg.backends import Backend
from ntsg.backends.checked import SenseKernels
from ntsg.backends.jobs import Meanings, SenseTables, Weighing
from ntsg.context.space import ContextSpace
from ntsg.lazy import cached_property
from ntsg.senses.prototypes import GRANULARITIES, Prototypes
from ntsg.settings import Constants

NONE, NONE_NAME = -1, "none of these"  # as a sense


class Entry(NamedTuple):
    """Some rows of an inventory, which describes the fields."""

    prototypes: Prototypes
    senses: NDArray[np.int8]
    priors: Floats
    anchors: Floats
    shifts: Floats  # one for each row, with no columns if the inventory has none

    @classmethod
    def of(cls, prototypes: Prototypes) -> "Entry":
        shares = prototypes.shares
        return cls(
            prototypes, np.zeros(len(shares), np.int8), shares, shares, shares[:, None][:, :0]
        )

    @classmethod
    def joined(cls, entries: Iterable["Entry"]) -> "Entry":
        prototypes, senses, priors, anchors, shifts = zip(*entries, strict=True)
        width = max(rows.shape[1] for rows in shifts)
        shifts = tuple(np.pad(rows, ((0, 0), (0, width - rows.shape[1]))) for rows in shifts)
        return cls(
            Prototypes.joined(prototypes), *map(np.concatenate, (senses, priors, anchors, shifts))
        )

    def take(self, rows: np.ndarray) -> "Entry":
        return Entry(self.prototypes.take(rows), *(column[rows] for column in self[1:]))

    def relabelled(self, sense: int) -> "Entry":
        """The rows of NONE have no share: a word's senses are all that its shares count."""
        prototypes = replace(self.prototypes, shares=self.prototypes.shares * (sense != NONE))
        return self._replace(prototypes=prototypes, senses=np.full_like(self.senses, sense))


@dataclass(frozen=True)
class Inventory:
    """The words' trees, followed by the prototypes of the words that a user has defined.

    A word that was too rare to examine has no prototypes, and one sense that always fits.
    """

    starts: Offsets  # (words + 1,): the trees
    defined: Ids  # (n,), rising
    defined_starts: Offsets  # (n + 1,)
    prototypes: Prototypes
    senses: NDArray[np.int8]  # (prototypes,): a place in the word's list of senses, or NONE
    priors: Floats  # (prototypes,): its odds before a context is weighed; usually its share
    anchors: Floats  # (prototypes,): how much of the word's own vector is in its meaning
    shifts: Floats  # (prototypes, stride), added to their meanings; or no rows
    names: Mapping[int, list[str]]  # of each defined word's senses
    granularity: str
    constants: Constants

    @classmethod
    def of(cls, prototypes: Prototypes, space: ContextSpace) -> Self:
        entry = Entry.of(prototypes.take(np.argsort(prototypes.words, kind="stable")))
        starts = offsets_of(np.bincount(prototypes.words, minlength=len(space.bag_scales)))
        return cls.of_entry(entry._replace(shifts=space.readout[:0]), starts, space.constants).cut(
            "normal"
        )

    @classmethod
    def of_entry(cls, entry: Entry, starts: Offsets, constants: Constants) -> Self:
        return cls(starts, entry.prototypes.words[:0], starts[-1:], *entry, {}, "", constants)

    # Other inventories

    def cut(self, granularity: str) -> Self:
        """The same trees at another granularity. Defined words stay as they are."""
        if granularity not in GRANULARITIES:
            raise ValueError(
                f"granularity must be one of {', '.join(GRANULARITIES)}, not {granularity!r}"
            )
        end, similarity = self.starts[-1], getattr(self.constants, granularity)
        if granularity != "normal" and similarity == self.constants.normal:
            raise ValueError(
                f"this model was saved without trees of senses, so it has no {granularity} cut; "
                "train it again"
            )
        leaves = self.prototypes.take(slice(end))
        senses = self.senses.copy()
        anchors = self.anchors.copy()
        senses[:end] = leaves.cuts[:, GRANULARITIES.index(granularity)]
        sense = self.starts[leaves.words] + senses[:end]
        anchors[:end] = np.bincount(sense, leaves.shares)[sense] * leaves.originality
        return replace(self, senses=senses, anchors=anchors, granularity=granularity)

    def coarser(self) -> Self:
        """At the next coarser granularity, if there is one."""
        place = GRANULARITIES.index(self.granularity)
        has_trees = self.constants.coarse != self.constants.normal
        return self.cut(GRANULARITIES[place - 1]) if place and has_trees else self

    def with_words(self, words: Mapping[int, tuple[list[str], Entry]]) -> Self:
        """With these words' names and prototypes in place of any that they had."""
        earlier = {word: (names, self.entry(word)) for word, names in self.names.items()}
        defined = dict(sorted((earlier | dict(words)).items()))
        entries = [entry for _, entry in defined.values()]
        whole = Entry.joined([self._rows(0, self.starts[-1]), *entries])
        return type(self)(
            self.starts,
            np.array(list(defined), np.int32),
            self.starts[-1] + offsets_of([len(entry.senses) for entry in entries]),
            *whole._replace(shifts=whole.shifts if whole.shifts.size else self.shifts),
            {word: names for word, (names, _) in defined.items()},
            self.granularity,
            self.constants,
        )

    # A word's rows

    def ranges(self, words: Ids, found: bool = False) -> Offsets:
        """Where each word's prototypes begin and end, or its tree's if `found`. -1 has none."""
        return (self._found_ranges if found else self._current_ranges).take(words, axis=0)

    def entry(self, word: int, found: bool = False) -> Entry:
        return self._rows(*self.ranges(np.array([word]), found)[0])

    def members(self, words: Ids) -> tuple[Offsets, NDArray[np.int8]]:
        """Each word's prototypes and their senses, as (words, most). NONE fills up a row."""
        begin, end = self.ranges(words).T[..., None]
        rows = begin + np.arange((end - begin).max(initial=0))
        is_own = rows < end
        return rows * is_own, np.where(is_own, self.senses[rows * is_own], np.int8(NONE))

    @cached_property
    def sense_counts(self) -> Ids:
        """For each word, and last for -1."""
        counts = np.ones(len(self.starts), np.int32)
        examined = np.flatnonzero(np.diff(self.starts))
        counts[examined] += np.maximum.reduceat(
            self.senses[: self.starts[-1]], self.starts[examined]
        )
        counts[list(self.names)] = list(map(len, self.names.values()))
        return counts

    # Contexts

    def weigh(
        self, backend: Backend, words: Ids, contexts: Floats, sharpened: bool = False
    ) -> Weighing:
        """Pr(prototype | context) and Pr(sense | context).

            odds = prior * exp(logit_scale * (dot - strictness * its own uses' mean dot * evidence))

        The evidence grows with the context's length, so one that says nothing leaves the priors.
        `sharpened` weights are as if each sense's probability had been cubed.
        """
        rows, senses = np.maximum.reduce(self._sizes.take(words, axis=1), 1, initial=1).tolist()
        return self._kernels(backend).weigh(words, contexts, rows, senses, sharpened)

    def likeliest(self, backend: Backend, words: Ids, contexts: Floats) -> Offsets:
        """Each word's likeliest sense, or NONE."""
        probabilities = self.weigh(backend, words, contexts).probabilities
        best = probabilities.argmax(axis=1)
        return np.where(best < probabilities.shape[1] - 1, best, NONE)

    def meanings(
        self,
        backend: Backend,
        space: ContextSpace,
        words: Ids,
        vectors: Floats,
        weights: Floats,
        contexts: Floats | None = None,
    ) -> Meanings:
        """Where words with these `vectors` lie, under `weights` on their `members`.

        A prototype means what its contexts predict. What all of a word's contexts leave unexplained
        of its vector goes to each sense by its share, so an only sense is the word itself. As far
        as no prototype fits, a word means what its own context predicts.
        """
        contexts = space.whitening[:0] if contexts is None else contexts
        return self._kernels(backend).interpret(space.readout, words, vectors, weights, contexts)

    @cached_property
    def _kernels(self) -> Callable[[Backend], SenseKernels]:
        rows, constants = self.prototypes, self.constants
        tables = SenseTables(
            self._current_ranges,
            self._found_ranges,
            rows.codes,
            rows.scales,
            rows.lengths,
            rows.shares,
            self.senses,
            self.priors,
            self.anchors,
            self.shifts,
            constants.logit_scale,
            constants.strictness,
            constants.unmatched_prior,
        )
        return cache(lambda backend: SenseKernels(backend, tables))

    @cached_property
    def _sizes(self) -> Offsets:
        return np.stack([np.diff(self._current_ranges)[:, 0], self.sense_counts])

    @cached_property
    def _found_ranges(self) -> Offsets:
        return np.c_[np.append(self.starts[:-1], 0), np.append(self.starts[1:], 0)]

    @cached_property
    def _current_ranges(self) -> Offsets:
        ranges = self._found_ranges.copy()
        ranges[self.defined] = np.c_[self.defined_starts[:-1], self.defined_starts[1:]]
        return ranges

    def _rows(self, begin: int, end: int) -> Entry:
        rows = slice(begin, end)
        shifts = self.shifts[rows] if len(self.shifts) else np.empty((end - begin, 0), np.float32)
        columns = self.senses[rows], self.priors[rows], self.anchors[rows]
        return Entry(self.prototypes.take(rows), *columns, shifts)
