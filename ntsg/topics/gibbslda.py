"""Importing a tagging that GibbsLDA++ has made."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ntsg.arrays import Ids, Tags
from ntsg.backends.jobs import MAX_TOPICS
from ntsg.corpus import Corpus, Vocabulary, find_stopwords
from ntsg.corpus.listed_entries import without_unused_entries
from ntsg.corpus.scratch import ScratchFile, scratch_array
from ntsg.errors import InputError
from ntsg.io.replacement import PathLike
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings
from ntsg.sources.decoding import read_lines, read_utf8
from ntsg.sources.streams import Stream
from ntsg.text import Tokenizer
from ntsg.topics.lda import BLOCK
from ntsg.topics.tagging import Tagging

# GibbsLDA++'s own defaults.
ALPHA_SUM, BETA = 50.0, 0.1

_ENTRY = re.compile(r"(.+)[ \t](\d{1,9})\s*", re.ASCII)
_PAIRS = re.compile(r"\s*+(?:\d{1,9}+:\d{1,9}+(?:\s++|$))*+", re.ASCII)


def read_gibbslda(wordmap: PathLike, tassign: PathLike, **settings: Any) -> Tagging:
    """Read GibbsLDA++'s wordmap.txt and one of its .tassign files, to pass to `train`.

    Words stay exactly as they are.

    Args:
        wordmap: The path of wordmap.txt.
        tassign: The path of a .tassign file of the same run.
        settings: As for `train`. `topics` defaults to what the file uses, `alpha` and `beta` to
            GibbsLDA++'s defaults, and `stopwords` to none.

    Example:
        >>> ntsg.read_gibbslda("wordmap.txt", "model-final.tassign", alpha=0.5)  # doctest: +SKIP
    """
    given = Settings.from_keywords({"stopwords": None, **settings})
    if given.phrases or given.lemmas is not None or given.init is not None or given.mpi:
        raise InputError("a tagging is imported as it is; leave phrases, lemmas, init and mpi out")
    runtime = Runtime.of(given)
    words = _read_wordmap(Path(wordmap), given.encoding)
    counts, topics = np.zeros(len(words), np.int64), given.topics or 1
    with ScratchFile(np.int32) as pairs, ScratchFile(np.int64) as bounds:
        bounds.append(np.zeros(1))
        with runtime.progress.stage("read", None) as meter:
            for document in _read_tassign(Path(tassign), len(words), given):
                pairs.append(document.ravel())
                bounds.append(np.array([pairs.length // 2]))
                np.add.at(counts, document[:, 0], 1)
                topics = max(topics, int(document[:, 1].max(initial=0)) + 1)
                meter.advance(len(document))
        vocabulary, labels = _by_frequency(words, counts, given.min_count)
        tagged = pairs.mapped().reshape(-1, 2)
        documents = (tagged[begin:end] for begin, end in pairwise(bounds.mapped()))
        corpus, tags = _relabel(documents, labels, vocabulary)

    stopped = find_stopwords(corpus, given.stopwords)
    for begin in range(0, len(tags), BLOCK):
        tags[begin : begin + BLOCK][stopped[corpus.tokens[begin : begin + BLOCK]]] = topics
    alpha, beta = given.alpha or ALPHA_SUM / topics, given.beta or BETA
    used = replace(given, topics=topics, alpha=alpha, beta=beta)
    used = without_unused_entries(used, corpus.tokenizer, vocabulary)
    return Tagging.of(corpus, tags, Resolved.of(used, len(tags)), runtime)


def _lines(path: Path, encoding: str) -> Iterator[str]:
    with path.open("rb") as file, Stream(file, str(path)).decompressed() as stream:
        yield from read_lines(read_utf8(stream, encoding), str(path))


def _read_wordmap(path: Path, encoding: str) -> list[str]:
    """The words by id. The file has their number, then a word and its id on each line."""
    lines = enumerate(_lines(path, encoding), 1)
    header = next(lines, (1, ""))[1].strip()
    if not header.isdecimal():
        raise InputError(f"{path}:1: expected the number of words; give GibbsLDA++'s wordmap.txt")
    size, words, seen = int(header), {}, set()
    for number, line in lines:
        if not line.strip():
            continue
        if not (entry := _ENTRY.fullmatch(line)) or int(entry[2]) >= size:
            raise InputError(
                f"{path}:{number}: expected a word and an id below {size:,}, not {line[:60]!r}"
            )
        word, id_ = entry[1], int(entry[2])
        if id_ in words or word in seen:
            raise InputError(f"{path}:{number}: {line[:60]!r} repeats a word or an id")
        words[id_] = word
        seen.add(word)
    if len(words) != size:
        raise InputError(f"{path}:1: promises {size:,} words but has {len(words):,}; copy it again")
    return [words[id_] for id_ in range(size)]


def _read_tassign(path: Path, words: int, settings: Settings) -> Iterator[Ids]:
    """Each document, a line of word:topic pairs, as (tokens, 2)."""
    topics = settings.topics or MAX_TOPICS
    for number, line in enumerate(_lines(path, settings.encoding), 1):
        if not _PAIRS.fullmatch(line):
            raise InputError(
                f"{path}:{number}: expected word:topic pairs of numbers, as in a .tassign file"
            )
        document = np.fromstring(line.replace(":", " ").strip(), np.int32, sep=" ").reshape(-1, 2)
        word, topic = document.max(axis=0, initial=-1).tolist()
        if word >= words:
            raise InputError(
                f"{path}:{number}: word {word} is not in the word map; give the one of the same run"
            )
        if topic >= topics:
            cure = "raise topics, or leave it out" if settings.topics else "that is the limit"
            raise InputError(f"{path}:{number}: topic {topic} is not below {topics}; {cure}")
        yield document


def _by_frequency(words: list[str], counts: np.ndarray, min_count: int) -> tuple[Vocabulary, Ids]:
    """The vocabulary, and each word's id in it or -1."""
    kept = np.flatnonzero(counts >= min_count)
    if not len(kept):
        raise InputError(
            f"no word occurs {min_count:,} times in the tagging's {counts.sum():,} tokens; "
            "lower min_count= (--min-count)"
        )
    labels = np.full(len(words), -1, np.int32)
    vocabulary, labels[kept] = Vocabulary.by_frequency([words[i] for i in kept], counts[kept])
    return vocabulary, labels


def _relabel(documents: Iterator[Ids], labels: Ids, vocabulary: Vocabulary) -> tuple[Corpus, Tags]:
    with ScratchFile(np.int32) as tokens, ScratchFile(np.uint16) as tags:
        starts = [0]
        for document in documents:
            ids = labels[document[:, 0]]
            tokens.append(ids[ids >= 0])
            tags.append(document[ids >= 0, 1])
            starts.append(tokens.length)
        as_given = Tokenizer(lowercase=False, tokenized=True)
        marks = scratch_array(tokens.length, np.uint8)
        corpus = Corpus(vocabulary, as_given, tokens.mapped(), marks, np.unique(starts))
        return corpus, tags.mapped()
