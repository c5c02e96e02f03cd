"""The SGD kernel on each instruction set, as a share of the core's measured multiply-add peak."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from bench import data
from ntsg.backends import available_backends
from ntsg.backends.jobs import MAX_SEGMENT
from ntsg.embedding.sgd import make_job
from ntsg.embedding.state import TrainingState
from ntsg.runtime import Runtime
from ntsg.settings import Resolved, Settings

FLAGS = {
    "c-avx512": ["-DNTSG_AVX512", "-mavx512f", "-mavx512bw", "-mavx512vnni"],
    "c-avx2": ["-DNTSG_AVX2", "-mavx2", "-mfma"],
    "c-portable": [],
}
SEGMENTS = 1000


def measured_peak(build, folder):
    here, program = Path(__file__).parent, folder / "peak"
    options = ["-O3", "-ffp-contract=fast", f"-I{here.parent / 'csrc'}", *FLAGS[build]]
    subprocess.run(["cc", *options, here / "peak.c", "-o", program], check=True)
    return float(subprocess.check_output([program]).split()[0])


@pytest.fixture(scope="module")
def corpus():
    return data.load_corpus([data.wikipedia_part(1)])


@pytest.mark.parametrize("build", [name for name in available_backends() if name in FLAGS])
@pytest.mark.parametrize("entries", ["float32", "int16"])
@pytest.mark.parametrize("dim", [128, 400])
def test_skipgram_kernel(often, record, corpus, dim, entries, build, tmp_path):
    settings = Settings(model="skipgram", dim=dim, sample=1e-4, threads=1, backend=build)
    resolved, runtime = Resolved.of(settings, len(corpus.tokens)), Runtime.of(settings)
    tables = TrainingState.initial(len(corpus.vocabulary), resolved, runtime, entries).tables
    tables.outputs[:] = 0  # touches every page before the clock starts
    job = make_job(corpus, None, tables, resolved)
    train, starts = runtime.backend.trainer(job, tables), corpus.segments(MAX_SEGMENT)
    own = tables._replace(inputs=tables.inputs[:0], outputs=tables.outputs[:0])
    ranges = np.stack([starts[:-1], starts[1:]], axis=1)
    ranges = np.random.default_rng(0).permutation(ranges)[:SEGMENTS]
    seconds = often(lambda: train(own, ranges, 0.025, 0), rounds=3)

    tokens = np.diff(ranges).sum()
    windows = tokens * np.average(job.keep / 2**32, weights=corpus.vocabulary.counts)
    # A score and two updates for each pair. The padding of rows is not counted as work.
    multiply_adds = windows * (job.window + 1) * (job.negative + 1) * 3 * dim
    share = multiply_adds / seconds / measured_peak(build, tmp_path)
    note = f"{tokens / seconds / 1e6:.1f}M words/s, {share:.0%} of the floats' peak"
    record("kernel", f"d={dim}, {entries}, a million words", build, seconds * 1e6 / tokens, note)
