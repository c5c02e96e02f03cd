"""Document vectors, and the models side by side: `python -m bench.quality`."""

from functools import partial
from typing import Any

from sklearn.feature_extraction.text import TfidfVectorizer

import ntsg
from bench import data
from bench.tables import publish, remembered, table
from ntsg.evaluation import evaluate, score_classification, score_features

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


def measure_documents() -> dict[str, dict[str, float]]:
    news, counter = data.newsgroups(), TfidfVectorizer(sublinear_tf=True)
    train = counter.fit_transform(news.train.texts)
    model = ntsg.train(news.train.texts, dim=200, topics=80, epochs=20, min_count=2)
    found = {
        "sublinear TF-IDF": score_features(news, train, counter.transform(news.test.texts)),
        "blocks": score_classification(model, news, method="blocks"),
        "mean": score_classification(model, news, method="mean"),
    }
    return {name: {score.measure: score.value for score in row} for name, row in found.items()}


def measure_classic(settings: dict[str, Any]) -> list[float]:
    model = ntsg.train(data.wikipedia_part(1), dim=100, **settings)
    analogies = evaluate(model, "analogies", data.analogy_questions(), intervals=False)[0]
    return [sum(model.timings.values()), *static(model).values(), analogies.value]


def main() -> None:
    found = remembered("quality-documents", measure_documents)
    rows = [[name, *row.values()] for name, row in found.items()]
    publish("results.md", "documents", table(["", *found["mean"]], rows))
    rows = [
        [name, *remembered(f"quality-classic-{place}", partial(measure_classic, settings))]
        for place, (name, settings) in enumerate(CLASSICS.items())
    ]
    publish("results.md", "models", table(["", "seconds", *data.PAIR_FILES, "analogies"], rows))


if __name__ == "__main__":
    main()
