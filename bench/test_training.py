"""Training beside gensim and fastText: the same tokens, window, negatives, sample and threads."""

import time

import pytest

import ntsg
from bench import data
from bench.similarity import correlation
from bench.timings import stages
from ntsg.settings.presets import PRESETS

SHARED = {"window": 5, "sample": 1e-4, "min_count": data.MIN_COUNT}
# name: (epochs, gensim's settings, ntsg's). Fewer epochs keep the slowest peers within minutes.
CLASSICS = {
    "CBOW": (3, {"sg": 0}, {"model": "cbow"}),
    "CBOW, hierarchical softmax": (
        3,
        {"sg": 0, "hs": 1, "negative": 0},
        {"model": "cbow", "loss": "hierarchical"},
    ),
    "skip-gram with subwords": (1, {"sg": 1}, {"model": "skipgram", "subwords": True}),
}
SKIPGRAM_JOBS = [
    ("English", 100, 5),
    ("English", 400, 2),
    ("German", 100, 3),
    ("20 Newsgroups", 100, 2),
]


def quality(corpus, vector_of, knows, sets=("MEN",)):
    if corpus == "German":
        return ""
    return ", ".join(f"{name} {correlation(name, vector_of, knows):.1f}" for name in sets)


def train_gensim(corpus, dim, epochs, subwords=False, **settings):
    from gensim.models import FastText, Word2Vec

    tokens = str(data.peer_input([data.CORPORA[corpus]()]))
    settings = {"negative": 5, "workers": data.THREADS, **SHARED, **settings}
    model = (FastText if subwords else Word2Vec)(vector_size=dim, **settings)
    started = time.perf_counter()
    model.build_vocab(corpus_file=tokens)
    counted = time.perf_counter()
    model.train(corpus_file=tokens, total_words=model.corpus_total_words, epochs=epochs)
    return model.wv, counted - started, time.perf_counter() - counted


def train_ntsg(corpus, dim, epochs, **settings):
    if PRESETS[settings.get("model", "ntsg")].trained:
        settings["epochs"] = epochs
    settings = {"threads": data.THREADS, "progress": False, **SHARED, **settings}
    return ntsg.train(data.CORPORA[corpus](), dim=dim, **settings)


def job_name(corpus, dim, epochs):
    return f"{corpus}, d={dim}, {epochs} epoch{'s' * (epochs > 1)}"


@pytest.mark.parametrize("who", ["ntsg", "gensim", "skipgram"])
@pytest.mark.parametrize(("corpus", "dim", "epochs"), SKIPGRAM_JOBS)
def test_beside_skipgram(once, record, corpus, dim, epochs, who):
    job = job_name(corpus, dim, epochs)
    if who == "gensim":
        (vectors, counting, training), _ = once(train_gensim, corpus, dim, epochs, sg=1)
        men = quality(corpus, vectors.get_vector, vectors.has_index_for)
        record("embedding", job, "gensim skip-gram", training, men, peer=True)
        record("whole", job, "gensim skip-gram", counting + training, peer=True)
        return
    model, seconds = once(train_ntsg, corpus, dim, epochs, model=who)
    record("embedding", job, f"`{who}`", model.timings["embed"], quality_of(corpus, model))
    record("whole", job, f"`{who}`", seconds, stages(model.timings))


def test_whole_run_in_numba(once, record):
    corpus, dim, epochs = SKIPGRAM_JOBS[2]
    train_ntsg(corpus, dim, 1, backend="numba", lda_iterations=1)  # compiles
    model, seconds = once(train_ntsg, corpus, dim, epochs, backend="numba")
    record("whole", job_name(corpus, dim, epochs), "`ntsg`, Numba", seconds, stages(model.timings))


def quality_of(corpus, model, sets=("MEN",)):
    return quality(corpus, model.__getitem__, model.knows, sets)


@pytest.mark.parametrize(
    ("job", "who", "settings"),
    [
        (0, "`ntsg`, 32 threads on these cores", {"threads": 32}),
        (0, "`ppmi-svd`", {"model": "ppmi-svd"}),
        *((2, f"`{name}`", {"model": name}) for name in PRESETS if name[-1].isdigit()),
    ],
)
def test_variants(once, record, job, who, settings):
    corpus, dim, epochs = SKIPGRAM_JOBS[job]
    model, _ = once(train_ntsg, corpus, dim, epochs, **settings)
    seconds = model.timings["embed"]
    record("embedding", job_name(corpus, dim, epochs), who, seconds, quality_of(corpus, model))


@pytest.mark.parametrize("who", ["gensim", "ntsg"])
@pytest.mark.parametrize("name", CLASSICS)
def test_classic_models(once, record, name, who):
    epochs, theirs, ours = CLASSICS[name]
    job, sets = f"{name}; {job_name('English', 100, epochs)}", ("MEN", "Rare Words")
    if who == "gensim":
        subwords = "subwords" in ours
        (vectors, _, seconds), _ = once(train_gensim, "English", 100, epochs, subwords, **theirs)
        scores = quality("English", vectors.get_vector, vectors.__contains__, sets)
        record("classic", job, "gensim", seconds, scores, peer=True)
    else:
        model, _ = once(train_ntsg, "English", 100, epochs, **ours)
        record("classic", job, "ntsg", model.timings["embed"], quality_of("English", model, sets))


def test_whole_run_of_fasttext(once, record):
    """fastText cannot time its vocabulary pass apart, so it is set beside the whole run."""
    fasttext = pytest.importorskip("fasttext")
    corpus, dim, epochs = SKIPGRAM_JOBS[2]
    tokens = str(data.peer_input([data.CORPORA[corpus]()]))
    settings = {"ws": 5, "neg": 5, "t": 1e-4, "minCount": data.MIN_COUNT, "maxn": 0, "verbose": 0}
    _, seconds = once(
        fasttext.train_unsupervised, tokens, dim=dim, epoch=epochs, thread=data.THREADS, **settings
    )
    record("whole", job_name(corpus, dim, epochs), "fastText, no subwords", seconds, peer=True)
