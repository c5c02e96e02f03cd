"""Training on several ranks beside one process: `python -m bench.cluster`."""

import json
import pickle
import subprocess
import sys
import time
from collections import Counter

import ntsg
from bench import data, senses
from bench.tables import publish, remembered, table
from ntsg.runtime.mpi import get_ranks

RANKS = (1, 2, 8)
MACHINES, BYTES_PER_SECOND = 32, 1.25e9  # a network of 10 Gbit/s


def train(output: str) -> None:
    """As one rank. Sums are counted apart, since their traffic does not fall with more ranks."""
    ranks, passed = get_ranks(True), Counter()

    def counting(name, kind, size):
        method = getattr(ranks, name)

        def counted(value, *others):
            passed[kind] += size(value)
            return method(value, *others)

        setattr(ranks, name, counted)

    def pickled(value):
        buffers = []
        return len(pickle.dumps(value, 5, buffer_callback=buffers.append)) + sum(
            b.raw().nbytes for b in buffers
        )

    counting("add", "summed", lambda array: array.nbytes)
    for name in ("gather", "send", "settle"):
        counting(name, "sent", pickled)
    started = time.perf_counter()
    model = ntsg.train(data.wikipedia_part(1), threads=1, mpi=ranks.size > 1, progress=False)
    if ranks.rank == 0:
        print(json.dumps({"seconds": time.perf_counter() - started, **passed, **model.timings}))
        model.save(output)


def measure(ranks: int) -> dict[str, float]:
    output = data.cache_folder() / f"ranks-{ranks}.ntsg"
    line = ["mpiexec", "-n", str(ranks), sys.executable, "-m", "bench.cluster", str(output)]
    found = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    model = ntsg.load(output)
    found["trained tokens"] = model.settings.epochs * int(model.parts.vocabulary.counts.sum())
    return found | senses.induction(model) | senses.in_context(model)


def main() -> None:
    runs = {
        ranks: remembered(f"ranks-{ranks}", lambda ranks=ranks: measure(ranks)) for ranks in RANKS
    }
    scores = ["MEN", "homonyms ARI", "SemCor ARI", "SCWS"]
    rows = [
        [
            ranks,
            f"{run['seconds']:.0f} s ({runs[1]['seconds'] / run['seconds']:.2f}×)"
            if ranks <= data.THREADS
            else "",
            *map(run.get, scores),
            *(f"{run[kind] / 1e6:,.0f} MB" if ranks > 1 else "" for kind in ("summed", "sent")),
        ]
        for ranks, run in runs.items()
    ]
    header = [
        "ranks",
        "time",
        *(name.removesuffix(" ARI") for name in scores),
        "summed",
        "sent by each",
    ]
    # A ring passes twice an array's bytes through each machine to sum it.
    last = runs[RANKS[-1]]
    traffic = 2 * last["summed"] + last["sent"] * RANKS[-1] / MACHINES
    projection = (
        f"A projection, not a measurement: on {MACHINES} machines, each would pass about "
        f"{traffic / 1e9:.1f} GB for this corpus, which takes {traffic / BYTES_PER_SECOND:.1f} s "
        f"at 10 Gbit/s, beside {runs[1]['seconds'] / MACHINES:.1f} s of one core's work."
    )
    publish("cluster.md", "ranks", f"{table(header, rows)}\n\n{projection}")


if __name__ == "__main__":
    train(sys.argv[1]) if sys.argv[1:] else main()
