"""What the Numba back end owes beyond the suite that all back ends pass."""

import numpy as np
import planted
import pytest
from sgd_cases import PAPER, run_kernel

import ntsg
from ntsg.backends import available_backends, consecutive_bags, get_backend

pytestmark = pytest.mark.skipif("numba" not in available_backends(), reason="needs Numba")

QUIET = {"threads": 1, "progress": False}


@pytest.fixture(scope="module")
def tagging():
    return ntsg.fit_topics(planted.documents(100), topics=4, lda_iterations=5, **QUIET)


@pytest.mark.skipif(available_backends() == ["numba"], reason="needs the C extension")
@pytest.mark.parametrize(
    ("settings", "tolerance"),
    [
        ({"model": "cbow"}, 1e-4),
        ({"model": "skipgram", "negative": 1}, 1e-4),
        ({"model": "twe-1", "negative": 1}, 1e-4),
        # The twins differ at second order in the rate where a window draws one negative twice, and
        # in the order of the tensor's steps.
        ({"model": "skipgram"}, 1e-2),
        ({"model": "ntsg"}, 2e-2),
        ({"model": "ntsg", "subwords": True, "negative": 1}, 1e-2),
        ({"model": "ntsg-3", "loss": "logistic", "negative": 1}, 1e-2),
        ({"model": "ntsg-3"}, 3e-2),  # rounding can put a triplet on either side of the margin
        ({"model": "cbow", "loss": "hierarchical"}, 1e-2),  # the C takes a long path in parts
    ],
)
def test_a_short_run_agrees_with_the_c(tagging, settings, tolerance):
    corpus = planted.documents(100) if settings["model"] in ("skipgram", "cbow") else tagging

    def trained(backend):
        model = ntsg.train(corpus, dim=20, epochs=2, backend=backend, **QUIET, **settings)
        return np.array([model[word] for word in model.words])

    c, numba = trained("c"), trained("numba")
    assert np.linalg.norm(c - numba) < tolerance * np.linalg.norm(c)


def test_threads_learn_the_planted_themes(texts):
    model = ntsg.train(
        texts, dim=24, topics=4, epochs=5, backend="numba", threads=3, progress=False
    )
    for theme in planted.THEMES:
        neighbors = model.most_similar(f"{theme}0", topn=5)
        assert {planted.theme_of(word) for word, _ in neighbors} <= {theme, "bank"}


def test_mapped_and_read_only_arrays_need_no_second_compilation(tmp_path):
    from ntsg.backends.numba_kernels import gibbs, infer, pool, sgd

    def mapped(array):
        np.save(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.npy", array)
        return np.load(path, mmap_mode="r")

    backend, problem = get_backend("numba"), PAPER.problem()
    for given, number in ((np.array, int), (mapped, np.float64)):
        tokens, starts = given(np.zeros(4, np.int32)), given(np.array([0, 4]))
        table, tags = given(np.ones((1, 16), np.float32)), np.zeros(4, np.uint16)
        keep, counts = given(np.zeros(1, np.uint32)), np.full((1, 16), 4, np.uint16)
        backend.gibbs(tokens, tags, starts, keep, counts, counts, np.array([4]), number(1), 1, 0)
        backend.infer(tokens, starts, table, given(np.ones(1, np.uint8)), 3, number(1), 2)
        backend.pool(table, tokens, given(consecutive_bags(starts)))
        job = problem.job._replace(tokens=given(problem.job.tokens), l2=number(0))
        run_kernel(backend, problem._replace(job=job), number(0))
    kernels = gibbs.gibbs, infer.infer, sgd.train
    assert [len(kernel.signatures) for kernel in kernels] == [1, 1, 1]
    # Other tests pool tables of bytes, which have a compilation of their own.
    assert [str(call[0].dtype) for (call,) in pool.pool.signatures].count("float32") == 1
