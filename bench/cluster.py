"""Training on several ranks beside one process: `python -m bench.cluster [quality] [link]`.

`link` needs root, two cores, and MPICH.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np

import ntsg
from bench import data, models, network, senses
from bench.tables import publish, remembered, table
from ntsg.runtime.mpi import get_ranks
from ntsg.runtime.progress import Stopwatch

STAGES = ("read", "topics", "embed", "senses")
LINK_BITS_PER_SECOND, LINK_RUNS = 1e9, 3

Run = dict[str, Any]


def train(parts: int, seed: int, output: str | None) -> None:
    """As one rank. The first prints the seconds of each stage, and the most bytes that any sent."""
    ranks, sent, lap = get_ranks(True), [0], Stopwatch.lap

    def lap_and_count(stopwatch: Stopwatch, stage: str) -> None:
        lap(stopwatch, stage)
        sent.append(ranks.bytes_sent)

    corpus = data.wikipedia(range(1, parts + 1))
    ranks.gather(None)
    started, processor = time.perf_counter(), time.process_time()
    with patch.object(Stopwatch, "lap", lap_and_count):
        model = ntsg.train(corpus, threads=1, seed=seed, mpi=ranks.size > 1, progress=False)
    seconds, processor, by_rank = zip(
        *ranks.gather((time.perf_counter() - started, time.process_time() - processor, sent)),
        strict=True,
    )
    if ranks.rank == 0:
        run = {
            "seconds": max(seconds),
            "processor seconds": max(processor),
            "timings": model.timings,
            "bytes": np.diff(max(by_rank, key=max)).tolist(),
            "words": len(model.words),
            "tokens": int(model.parts.vocabulary.counts.sum()),
            "table bytes": 2 * model.vectors.nbytes,
        }
        print(json.dumps(run))
        if output:
            model.save(output)


def launch(places: list[list[str]], *arguments: Any, **environment: str) -> Run:
    """Each place is the beginning of one rank's command."""
    data.wikipedia()  # so that the ranks do not all unpack it
    command = [sys.executable, "-m", "bench.cluster", "rank", json.dumps(arguments)]
    line = [word for place in places for word in [":", "-n", "1", *place, *command]]
    done = subprocess.run(
        ["mpiexec", *line[1:]], stdout=subprocess.PIPE, env=os.environ | environment, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def scored_run(ranks: int, parts: int, seed: int) -> Run:
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "model.ntsg"))
        run = launch([[]] * ranks, parts, seed, path)
        model = ntsg.load(path)
        scores = senses.induction(model) | senses.frequent_words(model, model)
        return run | scores | senses.in_context(model)


def linked_runs(parts: int = 4) -> list[Run]:
    """One process and then two ranks, each on a core of its own."""
    cores = [["taskset", "-c", str(core)] for core in sorted(os.sched_getaffinity(0))[:2]]
    alone = launch(cores[:1], parts, 0, None)
    with network.linked_namespaces(LINK_BITS_PER_SECOND) as names:
        places = [["ip", "netns", "exec", n, *core] for n, core in zip(names, cores, strict=True)]
        linked = launch(places, parts, 0, None, **network.MPICH_OVER_TCP)
        linked["bytes on the link"] = max(map(network.bytes_sent, names))
    assert linked["bytes on the link"] > sum(linked["bytes"]), "MPI has bypassed the link"
    return [alone, linked]


if __name__ == "__main__":
    if sys.argv[1:2] == ["rank"]:
        train(*json.loads(sys.argv[2]))
