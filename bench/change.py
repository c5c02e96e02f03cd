"""`compare` on rated, shuffled and planted change, beside alignment: `python -m bench.change`."""

import json
import lzma
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from tempfile import NamedTemporaryFile

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.stats import spearmanr

import ntsg
from bench import data, models
from bench.tables import publish, remembered, table
from ntsg.arrays import unit
from ntsg.sources import read_documents
from ntsg.text import Tokenizer

Speech = dict[str, object]
Plant = tuple[str, str, int]  # from the year on, the first word stands for the second too

TOP, YEARS_OFF = 50, 2


def speeches() -> list[Speech]:
    found = read_documents(data.speeches())
    return [{"text": d.text, "year": int(re.search(r"(\d{4})/", d.file)[1])} for d in found]


def dwug(seed: int) -> float:
    """Spearman's correlation with people's ratings. The lemma stands in each use's place."""
    periods = defaultdict(list)
    with lzma.open(data.data_path("change/dwug-en.jsonl.xz")) as lines:
        for use in map(json.loads, lines):
            text = use["text"]
            periods[use["period"]].append(text[: use["start"]] + use["word"] + text[use["end"] :])
    rows = data.data_path("change/dwug-en-gold.tsv").read_text().splitlines()[1:]
    gold = {word: float(rating) for word, rating in map(str.split, rows)}
    model = ntsg.load(models.wikipedia_model(seed=seed))
    changes = ntsg.compare(model, periods, words=gold, progress=False).changes
    return 100 * spearmanr([c.score for c in changes], [gold[c.word] for c in changes]).statistic


def shuffled(model: ntsg.Model, texts: list[Speech]) -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    labellings = {
        "two halves": random.choice(["a", "b"], len(texts)),
        "3% and 97%": random.choice(["a", "b"], len(texts), p=[0.03, 0.97]),
        "ten groups": random.choice(list("abcdefghij"), len(texts)),
        "shuffled years": random.permutation([text["year"] for text in texts]),
    }
    for name, labels in labellings.items():
        records = ({**text, "group": str(label)} for text, label in zip(texts, labels, strict=True))
        found = ntsg.compare(model, records, "group", progress=False)
        changes = found.changes + found.names
        scores, counts = [c.score for c in changes], [model.count(c.word) for c in changes]
        yield [
            name,
            f"{np.mean([c.significant for c in changes]):.3%}",
            f"{np.mean(scores):.4f}",
            f"{spearmanr(scores, counts).statistic:.2f}",
            f"{np.mean([c.low <= 0 <= c.high for c in changes]):.1%}",
            *coverage(found, [c.word for c in changes if c.documents > 100]),
        ]


