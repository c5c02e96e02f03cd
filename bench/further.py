"""Training further, and a small corpus on large vectors: `python -m bench.further`."""

import copy
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import ntsg
from bench import data, senses
from bench.tables import publish, remembered, table
from bench.test_training import SHARED, quality
from ntsg.arrays import unit
from ntsg.export import export

SETTINGS = {"threads": data.THREADS, "progress": False}
COMMONEST = 5000


def additions() -> dict[str, Path]:
    return {
        "then 100 articles": data.articles(2, 0, 100),
        "then 1,000 articles": data.articles(2, 0, 1000),
        "then part 2": data.wikipedia_part(2),
    }


def row(who: str, text: str, seconds: float, vectors, earlier=None, words=()) -> list[object]:
    cosine = np.vecdot(unit(vectors[words]), unit(earlier[words])).mean() if words else None
    men = quality("English", vectors.__getitem__, vectors.__contains__).split()[1]
    return [who, text, f"{seconds:.3g} s", men, cosine and f"{cosine:.3f}"]


def timed(corpus, **settings) -> tuple[float, ntsg.Model]:
    started = time.perf_counter()
    model = ntsg.train(corpus, **SETTINGS, **settings)
    return time.perf_counter() - started, model


def gensim_rows() -> Iterator[list[object]]:
    from gensim.models import Word2Vec

    def train(model: Word2Vec, file: Path, update: bool) -> float:
        tokens, started = str(data.peer_input([file], min_count=1)), time.perf_counter()
        model.build_vocab(corpus_file=tokens, update=update)
        model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=model.epochs)
        return time.perf_counter() - started

    first = Word2Vec(vector_size=100, sg=1, workers=data.THREADS, alpha=0.05, epochs=3, **SHARED)
    yield row("gensim", "part 1", train(first, data.wikipedia_part(1), False), first.wv)
    for name, file in additions().items():
        model = copy.deepcopy(first)
        seconds = train(model, file, True)
        yield row("", name, seconds, model.wv, first.wv, first.wv.index_to_key[:COMMONEST])


def main() -> None:
    seconds, first = timed(data.wikipedia_part(1), dim=100)
    rows = [row("ntsg", "part 1", seconds, first)]
    for name, file in additions().items():
        rows.append(row("", name, *timed(file, init=first), first, first.words[:COMMONEST]))
    seconds, both = timed(data.wikipedia((1, 2)), dim=100)
    rows.append(row("", "both parts at once", seconds, both))
    rows += remembered("further-gensim", lambda: list(gensim_rows()))
    publish("further.md", "further", table(["", "text", "time", "MEN", "cosine"], rows))

    small, (vectors,) = data.articles(4, 0, 1000), export(both, data.cache_folder() / "both.bin")
    rows = []
    for name, start in {"by itself": {"dim": 100}, "on the vectors": {"init": vectors}}.items():
        model = timed(small, **start)[1]
        found = senses.induction(model) | senses.in_context(model)
        columns = ["homonyms ARI", "SemCor ARI", "SemEval-2013 ARI", "SCWS", "WiC train AUC", "MEN"]
        rows.append([name, *map(found.get, columns)])
    publish("further.md", "small", table(["", *(c.removesuffix(" ARI") for c in columns)], rows))


if __name__ == "__main__":
    main()
