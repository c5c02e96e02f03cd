"""The default model beside the baseline: `python -m bench.quality` rewrites docs/results.md."""

from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

from sklearn.feature_extraction.text import TfidfVectorizer

import ntsg
from bench import data, models, pseudowords
from bench.baseline import Baseline
from bench.paper import SEVEN_WORDS
from bench.tables import publish, remembered, table, values
from ntsg.evaluation import Score, evaluate, score_classification, score_features
from ntsg.queries import contextual
from ntsg.senses import inventory

IN_CONTEXT = {
    "SCWS": "SCWS, contextual",
    "SCWS, even ids": "SCWS even ids, contextual",
    "WiC dev": "WiC dev, accuracy",
    "WiC train AUC": "WiC train, AUC",
    "SemEval ARI": "SemEval-2013, ARI",
}
PSEUDOWORDS = {
    "pseudo-word accuracy": "pseudowords-report, balanced accuracy",
    "pseudo-word ARI": "pseudowords-report, ARI",
}
# Each part of the default's read-out, and the weight that switches it off.
PARTS = {
    "the senses": (contextual, "SENSE"),
    "the tensor": (contextual, "TOPIC"),
    "the word that the context predicts": (contextual, "EXPECTED"),
    "the substitutes": (contextual, "SUBSTITUTES"),
    "the bag": (contextual, "BAG"),
    "the two sides": (contextual, "SIDES"),
    "topics in disambiguation": (inventory, "TOPIC_WEIGHT"),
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


def in_context(model: Any) -> Iterator[Score]:
    quick: dict[str, Any] = {"intervals": False}
    yield from evaluate(model, "scws", data.data_path("scws"), readouts=["contextual"], **quick)
    yield from evaluate(model, "wic", data.data_path("wic"), **quick)
    yield from evaluate(model, "semeval", data.data_path("semeval2013-wsi"), **quick)


def static(model: Any) -> dict[str, float]:
    return {
        name: evaluate(model, "pairs", data.data_path(file), intervals=False)[0].value
        for name, file in data.PAIR_FILES.items()
    }


def measure(model: Any, pseudoword_model: Any) -> list[float | None]:
    found = values(in_context(model))
    if pseudoword_model:
        held_out = pseudowords.held_out("report")
        found |= values(evaluate(pseudoword_model, "pseudowords", held_out, intervals=False))
    return [*map(found.get, [*IN_CONTEXT.values(), *PSEUDOWORDS.values()]), static(model)["MEN"]]


def measure_baseline() -> list[float | None]:
    planted = Baseline.train([pseudowords.pseudoword_corpus()], dim=100)
    return measure(Baseline.train(data.wikipedia(), dim=200), planted)


def context_tables() -> None:
    model, planted = ntsg.load(models.wikipedia_model()), ntsg.load(models.pseudoword_model())
    rows = [["baseline", *remembered("quality-baseline", measure_baseline)]]
    rows.append(["**`ntsg`**", *measure(model, planted)])
    for part, weight in PARTS.items():
        with patch.object(*weight, 0.0):
            rows.append([f"without {part}", *measure(model, planted)])
    plain = ntsg.load(models.wikipedia_model("skipgram"))
    rows.append(["`skipgram`: no topics, tensor or senses", *measure(plain, None)])
    publish("results.md", "context", table(["", *IN_CONTEXT, *PSEUDOWORDS, "MEN"], rows))

    senses = [
        [word * (not sense.id), f"{sense.share:.0%}", ", ".join(sense.neighbors)]
        for word in SEVEN_WORDS
        for sense in model.senses(word, topn=7)
    ]
    publish("results.md", "senses", table(["word", "share", "neighbours"], senses))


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
    context_tables()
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
