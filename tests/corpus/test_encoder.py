import numpy as np
import pytest
from corpus_helpers import seeded, texts, tokenizers
from hypothesis import given
from hypothesis import strategies as st

from ntsg.corpus import Encoder, Vocabulary
from ntsg.text import Tokenizer


def encoder_for(words, tokenizer):
    return Encoder(tokenizer, Vocabulary.from_words(words, [1] * len(words)))


@seeded
@given(tokenizers, st.lists(texts | st.just("A\ud800b"), max_size=5))
def test_the_encoder_follows_the_rule(tokenizer, batch):
    found = [tokenizer.spans(text) for text in batch]
    flat = [span for spans in found for span in spans]
    known = sorted({word for word, _, _ in flat})[::2]
    plain = encoder_for(known, tokenizer).encode(batch)
    located, spans = encoder_for(known, tokenizer).locate(batch)

    for ids, _, starts in (plain, located):
        assert (ids.dtype, starts.dtype, spans.dtype) == (np.int32, np.int64, np.int64)
        assert ids.tolist() == [known.index(word) if word in known else -1 for word, _, _ in flat]
        assert starts.tolist() == np.cumsum([0, *map(len, found)]).tolist()
    assert spans.shape == (len(flat), 2)
    assert spans.tolist() == [[start, end] for _, start, end in flat]


@pytest.mark.parametrize("repeats", [1, 500])
def test_token_lists_and_blank_texts_keep_their_rows(repeats):
    batch = [["New York", "Bank"], "", "Bank", []] * repeats
    ids, _, starts = encoder_for(["bank", "New York"], Tokenizer()).encode(batch)
    assert ids.tolist() == [1, -1, 0] * repeats
    assert np.diff(starts).tolist() == [2, 0, 1, 0] * repeats


@pytest.mark.parametrize("tokenizer", [Tokenizer(), Tokenizer(lowercase=False)])
def test_a_word_has_the_same_id_among_many_unknown_ones(tokenizer):
    encoder = encoder_for(["co₂", "straße", "café", "bank", "Bank"], tokenizer)
    text = "co2 CO2 STRASSE strasse Café cafe bank Bank banks"
    alone = encoder.encode([text]).ids.tolist()
    assert alone[0] == 0 and alone[-1] == -1
    rare = " ".join(f"rare{number}" for number in range(500))
    assert encoder.encode([text, rare]).ids.tolist() == alone + [-1] * 500
    assert encoder.encode([rare]).ids.tolist() == [-1] * 500
