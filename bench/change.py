"""Every table of docs/change.md: `python -m bench.change`, or with the names of some.

The models are cached. So are the figures, as change-*.json: delete those to measure again.
"""

import json
import lzma
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache, partialmethod
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
from scipy.stats import spearmanr

import ntsg
from bench import data, models
from bench.tables import publish, remembered, table
from ntsg.analysis.change.usage import Usage
from ntsg.sources import read_documents

Speech = dict[str, Any]
Plant = tuple[str, str, int]  # from the year on, the first word stands for the second too
Row = list[object]

TOP = 50
NULL_WORDS = 1500  # that are compared among random groups, spread evenly over the vocabulary
COVERAGE_PLANTS, COVERAGE_PARTS = 60, 6


def compare(model: ntsg.Model, corpus: Any, *arguments: Any) -> ntsg.Comparison:
    return ntsg.compare(model, corpus, *arguments, progress=False)


def trained(name: str, corpus: Callable[[], Any], **settings: Any) -> ntsg.Model:
    """The score does not depend on senses, so these models do without them."""

    def write(path: Path) -> None:
        ntsg.train(corpus(), senses=False, progress=False, **settings).save(path)

    return ntsg.load(data.cached(f"{name}.ntsg", write))


def latin_corpus() -> Path:
    return data.data_path("change/latin.jsonl.xz")


def latin_models() -> list[ntsg.Model]:
    return [trained(f"latin.{seed}", latin_corpus, dim=100, seed=seed) for seed in models.SEEDS]


@cache
def speeches() -> list[Speech]:
    found = read_documents(data.speeches())
    return [{"text": d.text, "year": int(re.search(r"(\d{4})/", d.file)[1])} for d in found]


def dwug_corpus() -> list[Speech]:
    """The lemma stands in each use's place."""
    with lzma.open(data.data_path("change/dwug-en.jsonl.xz")) as lines:
        return [
            {
                "text": u["text"][: u["start"]] + u["word"] + u["text"][u["end"] :],
                "era": u["period"],
            }
            for u in map(json.loads, lines)
        ]


def rated() -> Iterator[Row]:
    wikipedia = [ntsg.load(models.wikipedia_model(seed=seed)) for seed in models.SEEDS]
    sets = ("Latin", latin_models(), latin_corpus()), ("DWUG EN", wikipedia, dwug_corpus())
    for name, seeds, corpus in sets:
        gold_file = data.data_path(f"change/{name.lower().replace(' ', '-')}-gold.tsv")
        gold = {w: float(r) for w, r in map(str.split, gold_file.read_text().splitlines()[1:])}
        index, scores = ntsg.index(seeds[0], corpus), []
        for model in seeds:
            changes = compare(model, index, "era", gold).changes
            pairs = np.array([(change.score, gold[change.word]) for change in changes])
            scores.append(100 * spearmanr(*pairs.T).statistic)
        yield [name, len(gold), np.mean(scores), ", ".join(f"{score:.1f}" for score in scores)]


def seeds() -> Iterator[Row]:
    un = [trained(f"un.{seed}", data.speeches, phrases=True, seed=seed) for seed in (0, 1)]
    corpora = ("Latin", latin_models()[:2], latin_corpus(), "era"), ("UN", un, speeches(), "year")
    for name, pair, corpus, by in corpora:
        index = ntsg.index(pair[0], corpus)
        first, second = ({c.word: c.score for c in compare(m, index, by).changes} for m in pair)
        shared = len({*list(first)[:TOP]} & {*list(second)[:TOP]})
        correlation = spearmanr(list(first.values()), [second[word] for word in first]).statistic
        yield [name, len(first), shared, f"{correlation:.3f}"]


