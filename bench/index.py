"""What an index costs and saves: `python -m bench.index [MODEL CORPUS...]`.

By default it measures the four Wikipedia parts and writes the table in docs/concordance.md. Given a
model and its corpus, it only prints. Each query loads the model and opens the index anew.
"""

import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import ntsg
from bench import data, models
from bench.tables import publish, table
from bench.timings import duration
from ntsg.corpus import read_corpus
from ntsg.report.drafts import draft_of
from ntsg.report.passages import survey
from ntsg.runtime.threads import available_cores

USES = 10_000  # the queries are about the word whose count is nearest to this
REPEATS = 3


def best_times(job: Callable[[], object]) -> list[str]:
    """The least wall time and the least processor time of a few runs."""
    runs = []
    for _ in range(REPEATS):
        wall, processor = time.perf_counter(), time.process_time()
        job()
        runs.append((time.perf_counter() - wall, time.process_time() - processor))
    return [duration(min(times)) for times in zip(*runs, strict=True)]


def measure(model_path: Path, corpus: list[Path], index: Path) -> str:
    model = ntsg.load(model_path)
    ambiguous = [word for word in model.words[:2000] if len(model.senses(word, 0)) > 1]
    word = min(ambiguous, key=lambda word: abs(model.count(word) - USES))

    def read_uses(source: Path | list[Path]) -> None:
        deque(ntsg.concordance(ntsg.load(model_path), source, word), maxlen=0)

    def draft(source: Path | list[Path]) -> None:
        loaded = ntsg.load(model_path)
        draft_of(loaded, survey(loaded, [word], source))

    def page() -> None:
        uses = ntsg.concordance(model, index, word)
        uses.counts("file")
        list(uses.with_sense(0)[:50])

    jobs: dict[str, Callable[[], object]] = {
        "reading, as for training": lambda: read_corpus(corpus, threads=available_cores()),
        "indexing": lambda: ntsg.index(model, corpus),
        "indexing and saving": lambda: ntsg.index(model, corpus).save(index),
        f'all {model.count(word):,} uses of "{word}", from the corpus': lambda: read_uses(corpus),
        "the same, from the index": lambda: read_uses(index),
        "its draft, from the corpus": lambda: draft(corpus),
        "its draft, from the index": lambda: draft(index),
        "its counts by file and 50 uses, with the model loaded": page,
    }
    rows = [[name, *best_times(job)] for name, job in jobs.items()]
    size, text = index.stat().st_size, sum(path.stat().st_size for path in corpus)
    sizes = f"The file has {size / 1e6:,.0f} MB, which is {size / text:.2f} times the text."
    return f"{table(['job', 'wall time', 'processor time'], rows)}\n\n{sizes}"


def main() -> None:
    with TemporaryDirectory() as folder:
        index = Path(folder, "corpus.index")
        if paths := list(map(Path, sys.argv[1:])):
            print(measure(paths[0], paths[1:], index))
        else:
            publish(
                "concordance.md",
                "index",
                measure(models.wikipedia_model(), data.wikipedia(), index),
            )


if __name__ == "__main__":
    main()
