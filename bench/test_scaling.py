"""How time and memory grow with tokens and words, and what a second core gives."""

import multiprocessing
import re
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from timeit import repeat

import pytest

import ntsg
from bench import data
from bench.timings import stages


def train_and_watch(files, saved=None, **settings):
    """In a process of its own: the timings and the peak of unmapped memory."""
    peak = [0]

    def watch():
        while True:
            status = Path("/proc/self/status").read_text()
            peak[0] = max(peak[0], int(re.search(r"RssAnon:\s*(\d+)", status)[1]))
            time.sleep(0.02)

    threading.Thread(target=watch, daemon=True).start()
    model = ntsg.train(files, progress=False, **settings)
    if saved:
        model.save(saved)
    return model.timings, peak[0] / 1e3


def in_new_process(*args, **kwargs):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(train_and_watch, *args, **kwargs).result()


def result(timings, memory):
    return sum(timings.values()), f"{stages(timings)}; {memory:,.0f} MB at peak"


@pytest.mark.parametrize("copies", [1, 10])
def test_growth(once, record, copies):
    """Copies of one file, with the other settings held, so that only the tokens grow."""
    settings = {"min_count": copies * data.MIN_COUNT, "topics": 96, "sample": 5e-5}
    text = data.wikipedia_part(3).read_bytes()
    file = data.cached(f"part-3-{copies}-times.txt", lambda path: path.write_bytes(text * copies))
    (timings, memory), _ = once(in_new_process, file, threads=data.THREADS, **settings)
    record("growth", "", f"{16 * copies}M tokens", *result(timings, memory))


def test_a_million_words(once, record, tmp_path):
    corpus = [*data.wikipedia(), data.german(), data.newsgroups_file()]
    settings = {"min_count": 2, "tokenized": True, "threads": data.THREADS}
    (timings, memory), _ = once(in_new_process, corpus, tmp_path / "model", **settings)
    model, size = ntsg.load(tmp_path / "model"), (tmp_path / "model").stat().st_size
    seconds, note = result(timings, memory)
    record("growth", "", f"{len(model):,} words", seconds, f"{note}; a file of {size / 1e6:.0f} MB")
    search = min(repeat(lambda: model.most_similar("bank"), number=1))
    record("growth", "", "`most_similar` among them all", search)


def test_cores(once, record):
    def both():
        return [in_new_process(data.wikipedia_part(1), threads=n) for n in (1, data.THREADS)]

    ((alone, _), (together, _)), _ = once(both)
    for stage, seconds in together.items():
        record("cores", "", stage, seconds, f"{alone[stage] / seconds:.2f}× one thread")
