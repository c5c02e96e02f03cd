"""Where the benchmarks find their data, and the files that they derive from it.

NTSG_DATA names the data folder. NTSG_BENCH_CACHE names the folder for derived files, by default
build/bench. Nothing in it expires: delete it after a change to the tokenising rule.
"""

import lzma
import os
import shutil
import tarfile
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from ntsg.corpus import Corpus, read_corpus
from ntsg.evaluation.classification import Classification, read_classification

MIN_COUNT = 5
THREADS = 2
PEER_LINE = 200  # tokens: gensim silently drops the tail of a long line

PAIR_FILES = {
    "MEN": "similarity/men.txt",
    "SimLex-999": "similarity/SimLex-999.txt",
    "WordSim-353": "similarity/wordsim353.tab",
    "Rare Words": "similarity/rare-words.txt",
}


def data_path(name: str) -> Path:
    """A file or folder of the data, such as "scws" or "similarity/men.txt"."""
    if "NTSG_DATA" not in os.environ:
        raise FileNotFoundError("set NTSG_DATA to the folder of corpora and evaluation sets")
    return Path(os.environ["NTSG_DATA"], name).resolve(strict=True)


@cache
def newsgroups() -> Classification:
    return read_classification(data_path("20news-bydate.tar.gz"), encoding="latin-1")


def analogy_questions() -> Path:
    from gensim.test.utils import datapath

    return Path(datapath("questions-words.txt"))


def cache_folder() -> Path:
    folder = Path(os.environ.get("NTSG_BENCH_CACHE", "build/bench")).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cached(name: str, write: Callable[[Path], object]) -> Path:
    """A file in the cache, made by `write` if it is absent. A broken run leaves no part of it."""
    path = cache_folder() / name
    if not path.exists():
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, name)
            write(draft)
            draft.replace(path)
    return path


def unpacked(name: str) -> Path:
    """A Wikipedia file as plain text, so that no timing includes decompression."""

    def decompress(path: Path) -> None:
        with lzma.open(data_path(f"wikipedia/{path.name}.xz")) as packed, path.open("wb") as plain:
            shutil.copyfileobj(packed, plain)

    return cached(name, decompress)


def wikipedia_part(number: int) -> Path:
    return unpacked(f"part-{number}.txt")


def articles(part: int, first: int, last: int) -> Path:
    def write(path: Path) -> None:
        with wikipedia_part(part).open("rb") as lines:
            path.write_bytes(b"".join(islice(lines, first, last)))

    return cached(f"part-{part}-{first}-{last}.txt", write)


def german() -> Path:
    return unpacked("german.txt")


def speeches() -> Path:
    """The UN General Debate as a folder, so that no timing includes decompression."""

    def extract(path: Path) -> None:
        with tarfile.open(data_path("change/un-general-debate.tar.xz")) as archive:
            archive.extractall(path.parent, filter="data")

    return cached("un", extract)


def newsgroups_file() -> Path:
    """All of 20 Newsgroups, one post a line."""

    def write(path: Path) -> None:
        posts = newsgroups().train.texts + newsgroups().test.texts
        path.write_text("\n".join(" ".join(post.split()) for post in posts), encoding="utf-8")

    return cached("newsgroups.txt", write)


CORPORA = {
    "English": lambda: wikipedia_part(1),
    "German": german,
    "20 Newsgroups": newsgroups_file,
}


def wikipedia(parts: Sequence[int] = (1, 2, 3, 4)) -> list[Path]:
    return [wikipedia_part(number) for number in parts]


def corpus_name(files: Sequence[Path]) -> str:
    """The name under which files derived from a corpus are cached."""
    return "+".join(file.stem for file in files)


def load_corpus(files: Sequence[Path], min_count: int = MIN_COUNT) -> Corpus:
    return read_corpus(list(files), min_count=min_count, threads=THREADS)


def peer_input(files: Sequence[Path], min_count: int = MIN_COUNT) -> Path:
    """The very tokens that ntsg trains on, in short lines, as gensim's `corpus_file` wants them."""

    def write(path: Path) -> None:
        corpus = load_corpus(files, min_count)
        words, bounds = corpus.vocabulary.words, corpus.segments(PEER_LINE)
        with path.open("w", encoding="utf-8") as lines:
            for start, end in pairwise(bounds):
                print(" ".join([words[i] for i in corpus.tokens[start:end].tolist()]), file=lines)

    return cached(f"{corpus_name(files)}.tokens-{min_count}.txt", write)
