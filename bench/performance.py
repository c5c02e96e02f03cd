"""`python -m bench.performance` runs the benchmarks and rebuilds docs/performance.md.

Further arguments go to pytest: `-k queries` measures those again and keeps the other tables.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

from bench.data import cache_folder
from bench.tables import DOCS, publish
from bench.timings import Timing, comparison
from ntsg.backends import get_backend

CHARTED = {
    "embedding stage, d=100\nagainst gensim's skip-gram": ("embedding", "English, d=100", "`ntsg`"),
    "embedding stage, d=400\nagainst gensim's skip-gram": ("embedding", "English, d=400", "`ntsg`"),
    "whole run with senses, d=100\nagainst gensim without": ("whole", "English, d=100", "`ntsg`"),
    "plain skip-gram, d=100\nagainst gensim's": ("embedding", "English, d=100", "`skipgram`"),
    "LDA, 80 topics\nagainst the fastest peer": ("lda", "80 topics", "ntsg"),
    "LDA, 400 topics\nagainst the fastest peer": ("lda", "400 topics", "ntsg"),
    "reading raw text\nagainst gensim's vocabulary pass": ("reading", "English", "ntsg"),
}


def measure(arguments: list[str]) -> tuple[list[Timing], str]:
    latest, folder = cache_folder() / "benchmark.json", Path(__file__).parent
    command = [sys.executable, "-m", "pytest", folder, f"--benchmark-json={latest}", *arguments]
    subprocess.run(command, check=True)
    results = json.loads(latest.read_text())
    found = (benchmark["extra_info"].get("timings", []) for benchmark in results["benchmarks"])
    processor = f"{results['machine_info']['cpu']['brand_raw']}, {get_backend().name}"
    return [Timing(**timing) for timings in found for timing in timings], processor


def published_ratio(name: str, job: str, who: str) -> float:
    """From the page, whose tables may be of different runs."""
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    rows = page.partition(f"<!-- {name} -->")[2].partition(f"| {job}")[2]
    return float(re.search(rf"\| {re.escape(who)} \|.*?\*\*([\d.]+)×", rows)[1])


def draw(path: Path) -> None:
    from matplotlib.figure import Figure

    ratios = {label: published_ratio(*row) for label, row in CHARTED.items()}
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
    timings, processor = measure(sys.argv[1:])
    for name in dict.fromkeys(timing.table for timing in timings):
        publish("performance.md", name, f"{comparison(timings, name)}\n\nOn {processor}.")
    draw(DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main()
