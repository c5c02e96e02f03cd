"""What has changed about one word: its senses, its neighbours, its collocates and its passages.

Every description comes from the uses of its own period. The model's descriptions of the senses come
from all of the training text, and would put later words into an earlier time.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ntsg.analysis.change import constants
from ntsg.analysis.change.constants import LISTED_WORDS, MAX_PERIODS, MIN_DOCUMENTS
from ntsg.analysis.change.design import Design
from ntsg.analysis.change.usage import Usage
from ntsg.analysis.constants import COLLOCATE_WINDOW
from ntsg.analysis.passages import passage_of
from ntsg.analysis.shares import Estimate, Group, mean_estimates
from ntsg.analysis.uses import WordUses
from ntsg.arrays import Floats, Mask, Offsets, blocks, unit
from ntsg.queries.neighbors import describing_words
from ntsg.queries.senses import Sense

_CANDIDATE_NEIGHBORS = 6 * LISTED_WORDS  # of which some are not words of the period
_USES_AT_ONCE = 1 << 12


class Quote(NamedTuple):
    """A passage that shows how a word was used in one period.

    Attributes:
        before, word, after: The text as it stands in the document.
        origin: The file and line.
        group: The label of the document's group.
        fields: Those of the document's fields that `by`, `where` or `within` names.
    """

    before: str
    word: str
    after: str
    origin: str
    group: str
    fields: Mapping[str, Any]


class SenseChange(NamedTuple):
    """How one sense's share of a word's uses differs between the two sides.

    Attributes:
        sense: The sense, with neighbours from the compared documents. None is "none of these".
        first, second: Its share on each side.
        verdict: "steady" if the two intervals overlap, or if the word's change is not significant.
            "gained" or "lost" if the share is under a tenth on one side and more than three times
            as large on the other. Otherwise "shifted".
        first_collocates, second_collocates: The collocates of its uses on each side.
    """

    sense: Sense | None
    first: Estimate
    second: Estimate
    verdict: str
    first_collocates: list[str]
    second_collocates: list[str]


class Period(NamedTuple):
    """A word's use in one group or, on a long line of time, in several groups in a row.

    Attributes:
        label: The group, or the range of groups.
        occurrences: How many uses of the word it has.
        neighbors: Words of this period that are similar to the word, as it is used here.
        collocates: Words that typically stand near it here.
        passages: Some of its uses.
    """

    label: str
    occurrences: int
    neighbors: list[str]
    collocates: list[str]
    passages: list[Quote]


class Account(NamedTuple):
    """What changed in the use of one word, from `Comparison.explain`.

    Attributes:
        word: The word, as the model spells it.
        sides: The two sides that the score compares. Over time, they are before and after the
            change. Among groups in no order, they are the rest and the group that stands out.
        senses: An entry for each of `model.senses(word)`, and last one for "none of these".
        groups: The word's counts, rate and shares in each group.
        drift: Each group's place on a scale from the first side's use, 0, to the second side's, 1.
            It does not depend on the senses.
        periods: The word's use in each of up to eight groups or, on a longer line of time, in two
            stretches of time on each side.
    """

    word: str
    sides: tuple[Group, Group]
    senses: list[SenseChange]
    groups: list[Group]
    drift: list[Estimate | None]
    periods: list[Period]


def account(usage: Usage, word: int, pivot: int, is_significant: bool, passages: int) -> Account:
    model, design = usage.model, usage.design
    selection, spelling = design.selection, model.parts.vocabulary.words[word]
    uses, senses = WordUses(model, selection, word), model.senses(spelling)
    numbers = np.arange(len(design.labels))
    is_second = design.is_second(numbers, pivot)
    sides = is_second[selection.groups].astype(np.int32)
    if is_significant:
        for sense in (sense for sense in senses if sense.examined):
            # These uses count as "none of these", which comes after the senses.
            unmatched = _uses_of_another_meaning(uses, sense.id, sides[uses.documents])
            uses.senses[unmatched] = uses.probabilities.shape[1] - 1
            uses.probabilities[unmatched] = np.eye(uses.probabilities.shape[1])[-1]

    names = [_span(design, numbers[is_second == side]) for side in (False, True)]
    first, second = uses.summary(sides, names)
    shifts = []
    estimates = zip([*senses, None], first.estimates, second.estimates, strict=True)
    for number, (described, before, after) in enumerate(estimates):
        own = [
            np.flatnonzero((uses.senses == number) & (sides[uses.documents] == s)) for s in (0, 1)
        ]
        if described:
            side = int(len(own[1]) > len(own[0]))
            described = described._replace(neighbors=_neighbors(uses, own[side], sides == side))
        verdict = _verdict(before, after) if is_significant else "steady"
        collocates = (_collocates(uses, each) for each in own)
        shifts.append(SenseChange(described, before, after, verdict, *collocates))

    groups = uses.summary(selection.groups, design.labels)
    stretches = _stretches(np.array([group.occurrences for group in groups]), pivot, design.ordered)
    periods = _periods(design, uses, stretches, passages)
    return Account(spelling, (first, second), shifts, groups, _drift(usage, word, pivot), periods)


def _verdict(first: Estimate, second: Estimate) -> str:
    less, more = sorted([first, second])
    if less.high >= more.low:
        return "steady"
    if less.value >= min(constants.RARE_SENSE, more.value / constants.GAIN_RATIO):
        return "shifted"
    return "gained" if more is second else "lost"


def _uses_of_another_meaning(uses: WordUses, sense: int, sides: np.ndarray) -> Offsets:
    """The uses that got this sense only because the model lacks a meaning that one side has.

    The sense fits one side's uses better than the other's. Each use is projected onto the line from
    that side's mean context to the other's. If those means are far apart, the worse side's uses
    that lie beyond nearly all of the better side's have another meaning.
    """
    members = [np.flatnonzero((uses.senses == sense) & (sides == side)) for side in (0, 1)]
    if min(len(np.unique(uses.documents[own])) for own in members) < 2 * MIN_DOCUMENTS:
        return np.empty(0, np.int64)
    better, worse = sorted(
        members, key=lambda own: (np.median(uses.probabilities[own, -1]), -len(own))
    )
    better_contexts, worse_contexts = (uses.contexts(uses.shortlist(s)) for s in (better, worse))
    line = worse_contexts.mean(axis=0) - better_contexts.mean(axis=0)
    better_places = _held_out_places(better_contexts, line, -1)
    distance = _held_out_places(worse_contexts, line, 1).mean() - better_places.mean()
    if distance < constants.MISFIT_DISTANCE:
        return np.empty(0, np.int64)
    places = [uses.contexts(worse[block]) @ line for block in blocks(len(worse), _USES_AT_ONCE)]
    return worse[np.concatenate(places) > np.quantile(better_places, constants.MISFIT_QUANTILE)]


def _held_out_places(vectors: Floats, line: Floats, sign: int) -> np.ndarray:
    """Each vector's dot product with the line as it would be without that vector. Their mean is the
    line's end if `sign` is 1, and its start if it is -1."""
    own_parts = np.vecdot(vectors, vectors - vectors.mean(axis=0)) / (len(vectors) - 1)
    return vectors @ line - sign * own_parts


