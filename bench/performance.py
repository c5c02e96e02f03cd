"""`python -m bench.performance` runs the benchmarks and rebuilds docs/performance.md.

Further arguments go to pytest: `-k queries` measures those again and keeps the other results.
"""

import json
import subprocess
import sys
from pathlib import Path

from bench.data import cache_folder
from bench.tables import DOCS, publish
from bench.timings import Timing, comparison, speedup

CHARTED = {
    "embedding stage, d=100\nagainst gensim's skip-gram": ("embedding", "English, d=100", "`ntsg`"),
    "embedding stage, d=400\nagainst gensim's skip-gram": ("embedding", "English, d=400", "`ntsg`"),
    "whole run with senses, d=100\nagainst gensim without": ("whole", "English, d=100", "`ntsg`"),
    "whole run with senses, d=400\nagainst gensim without": ("whole", "English, d=400", "`ntsg`"),
    "plain skip-gram, d=100\nagainst gensim's": ("embedding", "English, d=100", "`skipgram`"),
    "LDA, 80 topics\nagainst tomotopy": ("lda", "80 topics", "ntsg"),
    "LDA, 400 topics\nagainst tomotopy": ("lda", "400 topics", "ntsg"),
    "reading raw text\nagainst gensim's vocabulary pass": ("reading", "English", "ntsg"),
}


def measure(arguments: list[str]) -> list[Timing]:
    latest, kept = cache_folder() / "benchmark.json", cache_folder() / "timings.json"
    folder = Path(__file__).parent
    command = [sys.executable, "-m", "pytest", folder, f"--benchmark-json={latest}", *arguments]
    status = subprocess.run(command).returncode
    results = json.loads(kept.read_text()) if arguments and kept.exists() else {}
    for benchmark in json.loads(latest.read_text())["benchmarks"]:
        results[benchmark["fullname"]] = benchmark["extra_info"].get("timings", [])
    kept.write_text(json.dumps(results))
    if status:
        raise SystemExit(status)
    return [Timing(**timing) for timings in results.values() for timing in timings]


def draw(timings: list[Timing], path: Path) -> None:
    from matplotlib.figure import Figure

    ratios = {
        label: speedup(timing, timings) or 0
        for label, (table, job, who) in CHARTED.items()
        for timing in timings
        if (timing.table, timing.who) == (table, who) and timing.job.startswith(job)
    }
    figure = Figure(figsize=(8, 4.8), layout="constrained")
    axes = figure.subplots()
    axes.bar_label(axes.barh(list(ratios), list(ratios.values()), color="#2a6f97"), fmt=" %.1f×")
    axes.axvline(1, color="#c0392b", linewidth=1)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast as the peer (red line), on two threads")
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(axis="y", length=0, labelsize=9)
    figure.savefig(path, dpi=110)


def main() -> None:
    timings = measure(sys.argv[1:])
    for name in dict.fromkeys(timing.table for timing in timings):
        publish("performance.md", name, comparison(timings, name))
    draw(timings, DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main()
