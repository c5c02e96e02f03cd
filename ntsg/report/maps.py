"""The paper's two t-SNE maps, as points: a word's senses, and words by topic."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ntsg.arrays import unit
from ntsg.errors import InputError
from ntsg.model import Model
from ntsg.report.style import PALETTE, percent, shortened
from ntsg.runtime.threads import single_threaded_blas

MAX_WORDS = 200  # on one map; more could not be read
DEFAULT_WORDS = 15  # for each sense or topic; a word with very many senses gets fewer
_MAX_LABEL_LENGTH = 24  # characters
_MAX_GAP = 0.3  # between neighbouring points, as a share of the axis
_LEGEND_WORDS = 3  # for each sense or topic


class Point(NamedTuple):
    text: str
    group: int  # a place in the legend
    is_sense: bool = False


class WordMap(NamedTuple):
    title: str
    legend: list[str]
    points: list[Point]  # the most important first
    positions: np.ndarray  # (points, 2), from 0 to 1, spread most along the first axis


def sense_map(model: Model, word: str, topn: int = DEFAULT_WORDS) -> WordMap:
    """Each sense among its `topn` neighbours. A shared one goes where it ranks highest."""
    senses, name = model.senses(word, topn), shortened(word, _MAX_LABEL_LENGTH)
    each = min(topn, MAX_WORDS // len(senses)) if topn <= DEFAULT_WORDS else topn
    names = [f"{name} {shortened(sense.label, _MAX_LABEL_LENGTH)}" for sense in senses]
    if len(senses) == 1 and senses[0].name is None:
        names = [name]
    owners: dict[str, int] = {}
    for neighbor, sense in _interleaved([sense.neighbors[:each] for sense in senses]):
        owners.setdefault(neighbor, sense)
    _check_size(len(owners), topn)
    points = [Point(name, sense, is_sense=True) for sense, name in enumerate(names)]
    points += [_point(neighbor, sense) for neighbor, sense in owners.items()]
    vectors = np.vstack([model.sense_vectors(word), *(model[neighbor] for neighbor in owners)])
    if len(senses) == 1:
        return WordMap(f"“{name}” among its neighbours", [], points, _tsne(vectors))
    legend = [
        f"{name} ({percent(sense.share)}): {_legend_words(sense.neighbors)}"
        for name, sense in zip(names, senses, strict=True)
    ]
    return WordMap(f"The senses of “{name}” among their neighbours", legend, points, _tsne(vectors))


def topic_map(model: Model, topics: Sequence[int] = (), topn: int = DEFAULT_WORDS) -> WordMap:
    """`topn` words for each topic, as w (+) t. By default the topics are the largest."""
    if not topics and not model.parts.topics:
        words = model.words[: min(topn * len(PALETTE), MAX_WORDS)]
        _check_size(len(words), topn)
        points = [_point(word, 0) for word in words]
        return WordMap("The commonest words", [], points, _tsne(model[words]))
    if not topics and model.parts.topics:
        topics = np.argsort(-model.parts.topics.sizes, kind="stable")[: len(PALETTE)].tolist()
    topics = list(dict.fromkeys(topics))
    if len(topics) > len(PALETTE):
        raise InputError(f"a map has colours for {len(PALETTE)} topics; name fewer")
    lists = [_distinctive_words(model, topic, topn) for topic in topics]
    members = _interleaved(lists)
    _check_size(len(members), topn)
    vectors = np.array([model.vector(word, topic=topics[group]) for word, group in members])
    legend = [f"topic {t}: {_legend_words(words)}" for t, words in zip(topics, lists, strict=True)]
    return WordMap("Words by topic", legend, [_point(*m) for m in members], _tsne(vectors))


def _distinctive_words(model: Model, topic: int, topn: int) -> list[str]:
    """A topic's likely words, less those that are as likely in other topics."""
    likely = dict(model.topic_words(topic, 4 * topn))
    words = list(likely)
    weights = model.topic_posterior_batch(words)[:, topic] * list(likely.values())
    # Digits and lone letters tell a reader little.
    weights *= [1 if len(word) > 2 and not word.isdigit() else 0.05 for word in words]
    return [words[i] for i in np.argsort(-weights, kind="stable")[:topn]]


def _interleaved(lists: list[list[str]]) -> list[tuple[str, int]]:
    """Each list's first word, then each one's second, with the numbers of their lists."""
    ranks = zip_longest(*lists)
    return [(word, i) for rank in ranks for i, word in enumerate(rank) if word is not None]


def _check_size(words: int, topn: int) -> None:
    if topn < 1 or words > MAX_WORDS:
        raise InputError(
            f"a map holds 1 to {MAX_WORDS} words, and topn={topn} gives {words:,}; "
            "change topn= (--topn)"
        )


def _point(word: str, group: int) -> Point:
    return Point(shortened(word, _MAX_LABEL_LENGTH), group)


def _legend_words(words: list[str]) -> str:
    return ", ".join(words[:_LEGEND_WORDS])


def _tsne(vectors: np.ndarray) -> np.ndarray:
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE

    if len(vectors) < 3:
        return np.linspace([0.3, 0.5], [0.7, 0.5], len(vectors))
    # A high perplexity and a low rate keep so few points from collapsing or flying apart.
    perplexity = min(30, len(vectors) / 3)
    tsne = TSNE(
        perplexity=perplexity, learning_rate=10, init="random", method="exact", random_state=0
    )
    with single_threaded_blas():
        flat = PCA().fit_transform(tsne.fit_transform(unit(vectors)))
    return np.apply_along_axis(_with_gaps_narrowed, 0, flat)


def _with_gaps_narrowed(values: np.ndarray) -> np.ndarray:
    """Scale to 0..1 and narrow the empty stretches, whose width t-SNE leaves to chance."""
    order = np.argsort(values)
    gaps = np.diff(values[order], prepend=values.min())
    places = np.cumsum(np.minimum(gaps, _MAX_GAP * gaps.sum()))
    return (places / max(places[-1], 1e-9))[np.argsort(order)]
