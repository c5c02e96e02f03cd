"""Quality against seconds, each at its best learning rate: `python -m bench.tradeoff`."""

import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import ntsg
from bench import data
from bench.similarity import correlation
from bench.tables import DOCS, publish, remembered, table

DIM, WINDOW, NEGATIVE, SAMPLE = 100, 5, 5, 1e-4
EPOCHS = (1, 2, 3, 5)
FIRST_RATE = 0.1


def corpus() -> Path:
    return data.articles(4, 0, 3600)


def train_ntsg(model: str, epochs: int, rate: float) -> tuple[Callable, Callable]:
    shared = {"dim": DIM, "window": WINDOW, "negative": NEGATIVE, "sample": SAMPLE}
    own = {"model": model, "threads": data.THREADS, "progress": False}
    trained = ntsg.train(corpus(), epochs=epochs, lr=rate, **shared, **own)
    return trained.__getitem__, trained.knows


def train_gensim(epochs: int, rate: float) -> tuple[Callable, Callable]:
    from gensim.models import Word2Vec

    shared = {"vector_size": DIM, "window": WINDOW, "negative": NEGATIVE, "sample": SAMPLE}
    own = {"sg": 1, "workers": data.THREADS, "corpus_file": str(data.peer_input([corpus()]))}
    vectors = Word2Vec(epochs=epochs, alpha=rate, **shared, **own).wv
    return vectors.get_vector, vectors.has_index_for


def train_fasttext(epochs: int, rate: float) -> tuple[Callable, Callable]:
    import fasttext

    shared = {"dim": DIM, "ws": WINDOW, "neg": NEGATIVE, "t": SAMPLE}
    own = {"maxn": 0, "thread": data.THREADS, "verbose": 0}
    tokens = str(data.peer_input([corpus()]))
    trained = fasttext.train_unsupervised(tokens, epoch=epochs, lr=rate, **shared, **own)
    return trained.get_word_vector, lambda word: trained.get_word_id(word) >= 0


SIDES = {
    "ntsg, with topics and senses": (partial(train_ntsg, "ntsg"), EPOCHS),
    "ntsg's skipgram": (partial(train_ntsg, "skipgram"), EPOCHS),
    "gensim": (train_gensim, (1, 2, 5)),
    "fastText": (train_fasttext, (1, 2, 5)),
}


@cache
def run(side: str, epochs: int, rate: float) -> tuple[float, float]:
    """MEN and seconds."""

    def measure() -> tuple[float, float]:
        started = time.perf_counter()
        try:
            vectors = SIDES[side][0](epochs, rate)
        except RuntimeError as error:
            if "NaN" not in str(error):
                raise
            return -100, 0  # fastText has diverged
        seconds = time.perf_counter() - started
        return correlation("MEN", *vectors), seconds

    return remembered(f"tradeoff-{side}-{epochs}-{rate:g}", measure)


def curve(side: str) -> list[tuple[int, float, float, float]]:
    """Epochs, their best rate, MEN and seconds. A longer run never wants a higher rate."""
    points, rate = [], FIRST_RATE
    for epochs in SIDES[side][1]:
        for factor in (0.5,) if points else (2, 0.5):
            while run(side, epochs, rate * factor)[0] > run(side, epochs, rate)[0]:
                rate *= factor
        points.append((epochs, rate, *run(side, epochs, rate)))
    return points


def draw(curves: dict[str, list], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.4), layout="constrained")
    axes = figure.subplots()
    for (side, points), marker in zip(curves.items(), "osD^", strict=True):
        _, _, scores, seconds = zip(*points, strict=True)
        axes.plot(seconds, scores, marker=marker, label=side)
        for epochs, _, score, took in points:
            axes.annotate(epochs, (took, score), xytext=(5, -11), textcoords="offset points")
    axes.set(xscale="log", ylabel="MEN", xlabel="seconds on two threads; the numbers are epochs")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    data.peer_input([corpus()])
    curves = {side: curve(side) for side in SIDES}
    cells = {
        side: {
            epochs: f"{men:.1f} in {took:.3g} s, at {rate:g}" for epochs, rate, men, took in points
        }
        for side, points in curves.items()
    }
    rows = [[epochs, *(own.get(epochs) for own in cells.values())] for epochs in EPOCHS]
    publish("performance.md", "tradeoff", table(["epochs", *SIDES], rows))
    draw(curves, DOCS / "images" / "tradeoff.png")


if __name__ == "__main__":
    main()
