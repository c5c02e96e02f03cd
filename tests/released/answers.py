"""Questions for the files of a release, and the program that made those files.

Run from a checkout of that release, `python answers.py FOLDER` writes them and their answers.
"""

import json
import pickle
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np

import ntsg

MODELS = {
    "default": {"topics": 4},
    "subwords": {"model": "skipgram", "subwords": True},
}
SETTINGS = {"dim": 16, "threads": 1, "progress": False}
THEMES = ("river", "money", "music", "sport")
AMBIGUOUS = {"bank": ("money", "river"), "score": ("music", "sport", "money")}


def documents(count, seed, length=40):
    """Texts on one theme each, with words that belong to several themes."""
    random = np.random.default_rng(seed)
    for number in range(count):
        theme = THEMES[number % len(THEMES)]
        shared = [word for word, themes in AMBIGUOUS.items() if theme in themes]
        words = [f"{theme}{i}" for i in range(25)] + ["the", "of", "and", "to"] * 3 + shared
        yield " ".join(random.choice(words, length)) + "."


def answers(model):
    """What must stay as it is, and apart from that the senses of the ambiguous tokens."""
    texts = list(documents(40, seed=1, length=12))
    mixed = [f"{first} {second}" for first, second in pairwise(texts)]
    exact = {
        "words": list(model.words),
        "counts": [model.count(word) for word in model],
        "vectors": model.vectors[:8].tolist(),
        "neighbors": [word for word, _ in model.most_similar("bank")],
        "senses": [
            [sense.share, sense.neighbors, sense.topics]
            for word in (*AMBIGUOUS, "river1")
            for sense in model.senses(word, topn=5)
        ],
        "sense_vectors": model.sense_vectors("score").tolist(),
        "ids": model.token_ids("Bank's don't 3.14 river1-river2 ｂａｎｋ").tolist(),
        "means": model.document_vectors(texts[:2]).tolist(),
        "blocks": model.document_vectors(texts[:1], "blocks").toarray().tolist(),
        "topics": [token.topic for token in model.tag(mixed[0])],
    }
    if model.has_topics:
        exact["posterior"] = model.topic_posterior("bank", texts[0]).tolist()
    if model.settings.subwords:
        exact["unseen"] = model["riverside"].tolist()
    tokens = [token for tagged in model.tag_batch(texts + mixed) for token in tagged]
    return exact, [token.sense for token in tokens if token.text in AMBIGUOUS]


def answers_in_context(model):
    """What must stay as it is from version 2 on, which keeps all that these depend on."""
    context = "river1 river2 the bank of river3 river4"
    return {
        "names": [sense.name for word in AMBIGUOUS for sense in model.senses(word)],
        "probabilities": model.disambiguate("bank", context).tolist(),
        "vector": model.vector("bank", context).tolist(),
        "neighbors": [word for word, _ in model.most_similar("bank", context)],
    }


def models(folder):
    trained = {
        name: ntsg.train(documents(1000, seed=0), epochs=5, **SETTINGS, **settings)
        for name, settings in MODELS.items()
    }
    if folder.name == "v1":
        return trained
    senses = {"bank": {"kept": [0], "music": ["music1 music2 bank music3"]}}
    first_release = ntsg.load(folder.parent / "v1" / "default.model")
    return trained | {
        "defined": trained["default"].with_senses(senses, granularity="fine"),
        "upgraded": first_release.with_senses(senses),
    }


def write(folder):
    found = {}
    for name, model in models(folder).items():
        model.save(folder / f"{name}.model")
        found[name] = answers(model)
        if folder.name != "v1":
            found[name] += (answers_in_context(model),)
        if name == "defined":
            (folder / "defined.pickle").write_bytes(pickle.dumps(model))
    (folder / "answers.json").write_text(json.dumps(found) + "\n")
    tagging = ntsg.fit_topics(
        documents(40, seed=0), topics=4, threads=1, progress=False, checkpoint=folder / "checkpoint"
    )
    tagging.save(folder / "corpus.tagging")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
