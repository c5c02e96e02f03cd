"""Today's speed beside the last release's, in turns: `python -m bench.release`.

It needs the project's git history and a C compiler.
"""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from timeit import repeat

import ntsg

RELEASE = "897a96d"
ROOT = Path(__file__).parent.parent
ROUNDS = 2
SENTENCE = "she sat on the bench in the park and read"


def measure(large: str, small: str, texts: str, news: str, model_file: str) -> dict[str, float]:
    """With whichever ntsg the path has, so only through names that both have."""

    def least(job, runs=1):
        return min(repeat(job, number=1, repeat=runs))

    quiet, started = {"progress": False}, time.perf_counter()
    model = ntsg.train(large, **quiet)
    found = {"the whole run, 16M tokens": time.perf_counter() - started}
    model.save(model_file)
    model, articles = ntsg.load(model_file), Path(texts).read_text(encoding="utf-8").splitlines()
    sentences = [sentence for article in articles for sentence in article.split(". ")]
    tag = [sys.executable, "-m", "ntsg", "tag", model_file, small, texts, news]
    return found | {
        "the whole run, 1.4M tokens": least(partial(ntsg.train, small, **quiet)),
        "`tag_batch`, 200 short articles": least(
            lambda: sum(map(len, model.tag_batch(articles))), 2
        ),
        "`tag_batch`, their sentences": least(lambda: sum(map(len, model.tag_batch(sentences))), 2),
        "`ntsg tag`, 7M tokens": least(
            partial(subprocess.run, tag, stdout=subprocess.DEVNULL, check=True)
        ),
        "`most_similar` in context": least(partial(model.most_similar, "bench", SENTENCE), 300),
        "block vectors, their sentences": least(
            partial(model.document_vectors, sentences, "blocks"), 3
        ),
        "`ntsg-4`, 1.4M tokens, 2 epochs": ntsg.train(
            small, model="ntsg-4", epochs=2, **quiet
        ).timings["embed"],
        "LDA, 400 topics, 20 Newsgroups": least(
            partial(ntsg.fit_topics, news, topics=400, **quiet)
        ),
        "the model's file": Path(model_file).stat().st_size,
    }


def main() -> None:
    from bench import data
    from bench.tables import publish, table

    def build(folder: Path) -> None:
        folder.mkdir()
        files = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x"], input=files.stdout, cwd=folder, check=True)
        subprocess.run(
            [sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, check=True
        )

    inputs = (
        data.wikipedia_part(4),
        data.articles(3, 3000, 3420),
        data.articles(3, 4000, 4200),
        data.newsgroups_file(),
    )
    sides, runs = (
        {"old": data.cached(f"release-{RELEASE}", build), "new": ROOT.resolve()},
        {"old": [], "new": []},
    )
    for side, folder in list(sides.items()) * ROUNDS:
        line = [sys.executable, __file__, *inputs, data.cache_folder() / f"release-{side}.ntsg"]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        done = subprocess.run(line, env=environment, cwd=folder, stdout=subprocess.PIPE, check=True)
        runs[side].append(json.loads(done.stdout))

    def shown(job: str, value: float) -> str:
        return (
            f"{value / 1e6:.0f} MB"
            if "file" in job
            else f"{value:.3g} s"
            if value >= 1
            else f"{1e3 * value:.3g} ms"
        )

    rows = []
    for job in runs["old"][0]:
        old, new = (min(run[job] for run in runs[side]) for side in sides)
        ratio = f"{new / old:.2f} of it" if "file" in job else f"{old / new:.1f}×"
        rows.append([job, shown(job, old), shown(job, new), f"**{ratio}**"])
    publish("performance.md", "release", table(["", "0.1.0", "now", ""], rows))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]))) if sys.argv[1:] else main()