def coverage(found: ntsg.Comparison, words: list[str]) -> list[str]:
    """How often a group's interval has the rate, or a sense's share, of all the other groups."""
    shares, rates = [], []
    for word in sorted(words)[:: len(words) // 150]:
        groups = found.explain(word, passages=0).groups
        counts, size = np.sum([g.counts for g in groups], axis=0), sum(g.words for g in groups)
        total = sum(g.occurrences for g in groups)
        for group in (g for g in groups if g.words < 0.15 * size):
            low, high = group.rate_interval
            rates.append(low <= 1e6 * (total - group.occurrences) / (size - group.words) <= high)
            others = (counts - group.counts) / (total - group.occurrences)
            if len(counts) > 1 and group.occurrences:
                bounds = zip(others, group.share_intervals, strict=False)
                shares += [low <= share <= high for share, (low, high) in bounds]
    return [f"{np.mean(hits):.1%}" if hits else "" for hits in (shares, rates)]


def plants(seed: int, count: int = 10) -> list[Plant]:
    """Random pairs of words that are next to each other by frequency. Seed 0 served for tuning."""
    model, random = ntsg.load(models.speeches_model()), np.random.default_rng(seed)
    words = [word for word in model.words[500:3000] if word.isalpha() and len(word) > 3]
    firsts = 2 * random.choice(len(words) // 2, count, replace=False)
    return [(words[i], words[i + 1], int(random.integers(1965, 2011))) for i in firsts]


def planted(texts: list[Speech], pairs: list[Plant]) -> list[Speech]:
    def changed(text: Speech) -> Speech:
        taken = {old: new for new, old, year in pairs if text["year"] >= year}
        pattern = rf"(?i)\b(?:{'|'.join(taken) or '(?!)'})\b"
        return {**text, "text": re.sub(pattern, lambda old: taken[old[0].lower()], text["text"])}

    return list(map(changed, texts))


def recovered(ranked: list[str], dates: dict[str, int]) -> list[int]:
    found = [word for word, _, _ in plants(1) if word in ranked[:TOP]]
    dated = sum(abs(dates.get(word, 0) - year) <= YEARS_OFF for word, _, year in plants(1))
    return [len(found), dated]


def aligned_decades(texts: list[Speech]) -> list[object]:
    """A skip-gram for each decade, turned onto the last. A word's change is its greatest step."""
    from gensim.models import Word2Vec

    seconds, spaces = 0.0, {}
    for decade in sorted({text["year"] // 10 * 10 for text in texts}):
        with NamedTemporaryFile("w", encoding="utf-8") as file:
            for text in (t for t in texts if t["year"] // 10 * 10 == decade):
                words = Tokenizer().words(text["text"])
                for first in range(0, len(words), data.PEER_LINE):
                    print(*words[first : first + data.PEER_LINE], file=file, flush=True)
            started = time.perf_counter()
            spaces[decade] = Word2Vec(
                corpus_file=file.name, sg=1, sample=1e-4, alpha=0.05, epochs=2, workers=data.THREADS
            ).wv
            seconds += time.perf_counter() - started
    started, decades = time.perf_counter(), list(spaces)[1:]  # the 1940s are four years
    shared = sorted(set.intersection(*(set(spaces[d].index_to_key) for d in decades)))
    rows = [unit(spaces[d][shared] - spaces[d][shared].mean(axis=0)) for d in decades]
    turned = np.array([own @ orthogonal_procrustes(own, rows[-1])[0] for own in rows])
    cuts = range(1, len(decades))
    steps = np.array(
        [1 - np.vecdot(*(unit(s.mean(axis=0)) for s in np.split(turned, [c]))) for c in cuts]
    )
    seconds += time.perf_counter() - started
    ranked = [shared[word] for word in np.argsort(-steps.max(axis=0))]
    dates = dict(zip(shared, np.array(decades[1:])[steps.argmax(axis=0)].tolist(), strict=True))
    return [
        "",
        f"{seconds:.0f} s",
        len(shared),
        *recovered(ranked, dates),
    ]


def one_model(texts: list[Speech]) -> list[object]:
    started = time.perf_counter()
    model = ntsg.train(texts, phrases=True, progress=False)
    trained = time.perf_counter()
    found = ntsg.compare(model, texts, "year", progress=False)
    times = [f"{trained - started:.0f} s", f"{time.perf_counter() - trained:.0f} s"]
    dates = {change.word: int(change.when) for change in found.changes}
    ranks = {word: rank for rank, word in enumerate(dates, 1)}
    print([(*plant, ranks.get(plant[0]), dates.get(plant[0])) for plant in plants(1)])
    return [*times, len(dates) + len(found.names), *recovered(list(dates), dates)]


def main() -> None:
    scores = [dwug(seed) for seed in models.SEEDS]
    by_seed = ", ".join(f"{score:.1f}" for score in scores)
    publish(
        "change.md", "dwug", f"Spearman ×100 is **{np.mean(scores):.1f}** (by seed: {by_seed})."
    )

    texts = speeches()
    rows = remembered(
        "change-shuffled", lambda: list(shuffled(ntsg.load(models.speeches_model()), texts))
    )
    header = [
        "documents split at random",
        "significant",
        "mean score",
        "its correlation with frequency",
    ]
    publish(
        "change.md",
        "shuffled",
        table([*header, "scores covered", "shares covered", "rates covered"], rows),
    )

    years = np.random.default_rng(1).permutation([text["year"] for text in texts]).tolist()
    undated = [{**text, "year": year} for text, year in zip(texts, years, strict=True)]
    runs = {
        "shuffled years: ntsg": (one_model, undated),
        "true years: ntsg": (one_model, texts),
        "true years: gensim and Procrustes": (aligned_decades, texts),
    }
    rows = [
        [name, *remembered(f"change-{name}", lambda run=run: run[0](planted(run[1], plants(1))))]
        for name, run in runs.items()
    ]
    header = [
        "",
        "training",
        "comparing",
        "words",
        f"of 10, in the top {TOP}",
        f"dated within {YEARS_OFF} years",
    ]
    publish("change.md", "planted", table(header, rows))


if __name__ == "__main__":
    main()
