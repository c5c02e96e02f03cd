"""The kernels from a position to its sense, against plain Python. tests/senses has more on those
that find senses."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from ntsg.arrays import offsets_of, unit
from ntsg.backends import get_backend, interner, objects
from ntsg.backends.checked import SenseKernels
from ntsg.backends.jobs import (
    CONTEXT_STEPS,
    MARKS,
    MAX_CLUSTERS,
    MAX_CONTEXT,
    MAX_SEGMENT,
    SLOTS,
    ContextTables,
    JoinRules,
    SenseTables,
)
from ntsg.corpus.targets import Targets
from ntsg.queries.tokens import Token

WORDS = 12


def byte_rows(random, rows, width):
    scales = random.integers(3, size=rows).astype(np.float32) / 300
    return random.integers(-127, 128, (rows, width), np.int8), scales


def context_tables(random, reach=3, bag=32, slots=48, slot_words=9, punctuation=True):
    rows = *byte_rows(random, WORDS, bag), *byte_rows(random, SLOTS * (MARKS + slot_words), slots)
    profile = random.random(2 * reach + 1, np.float32)
    return ContextTables(*rows, profile, 0.5, 0.3, 0.6, punctuation, max(bag, slots))


def side(tables, places, place, step):
    """The marks and words that follow a place in one direction, nearest first."""
    at, found = places.at[place], []
    inside = range(places.begin[place], places.end[place]) if at >= 0 else ()
    while at in inside and len(found) < 2:
        mark = int(places.marks[at]) >> (4 if step > 0 else 0) & 15
        found += [mark] * bool(mark and tables.punctuation)
        at += step
        found.append(MARKS + places.ids[at] if at in inside and places.ids[at] >= 0 else -1)
    return [*found, -1, -1][:2]


def context_of(tables, places, place):
    at, reach = places.at[place], len(tables.profile) // 2
    context = np.zeros(tables.size)
    for i in range(places.begin[place], places.end[place]):
        word, is_near = places.ids[i], abs(i - at) <= reach
        if at < 0:
            is_near = i - places.begin[place] < MAX_SEGMENT
        if is_near and word not in (-1, places.words[place]):
            weight = tables.cue_weight if at < 0 else tables.profile[i - at + reach]
            row = weight * tables.bag_scales[word] * tables.bag_codes[word]
            context[: len(row)] += row
    context /= np.sqrt(context @ context + tables.bag_softening**2)
    tokens = np.array([side(tables, places, place, step) for step in (-1, 1)]).T.ravel()
    for row in tokens * SLOTS + np.arange(SLOTS):
        if 0 <= row < len(tables.slot_codes):
            context[-tables.slot_codes.shape[1] :] += (
                tables.slot_scales[row] * tables.slot_codes[row]
            )
    if len(tables.slot_codes):
        context /= np.sqrt(context @ context + tables.context_softening**2)
    return context, tokens


@pytest.mark.parametrize(
    "shape",
    [{}, {"reach": 0}, {"reach": 20, "bag": 160, "slots": 96}, {"slot_words": -MARKS},
     {"punctuation": False, "bag": 16, "slots": 16}, {"reach": 45, "bag": 208}], ids=str,
)  # fmt: skip
def test_encode(backend, shape):
    random = np.random.default_rng(0)
    tables, starts = context_tables(random, **shape), offsets_of([1, 2, 0, 7, 60, 3, 1100])
    ids = random.integers(-1, WORDS, starts[-1], np.int32)
    marks = random.choice(np.array([0, 0, 0, 0x20, 0x03, 0xB1], np.uint8), len(ids))
    # Running text, some of its words, scattered places, and texts that lack their word.
    chosen = np.r_[
        :80,
        90 + random.integers(1, 12, 40).cumsum(),
        random.integers(len(ids), size=30),
        len(ids) - 1,
        5,
        0,
        500,
    ]
    places = Targets.in_texts(ids, marks, starts, chosen)
    places.at[-3:] = -1
    contexts, tokens = backend.encoder(tables)(*places)
    expected = [context_of(tables, places, place) for place in range(len(chosen))]
    assert_allclose(contexts, [context for context, _ in expected], atol=1e-5)
    assert_array_equal(tokens, [slots for _, slots in expected])
    codes, _ = backend.encoder(tables)(*places, as_bytes=True)
    assert_allclose(codes, CONTEXT_STEPS * contexts, rtol=0, atol=0.501)


@pytest.mark.parametrize("wrong", [{"at": 3}, {"at": -2}, {"begin": -1}, {"end": 4}])
def test_encode_refuses_a_place_outside_the_text(backend, wrong):
    places = Targets.in_texts(
        np.zeros(3, np.int32), np.zeros(3, np.uint8), np.array([0, 3]), np.arange(3)
    )
    places = places._replace(**{name: np.full(3, value) for name, value in wrong.items()})
    with pytest.raises(ValueError, match="bad argument"):
        backend.encoder(context_tables(np.random.default_rng(0)))(*places)


def sense_tables(random, rows=60):
    codes = random.integers(-127, 128, (rows, 16), np.int8)
    scales = 1 / np.linalg.norm(codes.astype(np.float32), axis=1)
    lengths, shares, priors, residual_weights, capital_shares = random.random((5, rows), np.float32)
    ranges = np.vstack(
        [[0, 0], [0, rows], [5, 6], np.sort(random.integers(rows + 1, size=(80, 2)))]
    )
    found = np.vstack([ranges[:40], ranges[40:][::-1]])  # the others have been defined
    senses = random.integers(-1, 4, rows, np.int8)
    columns = codes, scales, lengths, shares, senses, priors, residual_weights, capital_shares
    words = np.r_[: len(ranges), -1, len(ranges)].astype(np.int32)
    contexts = unit(random.standard_normal((len(words), 16), np.float32))
    contexts *= random.choice(np.array([0, 0.5, 1, 1], np.float32), (len(words), 1))
    return SenseTables(ranges, found, *columns, 15.0, 0.8, 0.12, 0.1), words, contexts


def rows_of(ranges, word):
    return np.arange(*ranges[word]) if 0 <= word < len(ranges) else np.arange(0)


@pytest.mark.parametrize("sharpened", [False, True])
@pytest.mark.parametrize("cased", [False, True])
def test_posteriors(backend, sharpened, cased):
    t, words, contexts = sense_tables(np.random.default_rng(0))
    cases = (np.arange(len(words), dtype=np.int8) % 3 - 1) * np.int8(cased)
    given = cases if cased else cases[:0]
    found = SenseKernels(backend, t).posteriors(words, contexts, given, 60, 4, sharpened)
    assert {0, 1, 4} < set(found.senses.argmax(axis=1))
    for word, context, case, weights, probabilities in zip(
        words, contexts, cases, *found, strict=True
    ):
        rows, evidence = rows_of(t.ranges, word), (context @ context) ** 2
        logits = t.codes[rows] @ context * t.scales[rows] - 0.8 * t.lengths[rows] * evidence
        capital = 0.1 + 0.8 * t.capital_shares[rows]
        priors = t.priors[rows] * {1: capital, -1: 1 - capital, 0: 1}[case]
        odds = priors * t.priors[rows].sum() / priors.sum().clip(1e-9) * np.exp(15 * logits)
        expected = odds / (odds.sum() + 0.12 * evidence) * (t.senses[rows] >= 0)
        totals = np.bincount(t.senses[rows].clip(min=0), expected, 4) if len(rows) else np.eye(4)[0]
        totals = np.append(totals, 1 - totals.sum())
        assert_allclose(probabilities, totals, atol=1e-3)
        if sharpened:
            expected *= totals[t.senses[rows]] ** 2 / (totals**3).sum()
        assert_allclose(weights, np.pad(expected, (0, 60 - len(rows))), rtol=1e-2, atol=1e-6)


def test_posteriors_keep_within_the_room_that_it_is_given(backend):
    tables, words, contexts = sense_tables(np.random.default_rng(0))
    weights, probabilities = SenseKernels(backend, tables).posteriors(
        words, contexts, np.empty(0, np.int8), 3, 2, True
    )
    assert weights.shape == (len(words), 3)
    assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("placed", [False, True])
def test_interpret(backend, placed):
    random = np.random.default_rng(0)
    t, words, contexts = sense_tables(random)
    readout, vectors = (random.standard_normal((n, 32), np.float32) for n in (16, len(words)))
    weights = random.random((len(words), 60), np.float32) / 30
    given = contexts if placed else contexts[:0]
    found = SenseKernels(backend, t).meanings(readout, words, vectors, weights, given)

    means = t.codes * (t.scales * t.lengths)[:, None]
    predictions = placed * unit(contexts @ readout) * np.linalg.norm(contexts, axis=1)[:, None]
    assert_allclose(found.predictions, predictions, atol=1e-5)
    for place, word in enumerate(words):
        rows, tree = rows_of(t.ranges, word), rows_of(t.found, word)
        own, expected = weights[place, : len(rows)], unit(vectors[place])
        if len(rows):
            unexplained = expected - t.shares[tree] @ means[tree] @ readout
            each = means[rows] @ readout + np.outer(t.residual_weights[rows], unexplained)
            expected = own @ each + (1 - own.sum()) * predictions[place]
        elif len(tree):
            continue  # no inventory defines a word by no prototypes
        assert_allclose(found.meanings[place], expected, atol=1e-4)


@pytest.mark.parametrize("bounds", [(-1, 3), (0, 61), (4, 3)])
def test_a_range_beyond_the_prototypes_is_refused(backend, bounds):
    tables, _, _ = sense_tables(np.random.default_rng(0))
    for field in ("ranges", "found"):
        with pytest.raises(ValueError, match="out of range"):
            SenseKernels(backend, tables._replace(**{field: np.array([bounds])}))


@pytest.mark.parametrize("clusters", [1, 5, 17, MAX_CLUSTERS])
@pytest.mark.parametrize("largest", [0, 20, 127])
def test_any_bytes_are_clustered_and_summed(backend, clusters, largest):
    """Even equal contexts, contexts that are far too long, and fewer uses than clusters."""
    random, starts = np.random.default_rng(clusters), offsets_of([90, 1, 8])
    contexts = random.integers(-largest, largest + 1, (99, MAX_CONTEXT), np.int8)
    cluster_starts = offsets_of([clusters] * 3)
    found = backend.cluster(contexts, starts, np.arange(99) // 2, cluster_starts, 2, 3)
    assert 0 <= found.labels.min() <= found.labels.max() < clusters
    labels = found.labels + cluster_starts[:-1].repeat(np.diff(starts))
    members = (labels == np.arange(3 * clusters)[:, None]).astype(float)
    assert_array_equal(found.sizes, members.sum(axis=1))
    assert_allclose(found.sums, members @ contexts / CONTEXT_STEPS, atol=1e-5)

    rules = JoinRules(np.array([0.1, 0.2, 0.3, 0.5], np.float32), 0.75, 64, 0.09)
    uses = starts, np.ones(99, np.float32), np.zeros(99, np.int8), np.zeros(99, np.uint16)
    joined = backend.join(found, *uses, 0, 5, rules)
    assert_allclose(np.add.reduceat(joined.shares, offsets_of(joined.counts)[:-1]), 1, atol=1e-5)
    with pytest.raises(ValueError, match="out of range"):
        backend.cluster(contexts, starts, np.arange(99), cluster_starts * (MAX_CLUSTERS + 1), 2, 3)
    with pytest.raises(ValueError, match="tags out of range"):
        backend.join(found, *uses[:3], uses[3] + 1, 0, 5, rules)


def test_every_back_end_draws_the_same_positions_at_the_words_rates(backend):
    tokens = np.random.default_rng(0).integers(-1, 7, 80_001, np.int32)
    rates, size = np.array([0, 0.1, 0.5, 1, 7], np.float32), len(tokens)

    def drawn(backend, *parts):
        cursors, positions = np.arange(5) * size, np.full((5, size), -1)
        for part in parts:
            backend.draw(tokens, part, 1, rates, 3, cursors, positions.ravel())
        return [row[row >= 0].tolist() for row in positions]

    found = drawn(backend, slice(0, 1001), slice(1001, 1001), slice(1001, size))
    assert found == drawn(get_backend(), slice(0, size))
    for word, (positions, rate) in enumerate(zip(found, rates, strict=True), 1):
        assert (tokens[positions] == word).all()
        tolerance = 0.015 * (0 < rate < 1)
        assert len(positions) / np.sum(tokens == word) == pytest.approx(min(rate, 1), abs=tolerance)


@given(st.lists(st.integers(0, 50), min_size=1), st.lists(st.integers(-2, 52)))
def test_locating_is_that_of_the_stand_in(starts, positions):
    arrays = np.sort(starts).astype(np.int64), np.array(positions, np.int64)
    assert_array_equal(interner.locate(*arrays), interner.plain_locate(*arrays))


@pytest.mark.parametrize("text", ["né 😀 à x", ["né", "😀", "à", "x"]])
def test_tokens_are_those_of_the_stand_ins(text):
    spans, labels = (
        np.array([[0, 2], [3, 4], [1, 1]]),
        np.array([[0, -1], [300, 2], [-1, -1]], "i4"),
    )
    given = ["", text], np.array([0, 0, 3]), spans
    forms, (nothing, tokens) = objects.stretches(*given), objects.records(Token, *given, labels)
    assert forms == objects.plain_stretches(*given)
    assert [nothing, tokens] == list(objects.plain_records(Token, *given, labels))
    assert list(map(hash, tokens)) == [hash(tuple(token)) for token in tokens]
    assert pickle.loads(pickle.dumps(tokens)) == tokens
    assert tokens[0]._asdict() == {
        "text": forms[0],
        "start": 0,
        "end": 2,
        "topic": 0,
        "sense": None,
    }


def test_splicing_is_that_of_the_stand_in():
    text, spans = "né 😀 à \ud800x", np.array([[3, 9], [0, 2], [1, 1], [0, 9]])
    assert (
        objects.spliced(text, spans) == objects.plain_spliced(text, spans) == f"{text[3:]}né{text}"
    )
