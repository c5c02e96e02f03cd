"""LDA beside tomotopy: the same tokens, priors, sweeps and threads, scored by the same code."""

from functools import cache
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
from ntsg.topics.lda import sample_tags

ALPHA, BETA, SWEEPS, TOP_WORDS = 0.1, 0.01, 50, 10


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


@pytest.mark.parametrize("who", ["tomotopy", "ntsg", "ntsg, half the sweeps"])
@pytest.mark.parametrize("topics", [80, 400])
def test_lda(once, record, topics, who):
    corpus, stopwords, documents = newsgroups()
    if who == "tomotopy":
        model = pytest.importorskip("tomotopy").LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=1)
        model.optim_interval = 0
        for document in documents:
            model.add_doc(document.astype(str).tolist())
        _, seconds = once(model.train, SWEEPS, workers=data.THREADS)
        tags = np.concatenate([document.topics for document in model.docs])
    else:
        fixed = {"topics": topics, "alpha": ALPHA, "beta": BETA, "progress": False}
        sweeps = SWEEPS if who == "ntsg" else SWEEPS // 2
        settings = Settings(lda_iterations=sweeps, threads=data.THREADS, **fixed)
        resolved, runtime = Resolved.of(settings, len(corpus.tokens)), Runtime.of(settings)
        tags, seconds = once(sample_tags, corpus, stopwords, resolved, runtime)
        tags = tags[tags < topics]
    record("lda", f"{topics} topics", who, seconds, quality(tags), peer=who == "tomotopy")
