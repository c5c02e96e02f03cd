"""Senses beside the baseline's, and what each part earns: `python -m bench.senses`."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any
from unittest.mock import patch

import numpy as np

import ntsg
from bench import data, models, pseudowords, semeval
from bench.baseline import Baseline
from bench.paper import SEVEN_WORDS
from bench.tables import publish, remembered, table, values
from ntsg.backends.jobs import TopicRole
from ntsg.evaluation import evaluate, read_labelled, score_labelled
from ntsg.evaluation.labelled import LabelledUses
from ntsg.senses.prototypes import GRANULARITIES
from ntsg.settings import Constants
from ntsg.settings.presets import PRESETS
from ntsg.training import pipeline

# Model-labelled as having one meaning, before any was looked up. Tuning used sixty others.
ONE_MEANING = """
    nitrogen trombone hurricane elephant legislature sulfur cello mosque antibody peninsula
    tractor consonant basilica microscope plutonium convent airliner tsunami asthma sultan
    potassium playwright harbour photon polynomial infantry torpedo antibiotic attorney cheese
    snowfall barley concerto fungi geometry ballot hormone bishopric frigate pronoun
    glucose galaxy taxation sculptor cholera sandstone clarinet architect poverty museum
""".split()  # noqa: SIM905
SETS = {
    "homonyms": ("senses", "senses/homonyms.jsonl.xz"),
    "SemCor": ("senses", "senses/semcor.jsonl.xz"),
    "SemEval-2013": ("semeval", "semeval2013-wsi"),
}
# These two are scored only on the words that the corpus has at least MIN_COUNT times.
FREQUENT_WORD_SETS = {"TWSI": "senses/twsi.jsonl.xz", "heteronyms": "senses/heteronyms.jsonl.xz"}
MIN_COUNT = 60
ALL_SETS = (*FREQUENT_WORD_SETS, *SETS, "pseudo-words")
CORPUS_SIZES = {"1M": 350, "4M": 1400, "16M": None}  # as articles of the first Wikipedia part
IN_CONTEXT = {
    "SCWS": "SCWS, contextual",
    "SCWS, even ids": "SCWS even ids, contextual",
    "WiC dev": "WiC dev, accuracy",
    "WiC train AUC": "WiC train, AUC",
    "MEN": "men, Spearman",
}
CALIBRATION = ("accuracy", "confidence", "calibration error", "none of these")
DEFAULT = PRESETS["ntsg"]
ABLATIONS = {
    "the tensor": patch.dict(
        PRESETS, ntsg=replace(DEFAULT, topic_role=TopicRole.SEPARATE, rank=None)
    ),
    "topics and tensor": patch.dict(PRESETS, ntsg=replace(DEFAULT, topic_share=0.0)),
    "punctuation": patch.object(pipeline, "CURRENT", Constants(punctuation=False)),
}
SMALL_HEADER = ["", "homonyms", "SemCor", "pseudo-words", "SCWS", "WiC train AUC", "MEN"]
SHARED_ARTICLES, SHARED_USES = 400, 5

Figures = dict[str, float]


def induction(model: Any) -> Figures:
    found = {}
    for name, (kind, path) in SETS.items():
        scores = evaluate(model, kind, data.data_path(path), intervals=False)
        found |= {f"{name} {score.measure}": score.value for score in scores}
    if isinstance(model, ntsg.Model):
        counts = [len(model.senses(word, topn=0)) for word in ONE_MEANING if word in model]
        found["one sense"] = 100 * counts.count(1) / len(counts)
    return found


def frequent_words(model: Any, reference: ntsg.Model) -> Figures:
    """`reference` has the counts that choose the words."""
    found = {}
    for name, path in FREQUENT_WORD_SETS.items():
        targets = read_labelled(data.data_path(path)).targets
        kept = [w for w in targets if w in reference and reference.count(w) >= MIN_COUNT]
        uses = LabelledUses(name, {word: targets[word] for word in kept})
        scores = score_labelled(model, uses, intervals=False)
        found |= {f"{name} {score.measure}": score.value for score in scores}
    return found


def planted(model: Any) -> Figures:
    scores = evaluate(model, "pseudowords", pseudowords.held_out("report"), intervals=False)
    return {f"pseudo-words {score.measure}": score.value for score in scores}


def in_context(model: Any) -> Figures:
    quick: dict[str, Any] = {"intervals": False}
    found = values(
        evaluate(model, "scws", data.data_path("scws"), readouts=["contextual"], **quick)
    )
    found |= values(evaluate(model, "wic", data.data_path("wic"), **quick))
    found |= values(evaluate(model, "pairs", data.data_path(data.PAIR_FILES["MEN"]), **quick))
    return {name: found[key] for name, key in IN_CONTEXT.items()}


def measure_seed(seed: int) -> dict[str, Figures]:
    model = ntsg.load(models.wikipedia_model(seed=seed))
    other = ntsg.load(models.pseudoword_model(seed=seed))
    found = {
        cut: induction(model.with_senses(granularity=cut))
        | frequent_words(model.with_senses(granularity=cut), model)
        | planted(other.with_senses(granularity=cut))
        for cut in GRANULARITIES
    }
    official = semeval.model_scores(model)
    return found | {
        "context": in_context(model),
        "small": measure_small(other),
        "official": official,
    }


def measure_size(articles: int | None) -> Figures:
    """On the same words whatever the size, so that a word which is too rare counts against it."""
    corpus = data.articles(1, 0, articles) if articles else data.wikipedia_part(1)
    model, reference = ntsg.train(corpus), ntsg.load(models.wikipedia_model())
    return induction(model) | frequent_words(model, reference)


def measure_small(model: ntsg.Model) -> Figures:
    return induction(model) | planted(model) | in_context(model)


def measure_baseline() -> Figures:
    model = Baseline(
        data.load_corpus(data.wikipedia()), ntsg.load(models.wikipedia_model("skipgram")).vectors
    )
    corpus = data.load_corpus([pseudowords.pseudoword_corpus()])
    other = Baseline(corpus, ntsg.load(models.pseudoword_model("skipgram")).vectors)
    found = frequent_words(model, ntsg.load(models.wikipedia_model())) | semeval.model_scores(model)
    return found | induction(model) | planted(other) | in_context(model)


def measure_ablation(name: str) -> Figures:
    with ABLATIONS[name]:
        return measure_small(ntsg.load(models.pseudoword_model(variant=f"-without-{name}")))


def shared_senses() -> float:
    """Of one seed's senses of words that it splits, the share for which the next seed has a sense
    with mostly the same uses: a Jaccard index of a half or more, over some articles' tags."""
    with data.wikipedia_part(4).open(encoding="utf-8") as lines:
        articles = list(islice(lines, SHARED_ARTICLES))
    tagged = []
    for seed in models.SEEDS:
        model = ntsg.load(models.wikipedia_model(seed=seed))
        uses = defaultdict(lambda: defaultdict(set))
        for place, token in enumerate(t for tokens in model.tag_batch(articles) for t in tokens):
            if token.sense is not None:
                uses[token.text.lower()][token.sense].add(place)
        tagged.append(uses)
    matched = [
        any(2 * len(own & other) >= len(own | other) for other in second[word].values())
        for first, second in zip(tagged, tagged[1:] + tagged[:1], strict=True)
        for word, senses in list(first.items())
        for own in senses.values()
        if len(senses) > 1 and len(own) >= SHARED_USES
    ]
    return 100 * float(np.mean(matched))


