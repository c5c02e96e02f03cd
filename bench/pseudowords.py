"""A corpus with planted pseudo-words, and their occurrences in text held out from it.

`python -m bench.pseudowords` makes the files and prints their paths.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from bench.data import cached, wikipedia
from ntsg.text import Tokenizer

TRAINING_PARTS = (1, 2)
HELD_OUT_PARTS = (3,)
CONTEXT = 25  # words a side
MAX_OCCURRENCES = 1000  # held out for one pseudo-word

# Chosen by meaning and count alone, before any model was scored. Each list runs from about 30,000
# occurrences a pair in the training parts to about 500, and from 50:50 to about 85:15.
PAIRS = {
    "tuning": [
        ("film", "population"), ("church", "software"), ("army", "temperature"),
        ("album", "treaty"), ("species", "opera"), ("football", "philosophy"),
        ("pope", "electron"), ("airport", "theorem"), ("tax", "guitar"), ("marriage", "enzyme"),
        ("cancer", "castle"), ("poetry", "missile"), ("cavalry", "vowel"), ("wine", "compiler"),
        ("cotton", "actress"), ("prison", "volcano"), ("hockey", "synagogue"),
        ("chess", "vaccine"), ("lawyer", "glacier"), ("butter", "locomotive"),
    ],
    "report": [
        ("language", "river"), ("music", "island"), ("university", "oxygen"),
        ("computer", "emperor"), ("aircraft", "election"), ("parliament", "protein"),
        ("disease", "railway"), ("climate", "piano"), ("museum", "voltage"),
        ("bishop", "algorithm"), ("baseball", "bacteria"), ("beer", "grammar"),
        ("currency", "orchestra"), ("democracy", "telescope"), ("uranium", "monastery"),
        ("spacecraft", "divorce"), ("coffee", "helicopter"), ("senator", "shark"),
        ("earthquake", "comedian"), ("diabetes", "pharaoh"),
    ],
}  # fmt: skip

PSEUDOWORD_OF = {word: "".join(pair) for pairs in PAIRS.values() for pair in pairs for word in pair}


def pseudoword_corpus() -> Path:
    """The training parts, one article a line, with the pairs of both lists replaced."""

    def write(path: Path) -> None:
        with path.open("w", encoding="utf-8") as lines:
            lines.writelines(f"{_planted(words)}\n" for words in _articles(TRAINING_PARTS))

    return cached("pseudowords.txt", write)


def held_out(name: str) -> Path:
    """The occurrences for the list "tuning" or "report", as `read_pseudowords` takes them."""
    sources = {word for pair in PAIRS[name] for word in pair}

    def write(path: Path) -> None:
        found = defaultdict(list)
        for words in _articles(HELD_OUT_PARTS):
            for at, word in enumerate(words):
                if word in sources:
                    left = _planted(words[max(at - CONTEXT, 0) : at])
                    right = _planted(words[at + 1 : at + 1 + CONTEXT])
                    pseudoword = PSEUDOWORD_OF[word]
                    found[pseudoword].append(f"{pseudoword}\t{word}\t{left}\t{right}\n")
        with path.open("w", encoding="utf-8") as lines:
            for rows in found.values():
                # Evenly spaced, which keeps the balance and draws on as many articles as it can.
                kept = np.linspace(0, len(rows) - 1, min(len(rows), MAX_OCCURRENCES), dtype=int)
                lines.writelines(rows[i] for i in kept)

    return cached(f"pseudowords-{name}.tsv", write)


def _articles(parts: Sequence[int]) -> Iterator[list[str]]:
    tokenizer = Tokenizer()
    for part in wikipedia(parts):
        with part.open(encoding="utf-8") as lines:
            yield from map(tokenizer.words, lines)


def _planted(words: list[str]) -> str:
    return " ".join([PSEUDOWORD_OF.get(word, word) for word in words])


if __name__ == "__main__":
    print(pseudoword_corpus(), *map(held_out, PAIRS), sep="\n")
