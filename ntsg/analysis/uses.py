"""The uses of one word in a selection of documents: their senses, and which of them to show."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ntsg.analysis import constants
from ntsg.analysis.passages import Passage, passage_of
from ntsg.analysis.selection import Selection
from ntsg.analysis.shares import Group, adjusted, summarize_groups
from ntsg.arrays import Floats, Mask, Offsets, blocks
from ntsg.backends.jobs import Posteriors
from ntsg.corpus.excerpts import Excerpt
from ntsg.corpus.index import Index, are_in_phrases
from ntsg.corpus.targets import Targets
from ntsg.definitions.learning import sense_priors
from ntsg.lazy import cached_property
from ntsg.model import Model
from ntsg.queries.senses import branches
from ntsg.runtime.threads import available_cores, ordered_map

_PLACES_AT_ONCE = 1 << 12
_MIN_PRIOR = 1e-6  # keeps a sense that no known text has from causing a division by zero


def targets_at(model: Model, index: Index, places: Offsets) -> Targets:
    return index.targets(places, model.parts.space.constants.bag_reach)


def sense_probabilities(model: Model, index: Index, word: int, places: Offsets) -> Floats:
    """For each use, the probability of each of the word's senses and, last, of "none of these".

    The likeliest is the sense that `tag` gives. `tag` labels a phrase as a whole, so a use within a
    phrase is judged as the word itself, with the rest of the phrase as part of its context.
    """
    found = np.zeros((len(places), model.parts.inventory.sense_counts[word] + 1), np.float32)
    if not model.parts.needs_context[word]:  # as for "the", which may have millions of uses
        found[:, 0] = 1
        return found
    for block, posteriors in _posteriors(model, index, places):
        found[block] = posteriors.senses
    return found


class BranchUses(NamedTuple):
    """For each of some uses, whether it has one sub-sense, and that sub-sense's probability."""

    has_branch: Mask
    probabilities: Floats


def subsense_uses(
    model: Model, index: Index, word: int, places: Offsets, senses: Offsets
) -> dict[str, BranchUses]:
    """Which of these uses have each of the word's sub-senses, by its label.

    A use gets the likeliest branch of its sense in `senses`, so the branches' counts add up to
    their parent's.
    """
    inventory = model.parts.inventory
    tree = {} if word in inventory.names else branches(inventory, word)
    if not (labels := [child for branch in tree.values() for child in branch.children]):
        return {}
    members = np.array([tree[label].members for label in labels], np.float32)
    found = np.empty((len(labels), len(places)), np.float32)
    for block, posteriors in _posteriors(model, index, places):
        found[:, block] = members @ posteriors.prototypes.T
    probabilities, uses = dict(zip(labels, found, strict=True)), dict[str, BranchUses]()
    for label, branch in tree.items():  # each comes before its children
        if branch.children:
            has_parent = uses[label].has_branch if label in uses else senses == branch.number
            likeliest = np.argmax([probabilities[child] for child in branch.children], axis=0)
            for place, child in enumerate(branch.children):
                uses[child] = BranchUses(has_parent & (likeliest == place), probabilities[child])
    return uses


def _posteriors(model: Model, index: Index, places: Offsets) -> Iterator[tuple[slice, Posteriors]]:
    def judge(block: slice) -> tuple[slice, Posteriors]:
        targets = targets_at(model, index, places[block])
        contexts = model.parts.space.encode(model.backend, targets)
        return block, model.parts.posteriors(model.backend, targets, contexts)

    threads = (model.threads or available_cores()) if len(places) > _PLACES_AT_ONCE else 1
    return ordered_map(judge, blocks(len(places), _PLACES_AT_ONCE), threads)


class ChosenUse(NamedTuple):
    use: int
    excerpt: Excerpt


