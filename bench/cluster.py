"""Training on several ranks beside one process: `python -m bench.cluster [quality] [link]`.

`link` needs root, two idle cores, and MPICH.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial
from itertools import product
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
SCORES = ("MEN", "TWSI ARI", "heteronyms ARI", "homonyms ARI", "SemCor ARI", "SCWS")
LINK_BITS_PER_SECOND, LINK_RUNS = 1e9, 3
MACHINES, CORES, TOKENS, CAPPED_WORDS = 32, 32, 1e11, 2e6  # of the projection
JOBS = [(1, 1), (2, 1), (8, 1), (MACHINES, 1), (1, 2), (8, 2)]  # ranks and Wikipedia parts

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


def runs_of(ranks: int, parts: int) -> list[Run]:
    """Only the larger corpus is trained with every seed."""
    return [
        remembered(f"ranks-{ranks}-{parts}-{seed}", partial(scored_run, ranks, parts, seed))
        for seed in (models.SEEDS if parts > 1 else models.SEEDS[:1])
    ]


def report_quality_and_traffic() -> None:
    quality, traffic = [], []
    for ranks, parts in JOBS:
        run, *others = runs = runs_of(ranks, parts)
        job = [f"{run['tokens'] / 1e6:.0f}M", ranks]
        scores = [[each[name] for each in runs] for name in SCORES]
        spreads = [f" ± {np.std(score, ddof=1):.1f}" if others else "" for score in scores]
        quality.append([*job, *map("{:.1f}{}".format, np.mean(scores, axis=1), spreads)])
        if ranks > 1:
            megabytes = [f"{size / 1e6:,.0f}" for size in run["bytes"]]
            traffic.append([*job, *megabytes, sum(run["bytes"]) / run["table bytes"]])
    names = [name.removesuffix(" ARI") for name in SCORES]
    publish("cluster.md", "quality", table(["tokens", "ranks", *names], quality))
    publish("cluster.md", "traffic", table(["tokens", "ranks", *STAGES, "copies"], traffic))


def report_link() -> None:
    pairs = [remembered(f"ranks-link-{number}", linked_runs) for number in range(LINK_RUNS)]
    alone, linked = sorted(pairs, key=_speed_up)[len(pairs) // 2]
    rows = [
        [name, *map(run["timings"].get, STAGES), run["seconds"]]
        for name, run in (("one process", alone), ("two ranks", linked))
    ]
    speed_ups = ", ".join(f"{speed_up:.2f}×" for speed_up in sorted(map(_speed_up, pairs)))
    summary = (
        f"The speed-ups were {speed_ups}, and the table has the median pair. A rank put up to "
        f"{linked['bytes on the link'] / 1e6:.0f} MB on the link, with the packets' headers."
    )
    publish("cluster.md", "link", f"{table(['seconds', *STAGES, 'all'], rows)}\n\n{summary}")
    report_projection(alone)


def _speed_up(pair: list[Run]) -> float:
    return pair[0]["seconds"] / pair[1]["seconds"]


def report_projection(alone: Run) -> None:
    """`alone` is a timed run of one thread on the whole corpus."""
    small, spread = runs_of(1, 1)[0], runs_of(MACHINES, 1)[0]
    heaps = np.log(alone["words"] / small["words"]) / np.log(alone["tokens"] / small["tokens"])
    per_token = (alone["seconds"] - alone["timings"]["senses"]) / alone["tokens"]
    per_word = alone["timings"]["senses"] / alone["words"]
    extra = (spread["processor seconds"] - small["processor seconds"] / MACHINES) / small["words"]
    to_count, *to_train = np.array(spread["bytes"]) / spread["words"]

    def seconds(tokens: Any, most_words: float, bits_per_second: float) -> tuple[Any, Any, Any]:
        """The words, and the seconds of one machine and of the cluster."""
        seen = alone["words"] * (tokens / alone["tokens"]) ** heaps
        words = np.minimum(seen, most_words)
        one = (per_token * tokens + per_word * words) / CORES
        on_the_wire = 8 * (to_count * seen + sum(to_train) * words) / bits_per_second
        return words, one, one / MACHINES + extra * words / CORES + on_the_wire

    rows, sizes = [], np.geomspace(1e7, TOKENS, 1000)
    for most_words, speed in product((np.inf, CAPPED_WORDS), (1e9, 1e10, 1e11)):
        words, one, cluster = seconds(TOKENS, most_words, speed)
        paying = sizes[np.greater(*seconds(sizes, most_words, speed)[1:])]
        times = f"{one:.0f} s", f"{cluster:.0f} s", f"{one / cluster:.1f}×"
        rows.append([f"{words / 1e6:.0f}M", f"{speed / 1e9:.0f} Gbit/s", *times, _tokens(paying)])
    header = ["words", "network", "one machine", f"{MACHINES} machines", "speed-up", "pays from"]
    publish("cluster.md", "projection", table(header, rows))


def _tokens(paying: np.ndarray) -> str:
    return f"{float(f'{paying[0] / 1e6:.2g}'):,.0f}M tokens" if len(paying) else "never"


if __name__ == "__main__":
    if sys.argv[1:2] == ["rank"]:
        train(*json.loads(sys.argv[2]))
    else:
        for part in sys.argv[1:] or ["quality", "link"]:
            {"quality": report_quality_and_traffic, "link": report_link}[part]()
