from itertools import product

import numpy as np
import pytest
from corpus_helpers import seeded, texts, tokenizers
from hypothesis import given
from hypothesis import strategies as st

from ntsg.backends import interner
from ntsg.backends.interner import DictInterner, Interner
from ntsg.text import Tokenizer

needs_c = pytest.mark.skipif(Interner is DictInterner, reason="the extension is not built")
both = pytest.mark.parametrize("make", [Interner, DictInterner], ids=["default", "dict"])


def contents(table):
    keys = table.keys(range(len(table)))
    (known := type(table)()).add(keys[1::2])
    labels, others = table.look_up(known, b"a\xc3")
    arrays = table.counts(), table.sizes(), table.holding(b"a\xc3"), labels
    arrays += (table.order(np.arange(len(table))[::-1].copy()),)
    return keys, others, [array.tolist() for array in arrays]


@needs_c
@seeded
@given(tokenizers, texts, st.sampled_from([1, 70]))
def test_c_splits_as_the_stand_in_does(tokenizer, text, repeats):
    tables = Interner(), DictInterner()
    arguments = (text * repeats).encode(), tokenizer.class_table(), tokenizer.lowers_ascii, True
    for ours, theirs in zip(*(table.split(*arguments) for table in tables), strict=True):
        assert ours.tolist() == theirs.tolist()
    assert contents(tables[0]) == contents(tables[1])


@both
def test_keys_that_differ_only_late_or_in_length_stay_apart(make):
    keys = ["", "\ud800", *("\0" * n for n in range(1, 40))]
    keys += ["x" * n + "y" + "x" * (39 - n) for n in range(40)]
    keys += [f"a long shared beginning {n}" for n in range(3000)]
    table = make()
    assert table.add(keys * 2).tolist() == list(range(len(keys))) * 2
    assert table.keys(range(len(keys))) == keys
    assert table.keys(table.order(np.arange(len(keys)))) == sorted(keys)
    assert list(map(table.find, [*keys, "x" * 40])) == [*range(len(keys)), -1]


@both
def test_counts_pass_32_bits(make):
    tables = [make(), make()]
    tables[0].add(["a"])
    expected = [1, 0]
    for _ in range(50):
        tables[1].merge(tables[0])
        expected = [sum(expected), expected[0]]
        tables.reverse()
    assert tables[0].counts().tolist() == [expected[0]]
    assert expected[0] > 2**32


@needs_c
@seeded
@given(st.binary())
def test_malformed_bytes_are_safe(data):
    table = Interner()
    ids, _, starts, _ = table.split(data, Tokenizer().class_table(), False, True)
    assert table.counts().sum() == len(ids)
    assert len(starts) - 1 == data.count(b"\n") == interner.count_lines(data)


@needs_c
def test_utf8_is_checked_as_python_checks_it():
    edges = b"\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0"
    for lead, second, third, fourth in product(range(0x7F, 0x100), edges, b"a\x80", b"\xbf\xc2"):
        for size in range(1, 5):
            text = b"a" * (lead % 19) + bytes([lead, second, third, fourth])[:size]
            assert interner.valid_size(text) == interner.plain_valid_size(text)


@needs_c
@seeded
@given(st.lists(st.integers(-4, 3)), st.lists(st.floats(0, 1)))
def test_c_relabels_as_the_stand_ins_do(provisional, cuts):
    labels, provisional = np.array([7, -1, 0, -1], np.int32), np.array(provisional, np.int32)
    ids = interner.gather(labels, provisional)
    assert ids.tolist() == interner.plain_gather(labels, provisional).tolist()
    tokens = ids, np.arange(len(ids)).astype(np.uint8), (np.sort(cuts) * len(ids)).astype(np.int64)
    results = interner.without_unknown(*tokens), interner.plain_without_unknown(*tokens)
    for ours, theirs in zip(*results, strict=True):
        assert ours.tolist() == theirs.tolist()


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize(
    ("count", "place"),
    [
        (interner.count_ids, interner.place_positions),
        (interner.plain_count_ids, interner.plain_place_positions),
    ],
)
@seeded
@given(st.lists(st.integers(-1, 3)), st.integers(0, 5))
def test_counting_and_placing_ids_in_two_blocks_is_a_stable_sort(count, place, dtype, ids, cut):
    ids, counts = np.array(ids, np.int32), np.zeros(5, np.int64)
    count(ids[:cut], counts)
    count(ids[cut:], counts)
    next_free, positions = counts.cumsum() - counts, np.zeros(len(ids), dtype)
    place(ids[:cut], 0, next_free, positions)
    place(ids[cut:], cut, next_free, positions)
    assert positions.tolist() == np.argsort(ids, kind="stable").tolist()


@needs_c
def test_arguments_are_checked():
    with pytest.raises(ValueError, match="classes"):
        Interner().split(b"text", b"\3" * 128, False)
    for wrong in (0, -1):
        with pytest.raises(IndexError):
            Interner().keys(np.array([wrong]))
    for wrong in (2, -3):
        with pytest.raises(IndexError):
            interner.gather(np.zeros(2, np.int32), np.array([wrong], np.int32))
    for wrong in (1, -2):
        with pytest.raises(IndexError):
            interner.count_ids(np.array([wrong], np.int32), np.zeros(2, np.int64))
    for wrong in ([1], [-2], [0, 0]):  # the last has more ids than there are slots
        ids, next_free = np.array(wrong, np.int32), np.zeros(2, np.int64)
        with pytest.raises(IndexError):
            interner.place_positions(ids, 0, next_free, np.zeros(1, np.int32))
    with pytest.raises(TypeError):
        Interner().add([b"bytes"])


@needs_c
@seeded
@given(st.lists(st.sampled_from([0, 0, 1, 2, 6, 12, 12, 0x1D, 14, 15])), st.data())
def test_c_finds_cases_as_the_stand_in_does(marks, data):
    begin, end = sorted(data.draw(st.integers(0, len(marks))) for _ in range(2))
    at = np.array([-1, *range(begin, end)])
    bounds = np.full(len(at), begin), np.full(len(at), end)
    arguments = np.array(marks, np.uint8), at, *bounds, data.draw(st.integers(0, 8))
    found = interner.find_cases(*arguments)
    assert found.tolist() == interner.plain_find_cases(*arguments).tolist()


@needs_c
@seeded
@given(st.lists(st.text("aAÉ.“𝐀花\ud800", max_size=3), max_size=30))
def test_c_marks_tokens_and_finds_leads_as_the_stand_ins_do(tokens):
    classes = Tokenizer(tokenized=True).class_table()
    ours, theirs = (t.token_marks(t.add(tokens), classes) for t in (Interner(), DictInterner()))
    assert ours.tolist() == theirs.tolist()
    text, wanted = (" " * 20).join(tokens).encode(errors="surrogatepass"), b"\1\1\0\1" * 2**14
    found = interner.find_leads(text, wanted)
    assert found.tolist() == interner.plain_find_leads(text, wanted).tolist()


@seeded
@given(st.lists(st.tuples(st.binary(max_size=4), st.sampled_from([1, 100_000]), st.booleans())))
def test_joining_takes_bytes_and_views_of_any_length(drawn):
    parts = [memoryview(text * n)[1:] if is_view else text * n for text, n, is_view in drawn]
    assert interner.joined(parts) == b"".join(parts)
    with pytest.raises(TypeError):
        interner.joined([*parts, "text"])
