"""Document vectors, and the models side by side: `python -m bench.quality`."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import ntsg
from bench import data
from bench.tables import publish, remembered, table, values
from ntsg.evaluation import evaluate, score_classification, score_features
from ntsg.evaluation.classification import Classification, LabelledTexts

COLLECTIONS: dict[str, tuple[str, int | None, dict[str, Any]]] = {
    "all 20 groups": ("", None, {"dim": 200, "topics": 80, "epochs": 20}),
    "the five on computers, 150 posts each": ("comp.", 150, {}),
    "the four on science, 150 posts each": ("sci.", 150, {}),
}
CLASSICS: dict[str, dict[str, Any]] = {
    "`ntsg`": {},
    "`ntsg`, subwords": {"subwords": True},
    "`skipgram`": {"model": "skipgram"},
    "`skipgram`, subwords": {"model": "skipgram", "subwords": True},
    "`skipgram`, hierarchical": {"model": "skipgram", "loss": "hierarchical"},
    "`cbow`": {"model": "cbow"},
    "`cbow`, hierarchical": {"model": "cbow", "loss": "hierarchical"},
    "`twe-1`": {"model": "twe-1"},
    "`ntsg-2`": {"model": "ntsg-2"},
    "`ppmi-svd`": {"model": "ppmi-svd"},
}


def static(model: Any) -> dict[str, float]:
    return {
        name: evaluate(model, "pairs", data.data_path(file), intervals=False)[0].value
        for name, file in data.PAIR_FILES.items()
    }


def collection(prefix: str, posts: int | None) -> Classification:
    """The newsgroups whose names begin so, each with its first training `posts`."""
    news = data.newsgroups()
    groups = [label for label, name in enumerate(news.classes) if name.startswith(prefix)]

    def part(split: LabelledTexts, most: int | None) -> LabelledTexts:
        kept = np.concatenate([np.flatnonzero(split.labels == group)[:most] for group in groups])
        labels = np.searchsorted(groups, split.labels[kept])
        return LabelledTexts([split.texts[post] for post in kept], labels)

    names = [news.classes[group] for group in groups]
    return Classification(news.name, names, part(news.train, posts), part(news.test, None))


def measure_documents(prefix: str, posts: int | None, settings: dict[str, Any]) -> list[float]:
    news, counter = collection(prefix, posts), TfidfVectorizer(sublinear_tf=True)
    train = counter.fit_transform(news.train.texts)
    model = ntsg.train(news.train.texts, min_count=2, **settings)
    found = [
        score_features(news, train, counter.transform(news.test.texts)),
        score_classification(model, news, method="blocks"),
        score_classification(model, news, method="mean"),
    ]
    return [values(scores)[f"{news.name}, macro F1"] for scores in found]


def measure_classic(settings: dict[str, Any]) -> list[float]:
    model = ntsg.train(data.wikipedia_part(1), dim=100, **settings)
    analogies = evaluate(model, "analogies", data.analogy_questions(), intervals=False)[0]
    return [sum(model.timings.values()), *static(model).values(), analogies.value]


def main() -> None:
    rows = [
        [name, *remembered(f"quality-documents-{place}", partial(measure_documents, *chosen))]
        for place, (name, chosen) in enumerate(COLLECTIONS.items())
    ]
    publish("results.md", "documents", table(["", "sublinear TF-IDF", "blocks", "mean"], rows))
    rows = [
        [name, *remembered(f"quality-classic-{place}", partial(measure_classic, settings))]
        for place, (name, settings) in enumerate(CLASSICS.items())
    ]
    publish("results.md", "models", table(["", "seconds", *data.PAIR_FILES, "analogies"], rows))


if __name__ == "__main__":
    main()
