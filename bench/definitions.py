"""Senses from a user's examples: `python -m bench.definitions [--bert]`.

The table "corrections" gives the accuracy on a word's other uses, once 40 random ones have labels.

With --bert, which needs PyTorch and transformers, the table "definitions" compares a few examples
of each of the homonyms' meanings with BERT-base. Both get the same random examples, and are scored
on the other uses. BERT's sense is the mean of its examples' vectors, each the sum of the last four
layers at the word. Without --bert, that table has only ntsg's row, and is only printed.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, compress, cycle, product

import numpy as np
from sklearn.metrics import roc_auc_score

import ntsg
from bench import data, models
from bench.tables import publish, table
from ntsg.analysis.review import review
from ntsg.arrays import unit
from ntsg.definitions.examples import Checked
from ntsg.evaluation import read_labelled
from ntsg.evaluation.induction import Target
from ntsg.evaluation.semeval import read_semeval
from ntsg.senses.classifiers import NO_CLASSIFIER

BERT = "google-bert/bert-base-uncased"
EXAMPLES = {1: 100, 3: 30, 10: 10, 30: 10}  # and their draws: the luck of a lone example is great
BERT_BATCH = 16
LABELS = 40  # of each word's uses
MIN_USES = 60  # of a word, so that at least 20 are left to test
COMMON_USES = 100
SETS = ("SemEval-2013", "SemCor", "homonyms", "heteronyms")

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


def labelled_words(model: ntsg.Model, name: str) -> dict[str, Target]:
    """Those of a set's words that have enough uses, and several senses."""
    if name == "SemEval-2013":
        targets = read_semeval(data.data_path("semeval2013-wsi"))
    else:
        targets = read_labelled(data.data_path(f"senses/{name.lower()}.jsonl.xz")).targets
    return {
        key: target
        for key, target in targets.items()
        if len(target.gold) >= MIN_USES and target.gold.any()
        if (word := target.occurrences[0][0]) in model and model.senses(word, 1)[0].examined
    }


def without_classifier(model: ntsg.Model, word: str) -> ntsg.Model:
    """The model without the classifier of this defined word."""
    inventory, (id_,) = model.parts.inventory, model.token_ids(word).tolist()
    definition = inventory.definition(id_)._replace(classifier=NO_CLASSIFIER)
    return ntsg.Model(replace(model.parts, inventory=inventory.with_words({id_: definition})))


def after_labels(
    model: ntsg.Model, target: Target, random: np.random.Generator
) -> dict[str, float]:
    """One word's figures for one draw, by the rows of the table."""
    (word, *_), texts, spans = target.occurrences
    gold, (labelled, tested) = target.gold, np.split(random.permutation(len(texts)), [LABELS])

    def senses_from(uses: np.ndarray, kept: np.ndarray) -> dict:
        """`kept` has a label for each found sense that is to be kept."""
        senses = defaultdict(list)
        for number, label in enumerate(kept):
            senses[f"s{label}"].append(number)
        for use in uses:
            senses[f"s{gold[use]}"].append(Checked(texts[use], spans[use]))
        return {word: senses}

    def judged(mine: ntsg.Model) -> tuple[float, float, float]:
        """The accuracy of the likeliest sense, its mean probability, and the accuracy of tags."""
        rows = np.array(mine.disambiguate_batch(*target.occurrences))[tested]
        labels = np.array([int(sense.label[1:]) for sense in mine.senses(word, 1)])
        right, best = labels[rows.argmax(axis=1)] == gold[tested], rows.max(axis=1)
        is_tagged = best > 1 - rows.sum(axis=1)
        return right.mean(), (best / rows.sum(axis=1)).mean(), (right & is_tagged).mean()

    taught, (reviewed,) = review(model, senses_from(labelled, gold[:0]))
    accuracy, confidence, of_tags = judged(taught)
    assert reviewed.validation is not None
    low, high = reviewed.validation.overall.interval

    # A user names each found sense after the label that it mostly has.
    found = np.array(model.disambiguate_batch(*target.occurrences))
    tags, commonest = found.argmax(axis=1), np.bincount(gold[labelled]).argmax()
    kept = np.array(
        [
            np.bincount(gold[tags == sense]).argmax() if sense in tags else commonest
            for sense in range(found.shape[1])
        ]
    )
    mistakes = labelled[kept[tags[labelled]] != gold[labelled]]
    uncorrected, corrected, confirmed = (
        judged(model.with_senses(senses_from(uses, kept)))[0]
        for uses in (labelled[:0], mistakes, labelled)
    )
    return {
        "always the commonest sense": (gold[tested] == commonest).mean(),
        "senses from the labels, by prototypes alone": judged(without_classifier(taught, word))[0],
        "**senses from the labels**": accuracy,
        "the mean probability of those answers": confidence,
        'the same, with "none of these" as wrong': of_tags,
        "the estimate of that by cross-validation": reviewed.validation.overall.value,
        # This is under 95 even if the interval is right, as `of_tags` is itself from a few uses.
        "words whose 95% interval holds it": low <= of_tags <= high,
        "found senses, named by their commonest label": uncorrected,
        "and corrected by the labels that they got wrong": corrected,
        "and given all the labels": confirmed,
    }


def corrections_table(seeds: list[ntsg.Model]) -> str:
    header, rows = [""], defaultdict(list)
    for name in SETS:
        figures = []
        for seed, model in enumerate(seeds):
            random, targets = np.random.default_rng(seed), labelled_words(model, name)
            figures += [after_labels(model, target, random) for target in targets.values()]
        header.append(f"{name} ({len(targets)} words)")
        columns = [figures]
        if name == "SemCor":  # whose commonest words are much harder than the rest
            is_common = [len(target.gold) >= COMMON_USES for target in targets.values()]
            header.append(f"of those, with {COMMON_USES} uses ({sum(is_common)} words)")
            columns.append(list(compress(figures, cycle(is_common))))
        for column, row in product(columns, figures[0]):
            rows[row].append(100 * float(np.mean([each[row] for each in column])))
    return table(header, [[row, *values] for row, values in rows.items()])


def definitions_table(seeds: list[ntsg.Model], with_bert: bool) -> str:
    targets = read_labelled(data.data_path("senses/homonyms.jsonl.xz")).targets
    ours = np.mean([measure(by_ntsg(model, targets), targets) for model in seeds], axis=0).tolist()

    model, senses = seeds[0], definitions(targets, next(draws(targets, 3)))
    mine = model.with_senses(senses)
    uses = [
        list(chain(*column))
        for column in zip(*(t.occurrences for t in targets.values()), strict=True)
    ]
    rows = [
        [
            "**`ntsg`**",
            *ours,
            f"{len(uses[0]) / seconds(lambda: mine.disambiguate_batch(*uses)):,.0f}",
        ],
    ]
    if with_bert:
        vectors, bert_seconds = bert_vectors(targets)
        speed = f"{len(uses[0]) / bert_seconds:,.0f}"
        rows.append(["BERT-base", *measure(by_nearest_mean(vectors), targets), speed])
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
    return f"{table(header, rows)}\n\n{times}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bert", action="store_true", help="also measure BERT-base")
    with_bert = parser.parse_args().bert
    seeds = [
        ntsg.load(models.wikipedia_model(seed=seed), threads=data.THREADS) for seed in models.SEEDS
    ]
    publish("results.md", "corrections", corrections_table(seeds))
    if with_bert:
        publish("results.md", "definitions", definitions_table(seeds, with_bert))
    else:
        print(definitions_table(seeds, with_bert))


if __name__ == "__main__":
    main()
