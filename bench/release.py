"""Today's speed beside the last release's, in turns: `python -m bench.release`.

It needs the project's git history and a C compiler.
"""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import fmean as mean
from tempfile import TemporaryDirectory
from timeit import repeat

import ntsg

RELEASE = "897a96d"
ROOT = Path(__file__).parent.parent
ROUNDS = 2
SENTENCE = "she sat on the bench in the park and read"
SHORT_TEXTS = 20_000
WHOLE, SMALL = "the whole run, 16M tokens", "the whole run, 1.4M tokens"
PAPER, LDA = "`ntsg-4`'s embedding, 1.4M tokens", "LDA, 400 topics, 20 Newsgroups"
MADE = {WHOLE: "large.ntsg", SMALL: "small.ntsg", PAPER: "paper.ntsg", LDA: "news.tagging"}


def measure(large: str, small: str, news: str, folder: str) -> dict[str, float]:
    """With whichever ntsg the path has, so only through names that both have."""
    found, files = {}, {job: Path(folder, name) for job, name in MADE.items()}

    def make(job, train, corpus, **settings):
        started = time.perf_counter()
        made = train(corpus, progress=False, **settings)
        found[job] = made.timings["embed"] if job == PAPER else time.perf_counter() - started
        made.save(files[job])

    def least(job, runs=2):
        return min(repeat(job, number=1, repeat=runs))

    def command(*corpus):
        line = [sys.executable, "-m", "ntsg", "tag", files[WHOLE], *corpus]
        return partial(subprocess.run, line, stdout=subprocess.DEVNULL, check=True)

    make(WHOLE, ntsg.train, large)
    make(SMALL, ntsg.train, small)
    make(PAPER, ntsg.train, small, model="ntsg-4")
    make(LDA, ntsg.fit_topics, news, topics=400)
    model, articles = ntsg.load(files[WHOLE]), Path(small).read_text(encoding="utf-8").splitlines()
    sentences = [sentence for article in articles for sentence in article.split(". ")]
    lines = Path(folder, "sentences.txt")
    lines.write_text("\n".join(sentences * 5), encoding="utf-8")
    blocks = partial(model.document_vectors, sentences[:SHORT_TEXTS], "blocks")
    similar = partial(model.most_similar, "park", SENTENCE)
    return found | {
        "`tag_batch`, 1.4M tokens in articles": least(
            lambda: sum(map(len, model.tag_batch(articles)))
        ),
        "`tag_batch`, the same in sentences": least(
            lambda: sum(map(len, model.tag_batch(sentences)))
        ),
        "`ntsg tag`, 7M tokens in articles and posts": least(command(small, news), 1),
        "`ntsg tag`, 7M tokens in sentences": least(command(lines), 1),
        "`most_similar` in context, among 20,000 words": least(similar, 1000),
        f"block vectors, {SHORT_TEXTS:,} sentences": least(blocks, 3),
        "the file, 16M tokens": files[WHOLE].stat().st_size,
        "the file, 1.4M tokens": files[SMALL].stat().st_size,
    }


def quality(job: str, folder: Path) -> dict[str, float]:
    """Of what a job has made, by today's code for both sides."""
    from bench import data
    from bench.similarity import correlation
    from ntsg.evaluation import evaluate
    from ntsg.topics.coherence import Coherence

    if job == LDA:
        tagging = ntsg.Tagging.load(folder / MADE[job])
        words, corpus = tagging.topics.rows().T[: tagging.topics.count], tagging.corpus
        coherence = Coherence((-words).argsort(axis=1)[:, :10], len(corpus.vocabulary))
        return {
            "NPMI ×100": 100
            * coherence.scores(coherence.count(corpus.tokens, corpus.starts)).mean()
        }
    model = ntsg.load(folder / MADE[job])
    found = {"MEN": correlation("MEN", model.__getitem__, model.knows)}
    for name in ("homonyms", "SemCor") if job != PAPER else ():
        path = data.data_path(f"senses/{name.lower()}.jsonl.xz")
        scores = evaluate(model, "senses", path, intervals=False)
        found[name] = next(score.value for score in scores if score.measure == "ARI")
    return found


def main() -> None:
    from bench import data
    from bench.tables import publish, table
    from bench.timings import duration

    def build(folder: Path) -> None:
        folder.mkdir()
        files = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x"], input=files.stdout, cwd=folder, check=True)
        subprocess.run(
            [sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, check=True
        )

    inputs = data.wikipedia_part(4), data.articles(3, 3000, 3420), data.newsgroups_file()
    sides = {"old": data.cached(f"release-{RELEASE}", build), "new": ROOT.resolve()}
    runs, scores = defaultdict(list), defaultdict(list)
    for side, code in list(sides.items()) * ROUNDS:
        with TemporaryDirectory() as folder:
            line = [sys.executable, __file__, *inputs, folder]
            environment = os.environ | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
            done = subprocess.run(
                line, env=environment, cwd=code, stdout=subprocess.PIPE, check=True
            )
            runs[side].append(json.loads(done.stdout))
            for job in MADE:
                for name, score in quality(job, Path(folder)).items():
                    scores[job, name, side].append(score)

    def compared(job: str) -> str:
        names = dict.fromkeys(name for own, name, _ in scores if own == job)
        means = {name: [f"{mean(scores[job, name, side]):.1f}" for side in sides] for name in names}
        return ", ".join(f"{name} {old} → {new}" for name, (old, new) in means.items())

    def shown(job: str, value: float) -> str:
        return f"{value / 1e6:.0f} MB" if "file" in job else duration(value)

    rows = []
    for job in runs["old"][0]:
        old, new = (min(run[job] for run in runs[side]) for side in sides)
        ratio = f"{new / old:.2f} of it" if "file" in job else f"{old / new:.1f}×"
        rows.append([job, shown(job, old), shown(job, new), f"**{ratio}**", compared(job)])
    publish("performance.md", "release", table(["", "0.1.0", "now", "", "quality"], rows))


if __name__ == "__main__":
    print(json.dumps(measure(*sys.argv[1:]))) if sys.argv[1:] else main()
