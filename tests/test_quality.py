"""The default model, trained on seven million tokens of Wikipedia, must stay as good as it is.

The ranges in the comments are those of five seeds, on two threads. Each limit lies
at least three standard deviations from their mean, so a failure is unlikely to be chance. After a
change that improves a score, measure several seeds again and move its limit.
"""

import lzma
from itertools import islice

import ntsg
from ntsg.evaluation import evaluate, read_labelled, score_labelled
from ntsg.evaluation.labelled import LabelledUses

ARTICLES = 2500
MIN_COUNT = 60  # a rarer word has too few uses to find its senses from


def sense_scores(model, path, min_words):
    """Each measure's value, over the labelled words that the model saw often enough."""
    uses = read_labelled(path)
    frequent = {
        word: target
        for word, target in uses.targets.items()
        if word in model and model.count(word) >= MIN_COUNT
    }
    assert len(frequent) >= min_words
    scores = score_labelled(model, LabelledUses(uses.name, frequent), intervals=False)
    return {score.measure: score.value for score in scores}


def test_the_default_model_keeps_its_quality(data):
    with lzma.open(data / "wikipedia/part-1.txt.xz", "rt", encoding="utf-8") as articles:
        model = ntsg.train(list(islice(articles, ARTICLES)), threads=2, progress=False)

    (men,) = evaluate(model, "pairs", data / "similarity/men.txt", intervals=False)
    semcor = sense_scores(model, data / "senses/semcor.jsonl.xz", min_words=440)
    twsi = sense_scores(model, data / "senses/twsi.jsonl.xz", min_words=195)
    heteronyms = sense_scores(model, data / "senses/heteronyms.jsonl.xz", min_words=30)

    assert men.value > 56.5  # 57.6 to 58.1
    assert semcor["ARI"] > 14.3  # 15.3 to 16.1
    assert twsi["ARI"] > 36.5  # 38.3 to 39.2
    assert heteronyms["ARI"] > 19  # 24.2 to 26.1
    # Splitting every word into many more senses raises the ARI on these sets, so it has a limit.
    assert semcor["senses"] < 5.5  # 4.9 to 5.1
    assert semcor["calibration error"] < 25  # 23.6 to 23.9
