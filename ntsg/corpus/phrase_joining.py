"""Adding phrases to a corpus's vocabulary, and rewriting its tokens with each phrase as one."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ntsg.arrays import Ids, group_bounds
from ntsg.corpus.constants import PHRASE_SAMPLE_TOKENS
from ntsg.corpus.encoder import Encoder
from ntsg.corpus.phrase_discovery import discover_phrases
from ntsg.corpus.sampling import from_sample
from ntsg.corpus.scratch import ScratchFile
from ntsg.corpus.store import Corpus, TokenBlock
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.errors import InputError
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.runtime.threads import ordered_map
from ntsg.text.constants import MAX_PHRASE_WORDS
from ntsg.text.phrase_matching import PhraseMatcher
from ntsg.text.phrase_spelling import gaps_in, spelt_with_punctuation

BLOCK_TOKENS = 1 << 18

Phrases = dict[str, tuple[int, ...]]  # from each one's spelling to its words' ids


def with_phrases(
    corpus: Corpus,
    phrases: bool | Sequence[str],
    min_count: int,
    threads: int,
    known: Vocabulary | None = None,
    ranks: Ranks = ALONE,
) -> Corpus:
    """The corpus with each phrase as one token. A phrase's words stay in the vocabulary too.

    Listed `phrases` have priority, then those of the `known` vocabulary, which are kept however
    rare they are, and then newly discovered ones. If `phrases` is False, none are discovered.
    """
    listed = () if isinstance(phrases, bool) else phrases
    old, blocks = corpus.vocabulary, _blocks(corpus)
    entries = {phrase: _as_listed(phrase, corpus) for phrase in listed}

    def find(sample: Corpus) -> list[tuple[int, ...]]:
        return discover_phrases(sample, _blocks(sample), min_count, threads)

    # The candidates' order is their priority where two overlap.
    inherited = _inherited_phrases(known, old) if known else {}
    added = [
        (name, words)
        for name, words in entries.values()
        if len(words) > 1 and name not in inherited
    ]
    found = from_sample(corpus, PHRASE_SAMPLE_TOKENS, ranks, find) if phrases is not False else []
    by_spelling = dict(sorted(added, key=lambda entry: -len(entry[1]))) | inherited
    by_spelling |= {" ".join(old.words[word] for word in words): words for words in found}
    by_spelling = {name: words for name, words in by_spelling.items() if old.table.find(name) < 0}
    table, gaps = _candidate_table(by_spelling, old)
    matcher = PhraseMatcher(table, len(old), gaps)

    # Count the candidates, and number the words and the frequent phrases anew.
    counts = np.pad(old.counts, (0, len(table)))
    for matches in ordered_map(lambda block: matcher.find(*block), blocks, threads):
        np.add.at(counts, matches.ids, 1)
    ranks.add(counts[len(old) :])
    spellings = [*old.words, *by_spelling]
    min_counts = np.full(len(counts), min_count)
    if known:
        min_counts[np.array(known.ids(spellings)) >= 0] = 1
    kept = np.flatnonzero(counts >= min_counts)
    new_ids = np.full(len(counts) + 1, -1, np.int32)  # the last is for the table's padding
    new, new_ids[kept] = Vocabulary.by_frequency([spellings[word] for word in kept], counts[kept])
    table = new_ids[table]
    new = replace(new, phrases=table[table[:, 0] >= 0])
    if rare := [
        phrase
        for phrase, (name, _) in entries.items()
        if new.table.find(name) < 0 and not (known and phrase in known.index)
    ]:
        message = "%d of the listed phrases, such as %.60r, occur fewer than %d times"
        logging.getLogger("ntsg").warning(message, len(rare), rare[0], min_count)

    def join(block: TokenBlock) -> TokenBlock:
        matches = matcher.find(*block)
        ids, marks, starts = matches.take(new_ids[matches.ids] >= 0).joined(*block)
        return new_ids.take(ids), marks, starts

    return _rewritten(replace(corpus, vocabulary=new), blocks, join, threads)


def with_known_phrases(corpus: Corpus, threads: int) -> Corpus:
    """Join the phrases of the vocabulary that the corpus was read with."""
    if not (matcher := corpus.vocabulary.matcher):
        return corpus
    return _rewritten(corpus, _blocks(corpus), lambda block: matcher.join(*block), threads)


def _candidate_table(phrases: Phrases, vocabulary: Vocabulary) -> tuple[Ids, dict[int, list[int]]]:
    """The rows and the gaps that `PhraseMatcher` takes, with ids that follow the vocabulary's."""
    table, gaps = np.full((len(phrases), 1 + MAX_PHRASE_WORDS), -1, np.int32), {}
    for row, (spelling, word_ids) in enumerate(phrases.items()):
        id_, words = len(vocabulary) + row, [vocabulary.words[word] for word in word_ids]
        table[row, : 1 + len(words)] = id_, *word_ids
        if spelling != " ".join(words):
            gaps[id_] = gaps_in(spelling, words)
    return table, gaps


def _inherited_phrases(known: Vocabulary, vocabulary: Vocabulary) -> Phrases:
    """Those known phrases whose words the vocabulary has, by its ids."""
    phrases = {
        known.words[id_]: tuple(vocabulary.ids(known.words[word] for word in row if word >= 0))
        for id_, *row in known.phrases.tolist()
    }
    return {name: ids for name, ids in phrases.items() if -1 not in ids}


def _as_listed(phrase: str, corpus: Corpus) -> tuple[str, tuple[int, ...]]:
    """A listed phrase's spelling and its words' ids, which are empty if the corpus lacks a word."""
    text = corpus.tokenizer.spaced(phrase)
    (ids, _, _), spans = Encoder(corpus.tokenizer, corpus.vocabulary).locate([text])
    if len(ids) > MAX_PHRASE_WORDS:
        raise InputError(f"a phrase has at most {MAX_PHRASE_WORDS} words, unlike {phrase!r:.80}")
    if not len(ids) or -1 in ids:
        return "", ()
    words = [corpus.vocabulary.words[id_] for id_ in ids]
    if not corpus.tokenizer.follows_word_boundaries:  # the other rules record no punctuation
        return " ".join(words), tuple(ids.tolist())
    return spelt_with_punctuation(text, words, spans.tolist()), tuple(ids.tolist())


def _blocks(corpus: Corpus) -> list[TokenBlock]:
    """The corpus in blocks that threads can take independently."""
    cuts = corpus.segments(BLOCK_TOKENS)
    cuts = cuts[group_bounds(cuts, BLOCK_TOKENS)]
    ends = np.searchsorted(corpus.starts, cuts, "right")
    return [
        (corpus.tokens[begin:end], corpus.marks[begin:end], corpus.starts[first:last] - begin)
        for (begin, end), (first, last) in zip(pairwise(cuts), pairwise(ends), strict=True)
    ]


def _rewritten(
    corpus: Corpus,
    blocks: list[TokenBlock],
    change: Callable[[TokenBlock], TokenBlock],
    threads: int,
) -> Corpus:
    with (
        ScratchFile(np.int32) as tokens,
        ScratchFile(np.uint8) as marks,
        ScratchFile(np.int64) as starts,
    ):
        starts.append(np.zeros(1))
        for ids, block_marks, ends in ordered_map(change, blocks, threads):
            starts.append(tokens.length + ends)
            tokens.append(ids)
            marks.append(block_marks)
        return replace(corpus, tokens=tokens.mapped(), marks=marks.mapped(), starts=starts.mapped())
