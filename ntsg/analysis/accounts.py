"""What has changed about one word: its senses, its neighbours, its collocates and its passages."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ntsg.analysis.contrast import Cells, scaled
from ntsg.analysis.passages import passage_of
from ntsg.analysis.ranking import usage, usage_scaling
from ntsg.analysis.shares import Estimate, Group, quantile
from ntsg.analysis.uses import WordUses
from ntsg.arrays import Floats, Offsets, unit
from ntsg.queries.neighbors import describing_words
from ntsg.queries.senses import Sense

LISTED = 8  # neighbours and collocates
PERIODS_PER_SIDE, MAX_PERIODS = 2, 8
COLLOCATE_REACH = 3  # words on each side
OWN_VECTOR = 0.6  # beside what the contexts predict, in a search for neighbours
RARE_SENSE = 0.1  # a share below which a sense that grows or shrinks threefold is gained or lost
MAX_USES = 20_000  # that place the groups


class Quote(NamedTuple):
    before: str
    word: str  # as it stands in the text
    after: str
    origin: str  # "file:line"
    group: str
    fields: Mapping[str, Any]  # those of its document's that `by` or `where` names


class SenseChange(NamedTuple):
    sense: Sense | None  # None is "none of these"
    first: Estimate  # its share on each side
    second: Estimate
    verdict: str  # "gained", "lost", "shifted", or "steady" where the intervals overlap


class Period(NamedTuple):
    """A group or, on a long line of time, several in a row."""

    label: str
    occurrences: int
    neighbors: list[str]
    collocates: list[str]
    passages: list[Quote]


class Account(NamedTuple):
    """The two sides are before and after the turning point; or two groups; or, of more, the rest
    and the group that stands out."""

    word: str
    sides: tuple[Group, Group]
    senses: list[SenseChange]  # in the order of `model.senses(word)`, then "none of these"
    groups: list[Group]
    drift: list[Estimate | None]  # for each group, from 0 for the first side's use to 1
    periods: list[Period]


def account(word: str, uses: WordUses, pivot: int, ordered: bool, passages: int) -> Account:
    """`pivot` is the first group of the second side if they are `ordered`, or else its only one."""
    selection, labels = uses.selection, uses.selection.labels
    numbers = np.arange(len(labels))
    is_second = numbers >= pivot if ordered else numbers == pivot
    names = [_span(labels, numbers[is_second == side], ordered) for side in (False, True)]
    sides = is_second[selection.groups].astype(np.int32)
    first, second = uses.summary(sides, names)
    groups = uses.summary(selection.groups, labels)
    listed = [*uses.model.senses(word), None]
    senses = list(map(_sense_change, listed, first.estimates, second.estimates))
    counts = np.array([group.occurrences for group in groups])
    periods = _periods(uses, _stretches(counts, pivot, ordered), ordered, passages)
    return Account(word, (first, second), senses, groups, _drift(uses, is_second), periods)


def mean_estimates(values: np.ndarray, bounds: Offsets) -> list[Estimate | None]:
    """For consecutive groups of documents, the mean and its interval. It takes two to have one."""
    found: list[Estimate | None] = []
    for own in np.split(values, bounds[1:-1]):
        if len(own) < 2:
            found.append(None)
            continue
        mean = float(own.mean())
        reach = float(quantile(len(own) - 1) * own.std(ddof=1) / len(own) ** 0.5)
        found.append(Estimate(mean, mean - reach, mean + reach))
    return found


def _sense_change(sense: Sense | None, first: Estimate, second: Estimate) -> SenseChange:
    less, more = sorted([first, second])
    verdict = "steady" if less.high >= more.low else "shifted"
    if verdict == "shifted" and less.value < min(RARE_SENSE, more.value / 3):
        verdict = "gained" if more is second else "lost"
    return SenseChange(sense, first, second, verdict)


def _span(labels: list[str], groups: Offsets, ordered: bool) -> str:
    if len(groups) == 1:
        return labels[groups[0]]
    return f"{labels[groups[0]]}–{labels[groups[-1]]}" if ordered else "the others"


def _stretches(counts: Offsets, pivot: int, ordered: bool) -> list[Offsets]:
    """The groups of each period: all of a few, the largest of many, or runs with as many uses."""
    filled = np.flatnonzero(counts)
    if not ordered or len(filled) <= MAX_PERIODS:
        largest = sorted(filled, key=lambda group: (group != pivot, -counts[group]))
        return list(np.sort(largest[:MAX_PERIODS])[:, None])
    stretches = []
    for side in np.split(filled, [filled.searchsorted(pivot)]):
        halfway = counts[side].cumsum() - counts[side] / 2
        parts = PERIODS_PER_SIDE * halfway // max(counts[side].sum(), 1)
        stretches += [side[parts == part] for part in np.unique(parts)]
    return stretches


def _periods(
    uses: WordUses, stretches: list[Offsets], ordered: bool, passages: int
) -> list[Period]:
    selection, groups = uses.selection, uses.selection.groups[uses.documents]
    members = [np.flatnonzero(np.isin(groups, stretch)) for stretch in stretches]
    if not members:
        return []
    means = np.array([uses.contexts(uses.shortlist(own)).mean(axis=0) for own in members])
    periods, sure = [], np.ones(len(groups), np.float32)
    for stretch, own, neighbors in zip(stretches, members, _neighbors(uses, means), strict=True):
        quotes = [
            Quote(
                *passage_of(excerpt, 1)[:4],
                selection.labels[groups[use]],
                selection.fields_of(uses.documents[use]),
            )
            for use, excerpt in uses.clearest(own, sure, passages, unlike=means.mean(axis=0) / 2)
        ]
        label = _span(selection.labels, stretch, ordered)
        periods.append(Period(label, len(own), neighbors, _collocates(uses, own), quotes))
    return periods


def _neighbors(uses: WordUses, contexts: Floats) -> list[list[str]]:
    """The words that would fit these contexts and are like the word, of those in the corpus."""
    parts, spread = uses.model.parts, uses.selection.document_frequencies
    own = np.full(len(contexts), uses.word, np.int32)
    queries = unit(contexts @ parts.space.readout) + OWN_VECTOR * unit(parts.words.rows(own))
    too_rare = spread < min(5, np.median(spread[spread > 0]))
    found = describing_words(parts, uses.model.backend, queries, own, LISTED, too_rare)
    return [[parts.vocabulary.words[neighbor] for neighbor in nearest] for nearest in found]


def _collocates(uses: WordUses, own: Offsets) -> list[str]:
    """By seen * log(seen / expected), where a document counts once."""
    own = uses.shortlist(own)
    places, vocabulary = uses.targets(own), uses.model.parts.vocabulary
    near = places.around(places.ids, np.arange(-COLLOCATE_REACH, COLLOCATE_REACH + 1), -1)
    cells = (uses.documents[own, None] * len(vocabulary) + near)[
        (near >= 0) & (near != places.words[:, None])
    ]
    words, seen = np.unique_counts(np.unique(cells) % len(vocabulary))
    expected = 2 * COLLOCATE_REACH * len(own) * vocabulary.counts[words] / vocabulary.counts.sum()
    scores = seen * np.log(seen / expected) * (seen > 1)
    if topics := uses.model.parts.topics:
        scores *= topics.topical[words]
    best = np.argsort(-scores, kind="stable")[:LISTED]
    return [vocabulary.words[word] for word in words[best[scores[best] > 0]]]


def _drift(uses: WordUses, is_second: np.ndarray) -> list[Estimate | None]:
    """Each document is placed on the line between the sides' means, as the others draw it."""
    model, at = uses.model, uses.places[:: len(uses.places) // MAX_USES + 1]
    nothing: list[Estimate | None] = [None] * len(is_second)
    if not len(at):
        return nothing
    table = usage(model.parts, model.backend, uses.selection, at)
    sides = is_second[table.groups].astype(int)
    if (sizes := np.bincount(sides, minlength=2)).min() < 2:
        return nothing
    rows = scaled(table.rows, Cells(table, model.backend), partial(usage_scaling, model.parts))
    rows -= rows.mean(axis=0)
    signs = np.where(sides, 1, -1)
    line = (signs / sizes[sides]) @ rows
    means = np.array([rows[sides == side].mean(axis=0) for side in (0, 1)])
    places = rows @ line - signs * np.vecdot(rows, rows - means[sides]) / (sizes[sides] - 1)
    bounds = table.groups.searchsorted(np.arange(len(is_second) + 1))
    start, end = (places[sides == side].mean() for side in (0, 1))
    return mean_estimates((places - start) / (end - start), bounds) if end > start else nothing
