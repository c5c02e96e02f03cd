"""Senses from a few examples, beside BERT-base: `python -m bench.definitions`.

Both get the same random examples of the homonyms' meanings, and are scored on the other uses.
BERT's sense is the mean of its examples' vectors, each the sum of the last four layers at the word.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np
from sklearn.metrics import roc_auc_score

import ntsg
from bench import data, models
from bench.tables import publish, table
from ntsg.arrays import unit
from ntsg.evaluation import read_labelled
from ntsg.evaluation.induction import Target

BERT = "google-bert/bert-base-uncased"
EXAMPLES = {1: 100, 3: 30, 10: 10, 30: 10}  # and their draws: the luck of a lone example is great
BERT_BATCH = 16

Chosen = dict[str, list[np.ndarray]]  # for each word, each sense's examples among its uses
# For each word, how well each of its uses fits each sense, and any of them.
Classifier = Callable[[Chosen], dict[str, tuple[np.ndarray, np.ndarray]]]


def draws(targets: dict[str, Target], examples: int) -> Iterator[Chosen]:
    """A rare sense keeps a third of its uses for the test."""
    random = np.random.default_rng(examples)
    for _ in range(EXAMPLES[examples]):
        yield {
            word: [
                random.choice(uses, min(examples, 2 * len(uses) // 3), replace=False)
                for uses in (np.flatnonzero(target.gold == s) for s in range(target.gold.max() + 1))
            ]
            for word, target in targets.items()
        }


def definitions(targets: dict[str, Target], chosen: Chosen) -> dict:
    def examples(word: str, uses: np.ndarray) -> list:
        _, texts, spans = targets[word].occurrences
        return [(texts[use], spans[use]) for use in uses]

    return {
        w: {f"s{i}": examples(w, uses) for i, uses in enumerate(own)} for w, own in chosen.items()
    }


def by_ntsg(model: ntsg.Model, targets: dict[str, Target]) -> Classifier:
    def classify(chosen: Chosen) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        mine = model.with_senses(definitions(targets, chosen))
        found = {w: np.array(mine.disambiguate_batch(*t.occurrences)) for w, t in targets.items()}
        return {word: (rows, rows.sum(axis=1)) for word, rows in found.items()}

    return classify


def by_nearest_mean(vectors: dict[str, np.ndarray]) -> Classifier:
    def classify(chosen: Chosen) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        means = {
            w: unit(np.array([vectors[w][u].mean(axis=0) for u in own]))
            for w, own in chosen.items()
        }
        found = {word: vectors[word] @ means[word].T for word in chosen}
        return {word: (rows, rows.max(axis=1)) for word, rows in found.items()}

    return classify


def bert_vectors(targets: dict[str, Target]) -> tuple[dict[str, np.ndarray], float]:
    """Each use's unit vector, and the seconds that they took."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    torch.set_num_threads(data.THREADS)
    tokenizer, bert = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT)
    started, vectors = time.perf_counter(), {}
    for word, target in targets.items():
        _, texts, spans = target.occurrences
        rows, order = {}, np.argsort(list(map(len, texts)))  # so that little is padding
        for batch in np.array_split(order, len(order) // BERT_BATCH):
            tokens = tokenizer(
                [texts[i] for i in batch], padding=True, truncation=True, return_tensors="pt"
            )
            with torch.inference_mode():
                layers = sum(bert(**tokens, output_hidden_states=True).hidden_states[-4:])
            for row, use in enumerate(batch):
                first, last = (
                    tokens.char_to_token(row, at) for at in (spans[use][0], spans[use][1] - 1)
                )
                rows[use] = layers[row, first : last + 1].mean(axis=0).numpy()
        vectors[word] = unit(np.array([rows[use] for use in range(len(texts))]))
    return vectors, time.perf_counter() - started


def measure(classify: Classifier, targets: dict[str, Target]) -> list[float]:
    """Balanced accuracy for each number of examples, then the AUC for a sense left undefined."""
    found = defaultdict(list)
    for examples in EXAMPLES:
        for draw, chosen in enumerate(draws(targets, examples)):
            tested = {
                w: np.delete(np.arange(len(targets[w].gold)), np.hstack(own))
                for w, own in chosen.items()
            }
            for word, (rows, _) in classify(chosen).items():
                gold = targets[word].gold[tested[word]]
                right = (rows.argmax(axis=1) == targets[word].gold)[tested[word]]
                found["accuracy", examples].append(
                    np.mean(np.bincount(gold, right) / np.bincount(gold))
                )
            if examples > 3:
                continue
            fewer = {
                w: [u for s, u in enumerate(own) if s != draw % len(own)]
                for w, own in chosen.items()
            }
            for word, (_, fit) in classify(fewer).items():
                is_defined = targets[word].gold != draw % len(chosen[word])
                found["AUC", examples].append(
                    roc_auc_score(is_defined[tested[word]], fit[tested[word]])
                )
    return [
        100 * float(np.mean(found[key])) for key in sorted(found, key=lambda key: key[0] == "AUC")
    ]


def seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def main() -> None:
    targets = read_labelled(data.data_path("senses/homonyms.jsonl.xz")).targets
    seeds = [
        ntsg.load(models.wikipedia_model(seed=seed), threads=data.THREADS) for seed in models.SEEDS
    ]
    ours = np.mean([measure(by_ntsg(model, targets), targets) for model in seeds], axis=0).tolist()

    model, senses = seeds[0], definitions(targets, next(draws(targets, 3)))
    mine = model.with_senses(senses)
    uses = [
        list(chain(*column))
        for column in zip(*(t.occurrences for t in targets.values()), strict=True)
    ]
    vectors, bert_seconds = bert_vectors(targets)
    rows = [
        [
            "**`ntsg`**",
            *ours,
            f"{len(uses[0]) / seconds(lambda: mine.disambiguate_batch(*uses)):,.0f}",
        ],
        [
            "BERT-base",
            *measure(by_nearest_mean(vectors), targets),
            f"{len(uses[0]) / bert_seconds:,.0f}",
        ],
    ]
    header = [
        "",
        *(f"{n} example{'s' * (n > 1)}" for n in EXAMPLES),
        "AUC, 1",
        "AUC, 3",
        "uses a second",
    ]
    in_turn = [
        [seconds(lambda m=m: list(m.tag_batch(uses[1]))) for m in (model, mine)] for _ in range(7)
    ]
    before, after = np.median(in_turn, axis=0)
    times = (
        f"Defining the ten words takes {seconds(lambda: model.with_senses(senses)):.2f} s. Tagging "
        f"their sentences takes {1000 * after:.0f} ms, against {1000 * before:.0f} ms before."
    )
    publish("results.md", "definitions", f"{table(header, rows)}\n\n{times}")


if __name__ == "__main__":
    main()