def _span(design: Design, groups: Offsets) -> str:
    first, last = design.labels[groups[0]], design.labels[groups[-1]]
    if len(groups) == 1:
        return first
    return f"{first}–{last}" if design.ordered else "the others"


def _stretches(counts: Offsets, pivot: int, ordered: bool) -> list[Offsets]:
    """The groups of each period: all of a few, the largest of many, or runs with as many uses."""
    filled = np.flatnonzero(counts)
    if not ordered or len(filled) <= MAX_PERIODS:
        largest = sorted(filled, key=lambda group: (group != pivot, -counts[group]))
        return list(np.sort(largest[:MAX_PERIODS])[:, None])
    stretches = []
    for side in np.split(filled, [filled.searchsorted(pivot)]):
        halfway = counts[side].cumsum() - counts[side] / 2
        parts = constants.PERIODS_PER_SIDE * halfway // max(counts[side].sum(), 1)
        stretches += [side[parts == part] for part in np.unique(parts)]
    return stretches


def _periods(
    design: Design, uses: WordUses, stretches: list[Offsets], passages: int
) -> list[Period]:
    selection = design.selection
    documents = [np.isin(selection.groups, stretch) for stretch in stretches]
    members = [np.flatnonzero(is_in_period[uses.documents]) for is_in_period in documents]
    if not members:
        return []
    # A period's passages are typical of it, and not merely of the word.
    usual = np.mean([_mean_context(uses, own) for own in members], axis=0)
    periods, all_sure = [], np.ones(len(uses.places), np.float32)
    for stretch, is_in_period, own in zip(stretches, documents, members, strict=True):
        quotes = [
            Quote(
                *passage_of(excerpt, 1)[:4],
                selection.labels[selection.groups[uses.documents[use]]],
                selection.fields_of(uses.documents[use]),
            )
            for use, excerpt in uses.clearest(own, all_sure, passages, unlike=usual / 2)
        ]
        words = _neighbors(uses, own, is_in_period), _collocates(uses, own)
        periods.append(Period(_span(design, stretch), len(own), *words, quotes))
    return periods