def shuffled() -> Iterator[Row]:
    model, random, texts = ntsg.load(models.speeches_model()), np.random.default_rng(0), speeches()
    labellings = {
        "two halves": random.choice(["a", "b"], len(texts)),
        "3% and 97%": random.choice(["a", "b"], len(texts), p=[0.03, 0.97]),
        "ten groups": random.choice(list("abcdefghij"), len(texts)),
        "shuffled years": random.permutation([text["year"] for text in texts]),
    }
    records = [
        {**text, **{name: str(labels[number]) for name, labels in labellings.items()}}
        for number, text in enumerate(texts)
    ]
    index, words = ntsg.index(model, records), model.words[:: len(model) // NULL_WORDS]
    runs = [(name, index, name) for name in labellings]
    for name, heading in (("thrice", ""), ("thrice, under three headings", "Reprint {}. ")):
        copies = [{**r, "text": heading.format(n) + r["text"]} for r in records[::6] for n in "123"]
        runs.append((f"a sixth in two halves, each {name}", copies, "two halves"))
    for name, corpus, by in runs:
        found = compare(model, corpus, by, words)
        changes = [change for change in found.changes if change.documents]
        yield [
            name,
            len(changes),
            f"{np.mean([change.significant for change in changes]):.2%}",
            f"{np.mean([change.significant for change in found.frequency_changes]):.2%}",
            f"{np.mean([change.score for change in changes]):z.3f}",
            *share_coverage(
                found, [c.word for c in changes if c.documents > 100 and by == "ten groups"]
            ),
        ]


def share_coverage(found: ntsg.Comparison, words: list[str]) -> list[str]:
    """How often a group's interval has a sense's share, or the rate, of all the other groups."""
    shares, rates = [], []
    for word in sorted(words)[:: max(len(words) // 40, 1)]:
        groups = found.explain(word, passages=0).groups
        uses = np.array([np.multiply(group.shares, group.occurrences) for group in groups])
        size, total = sum(g.words for g in groups), sum(g.occurrences for g in groups)
        for group, own in zip(groups, uses, strict=True):
            low, high = group.rate_interval
            rates.append(low <= 1e6 * (total - group.occurrences) / (size - group.words) <= high)
            if len(own) > 1 and group.occurrences:
                others = (uses.sum(axis=0) - own) / (total - group.occurrences)
                bounds = zip(others, group.share_intervals, strict=False)
                shares += [low <= share <= high for share, (low, high) in bounds]
    return [f"{np.mean(hits):.1%}" if hits else "" for hits in (shares, rates)]


def plants(count: int) -> list[Plant]:
    """Random pairs of words that are next to each other by frequency."""
    model, random = ntsg.load(models.speeches_model()), np.random.default_rng(1)
    words = [word for word in model.words[500:3000] if word.isalpha() and len(word) > 3]
    firsts = 2 * random.choice(len(words) // 2, count, replace=False)
    return [(words[i], words[i + 1], int(random.integers(1965, 2011))) for i in firsts]


def with_plants(texts: list[Speech], pairs: list[Plant]) -> list[Speech]:
    def changed(text: Speech) -> Speech:
        taken = {old: new for new, old, year in pairs if text["year"] >= year}
        pieces = re.split(r"(\W+)", text["text"]) if taken else [text["text"]]
        replaced = map(taken.get, map(str.lower, pieces), pieces)
        return {**text, "text": "".join(replaced)}

    return list(map(changed, texts))


def undated_speeches() -> list[Speech]:
    years = np.random.default_rng(1).permutation([text["year"] for text in speeches()]).tolist()
    return [{**text, "year": year} for text, year in zip(speeches(), years, strict=True)]


def coverage() -> Iterator[Row]:
    """Each part of the corpus gives an interval, and the whole corpus stands for the true score."""
    model, pairs = ntsg.load(models.speeches_model()), plants(COVERAGE_PLANTS)
    parts = np.random.default_rng(2).integers(COVERAGE_PARTS, size=len(speeches())).tolist()
    texts = with_plants(undated_speeches(), pairs)
    index = ntsg.index(model, [{**t, "part": p} for t, p in zip(texts, parts, strict=True)])
    years = {word: year for word, _, year in pairs}
    whole = compare(model, index, "year", years).changes
    # A score from the usual sample of passages would have an error of its own.
    every_passage = partialmethod(Usage.occurrences, max_passages=sys.maxsize)
    with patch.object(Usage, "occurrences", every_passage):
        truth = {c.word: c.score for c in compare(model, index, "year", years).changes}
    in_parts = [
        change
        for part in range(COVERAGE_PARTS)
        for change in ntsg.compare(
            model, index, "year", years, where={"part": part}, progress=False
        ).changes
    ]
    for name, changes in (("all the speeches", whole), ("a sixth of them", in_parts)):
        dated = [change for change in changes if change.when]
        dates = np.mean([int(c.when_low) <= years[c.word] <= int(c.when_high) for c in dated])
        width = np.median([int(c.when_high) - int(c.when_low) + 1 for c in dated])
        scores = np.mean([c.low <= truth[c.word] <= c.high for c in changes])
        covered = "" if changes is whole else f"{scores:.1%}"
        yield [name, len(changes), covered, len(dated), f"{dates:.1%}", f"{width:.0f}"]


def planted() -> Iterator[Row]:
    pairs = plants(10)
    texts = with_plants(speeches(), pairs)
    changes = compare(trained("un.planted", lambda: texts, phrases=True), texts, "year").changes
    ranks = {change.word: rank for rank, change in enumerate(changes, 1)}
    for word, other, year in sorted(pairs, key=lambda pair: ranks.get(pair[0], len(ranks))):
        if word not in ranks:
            yield [word, other, year, "listed as a name", "", "", ""]
            continue
        change = changes[ranks[word] - 1]
        rank = f"{ranks[word]:,} of {len(ranks):,}"
        date = f"{change.when} ({change.when_low} to {change.when_high})" if change.when else "none"
        yield [word, other, year, rank, f"{change.score:.2f}", change.kind or "none", date]


TABLES = {
    rated: ["", "rated words", "Spearman ×100", "by seed"],
    seeds: ["", "words", f"shared of the top {TOP}", "rank correlation of the scores"],
    shuffled: [
        *("documents split at random", "words", "significant in use", "in frequency"),
        *("mean score", "shares covered", "rates covered"),
    ],
    coverage: ["", "changes", "scores covered", "dated", "dates covered", "median years spanned"],
    planted: ["word", "takes the uses of", "from", "rank", "score", "kind", "turning point"],
}


def main() -> None:
    for measure, header in TABLES.items():
        if (name := measure.__name__) in (sys.argv[1:] or [name]):
            rows = remembered(f"change-{name}", lambda measure=measure: list(measure()))
            publish("change.md", name, table(header, rows))


if __name__ == "__main__":
    main()
