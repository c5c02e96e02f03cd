"""The paper's tables: `python -m bench.paper [CORPUS...]` rewrites those of docs/paper.md."""

import argparse
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import ntsg
from bench import baseline, data
from bench.tables import publish, remembered, table, values
from ntsg import evaluation
from ntsg.arrays import unit
from ntsg.backends import get_backend
from ntsg.corpus import Encoder

MODELS = ("skipgram", "twe-1", "ntsg-1", "ntsg-2", "ntsg-3", "ntsg-4")
SEVEN_WORDS = ("bank", "left", "apple", "fox", "orange", "run", "plant")
TOPICS_PER_WORD, NEIGHBORS = 4, 5
LEAST_TOPIC_SHARE, LIKE_TOPICS = 0.01, 0.25
PUBLISHED_SCWS = {"skipgram": 65.7, "twe-1": 68.1, "ntsg-2": 69.5}
PUBLISHED_ACCURACY = {"twe-1": "81.5", "ntsg-2": "about 82.5"}

WIKIPEDIA_TOPICS: dict[str, Any] = {"topics": 400, "lda_iterations": 50}
WIKIPEDIA: dict[str, Any] = {"dim": 400, "window": 5, "epochs": 3}
NEWS_TOPICS: dict[str, Any] = {"topics": 80, "lda_iterations": 50}
NEWS: dict[str, Any] = {"dim": 400, "window": 15, "sample": 1e-5, "epochs": 20}


@cache
def wikipedia_tagging(files: tuple[Path, ...]) -> ntsg.Tagging:
    def write(path: Path) -> None:
        ntsg.fit_topics(list(files), **WIKIPEDIA_TOPICS).save(path)

    return ntsg.Tagging.load(data.cached(f"{data.corpus_name(files)}.tagging", write))


def measure_wikipedia(files: tuple[Path, ...], name: str) -> dict[str, Any]:
    model = ntsg.train(wikipedia_tagging(files), model=name, **WIKIPEDIA)
    scores = evaluation.evaluate(model, "scws", data.data_path("scws"), intervals=False)
    scores += evaluation.evaluate(model, "pairs", data.data_path(data.PAIR_FILES["MEN"]))
    neighbors = {word: neighbors_by_topic(model, word) for word in SEVEN_WORDS if word in model}
    return values(scores) | {"MEN": scores[-1].value, "neighbors": neighbors} | model.timings


def neighbors_by_topic(model: ntsg.Model, word: str) -> list[tuple[int | None, list[str]]]:
    """Under the word's commonest topics that are unlike each other, or one mixed list."""
    chosen: list[int] = []
    if topics := model.parts.topics:
        vectors = unit(model.parts.topic_vectors - model.parts.topic_vectors.mean(axis=0))
        shares = topics.posteriors(model.token_ids(word), topics.shares)[0]
        for topic in np.argsort(-shares)[: np.sum(shares > LEAST_TOPIC_SHARE)].tolist():
            if (vectors[chosen] @ vectors[topic] < LIKE_TOPICS).all():
                chosen.append(topic)
    return [
        (topic, [near for near, _ in model.most_similar(word, topic=topic, topn=NEIGHBORS)])
        for topic in chosen[:TOPICS_PER_WORD] or [None]
    ]


def wikipedia_tables(files: tuple[Path, ...]) -> None:
    def result(name: str, measure: Any) -> dict[str, Any]:
        return remembered(f"paper-{data.corpus_name(files)}-{name}", measure)

    def tfidf() -> dict[str, float]:
        scws = evaluation.read_scws(data.data_path("scws"))
        return values(baseline.score_tfidf(wikipedia_tagging(files).corpus, scws))

    results = {name: result(name, partial(measure_wikipedia, files, name)) for name in MODELS}
    windows = result("tfidf", tfidf)
    rows: list[list] = [["TF-IDF windows", windows["SCWS, TF-IDF windows"], *[None] * 5]]
    for name, found in results.items():
        measures = ["SCWS, context ignored", "SCWS, AvgSimC", "SCWS even ids, AvgSimC"]
        measures += ["SCWS, MaxSimC", "MEN"]
        rows.append([f"`{name}`", *map(found.get, measures), PUBLISHED_SCWS.get(name)])
    header = ["model", "context ignored", "AvgSimC", "AvgSimC, even ids", "MaxSimC"]
    publish("paper.md", "scws", table([*header, "MEN", "published SCWS"], rows))

    rows = []
    for word, by_topic in results["ntsg-2"]["neighbors"].items():
        lists = [("skip-gram", results["skipgram"]["neighbors"][word][0][1])]
        lists += [(f"NTSG-2, topic {topic}", near) for topic, near in by_topic]
        rows += [[word * (not i), label, ", ".join(near)] for i, (label, near) in enumerate(lists)]
    publish("paper.md", "neighbours", table(["word", "model", "neighbours"], rows))


@cache
def news_tagging() -> ntsg.Tagging:
    news = data.newsgroups()
    all_text = news.train.texts + news.test.texts
    return ntsg.fit_topics(news.train.texts, topic_corpus=all_text, **NEWS_TOPICS)


def measure_news(name: str) -> dict[str, float]:
    news = data.newsgroups()
    if name in MODELS:
        model = ntsg.train(news_tagging(), model=name, **NEWS)
        scores = evaluation.score_classification(model, news, method="mean")
    elif name == "LDA":
        scores = evaluation.score_features(news, *map(topic_shares, (news.train, news.test)))
    else:
        counter = TfidfVectorizer() if name == "bag of words, TF-IDF" else CountVectorizer()
        train = counter.fit_transform(news.train.texts)
        scores = evaluation.score_features(news, train, counter.transform(news.test.texts))
    return {score.measure: score.value for score in scores}


def topic_shares(split: Any) -> np.ndarray:
    tagging = news_tagging()
    encoder = Encoder(tagging.corpus.tokenizer, tagging.corpus.vocabulary)
    ids, _, starts = encoder.encode(split.texts)
    tags, topics = tagging.topics.tags(get_backend(), ids, starts), tagging.topics.count
    documents = np.split(tags, starts[1:-1])
    return np.array(
        [np.bincount(found, minlength=topics + 1)[:topics] for found in documents], float
    )


def news_table() -> None:
    rows = []
    for name in ("bag of words, counts", "bag of words, TF-IDF", "LDA", *MODELS):
        found = remembered(f"paper-news-{name}", partial(measure_news, name))
        label = f"`{name}`" if name in MODELS else name
        rows.append([label, *found.values(), PUBLISHED_ACCURACY.get(name)])
    publish("paper.md", "newsgroups", table(["model", *found, "published accuracy"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="*", type=Path, help="by default the four Wikipedia parts")
    files = tuple(parser.parse_args().corpus or data.wikipedia())
    wikipedia_tables(files)
    news_table()


if __name__ == "__main__":
    main()
