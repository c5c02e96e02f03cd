"""Today's speed beside the last release's, in turns: `python -m bench.release [TEXT]`.

It prints a table of the jobs whose names hold TEXT. Both sides get the same settings, and inputs
that were not tuned on. It needs the project's git history and a C compiler.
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

RELEASE = "c5d069b"
ROOT = Path(__file__).parent.parent
ROUNDS = 2
# That release's default schedules for the two corpora.
LARGE = {"epochs": 3, "lr": 0.084, "sample": 5e-5}
SMALL = {"epochs": 7, "lr": 0.084, "sample": 1e-4}
WHOLE, WHOLE_SMALL = "the whole run, 16M tokens", "the whole run, 1M tokens"
PAPER, LDA = "`ntsg-4`'s embedding, 1M tokens", "LDA, 1,000 topics, 20 Newsgroups"
MADE = {WHOLE: "large.ntsg", WHOLE_SMALL: "small.ntsg", PAPER: "paper.ntsg", LDA: "news.tagging"}


def measure(large: str, small: str, news: str, folder: str, only: str) -> dict[str, float]:
    """With whichever ntsg the path has, so only through names that both have."""
    from ntsg.backends import available_backends

    found = {}

    def make(job, train, corpus, stage=None, **settings):
        if only not in job:
            return None
        started = time.perf_counter()
        made = train(corpus, progress=False, **settings)
        found[job] = made.timings[stage] if stage else time.perf_counter() - started
        if job in MADE:
            made.save(Path(folder, MADE[job]))
        return made

    def least(job, runs):
        return min(repeat(job, number=1, repeat=runs))

    make(WHOLE_SMALL, ntsg.train, small, **SMALL)
    make(PAPER, ntsg.train, small, "embed", model="ntsg-4", epochs=3)
    make(LDA, ntsg.fit_topics, news, topics=1000)
    for backend in (name for name in available_backends() if "avx" in name):
        for dim in (128, 400):
            settings = LARGE | {"model": "skipgram", "epochs": 1, "dim": dim, "backend": backend}
            make(
                f"skip-gram's embedding, d={dim}, {backend}", ntsg.train, large, "embed", **settings
            )
    if (model := make(WHOLE, ntsg.train, large, **LARGE)) is None:
        return found

    found |= {f"its stage {name!r}": seconds for name, seconds in model.timings.items()}
    path, articles = Path(folder, MADE[WHOLE]), Path(small).read_text("utf-8").splitlines()
    model = ntsg.load(path)
    tag = getattr(model, "tag_arrays", lambda texts: sum(map(len, model.tag_batch(texts))))
    sentences = [sentence for article in articles for sentence in article.split(". ")]
    similar = [sys.executable, "-m", "ntsg", "similar", path, "park"]
    return found | {
        "tagging 1M tokens in articles": least(partial(tag, articles), 3),
        "tagging the same in sentences": least(partial(tag, sentences), 3),
        "`ntsg similar`": least(partial(subprocess.check_output, similar), 10),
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


def main(only: str = "") -> None:
    from bench import data
    from bench.tables import table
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

    inputs = data.wikipedia_part(4), data.articles(3, 3000, 3300), data.newsgroups_file()
    sides = {"old": data.cached(f"release-{RELEASE}", build), "new": ROOT.resolve()}
    runs, scores = defaultdict(list), defaultdict(list)
    for side, code in list(sides.items()) * ROUNDS:
        with TemporaryDirectory() as folder:
            line = [sys.executable, __file__, *inputs, folder, only]
            environment = os.environ | {"PYTHONPATH": str(code), "PYTHONDONTWRITEBYTECODE": ""}
            done = subprocess.run(
                line, env=environment, cwd=code, stdout=subprocess.PIPE, check=True
            )
            runs[side].append(json.loads(done.stdout))
            for job in MADE.keys() & runs[side][-1].keys():
                for name, score in quality(job, Path(folder)).items():
                    scores[job, name, side].append(score)

    def compared(job: str) -> str:
        names = dict.fromkeys(name for own, name, _ in scores if own == job)
        means = {name: [f"{mean(scores[job, name, side]):.1f}" for side in sides] for name in names}
        return ", ".join(f"{name} {old} → {new}" for name, (old, new) in means.items())

    rows = []
    for job in runs["old"][0]:
        old, new = (min(run[job] for run in runs[side]) for side in sides)
        rows.append([job, duration(old), duration(new), f"**{old / new:.2f}×**", compared(job)])
    print(table(["", RELEASE, "now", "", "quality"], rows))


if __name__ == "__main__":
    if len(sys.argv) > 2:  # as one side, started by `main`
        print(json.dumps(measure(*sys.argv[1:])))
    else:
        main(*sys.argv[1:])
