"""Models small enough that their right scores can be worked out by hand."""

import numpy as np

from ntsg.text import Tokenizer


def at_angle(degrees):
    return [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]


class FakeModel:
    """In context, a word takes the vector of the word after it, whose row is also its sense."""

    has_topics = False
    tokenizer = Tokenizer()

    def __init__(self, **vectors):
        self.words = list(vectors)
        self.vectors = np.array(list(vectors.values()), np.float32)

    def knows(self, word):
        return word.lower() in self.words

    def __getitem__(self, word):
        return self.vectors[self.words.index(word.lower())]

    def _following(self, words, contexts, spans):
        assert all(map(self.knows, words))
        rests = (context[end:] for context, (_, end) in zip(contexts, spans, strict=True))
        return [self.words.index(rest.split()[0]) for rest in rests]

    def vector_batch(self, words, contexts, spans):
        return self.vectors[self._following(words, contexts, spans)]

    def disambiguate_batch(self, words, contexts, spans):
        return list(np.eye(len(self.words))[self._following(words, contexts, spans)])


def compass():
    return FakeModel(
        east=at_angle(0), near=at_angle(20), far=at_angle(70), west=at_angle(180), bank=[0, 1]
    )


def write(path, *lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def values(scores):
    return {(score.set, score.measure): round(score.value, 1) for score in scores}