def _mean_context(uses: WordUses, own: Offsets) -> Floats:
    return uses.contexts(uses.shortlist(own)).mean(axis=0)


def _neighbors(uses: WordUses, own: Offsets, is_in_period: Mask) -> list[str]:
    """The words that would fit these uses and are like the word, of those that the period has."""
    if not len(own):
        return []
    parts, selection, word = uses.model.parts, uses.selection, np.array([uses.word], np.int32)
    query = unit(_mean_context(uses, own) @ parts.space.readout)
    query = query + constants.OWN_VECTOR * unit(parts.words.rows(word))
    is_absent = uses.index.counts < constants.MIN_NEIGHBOR_USES
    (candidates,) = describing_words(
        parts, uses.model.backend, query, word, _CANDIDATE_NEIGHBORS, is_absent
    )
    found: list[str] = []
    for candidate in candidates:
        documents = selection.documents_at(selection.places_of(candidate))
        if np.count_nonzero(is_in_period[documents]) >= constants.MIN_NEIGHBOR_USES:
            found.append(parts.vocabulary.words[candidate])
        if len(found) == LISTED_WORDS:
            break
    return found


def _collocates(uses: WordUses, own: Offsets) -> list[str]:
    """Content words by their local mutual information, seen * log(seen / expected), where a
    document counts once."""
    if not len(own := uses.shortlist(own)):
        return []
    targets, parts, counts = uses.targets(own), uses.model.parts, uses.index.counts
    near = targets.around(targets.ids, np.arange(-COLLOCATE_WINDOW, COLLOCATE_WINDOW + 1), -1)
    pairs = (uses.documents[own, None] * len(counts) + near)[(near >= 0) & (near != uses.word)]
    words, seen = np.unique_counts(np.unique(pairs) % len(counts))
    expected = 2 * COLLOCATE_WINDOW * len(own) * counts[words] / counts.sum()
    scores = seen * np.log(seen / expected) * (seen > 1) * parts.content_words[words]
    best = np.argsort(-scores, kind="stable")[:LISTED_WORDS]
    return [parts.vocabulary.words[word] for word in words[best[scores[best] > 0]]]


def _drift(usage: Usage, word: int, pivot: int) -> list[Estimate | None]:
    """Each group's place on the line from the first side's mean context, 0, to the second's, 1."""
    design = usage.design
    nothing: list[Estimate | None] = [None] * len(design.labels)
    uses = usage.read(usage.occurrences([word], constants.DRIFT_PASSAGES))
    if not len(uses.places):
        return nothing
    vectors, weights, groups, _, _ = usage.by_document(uses)
    sides = 1 * design.is_second(groups, pivot)
    if np.bincount(sides, minlength=2).min() < 2:
        return nothing
    shares = weights / np.bincount(sides, weights)[sides]
    means = np.array([shares * (sides == side) for side in (0, 1)]) @ vectors
    # Each document is held out of the line, or noise alone would pull it toward its own side.
    centred = vectors - means.mean(axis=0)
    own_parts = np.vecdot(centred, vectors - means[sides]) * shares / (1 - shares)
    places = centred @ (means[1] - means[0]) - (2 * sides - 1) * own_parts
    start, end = np.bincount(sides, shares * places)
    if end <= start:
        return nothing
    return mean_estimates((places - start) / (end - start), weights, groups, len(nothing))
