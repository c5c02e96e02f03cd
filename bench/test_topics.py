"""LDA beside its peers: the same tokens, priors, sweeps and threads, scored by the same code."""

from functools import cache, partial
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.special import gammaln

from bench import data
from ntsg.corpus import find_stopwords
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings
from ntsg.settings.constants import CURRENT
from ntsg.topics import tag_corpus

ALPHA, BETA, SWEEPS, TOP_WORDS = 0.1, 0.01, 25, 10


@cache
def newsgroups():
    """The corpus, its stop words, and the other words of each segment that has any."""
    corpus = data.load_corpus([data.newsgroups_file()])
    stopwords = find_stopwords(corpus, "auto")
    segments = (corpus.tokens[a:b] for a, b in pairwise(corpus.segments(CURRENT.topic_segment)))
    documents = [segment[~stopwords[segment]] for segment in segments]
    return corpus, stopwords, [document for document in documents if len(document)]


def counts(rows, columns):
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)))


def log_polya(table, prior):
    """The log-probability of each row's draws under a symmetric Dirichlet prior, summed."""
    total = prior * table.shape[1]
    by_row = gammaln(total) - gammaln(table.sum(axis=1) + total)
    return by_row.sum() + (gammaln(table.data + prior) - gammaln(prior)).sum()


def quality(tags):
    """The joint log-likelihood a token, and the mean NPMI of each topic's top words."""
    documents = newsgroups()[2]
    words = np.unique(np.concatenate(documents), return_inverse=True)[1]
    document = np.repeat(np.arange(len(documents)), list(map(len, documents)))
    topic_word = counts(tags, words)
    likelihood = log_polya(counts(document, tags), ALPHA) + log_polya(topic_word, BETA)

    present, npmi = counts(words, document).sign(), []
    for top in np.argsort(-topic_word.toarray(), axis=1)[:, :TOP_WORDS]:
        joint = (present[top] @ present[top].T).toarray() / len(documents) + 1e-12
        pmi = np.log(joint / np.outer(joint.diagonal(), joint.diagonal()))
        npmi.append((pmi / -np.log(joint))[np.triu_indices(TOP_WORDS, 1)].mean())
    return f"log-likelihood {likelihood / len(tags):.3f}, NPMI {np.mean(npmi):.3f}"


def fit_tomotopy(once, topics, _):
    model = pytest.importorskip("tomotopy").LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=1)
    model.optim_interval = 0
    for document in newsgroups()[2]:
        model.add_doc(document.astype(str).tolist())
    _, seconds = once(model.train, SWEEPS, workers=data.THREADS)
    return np.concatenate([document.topics for document in model.docs]), seconds


def fit_topica(sampler, once, topics, folder):
    """With no tuning of the priors, no averaging of sweeps and no trace, as for the others."""
    topica = pytest.importorskip("topica")
    priors = {"alpha_sum": ALPHA * topics, "beta": BETA, "optimize_interval": 0}
    model = topica.LDA(topics, sampler=sampler, num_threads=data.THREADS, seed=1, **priors)
    corpus = topica.Corpus.from_documents([each.astype(str).tolist() for each in newsgroups()[2]])
    plain = {"num_samples": 1, "sample_interval": 1, "keep_theta_draws": False, "progress": False}
    # Taking the one sample is the last sweep.
    _, seconds = once(model.fit, corpus, iters=SWEEPS - 1, check_every=10 * SWEEPS, **plain)
    model.save_state(str(folder / "state.gz"))  # MALLET's format: a line for each token
    words, tags = np.loadtxt(folder / "state.gz", int, usecols=(4, 5), unpack=True)
    assert np.array_equal(words, np.concatenate(newsgroups()[2]))
    return tags, seconds


def fit_ntsg(once, topics, _):
    corpus, fixed = newsgroups()[0], {"alpha": ALPHA, "beta": BETA, "progress": False}
    settings = Settings(topics=topics, lda_iterations=SWEEPS, threads=data.THREADS, **fixed)
    resolved, runtime = Resolved.of(settings, len(corpus.tokens)), Runtime.of(settings)
    tagging, seconds = once(tag_corpus, corpus, None, resolved, runtime)
    return tagging.tags[tagging.tags < topics], seconds


FITS = {
    "tomotopy": fit_tomotopy,
    "topica, SparseLDA": partial(fit_topica, "sparse"),
    "topica, WarpLDA": partial(fit_topica, "warp"),
    "ntsg": fit_ntsg,
}


@pytest.mark.parametrize("who", FITS)
@pytest.mark.parametrize("topics", [80, 400, 1000])
def test_lda(once, record, tmp_path, topics, who):
    tags, seconds = FITS[who](once, topics, tmp_path)
    record("lda", f"{topics:,} topics", who, seconds, quality(tags), peer=who != "ntsg")