class WordUses:
    """A word's uses with their senses.

    The methods refer to a use by its index in `places`. The sense after the word's last one is
    "none of these".
    """

    def __init__(
        self, model: Model, selection: Selection, word: int, places: Offsets | None = None
    ) -> None:
        """A word that only subwords know has the id -1, so its `places` must be given."""
        self.model, self.selection, self.word = model, selection, word
        self.index = selection.index
        self.places = selection.places_of(word) if places is None else places
        self.documents = selection.documents_at(self.places)
        self.probabilities = sense_probabilities(model, self.index, word, self.places)
        self.senses = self.probabilities.argmax(axis=1)

    @cached_property
    def subsenses(self) -> dict[str, BranchUses]:
        return subsense_uses(self.model, self.index, self.word, self.places, self.senses)

    def summary(self, groups: np.ndarray, labels: list[str]) -> list[Group]:
        """The word's counts, rates and shares, given each document's place in `labels`."""
        posteriors = adjusted(self.probabilities, self._priors(), groups[self.documents])
        uses = self.documents, self.senses, are_in_phrases(self.places), posteriors
        return summarize_groups(labels, groups, self.selection.sizes, *uses)

    def targets(self, uses: Offsets) -> Targets:
        return targets_at(self.model, self.index, self.places[uses])

    def contexts(self, uses: Offsets) -> Floats:
        return self.model.parts.space.encode(self.model.backend, self.targets(uses))

    def random_passages(self, sense: int, wanted: int) -> list[Passage]:
        """The same uses as a concordance of this sense with `sample=wanted`."""
        own = np.flatnonzero(self.senses == sense)
        own = own[self.index.sample(self.places[own], wanted)]
        probabilities = self.probabilities[own, sense].tolist()
        return list(map(passage_of, self.index.excerpts(self.places[own]), probabilities))

    def clearest_passages(self, sense: int, wanted: int) -> list[Passage]:
        return self._clearest_of(self.senses == sense, self.probabilities[:, sense], wanted)

    def subsense_passages(self, label: str, wanted: int) -> list[Passage]:
        """The clearest uses of a sub-sense."""
        return self._clearest_of(*self.subsenses[label], wanted)

    def _clearest_of(self, among: Mask, probabilities: Floats, wanted: int) -> list[Passage]:
        shown = self.clearest(np.flatnonzero(among), probabilities, wanted)
        return [passage_of(excerpt, float(probabilities[use])) for use, excerpt in shown]

    def shortlist(self, uses: Offsets) -> Offsets:
        """At most MAX_COMPARED_USES of these, from as many documents as they allow."""
        if len(uses) <= constants.MAX_COMPARED_USES:
            return uses
        shuffled = uses[self.index.shuffled(self.places[uses])]
        order = _round_robin(self.documents[shuffled])
        return np.sort(shuffled[order[: constants.MAX_COMPARED_USES]])

    def clearest(
        self, uses: Offsets, probabilities: Floats, wanted: int, unlike: Floats | float = 0.0
    ) -> list[ChosenUse]:
        """The most typical of these uses that differ in their words and, if they can, in origin.

        `probabilities` has a value for every use of the word. A use is typical if its context is
        near the mean of these uses' contexts, and far from the context `unlike`.
        """
        if not wanted or not len(uses := self.shortlist(uses)):
            return []
        contexts = self.contexts(uses)
        # Copies have equal contexts, and so have equal projections on any fixed direction.
        _, distinct = np.unique(contexts @ np.cos(np.arange(contexts.shape[1])), return_index=True)
        uses, contexts = uses[distinct], contexts[distinct]
        weights = np.minimum(probabilities[uses], constants.MAX_USEFUL_PROBABILITY)
        centre = weights @ contexts / weights.sum() - unlike
        ranks = (contexts @ centre).argsort().argsort() + 1  # unlike the scores, free of scale

        chosen: list[tuple[ChosenUse, set[tuple[str, str]]]] = []
        for shown, words in self._candidates(uses, weights * np.sqrt(ranks), wanted):
            bigrams = set(pairwise(words))
            if not any(_are_near_copies(bigrams, earlier) for _, earlier in chosen):
                chosen.append((shown, bigrams))
            if len(chosen) == wanted:
                break
        return [shown for shown, _ in chosen]

    def _candidates(
        self, uses: Offsets, clarity: np.ndarray, wanted: int
    ) -> Iterator[tuple[ChosenUse, list[str]]]:
        """Uses with their words, the clearest first. Their texts are read in small batches, and
        each batch is reordered to favour running text over fragments and lists."""
        order = self._best_across_documents(uses, clarity)
        size = constants.CANDIDATES_PER_PASSAGE * wanted
        for block in blocks(min(len(order), constants.MAX_READING_ROUNDS * size), size):
            own = uses[order[block]]
            excerpts = self.index.excerpts(self.places[own])
            words = [self.model.tokenizer.words("".join(excerpt[:3])) for excerpt in excerpts]
            fullness = [min(len(set(each)) / constants.FULL_PASSAGE_WORDS, 1) for each in words]
            for best in self._best_across_documents(own, clarity[order[block]] * fullness):
                yield ChosenUse(own[best], excerpts[best]), words[best]

    def _best_across_documents(self, uses: Offsets, scores: np.ndarray) -> Offsets:
        """The order of falling scores, except that every document's best use comes before any
        document's second best, and so on."""
        order = np.argsort(-scores, kind="stable")
        return order[_round_robin(self.documents[uses[order]])]

    def _priors(self) -> Floats:
        """The senses' prior probabilities, on which `probabilities` rest."""
        inventory = self.model.parts.inventory
        if self.word in inventory.names:
            return np.maximum(sense_priors(inventory.definition(self.word)), _MIN_PRIOR)
        if not len((entry := inventory.entry(self.word)).senses):  # the word was not examined
            return np.ones(1, np.float32)
        return np.maximum(np.bincount(entry.senses, entry.priors).astype(np.float32), _MIN_PRIOR)


def _are_near_copies(first: set[tuple[str, str]], second: set[tuple[str, str]]) -> bool:
    return len(first & second) > constants.MAX_BIGRAM_OVERLAP * min(len(first), len(second))


def _round_robin(documents: Offsets) -> Offsets:
    """The order that takes each document's first item, then each one's second, and so on."""
    order = np.argsort(documents, kind="stable")
    turns = np.empty_like(order)
    turns[order] = np.arange(len(order)) - documents[order].searchsorted(documents[order])
    return np.argsort(turns, kind="stable")