def mean_of(rows: list[Figures]) -> Figures:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def sense_row(name: str, found: Figures) -> list[object]:
    counted = [f"{found[f'{s} ARI']:.1f} ({found[f'{s} senses']:.1f})" for s in ALL_SETS]
    return [name, *counted, found["pseudo-words balanced accuracy"], found.get("one sense")]


def small_row(name: str, found: Figures) -> list[object]:
    columns = ["homonyms ARI", "SemCor ARI", "pseudo-words ARI", "SCWS", "WiC train AUC", "MEN"]
    return [name, *map(found.get, columns)]


def main() -> None:
    seeds = [remembered(f"senses-{seed}", partial(measure_seed, seed)) for seed in models.SEEDS]
    mean = {part: mean_of([seed[part] for seed in seeds]) for part in seeds[0]}
    baseline = remembered("senses-baseline", measure_baseline)

    rows = [sense_row("baseline", baseline)]
    rows += [
        sense_row(f"**{cut}**" if cut == "normal" else cut, mean[cut]) for cut in GRANULARITIES
    ]
    header = ["", *ALL_SETS, "their accuracy", "one sense, %"]
    publish("results.md", "senses", table(header, rows))

    rows = [[name, *(mean["normal"][f"{name} {m}"] for m in CALIBRATION)] for name in ALL_SETS[:4]]
    shared = f"Two seeds share {remembered('senses-shared', shared_senses):.0f}% of their senses."
    publish("results.md", "calibration", f"{table(['', *CALIBRATION], rows)}\n\n{shared}")

    official = semeval.trivial_scores() | {"baseline": baseline, "**`ntsg`**": mean["official"]}
    rows = [[name, *map(found.get, mean["official"])] for name, found in official.items()]
    publish("results.md", "semeval", table(["", *mean["official"]], rows))

    sizes = {
        size: remembered(f"senses-size-{size}", partial(measure_size, articles))
        for size, articles in CORPUS_SIZES.items()
    }
    rows = [
        [size, *(found[f"{name} ARI"] for name in ALL_SETS[:4])]
        for size, found in (sizes | {"65M": mean["normal"]}).items()
    ]
    publish("results.md", "sizes", table(["tokens", *ALL_SETS[:4]], rows))

    sides = {"baseline": baseline, "**`ntsg`**": mean["context"]}
    rows = [[name, *map(found.get, IN_CONTEXT)] for name, found in sides.items()]
    publish("results.md", "context", table(["", *IN_CONTEXT], rows))

    model = ntsg.load(models.wikipedia_model())
    rows = [
        [
            word * (not sense.id),
            f"{sense.share:.0%}" + ", a name" * sense.is_name,
            ", ".join(sense.neighbors),
        ]
        for word in SEVEN_WORDS
        for sense in model.senses(word, topn=6)
    ]
    publish("results.md", "words", table(["word", "share", "neighbours"], rows))

    rows = [small_row(f"`ntsg`, seed {seed}", found["small"]) for seed, found in enumerate(seeds)]
    for name in ABLATIONS:
        found = remembered(f"senses-without-{name}", partial(measure_ablation, name))
        rows.append(small_row(f"without {name}", found))
    publish("results.md", "ablations", table(SMALL_HEADER, rows))


if __name__ == "__main__":
    main()
