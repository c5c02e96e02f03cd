"""What lemmas do for word similarity and for German senses: `python -m bench.lemmas`.

It prints the scores, and then the senses of ten ambiguous nouns, for a reader to judge.
"""

from time import process_time

import ntsg
from bench import data
from ntsg.evaluation import evaluate

GERMAN_NOUNS = (
    *("bank", "schloss", "gericht", "zug", "flügel"),
    *("messe", "ton", "kiefer", "decke", "lauf"),
)


def trained(corpus: str, lemmas: str | None) -> ntsg.Model:
    start = process_time()
    model = ntsg.train(data.CORPORA[corpus](), dim=100, lemmas=lemmas, progress=False)
    print(
        f"\n{corpus}, lemmas={lemmas}: {len(model):,} words, "
        f"{len(model.tokenizer.lemma_by_form):,} forms in {len(model.tokenizer.lemmas) / 1e6:.1f} "
        f"MB, {process_time() - start:.0f} s of CPU, read in {model.timings['read']:.1f} s"
    )
    return model


def main() -> None:
    for lemmas in (None, "en"):
        model = trained("English", lemmas)
        for name, file in data.PAIR_FILES.items():
            print(name, evaluate(model, "pairs", data.data_path(file))[0])
    for lemmas in (None, "de"):
        model = trained("German", lemmas)
        for word in GERMAN_NOUNS:
            print(f"{word}: {model.count(word):,} uses")
            for sense in model.senses(word):
                print(f"    {sense.share:4.0%}", *sense.neighbors)


if __name__ == "__main__":
    main()
