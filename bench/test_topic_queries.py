"""Questions to fitted topics, beside gensim and tomotopy at their defaults, on the same tokens."""

from time import perf_counter
from types import SimpleNamespace

import numpy as np
import pytest

import ntsg
from bench import data

TOPICS, POSTS = 80, 2000
JOBS = ("topic shares", "coherence", "perplexity")


@pytest.fixture(scope="module")
def fitted():
    news = data.newsgroups()
    model = ntsg.train(news.train.texts, topics=TOPICS, dim=16, epochs=1, progress=False)
    texts = [model.tokenizer.words(text) for text in news.test.texts]
    texts = texts[:: len(texts) // POSTS][:POSTS]
    kept = np.array(model.words, object)[model.parts.topics.topical > 0].tolist()
    top = [[word for word, _ in model.topic_words(topic)] for topic in range(TOPICS)]
    train = list(map(model.tokenizer.words, news.train.texts))
    return SimpleNamespace(model=model, texts=texts, kept=kept, top=top, train=train)


def by_ntsg(fitted):
    model, texts = fitted.model, fitted.texts
    return (
        lambda: model.document_topics(texts),
        lambda: model.coherence(fitted.train).mean(),
        lambda: model.perplexity(texts),
    )


def by_gensim(fitted):
    """It is given ntsg's topics."""
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel, LdaModel

    words, topics = Dictionary([fitted.kept]), fitted.model.parts.topics
    lda = LdaModel(id2word=words, num_topics=TOPICS, alpha=0.1, eta=0.01)
    ids = fitted.model.token_ids([words[id_] for id_ in range(len(words))])
    lda.state.sstats[:] = (topics.word_given_topic[ids, :TOPICS] * topics.sizes).T
    lda.sync_state()
    scoring = {"dictionary": words, "coherence": "c_npmi", "processes": data.THREADS}
    return (
        lambda: lda.inference(list(map(words.doc2bow, fitted.texts))),
        lambda: CoherenceModel(topics=fitted.top, texts=fitted.train, **scoring).get_coherence(),
        lambda: lda.log_perplexity(list(map(words.doc2bow, fitted.texts))),
    )


def by_tomotopy(fitted):
    """It fits topics of its own, and scores the coherence of ntsg's."""
    tomotopy = pytest.importorskip("tomotopy")
    lda, kept = tomotopy.LDAModel(k=TOPICS, alpha=0.1, eta=0.01, seed=1), set(fitted.kept)
    for text in fitted.train:
        lda.add_doc([word for word in text if word in kept])
    lda.train(30, workers=data.THREADS)

    def infer():
        return lda.infer([lda.make_doc(text) for text in fitted.texts], workers=data.THREADS)

    def coherence():
        corpus = tomotopy.utils.Corpus()
        for text in fitted.train:
            corpus.add_doc(text)
        targets = {word for words in fitted.top for word in words}
        scorer = tomotopy.coherence.Coherence(corpus, "c_npmi", targets=targets)
        return np.mean([scorer.get_score(words) for words in fitted.top])

    return infer, coherence, infer


@pytest.mark.parametrize("who", [by_tomotopy, by_gensim, by_ntsg])
def test_topic_queries(once, record, fitted, who):
    name, rounds = who.__name__.removeprefix("by_"), []

    def run_all(jobs):
        for job in jobs:
            started = perf_counter()
            rounds.append((job(), perf_counter() - started))

    once(run_all, who(fitted))
    for job, (value, seconds) in zip(JOBS, rounds, strict=True):
        result = f"NPMI {value:.3f}" if job == "coherence" else ""
        record("topical", job, name, seconds, result, peer=name != "ntsg")
