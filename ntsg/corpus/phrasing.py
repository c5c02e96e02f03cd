"""A corpus with its phrases as words."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ntsg.arrays import group_bounds
from ntsg.corpus.collocations import SAMPLE, Block, find_collocations
from ntsg.corpus.encoder import Encoder
from ntsg.corpus.sampling import from_sample
from ntsg.corpus.scratch import ScratchFile
from ntsg.corpus.store import Corpus
from ntsg.corpus.vocabulary import Vocabulary
from ntsg.errors import InputError
from ntsg.runtime.ranks import ALONE, Ranks
from ntsg.runtime.threads import ordered_map
from ntsg.text.phrases import MAX_WORDS, PhraseMatcher, linked

BLOCK = 1 << 18  # tokens


def with_phrases(
    corpus: Corpus,
    phrases: bool | Sequence[str],
    min_count: int,
    threads: int,
    known: Vocabulary | None = None,
    ranks: Ranks = ALONE,
) -> Corpus:
    """Join the listed `phrases`, then the `known`, however rare, and then those that can be found.

    Every word stays a word. With False, none is sought.
    """
    listed = () if isinstance(phrases, bool) else phrases
    old, blocks = corpus.vocabulary, _blocks(corpus)
    own = {phrase: _words_of(phrase, corpus) for phrase in listed}

    def find(sample: Corpus) -> list[tuple[int, ...]]:
        return find_collocations(sample, _blocks(sample), min_count, threads)

    inherited = _shared_phrases(known, old) if known else []
    added = dict.fromkeys(words for words in own.values() if len(words) > 1)
    for words in inherited:
        added.pop(words, None)
    candidates = [
        *sorted(added, key=len, reverse=True),
        *inherited,
        *(from_sample(corpus, SAMPLE, ranks, find) if phrases is not False else ()),
    ]
    spelt = {" ".join(old.words[word] for word in words): words for words in candidates}
    spelt = {name: words for name, words in spelt.items() if old.table.find(name) < 0}
    table = np.full((len(spelt), 1 + MAX_WORDS), -1, np.int32)
    for id_, (row, words) in enumerate(zip(table, spelt.values(), strict=True), len(old)):
        row[: 1 + len(words)] = id_, *words
    matcher = PhraseMatcher(table, len(old))

    counts = np.pad(old.counts, (0, len(table)))
    for matches in ordered_map(lambda block: matcher.find(*block), blocks, threads):
        np.add.at(counts, matches.ids, 1)
    ranks.add(counts[len(old) :])
    spellings, least = [*old.words, *spelt], np.full(len(counts), min_count)
    if known:
        least[np.array(known.ids(spellings)) >= 0] = 1
    kept = np.flatnonzero(counts >= least)
    labels = np.full(len(counts) + 1, -1, np.int32)  # the last is for the table's padding
    new, labels[kept] = Vocabulary.by_frequency([spellings[word] for word in kept], counts[kept])
    table = labels[table]
    new = replace(new, phrases=table[table[:, 0] >= 0])
    unknown = {name: words for name, words in own.items() if not known or name not in known.index}
    _report_rare(unknown, old, new, min_count)

    def join(block: Block) -> Block:
        matches = matcher.find(*block)
        ids, marks, starts = matches.take(labels[matches.ids] >= 0).joined(*block)
        return labels.take(ids), marks, starts

    return _rewritten(replace(corpus, vocabulary=new), blocks, join, threads)


def with_known_phrases(corpus: Corpus, threads: int) -> Corpus:
    """Join the phrases of the vocabulary that the corpus was read with."""
    if not (matcher := corpus.vocabulary.matcher):
        return corpus
    return _rewritten(corpus, _blocks(corpus), lambda block: matcher.join(*block), threads)


def _shared_phrases(known: Vocabulary, vocabulary: Vocabulary) -> list[tuple[int, ...]]:
    """Those known phrases whose words the vocabulary has, by its ids."""
    rows = (
        [known.words[word] for word in row if word >= 0] for row in known.phrases[:, 1:].tolist()
    )
    return [ids for ids in map(tuple, map(vocabulary.ids, rows)) if -1 not in ids]


def _words_of(phrase: str, corpus: Corpus) -> tuple[int, ...]:
    """A listed phrase's word ids, or none if the corpus lacks one of them."""
    text = corpus.tokenizer.spaced(phrase)
    ids, marks, starts = Encoder(corpus.tokenizer, corpus.vocabulary).encode([text])
    if len(ids) > MAX_WORDS or not linked(marks, starts)[:-1].all():
        raise InputError(
            f"a phrase is up to {MAX_WORDS} words with only spaces or hyphens between them, "
            f"unlike {phrase!r:.80}"
        )
    return () if -1 in ids else tuple(ids.tolist())


def _report_rare(
    own: dict[str, tuple[int, ...]], old: Vocabulary, new: Vocabulary, min_count: int
) -> None:
    spellings = {phrase: " ".join(old.words[word] for word in ids) for phrase, ids in own.items()}
    if rare := [phrase for phrase, name in spellings.items() if new.table.find(name) < 0]:
        message = "%d of the listed phrases, such as %.60r, occur fewer than %d times"
        logging.getLogger("ntsg").warning(message, len(rare), rare[0], min_count)


def _blocks(corpus: Corpus) -> list[Block]:
    """Tokens, marks, and the ends of the documents that end among them."""
    cuts = corpus.segments(BLOCK)
    cuts = cuts[group_bounds(cuts, BLOCK)]
    ends = np.searchsorted(corpus.starts, cuts, "right")
    return [
        (corpus.tokens[begin:end], corpus.marks[begin:end], corpus.starts[first:last] - begin)
        for (begin, end), (first, last) in zip(pairwise(cuts), pairwise(ends), strict=True)
    ]


def _rewritten(
    corpus: Corpus,
    blocks: list[Block],
    change: Callable[[Block], Block],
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
