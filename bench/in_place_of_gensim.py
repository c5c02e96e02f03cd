"""`ntsg.gensim.Word2Vec` beside gensim's own, end to end on two threads, with the same arguments.

    python -m bench.in_place_of_gensim speed [--seeds N] [--small] [--reuse] [--only TEXT]
    python -m bench.in_place_of_gensim quality [--movielens ml-100k.inter] [the same options]

Times are compared with gensim's on its fastest input, which is usually `corpus_file`. Scores are
compared on the same input, because gensim's learning rate falls more slowly on a file. Only a full
run writes its table into docs/ecosystem.md. MovieLens-100K is in the package `recbole`.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import gensim
import numpy as np
from gensim.models import KeyedVectors

import ntsg.gensim
from bench import data, sequences, similarity
from bench.tables import publish, remembered, table
from bench.timings import duration

SKIPGRAM = {"sg": 1, "workers": data.THREADS}
IDS = SKIPGRAM | {"vector_size": 128, "min_count": 1}
LOSSES = {"negatives": {}, "hierarchical softmax": {"hs": 1, "negative": 0}}


class Job(NamedTuple):
    name: str
    path: Path  # the sentences, as `corpus_file` takes them
    settings: dict[str, Any]
    score: Callable[[KeyedVectors], float]


class Result(NamedTuple):
    seconds: float
    cpu_seconds: float
    score: float


# A contender prepares its input, which is not timed, and returns the call that trains with a seed.
Contender = Callable[[Job], Callable[[int], KeyedVectors]]


def on_file(kind: type, job: Job) -> Callable[[int], KeyedVectors]:
    return lambda seed: kind(corpus_file=str(job.path), seed=seed, **job.settings).wv


def on_lists(kind: type, job: Job) -> Callable[[int], KeyedVectors]:
    sentences = list(gensim.models.word2vec.LineSentence(job.path))
    return lambda seed: kind(sentences, seed=seed, **job.settings).wv


def on_matrix(job: Job) -> Callable[[int], KeyedVectors]:
    """`ntsg.train` on walks, with gensim's settings and defaults under ntsg's names."""
    walks, given = np.loadtxt(job.path, np.int32), job.settings
    settings = {name: given[name] for name in ("window", "epochs", "min_count")}
    settings |= {"dim": given["vector_size"], "threads": given["workers"], "progress": False}
    settings |= {"lr": 0.025, "sample": 1e-3, "loss": "hierarchical" if given.get("hs") else None}
    return lambda seed: ntsg.train(walks, model="skipgram", seed=seed, **settings).to_gensim()


# For each input, gensim and those who are set beside it.
INPUTS: dict[str, dict[str, Contender]] = {
    name: {
        "gensim": partial(prepare, gensim.models.Word2Vec),
        "the class": partial(prepare, ntsg.gensim.Word2Vec),
    }
    for name, prepare in (("file", on_file), ("lists", on_lists))
} | {"integer matrix": {"`ntsg.train`": on_matrix}}


def id_jobs(name: str, file: str, source: sequences.Sequences, **settings: Any) -> Iterator[Job]:
    """A job for each loss."""

    def write(path: Path) -> None:
        path.write_text(
            "".join(" ".join(map(str, ids.tolist())) + "\n" for ids in source.sentences)
        )

    def score(learnt: KeyedVectors) -> float:
        vectors = np.zeros((source.size, learnt.vector_size), np.float32)
        vectors[list(map(int, learnt.index_to_key))] = learnt.vectors
        return source.score(vectors)

    for loss, chosen in LOSSES.items():
        title = f"{name}, window {settings['window']}, {loss}"
        yield Job(title, data.cached(f"{file}.txt", write), IDS | settings | chosen, score)


def graph_jobs(name: str, window: int, small: bool) -> Iterator[Job]:
    walks = 3 if small else 10
    source = sequences.graph(name.lower(), walks)
    return id_jobs(f"{name}, F1", f"{name}-{walks}-walks", source, window=window, epochs=1)


def speed_jobs(options: argparse.Namespace) -> Iterator[Job]:
    yield from graph_jobs("BlogCatalog", 10, options.small)
    text = data.articles(1, 0, 1000) if options.small else data.wikipedia_part(1)
    yield Job(
        "Wikipedia, MEN, window 5, negatives",
        data.peer_input([text]),
        SKIPGRAM | {"sample": 1e-4},
        lambda learnt: similarity.correlation("MEN", learnt.get_vector, learnt.has_index_for),
    )


def quality_jobs(options: argparse.Namespace) -> Iterator[Job]:
    for window in (10, 40):
        yield from graph_jobs("Cora", window, options.small)
    if options.movielens:
        source = sequences.movielens(options.movielens)
        for window in (5, 20):
            yield from id_jobs("MovieLens, hit rate", "movielens", source, window=window, epochs=10)
    yield from id_jobs("retail, hit rate", "retail", sequences.retail(), window=20, epochs=5)


def measure(contender: Contender, job: Job, seed: int) -> Result:
    train = contender(job)
    began, cpu_began = time.perf_counter(), time.process_time()
    learnt = train(seed)
    return Result(time.perf_counter() - began, time.process_time() - cpu_began, job.score(learnt))


def rows(job: Job, inputs: list[str], options: argparse.Namespace) -> list[list]:
    """Means over the seeds. The sides alternate."""
    results: dict[tuple[str, str], list[Result]] = defaultdict(list)
    if not job.path.stem.endswith("walks"):  # only walks have one length
        inputs = [given for given in inputs if given != "integer matrix"]
    if not any("gensim" in INPUTS[given] for given in inputs):
        inputs = ["file", *inputs]
    for seed, given in product(range(1, options.seeds + 1), inputs):
        for who, contender in INPUTS[given].items():
            run = partial(measure, contender, job, seed)
            key = "-".join(map(str, [who, given, job.path.stem, *job.settings.values(), seed]))
            is_reused = options.reuse and who == "gensim"
            results[who, given].append(remembered(key, run) if is_reused else run())
    means = {side: Result(*np.mean(found, axis=0).tolist()) for side, found in results.items()}
    fastest, lines = min(mean for (who, _), mean in means.items() if who == "gensim"), []
    for (who, given), (seconds, cpu_seconds, score) in means.items():
        ratios = (
            f"**{fastest.seconds / seconds:.1f}×**",
            f"{fastest.cpu_seconds / cpu_seconds:.1f}×",
        )
        shown = ("", "") if who == "gensim" else ratios
        lines.append([job.name * (not lines), f"{who}, {given}", duration(seconds), *shown, score])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", choices=["speed", "quality"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--small", action="store_true", help="fewer walks and less text")
    parser.add_argument("--reuse", action="store_true", help="keep gensim's results in the cache")
    parser.add_argument("--only", default="", help="the jobs whose names hold this text")
    parser.add_argument("--input", choices=INPUTS, help="this input alone")
    parser.add_argument("--movielens", type=Path, help="the file ml-100k.inter")
    options = parser.parse_args()

    is_speed = options.table == "speed"
    inputs = [options.input] if options.input else list(INPUTS) if is_speed else ["lists"]
    header, found = ["job", "", "time", "against gensim", "in CPU time", "score"], []
    for job in (speed_jobs if is_speed else quality_jobs)(options):
        if options.only in job.name:
            found += (new := rows(job, inputs, options))
            print(table(header, new), flush=True)
    if options.seeds >= 3 and not (options.small or options.reuse or options.only):
        publish("ecosystem.md", f"gensim-{options.table}", table(header, found))


if __name__ == "__main__":
    main()
