import numpy as np
import pytest
from corpus_helpers import seeded, texts, tokenizers
from hypothesis import given
from hypothesis import strategies as st

from ntsg.backends.interner import DictInterner, Interner
from ntsg.corpus import Tokenizer

needs_c = pytest.mark.skipif(Interner is DictInterner, reason="the extension is not built")
both = pytest.mark.parametrize("make", [Interner, DictInterner], ids=["default", "dict"])


def contents(table):
    keys = table.keys(range(len(table)))
    return keys, table.counts().tolist(), table.sizes().tolist(), table.holding(b"a\xc3").tolist()


@needs_c
@seeded
@given(tokenizers, texts, st.sampled_from([1, 70]))
def test_c_splits_as_the_stand_in_does(tokenizer, text, repeats):
    tables = Interner(), DictInterner()
    arguments = (text * repeats).encode(), tokenizer.classes(), tokenizer.lowers_ascii, True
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
    ids, _, line_ends, _ = table.split(data, Tokenizer().classes(), False, True)
    assert table.counts().sum() == len(ids)
    assert len(line_ends) == data.count(b"\n")


@needs_c
def test_arguments_are_checked():
    with pytest.raises(ValueError, match="classes"):
        Interner().split(b"text", b"\3" * 128, False)
    for wrong in (0, -1):
        with pytest.raises(IndexError):
            Interner().keys(np.array([wrong]))
    with pytest.raises(TypeError):
        Interner().add([b"bytes"])
